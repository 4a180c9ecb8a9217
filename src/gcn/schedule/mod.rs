//! Orders each block: first for few registers, where that gains a wave, and then to hide latency in those that are left.

mod carried;
mod latency;
mod pressure;

use super::liveness::Liveness;
use super::{Target, bank, dwords, is_tuple, launch};
use crate::abi::hsa::MAX_WAVES;
use crate::ir::*;
use crate::spec::{Form, Trait};
use hashbrown::{HashMap, HashSet};
use smallvec::{SmallVec, smallvec};

/// For the gaps between tuples, and for what an address needs on the way.
const SLACK: u32 = 3;
/// How many waves it may give up, for loads that go earlier.
const TRADED_WAVES: u32 = 2;
/// With up to 80 SGPRs, VCC and the like included, a SIMD holds its ten waves.
const SGPR_BUDGET: u32 = 64;

pub fn schedule(f: &mut Function, target: Target) {
    let (uses, most_waves) = (f.use_counts(), useful_waves(f, target));
    let waves = |vgprs: u32| (256 / (vgprs + 2).next_multiple_of(4)).clamp(1, most_waves);
    let mut usage = Usage::of(f, target);
    let (before, limit) = (usage.peak(), target.limit(f, Bank::Vector));
    if waves(before) < most_waves || before > limit {
        let crowded = (256 / most_waves).min(limit) & !3;
        let old = shorten_lives(f, target, &usage, &uses, crowded);
        let new = Usage::of(f, target);
        if waves(new.peak()) > waves(before) || before > limit && new.peak() < before {
            usage = new;
        } else {
            old.into_iter().for_each(|(block, ops)| f.blocks[block].ops = ops);
        }
    }

    let (depths, mut places, most) = (f.loop_depths(), f.ops.parallel(usize::MAX), waves(usage.peak()));
    let mut best = None;
    for waves in (most.saturating_sub(TRADED_WAVES).max(1)..=most).rev() {
        let budgets = [SGPR_BUDGET.min(target.limit(f, Bank::Scalar)), ((256 / waves) & !3).min(limit)];
        let (mut orders, mut time, mut is_cramped) = (Vec::new(), 0.0, false);
        for block in f.all_blocks() {
            let mut length = f.blocks[block].ops.len() as u32;
            if f.blocks[block].ops.iter().any(|&op| is_load(&f.ops[op])) {
                let room = [0, 1].map(|kind| {
                    let left = |&op: &OpId| budgets[kind] as i32 - (SLACK + usage.after(op, kind)) as i32;
                    Vec::from_iter(f.blocks[block].ops.iter().map(left))
                });
                let outcome = latency::hide(&Listing::of(f, block, &mut places, &uses), room);
                (length, is_cramped) = (outcome.time, is_cramped || outcome.is_cramped);
                orders.push((block, outcome.order));
            }
            time += f64::from(length) * f64::from(frequency(depths[block]));
        }
        // Between the time of a wave alone, and its share of a full SIMD.
        let score = time / f64::from(waves).sqrt();
        if best.as_ref().is_none_or(|&(lowest, _)| score < lowest) {
            best = Some((score, orders));
        }
        if !is_cramped || budgets[1] == limit {
            break;
        }
    }
    best.into_iter().flat_map(|(_, orders)| orders).for_each(|(block, ops)| f.blocks[block].ops = ops);
    carried::copy_overtaken(f);
}

/// More waves than this would not fit in a SIMD anyway, for their local memory or by the kernel's own wish.
fn useful_waves(f: &Function, target: Target) -> u32 {
    let groups = 4 * target.chip.lds_dwords / f.frame.local_bytes.max(1);
    let by_memory = (groups * launch::max_group_size(f).div_ceil(64)).div_ceil(4);
    by_memory.min(f.bounds.max_waves.unwrap_or(MAX_WAVES)).clamp(1, MAX_WAVES)
}

/// Reorders the blocks that have more VGPRs live than `crowded`, where that lowers their peak. Returns their old orders.
fn shorten_lives(
    f: &mut Function,
    target: Target,
    usage: &Usage,
    uses: &Table<Value, u32>,
    crowded: u32,
) -> Vec<(BlockId, Vec<OpId>)> {
    let peak = |usage: &Usage, ops: &[OpId]| ops.iter().map(|&op| usage.after(op, 1)).max().unwrap_or(0);
    let (mut old, mut places) = (Vec::new(), f.ops.parallel(usize::MAX));
    for block in f.all_blocks() {
        if peak(usage, &f.blocks[block].ops) + 2 > crowded {
            let order = pressure::defer(&Listing::of(f, block, &mut places, uses));
            old.push((block, std::mem::replace(&mut f.blocks[block].ops, order)));
        }
    }
    let new = Usage::of(f, target);
    for (block, ops) in old.iter().filter(|(_, ops)| peak(&new, ops) >= peak(usage, ops)) {
        f.blocks[*block].ops.clone_from(ops);
    }
    old
}

/// How many SGPRs and VGPRs are live.
struct Usage {
    live: Liveness,
    pressure: [Vec<u32>; 2],
}

impl Usage {
    fn of(f: &Function, target: Target) -> Usage {
        let live = Liveness::of(f, target);
        Usage { pressure: [Bank::Scalar, Bank::Vector].map(|bank| live.pressure(bank)), live }
    }

    fn peak(&self) -> u32 {
        self.pressure[1].iter().copied().max().unwrap_or(0)
    }

    fn after(&self, op: OpId, kind: usize) -> u32 {
        self.pressure[kind][self.live.spans[op].start as usize + 1]
    }
}

fn is_load(op: &Op) -> bool {
    let row = op.code.row();
    matches!(row.form, Form::Smem | Form::Ds | Form::Vmem) && !row.is(Trait::Writes)
}

/// A block's ops, by their index in it.
struct Listing<'l, 'a> {
    f: &'l Function<'a>,
    ops: &'l [OpId],
    places: &'l Table<OpId, usize>,
    uses: &'l Table<Value, u32>,
    /// For a loop's body: its parameters, and for each value that the next round gets, the one that it replaces, with the tuples and addresses that have that.
    params: HashSet<Value>,
    replaced: HashMap<Value, SmallVec<[Value; 2]>>,
}

impl<'l, 'a> Listing<'l, 'a> {
    fn of(
        f: &'l Function<'a>,
        block: BlockId,
        places: &'l mut Table<OpId, usize>,
        uses: &'l Table<Value, u32>,
    ) -> Self {
        let ops = &f.blocks[block].ops;
        ops.iter().enumerate().for_each(|(index, &op)| places[op] = index);
        let (params, next) = (&f.blocks[block].params, f.ops[f.terminator(block)].operands);
        let mut names =
            HashMap::<Value, SmallVec<[Value; 2]>>::from_iter(params.iter().map(|&param| (param, smallvec![param])));
        let mut named = names.clone();
        for op in ops
            .iter()
            .map(|&op| &f.ops[op])
            .filter(|op| !params.is_empty() && (is_tuple(op) || op.code.row().form == Form::Source))
        {
            let own = SmallVec::from_iter(op.operands.iter().filter_map(|part| named.get(part)).flatten().copied());
            own.iter().for_each(|param| names.entry(*param).or_default().push(op.result()));
            named.insert(op.result(), own);
        }
        let replaced =
            next.iter().zip(params).filter_map(|(&next, param)| Some((next, names.remove(param)?))).collect();
        Listing { f, ops, places, uses, params: params.iter().copied().collect(), replaced }
    }

    fn op(&self, index: usize) -> &'l Op<'a> {
        &self.f.ops[self.ops[index]]
    }

    fn producer(&self, value: Value) -> Option<usize> {
        let Definition::Op(op) = self.f.values[value].definition else { return None };
        Some(self.places[op]).filter(|&place| self.ops.get(place) == Some(&op))
    }

    fn is_local(&self, value: Value) -> bool {
        self.producer(value).is_some() || self.params.contains(&value)
    }

    /// The ops of this block that give an op's operands.
    fn producers(&self, index: usize) -> impl DoubleEndedIterator<Item = usize> {
        self.op(index).operands.iter().filter_map(|&operand| self.producer(operand))
    }

    /// Tuples, their parts and address modes only name registers.
    fn is_transparent(&self, index: usize) -> bool {
        matches!(self.op(index).code.row().form, Form::Pseudo | Form::Source)
    }

    /// Nothing moves across a region, or a terminator.
    fn is_boundary(&self, index: usize) -> bool {
        !self.op(index).blocks.is_empty() || self.op(index).code.row().is(Trait::Terminator)
    }

    /// Moving it would part a condition in SCC from its reader.
    fn touches_scc(&self, index: usize) -> bool {
        let op = self.op(index);
        op.results.iter().chain(op.operands.iter().copied()).any(|value| bank(self.f, value) == Some(Bank::Scc))
    }

    /// A value's SGPRs and VGPRs.
    fn size(&self, value: Value) -> [i32; 2] {
        [Bank::Scalar, Bank::Vector]
            .map(|own| i32::from(bank(self.f, value) == Some(own)) * i32::from(dwords(self.f, value)))
    }
}

/// The uses of each value that have been given their place.
#[derive(Default)]
struct Reads(HashMap<Value, u32>);

impl Reads {
    /// Counts an op's reads, and returns the values of this block whose last read that was.
    fn count(&mut self, listing: &Listing, index: usize) -> SmallVec<[Value; 4]> {
        let is_last = |&operand: &Value| {
            listing.is_local(operand) && {
                let count = self.0.entry(operand).or_default();
                *count += 1;
                *count == listing.uses[operand]
            }
        };
        listing.op(index).operands.iter().copied().filter(is_last).collect()
    }

    /// How many reads of a value are still to come after an op.
    fn left_after(&self, listing: &Listing, index: usize, value: Value) -> u32 {
        let own = listing.op(index).operands.iter().filter(|&&operand| operand == value).count() as u32;
        listing.uses[value].saturating_sub(own + self.0.get(&value).copied().unwrap_or(0))
    }

    /// Whether an op computes the next round's value while this round's is still needed, which would cost a copy.
    fn overtakes(&self, listing: &Listing, index: usize) -> bool {
        let mut params = listing.op(index).results.iter().filter_map(|result| listing.replaced.get(&result)).flatten();
        params.any(|&param| self.left_after(listing, index, param) > 0)
    }

    fn take_back(&mut self, listing: &Listing, index: usize) {
        for operand in listing.op(index).operands {
            self.0.get_mut(operand).into_iter().for_each(|count| *count -= 1);
        }
    }
}
