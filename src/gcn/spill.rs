//! Once allocation has failed, moves values out of registers: SGPRs to lanes of VGPRs, and VGPRs to scratch memory.
//!
//! Where too many are live, the one whose next use is furthest away goes. It is stored after its definition and loaded
//! before each use, or computed again if it is a constant. What a region carries is stored on the way to it.
//!
//! It is right because a value has one definition, which comes before each of its uses, and a slot of its own: so each
//! load finds what that store left. A VGPR is stored and loaded by the lanes that are active, and a lane reads only what
//! it has defined itself. An SGPR goes through `v_writelane`, which ignores EXEC.

use super::allocate::masks_in_sgprs;
use super::liveness::{Liveness, divergent_regions};
use super::{
    MAX_PRIVATE_BYTES, Target, address_mode, bank, dwords, is_part, is_tuple, register_operands, sweep, value_in,
};
use crate::error::Result;
use crate::ir::*;
use crate::regalloc::{Point, SpillSlots};
use crate::spec::{Form, Space};
use crate::tables::{gcn, generic};
use hashbrown::HashMap;

pub fn spill(f: &mut Function, target: Target) -> Result<()> {
    let Some(earlier) = target.attempt.checked_sub(1) else { return Ok(()) };
    for bank in [Bank::Scalar, Bank::Vector] {
        let (live, limit) = (Liveness::of(f, target), target.limit(f, bank));
        // Tuples leave gaps, so each attempt keeps more registers free.
        let room = limit.saturating_sub(earlier * (limit / 16).max(2));
        let victims = choose(f, target, &live, bank, room);
        let first = *spill_area(f, bank);
        let (slots, end) = assign_slots(f, &live, &victims, first);
        if bank == Bank::Vector && end > MAX_PRIVATE_BYTES / 4 {
            return f.loc.fail(format!("private variables and spills take more than {MAX_PRIVATE_BYTES} bytes"));
        }
        *spill_area(f, bank) = end;
        let (entry, targets) = (f.entry(), f.region_edges().into_iter().map(|edge| (edge.op, edge.targets)).collect());
        Spiller { b: Builder::new(f, entry), live: &live, bank, slots: &slots, targets }.block(entry);
        let is_carried = |value: Value, f: &Function| f.defining_op(value).is_none_or(|op| !op.blocks.is_empty());
        for value in victims {
            f.values[value].place.bank = Some(bank).filter(|_| !is_carried(value, f));
        }
        sweep(f);
    }
    Ok(())
}

/// Its size, in dwords.
fn spill_area<'f>(f: &'f mut Function, bank: Bank) -> &'f mut u32 {
    if bank == Bank::Scalar { &mut f.frame.spilled_sgprs } else { &mut f.frame.scratch_dwords }
}

fn is_constant(f: &Function, value: Value) -> bool {
    let is_copy = |op: &&Op| is_tuple(op) || matches!(op.code, gcn::S_MOV_B32 | gcn::V_MOV_B32);
    f.defining_op(value)
        .filter(is_copy)
        .is_some_and(|op| op.operands.iter().all(|&operand| f.as_constant(operand).is_some()))
}

fn choose(f: &Function, target: Target, live: &Liveness, wanted: Bank, room: u32) -> Vec<Value> {
    // What else takes registers at each point: masks, the scratch descriptor, and the values that are loaded again.
    let mut others = vec![if wanted == Bank::Scalar { 4 } else { 0 }; live.end as usize + 2];
    for region in
        divergent_regions(f).iter().filter(|region| wanted == Bank::Scalar && region.depth < masks_in_sgprs(f, target))
    {
        live.spans[region.op]
            .clone()
            .for_each(|point| others[point as usize] += 2 + 2 * u32::from(region.continues_early));
    }
    let mut uses = HashMap::<Value, Vec<(Point, u32)>>::new();
    for id in f.all_ops() {
        // What a region carries can go from memory to memory.
        let is_carried = f.ops[id].code.row().form == Form::Abstract && f.ops[id].code != generic::IF;
        for value in register_operands(f, &f.ops[id]).into_iter().filter(|&value| bank(f, value) == Some(wanted)) {
            let owner = live.cells[live.first_cell[value] as usize].owner;
            uses.entry(owner)
                .or_default()
                .push((live.spans[id].start, if is_carried { 0 } else { dwords(f, value).into() }));
        }
    }
    let cells = live.cells.iter().filter(|cell| cell.bank == wanted);
    let mut starts = Vec::from_iter(
        cells.flat_map(|cell| cell.segments.iter().map(|segment| (segment.start, segment.end, cell.owner))),
    );
    starts.sort_unstable();
    let (mut starts, mut active, mut victims) = (starts.into_iter().peekable(), Vec::new(), Vec::new());
    let mut is_spilled = f.values.parallel(false);
    for point in 0..live.end {
        active.retain(|&(_, end, _)| end > point);
        while let Some(segment) = starts.next_if(|&(start, ..)| start <= point) {
            active.extend(Some(segment).filter(|&(.., owner)| !is_spilled[owner]));
        }
        while active.len() as u32 + others[point as usize] > room {
            let distance = |&(start, end, owner): &(Point, Point, Value)| {
                let own = uses.get(&owner).map_or(&[][..], Vec::as_slice);
                let next = own.get(own.partition_point(|&(at, _)| at < point));
                let is_needed = next.is_some_and(|&(at, dwords)| at == point && dwords > 0)
                    || start == point && f.defining_op(owner).is_some_and(|op| op.blocks.is_empty());
                let distance = next.map_or(end, |&(at, _)| at) - point;
                (!is_needed).then_some((distance.saturating_mul(if is_constant(f, owner) { 8 } else { 1 }), owner))
            };
            let Some((_, victim)) = active.iter().filter_map(distance).max() else { break };
            active.retain(|&(.., owner)| owner != victim);
            uses.get(&victim)
                .into_iter()
                .flatten()
                .filter(|(at, _)| *at > point)
                .for_each(|&(at, dwords)| others[at as usize] += dwords);
            is_spilled[victim] = true;
            victims.push(victim);
        }
    }
    victims
}

/// The first dword of each victim's slot, and the end of them all. A loop's parameter has two slots, since the next
/// round's value may be stored while this one's is still needed. A constant has none.
fn assign_slots(f: &Function, live: &Liveness, victims: &[Value], first: u32) -> (HashMap<Value, u32>, u32) {
    let owners: HashMap<Value, OpId> =
        f.region_edges().iter().flat_map(|edge| edge.targets.iter().map(|&target| (target, edge.owner))).collect();
    let hull = |&value: &Value| {
        let segments = live
            .cells_of(f, value)
            .flat_map(|cell| &live.cells[cell as usize].segments)
            .chain(owners.get(&value).map(|&op| &live.spans[op]));
        let (start, end) =
            segments.fold((Point::MAX, 0), |(start, end), segment| (start.min(segment.start), end.max(segment.end)));
        (start, end, value)
    };
    let mut hulls = Vec::from_iter(victims.iter().map(hull));
    hulls.sort_unstable();
    let mut area = SpillSlots::after(first);
    let assign = |(start, end, value): (Point, Point, Value)| {
        let copies = if f.defining_op(value).is_none() { 2 } else { u32::from(!is_constant(f, value)) };
        (value, area.take(copies * u32::from(dwords(f, value)), start, end))
    };
    (hulls.into_iter().map(assign).collect(), area.end)
}

struct Spiller<'s, 'a> {
    b: Builder<'s, 'a>,
    live: &'s Liveness,
    bank: Bank,
    slots: &'s HashMap<Value, u32>,
    targets: HashMap<OpId, smallvec::SmallVec<[Value; 4]>>,
}

impl Spiller<'_, '_> {
    fn block(&mut self, block: BlockId) {
        let ops = self.b.refill(block);
        for param in self.b.f.blocks[block].params.clone() {
            if let Some(&slot) = self.slots.get(&param) {
                let incoming = self.load(slot + 1, self.b.f.ty(param));
                self.store(slot, incoming);
            }
        }
        for id in ops {
            let op = self.b.f.ops[id];
            self.b.loc = op.loc;
            self.hand_over(id);
            if op.code.row().form != Form::Source && !is_part(&op) {
                self.reload_operands(id);
            }
            self.b.append(id);
            op.blocks.iter().for_each(|&region| self.block(region));
            self.b.block = block;
            for result in op.results.iter().filter(|_| op.blocks.is_empty()) {
                if let Some(&slot) = self.slots.get(&result).filter(|_| !is_constant(self.b.f, result)) {
                    self.store(slot, result);
                }
            }
        }
    }

    fn hand_over(&mut self, id: OpId) {
        let Some(targets) = self.targets.remove(&id) else { return };
        let mut operands = self.b.f.ops[id].operands.to_vec();
        for (operand, target) in operands.iter_mut().zip(targets) {
            let Some(&slot) = self.slots.get(&target) else {
                // The branch would hold an SGPR for each of these, and there may be any number.
                if self.bank == Bank::Scalar
                    && bank(self.b.f, target) == Some(Bank::Vector)
                    && let reloaded = self.reloaded(*operand)
                    && reloaded != *operand
                {
                    *operand = value_in(&mut self.b, Bank::Vector, gcn::V_MOV_B32, &[reloaded], Type::I32);
                }
                continue;
            };
            if !self.b.f.is_defined_by(*operand, gcn::UNDEFINED) {
                let mut value = self.reloaded(*operand);
                if bank(self.b.f, value) != Some(self.bank) {
                    value = value_in(
                        &mut self.b,
                        self.bank,
                        if self.bank == Bank::Vector { gcn::V_MOV_B32 } else { gcn::S_MOV_B32 },
                        &[value],
                        Type::I32,
                    );
                }
                self.store(slot + u32::from(self.b.f.defining_op(target).is_none()), value);
            }
            *operand = self.b.f.int32(0);
        }
        self.b.f.set_operands(id, &operands);
    }

    fn reload_operands(&mut self, id: OpId) {
        let (old, mut new) = (self.b.f.ops[id].operands, Vec::new());
        for (index, &operand) in old.iter().enumerate() {
            let repeated = old[..index.min(4)].iter().position(|&other| other == operand);
            new.push(match (repeated, address_mode(self.b.f, operand).copied()) {
                (Some(first), _) => new[first],
                (_, Some(mode)) => {
                    let parts = Vec::from_iter(mode.operands.iter().map(|&part| self.reloaded(part)));
                    if parts == mode.operands { operand } else { self.b.value(mode.code, &parts, self.b.f.ty(operand)) }
                }
                _ => self.reloaded(operand),
            });
        }
        self.b.f.set_operands(id, &new);
    }

    fn reloaded(&mut self, value: Value) -> Value {
        let Some(&cell) = self.live.first_cell.get(value).filter(|&&cell| cell != u32::MAX) else { return value };
        let (owner, ty) = (self.live.cells[cell as usize].owner, self.b.f.ty(value));
        let (Some(&slot), index) = (self.slots.get(&owner), cell - self.live.first_cell[owner]) else { return value };
        match self.b.f.defining_op(owner).copied().filter(|_| is_constant(self.b.f, owner)) {
            Some(op) if value == owner => value_in(&mut self.b, self.bank, op.code, op.operands, ty),
            Some(op) => {
                let code = if self.bank == Bank::Vector { gcn::V_MOV_B32 } else { gcn::S_MOV_B32 };
                value_in(&mut self.b, self.bank, code, &op.operands[index as usize..][..1], ty)
            }
            None => self.load(slot + index, ty),
        }
    }

    fn scratch_address(&mut self, slot: u32) -> [Value; 2] {
        let [space, mut base, offset] =
            [Space::Private as u32, (4 * slot) & !4095, (4 * slot) & 4095].map(|number| self.b.f.int32(number));
        if 4 * slot > 4095 {
            base = value_in(&mut self.b, Bank::Vector, gcn::V_MOV_B32, &[base], Type::I32);
        }
        [space, self.b.value(gcn::PRIVATE_ADDRESS, &[base, offset], Type::I32)]
    }

    fn load(&mut self, slot: u32, ty: Type) -> Value {
        match (self.bank, ty.bits) {
            (Bank::Vector, 32) => {
                let operands = self.scratch_address(slot);
                value_in(&mut self.b, self.bank, gcn::LOAD_DWORD, &operands, ty)
            }
            (Bank::Vector, bits) => {
                let parts =
                    Vec::from_iter((slot..).take(usize::from(bits / 32)).map(|slot| self.load(slot, Type::I32)));
                super::tuple_of(&mut self.b, self.bank, &parts, ty)
            }
            _ => {
                let slot = self.b.f.int32(slot);
                value_in(&mut self.b, self.bank, gcn::RELOAD_SGPR, &[slot], ty)
            }
        }
    }

    fn store(&mut self, slot: u32, value: Value) {
        match (self.bank, dwords(self.b.f, value)) {
            (Bank::Vector, 1) => {
                let [space, address] = self.scratch_address(slot);
                self.b.op(gcn::STORE_DWORD, &[space, address, value], &[]);
            }
            (Bank::Vector, parts) => {
                for (index, slot) in (0..parts).zip(slot..) {
                    let operands = [value, self.b.f.int32(index.into())];
                    let part = value_in(&mut self.b, self.bank, gcn::PART, &operands, Type::I32);
                    self.store(slot, part);
                }
            }
            _ => {
                let slot = self.b.f.int32(slot);
                self.b.op(gcn::SPILL_SGPR, &[slot, value], &[]);
            }
        }
    }
}
