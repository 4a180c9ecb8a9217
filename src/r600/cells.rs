//! What must share a register.
//!
//! A *cell* is a set of values with one register channel: a region's result and what is handed to it, say. A *tuple*
//! is up to four cells in one register: the results of a fetch, or the data of a write. Both follow from the IR alone.

use super::channel_constraints::*;
use super::*;
use crate::ir::*;
use smallvec::{SmallVec, smallvec};

#[derive(Clone, Copy, Default)]
pub struct Tuple {
    pub members: [Option<Value>; 4],
    /// One that the launch fills.
    pub register: Option<u8>,
}

#[derive(Clone, Copy)]
struct Entry {
    parent: Value,
    channel: Option<u8>,
    tuple: Option<u32>,
    /// How many values the cell has.
    size: u32,
}

pub struct Cells {
    entries: Vec<Entry>,
    tuples: Vec<Tuple>,
}

/// Pairs of cells that become one.
pub type Merges = SmallVec<[(Value, Value); 4]>;

/// Most ops are plain arithmetic, or only hold others.
#[inline]
fn may_constrain(op: &Op) -> bool {
    let is_plain = op.code.row().form == Form::Alu && op.results.len() < 2 && !is_double(op.code);
    !(is_plain && op.code != r600::INTERP_LOAD_P0 || is_grouping(op.code))
}

impl Cells {
    /// Nothing if the demands contradict each other, which `r600-coalesce` rules out.
    pub fn new(f: &Function, chip: &Chip) -> Option<Cells> {
        let alone =
            |value: Value| Entry { parent: value, channel: f.values[value].place.channel, tuple: None, size: 1 };
        // Tuples add entries of their own.
        let mut entries = Vec::with_capacity(f.values.len() + f.values.len() / 4);
        entries.extend(f.values.ids().map(alone));
        let mut ops = Vec::new();
        f.for_each_op(|id, op| {
            if may_constrain(op) {
                ops.push(id);
            }
        });
        let input_register = |op: &Op| is_input(op).then(|| f.immediate(op.operands[0]) as u8 % 128);
        let last_input = ops.iter().filter_map(|&op| input_register(&f.ops[op])).max().unwrap_or(0);
        let inputs = (0..=last_input).map(|register| Tuple { register: Some(register), ..Tuple::default() });
        let mut cells = Cells { entries, tuples: inputs.collect() };
        // The inputs come first, before anything can have merged with their tuples.
        for op in ops.into_iter().map(|op| &f.ops[op]) {
            if let Some(register) = input_register(op) {
                cells.enrol(op.result(), register.into(), f.immediate(op.operands[1]) as u8 & 3)?;
            }
            match (first_result_channel(f, op, chip), engine(op)) {
                (Some(_), Engine::Fetch) => cells.add_tuple(op.results.iter().zip(0..))?,
                (Some(first), _) => {
                    op.results.iter().zip(first..).try_for_each(|(result, channel)| cells.pin(result, channel))?
                }
                _ => {}
            }
            if matches!(op.code.row().form, Form::Alu | Form::Source) || engine(op) == Engine::None {
                continue;
            }
            let data = data_operands(f, op, chip);
            if !data.is_empty() {
                cells.add_tuple(data.into_iter().filter(|&(value, _)| is_in_register(f, value)))?;
            }
            for (index, &value) in op.operands.iter().enumerate().filter(|(_, value)| is_in_register(f, **value)) {
                operand_channel(op, index, chip).map_or(Some(()), |channel| cells.pin(value, channel))?;
            }
        }
        for edge in f.region_edges() {
            for (&value, target) in
                f.ops[edge.op].operands.iter().zip(edge.targets).filter(|(value, _)| is_in_register(f, **value))
            {
                cells.merge(&cells.plan(value, target)?);
            }
        }
        Some(cells)
    }

    pub fn of(f: &Function, chip: &Chip) -> crate::error::Result<Cells> {
        Cells::new(f, chip)
            .ok_or_else(|| f.loc.error("a value is needed in two register channels: run 'r600-coalesce' first"))
    }

    /// The value that stands for a cell.
    #[inline]
    pub fn find(&self, mut value: Value) -> Value {
        while self.entries[value.index()].parent != value {
            value = self.entries[value.index()].parent;
        }
        value
    }

    #[inline]
    pub fn channel(&self, value: Value) -> Option<u8> {
        self.entries[self.find(value).index()].channel
    }

    #[inline]
    pub fn is_shared(&self, value: Value) -> bool {
        self.entries[self.find(value).index()].size > 1
    }

    #[inline]
    pub fn pin(&mut self, value: Value, channel: u8) -> Option<()> {
        let cell = self.find(value);
        (*self.entries[cell.index()].channel.get_or_insert(channel) == channel).then_some(())
    }

    #[inline]
    pub fn tuple(&self, value: Value) -> Option<(u32, &Tuple)> {
        self.entries[self.find(value).index()].tuple.map(|index| (index, &self.tuples[index as usize]))
    }

    fn add_tuple(&mut self, members: impl Iterator<Item = (Value, u8)>) -> Option<()> {
        self.tuples.push(Tuple::default());
        let mut tuple = self.tuples.len() as u32 - 1;
        for (value, channel) in members {
            self.enrol(value, tuple, channel)?;
            tuple = self.tuple(value)?.0;
        }
        Some(())
    }

    /// Puts a value in a tuple, by way of a new cell that is in it from the start.
    fn enrol(&mut self, value: Value, tuple: u32, channel: u8) -> Option<()> {
        let member = *self.tuples[tuple as usize].members[channel as usize].get_or_insert_with(|| {
            self.entries.push(Entry {
                parent: Value(self.entries.len() as u32),
                channel: Some(channel),
                tuple: Some(tuple),
                size: 0,
            });
            Value(self.entries.len() as u32 - 1)
        });
        self.merge(&self.plan(value, member)?);
        Some(())
    }

    /// The cells to merge for two values to share one, if their channels and registers allow it.
    pub fn plan(&self, a: Value, b: Value) -> Option<Merges> {
        let (a, b) = (self.find(a), self.find(b));
        if self.channel(a).zip(self.channel(b)).is_some_and(|(a, b)| a != b) {
            return None;
        }
        match (self.tuple(a), self.tuple(b)) {
            _ if a == b => Some(Merges::new()),
            (Some((_, first)), Some((_, second))) => {
                let pairs = first
                    .members
                    .iter()
                    .zip(second.members)
                    .filter_map(|(a, b)| Some((self.find((*a)?), self.find(b?))));
                (first.register.is_none() || second.register.is_none()).then(|| pairs.collect())
            }
            _ => Some(smallvec![(a, b)]),
        }
    }

    /// The larger cell gives its name, which keeps `find` short. A tuple's empty member never does.
    pub fn merge(&mut self, merges: &Merges) {
        for &(a, b) in merges {
            let (kept, gone) =
                if self.entries[a.index()].size >= self.entries[b.index()].size { (a, b) } else { (b, a) };
            let (first, second) = (self.entries[kept.index()], self.entries[gone.index()]);
            self.entries[gone.index()].parent = kept;
            self.entries[kept.index()] = Entry {
                parent: kept,
                channel: first.channel.or(second.channel),
                tuple: first.tuple.or(second.tuple),
                size: first.size + second.size,
            };
            if let Some((into, from)) = first.tuple.zip(second.tuple).filter(|(into, from)| into != from) {
                self.absorb(into, from);
            }
        }
    }

    fn absorb(&mut self, into: u32, from: u32) {
        let Tuple { members, register } = self.tuples[from as usize];
        self.tuples[into as usize].register = self.tuples[into as usize].register.or(register);
        for (channel, member) in members.into_iter().enumerate() {
            let Some(cell) = member.map(|member| self.find(member)) else { continue };
            self.entries[cell.index()].tuple = Some(into);
            self.tuples[into as usize].members[channel].get_or_insert(cell);
        }
    }
}
