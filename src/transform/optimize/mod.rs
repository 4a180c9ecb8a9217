//! What a front end's own optimizer would have done, for the input that has had none.
//!
//! The function is copied in one walk, which knows the bounds of each integer so far. So it folds constants, takes the
//! branches that are decided, shares equal ops and loads, and can walk a loop's body once for each round. All else is left to
//! the rules. Unrolling makes the indices of private arrays constant, so those are promoted, and the walk starts again.

mod cse;
mod memory;
mod rounds;
mod scoped;
mod unroll;

pub use cse::cse;

use super::dce;
use super::promote::promote;
use crate::ir::*;
use crate::meaning::{Bounds, Domain, Fact, Facts, Ranges};
use crate::spec::{Chip, OpCode, Trait};
use crate::tables::CHIPS;
use crate::tables::generic::*;
use cse::Shape;
use hashbrown::HashMap;
use memory::Memory;
use scoped::Scoped;
use smallvec::SmallVec;

const MAX_WALKS: usize = 4;
/// A function in which more than one op in this many accesses a plain variable has not been optimized.
const OPS_FOR_EACH_ACCESS: usize = 10;

pub fn optimize(f: &mut Function, chip: &Chip, most_unrolled: u32) {
    let (size, promoted) = (f.ops.len(), promote(f));
    if !f.attrs.has(Key::Unoptimized) && promoted * OPS_FOR_EACH_ACCESS <= size {
        return;
    }
    let chip = f.chip_in_mode(chip);
    for _ in 0..MAX_WALKS {
        *f = copy(f, &chip, most_unrolled as usize, true);
        if promote(f) == 0 {
            break;
        }
    }
    f.remove_attr(Key::Unoptimized);
    dce(f);
}

/// One walk, of any function, that unrolls nothing. Only ops on floats differ between chips, so without one those stay.
pub fn canonicalize(f: &mut Function, chip: Option<&Chip>) {
    *f = copy(f, &f.chip_in_mode(chip.unwrap_or(&CHIPS[0])), 0, chip.is_some());
    dce(f);
}

fn copy<'a>(source: &Function<'a>, chip: &Chip, most_unrolled: usize, folds_floats: bool) -> Function<'a> {
    let mut f = source.empty_like(source.ops.len());
    let (entry, mut copies) = (f.entry(), source.values.parallel(Value::default()));
    source.params().iter().zip(f.params()).for_each(|(&old, &new)| copies[old] = new);
    let (bounds, shared, decided, rounds) = Default::default();
    let (memory, loops) = (Memory::new(&f), unroll::survey(source));
    let mut walk = Walk {
        source,
        b: Builder::new(&mut f, entry),
        chip,
        most_unrolled,
        folds_floats,
        copies,
        constants: source.values.parallel(None),
        bounds,
        shared,
        decided,
        memory,
        loops,
        counts: HashMap::new(),
        rounds,
    };
    let end = walk.block(source.entry());
    walk.finish(end);
    walk.drop_dead_stores();
    f
}

type Values = SmallVec<[Value; 4]>;

/// The terminator that a block has come to.
struct End {
    code: OpCode,
    values: Values,
}

struct Walk<'w, 'a> {
    source: &'w Function<'a>,
    b: Builder<'w, 'a>,
    chip: &'w Chip,
    most_unrolled: usize,
    folds_floats: bool,
    copies: Table<Value, Value>,
    /// By the source's, the constants that have been copied.
    constants: Table<Value, Option<Value>>,
    /// Of the new values.
    bounds: Table<Value, Option<Box<Bounds>>>,
    shared: Scoped<Shape, Value>,
    /// The conditions that the way here has settled.
    decided: Scoped<Value, bool>,
    memory: Memory,
    loops: unroll::Loops,
    counts: HashMap<rounds::Question, Option<usize>>,
    /// For each loop that is being copied: whether a `break` has been.
    rounds: Vec<bool>,
}

impl<'a> Walk<'_, 'a> {
    #[inline]
    fn value(&mut self, old: Value) -> Value {
        match self.source.as_constant(old) {
            Some(bits) => *self.constants[old].get_or_insert_with(|| self.b.f.constant(self.source.ty(old), bits)),
            None => self.settled(self.copies[old]),
        }
    }

    #[inline]
    fn settled(&mut self, value: Value) -> Value {
        let known = (self.b.f.ty(value) == Type::I1).then(|| self.decided.get(&value)).flatten();
        known.map_or(value, |holds| self.b.f.constant(Type::I1, holds.into()))
    }

    fn decide(&mut self, condition: Value, holds: bool) {
        self.decided.insert(condition, holds);
        match self.b.f.defining_op(condition).map(|op| (op.code, op.operands)) {
            Some((NOT, &[inner])) => self.decide(inner, !holds),
            Some((code @ (AND | OR), &[a, b])) if holds == (code == AND) => {
                [a, b].into_iter().for_each(|part| self.decided.insert(part, holds))
            }
            _ => {}
        }
    }

    fn bind(&mut self, results: impl Iterator<Item = Value>, values: impl IntoIterator<Item = Value>) {
        results.zip(values).for_each(|(old, new)| self.copies[old] = new);
    }

    fn finish(&mut self, end: End) {
        if end.code == BREAK {
            self.rounds.last_mut().into_iter().for_each(|has_break| *has_break = true);
        }
        self.b.op(end.code, &end.values, &[]);
    }

    /// Copies all but the terminator.
    fn block(&mut self, block: BlockId) -> End {
        let source = self.source;
        let mut operands = Values::new();
        for &id in &source.blocks[block].ops {
            let op = &source.ops[id];
            operands.clear();
            op.operands.iter().for_each(|&operand| operands.push(self.value(operand)));
            self.b.loc = op.loc;
            match op.code {
                IF => {
                    if let Some(end) = self.branch(op, operands[0]) {
                        return end;
                    }
                }
                LOOP => self.repeat(id, &operands),
                code if code.row().is(Trait::Terminator) => return End { code, values: operands },
                code if code.row().has_effect() => self.effect(op, &operands),
                _ if op.results.len() == 1 => self.copies[op.result()] = self.pure(op, &operands),
                _ => _ = self.append(op, &operands),
            }
        }
        unreachable!("the verifier requires a terminator")
    }

    fn append(&mut self, op: &Op<'a>, operands: &[Value]) -> OpId {
        let id = match op.results.len() {
            1 => self.b.op(op.code, operands, &[self.source.ty(op.result())]),
            _ => self.b.op(op.code, operands, &self.source.types_of(op.results.iter())),
        };
        (self.b.f.ops[id].flags, self.b.f.ops[id].attrs) = (op.flags, op.attrs);
        self.bind(op.results.iter(), self.b.f.ops[id].results.iter());
        id
    }

    /// Fills a new block. What is found out in it stays there.
    fn region<T>(&mut self, fill: impl FnOnce(&mut Self) -> T) -> (BlockId, T) {
        let (outer, marks) = (self.b.block, (self.shared.mark(), self.decided.mark()));
        let block = self.b.f.new_block();
        self.b.block = block;
        let outcome = fill(self);
        self.b.block = outer;
        self.shared.forget(marks.0);
        self.decided.forget(marks.1);
        (block, outcome)
    }

    /// Returns the end of the enclosing block, if the arm that is taken leaves it.
    fn branch(&mut self, op: &Op<'a>, condition: Value) -> Option<End> {
        if let Some(holds) = self.b.f.as_constant(condition) {
            let end = self.block(op.blocks[usize::from(holds == 0)]);
            self.bind(op.results.iter(), end.values.iter().copied());
            return (end.code != YIELD).then_some(end);
        }
        let arms = [true, false].map(|holds| {
            self.region(|this| {
                this.decide(condition, holds);
                let end = this.block(op.blocks[usize::from(!holds)]);
                let yielded = (end.code == YIELD).then(|| end.values.clone());
                this.finish(end);
                yielded
            })
        });
        self.b.loc = op.loc;
        let id = self.append(op, &[condition]);
        self.b.f.set_blocks(id, &[arms[0].0, arms[1].0]);
        match arms.map(|(_, yielded)| yielded) {
            // What both arms give is from outside them.
            [Some(then), Some(otherwise)] => {
                let pairs = op.results.iter().zip(then.into_iter().zip(otherwise));
                pairs.filter(|(_, (a, b))| a == b).for_each(|(result, (same, _))| self.copies[result] = same);
            }
            [then, _] => {
                self.memory.pass_exit();
                self.decide(condition, then.is_some());
            }
        }
        None
    }

    #[inline]
    fn bounds_of(&self, value: Value) -> Bounds {
        let bits = self.b.f.ty(value).bits;
        match self.b.f.as_constant(value) {
            Some(constant) => Bounds::exactly(constant, bits),
            None => self.bounds.get(value).and_then(Option::as_deref).copied().unwrap_or_else(|| Bounds::nothing(bits)),
        }
    }

    /// The bounds of an op on scalars, from those of its operands. Nothing if there is no use in working them out.
    fn evaluate(&self, op: &Op, operands: &[Bounds]) -> Option<Bounds> {
        let (row, ty, mut ranges) = (op.code.row(), self.source.ty(op.result()), Ranges(Facts(self.chip)));
        let is_constant = |bounds: &Bounds| matches!(bounds.fact, Fact::Constant(_));
        let has_floats = || ty.is_float || op.operands.iter().any(|&operand| self.source.ty(operand).is_float);
        match (op.code, operands) {
            _ if ty.is_vector() || op.operands.iter().any(|&operand| self.source.ty(operand).is_vector()) => None,
            (LOCAL_ID, [axis]) => {
                let size = *self.source.bounds.group_size.get(axis.fact.known().ones as usize)?;
                Some(Bounds::up_to(size?.saturating_sub(1), 32))
            }
            // A frozen value may have been poison, for which any bounds hold.
            (BITCAST | FREEZE, [only]) => is_constant(only).then_some(*only),
            _ if row.is(Trait::Structural)
                || row.is(Trait::Special)
                || row.is(Trait::Approximate)
                || operands.is_empty() =>
            {
                None
            }
            _ if !self.folds_floats && has_floats() => None,
            _ if operands.iter().all(is_constant) => {
                let mut facts = SmallVec::<[Fact; 4]>::new();
                operands.iter().for_each(|operand| facts.push(operand.fact));
                let Fact::Constant(value) = ranges.0.of_op(op.code, self.source.widths(op), &facts) else {
                    return None;
                };
                Some(Bounds::exactly(value, ty.bits))
            }
            _ if ty.bits > 32 || has_floats() => None,
            _ if operands.iter().all(|operand| operand.is_nothing()) => None,
            (ADD | SUB | PTRADD | XOR, _) if operands.iter().any(|operand| operand.is_nothing()) => None,
            _ => Some(ranges.apply(op.code, self.source.widths(op), operands)),
        }
    }

    /// An operand that is the op's result too.
    fn passed_through(&self, op: &Op, operands: &[Value]) -> Option<Value> {
        let f = &*self.b.f;
        let constant = |index: usize| f.as_constant(operands[index]);
        match (op.code, operands) {
            (SELECT, &[_, a, b]) => {
                if a == b {
                    Some(a)
                } else {
                    constant(0).map(|holds| if holds != 0 { a } else { b })
                }
            }
            (ADD | PTRADD | SUB | OR | XOR | SHL | LSHR, &[a, _]) if constant(1) == Some(0) => Some(a),
            (ADD | OR, &[_, b]) if constant(0) == Some(0) => Some(b),
            (MUL | UDIV, &[a, _]) if constant(1) == Some(1) => Some(a),
            (EXTRACT, &[vector, _]) => {
                f.defining_op(vector).filter(|own| own.code == BUILD)?.operands.get(constant(1)? as usize).copied()
            }
            (BITCAST, &[cast]) => f
                .defining_op(cast)
                .filter(|own| own.code == BITCAST)
                .map(|own| own.operands[0])
                .filter(|&first| f.ty(first) == self.source.ty(op.result())),
            _ => None,
        }
    }

    fn pure(&mut self, op: &Op<'a>, operands: &[Value]) -> Value {
        if let Some(value) = self.passed_through(op, operands) {
            return value;
        }
        let ty = self.source.ty(op.result());
        let shape = Shape::of(op, operands, ty);
        if let Some(value) = shape.and_then(|shape| self.shared.get(&shape)) {
            return self.settled(value);
        }
        // No op has bounds from operands of which nothing is known.
        let is_known = |&operand: &Value| {
            self.b.f.as_constant(operand).is_some() || self.bounds.get(operand).is_some_and(Option::is_some)
        };
        let mut bounds = None;
        if op.code == LOCAL_ID || !ty.is_vector() && operands.iter().any(is_known) {
            let mut given = SmallVec::<[Bounds; 3]>::new();
            operands.iter().for_each(|&operand| given.push(self.bounds_of(operand)));
            bounds = self.evaluate(op, &given);
        }
        if let Some(Fact::Constant(bits)) = bounds.map(|bounds| bounds.fact) {
            return self.b.f.constant(ty, bits);
        }
        let id = self.append(op, operands);
        let value = self.b.f.ops[id].result();
        if bounds.is_some() {
            *self.bounds.entry(value) = bounds.map(Box::new);
        }
        self.memory.derive(value, &self.b.f.ops[id]);
        if let Some(shape) = shape {
            self.shared.insert(shape, value);
        }
        value
    }
}
