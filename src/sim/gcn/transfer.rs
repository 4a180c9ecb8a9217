//! Memory instructions. The address comes from the encoding, and what happens there from the op's meaning.

use super::address::{Access, Located};
use super::caches::Store;
use super::code::{Decoded, fetch};
use super::counters::Kind;
use super::wave::Wave;
use super::{Core, Fault, not_modelled, require};
use crate::isa::gcn::{Field::*, *};
use crate::meaning::{Env, Machine, evaluate};
use crate::sim::memory::access;
use crate::sim::races::{Touch, describe};
use crate::sim::rows::{lanes_of, lanes_through};
use crate::spec::{MAX_OPERANDS, OpCode, Space, Trait};
use crate::tables::feature;
use smallvec::SmallVec;

/// Memory as one lane sees it. A meaning is given the address 0, so that it asks for offsets from the real one.
struct LaneView<'v, 'c> {
    core: &'v mut Core<'c>,
    scratch: &'v mut [u8],
    lane: usize,
    space: Space,
    address: u64,
    /// What M0 allows of local memory.
    local_limit: u64,
    /// How many bytes from the address on are inside the buffer.
    room: u64,
    /// An atomic, or a load with GLC, `synchronizes`.
    touch: Touch<usize>,
    /// The wave's number and its clock.
    issue: (u64, u64),
    /// Where a write to local memory waits, if it may arrive late.
    late_local: Option<&'v mut Vec<Store>>,
    outcome: Result<(), Fault>,
    /// What an atomic has found in global memory, and whether the host has changed that before it could write.
    found: Option<u128>,
    is_atomic: bool,
    is_overtaken: bool,
}

impl LaneView<'_, '_> {
    fn run(&mut self, env: Env, op: OpCode, operands: &[u128]) -> Result<u128, Fault> {
        loop {
            let (value, _) = evaluate(&mut Env { machine: Some(self), ..env }, op, [64, 0], operands);
            if !std::mem::take(&mut self.is_overtaken) {
                return std::mem::replace(&mut self.outcome, Ok(())).map(|()| value);
            }
            self.found = None;
        }
    }

    fn transfer(&mut self, offset: u64, count: u32, value: Option<u128>) -> Result<u128, Fault> {
        // A buffer reads 0 for each dword that ends outside it, and drops a write there.
        let inside = self.room.saturating_sub(offset);
        let count = if inside < count.into() { inside as u32 & !3 } else { count };
        if count == 0 {
            return Ok(0);
        }
        let (space, address) = (self.space, self.address.wrapping_add(offset));
        let out_of_bounds = |reason| ("out-of-bounds", reason);
        let address = if space == Space::Local { address & 0xffff_ffff } else { address };
        let alignment = if space == Space::Local { count.next_power_of_two() } else { count.min(4) };
        let is_aligned = address & u64::from(alignment - 1) == 0;
        // A driver can turn on unaligned access: to global memory, and from gfx9 on to any.
        let may_be_unaligned = space == Space::Global || self.core.chip.has(feature::UNALIGNED_ANY);
        require(is_aligned || may_be_unaligned, "alignment", "the address is not aligned to the access")?;
        self.core.insist(is_aligned, "unaligned-access", "the address is not aligned to the access")?;
        require(
            space != Space::Local || address + u64::from(count) <= self.local_limit,
            "lds-m0",
            "M0 does not allow this address",
        )?;
        if space == Space::Private {
            // Each dword of a lane lies in another row.
            let step = if is_aligned { count.min(4) } else { 1 };
            return (0..count).step_by(step as usize).try_fold(0, |all, at| {
                let own = address + u64::from(at);
                let start = (own / 4 * 256 + own % 4) as usize + 4 * self.lane;
                let is_inside = own < self.core.private_bytes.next_multiple_of(4).into();
                let place = self.scratch.get_mut(start..start + step as usize).filter(|_| is_inside);
                Ok(all
                    | access(place, space, own, step, value.map(|value| value >> (8 * at))).map_err(out_of_bounds)?
                        << (8 * at))
            });
        }
        if self.core.conditions.detects_races {
            self.check_race(address, count, value)?;
        }
        let (core, (wave, issued)) = (&mut *self.core, self.issue);
        let store = value.map(|value| Store { address, count, value, wave, issued });
        if space == Space::Local {
            let place = core.local.get_mut(address as usize..address as usize + count as usize);
            if let (Some(late), Some(store), Some(_)) = (&mut self.late_local, store, &place) {
                late.push(store);
                return Ok(0);
            }
            return access(place, space, address, count, value).map_err(out_of_bounds);
        }
        if value.is_some() {
            core.written.insert(address, count);
        }
        match (self.found, value) {
            (Some(old), None) => return Ok(old),
            (Some(old), Some(new))
                if let Some(is_done) = core.global.compare_exchange(address, count, old as u64, new as u64) =>
            {
                self.is_overtaken = !is_done;
                return Ok(old);
            }
            _ => {}
        }
        let place = core.global.bytes(address, count, value.is_some());
        if self.is_atomic && is_aligned && !core.caches.exist() {
            return Ok(*self.found.insert(access(place, space, address, count, value).map_err(out_of_bounds)?));
        }
        if !core.caches.exist() || place.is_none() {
            return access(place, space, address, count, value).map_err(out_of_bounds);
        }
        match (store, self.touch.synchronizes) {
            (Some(store), false) => core.caches.store(core.unit, store, core.global),
            (Some(store), true) => core.caches.write_through(core.unit, store, core.global),
            (None, true) => core.caches.bypass(core.unit, address, count, core.global),
            (None, false) => {}
        }
        let held =
            access(core.global.bytes(address, count, false), space, address, count, None).map_err(out_of_bounds)?;
        Ok(core.caches.load(core.unit, false, address, count, held))
    }

    /// A store of what is there already races with nothing.
    fn check_race(&mut self, address: u64, count: u32, value: Option<u128>) -> Result<(), Fault> {
        let (core, writes) = (&mut *self.core, value.is_some());
        let place = match self.space {
            Space::Local => core.local.get_mut(address as usize..address as usize + count as usize),
            _ => core.global.bytes(address, count, false),
        };
        let is_silent = value.zip(place).is_some_and(|(value, place)| value.to_le_bytes().starts_with(place));
        let touch = Some(Touch { writes, ..self.touch }).filter(|_| !is_silent);
        let Some(earlier) = touch.and_then(|touch| core.races.touch(self.space, address, count, touch)) else {
            return Ok(());
        };
        let bytes = fetch(core.global, core.kernel.base + earlier.site as u64);
        let text = Decoder::new(core.chip).decode(&bytes).map(|instruction| print(&instruction, core.chip, None));
        let site =
            format!("{:#x} `{}`{}", earlier.site, text.unwrap_or_default(), core.kernel.source_note(earlier.site));
        Err(("data-race", describe(self.space, address, writes, &earlier, &site)))
    }
}

impl Machine for LaneView<'_, '_> {
    fn read(&mut self, space: Space, offset: u64, bytes: u32) -> u128 {
        // The only part of the launch that the meaning of an access reads.
        if space == Space::Dispatch {
            return self.lane as u128;
        }
        self.transfer(offset, bytes, None).map_err(|fault| self.outcome = Err(fault)).unwrap_or(0)
    }

    fn write(&mut self, _: Space, offset: u64, bytes: u32, value: u128) {
        if let Err(fault) = self.transfer(offset, bytes, Some(value)) {
            self.outcome = Err(fault);
        }
    }
}

impl Wave {
    /// Local memory takes a wave's accesses in order, but not in step with those to global memory.
    pub fn settle_local(&mut self, core: &mut Core) {
        for Store { address, count, value, .. } in self.late_local.drain(..) {
            core.local[address as usize..][..count as usize].copy_from_slice(&value.to_le_bytes()[..count as usize]);
        }
    }

    /// What a scalar store or atomic does, as if from the first lane.
    pub fn scalar_update(
        &mut self,
        core: &mut Core,
        decoded: &Decoded,
        at: Located,
        data: u128,
    ) -> Result<u128, Fault> {
        let (env, Located { space, address, room }) = (self.env(core), at);
        let touch =
            Touch { actor: self.actor, local_id: self.ids[0], writes: false, synchronizes: true, site: decoded.offset };
        let (issue, is_atomic) = ((self.number, self.counters.now), decoded.instruction.row().is(Trait::Reads));
        let (scratch, lane, local_limit, late_local) = Default::default();
        let mut view = LaneView {
            core,
            scratch,
            lane,
            space,
            address,
            local_limit,
            room,
            touch,
            issue,
            late_local,
            outcome: Ok(()),
            found: None,
            is_atomic,
            is_overtaken: false,
        };
        view.run(env, decoded.instruction.op, &[0, data])
    }

    pub fn transfer(&mut self, core: &mut Core, decoded: &Decoded, access: &Access) -> Result<(), Fault> {
        let (instruction, row) = (&decoded.instruction, decoded.instruction.row());
        if instruction[Gds] | instruction[Lds] != 0 {
            return not_modelled();
        }
        require(core.chip.has(row.needs), "operand", "on this chip the instruction does not keep the other half")?;
        let is_ds = instruction.encoding == Encoding::Ds;
        let m0 = self.sgprs[usize::from(M0)];
        let has_m0 = core.chip.has(feature::LDS_M0) && is_ds;
        require(!has_m0 || m0 != core.conditions.garbage as u32, "lds-m0", "M0 has not been set")?;
        let local_limit = if has_m0 { m0.into() } else { u64::MAX };
        core.has_polled |= synchronizes(instruction) && !is_ds;
        if is_ds {
            self.settle_local(core);
        }
        let reached_lds = match self.whole_transfer(core, instruction, access, local_limit) {
            Some(space) => {
                core.lane = Some(lanes_through(self.exec()) - 1);
                space == Space::Local
            }
            None => self.transfer_each_lane(core, decoded, access, local_limit)?,
        };
        let kind = match instruction.encoding {
            Encoding::Ds => Kind::Lds,
            Encoding::Flat => Kind::Flat { reached_lds },
            _ => Kind::Vector,
        };
        self.counters.issue(kind, decoded.result.unwrap_or_default());
        if let Some(&data) = access.data.first().filter(|_| core.chip.has(feature::LATE_STORE_DATA) && !is_ds) {
            self.counters.issue(Kind::StoreData, data);
        }
        Ok(())
    }

    /// Says whether any has reached local memory.
    #[inline(never)]
    fn transfer_each_lane(
        &mut self,
        core: &mut Core,
        decoded: &Decoded,
        access: &Access,
        local_limit: u64,
    ) -> Result<bool, Fault> {
        let Decoded { instruction, offset, .. } = decoded;
        let (row, result, mut reached_lds) = (instruction.row(), decoded.result.unwrap_or_default(), false);
        let (is_ds, is_atomic) = (instruction.encoding == Encoding::Ds, row.is(Trait::Reads) && row.is(Trait::Writes));
        let (synchronizes, may_be_late) = (synchronizes(instruction), is_ds && !is_atomic && core.caches.exist());
        let (mut operands, mut space_at, mut data_at) = ([0; MAX_OPERANDS], None, SmallVec::<[usize; 2]>::new());
        let mut offsets = instruction[Offset].to_le_bytes().into_iter();
        for (index, port) in row.operands.iter().enumerate() {
            match port.name {
                "at" => {}
                "s" => space_at = Some(index),
                _ if port.immediate => operands[index] = offsets.next().unwrap_or(0).into(),
                _ => data_at.push(index),
            }
        }
        for lane in lanes_of(self.exec()) {
            core.lane = Some(lane);
            let vector = access.registers[0].map_or(0, |vector| self.wide(vector, lane) as u64);
            let Located { space, address, room } = self.locate(core, instruction, access, lane, vector)?;
            require(
                !is_atomic || space != Space::Private || row.results[0].width.fixed() == 32,
                "flat-atomic",
                "an atomic of 64 bits does not work on scratch memory",
            )?;
            if space == Space::Local && !is_ds {
                self.settle_local(core);
            }
            space_at.inspect(|&index| operands[index] = space as u128);
            data_at.iter().zip(&access.data).for_each(|(&index, &data)| operands[index] = self.wide(data, lane));
            let env = self.env(core);
            let local_id = self.ids.get(lane).copied().unwrap_or_default();
            let mut view = LaneView {
                core,
                scratch: &mut self.scratch,
                lane,
                space,
                address,
                local_limit,
                room,
                touch: Touch { actor: self.actor, local_id, writes: false, synchronizes, site: *offset },
                issue: (self.number, self.counters.now),
                late_local: may_be_late.then_some(&mut self.late_local),
                outcome: Ok(()),
                found: None,
                is_atomic,
                is_overtaken: false,
            };
            let value = view.run(env, instruction.op, &operands)?;
            self.set_wide(result, lane, value);
            reached_lds |= space == Space::Local;
        }
        Ok(reached_lds)
    }
}

fn synchronizes(instruction: &Instruction) -> bool {
    let (row, has_glc) = (instruction.row(), instruction.encoding != Encoding::Ds && instruction[Glc] != 0);
    row.is(Trait::Reads) && (row.is(Trait::Writes) || has_glc)
}
