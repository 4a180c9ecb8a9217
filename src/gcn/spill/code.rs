//! The stores and loads of the victims.

use super::is_constant;
use crate::gcn::liveness::Liveness;
use crate::gcn::{address_mode, bank, dwords, is_part, move_to, tuple_of, value_in};
use crate::ir::*;
use crate::spec::{Form, Space};
use crate::tables::gcn;
use hashbrown::{HashMap, HashSet};

pub fn insert(
    f: &mut Function,
    live: &Liveness,
    bank: Bank,
    slots: &HashMap<Value, u32>,
    kept: &HashSet<(OpId, Value)>,
) {
    let (entry, targets) = (f.entry(), f.region_edges().into_iter().map(|edge| (edge.op, edge.targets)).collect());
    Spiller { b: Builder::new(f, entry), live, bank, slots, kept, latest: HashMap::new(), targets }.block(entry);
}

struct Spiller<'s, 'a> {
    b: Builder<'s, 'a>,
    live: &'s Liveness,
    bank: Bank,
    slots: &'s HashMap<Value, u32>,
    kept: &'s HashSet<(OpId, Value)>,
    /// The last load of each victim.
    latest: HashMap<Value, Value>,
    targets: HashMap<OpId, smallvec::SmallVec<[Value; 4]>>,
}

/// An operand of a region edge, with the slots that it comes from and goes to.
struct Move {
    index: usize,
    from: Option<u32>,
    to: Option<u32>,
}

impl Spiller<'_, '_> {
    fn block(&mut self, block: BlockId) {
        for id in self.b.refill(block) {
            let op = self.b.f.ops[id];
            self.b.loc = op.loc;
            if let Some(targets) = self.targets.remove(&id) {
                self.hand_over(id, &targets);
            } else if op.code.row().form != Form::Source && !is_part(&op) {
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

    /// The moves are all at once, so a slot is written only after those that read it.
    fn hand_over(&mut self, id: OpId, targets: &[Value]) {
        let (mut operands, mut moves, mut readers) = (self.b.f.ops[id].operands.to_vec(), Vec::new(), HashMap::new());
        for (index, target) in targets.iter().enumerate() {
            let (operand, to) = (operands[index], self.slots.get(target).copied());
            let from = self
                .home(operand)
                .filter(|&(owner, ..)| !is_constant(self.b.f, owner))
                .map(|(_, slot, dword)| slot + dword);
            if to.is_some() && (from == to || self.b.f.is_defined_by(operand, gcn::UNDEFINED)) {
                operands[index] = self.b.f.int32(0);
            } else {
                *readers.entry(from).or_insert(0) += 1;
                moves.push(Move { index, from, to });
            }
        }
        // Stores go first, since they free registers.
        moves.sort_by_key(|own| (own.to.is_some(), own.from.is_none()));
        while !moves.is_empty() {
            let is_ready = |own: &Move| own.to.is_none() || readers.get(&own.to).is_none_or(|&count| count == 0);
            let ready = moves.iter().rposition(is_ready);
            let at = ready.or_else(|| moves.iter().rposition(|own| own.from.is_some())).unwrap_or(0);
            let Move { index, from, to } = moves[at];
            readers.entry(from).and_modify(|count| *count -= u32::from(from.is_some()));
            let value = self.reloaded(operands[index]);
            // What is left are cycles, and a register breaks one.
            if ready.is_none() {
                (operands[index], moves[at].from) = (value, None);
                continue;
            }
            moves.remove(at);
            let wanted = if to.is_some() { Some(self.bank) } else { bank(self.b.f, targets[index]) };
            // The branch would hold an SGPR for each reload, and there may be any number.
            let is_copied = bank(self.b.f, value) != wanted
                && (to.is_some() || value != operands[index] && wanted == Some(Bank::Vector));
            operands[index] = match wanted.filter(|_| is_copied) {
                Some(bank) => move_to(&mut self.b, bank, value, Type::I32),
                None => value,
            };
            if let Some(slot) = to {
                self.store(slot, operands[index]);
                operands[index] = self.b.f.int32(0);
            }
        }
        self.b.f.set_operands(id, &operands);
    }

    fn reload_operands(&mut self, id: OpId) {
        let (mut operands, mut seen) = (self.b.f.ops[id].operands.to_vec(), Vec::new());
        let mut read = |this: &mut Self, value: Value| {
            if this.home(value).is_some() && !this.kept.contains(&(id, value)) && !seen.contains(&value) {
                let loaded = this.reloaded(value);
                this.latest.insert(value, loaded);
                seen.push(value);
            }
            this.latest.get(&value).copied().unwrap_or(value)
        };
        for operand in &mut operands {
            *operand = match address_mode(self.b.f, *operand).copied() {
                Some(mode) => {
                    let parts = Vec::from_iter(mode.operands.iter().map(|&part| read(self, part)));
                    if parts == mode.operands {
                        *operand
                    } else {
                        self.b.value(mode.code, &parts, self.b.f.ty(*operand))
                    }
                }
                None => read(self, *operand),
            };
        }
        self.b.f.set_operands(id, &operands);
    }

    /// The victim that a value is or is a part of, its slot, and the value's first dword in that.
    fn home(&self, value: Value) -> Option<(Value, u32, u32)> {
        let cell = *self.live.first_cell.get(value)?;
        let owner = self.live.cells.get(cell as usize)?.owner;
        Some((owner, *self.slots.get(&owner)?, cell - self.live.first_cell[owner]))
    }

    fn reloaded(&mut self, value: Value) -> Value {
        let (Some((owner, slot, index)), ty) = (self.home(value), self.b.f.ty(value)) else { return value };
        match self.b.f.defining_op(owner).copied().filter(|_| is_constant(self.b.f, owner)) {
            Some(op) if value == owner => value_in(&mut self.b, self.bank, op.code, op.operands, ty),
            Some(op) => move_to(&mut self.b, self.bank, op.operands[index as usize], ty),
            None => self.load(slot + index, ty),
        }
    }

    fn scratch_address(&mut self, slot: u32) -> [Value; 2] {
        let [space, mut base, offset] =
            [Space::Private as u32, (4 * slot) & !4095, (4 * slot) & 4095].map(|number| self.b.f.int32(number));
        if 4 * slot > 4095 {
            base = move_to(&mut self.b, Bank::Vector, base, Type::I32);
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
                tuple_of(&mut self.b, self.bank, &parts, ty)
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
