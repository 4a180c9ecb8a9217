//! Keeps a block's order, except that loads go early and other work fills the time that they take.
//!
//! It follows a clock. Before each wait it issues the later loads whose addresses can be had, and then the later
//! arithmetic whose operands have arrived. Whatever moves up takes registers from there on, and moves only if they are free.

use super::listing::{Listing, Reads};
use crate::ir::*;
use crate::spec::Form;
use smallvec::SmallVec;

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
/// When the results of an op that has no place yet can be read.
const NEVER: u32 = u32::MAX;

pub struct Outcome {
    pub order: Vec<OpId>,
    pub time: u32,
    /// A load from memory had to stay back for want of registers.
    pub is_cramped: bool,
}

/// `room`: how many more SGPRs, and VGPRs, may be live after each op.
pub fn hide(listing: &Listing, room: Vec<[i32; 2]>) -> Outcome {
    let (count, entries) = (listing.ops.len(), &listing.entries);
    let mut scheduler = Scheduler {
        listing,
        room,
        ready: vec![NEVER; count],
        obstacles: vec![None; count],
        effects: &Vec::from_iter((0..count).filter(|&index| entries[index].has_effect)),
        boundary: 0,
        order: Vec::with_capacity(count),
        reads: Reads::new(listing),
        arrivals: Vec::new(),
        slice: Vec::with_capacity(MAX_SLICE),
        now: 0,
        is_cramped: false,
    };
    // The first op that has not been looked at for loads that could go now.
    let mut next_look = 0;
    for (here, entry) in entries.iter().enumerate() {
        if here == 0 || here > scheduler.boundary {
            scheduler.boundary = (here..count).find(|&index| entries[index].is_boundary).unwrap_or(count);
        }
        let start = if scheduler.ready[here] == NEVER { scheduler.start(here) } else { 0 };
        if start > scheduler.now && !entry.is_transparent() {
            scheduler.issue_loads(here, WINDOW);
            scheduler.fill(here, start);
            if scheduler.ready[here] == NEVER && start > scheduler.now {
                scheduler.now = start;
                scheduler.issue_loads(here, WINDOW);
            }
        } else if here >= next_look {
            scheduler.issue_loads(here, MEMORY_LATENCY as usize);
            next_look = here + NEAR_LATENCY as usize;
        }
        if scheduler.ready[here] == NEVER {
            scheduler.reads.count(listing, here);
            scheduler.place(here, start);
        }
        if entry.has_effect && !entry.is_load {
            next_look = next_look.min(here + 1 + usize::from(!entry.is_boundary) * 3);
        }
    }
    Outcome { order: scheduler.order, time: scheduler.now, is_cramped: scheduler.is_cramped }
}

struct Scheduler<'s, 'a> {
    listing: &'s Listing<'s, 'a>,
    room: Vec<[i32; 2]>,
    /// When each op's results can be read.
    ready: Vec<u32>,
    /// For an op that could not move up: the load, or other op, that it would have had to wait for.
    obstacles: Vec<Option<u32>>,
    /// The ops with effects, from about the first that has no place.
    effects: &'s [usize],
    /// The next op that nothing moves across.
    boundary: usize,
    order: Vec<OpId>,
    reads: Reads,
    /// Of the loads that may be in flight.
    arrivals: Vec<u32>,
    /// The ops that are to move up together.
    slice: Vec<usize>,
    now: u32,
    is_cramped: bool,
}

impl Scheduler<'_, '_> {
    /// When the operands of an op are there. They all have their place.
    #[inline]
    fn start(&self, index: usize) -> u32 {
        self.listing.producers(index).fold(0, |latest, producer| latest.max(self.ready[producer]))
    }

    #[inline]
    fn place(&mut self, index: usize, start: u32) {
        let entry = &self.listing.entries[index];
        self.order.push(self.listing.ops[index]);
        if entry.is_transparent() {
            self.ready[index] = start;
            return;
        }
        let slots = if entry.form.is_valu() { self.listing.op(index).code.row().cost / 4 } else { 1 };
        self.now = self.now.max(start) + u32::from(slots.max(1));
        let latency = match entry.form {
            _ if entry.results.is_empty() => 0,
            Form::Vmem => MEMORY_LATENCY,
            Form::Smem | Form::Ds => NEAR_LATENCY,
            _ => 0,
        };
        self.ready[index] = self.now + latency;
        if latency > 0 {
            self.arrivals.push(self.now + latency);
        }
    }

    fn issue_loads(&mut self, here: usize, reach: usize) {
        let (listing, end, mut passed) =
            (self.listing, self.boundary.min(here + reach), SmallVec::<[&Op; MAX_PASSED]>::new());
        self.arrivals.retain(|&arrival| arrival > self.now);
        self.effects = &self.effects[self.effects.iter().take_while(|&&index| index < here).count()..];
        for &index in self.effects.iter().take_while(|&&index| index < end) {
            if self.ready[index] != NEVER {
                continue;
            }
            if passed.len() == MAX_PASSED || self.arrivals.len() >= MAX_IN_FLIGHT {
                return;
            }
            let (op, entry) = (listing.op(index), &listing.entries[index]);
            let is_soon = reach == WINDOW || entry.form == Form::Vmem || index - here < 2 * NEAR_LATENCY as usize;
            if !entry.is_load
                || !is_soon
                || !self.gather(index, self.now + CLUSTER)
                || passed.iter().any(|&other| !listing.f.may_swap(other, op))
            {
                passed.push(op);
            } else if !self.move_up(here) {
                self.is_cramped |= entry.form == Form::Vmem;
                return;
            }
        }
    }

    /// Runs later arithmetic until the op at `here` has its operands, which is at `start`.
    fn fill(&mut self, here: usize, start: u32) {
        let listing = self.listing;
        if self.ready[here] != NEVER || start <= self.now {
            return;
        }
        for index in here..self.boundary.min(here + WINDOW) {
            let entry = &listing.entries[index];
            if self.ready[index] == NEVER
                && !self.is_blocked(index, self.now)
                && (entry.form.is_valu() || entry.form.is_salu())
                && !entry.has_effect
                && !entry.touches_scc
                && self.gather(index, self.now)
                && !self
                    .slice
                    .iter()
                    .any(|&part| listing.entries[part].touches_scc || self.reads.overtakes(listing, part))
                && self.move_up(here)
                && start <= self.now
            {
                return;
            }
        }
    }

    /// An op is never ready before one that it depends on, so its obstacle stands for as long as that is not ready.
    #[inline(always)]
    fn is_blocked(&self, index: usize, until: u32) -> bool {
        self.obstacles[index].is_some_and(|obstacle| self.ready[obstacle as usize] > until)
    }

    /// Makes a slice of an op and all that it needs. Fails if that would mean a wait past `until`, or moving another effect.
    #[inline]
    fn gather(&mut self, index: usize, until: u32) -> bool {
        self.slice.clear();
        !self.is_blocked(index, until) && self.collect(index, until)
    }

    fn collect(&mut self, index: usize, until: u32) -> bool {
        let listing = self.listing;
        for producer in listing.producers(index) {
            let obstacle = match self.ready[producer] {
                time if time <= until => continue,
                NEVER if self.is_blocked(producer, until) => self.obstacles[producer],
                NEVER if !listing.entries[producer].has_effect => continue,
                _ => Some(producer as u32),
            };
            self.obstacles[index] = obstacle;
            return false;
        }
        self.slice.push(index);
        if self.slice.len() >= MAX_SLICE {
            return false;
        }
        for producer in listing.producers(index) {
            if self.ready[producer] == NEVER && !self.slice.contains(&producer) && !self.collect(producer, until) {
                self.obstacles[index] = self.obstacles[producer];
                return false;
            }
        }
        true
    }

    /// Places the slice now, if there is room for what it leaves behind.
    fn move_up(&mut self, here: usize) -> bool {
        self.slice.sort_unstable();
        let (listing, slice) = (self.listing, &self.slice);
        // Each op's results are live up to its old place, and the operands that it reads last are not.
        let mut growths = SmallVec::<[[i32; 2]; 8]>::new();
        for &part in slice {
            let (freed, size) = (self.reads.count(listing, part), listing.entries[part].size);
            growths.push([size[0] - freed[0], size[1] - freed[1]]);
        }
        growths.iter_mut().rev().fold([0; 2], |later, own| {
            *own = [own[0] + later[0], own[1] + later[1]];
            *own
        });
        let span = |at: usize| at.checked_sub(1).map_or(here, |earlier| slice[earlier])..slice[at];
        let fits = growths.iter().enumerate().all(|(at, growth)| {
            let needed = growth.map(|own| if own > 0 { own } else { i32::MIN });
            needed == [i32::MIN; 2]
                || self.room[span(at)].iter().all(|room| room[0] >= needed[0] && room[1] >= needed[1])
        });
        if !fits {
            slice.iter().for_each(|&part| self.reads.take_back(listing, part));
            return false;
        }
        for (at, growth) in growths.into_iter().enumerate().filter(|(_, growth)| *growth != [0; 2]) {
            self.room[span(at)].iter_mut().for_each(|room| *room = [room[0] - growth[0], room[1] - growth[1]]);
        }
        for at in 0..self.slice.len() {
            self.place(self.slice[at], self.start(self.slice[at]));
        }
        true
    }
}
