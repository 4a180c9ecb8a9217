//! Keeps a block's order, except that loads go early and other work fills the time that they take.
//!
//! It follows a clock. Before each wait it issues the later loads whose addresses can be had, and then the later
//! arithmetic whose operands have arrived. Whatever moves up takes registers from there on, and moves only if they are free.

use super::{Listing, Reads, is_load};
use crate::ir::*;
use crate::spec::Form;

/// How many ops ahead it looks, and how many effects it lets a load pass.
const WINDOW: usize = 400;
const MAX_PASSED: usize = 24;
/// The most ops that move up together.
const MAX_SLICE: usize = 48;
/// The counters cannot tell more loads apart.
const MAX_IN_FLIGHT: usize = 15;
/// In instructions of full rate.
const MEMORY_LATENCY: u32 = 80;
const NEAR_LATENCY: u32 = 16;
/// Loads that are issued this close together are waited for together.
const CLUSTER: u32 = 12;

pub struct Outcome {
    pub order: Vec<OpId>,
    pub time: u32,
    /// A load from memory had to stay back for want of registers.
    pub is_cramped: bool,
}

pub fn hide(listing: &Listing, room: [Vec<i32>; 2]) -> Outcome {
    let count = listing.ops.len();
    let (ready, order, reads, arrivals) = (vec![None; count], Vec::with_capacity(count), Reads::default(), Vec::new());
    let mut scheduler = Scheduler { listing, room, ready, order, reads, arrivals, now: 0, is_cramped: false };
    // The first op that has not been looked at for loads that could go now.
    let mut next_look = 0;
    for here in 0..count {
        let waits = |scheduler: &Scheduler| {
            scheduler.ready[here].is_none() && !listing.is_transparent(here) && scheduler.start(here) > scheduler.now
        };
        if waits(&scheduler) {
            scheduler.issue_loads(here, WINDOW);
            scheduler.fill(here);
            if waits(&scheduler) {
                scheduler.now = scheduler.start(here);
                scheduler.issue_loads(here, WINDOW);
            }
        } else if here >= next_look {
            scheduler.issue_loads(here, MEMORY_LATENCY as usize);
            next_look = here + NEAR_LATENCY as usize;
        }
        if scheduler.ready[here].is_none() {
            scheduler.reads.count(listing, here);
            scheduler.place(here);
        }
        if listing.op(here).code.row().has_effect() && !is_load(listing.op(here)) {
            next_look = next_look.min(here + 1 + usize::from(!listing.is_boundary(here)) * 3);
        }
    }
    Outcome { order: scheduler.order, time: scheduler.now, is_cramped: scheduler.is_cramped }
}

struct Scheduler<'s, 'a> {
    listing: &'s Listing<'s, 'a>,
    /// How many more SGPRs, and VGPRs, may be live after each op.
    room: [Vec<i32>; 2],
    /// For an op that has its place: when its results can be read.
    ready: Vec<Option<u32>>,
    order: Vec<OpId>,
    reads: Reads,
    /// Of the loads that may be in flight.
    arrivals: Vec<u32>,
    now: u32,
    is_cramped: bool,
}

impl Scheduler<'_, '_> {
    /// When the operands that have their place are there.
    fn start(&self, index: usize) -> u32 {
        self.listing.producers(index).filter_map(|producer| self.ready[producer]).max().unwrap_or(0)
    }

    fn place(&mut self, index: usize) {
        let (op, start) = (self.listing.op(index), self.start(index));
        let row = op.code.row();
        self.order.push(self.listing.ops[index]);
        if self.listing.is_transparent(index) {
            self.ready[index] = Some(start);
            return;
        }
        self.now = self.now.max(start) + if row.form.is_valu() { u32::from(row.cost / 4).max(1) } else { 1 };
        let latency = match row.form {
            _ if op.results.is_empty() => 0,
            Form::Vmem => MEMORY_LATENCY,
            Form::Smem | Form::Ds => NEAR_LATENCY,
            _ => 0,
        };
        self.ready[index] = Some(self.now + latency);
        self.arrivals.extend((latency > 0).then_some(self.now + latency));
    }

    /// The ops from `here` on that have no place yet, up to the next boundary.
    fn ahead(&self, here: usize, count: usize) -> std::ops::Range<usize> {
        let end = self.listing.ops.len().min(here + count);
        here..(here..end).find(|&index| self.listing.is_boundary(index)).unwrap_or(end)
    }

    fn issue_loads(&mut self, here: usize, reach: usize) {
        let (listing, mut passed, mut slice) = (self.listing, Vec::new(), Vec::new());
        self.arrivals.retain(|&arrival| arrival > self.now);
        for index in self.ahead(here, reach) {
            let op = listing.op(index);
            if !op.code.row().has_effect() || self.ready[index].is_some() {
                continue;
            }
            if passed.len() == MAX_PASSED || self.arrivals.len() >= MAX_IN_FLIGHT {
                return;
            }
            let is_soon =
                reach == WINDOW || op.code.row().form == Form::Vmem || index - here < 2 * NEAR_LATENCY as usize;
            slice.clear();
            if !is_load(op)
                || !is_soon
                || passed.iter().any(|&other| !listing.f.may_swap(other, op))
                || !self.collect(index, self.now + CLUSTER, &mut slice)
            {
                passed.push(op);
            } else if !self.move_up(here, &mut slice) {
                self.is_cramped |= op.code.row().form == Form::Vmem;
                return;
            }
        }
    }

    /// Runs later arithmetic until the op at `here` has its operands.
    fn fill(&mut self, here: usize) {
        let (listing, mut slice) = (self.listing, Vec::new());
        for index in self.ahead(here, WINDOW) {
            if self.ready[here].is_some() || self.start(here) <= self.now {
                return;
            }
            let row = listing.op(index).code.row();
            slice.clear();
            if self.ready[index].is_none()
                && (row.form.is_valu() || row.form.is_salu())
                && !row.has_effect()
                && self.collect(index, self.now, &mut slice)
                && !slice.iter().any(|&part| listing.touches_scc(part) || self.reads.overtakes(listing, part))
            {
                self.move_up(here, &mut slice);
            }
        }
    }

    /// Gathers an op and all that it needs. Fails if that would mean a wait past `until`, or moving another effect.
    fn collect(&self, index: usize, until: u32, slice: &mut Vec<usize>) -> bool {
        slice.push(index);
        slice.len() < MAX_SLICE
            && self.listing.producers(index).all(|producer| match self.ready[producer] {
                Some(time) => time <= until,
                None => {
                    slice.contains(&producer)
                        || !self.listing.op(producer).code.row().has_effect() && self.collect(producer, until, slice)
                }
            })
    }

    /// Places a slice now, if there is room for what it leaves behind.
    fn move_up(&mut self, here: usize, slice: &mut [usize]) -> bool {
        slice.sort_unstable();
        let listing = self.listing;
        // Each op's results are live up to its old place, and the operands that it reads last are not.
        let changes = Vec::from_iter(slice.iter().map(|&part| {
            let freed = self.reads.count(listing, part).into_iter().map(|value| listing.size(value).map(|size| -size));
            let sizes = listing.op(part).results.iter().map(|result| listing.size(result)).chain(freed);
            sizes.fold([0; 2], |sum, size| [sum[0] + size[0], sum[1] + size[1]])
        }));
        let (mut spans, mut growth) = (Vec::new(), [0; 2]);
        for (at, change) in changes.iter().enumerate().rev() {
            growth = [growth[0] + change[0], growth[1] + change[1]];
            spans.push((at.checked_sub(1).map_or(here, |earlier| slice[earlier])..slice[at], growth));
        }
        let fits = spans.iter().all(|(span, growth)| {
            (0..2)
                .all(|kind| growth[kind] <= 0 || self.room[kind][span.clone()].iter().all(|&room| room >= growth[kind]))
        });
        if !fits {
            slice.iter().for_each(|&part| self.reads.take_back(listing, part));
            return false;
        }
        for (span, growth) in spans {
            (0..2).for_each(|kind| self.room[kind][span.clone()].iter_mut().for_each(|room| *room -= growth[kind]));
        }
        slice.iter().for_each(|&part| self.place(part));
        true
    }
}
