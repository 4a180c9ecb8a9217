//! Orders each block: first for few registers, where that gains a wave, and then to hide latency in those that are left.

mod carried;
mod latency;
mod listing;
mod pressure;

use super::liveness::Liveness;
use super::{Target, launch};
use crate::abi::hsa::MAX_WAVES;
use crate::ir::*;
use crate::regalloc::Point;
use listing::{Listing, is_load};
use std::ops::Range;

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
    let (before, limit) = (usage.peak, target.limit(f, Bank::Vector));
    if waves(before) < most_waves || before > limit {
        let crowded = (256 / most_waves).min(limit) & !3;
        let (old, new) = shorten_lives(f, target, &usage, &uses, crowded);
        match new.filter(|new| waves(new.peak) > waves(before) || before > limit && new.peak < before) {
            Some(new) => usage = new,
            None => old.into_iter().for_each(|(block, ops)| f.blocks[block].ops = ops),
        }
    }

    let (depths, mut numbers, most) = (f.loop_depths(), f.values.parallel(0), waves(usage.peak));
    let listing = |block: BlockId| {
        let has_loads = f.blocks[block].ops.iter().any(|&op| is_load(&f.ops[op]));
        (block, has_loads.then(|| Listing::of(f, block, &mut numbers, &uses)))
    };
    let listings = Vec::from_iter(f.all_blocks().into_iter().map(listing));
    let mut best = None;
    for waves in (most.saturating_sub(TRADED_WAVES).max(1)..=most).rev() {
        let budgets = [SGPR_BUDGET.min(target.limit(f, Bank::Scalar)), ((256 / waves) & !3).min(limit)];
        let (mut orders, mut time, mut is_cramped) = (Vec::new(), 0.0, false);
        for &(block, ref listing) in &listings {
            let mut length = f.blocks[block].ops.len() as u32;
            if let Some(listing) = listing {
                let left =
                    |&op: &OpId| [0, 1].map(|kind| budgets[kind] as i32 - (SLACK + usage.after(op, kind)) as i32);
                let outcome = latency::hide(listing, listing.ops.iter().map(left).collect());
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

/// Reorders the blocks that have more VGPRs live than `crowded`, where that lowers their peak. Returns their old orders,
/// and the new usage if any is reordered.
fn shorten_lives(
    f: &mut Function,
    target: Target,
    usage: &Usage,
    uses: &Table<Value, u32>,
    crowded: u32,
) -> (Vec<(BlockId, Vec<OpId>)>, Option<Usage>) {
    let peak = |usage: &Usage, ops: &[OpId]| ops.iter().map(|&op| usage.after(op, 1)).max().unwrap_or(0);
    let (mut old, mut numbers) = (Vec::new(), f.values.parallel(0));
    for block in f.all_blocks() {
        if peak(usage, &f.blocks[block].ops) + 2 > crowded {
            let order = pressure::defer(&Listing::of(f, block, &mut numbers, uses));
            if order != f.blocks[block].ops {
                old.push((block, std::mem::replace(&mut f.blocks[block].ops, order)));
            }
        }
    }
    let Some(new) = (!old.is_empty()).then(|| Usage::of(f, target)) else { return (old, None) };
    let count = old.len();
    old.extract_if(.., |(_, ops)| peak(&new, ops) >= peak(usage, ops))
        .for_each(|(block, ops)| f.blocks[block].ops = ops);
    let new = if old.len() == count { Some(new) } else { (!old.is_empty()).then(|| Usage::of(f, target)) };
    (old, new)
}

/// How many SGPRs and VGPRs are live.
struct Usage {
    spans: Table<OpId, Range<Point>>,
    pressure: [Vec<u32>; 2],
    peak: u32,
}

impl Usage {
    fn of(f: &Function, target: Target) -> Usage {
        let live = Liveness::of(f, target);
        let pressure = [Bank::Scalar, Bank::Vector].map(|bank| live.pressure(bank));
        Usage { peak: pressure[1].iter().copied().max().unwrap_or(0), pressure, spans: live.spans }
    }

    #[inline]
    fn after(&self, op: OpId, kind: usize) -> u32 {
        self.pressure[kind][self.spans[op].start as usize + 1]
    }
}
