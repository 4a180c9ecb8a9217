//! Keeps the order of the source, which needs few registers, except that later loads are issued before each wait.
//!
//! A load moves up with what its address needs, as long as the kernel keeps the number of waves that it has anyway.

use super::liveness::Liveness;
use super::{Target, bank, dwords};
use crate::ir::*;
use crate::spec::{Form, Trait};

/// How many ops ahead it looks for loads, and how many effects it lets them pass.
const WINDOW: usize = 400;
const MAX_PASSED: usize = 24;
/// The counters cannot tell more loads apart.
const MAX_IN_FLIGHT: u32 = 15;
/// For the gaps between tuples, and for what an address needs on the way.
const SLACK: u32 = 4;
/// With up to 80 SGPRs, VCC and the like included, a SIMD holds its ten waves.
const SGPR_BUDGET: u32 = 64;

pub fn schedule(f: &mut Function, target: Target) {
    let live = Liveness::of(f, target);
    let pressure = [Bank::Scalar, Bank::Vector].map(|bank| live.pressure(bank));
    let waves = (256 / (pressure[1].iter().copied().max().unwrap_or(0) + 2).next_multiple_of(4)).clamp(1, 10);
    let budgets =
        [SGPR_BUDGET.min(target.limit(f, Bank::Scalar)), ((256 / waves) & !3).min(target.limit(f, Bank::Vector))];
    let (uses, mut places) = (f.use_counts(), f.ops.parallel(usize::MAX));
    for block in f.all_blocks() {
        let ops = &f.blocks[block].ops;
        if ops.iter().filter(|&&op| is_load(&f.ops[op])).count() < 2 {
            continue;
        }
        ops.iter().enumerate().for_each(|(index, &op)| places[op] = index);
        let room = [0, 1].map(|kind| {
            Vec::from_iter(
                ops.iter()
                    .map(|&op| budgets[kind].saturating_sub(SLACK + pressure[kind][live.spans[op].start as usize + 1])),
            )
        });
        let mut scheduler = Scheduler {
            f,
            ops,
            places: &places,
            uses: &uses,
            room,
            issued: vec![None; ops.len()],
            order: Vec::new(),
            arrived: 0,
            loads: 0,
        };
        scheduler.run();
        f.blocks[block].ops = scheduler.order;
    }
}

fn is_load(op: &Op) -> bool {
    let row = op.code.row();
    matches!(row.form, Form::Smem | Form::Ds | Form::Vmem) && !row.is(Trait::Writes)
}

struct Scheduler<'s, 'a> {
    f: &'s Function<'a>,
    ops: &'s [OpId],
    /// The index of each op in its block.
    places: &'s Table<OpId, usize>,
    uses: &'s Table<Value, u32>,
    /// How many more SGPRs, and VGPRs, may be live at each op.
    room: [Vec<u32>; 2],
    /// For an op that has its place: the number of the last load that it is, or is a mere part of.
    issued: Vec<Option<u32>>,
    order: Vec<OpId>,
    /// The loads up to this number have been waited for.
    arrived: u32,
    loads: u32,
}

impl Scheduler<'_, '_> {
    /// The ops of this block that give an op's operands.
    fn producers(&self, index: usize) -> impl Iterator<Item = usize> {
        self.f.ops[self.ops[index]].operands.iter().filter_map(|&operand| match self.f.values[operand].definition {
            Definition::Op(op) => Some(self.places[op]).filter(|&place| self.ops.get(place) == Some(&op)),
            _ => None,
        })
    }

    fn awaited(&self, index: usize) -> u32 {
        self.producers(index).filter_map(|producer| self.issued[producer]).max().unwrap_or(0)
    }

    /// Tuples and address modes wait for nothing by themselves.
    fn is_transparent(&self, index: usize) -> bool {
        matches!(self.f.ops[self.ops[index]].code.row().form, Form::Pseudo | Form::Source)
    }

    fn place(&mut self, index: usize) {
        let (awaited, is_transparent) = (self.awaited(index), self.is_transparent(index));
        self.arrived = self.arrived.max(if is_transparent { 0 } else { awaited });
        let is_load = is_load(&self.f.ops[self.ops[index]]);
        self.loads += u32::from(is_load);
        self.issued[index] = Some(if is_load { self.loads } else { awaited });
        self.order.push(self.ops[index]);
    }

    fn run(&mut self) {
        for index in 0..self.ops.len() {
            if self.issued[index].is_none() && self.awaited(index) > self.arrived {
                self.issue_ahead(index);
            }
            if self.issued[index].is_none() {
                self.place(index);
            }
        }
    }

    fn issue_ahead(&mut self, here: usize) {
        let (f, mut passed, mut slice) = (self.f, Vec::new(), Vec::new());
        for index in here..self.ops.len().min(here + WINDOW) {
            let op = &f.ops[self.ops[index]];
            if !op.code.row().has_effect() || self.issued[index].is_some() {
                continue;
            }
            if passed.len() == MAX_PASSED || !op.blocks.is_empty() || self.loads - self.arrived >= MAX_IN_FLIGHT {
                return;
            }
            slice.clear();
            if !is_load(op)
                || passed.iter().any(|&other| f.must_keep_order(other, op))
                || !self.collect(index, &mut slice)
            {
                passed.push(op);
                continue;
            }
            if !self.take_room(here, index, &slice) {
                return;
            }
            slice.sort_unstable();
            slice.iter().for_each(|&part| self.place(part));
        }
    }

    /// Gathers an op and all that it needs. Fails if that would mean a wait, or moving another effect.
    fn collect(&self, index: usize, slice: &mut Vec<usize>) -> bool {
        slice.push(index);
        slice.len() < 32
            && self.producers(index).all(|producer| match self.issued[producer] {
                Some(load) => load <= self.arrived,
                None => {
                    slice.contains(&producer)
                        || !self.f.ops[self.ops[producer]].code.row().has_effect() && self.collect(producer, slice)
                }
            })
    }

    /// What the slice leaves behind is live from here on.
    fn take_room(&mut self, here: usize, load: usize, slice: &[usize]) -> bool {
        let (f, mut needed) = (self.f, [0; 2]);
        let results =
            slice.iter().flat_map(|&part| f.ops[self.ops[part]].results.iter().map(move |result| (part, result)));
        for (part, result) in results.filter(|&(part, result)| part == load || self.uses[result] > 1) {
            let is_free = part != load && self.is_transparent(part);
            needed[usize::from(bank(f, result) == Some(Bank::Vector))] +=
                if is_free { 0 } else { u32::from(dwords(f, result)) };
        }
        let fits = (0..2).all(|kind| self.room[kind][here..load].iter().all(|&room| room >= needed[kind]));
        for kind in (0..2).filter(|_| fits) {
            self.room[kind][here..load].iter_mut().for_each(|room| *room -= needed[kind]);
        }
        fits
    }
}
