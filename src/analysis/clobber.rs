//! Finds the loads from global memory that no write of the kernel can come before.
//!
//! A work-item's own writes come before a load if they precede it in the text, or share a loop with it. Those of others
//! could only race with it, unless they precede some synchronization and the load follows one.

use super::{BUFFERS, Origin};
use crate::ir::*;
use crate::spec::{Space, Trait};
use crate::tables::generic;
use hashbrown::HashMap;

#[derive(Clone, Copy, PartialEq)]
pub enum Clobber {
    Never,
    Later,
}

pub fn unclobbered_loads(f: &Function, origins: &Table<Value, Origin>) -> HashMap<OpId, Clobber> {
    let object = |op: &Op| origins.get(op.operands[address_operand(op)?])?.object();
    // Times count ops, but stand still in a loop. For each object and type: that of the first write.
    let (mut writes, mut loads, mut synchronized) = (HashMap::new(), Vec::new(), None::<(u32, u32)>);
    let (mut work, mut time) = (Vec::from_iter(f.blocks[f.entry()].ops.iter().rev().map(|&op| (op, false))), 0);
    while let Some((id, is_in_loop)) = work.pop() {
        let op = &f.ops[id];
        time += u32::from(!is_in_loop);
        for &region in op.regions().iter().rev() {
            work.extend(f.blocks[region].ops.iter().rev().map(|&own| (own, is_in_loop || op.code == generic::LOOP)));
        }
        if !op.code.row().has_effect() || !op.blocks.is_empty() || op.code.row().is(Trait::Terminator) {
            continue;
        }
        let (space, does_write) = (f.space_of(op), op.code.row().is(Trait::Writes));
        if op.synchronizes() && space != Some(Space::Private) || does_write && space.is_none() {
            synchronized = Some((synchronized.map_or(time, |(first, _)| first), time));
        }
        if does_write && matches!(space, Some(Space::Global | Space::Flat)) || op.attrs.has(Key::WritesMemory) {
            writes.entry((object(op), op.alias_type())).or_insert(time);
        }
        // What the host or another kernel has released can be in any buffer that is not `noalias`.
        if op.access().acquires() && op.access().scope >= Scope::Agent {
            writes.insert((Some(BUFFERS), 0), 0);
        }
        loads.extend(
            (op.code == generic::LOAD && space == Some(Space::Global) && !op.is_pinned()).then_some((id, time)),
        );
    }
    let clobber = |(id, time): (OpId, u32)| {
        let (own, ty) = (object(&f.ops[id]), f.ops[id].alias_type());
        let overlapping = writes.iter().filter(|&(&(other, other_ty), _)| {
            own.zip(other).is_none_or(|(a, b)| a == b) && types_may_alias(ty, other_ty)
        });
        let horizon = synchronized.filter(|&(first, _)| first <= time).map_or(time, |(_, last)| last.max(time));
        match overlapping.map(|(_, &time)| time).min() {
            None => Some((id, Clobber::Never)),
            Some(first) => (first > horizon).then_some((id, Clobber::Later)),
        }
    };
    loads.into_iter().filter_map(clobber).collect()
}
