//! List scheduling of one run, top down, by the critical path.
//!
//! ALU work goes on until the addresses of the ready fetches' peers are ready too, so that they share a clause. Writes
//! wait for a clause to end anyway. Once many values are live, only ops that add none may jump the source's order.

use super::Bundler;
use super::group::{Few, Group};
use super::run::{Clause, Run};
use crate::error::Result;
use crate::ir::*;
use crate::isa::r600::{MAX_ALU_CLAUSE, MAX_FETCH_CLAUSE, TRANS};
use crate::r600::*;
use crate::spec::Unit;
use crate::tables::feature;
use smallvec::SmallVec;

/// For one group.
const MAX_TRIES: usize = 16;
/// Five slots and two pairs of literals.
const MAX_GROUP_WORDS: usize = 7;
/// How many more values than in the source's order may be live, and how many always may.
const SLACK: i32 = 24;
const FREE_VALUES: i32 = 64;
/// If allocation has failed this often, one channel is the bottleneck, and ops keep the source's order.
const ATTEMPTS_OUT_OF_ORDER: u32 = 8;

/// By slot and swizzle, for all ops to share.
static SLOT_ATTRS: [[[(Key, u32); 2]; 6]; 5] = {
    const fn of(slot: u32) -> [[(Key, u32); 2]; 6] {
        let (mut all, mut swizzle) = ([[(Key::Slot, slot); 2]; 6], 0);
        while swizzle < all.len() {
            all[swizzle][1] = (Key::Swizzle, swizzle as u32);
            swizzle += 1;
        }
        all
    }
    [of(0), of(1), of(2), of(3), of(4)]
};

impl Bundler<'_, '_> {
    pub(super) fn schedule(&mut self, ops: &[OpId]) -> Result<()> {
        let Some(&last) = ops.last() else { return Ok(()) };
        let is_tight = self.target.attempt > 0;
        self.peak = self.source_order_peak(ops).max(if is_tight { 0 } else { self.peak });
        let (nodes, edges) = self.dependences(ops);
        let mut group = Group::new(self.target.chip.has(feature::TRANS_SLOT));
        let mut run = Run {
            nodes,
            edges,
            is_done: vec![false; ops.len()],
            first_left: 0,
            left: ops.len(),
            admitted: 0,
            ready_alu: Vec::new(),
            ready_fetches: Vec::new(),
            ready_writes: Vec::new(),
            followers: SmallVec::new(),
            predicate: (self.b.f.ops[last].code.row().storage == Storage::Predicate).then_some(ops.len() as u32 - 1),
            limit: if is_tight {
                self.peak
            } else {
                (self.peak + SLACK).max(FREE_VALUES).min(3 * self.target.registers as i32)
            },
            leeway: if is_tight { 1 } else { 8 },
            clause: None,
        };
        while run.left > 0 {
            run.slide_window();
            let progressed =
                !self.should_fetch(&run) && self.fill_group(&mut run, &mut group) || self.end_clause(&mut run);
            if !progressed {
                return self.b.f.ops[ops[run.first_left]].loc.fail("this op fits no bundle: run 'r600-operands' first");
            }
        }
        self.groups += 1;
        Ok(())
    }

    fn source_order_peak(&mut self, ops: &[OpId]) -> i32 {
        let (mut live, mut peak) = (self.pressure.total, self.pressure.total);
        let (f, uses_left) = (&*self.b.f, &mut self.pressure.uses_left);
        for op in ops.iter().map(|&op| &f.ops[op]) {
            live += op.results.len() as i32;
            for &value in op.operands {
                uses_left[value] -= 1;
                live -= i32::from(uses_left[value] == 0 && is_in_register(f, value));
            }
            peak = peak.max(live);
        }
        ops.iter().for_each(|&op| f.ops[op].operands.iter().for_each(|&value| uses_left[value] += 1));
        peak
    }

    /// `pending` values are about to become live.
    #[inline]
    fn is_affordable(&self, run: &Run, index: u32, pending: i32) -> bool {
        let op = &self.b.f.ops[run.nodes[index as usize].op];
        let room = run.limit - self.pressure.total - pending;
        let may_overtake =
            self.target.attempt < ATTEMPTS_OUT_OF_ORDER && (room >= op.results.len() as i32 || self.growth(op) <= 0);
        may_overtake || (index as usize) < run.first_left + run.leeway
    }

    fn fetch_batch(&self, run: &Run) -> SmallVec<[u32; MAX_FETCH_CLAUSE]> {
        let mut pending = 0;
        let fits = |&index: &u32| {
            let fits = self.is_affordable(run, index, pending);
            pending += if fits { self.growth(&self.b.f.ops[run.nodes[index as usize].op]) } else { 0 };
            fits
        };
        run.ready_fetches.iter().copied().take(2 * MAX_FETCH_CLAUSE).filter(fits).take(MAX_FETCH_CLAUSE).collect()
    }

    fn should_fetch(&self, run: &Run) -> bool {
        let Some(&first) = run.ready_fetches.first().filter(|_| run.followers.is_empty()) else { return false };
        let (level, batch) = (run.nodes[first as usize].level, self.fetch_batch(run).len());
        let feeds_peer = |&index: &u32| run.nodes[index as usize].due <= level && self.is_affordable(run, index, 0);
        batch == MAX_FETCH_CLAUSE
            || batch >= run.ready_fetches.len().min(MAX_FETCH_CLAUSE / 2) && !run.ready_alu.iter().any(feeds_peer)
    }

    /// Ends the ALU clause, and issues the writes and fetches that are ready. Returns whether that changed anything.
    fn end_clause(&mut self, run: &mut Run) -> bool {
        let (had_clause, left) = (run.clause.take().is_some(), run.left);
        self.groups += 1;
        while !run.ready_writes.is_empty() {
            let index = run.ready_writes.remove(0);
            self.issue(run, index, self.b.block);
            run.release(index, false);
        }
        run.slide_window();
        let batch = self.fetch_batch(run);
        if !batch.is_empty() {
            let block = self.open(r600::FETCH_CLAUSE, self.b.block, run.nodes[batch[0] as usize].op);
            run.ready_fetches.retain(|index| !batch.contains(index));
            let mut lasts = batch.clone();
            for index in &mut lasts {
                self.issue(run, *index, block);
                while run.nodes[*index as usize].leads {
                    run.release(*index, false);
                    run.followers.clear();
                    *index += 1;
                    self.issue(run, *index, block);
                }
            }
            lasts.iter().for_each(|&index| run.release(index, false));
        }
        had_clause || run.left < left
    }

    fn issue(&mut self, run: &mut Run, index: u32, block: BlockId) {
        let id = run.nodes[index as usize].op;
        let op = self.b.f.ops[id];
        self.b.f.blocks[block].ops.push(id);
        self.consume(op.operands);
        op.results.iter().for_each(|result| self.define(result, None));
        run.mark_done(index);
    }

    /// Adds a clause or a bundle to a block, with the location of its first op. Returns its region.
    fn open(&mut self, code: crate::spec::OpCode, parent: BlockId, first: OpId) -> BlockId {
        let (op, region) = (self.b.f.new_op(code, &[], &[], self.b.f.ops[first].loc), self.b.f.new_block());
        self.b.f.set_blocks(op, &[region]);
        self.b.f.blocks[parent].ops.push(op);
        region
    }

    fn pause(&mut self, clause: &mut Clause, after: OpId) {
        let nop = self.b.f.new_op(r600::NOP, &[], &[Type::I32], self.b.f.ops[after].loc);
        self.b.attach(nop, &[(Key::Slot, 0)]);
        let bundle = self.open(r600::BUNDLE, clause.block, after);
        self.b.f.blocks[bundle].ops.push(nop);
        (clause.words, self.groups) = (clause.words + 1, self.groups + 1);
    }

    /// Returns whether some op could be scheduled.
    fn fill_group(&mut self, run: &mut Run, group: &mut Group) -> bool {
        if run.followers.is_empty()
            && run.clause.take_if(|clause| clause.words + MAX_GROUP_WORDS > MAX_ALU_CLAUSE).is_some()
        {
            self.groups += 1;
        }
        let (words, locks) = run.clause.as_ref().map_or((0, Few::default()), |clause| (clause.words, clause.locks));
        group.clear(locks);
        let mut members: SmallVec<[u32; 5]> = SmallVec::new();
        for index in std::mem::take(&mut run.followers) {
            if group.add(&self.demand(run.nodes[index as usize].op)).is_none() {
                return false;
            }
            self.join(run, index, &mut members);
        }

        let (mut next, mut tries, mut ends_clause) = (0, 0, false);
        while let Some(&index) =
            run.ready_alu.get(next).filter(|_| tries < MAX_TRIES && !group.is_full() && !ends_clause)
        {
            let node = &run.nodes[index as usize];
            // A leader needs room for its follower's group.
            let is_final = node.is_final;
            let is_allowed = (!is_final || members.is_empty())
                && (!node.leads || words + 2 * (MAX_GROUP_WORDS + 1) <= MAX_ALU_CLAUSE);
            let is_tried = is_allowed && self.is_affordable(run, index, members.len() as i32);
            tries += usize::from(is_tried);
            if is_tried && group.add(&self.demand(node.op)).is_some() {
                run.ready_alu.remove(next);
                let ready = run.ready_alu.len();
                self.join(run, index, &mut members);
                (next, ends_clause) = (if run.ready_alu.len() > ready { 0 } else { next }, is_final);
            } else {
                next += 1;
            }
        }
        if let Some(index) =
            run.predicate.filter(|&index| run.left == 1 && run.nodes[index as usize].waiting_for == 0 && !ends_clause)
            && group.add(&self.demand(run.nodes[index as usize].op)).is_some()
        {
            self.join(run, index, &mut members);
        }
        if members.is_empty() {
            return false;
        }
        self.commit(run, group);
        members.iter().for_each(|&index| run.release(index, false));
        if ends_clause {
            (run.clause, self.groups) = (None, self.groups + 1);
        }
        true
    }

    #[inline]
    fn join(&mut self, run: &mut Run, index: u32, members: &mut SmallVec<[u32; 5]>) {
        members.push(index);
        self.consume(self.b.f.ops[run.nodes[index as usize].op].operands);
        run.mark_done(index);
    }

    /// Chooses the channels that are still free, and writes the bundle.
    fn commit(&mut self, run: &mut Run, group: &Group) {
        self.groups += 1;
        let (mut slots, mut taken) = ([None; 5], 0);
        for (index, (member, &swizzle)) in group.members().iter().zip(&group.swizzles).enumerate() {
            let channel = self.pressure.emptiest(group.channels_for(index, taken));
            let slot = match member.unit {
                _ if group.in_trans == Some(index) => TRANS,
                Unit::Together => 0,
                _ => channel.into(),
            };
            (slots[slot], taken) = (Some(member.op), taken | 1 << slot);
            for result in self.b.f.ops[member.op].results.iter() {
                self.define(result, Some(channel));
                self.forwarded_in[result] = self.groups;
            }
            let attrs = &SLOT_ATTRS[slot][usize::from(swizzle)];
            self.b.f.ops[member.op].attrs = Attrs(&attrs[..1 + usize::from(swizzle != 0)]);
        }
        let mut ops = Vec::with_capacity(group.members().len());
        slots.into_iter().flatten().for_each(|op| ops.push(op));
        let clause = run.clause.take().unwrap_or_else(|| Clause {
            block: self.open(r600::ALU_CLAUSE, self.b.block, ops[0]),
            words: 0,
            locks: group.locks(),
        });
        let bundle = self.open(r600::BUNDLE, clause.block, ops[0]);
        let mut clause = Clause { words: clause.words + group.words(), locks: group.locks(), ..clause };
        if let Some(&op) = ops.iter().find(|&&op| self.needs_pause_after(&self.b.f.ops[op])) {
            self.pause(&mut clause, op);
        }
        self.b.f.blocks[bundle].ops = ops;
        run.clause = Some(clause);
    }
}
