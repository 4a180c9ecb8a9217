//! Puts off each op that would take more VGPRs than it frees until its result is needed, and places each other one as soon
//! as it can go.
//!
//! The order is right because an op is placed after its producers, and a load that was put off is placed before the
//! first effect that it must precede.

use super::listing::{Listing, Reads};
use crate::gcn::launch::is_input;
use crate::ir::*;

/// How many loads may be put off at once. It keeps the pass linear.
const MAX_DEFERRED_LOADS: usize = 256;

pub fn defer(listing: &Listing) -> Vec<OpId> {
    let count = listing.ops.len();
    let (is_placed, ops, reads) = (vec![false; count], Vec::with_capacity(count), Reads::new(listing));
    let (users, demanded, work) = (Users::of(listing), Vec::new(), Vec::new());
    let mut order = Order { listing, users, is_placed, ops, reads, boundary: 0, demanded, work };
    let mut start = 0;
    for boundary in (0..count).filter(|&index| listing.entries[index].is_boundary) {
        order.boundary = boundary;
        order.section(start);
        start = boundary + 1;
    }
    order.ops
}

/// The ops that read each local, from the last to the first.
struct Users {
    heads: Vec<Head>,
    lists: Lists<u32>,
}

impl Users {
    fn of(listing: &Listing) -> Users {
        let (mut heads, mut lists) =
            (vec![Head::default(); listing.locals.len()], Lists::with_capacity(2 * listing.ops.len()));
        for index in 0..listing.ops.len() {
            listing.operands(index).iter().for_each(|&local| lists.push(&mut heads[local as usize], index as u32));
        }
        Users { heads, lists }
    }

    #[inline]
    fn for_each(&self, local: u32, mut visit: impl FnMut(usize)) {
        self.lists.iter(self.heads[local as usize]).for_each(|user| visit(user as usize));
    }
}

struct Order<'o, 'a> {
    listing: &'o Listing<'o, 'a>,
    users: Users,
    is_placed: Vec<bool>,
    ops: Vec<OpId>,
    reads: Reads,
    boundary: usize,
    /// The stacks of `demand` and `place`.
    demanded: Vec<usize>,
    work: Vec<usize>,
}

impl Order<'_, '_> {
    fn section(&mut self, start: usize) {
        let (listing, mut loads) = (self.listing, Vec::<usize>::new());
        for index in start..self.boundary {
            let op = listing.op(index);
            if self.is_placed[index] {
                continue;
            }
            if listing.entries[index].is_load && !op.is_pinned() && !op.code.row().is_wave_op() {
                loads.push(index);
                if loads.len() > MAX_DEFERRED_LOADS {
                    self.demand(loads.remove(0));
                }
            } else if op.code.row().has_effect() {
                listing.producers(index).for_each(|producer| self.demand(producer));
                loads
                    .extract_if(.., |load| !listing.f.may_swap(listing.op(*load), op))
                    .for_each(|load| self.demand(load));
                self.demand(index);
            } else if !self.is_free_to_move(index) || self.frees(index) {
                self.demand(index);
            }
        }
        // A load waits for its first reader.
        (start..self.boundary).filter(|&index| !listing.entries[index].is_load).for_each(|index| self.demand(index));
        (start..=self.boundary).for_each(|index| self.demand(index));
    }

    #[inline]
    fn is_free_to_move(&self, index: usize) -> bool {
        let entry = &self.listing.entries[index];
        !entry.has_effect && !entry.touches_scc && !is_input(self.listing.op(index))
    }

    /// Whether it is the last reader of as many live VGPRs as it takes.
    #[inline]
    fn frees(&self, index: usize) -> bool {
        let (listing, operands, mut freed) = (self.listing, self.listing.operands(index), 0);
        for (at, &number) in operands.iter().enumerate() {
            let local = &listing.locals[number as usize];
            if self.reads.left_after(listing, index, number) == 0
                && local.producer().is_none_or(|producer| self.is_placed[producer])
                && operands[..at].iter().all(|&earlier| earlier != number)
            {
                freed += local.size[1];
            }
        }
        freed >= listing.entries[index].size[1].max(1) && !self.reads.overtakes(listing, index)
    }

    /// Places an op after all that it needs, depth first.
    #[inline]
    fn demand(&mut self, index: usize) {
        if self.is_placed[index] {
            return;
        }
        self.demanded.push(index);
        while let Some(&top) = self.demanded.last() {
            match self.listing.producers(top).filter(|&producer| !self.is_placed[producer]).min() {
                Some(producer) => self.demanded.push(producer),
                None => {
                    self.place(top);
                    self.demanded.pop();
                }
            }
        }
    }

    /// With it go the ops that it lets free registers.
    fn place(&mut self, first: usize) {
        let listing = self.listing;
        self.work.push(first);
        while let Some(index) = self.work.pop() {
            let is_ready = || listing.producers(index).all(|producer| self.is_placed[producer]);
            let follows = || index < self.boundary && is_ready() && self.is_free_to_move(index) && self.frees(index);
            if self.is_placed[index] || index != first && !follows() {
                continue;
            }
            self.is_placed[index] = true;
            let mut wake = |user: usize| {
                if !self.is_placed[user] {
                    self.work.push(user);
                }
            };
            for &local in listing.operands(index) {
                if self.reads.left_after(listing, index, local) == 1 {
                    self.users.for_each(local, &mut wake);
                }
            }
            listing.entries[index].results.clone().for_each(|local| self.users.for_each(local, &mut wake));
            self.reads.count(listing, index);
            self.ops.push(listing.ops[index]);
        }
    }
}
