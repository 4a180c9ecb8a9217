//! Counts the rounds of a loop that has not been copied yet, by running it on bounds.
//!
//! Only what its exits depend on is run, and what is the same in every round only once. Most loops count alike, as
//! do the copies of an inner loop, so each count is remembered with all that it follows from.

use super::Walk;
use crate::ir::*;
use crate::meaning::{Bounds, Fact};
use crate::spec::OpCode;
use crate::tables::generic::{BREAK, IF};
use hashbrown::HashMap;
use smallvec::SmallVec;

/// How far back a value is followed. An op counts once for each operand.
const MAX_DEPTH: u32 = 12;

/// A slice, without the names of its values.
#[derive(PartialEq, Eq, Hash)]
pub struct Question {
    /// Each with its type.
    slots: Vec<(Type, Option<Bounds>)>,
    steps: Vec<(OpCode, SmallVec<[usize; 3]>, usize)>,
    /// The slot of each parameter, and that of its next value.
    carried: Vec<(usize, Option<usize>)>,
    exits: SmallVec<[usize; 4]>,
    most: usize,
}

impl Walk<'_, '_> {
    /// How often it continues before one of the exits of its own block is sure to be taken.
    pub(super) fn count_rounds(&mut self, op: &Op, first: &[Value], most: usize) -> Option<usize> {
        let (source, body) = (self.source, op.blocks[0]);
        let leaves = |block: BlockId| source.ops[source.terminator(block)].code == BREAK;
        if leaves(body) {
            return Some(0);
        }
        let (slots, by_value, steps, carried) = Default::default();
        let mut slice = Slice { walk: self, body, first, slots, by_value, steps, carried };
        let branches = source.owners(body).map(|own| &source.ops[own]);
        let conditions = branches.filter(|own| own.code == IF && leaves(own.blocks[0])).map(|own| own.operands[0]);
        let exits = SmallVec::<[_; 4]>::from_iter(conditions.filter_map(|exit| slice.slot(exit, MAX_DEPTH)));
        if exits.is_empty() {
            return None;
        }
        // The next value of one parameter may need others.
        let (next, mut next_slots) = (source.ops[source.terminator(body)].operands, SmallVec::<[_; 4]>::new());
        while let Some(&(index, _)) = slice.carried.get(next_slots.len()) {
            next_slots.push(slice.slot(next[index], MAX_DEPTH));
        }
        let question = Question {
            slots: slice.slots.iter().map(|slot| (slot.ty, slot.bounds)).collect(),
            steps: slice.steps.iter().map(|step| (step.op.code, step.operands.clone(), step.result)).collect(),
            carried: slice.carried.iter().map(|&(_, slot)| slot).zip(next_slots.iter().copied()).collect(),
            exits,
            most,
        };
        if let Some(&count) = self.counts.get(&question) {
            return count;
        }
        let count = slice.count(&question.exits, &next_slots, most);
        self.counts.insert(question, count);
        count
    }
}

struct Slot {
    ty: Type,
    bounds: Option<Bounds>,
    /// From round to round.
    varies: bool,
}

struct Step<'s, 'a> {
    op: &'s Op<'a>,
    operands: SmallVec<[usize; 3]>,
    result: usize,
}

/// The part of a loop's body that some values depend on. It numbers their slots.
struct Slice<'s, 'w, 'a> {
    walk: &'s Walk<'w, 'a>,
    body: BlockId,
    first: &'s [Value],
    slots: Vec<Slot>,
    by_value: HashMap<Value, usize>,
    /// Each after those that give its operands.
    steps: Vec<Step<'s, 'a>>,
    /// The index and the slot of each parameter that is needed.
    carried: Vec<(usize, usize)>,
}

impl<'s, 'a> Slice<'s, '_, 'a> {
    fn find(&self, value: Value) -> Option<usize> {
        self.by_value.get(&value).copied()
    }

    fn add(&mut self, value: Value, bounds: Option<Bounds>, varies: bool) -> usize {
        self.by_value.insert(value, self.slots.len());
        self.slots.push(Slot { ty: self.walk.source.ty(value), bounds, varies });
        self.slots.len() - 1
    }

    /// Nothing if the value has no bounds in any round.
    fn slot(&mut self, value: Value, depth: u32) -> Option<usize> {
        let (walk, source) = (self.walk, self.walk.source);
        if let Definition::Op(id) = source.values[value].definition
            && walk.loops.homes[id] == Some(self.body)
        {
            return self.slot_of_op(&source.ops[id], depth);
        }
        if let Some(slot) = self.find(value) {
            return Some(slot);
        }
        if let Some(constant) = source.as_constant(value) {
            return Some(self.add(value, Some(Bounds::exactly(constant, source.ty(value).bits)), false));
        }
        let Some(index) = source.blocks[self.body].params.iter().position(|&param| param == value) else {
            return Some(self.add(value, Some(walk.bounds_of(walk.copies[value])), false));
        };
        let bounds = walk.bounds_of(self.first[index]);
        if bounds.is_nothing() || walk.b.f.ty(self.first[index]).is_float {
            return None;
        }
        let slot = self.add(value, Some(bounds), true);
        self.carried.push((index, slot));
        Some(slot)
    }

    /// The operands come first even if it has a slot, since they may be too deep from here.
    fn slot_of_op(&mut self, op: &'s Op<'a>, depth: u32) -> Option<usize> {
        if depth == 0 || op.code.row().has_effect() || op.results.len() != 1 {
            return None;
        }
        let below = depth - op.operands.len().clamp(1, depth as usize) as u32;
        let operands = op.operands.iter().map(|&operand| self.slot(operand, below)).collect::<Option<_>>()?;
        if let Some(slot) = self.find(op.result()) {
            return Some(slot);
        }
        let step = Step { op, operands, result: self.slots.len() };
        if step.operands.iter().any(|&operand| self.slots[operand].varies) {
            self.steps.push(step);
            return Some(self.add(op.result(), None, true));
        }
        let bounds = self.evaluate(&step, &mut SmallVec::new())?;
        Some(self.add(op.result(), Some(bounds), false))
    }

    fn count(mut self, exits: &[usize], next_slots: &[Option<usize>], most: usize) -> Option<usize> {
        for count in 0..=most {
            self.run();
            if exits.iter().any(|&exit| self.slots[exit].bounds.is_some_and(|own| own.fact == Fact::Constant(1))) {
                return Some(count);
            }
            self.hand_over(next_slots)?;
        }
        None
    }

    fn run(&mut self) {
        let mut given = SmallVec::new();
        for step in &self.steps {
            self.slots[step.result].bounds = self.evaluate(step, &mut given);
        }
    }

    #[inline]
    fn evaluate(&self, step: &Step, given: &mut SmallVec<[Bounds; 3]>) -> Option<Bounds> {
        given.clear();
        for &operand in &step.operands {
            given.push(self.slots[operand].bounds?);
        }
        self.walk.evaluate(step.op, given)
    }

    /// Gives the parameters their next bounds. Nothing if none has any left.
    fn hand_over(&mut self, next_slots: &[Option<usize>]) -> Option<()> {
        let mut next = SmallVec::<[Option<Bounds>; 2]>::new();
        for (&(_, slot), &from) in self.carried.iter().zip(next_slots) {
            next.push(from.filter(|_| self.slots[slot].bounds.is_some()).and_then(|from| self.slots[from].bounds));
        }
        self.carried.iter().zip(&next).for_each(|(&(_, slot), &bounds)| self.slots[slot].bounds = bounds);
        next.iter().any(Option::is_some).then_some(())
    }
}
