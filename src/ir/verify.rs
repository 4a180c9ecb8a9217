//! The verifier: scopes, types, and what each stage allows.

use super::*;
use crate::error::Result;
use crate::spec::{Class, Dialect, OpCode, Port, Trait, Width};
use crate::tables::{amdil, generic};

pub fn verify_module(module: &Module) -> Result<()> {
    for global in &module.globals {
        let inside = |&(offset, _): &(u32, u32)| offset as usize + 4 <= global.data.len();
        if !global.align.is_power_of_two() || global.data.len() > global.size as usize {
            return global.loc.fail("a global's alignment is a power of two, and its data fit its size");
        }
        let is_in_memory = matches!(global.space, Space::Local | Space::Global | Space::Constant | Space::Table);
        if !is_in_memory || !global.pointers.iter().all(inside) {
            return global
                .loc
                .fail("a global is in local, global or constant memory, with its pointers inside its data");
        }
        if global.is_declared() && !global.data.is_empty() {
            return global.loc.fail("a global that is only declared has no data");
        }
    }
    for variable in &module.interface {
        let fits = match variable.ty {
            GlslType::Numbers { .. } => matches!(variable.usage, Usage::Input | Usage::Output | Usage::Uniform),
            GlslType::Block => variable.usage == Usage::Block,
            _ => variable.usage == Usage::Sampler,
        };
        if !fits || variable.attrs.0.iter().any(|&(key, value)| value >= (1 << 16) + u32::from(key == Key::Size)) {
            return variable.loc.fail("samplers alone have a sampler's type, and every attribute is below 65536");
        }
    }
    for f in &module.functions {
        if f.shader_stage().is_some()
            && (!f.params().is_empty() || module.functions.iter().filter(|f| f.is_entry_point()).count() > 1)
        {
            return f.loc.fail("a shader has no parameters, and a module to itself");
        }
        verify(f, f.stage)?;
        if f.ops.ids().all(|op| f.ops[op].code != generic::CALL) {
            continue;
        }
        for op in f.all_ops().into_iter().map(|op| &f.ops[op]).filter(|op| op.code == generic::CALL) {
            let callee = &module.functions[op.attrs.get(Key::Callee).unwrap_or(0) as usize];
            let same_operands = f.types_of(op.operands.iter().copied()) == callee.types_of(callee.params().to_vec());
            if !same_operands || f.types_of(op.results.iter()) != callee.result_types {
                return op.loc.fail(format!("this call does not match the type of '@{}'", callee.name));
            }
        }
    }
    Ok(())
}

/// Checks that a function meets the demands of `stage`.
pub fn verify(f: &Function, stage: Stage) -> Result<()> {
    if stage >= Stage::Structured && f.body.len() > 1 {
        return f.ops[f.terminator(f.entry())].loc.fail("branches are not allowed here: run 'structurize' first");
    }
    if stage >= Stage::Scalar && (f.uses_params() || !f.is_entry_point()) {
        return f
            .loc
            .fail("only kernels without parameters are allowed here: run 'inline' and 'r600-abi' or 'gcn-abi' first");
    }
    if f.lines.is_empty() == (stage >= Stage::Linear) {
        return f.loc.fail("a function has 'gcn.asm' if, and only if, it is at the stage 'linear' or a later one");
    }
    let cfg = Cfg::new(f);
    let mut verifier = Verifier {
        f,
        stage,
        cfg: &cfg,
        top: f.entry(),
        scope: f.values.parallel(None),
        loops: Vec::new(),
        types: Vec::new(),
        accepted: [None; _],
    };
    if let Some(&from) = cfg.predecessors[f.entry()].first() {
        return f.ops[f.terminator(from)].loc.fail("a branch cannot go to the entry block");
    }
    for &block in &cfg.order {
        verifier.top = block;
        verifier.block(block, None)?;
    }
    Ok(())
}

/// An opcode with the types of its result and of up to three operands.
#[derive(Clone, Copy, PartialEq)]
struct Instance {
    code: OpCode,
    types: [Type; 4],
}

impl Instance {
    #[inline]
    fn of(f: &Function, op: &Op) -> Option<Instance> {
        let (ty, none) = (|value: Value| f.ty(value), Type::int(0));
        let result = (op.results.len() == 1).then(|| ty(op.result()))?;
        let types = match *op.operands {
            [a] => [result, ty(a), none, none],
            [a, b] => [result, ty(a), ty(b), none],
            [a, b, c] => [result, ty(a), ty(b), ty(c)],
            _ => return None,
        };
        Some(Instance { code: op.code, types })
    }
}

struct Verifier<'v, 'a> {
    f: &'v Function<'a>,
    stage: Stage,
    cfg: &'v Cfg,
    /// The top-level block being checked.
    top: BlockId,
    /// The top-level block of each value that has been defined, and whose region is still open.
    scope: Table<Value, Option<BlockId>>,
    loops: Vec<&'v Op<'a>>,
    /// Those of the operands and results of the structural op at hand.
    types: Vec<Type>,
    /// By a few bits of the opcode, the last use that was right. Most ops repeat one.
    accepted: [Option<Instance>; 32],
}

impl<'v, 'a> Verifier<'v, 'a> {
    fn block(&mut self, block: BlockId, parent: Option<&'v Op<'a>>) -> Result<()> {
        let f = self.f;
        let ops = &f.blocks[block].ops;
        f.blocks[block].params.iter().for_each(|&param| self.scope[param] = Some(self.top));
        let terminator = ops.len().checked_sub(1).filter(|_| !parent.is_some_and(|op| is_grouping(op.code)));
        for (index, op) in ops.iter().map(|&op| &f.ops[op]).enumerate() {
            if op.code.row().is(Trait::Terminator) != (terminator == Some(index)) {
                return op.loc.fail("a block has one terminator, at its end");
            }
            self.op(op, parent)?;
        }
        if ops.is_empty() {
            return parent.map_or(f.loc, |op| op.loc).fail("this block is empty");
        }
        if parent.is_some_and(|parent| !is_grouping(parent.code)) {
            self.close(block);
        }
        Ok(())
    }

    fn close(&mut self, block: BlockId) {
        let f = self.f;
        f.blocks[block].params.iter().for_each(|&param| self.scope[param] = None);
        for op in f.blocks[block].ops.iter().map(|&op| &f.ops[op]) {
            op.results.iter().for_each(|result| self.scope[result] = None);
            if is_grouping(op.code) {
                self.close(op.blocks[0]);
            }
        }
    }

    fn op(&mut self, op: &'v Op<'a>, parent: Option<&'v Op<'a>>) -> Result<()> {
        let fail = |reason: &str| op.loc.fail(format!("'{}' {reason}", op.name()));
        let in_scope = |&value: &Value| match self.scope[value] {
            Some(at) => at == self.top || self.cfg.dominates(at, self.top),
            None => matches!(self.f.values[value].definition, Definition::Constant(_)),
        };
        if let Some(index) = op.operands.iter().position(|value| !in_scope(value)) {
            return fail(&format!("uses, as operand {}, a value whose definition does not come before it", index + 1));
        }
        let typed = match op.code.row().is(Trait::Structural) {
            true => self.structural(op, parent),
            false => self.signature_once(op),
        };
        if let Err(reason) = typed.and_then(|()| self.allowed(op).map_err(str::to_owned)) {
            return fail(&reason);
        }
        if !op.regions().is_empty() {
            self.loops.extend((op.code == generic::LOOP).then_some(op));
            op.regions().iter().try_for_each(|&region| self.block(region, Some(op)))?;
            self.loops.pop_if(|_| op.code == generic::LOOP);
        }
        op.results.iter().for_each(|result| self.scope[result] = Some(self.top));
        Ok(())
    }

    #[inline]
    fn signature_once(&mut self, op: &Op) -> Result<(), String> {
        let (instance, place) = (Instance::of(self.f, op), op.code.index() % self.accepted.len());
        if instance.is_none() || self.accepted[place] != instance {
            self.signature(op)?;
            // Types do not say whether an operand is constant.
            self.accepted[place] = instance.filter(|_| op.code.row().operands.iter().all(|port| !port.immediate));
        }
        Ok(())
    }

    /// From the scalar stage on, and outside `generic`, only widths count.
    fn signature(&self, op: &Op) -> Result<(), String> {
        let (f, row) = (self.f, op.code.row());
        // From `gcn-operands` on, an instruction may give its flag as one more result.
        let has_flag = row.flag.is_some() && op.results.len() == 2 && f.ty(op.results.at(1)) == Type::I1;
        if op.operands.len() != row.operands.len() || op.results.len() != row.results.len() + usize::from(has_flag) {
            return Err(format!("takes {} operands and gives {} results", row.operands.len(), row.results.len()));
        }
        let strict = row.dialect == Dialect::Generic && self.stage < Stage::Scalar;
        let first = op.operands.first().copied().or(op.results.iter().next());
        let shape = first.filter(|_| strict && !row.has_effect()).map_or(Type::I1, |value| f.ty(value));
        let mut typing = Typing { f, strict, shape, bound: [None, None] };
        for (port, &value) in row.operands.iter().zip(op.operands) {
            typing.check(port, value)?;
        }
        for (port, value) in row.results.iter().zip(op.results.iter()) {
            typing.check(port, value)?;
        }
        let bits = |variable: usize| typing.bound[variable].map_or(0, |ty| ty.bits);
        Ok(row.accepts([bits(0), bits(1)])?)
    }

    fn carries(&self, values: &[Value], targets: impl IntoIterator<Item = Value>) -> bool {
        let same = |a: Type, b: Type| a == b || self.stage >= Stage::Scalar && a.total_bits() == b.total_bits();
        let mut targets = targets.into_iter();
        values.iter().all(|&value| targets.next().is_some_and(|target| same(self.f.ty(value), self.f.ty(target))))
            && targets.next().is_none()
    }

    fn structural(&mut self, op: &Op<'a>, parent: Option<&Op>) -> Result<(), String> {
        let f = self.f;
        self.types.clear();
        self.types.extend(op.operands.iter().map(|&value| f.ty(value)));
        self.types.extend(op.results.iter().map(|value| f.ty(value)));
        let (operands, results) = self.types.split_at(op.operands.len());
        let params = |block: BlockId| f.blocks[block].params.iter().copied();
        let plain_regions =
            |count: usize| op.blocks.len() == count && op.blocks.iter().all(|&at| params(at).len() == 0);
        let has = |key: Key| op.attrs.get(key).is_some();
        let is_access = || op.attrs.space().is_some() && op.attrs.align().is_power_of_two();
        let is_pointer = |ty: &Type| [Type::I32, Type::I64].contains(ty);
        let is_index = |ty: &Type| !ty.is_float && !ty.is_vector();
        let (holds, form) = match op.code {
            generic::IF => (operands == [Type::I1] && plain_regions(2), "an i1 and two regions without parameters"),
            generic::LOOP => (
                op.blocks.len() == 1 && self.carries(op.operands, params(op.blocks[0])),
                "a first value for each parameter of its region",
            ),
            generic::YIELD => (
                parent.is_some_and(|at| at.code == generic::IF && self.carries(op.operands, at.results.iter())),
                "an `if` around it, and a value for each of its results",
            ),
            generic::BREAK => (
                self.loops.last().is_some_and(|at| self.carries(op.operands, at.results.iter())),
                "a loop around it, and a value for each of its results",
            ),
            generic::CONTINUE => (
                self.loops.last().is_some_and(|at| self.carries(op.operands, params(at.blocks[0]))),
                "a loop around it, and a value for each of its parameters",
            ),
            generic::RETURN => {
                (parent.is_none() && operands == f.result_types, "the top level, and the function's results")
            }
            generic::UNREACHABLE => (parent.is_none() && operands.is_empty(), "the top level"),
            generic::BR | generic::COND_BR => {
                let conditions = usize::from(op.code == generic::COND_BR);
                let arguments = op.blocks.iter().flat_map(|&target| params(target));
                let has_targets = parent.is_none() && op.blocks.len() == conditions + 1;
                let has_condition = operands.starts_with(&[Type::I1][..conditions]);
                let holds = has_targets && has_condition && self.carries(&op.operands[conditions..], arguments);
                (holds, "the top level, an i1 if it has two targets, and a value for each of their parameters")
            }
            generic::INLINE_ASM => {
                let most = if self.stage < Stage::Folded { 32 } else { 128 };
                let fits = |ty: &Type| !ty.is_vector() && ty.bits.is_multiple_of(32) && ty.bits <= most;
                let holds = operands.len() + results.len() <= 32 && operands.iter().chain(results).all(fits);
                (holds && has(Key::Template) && op.blocks.is_empty(), "a 'template', and at most 32 dwords")
            }
            generic::CALL => (has(Key::Callee), "a 'callee'"),
            generic::ALLOCA | generic::ADDRESS_OF | generic::IMPLICIT_ARGUMENTS => {
                let described = match op.code {
                    generic::ALLOCA => has(Key::Size) && op.attrs.align().is_power_of_two(),
                    generic::ADDRESS_OF => has(Key::Global),
                    _ => true,
                };
                (
                    described && operands.is_empty() && matches!(results, [ty] if is_pointer(ty)),
                    "its attributes, no operand and an i32 or i64 result",
                )
            }
            generic::LOAD => (
                is_access() && matches!(operands, [ty] if is_pointer(ty)) && results.len() == 1,
                "a 'space' and an i32 or i64 address",
            ),
            generic::STORE => (
                is_access() && matches!(operands, [ty, _] if is_pointer(ty)) && results.is_empty(),
                "a 'space', an i32 or i64 address and a value",
            ),
            generic::BUILD => (
                matches!(results, [ty] if ty.is_vector() && operands.len() == ty.lanes() && operands.iter().all(|&lane| lane == ty.scalar())),
                "a scalar for each lane",
            ),
            generic::EXTRACT => (
                matches!(operands, [vector, index] if vector.is_vector() && is_index(index) && results == [vector.scalar()]),
                "a vector and an index",
            ),
            generic::INSERT => (
                matches!(operands, [vector, lane, index]
                    if vector.is_vector() && *lane == vector.scalar() && is_index(index) && results == [*vector]),
                "a vector, a lane and an index",
            ),
            generic::BITCAST => (
                matches!((operands, results), ([from], [to]) if from.total_bits() == to.total_bits()),
                "an operand of the size of its result",
            ),
            _ if is_grouping(op.code) => {
                (plain_regions(1) && operands.is_empty() && results.is_empty(), "one region alone")
            }
            _ => (false, "a place in a finished program, and cannot stand in IR"),
        };
        let spurious_results = op.code.row().is(Trait::Terminator) && !results.is_empty();
        if holds && !spurious_results { Ok(()) } else { Err(format!("needs {form}")) }
    }

    fn allowed(&self, op: &Op) -> Result<(), &'static str> {
        let (f, row, stage) = (self.f, op.code.row(), self.stage);
        let values = || op.operands.iter().copied().chain(op.results.iter());
        let is_control = matches!(op.code, generic::IF | generic::LOOP) || row.is(Trait::Terminator);
        if matches!(op.code, generic::READ | generic::WRITE | generic::EXCHANGE | generic::TEXTURE | amdil::BOTH) {
            return Err("is for the meanings of other ops");
        }
        if stage >= Stage::Structured && (op.is_branch() || op.code == generic::UNREACHABLE) {
            return Err("is not allowed here: run 'structurize' first");
        }
        if stage >= Stage::Scalar && op.code != generic::INLINE_ASM {
            let is_carried = |value: Value| is_control && !(op.code == generic::IF && value == op.operands[0]);
            let legal = |value: Value| match f.ty(value) {
                ty if is_carried(value) => !ty.is_vector() && ty.bits == 32,
                ty => {
                    !ty.is_vector()
                        && ([1, 32, 64].contains(&ty.bits)
                            || matches!(ty.bits, 96 | 128) && row.dialect == Dialect::Gcn)
                }
            };
            let is_abstract =
                row.is(Trait::Shorthand) || row.is(Trait::Structural) && !is_control && !is_grouping(op.code);
            if is_abstract || !values().all(legal) {
                return Err("is not allowed here with these types: run 'legalize' first");
            }
        }
        if stage >= Stage::Selected && !row.dialect.is_machine() && !is_control && op.code != generic::INLINE_ASM {
            return Err("is no machine op: select instructions first");
        }
        let is_placed = |value: Value| f.values[value].place != Place::default();
        let has_placed_param = |&region: &BlockId| f.blocks[region].params.iter().copied().any(is_placed);
        if stage < Stage::Folded && (op.results.iter().any(is_placed) || op.regions().iter().any(has_placed_param)) {
            return Err("has a bank, a channel or a register, which need the stage 'folded' or a later one");
        }
        Ok(())
    }
}

/// What the values of one op so far say of the others.
struct Typing<'v, 'a> {
    f: &'v Function<'a>,
    /// Otherwise only widths count.
    strict: bool,
    /// It has the number of lanes.
    shape: Type,
    /// By type variable.
    bound: [Option<Type>; 2],
}

impl Typing<'_, '_> {
    #[inline(always)]
    fn check(&mut self, port: &Port, value: Value) -> Result<(), String> {
        let ty = self.f.ty(value);
        let mut element = match port.width {
            Width::Bits(bits) => Type::int(bits),
            Width::Variable(index) => *self.bound[index as usize].get_or_insert(ty.scalar()),
        };
        if port.class != Class::Any {
            element.is_float = port.class == Class::Float;
        }
        let expected = self.shape.with_element(element);
        if ty != expected && (self.strict || ty.is_vector() || ty.bits != expected.bits) {
            return Err(mismatch(port, expected, ty));
        }
        if port.immediate && self.f.as_constant(value).is_none() {
            return Err(format!("needs a constant for {}", describe(port)));
        }
        Ok(())
    }
}

#[cold]
fn mismatch(port: &Port, expected: Type, found: Type) -> String {
    format!("needs {expected} for {}, not {found}", describe(port))
}

fn describe(port: &Port) -> String {
    if port.name.is_empty() { "its result".to_owned() } else { format!("operand '{}'", port.name) }
}
