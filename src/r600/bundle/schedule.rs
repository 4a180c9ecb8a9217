//! List scheduling of one run, top down, by the critical path.
//!
//! ALU work goes on until the addresses of the ready fetches' peers are ready too, so that they share a clause. Writes
//! wait for a clause to end anyway. Once many values are live, only ops that add none may jump the source's order.

use super::Bundler;
use super::dag::{Edges, Node};
use super::group::{Demand, Few, Group};
use super::ports::{Read, Reserved};
use crate::error::Result;
use crate::ir::*;
use crate::isa::r600::{MAX_ALU_CLAUSE, MAX_FETCH_CLAUSE, TRANS, fixed_swizzle};
use crate::r600::*;
use crate::spec::Unit;
use crate::tables::feature;
use smallvec::SmallVec;

/// How far past the first unscheduled op the scheduler looks, and how many ops it tries for one group.
const WINDOW: usize = 400;
const MAX_TRIES: usize = 16;
/// Five slots and two pairs of literals.
const MAX_GROUP_WORDS: usize = 7;
/// How many more values than in the source's order may be live, and how many always may.
const SLACK: i32 = 24;
const FREE_VALUES: i32 = 64;
/// If allocation has failed this often, one channel is the bottleneck, and ops keep the source's order.
const ATTEMPTS_OUT_OF_ORDER: u32 = 8;

const USES_LDS: u8 = 1;
const USES_ADDRESS_REGISTER: u8 = 2;
const USES_PREDICATE: u8 = 4;
/// Two followers might not fit in one group.
const LEADS: u8 = 8;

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

struct Clause {
    block: BlockId,
    words: usize,
    locks: Few<2>,
}

struct Run {
    nodes: Vec<Node>,
    edges: Edges,
    is_done: Vec<bool>,
    first_left: usize,
    left: usize,
    /// The nodes before this one are in the window.
    admitted: usize,
    /// By falling height.
    ready_alu: Vec<u32>,
    /// In the source's order.
    ready_fetches: Vec<u32>,
    ready_writes: Vec<u32>,
    /// The nodes that must be in the next group.
    followers: SmallVec<[u32; 2]>,
    /// The PRED_SET of the `if` after the run. It goes in the last group.
    predicate: Option<u32>,
    limit: i32,
    /// How far past the first unscheduled op one may be, and ignore the limit.
    leeway: usize,
    clause: Option<Clause>,
}

impl Run {
    fn make_ready(&mut self, index: u32) {
        let node = &self.nodes[index as usize];
        let insert_in_order = |list: &mut Vec<u32>| list.insert(list.partition_point(|&other| other < index), index);
        match node.engine {
            _ if index > 0 && self.nodes[index as usize - 1].leads => self.followers.push(index),
            _ if self.predicate == Some(index) || index as usize >= self.admitted => {}
            Engine::Fetch => insert_in_order(&mut self.ready_fetches),
            Engine::ControlFlow => insert_in_order(&mut self.ready_writes),
            _ => {
                let rank = |index: u32| u64::from(!self.nodes[index as usize].height) << 32 | u64::from(index);
                let own = rank(index);
                self.ready_alu.insert(self.ready_alu.partition_point(|&other| rank(other) < own), index);
            }
        }
    }

    fn slide_window(&mut self) {
        while self.is_done.get(self.first_left) == Some(&true) {
            self.first_left += 1;
        }
        while self.admitted < self.nodes.len().min(self.first_left + WINDOW) {
            self.admitted += 1;
            let index = self.admitted - 1;
            if self.nodes[index].waiting_for == 0 && !(index > 0 && self.nodes[index - 1].leads) {
                self.make_ready(index as u32);
            }
        }
    }

    /// Lets go of the successors that may share the node's group, or of the others.
    #[inline]
    fn release(&mut self, index: u32, sharing: bool) {
        let node = &self.nodes[index as usize];
        let mut list = if sharing { node.sharers } else { node.successors };
        while let Some(successor) = self.edges.next(&mut list) {
            let waiting_for = &mut self.nodes[successor as usize].waiting_for;
            *waiting_for -= 1;
            if *waiting_for == 0 {
                self.make_ready(successor);
            }
        }
    }

    #[inline]
    fn mark_done(&mut self, index: u32) {
        self.is_done[index as usize] = true;
        self.left -= 1;
        self.release(index, true);
    }
}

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

    #[inline(always)]
    fn read(&self, source: Value, demand: &mut Demand) -> Read {
        let f = &*self.b.f;
        match location(f, source) {
            Location::Register
                if self.forwarded_in[source] == self.groups && is_forwarded(f, source, &f.ops[demand.op]) =>
            {
                Read::Forwarded
            }
            Location::Register => {
                Read::Register(self.cells.find(source).0 + 1, f.values[source].place.channel.unwrap_or(0))
            }
            Location::Special(_) => Read::Queue,
            Location::Literal(bits) => demand.literals.insert(bits).map_or(Read::Nothing, |()| Read::Constant),
            Location::Kcache(dword) => demand.kcache_dwords.insert(dword).map_or(Read::Nothing, |()| Read::Constant),
            Location::Selector(_) | Location::Undefined => Read::Constant,
        }
    }

    /// The errata of the first chips: a relative write, and the MOVA before a relative read, need an empty group.
    #[inline]
    fn needs_pause_after(&self, op: &Op) -> bool {
        let is_relative_write = op.code == r600::INDEXED_WRITE && self.b.f.as_constant(op.operands[0]).is_none();
        op.code == r600::MOVA_GPR_INT || is_relative_write && self.target.chip.has(feature::RELATIVE_WRITE_BUG)
    }

    fn pause(&mut self, clause: &mut Clause, after: OpId) {
        let nop = self.b.f.new_op(r600::NOP, &[], &[Type::I32], self.b.f.ops[after].loc);
        self.b.attach(nop, &[(Key::Slot, 0)]);
        let bundle = self.open(r600::BUNDLE, clause.block, after);
        self.b.f.blocks[bundle].ops.push(nop);
        (clause.words, self.groups) = (clause.words + 1, self.groups + 1);
    }

    fn demand(&self, id: OpId) -> Demand {
        let (f, op) = (&*self.b.f, &self.b.f.ops[id]);
        let (row, (reads, literals, kcache_dwords)) = (op.code.row(), Default::default());
        let channel = op.results.iter().next().and_then(|result| self.cells.channel(result));
        let mut demand = Demand {
            op: id,
            unit: row.unit[self.target.chip.generation],
            channel,
            reads,
            together: 0,
            reads_row: false,
            reserved: None,
            literals,
            kcache_dwords,
            exclusive: 0,
        };
        if row.form == Form::Slots {
            self.demand_slots(op, &mut demand);
            return demand;
        }
        for (index, &source) in alu_sources(op).iter().enumerate() {
            demand.reads[index] = self.read(source, &mut demand);
        }
        if demand.reads[0] == Read::Queue || row.form == Form::Lds {
            demand.exclusive = USES_LDS;
        } else if row.storage == Storage::Predicate || row.form == Form::Alu && row.has_effect() {
            demand.exclusive = USES_PREDICATE;
        }
        match op.code {
            r600::MOVA_INT | r600::MOVA_GPR_INT => demand.exclusive = USES_ADDRESS_REGISTER,
            r600::INDEXED_READ => demand.reads[0] = Read::Register(u32::MAX - id.0, INDEXED_CHANNEL),
            r600::INDEXED_WRITE => demand.channel = Some(INDEXED_CHANNEL),
            _ => {}
        }
        if row.form == Form::Abstract && f.as_constant(op.operands[0]).is_none() {
            demand.exclusive = USES_ADDRESS_REGISTER;
        }
        // The NOP after it could not follow the clause's last group.
        if self.needs_pause_after(op) {
            demand.exclusive |= USES_PREDICATE;
        }
        if matches!(row.storage, Storage::LdsQueue | Storage::AddressRegister) {
            demand.exclusive |= LEADS;
        }
        if row.form == Form::Abstract || demand.reads[0] == Read::Queue {
            demand.unit = Unit::Vector;
        }
        demand
    }

    /// For an op that fills several.
    fn demand_slots(&self, op: &Op, demand: &mut Demand) {
        let (row, generation) = (op.code.row(), self.target.chip.generation);
        demand.unit = Unit::Together;
        demand.channel = demand.channel.filter(|_| op.results.len() == 1);
        demand.together = (1 << row.slot_operands(generation).count()) - 1;
        if op.code == r600::CONSTANT_ROW {
            demand.exclusive = USES_ADDRESS_REGISTER;
            demand.reads_row = true;
            return;
        }
        let mut reserved = Box::<Reserved>::default();
        for operands in row.slot_operands(generation) {
            let mut reads = [Read::Nothing; 3];
            for (read, at) in reads.iter_mut().zip(operands).filter(|(_, at)| !row.operands[*at].immediate) {
                *read = self.read(op.operands[at], demand);
            }
            reserved.add(&reads, fixed_swizzle(row.instruction));
        }
        demand.reserved = Some(reserved);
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
