//! A function's header, blocks, names and operands.

use super::Reader;
use super::constants::{Constant, number};
use super::types::{Ty, starts_type};
use super::variables::binding_of;
use crate::abi::pointer_type;
use crate::error::{Loc, Result};
use crate::ir::*;
use crate::spec::{Rounding, Space};
use crate::tables::generic;
use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};
use std::borrow::Cow;

/// The IR values of one LLVM value.
pub type Parts = SmallVec<[Value; 4]>;

/// A value or block, and where it was first used if it has not been defined yet.
type Named<T> = (T, Option<Loc>);

pub struct FunctionReader<'r, 't, 'a> {
    pub r: &'r mut Reader<'t, 'a>,
    pub b: Builder<'r, 'a>,
    /// The block of the label being read. `b.block` differs once an instruction has needed blocks of its own.
    pub label: BlockId,
    values: HashMap<Cow<'t, str>, Named<Parts>>,
    labels: HashMap<Cow<'t, str>, Named<BlockId>>,
    /// The number of the next unnamed value or block.
    unnamed: u32,
    forward: Substitution,
    /// What stands for a value from here on, since something has been assumed of it.
    pub narrowed: Substitution,
    addresses: HashMap<u32, Value>,
    /// What the phis of a block receive from each predecessor.
    incoming: HashMap<(BlockId, BlockId), Vec<Value>>,
    /// The branches that still lack those arguments, with their labels.
    branches: Vec<(OpId, BlockId)>,
    /// The mode for f32, and that for f16 and f64, at the instruction being read.
    pub rounding: [Rounding; 2],
    pub flat_variables: HashMap<Value, Value>,
    is_refused: bool,
    /// The first string among the arguments of the call at hand.
    pub metadata_argument: Option<&'t str>,
}

/// What a parameter's or an argument's attributes say.
#[derive(Default)]
pub struct Passing<'a> {
    pub align: Option<u32>,
    pub no_alias: bool,
    pub no_undef: bool,
    /// What the function does at most with the memory, in the words of the metadata note.
    pub access: Option<&'static str>,
    pub by_value: Option<Ty<'a>>,
    pub by_reference: Option<Ty<'a>>,
    /// What stands in the brackets of `range`.
    pub range: Option<&'a str>,
}

pub fn read<'a>(r: &mut Reader<'_, 'a>) -> Result<Function<'a>> {
    let mut f = Function::new(r.arena, "", r.locate_line(), 64);
    let (entry, first) = (f.entry(), f.new_block());
    let mut reader = FunctionReader {
        r,
        b: Builder::new(&mut f, entry),
        label: first,
        values: HashMap::new(),
        labels: HashMap::new(),
        unnamed: 0,
        forward: Substitution::default(),
        narrowed: Substitution::default(),
        addresses: HashMap::new(),
        incoming: HashMap::new(),
        branches: Vec::new(),
        rounding: Default::default(),
        flat_variables: HashMap::new(),
        is_refused: false,
        metadata_argument: None,
    };
    reader.header()?;
    let first = match reader.body() {
        // What follows an error may fail because of it.
        _ if reader.is_refused => return Ok(f),
        first => first?,
    };
    // The entry block holds the constants that are ops, which a phi in any block may need.
    reader.b.block = entry;
    reader.b.branch(first, &[]);
    reader.finish()?;
    Ok(f)
}

impl<'t, 'a> FunctionReader<'_, 't, 'a> {
    /// Skips to a result type, past linkage, conventions and attributes.
    pub fn skip_to_type(&mut self) -> Result<()> {
        while !starts_type(self.r.s.peek(), self.r.s.peek_word()) {
            if !self.r.s.on_same_line() || self.r.s.peek() == b'@' {
                return Err(self.r.s.expected("a result type"));
            }
            self.r.s.skip_brackets()?;
        }
        Ok(())
    }

    /// The attributes between a type and its value. They end at the last word or bracket before a comma.
    pub fn passing(&mut self, has_value: bool) -> Result<Passing<'a>> {
        let mut passing = Passing::default();
        loop {
            let (s, word) = (&mut self.r.s.clone(), self.r.s.peek_word());
            let is_value = matches!(
                word,
                "getelementptr" | "bitcast" | "addrspacecast" | "inttoptr" | "ptrtoint" | "splat" | "add" | "sub"
            );
            s.consume(word);
            if !word.starts_with(|c: char| c.is_ascii_lowercase())
                || has_value && (is_value || b",)".contains(&s.peek()))
            {
                return Ok(passing);
            }
            self.r.s = *s;
            match word {
                "align" => passing.align = Some(self.r.s.number()?),
                "noundef" => passing.no_undef = true,
                "noalias" => passing.no_alias = true,
                "readonly" | "readnone" => passing.access = Some("read_only"),
                "writeonly" => passing.access = Some("write_only"),
                "byval" | "byref" => {
                    self.r.s.expect(b'(')?;
                    *if word == "byval" { &mut passing.by_value } else { &mut passing.by_reference } =
                        Some(self.r.ty()?);
                    self.r.s.expect(b')')?;
                }
                "range" if !has_value => {
                    passing.range =
                        self.r.s.rest_of_line().split_once(')').map(|(ends, _)| &*self.r.arena.alloc_str(ends));
                    self.r.s.skip_brackets()?;
                }
                _ if self.r.s.peek() == b'(' => self.r.s.skip_brackets()?,
                _ => {}
            }
        }
    }

    fn header(&mut self) -> Result<()> {
        let line = self.r.s.rest_of_code();
        let prefix = line.split('@').next().unwrap_or(line);
        let is_kernel = prefix.split_whitespace().any(super::is_kernel_convention);
        self.b.f.kind = if is_kernel { FunctionKind::Kernel } else { FunctionKind::Helper };
        if self.r.attachment(line, "!kernel_arg_base_type").is_some_and(|types| types.contains("!\"image")) {
            return self.b.loc.fail("image arguments are not supported");
        }
        self.r.s.word();
        self.skip_to_type()?;
        let result = self.r.ty()?;
        self.b.f.result_types = self.r.leaves(result)?.into_iter().map(|(ty, _)| ty).collect();
        self.b.f.name = self.r.arena.alloc_str(&self.r.s.name(b'@')?);
        self.r.s.expect(b'(')?;
        let mut first = true;
        while self.r.s.more(b')', &mut first)? {
            self.parameter()?;
        }
        if self.r.is_gcn
            && self.b.f.is_entry_point()
            && prefix.split_whitespace().any(|word| binding_of(word) == Some(Binding::Weak))
        {
            self.b.f.set_attr(Key::Binding, Binding::Weak as u32);
        }
        self.r.describe_function(self.b.f)?;
        self.r.s.expect(b'{')
    }

    fn parameter(&mut self) -> Result<()> {
        let (loc, ty, passing) = (self.r.s.loc(), self.r.ty()?, self.passing(false)?);
        let name = if self.r.s.peek() == b'%' { Some(self.r.s.name(b'%')?) } else { None };
        let (entry, is_kernel) = (self.b.f.entry(), self.b.f.is_entry_point());
        let is_aggregate = is_kernel && ty.as_type().is_none();
        let copied = passing.by_value.or(passing.by_reference.filter(|_| is_kernel)).or(is_aggregate.then_some(ty));
        let mut attrs = Vec::new();
        if let Some(copied) = copied {
            attrs.extend([
                (Key::ByValue, copied.size() as u32),
                (Key::Align, passing.align.unwrap_or(copied.align() as u32)),
            ]);
        } else if let (Ty::Pointer(_, number), true) = (ty, is_kernel) {
            attrs.push((Key::Space, self.r.space(number, loc)? as u32));
            attrs.extend(passing.no_alias.then_some((Key::NoAlias, 1)));
            attrs.extend(passing.align.filter(|_| self.r.is_gcn && number == 3).map(|align| (Key::Align, align)));
            // Another parameter could reach the same memory.
            let access = passing.access.filter(|_| self.r.is_gcn && passing.no_alias);
            attrs.extend(access.map(|access| (Key::ActualAccess, self.r.module.add_text(self.r.arena, access))));
        }
        if let Some(name) = name.as_ref().filter(|name| self.r.is_gcn && is_kernel && name.parse::<u32>().is_err()) {
            attrs.push((Key::Name, self.r.module.add_text(self.r.arena, name)));
        }
        let leaves = if is_kernel && copied.is_some() {
            vec![(pointer_type(Space::Constant, self.r.is_gcn), 0)]
        } else {
            self.r.leaves(ty)?
        };
        let mut parts: Parts = leaves.iter().map(|&(ty, _)| self.b.f.add_param(entry, ty)).collect();
        let attrs = Attrs(self.r.arena.alloc_slice_copy(&attrs));
        self.b.f.param_attrs.extend(parts.iter().map(|_| attrs));
        if is_aggregate {
            parts = self.load(ty, parts[0], Space::Constant, attrs.align(), Flags::empty())?;
        } else if let (Some(copied), Ty::Pointer(_, 5), true) = (copied, ty, is_kernel) {
            parts[0] = self.private_copy(parts[0], Space::Constant, copied, attrs.align());
        } else if let ([value], Some(ends)) = (&mut parts[..], passing.range) {
            *value = self.with_range(*value, ends, passing.no_undef);
        }
        self.define(name, parts, loc)
    }

    /// Returns the first block.
    fn body(&mut self) -> Result<BlockId> {
        let mut first = None;
        while !self.r.s.eat(b'}') {
            let (loc, mut ahead) = (self.r.s.loc(), self.r.s);
            let name = ahead.bare_name().ok().filter(|_| ahead.eat(b':'));
            if name.is_some() {
                self.r.s = ahead;
            }
            let name = self.number(name);
            self.label = match self.labels.get(&name) {
                Some((_, None)) => return loc.fail(format!("the label '%{name}' is defined twice")),
                Some(&(block, _)) => block,
                None => self.b.f.new_block(),
            };
            self.labels.insert(name, (self.label, None));
            self.start_block(self.label);
            first = first.or(Some(self.label));
            while !self.instruction_or_refusal()? {}
        }
        first.ok_or_else(|| self.b.f.loc.error("a function needs a block"))
    }

    /// An instruction that is refused takes up one line. What uses its result can still be read.
    fn instruction_or_refusal(&mut self) -> Result<bool> {
        let start = self.r.s;
        self.instruction().or_else(|error| {
            let goes_on = !start.rest_of_line().trim_end().ends_with(['}', '[']) && !start.at_end();
            if !goes_on
                || ["br", "switch", "ret", "unreachable", "invoke", "callbr", "indirectbr", ""]
                    .contains(&start.peek_word())
                    && start.peek() != b'%'
            {
                return Err(error);
            }
            self.b.f.check_size(self.b.loc)?;
            self.r.refuse(error, self.b.loc);
            (self.r.s, self.is_refused) = (start, true);
            self.r.s.skip_line();
            Ok(false)
        })
    }

    pub fn start_block(&mut self, block: BlockId) {
        self.b.f.body.push(block);
        self.b.block = block;
    }

    /// The name of a definition: its own, or the next number.
    fn number(&mut self, name: Option<Cow<'t, str>>) -> Cow<'t, str> {
        let name = name.unwrap_or_else(|| self.unnamed.to_string().into());
        if let Ok(number) = name.parse::<u32>() {
            self.unnamed = number.wrapping_add(1);
        }
        name
    }

    pub fn define(&mut self, name: Option<Cow<'t, str>>, parts: Parts, loc: Loc) -> Result<()> {
        let name = self.number(name);
        let Some((stand_ins, used)) = self.values.insert(name.clone(), (parts.clone(), None)) else { return Ok(()) };
        let used = used.ok_or_else(|| loc.error(format!("'%{name}' is defined twice")))?;
        if self.b.f.types_of(stand_ins.clone()) != self.b.f.types_of(parts.clone()) {
            return used.fail(format!("'%{name}' does not have the type given here"));
        }
        stand_ins.into_iter().zip(parts).for_each(|(stand_in, value)| self.forward.insert(stand_in, value));
        Ok(())
    }

    /// `%name`, as a block.
    pub fn target(&mut self) -> Result<BlockId> {
        let (loc, name) = (self.r.s.loc(), self.r.s.name(b'%')?);
        Ok(self.labels.entry(name).or_insert_with(|| (self.b.f.new_block(), Some(loc))).0)
    }

    /// A branch whose arguments come from the phis of its targets.
    pub fn jump(&mut self, condition: Option<Value>, targets: &[BlockId]) {
        let op = self.b.op(if condition.is_some() { generic::COND_BR } else { generic::BR }, condition.as_slice(), &[]);
        self.b.f.set_blocks(op, targets);
        self.branches.push((op, self.label));
    }

    pub fn phi(&mut self, ty: Ty) -> Result<Parts> {
        let earlier = self.b.f.blocks[self.label].params.len();
        let parts = self.r.leaves(ty)?.iter().map(|&(ty, _)| self.b.f.add_param(self.label, ty)).collect();
        loop {
            self.r.s.expect(b'[')?;
            let values = self.parts(ty)?;
            self.r.s.expect(b',')?;
            let from = self.target()?;
            self.r.s.expect(b']')?;
            // A switch's cases list their common predecessor more than once.
            let arguments = self.incoming.entry((self.label, from)).or_default();
            if arguments.len() == earlier {
                arguments.extend(values);
            }
            let mut ahead = self.r.s;
            if !ahead.eat(b',') || ahead.peek() != b'[' {
                return Ok(parts);
            }
            self.r.s = ahead;
        }
    }

    fn finish(&mut self) -> Result<()> {
        let values = self.values.iter().filter_map(|(name, (_, used))| Some(((*used)?, name)));
        let labels = self.labels.iter().filter_map(|(name, (_, used))| Some(((*used)?, name)));
        if let Some((loc, name)) = values.chain(labels).min_by_key(|(loc, _)| (loc.line, loc.column)) {
            return loc.fail(format!("'%{name}' is not defined"));
        }
        let f = &mut *self.b.f;
        for &(branch, from) in &self.branches {
            let mut operands = f.ops[branch].operands.to_vec();
            for &target in f.ops[branch].blocks {
                let arguments = self.incoming.get(&(target, from)).map_or(&[][..], Vec::as_slice);
                if arguments.len() != f.blocks[target].params.len() {
                    return f.ops[branch].loc.fail("a phi in this branch's target has no value for it");
                }
                operands.extend(arguments);
            }
            f.set_operands(branch, &operands);
        }
        let cfg = Cfg::new(f);
        f.body.retain(|&block| cfg.reaches(block));
        f.substitute(&self.forward);
        Ok(())
    }

    pub fn parts(&mut self, ty: Ty) -> Result<Parts> {
        if self.r.s.peek() != b'%' {
            return self.constant_parts(ty);
        }
        let (loc, name) = (self.r.s.loc(), self.r.s.name(b'%')?);
        if let Some((parts, _)) = self.values.get(&name) {
            // An `alloca` that names no address space gives a flat pointer.
            if let (Ty::Pointer(Type::I64, 0), &[variable]) = (ty, &parts[..])
                && let Some(&flat) = self.flat_variables.get(&variable)
            {
                return Ok(smallvec![flat]);
            }
            let agrees = match (ty.as_type(), &parts[..]) {
                (Some(ty), &[value]) => self.b.f.ty(value) == ty,
                _ => self.r.leaves(ty)?.into_iter().map(|(ty, _)| ty).eq(parts.iter().map(|&part| self.b.f.ty(part))),
            };
            return if agrees {
                // A pointer stays what it is, so that it can be traced to its object.
                let is_number = matches!(ty, Ty::Number(_));
                Ok(parts.iter().map(|&part| if is_number { self.narrowed.resolve(part) } else { part }).collect())
            } else {
                loc.fail(format!("'%{name}' does not have the type given here"))
            };
        }
        let parts: Parts =
            self.r.leaves(ty)?.iter().map(|&(ty, _)| self.b.f.new_value(ty, Definition::Param)).collect();
        self.values.insert(name, (parts.clone(), Some(loc)));
        Ok(parts)
    }

    fn constant_parts(&mut self, ty: Ty) -> Result<Parts> {
        if let Ty::Number(scalar) = ty
            && !scalar.is_vector()
            && let word = self.r.s.peek_word()
            && let Some(bits) = number(word, scalar)
        {
            self.r.s.consume(word);
            return Ok(smallvec![self.b.f.constant(scalar, bits)]);
        }
        if ty.as_type().is_none() {
            self.r.leaves(ty)?;
        }
        let (constant, mut parts) = (self.r.constant(ty)?, Parts::new());
        let block = std::mem::replace(&mut self.b.block, self.b.f.entry());
        self.materialize(&constant, ty, &mut parts);
        self.b.block = block;
        Ok(parts)
    }

    fn materialize(&mut self, constant: &Constant, ty: Ty, parts: &mut Parts) {
        let members = |this: &mut Self, parts: &mut Parts| {
            for (index, (member, _)) in (0..ty.member_count()).filter_map(|index| Some((index, ty.member(index)?))) {
                this.materialize(constant.member(index), member, parts);
            }
        };
        let Some(ty) = ty.as_type() else {
            return if ty.leaf_count() > 0 {
                members(self, parts)
            };
        };
        let value = match *constant {
            Constant::Poison => self.b.poison(ty),
            Constant::Zero => self.b.splat_constant(ty, 0),
            Constant::Bits(bits) => self.b.splat_constant(ty, bits),
            Constant::Address(global, offset) => {
                let base = *self.addresses.entry(global).or_insert_with(|| {
                    let op = self.b.op(
                        generic::ADDRESS_OF,
                        &[],
                        &[pointer_type(self.r.module.globals[global as usize].space, self.r.is_gcn)],
                    );
                    self.b.attach(op, &[(Key::Global, global)]);
                    self.b.f.ops[op].result()
                });
                let address = self.displaced(base, offset);
                self.b.resize(address, ty.bits, generic::ZEXT)
            }
            Constant::Flat(ref pointer, space) => {
                let mut narrow = Parts::new();
                self.materialize(pointer, Ty::Pointer(Type::I32, space), &mut narrow);
                self.cast_to_flat(narrow[0], if space == 3 { Space::Local } else { Space::Private })
            }
            Constant::Combined(code, ref operands) => {
                let mut values = Parts::new();
                operands.iter().for_each(|operand| self.materialize(operand, Ty::Number(ty), &mut values));
                self.b.value(code, &values, ty)
            }
            Constant::Members(_) => {
                let mut lanes = Parts::new();
                members(self, &mut lanes);
                self.b.value(generic::BUILD, &lanes, ty)
            }
        };
        parts.push(value);
    }

    /// A value whose type has been read.
    pub fn value(&mut self, ty: Ty) -> Result<Value> {
        Ok(self.parts(ty)?[0])
    }

    /// A type that is one value in the IR, and such a value.
    pub fn operand(&mut self) -> Result<Value> {
        let (ty, _) = self.r.first_class_type()?;
        self.value(ty)
    }

    pub fn next_operand(&mut self) -> Result<Value> {
        self.r.s.expect(b',')?;
        self.operand()
    }

    pub fn pointer(&mut self) -> Result<(Value, Space)> {
        match (self.r.s.loc(), self.r.ty()?) {
            (loc, ty @ Ty::Pointer(Type::I32 | Type::I64, number)) => Ok((self.value(ty)?, self.r.space(number, loc)?)),
            (loc, _) => loc.fail("expected a pointer"),
        }
    }
}
