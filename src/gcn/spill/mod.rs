//! Once allocation has failed, moves values out of registers: SGPRs to lanes of VGPRs, and VGPRs to scratch memory.
//!
//! A victim is stored after its definition, or on the way to it if a region carries it. It is loaded before a use, or
//! computed again if it is a constant, unless there is room to keep it from the use before.
//!
//! It is right because a value has one definition, which comes before each of its uses, and no other that shares its slot
//! is live with it: so each load finds what that store left. A VGPR is stored and loaded by the lanes that are active, and
//! a lane reads only what it has defined itself. An SGPR goes through `v_writelane`, which ignores EXEC.

mod code;
mod victims;
mod webs;

use super::liveness::Liveness;
use super::{MAX_PRIVATE_BYTES, Target, dwords, is_tuple, sweep};
use crate::error::Result;
use crate::ir::*;
use crate::regalloc::{Point, SpillSlots};
use crate::tables::gcn;
use hashbrown::HashMap;
use victims::Victims;

/// In so many attempts few registers are left free, and values are kept between their uses.
pub(super) const FINE_ATTEMPTS: u32 = 5;

pub fn spill(f: &mut Function, target: Target) -> Result<()> {
    let Some(earlier) = target.attempt.checked_sub(1) else { return Ok(()) };
    for bank in [Bank::Scalar, Bank::Vector] {
        let (live, limit) = (Liveness::of(f, target), target.limit(f, bank));
        // Tuples leave gaps, so each attempt keeps more registers free.
        let margin = 2 * earlier.min(3) + earlier.saturating_sub(3) * (limit / 16).max(2);
        let victims = victims::choose(f, target, &live, bank, limit.saturating_sub(margin));
        if victims.webs.is_empty() {
            continue;
        }
        let first = *spill_area(f, bank);
        let (slots, end) = assign_slots(f, &live, &victims, first);
        if bank == Bank::Vector && end > MAX_PRIVATE_BYTES / 4 {
            return f.loc.fail(format!("private variables and spills take more than {MAX_PRIVATE_BYTES} bytes"));
        }
        *spill_area(f, bank) = end;
        code::insert(f, &live, bank, &slots, &victims.kept);
        for &value in victims.webs.iter().flatten() {
            f.values[value].place.bank = Some(bank).filter(|_| !is_carried(f, value));
        }
        sweep(f);
    }
    Ok(())
}

/// Its size, in dwords.
fn spill_area<'f>(f: &'f mut Function, bank: Bank) -> &'f mut u32 {
    if bank == Bank::Scalar { &mut f.frame.spilled_sgprs } else { &mut f.frame.scratch_dwords }
}

fn is_carried(f: &Function, value: Value) -> bool {
    f.defining_op(value).is_none_or(|op| !op.blocks.is_empty())
}

fn is_constant(f: &Function, value: Value) -> bool {
    let is_copy = |op: &&Op| is_tuple(op) || matches!(op.code, gcn::S_MOV_B32 | gcn::V_MOV_B32);
    f.defining_op(value)
        .filter(is_copy)
        .is_some_and(|op| op.operands.iter().all(|&operand| f.as_constant(operand).is_some()))
}

/// The first dword of each victim's slot, and the end of them all. A constant's takes no room.
fn assign_slots(f: &Function, live: &Liveness, victims: &Victims, first: u32) -> (HashMap<Value, u32>, u32) {
    let owners: HashMap<Value, OpId> =
        f.region_edges().iter().flat_map(|edge| edge.targets.iter().map(|&target| (target, edge.owner))).collect();
    let segments = |value: &Value| {
        let own = live.cells_of(f, *value).flat_map(|cell| &live.cells[cell as usize].segments);
        own.chain(owners.get(value).map(|&op| &live.spans[op]))
    };
    let mut hulls = Vec::from_iter(victims.webs.iter().map(|web| {
        let hull =
            |(start, end): (Point, Point), own: &std::ops::Range<Point>| (start.min(own.start), end.max(own.end));
        (web.iter().flat_map(segments).fold((Point::MAX, 0), hull), web)
    }));
    hulls.sort_unstable();
    let (mut area, mut slots) = (SpillSlots::after(first), HashMap::new());
    for ((start, end), web) in hulls {
        let slot = area.take(if is_constant(f, web[0]) { 0 } else { dwords(f, web[0]).into() }, start, end);
        slots.extend(web.iter().map(|&value| (value, slot)));
    }
    (slots, area.end)
}
