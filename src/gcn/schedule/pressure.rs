//! Puts off each op that would take more VGPRs than it frees until its result is needed, and places each other one as soon
//! as it can go.
//!
//! The order is right because an op is placed after its producers, and a load that was put off is placed before the
//! first effect that it must precede.

use super::{Listing, Reads, is_load};
use crate::gcn::launch::is_input;
use crate::ir::*;
use hashbrown::HashMap;
use smallvec::SmallVec;

/// How many loads may be put off at once. It keeps the pass linear.
const MAX_DEFERRED_LOADS: usize = 256;

pub fn defer(listing: &Listing) -> Vec<OpId> {
    let (count, mut users) = (listing.ops.len(), HashMap::<Value, SmallVec<[usize; 2]>>::new());
    for index in 0..count {
        listing.op(index).operands.iter().for_each(|&operand| users.entry(operand).or_default().push(index));
    }
    let (is_placed, ops, reads) = (vec![false; count], Vec::with_capacity(count), Reads::default());
    let mut order = Order { listing, users, is_placed, ops, reads, boundary: 0 };
    let mut start = 0;
    for boundary in (0..count).filter(|&index| listing.is_boundary(index)) {
        order.boundary = boundary;
        order.section(start);
        start = boundary + 1;
    }
    order.ops
}

struct Order<'o, 'a> {
    listing: &'o Listing<'o, 'a>,
    users: HashMap<Value, SmallVec<[usize; 2]>>,
    is_placed: Vec<bool>,
    ops: Vec<OpId>,
    reads: Reads,
    boundary: usize,
}

impl Order<'_, '_> {
    fn section(&mut self, start: usize) {
        let (listing, mut loads) = (self.listing, Vec::<usize>::new());
        for index in start..self.boundary {
            let op = listing.op(index);
            if self.is_placed[index] {
                continue;
            }
            if is_load(op) && !op.is_pinned() && !op.code.row().is_wave_op() {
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
        (start..self.boundary).filter(|&index| !is_load(listing.op(index))).for_each(|index| self.demand(index));
        (start..=self.boundary).for_each(|index| self.demand(index));
    }

    fn is_free_to_move(&self, index: usize) -> bool {
        let op = self.listing.op(index);
        !op.code.row().has_effect() && !is_input(op) && !self.listing.touches_scc(index)
    }

    /// Whether it is the last reader of as many live VGPRs as it takes.
    fn frees(&self, index: usize) -> bool {
        let (listing, op) = (self.listing, self.listing.op(index));
        let dies = |&(at, &value): &(usize, &Value)| {
            listing.is_local(value)
                && listing.producer(value).is_none_or(|producer| self.is_placed[producer])
                && !op.operands[..at].contains(&value)
                && self.reads.left_after(listing, index, value) == 0
        };
        let freed: i32 = op.operands.iter().enumerate().filter(dies).map(|(_, &value)| listing.size(value)[1]).sum();
        freed >= op.results.iter().map(|result| listing.size(result)[1]).sum::<i32>().max(1)
            && !self.reads.overtakes(listing, index)
    }

    /// Places an op after all that it needs, depth first.
    fn demand(&mut self, index: usize) {
        let mut stack = vec![index];
        while let Some(&top) = stack.last() {
            match self.listing.producers(top).filter(|&producer| !self.is_placed[producer]).min() {
                Some(producer) => stack.push(producer),
                None => {
                    self.place(top);
                    stack.pop();
                }
            }
        }
    }

    /// With it go the ops that it lets free registers.
    fn place(&mut self, first: usize) {
        let (listing, mut work) = (self.listing, vec![first]);
        while let Some(index) = work.pop() {
            let is_ready = || listing.producers(index).all(|producer| self.is_placed[producer]);
            let follows = || index < self.boundary && self.is_free_to_move(index) && is_ready() && self.frees(index);
            if self.is_placed[index] || index != first && !follows() {
                continue;
            }
            let op = listing.op(index);
            let has_one_left =
                |&value: &Value| listing.is_local(value) && self.reads.left_after(listing, index, value) == 1;
            let changed = op.operands.iter().copied().filter(has_one_left).chain(op.results.iter());
            work.extend(changed.filter_map(|value| self.users.get(&value)).flat_map(|users| users.iter().rev()));
            self.reads.count(listing, index);
            self.is_placed[index] = true;
            self.ops.push(listing.ops[index]);
        }
    }
}
