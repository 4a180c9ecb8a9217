//! The checker of register allocation. It shares no code with liveness, coalescing or allocation.
//!
//! It runs the kernel symbolically, noting which value each register channel holds, and requires that each read finds
//! the value that it names. Control flow keeps only what holds on every path; a loop first forgets whatever it
//! overwrites. So if it passes, every path through the allocated code computes what the SSA form does.

use super::channel_constraints::{data_operands, first_result_channel, operand_channel, swizzled_operands};
use super::{Engine, INDEXED_CHANNEL, engine, indexed_registers, is_in_register, is_input, register_address};
use crate::error::Result;
use crate::ir::*;
use crate::isa::r600::{FIRST_TEMPORARY, is_double};
use crate::spec::Chip;
use crate::tables::{generic, r600};

/// What each register channel holds, or nothing where control does not get to.
type State = Option<Vec<Option<Value>>>;

pub fn check_allocation(f: &Function, chip: &Chip) -> Result<()> {
    let mut checker = Checker { f, chip, state: Some(vec![None; 512]), forwarded: Vec::new(), loops: Vec::new() };
    for op in f.all_ops().into_iter().map(|op| &f.ops[op]).filter(|op| is_input(op)) {
        let [register, channel] = [0, 1].map(|index| Some(f.immediate(op.operands[index]) as u8));
        if f.values[op.result()].place != (Place { register, channel, bank: None }) {
            return op.loc.fail("allocation: an input is not where the launch puts it");
        }
        checker.write(op, op.results.iter())?;
    }
    checker.block(f.entry(), None)
}

struct Checker<'c, 'a> {
    f: &'c Function<'a>,
    chip: &'c Chip,
    state: State,
    /// The results of the previous bundle of the clause.
    forwarded: Vec<Value>,
    /// The open loops, each with what holds at all of its breaks so far.
    loops: Vec<(&'c Op<'a>, State)>,
}

fn meet(a: State, b: State) -> State {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.into_iter().zip(b).map(|(a, b)| a.filter(|_| a == b)).collect()),
        (a, b) => a.or(b),
    }
}

impl<'c, 'a> Checker<'c, 'a> {
    fn index(&self, value: Value) -> Option<usize> {
        let Place { register, channel, .. } = self.f.values[value].place;
        Some(4 * usize::from(register?) + usize::from(channel?))
    }

    /// A plain copy is the same value.
    fn original(&self, mut value: Value) -> Value {
        while let Some(copy) = self
            .f
            .defining_op(value)
            .filter(|op| op.code == r600::MOV && op.flags.is_empty() && is_in_register(self.f, op.operands[0]))
        {
            value = copy.operands[0];
        }
        value
    }

    fn read(&self, op: &Op) -> Result<()> {
        let Some(state) = &self.state else { return Ok(()) };
        let is_there = |value: Value| {
            self.forwarded.contains(&value) && !is_double(op.code)
                || self.index(value).is_some_and(|index| state[index] == Some(self.original(value)))
        };
        match op.operands.iter().position(|&value| is_in_register(self.f, value) && !is_there(value)) {
            Some(index) => op.loc.fail(format!(
                "allocation: the register of operand {} of '{}' does not hold it",
                index + 1,
                op.name()
            )),
            None => Ok(()),
        }
    }

    fn write(&mut self, op: &Op, values: impl IntoIterator<Item = Value>) -> Result<()> {
        let indexed = indexed_registers(self.f, self.chip);
        for (value, index) in
            Vec::from_iter(values.into_iter().filter_map(|value| Some((self.original(value), self.index(value)?))))
        {
            if index % 4 == usize::from(INDEXED_CHANNEL) && indexed.contains(&(index as u32 / 4)) {
                return op.loc.fail("allocation: this overwrites an indexed private variable");
            }
            self.state.iter_mut().for_each(|state| state[index] = Some(value));
        }
        Ok(())
    }

    fn hand_over(&self, op: &Op, targets: impl IntoIterator<Item = Value>) -> Result<()> {
        let is_in_place = |(&value, target): (&Value, Value)| {
            self.f.is_defined_by(value, r600::UNDEFINED)
                || self.index(value).is_some() && self.index(value) == self.index(target)
        };
        match op.operands.iter().zip(targets).all(is_in_place) {
            true => Ok(()),
            false => op.loc.fail("allocation: a value is not in the register that it is handed over in"),
        }
    }

    fn misplaced(op: &Op) -> Result<()> {
        op.loc.fail(format!(
            "allocation: the operands or results of '{}' are not in the channels that it needs",
            op.name()
        ))
    }

    fn check_result_channels(&self, op: &Op) -> Result<()> {
        let Some(first) = first_result_channel(self.f, op, self.chip) else { return Ok(()) };
        let is_right =
            |(result, channel): (Value, u8)| self.index(result).is_none_or(|index| index % 4 == usize::from(channel));
        if op.results.iter().zip(first..).all(is_right) { Ok(()) } else { Self::misplaced(op) }
    }

    /// A fetch's results are in one register, and so is the data of a write, an export or a sample.
    fn check_tuples(&self, op: &Op) -> Result<()> {
        let is_together = |indices: &[usize]| indices.iter().all(|index| index / 4 == indices[0] / 4);
        let results = Vec::from_iter(
            op.results.iter().filter(|_| engine(op) == Engine::Fetch).filter_map(|result| self.index(result)),
        );
        let constraints = data_operands(self.f, op, self.chip);
        let data = constraints.iter().filter(|&&(value, _)| !self.f.is_defined_by(value, r600::UNDEFINED));
        let is_in_channel =
            |index: usize, channel: u8| swizzled_operands(op).is_some() || index % 4 == usize::from(channel);
        let data: Option<Vec<usize>> =
            data.map(|&(value, channel)| self.index(value).filter(|&index| is_in_channel(index, channel))).collect();
        let is_addressed = register_address(op).is_none_or(|at| {
            let wanted = operand_channel(op, at, self.chip);
            self.index(op.operands[at])
                .is_some_and(|index| wanted.is_none_or(|channel| index % 4 == usize::from(channel)))
        });
        match is_together(&results) && data.is_some_and(|data| is_together(&data)) && is_addressed {
            true => self.check_result_channels(op),
            false => Self::misplaced(op),
        }
    }

    fn block(&mut self, block: BlockId, parent: Option<&Op>) -> Result<()> {
        let f = self.f;
        for op in f.blocks[block].ops.iter().map(|&op| &f.ops[op]) {
            self.read(op)?;
            match op.code {
                r600::INPUT | r600::PRELOADED => continue,
                r600::BUNDLE => {
                    let ops = f.blocks[op.blocks[0]].ops.iter().map(|&op| &f.ops[op]);
                    ops.clone().try_for_each(|op| self.read(op).and_then(|()| self.check_result_channels(op)))?;
                    self.forwarded = ops.flat_map(|op| op.results.iter()).collect();
                    self.write(op, self.forwarded.clone())?;
                    self.forwarded.retain(|&value| f.defining_op(value).is_some_and(|writer| !is_double(writer.code)));
                }
                r600::ALU_CLAUSE | r600::FETCH_CLAUSE => {
                    self.block(op.blocks[0], None)?;
                    self.forwarded.clear();
                    self.state.iter_mut().for_each(|state| state[4 * usize::from(FIRST_TEMPORARY)..].fill(None));
                }
                generic::IF => {
                    let before = self.state.clone();
                    self.block(op.blocks[0], Some(op))?;
                    let after_then = std::mem::replace(&mut self.state, before);
                    self.block(op.blocks[1], Some(op))?;
                    self.state = meet(after_then, self.state.take());
                }
                generic::LOOP => self.check_loop(op)?,
                generic::YIELD => self.hand_over(op, parent.into_iter().flat_map(|owner| owner.results.iter()))?,
                generic::BREAK | generic::CONTINUE => self.leave_iteration(op)?,
                _ => self.check_tuples(op)?,
            }
            self.write(op, op.results.iter())?;
        }
        Ok(())
    }

    fn check_loop(&mut self, op: &'c Op<'a>) -> Result<()> {
        let (f, mut inner) = (self.f, Vec::new());
        let params = &f.blocks[op.blocks[0]].params;
        self.hand_over(op, params.iter().copied())?;
        f.collect_ops(op.blocks[0], &mut inner);
        for value in inner.into_iter().flat_map(|op| f.ops[op].results.iter()) {
            if let (Some(index), original) = (self.index(value), self.original(value)) {
                self.state.iter_mut().for_each(|state| state[index] = state[index].filter(|&held| held == original));
            }
        }
        self.write(op, params.iter().copied())?;
        self.loops.push((op, None));
        self.block(op.blocks[0], None)?;
        self.state = self.loops.pop().and_then(|(_, at_breaks)| at_breaks);
        Ok(())
    }

    fn leave_iteration(&mut self, op: &Op) -> Result<()> {
        let Some((owner, mut at_breaks)) = self.loops.pop() else { return Ok(()) };
        let state = self.state.take();
        if op.code == generic::BREAK {
            self.hand_over(op, owner.results.iter())?;
            at_breaks = meet(at_breaks, state);
        } else {
            self.hand_over(op, self.f.blocks[owner.blocks[0]].params.iter().copied())?;
        }
        self.loops.push((owner, at_breaks));
        Ok(())
    }
}
