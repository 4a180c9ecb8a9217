//! Where too many values are live, chooses the one whose next use is furthest away for what its loads would cost.

use super::webs::Webs;
use super::{FINE_ATTEMPTS, is_carried, is_constant};
use crate::gcn::allocate::masks_in_sgprs;
use crate::gcn::divergence::divergent_regions;
use crate::gcn::liveness::Liveness;
use crate::gcn::{Target, bank, dwords, register_operands};
use crate::ir::*;
use crate::regalloc::Point;
use crate::spec::Form;
use crate::tables::generic;
use hashbrown::{HashMap, HashSet};
use std::collections::BinaryHeap;
use std::ops::Range;

/// The longest that a victim stays in a register between two uses. It keeps the pass linear.
const MAX_GAP: Point = 600;

pub struct Victims {
    pub webs: Vec<Vec<Value>>,
    /// The reads that find their value still in a register, from its last read or its definition.
    pub kept: HashSet<(OpId, Value)>,
}

/// A read or a definition, by an instruction.
#[derive(Clone, Copy)]
struct Touch {
    at: Point,
    op: OpId,
    value: Value,
    frequency: u32,
    /// For a read: the touch before it, if that is on each path to here and in the same round.
    since: Option<Point>,
}

struct Survey<'s, 'a> {
    f: &'s Function<'a>,
    live: &'s Liveness,
    bank: Bank,
    webs: Webs,
    /// By the leader of their web, in order.
    touches: Table<Value, Vec<Touch>>,
    last: HashMap<Value, (Point, BlockId)>,
    /// For the blocks that are open: the body of their innermost loop.
    open: HashMap<BlockId, BlockId>,
    /// For each point, the innermost loop.
    loops: Vec<Range<Point>>,
}

impl Survey<'_, '_> {
    fn owner(&self, value: Value) -> Value {
        self.live.cells[self.live.first_cell[value] as usize].owner
    }

    fn block(&mut self, block: BlockId, body: BlockId, depth: u32) {
        let (f, live) = (self.f, self.live);
        self.open.insert(block, body);
        for &id in &f.blocks[block].ops {
            let (op, span) = (&f.ops[id], &live.spans[id]);
            // What a region carries can go from memory to memory.
            let is_edge = op.code.row().form == Form::Abstract && !matches!(op.code, generic::IF | generic::INLINE_ASM);
            let reads = register_operands(f, op).into_iter().filter(|_| !is_edge).map(|value| (value, span.start));
            let writes = op.results.iter().filter(|_| op.blocks.is_empty()).map(|value| (value, span.start + 1));
            for (value, at) in reads.chain(writes) {
                if bank(f, value) != Some(self.bank) || at > span.start && self.owner(value) != value {
                    continue;
                }
                let earlier = self.last.insert(value, (at, block));
                let since = earlier.filter(|(_, block)| self.open.get(block) == Some(&body)).map(|(point, _)| point);
                let (leader, touch) = (
                    self.webs.leader(self.owner(value)),
                    Touch { at, op: id, value, frequency: frequency(depth), since },
                );
                self.touches.entry(leader).extend((since != Some(at)).then_some(touch));
            }
            if op.code == generic::LOOP {
                self.loops[span.start as usize..span.end as usize].fill(span.clone());
                self.block(op.blocks[0], op.blocks[0], depth + 1);
            } else {
                op.blocks.iter().for_each(|&arm| self.block(arm, body, depth));
            }
        }
        self.open.remove(&block);
    }

    fn touches(&self, leader: Value) -> &[Touch] {
        self.touches.get(leader).map_or(&[], Vec::as_slice)
    }

    /// To the web's next touch, which may be in the next round.
    #[inline]
    fn distance(&self, leader: Value, point: Point) -> Point {
        let (touches, round) = (self.touches(leader), &self.loops[point as usize]);
        let next = |from: Point| touches.get(touches.partition_point(|touch| touch.at < from)).map(|touch| touch.at);
        let again = || (!round.is_empty()).then(|| next(round.start)).flatten().filter(|&at| at < point);
        match next(point) {
            Some(at) if at < round.end => at - point,
            _ if let Some(again) = again() => round.end - point + again - round.start,
            later => later.unwrap_or(self.live.end) - point,
        }
    }
}

pub fn choose(f: &Function, target: Target, live: &Liveness, bank: Bank, room: u32) -> Victims {
    // What else takes registers at each point: masks, the scratch descriptor, and victims while they are touched.
    let mut others = vec![if bank == Bank::Scalar { 4 } else { 0 }; live.end as usize + 2];
    let is_in_sgprs = |depth: u32| bank == Bank::Scalar && depth < masks_in_sgprs(f, target);
    for region in divergent_regions(f).iter().filter(|region| is_in_sgprs(region.depth)) {
        live.spans[region.op]
            .clone()
            .for_each(|point| others[point as usize] += 2 + 2 * u32::from(region.continues_early));
    }
    let mut pressure = Vec::from_iter(live.pressure(bank).into_iter().zip(&others).map(|(own, others)| own + others));
    if pressure.iter().all(|&count| count <= room) {
        return Victims { webs: Vec::new(), kept: HashSet::new() };
    }
    let (webs, loops, (touches, last, open)) = (Webs::of(f, live, bank), vec![0..0; others.len()], Default::default());
    let mut survey = Survey { f, live, bank, webs, touches, last, open, loops };
    survey.block(f.entry(), f.entry(), 0);
    let leaders = sweep_points(&survey, others, room);

    let webs = Vec::from_iter(leaders.iter().map(|&leader| survey.webs.members(leader)));
    let cells = webs.iter().flatten().flat_map(|&value| live.cells_of(f, value));
    let freed = live.count_live(cells.map(|cell| &live.cells[cell as usize]));
    pressure.iter_mut().zip(freed).for_each(|(count, freed)| *count -= freed);
    let touches = Vec::from_iter(leaders.iter().flat_map(|&leader| survey.touches(leader)));
    touches.iter().for_each(|touch| pressure[touch.at as usize] += u32::from(dwords(f, touch.value)));
    let gaps = touches.into_iter().filter_map(|touch| Some((touch, touch.since? + 1..touch.at)));
    let mut gaps =
        Vec::from_iter(gaps.filter(|(_, gap)| gap.len() <= MAX_GAP as usize && target.attempt <= FINE_ATTEMPTS));
    gaps.sort_by_key(|(touch, gap)| (std::cmp::Reverse(touch.frequency), gap.len()));
    gaps.retain(|(touch, gap)| {
        let (counts, size) = (&mut pressure[gap.start as usize..gap.end as usize], u32::from(dwords(f, touch.value)));
        let fits = counts.iter().all(|count| count + size <= room);
        counts.iter_mut().filter(|_| fits).for_each(|count| *count += size);
        fits
    });
    Victims { webs, kept: gaps.into_iter().map(|(touch, _)| (touch.op, touch.value)).collect() }
}

/// The leaders of the victims.
fn sweep_points(survey: &Survey, mut others: Vec<u32>, room: u32) -> Vec<Value> {
    let (f, live) = (survey.f, survey.live);
    let cost =
        |leader: Value| survey.touches(leader).iter().map(|touch| u64::from(touch.frequency)).sum::<u64>().max(1);
    // For each leader: what its touches cost, and how much its distance counts. A constant needs no store.
    let weights =
        Table::<Value, _>::from_iter(f.values.ids().map(|own| (cost(own), if is_constant(f, own) { 27 } else { 24 })));
    let mut starts = Vec::new();
    for cell in live.cells.iter().filter(|cell| cell.bank == survey.bank) {
        starts.extend(cell.segments.iter().map(|segment| (segment.start, segment.end, survey.webs.leader(cell.owner))));
    }
    starts.sort_unstable();
    let (mut starts, mut active, mut victims) = (starts.into_iter().peekable(), Vec::new(), Vec::new());
    // While victims are chosen, `cells` has how many of each web's are active.
    let (mut is_spilled, mut cells) = (f.values.parallel(false), f.values.parallel(0));
    for point in 0..live.end {
        active.retain(|&(_, end, _)| end > point);
        while let Some(segment) = starts.next_if(|&(start, ..)| start <= point) {
            active.extend(Some(segment).filter(|&(.., leader)| !is_spilled[leader]));
        }
        if active.len() as u32 + others[point as usize] <= room {
            continue;
        }
        let gain = |&(start, _, leader): &(Point, Point, Value)| {
            let (cost, shift) = weights[leader];
            let distance = u64::from(survey.distance(leader, point)) << shift;
            let is_input = start == point && point == 1 && !is_carried(f, leader);
            (distance > 0 && !is_input).then(|| (distance / cost, leader))
        };
        active.iter().for_each(|&(.., leader)| cells[leader] += 1);
        let (mut gains, mut count) = (BinaryHeap::from_iter(active.iter().filter_map(gain)), active.len() as u32);
        while count + others[point as usize] > room
            && let Some((_, victim)) = gains.pop()
        {
            if !std::mem::replace(&mut is_spilled[victim], true) {
                survey
                    .touches(victim)
                    .iter()
                    .for_each(|touch| others[touch.at as usize] += u32::from(dwords(f, touch.value)));
                count -= cells[victim];
                victims.push(victim);
            }
        }
        active.iter().for_each(|&(.., leader)| cells[leader] = 0);
        active.retain(|&(.., leader)| !is_spilled[leader]);
    }
    victims
}
