//! Memory instructions. The address comes from the encoding, and what happens there from the op's meaning.

use super::caches::Store;
use super::code::{Decoded, fetch};
use super::counters::Kind;
use super::wave::{SCRATCH_FORMAT, SWIZZLE, Wave};
use super::{Core, Fault, SCRATCH_ADDRESS, require};
use crate::isa::gcn::{Field::*, *};
use crate::meaning::{Env, Machine, evaluate};
use crate::sim::lanes_of;
use crate::sim::memory::access;
use crate::sim::races::{Touch, describe};
use crate::sim::runtime::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::spec::{MAX_OPERANDS, Space, Trait};
use crate::tables::feature;

const PAGE: u64 = 4096;

/// Memory as one lane sees it. A meaning is given the address 0, so that it asks for offsets from the real one.
struct LaneView<'v, 'c> {
    core: &'v mut Core<'c>,
    scratch: &'v mut [u8],
    lane: usize,
    space: Space,
    address: u64,
    /// What M0 allows of local memory.
    local_limit: u64,
    /// An atomic, or a load with GLC, `synchronizes`.
    touch: Touch<usize>,
    /// The wave's number and its clock.
    issue: (u64, u64),
    /// Where a write to local memory waits, if it may arrive late.
    late_local: Option<&'v mut Vec<Store>>,
    outcome: Result<(), Fault>,
}

impl LaneView<'_, '_> {
    fn transfer(&mut self, offset: u64, count: u32, value: Option<u128>) -> Result<u128, Fault> {
        let (space, address) = (self.space, self.address.wrapping_add(offset));
        let out_of_bounds = |reason| ("out-of-bounds", reason);
        let address = if space == Space::Local { address & 0xffff_ffff } else { address };
        let is_aligned =
            address.is_multiple_of(if space == Space::Local { count.next_power_of_two() } else { count.min(4) }.into());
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
        let place = core.global.bytes(address, count, value.is_some());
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
        let site = format!("{:#x} `{}`", earlier.site, text.unwrap_or_default());
        Err(("data-race", describe(self.space, address, writes, &earlier, &site)))
    }
}

impl Machine for LaneView<'_, '_> {
    fn read(&mut self, _: Space, offset: u64, bytes: u32) -> u128 {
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

    pub fn transfer(&mut self, core: &mut Core, Decoded { instruction, offset, .. }: &Decoded) -> Result<(), Fault> {
        let (row, result, data) = (instruction.row(), instruction.result().unwrap_or_default(), instruction.data());
        if instruction.encoding == Encoding::Smem {
            return self.scalar_load(core, instruction, result);
        }
        require(core.chip.has(row.needs), "operand", "on this chip the instruction does not keep the other half")?;
        let is_ds = instruction.encoding == Encoding::Ds;
        let m0 = self.sgprs[usize::from(M0)];
        let has_m0 = core.chip.has(feature::LDS_M0) && is_ds;
        require(!has_m0 || m0 != core.conditions.garbage as u32, "lds-m0", "M0 has not been set")?;
        let (local_limit, mut reached_lds) = (if has_m0 { m0.into() } else { u64::MAX }, false);
        let is_atomic = row.is(Trait::Reads) && row.is(Trait::Writes);
        let synchronizes = is_atomic || !is_ds && instruction[Glc] != 0 && row.is(Trait::Reads);
        let may_be_late = is_ds && !is_atomic && core.caches.exist();
        core.has_polled |= synchronizes && !is_ds;
        if is_ds {
            self.settle_local(core);
        }
        for lane in lanes_of(self.exec()) {
            core.lane = Some(lane);
            let (space, address) = self.locate(core, instruction, lane)?;
            require(
                !is_atomic || space != Space::Private || row.results[0].width.resolve([0, 0]) == 32,
                "flat-atomic",
                "an atomic of 64 bits does not work on scratch memory",
            )?;
            if space == Space::Local && !is_ds {
                self.settle_local(core);
            }
            let (mut values, mut offsets, mut operands) =
                (data.iter(), instruction[Offset].to_le_bytes().into_iter(), [0; MAX_OPERANDS]);
            for (operand, port) in operands.iter_mut().zip(row.operands.iter()) {
                *operand = match port.name {
                    "at" => 0,
                    "s" => space as u128,
                    _ if port.immediate => offsets.next().unwrap_or(0).into(),
                    _ => values.next().map_or(0, |&value| self.wide(value, lane)),
                };
            }
            let env = self.env(core);
            let local_id = self.ids.get(lane).copied().unwrap_or_default();
            let mut view = LaneView {
                core,
                scratch: &mut self.scratch,
                lane,
                space,
                address,
                local_limit,
                touch: Touch { actor: self.actor, local_id, writes: false, synchronizes, site: *offset },
                issue: (self.number, self.counters.now),
                late_local: may_be_late.then_some(&mut self.late_local),
                outcome: Ok(()),
            };
            let (value, _) = evaluate(&mut Env { machine: Some(&mut view), ..env }, instruction.op, [64, 0], &operands);
            view.outcome?;
            (0..result.dwords)
                .for_each(|dword| self.row_mut(result.code + dword)[lane] = (value >> (32 * dword)) as u32);
            reached_lds |= space == Space::Local;
        }
        let kind = match instruction.encoding {
            Encoding::Ds => Kind::Lds,
            Encoding::Flat => Kind::Flat { reached_lds },
            _ => Kind::Vector,
        };
        self.counters.issue(kind, result);
        if let Some(&data) = data.first().filter(|_| core.chip.has(feature::LATE_STORE_DATA) && !is_ds) {
            self.counters.issue(Kind::StoreData, data);
        }
        Ok(())
    }

    fn wide(&self, operand: Operand, lane: usize) -> u128 {
        (0..operand.dwords).map(|dword| u128::from(self.row(operand.code + dword)[lane]) << (32 * dword)).sum()
    }

    /// A private address counts from the start of the lane's own memory.
    fn locate(&self, core: &Core, instruction: &Instruction, lane: usize) -> Result<(Space, u64), Fault> {
        let [vector, base, scalar] = instruction.address();
        let (vector, offset) =
            (vector.map_or(0, |vector| self.wide(vector, lane) as u64), instruction[Offset] as i32 as u64);
        let row = instruction.row();
        let own_scratch = SCRATCH_ADDRESS + u64::from(self.scratch_offset);
        match instruction.encoding {
            Encoding::Ds => {
                require(
                    offset == 0 || vector < 1 << 31 || !core.chip.has(feature::LDS_SIGN_BUG),
                    "lds-offset",
                    "gfx6 cannot add an offset to a negative base",
                )?;
                Ok((Space::Local, vector + if row.operands.iter().any(|port| port.immediate) { 0 } else { offset }))
            }
            Encoding::Global => Ok((
                Space::Global,
                base.map_or(0, |base| self.pair(base.code)).wrapping_add(vector).wrapping_add(offset),
            )),
            Encoding::Flat => Ok(match (vector >> 32) as u32 {
                SHARED_APERTURE => (Space::Local, vector + offset),
                PRIVATE_APERTURE => {
                    let setting = self.pair(flat_scratch(core.chip));
                    let expected = u64::from(self.scratch_offset >> 8) << 32 | u64::from(core.private_bytes);
                    require(
                        setting == if core.chip.has(feature::SCRATCH_ADDRESS) { own_scratch } else { expected },
                        "flat-scratch",
                        "FLAT_SCRATCH is not set up for this wave",
                    )?;
                    (Space::Private, (vector & 0xffff_ffff) + offset)
                }
                _ => (Space::Global, vector.wrapping_add(offset)),
            }),
            _ => {
                let first = base.unwrap_or_default().code;
                let (start, format) = (self.pair(first), self.sgprs[usize::from(first) + 3]);
                let scalar = self.scalar(instruction, scalar.unwrap_or_default(), 32);
                let origin = (start & 0xffff_ffff_ffff) + scalar;
                if (start >> 32) as u32 & SWIZZLE != 0 {
                    // A scalar offset moves all lanes by whole rows, as a stack pointer does.
                    let rows = origin.wrapping_sub(own_scratch);
                    require(
                        format == SCRATCH_FORMAT && rows < 1 << 32 && rows.is_multiple_of(256),
                        "scratch",
                        "this is not the wave's scratch memory",
                    )?;
                    require(
                        core.chip.has(feature::GLOBAL) || vector < 1 << 31,
                        "scratch",
                        "before gfx9 a negative address is out of range, whatever its offset",
                    )?;
                    return Ok((Space::Private, rows / 64 + ((vector + offset) & 0xffff_ffff)));
                }
                let records = u64::from(self.sgprs[usize::from(first) + 2]);
                require(
                    start >> 48 == 0 && format >> 15 & 15 != 0,
                    "resource",
                    "a raw buffer has no stride, and a format that is not INVALID",
                )?;
                require(
                    instruction[Addr64] != 0 || vector + offset < records,
                    "resource",
                    "the offset is past the end of the buffer",
                )?;
                let is_atomic = row.is(Trait::Reads) && row.is(Trait::Writes);
                require(
                    !is_atomic || (start | scalar | vector | offset).is_multiple_of(4),
                    "alignment",
                    "each part of an atomic's address must be aligned",
                )?;
                Ok((Space::Global, origin.wrapping_add(vector).wrapping_add(offset)))
            }
        }
    }

    fn scalar_load(&mut self, core: &mut Core, instruction: &Instruction, result: Operand) -> Result<(), Fault> {
        let is_old = !core.chip.has(feature::GCN3_ENCODING);
        let [_, base, register] = instruction.address();
        let register = register.map_or(0, |register| {
            self.scalar(instruction, register, 32) << if register.code == LITERAL { 2 } else { 0 }
        });
        let number = if instruction[IsImmediate] == 0 {
            0
        } else {
            i64::from(instruction[Offset] as i32) << if is_old { 2 } else { 0 }
        };
        let (base, offset) = (self.pair(base.unwrap_or_default().code), register as i64 + number);
        require(offset >= 0, "scalar-offset", "the offsets of a scalar load may not add up to less than 0")?;
        require(
            (base | offset as u64).is_multiple_of(4),
            "alignment",
            "a scalar load drops the low bits of its base and of its offset",
        )?;
        let (first, bytes) = (base.wrapping_add(offset as u64), 4 * u64::from(result.dwords));
        core.insist(
            !core.chip.has(feature::XNACK)
                || first % PAGE + bytes <= PAGE
                || !instruction.reads().iter().any(|read| read.overlaps(result)),
            "xnack-own-address",
            "it crosses a page, so it may be replayed after a part of it has overwritten its address",
        )?;
        for dword in 0..result.dwords {
            let address = first.wrapping_add(4 * u64::from(dword));
            core.insist(
                !core.written.contains(address),
                "stale-scalar-load",
                "the scalar cache does not see what the kernel has stored",
            )?;
            let value = access(core.global.bytes(address, 4, false), Space::Constant, address, 4, None);
            let value = value.map_err(|reason| ("out-of-bounds", reason))?;
            let value = if core.caches.exist() { core.caches.load(core.unit, true, address, 4, value) } else { value };
            self.set_scalar(Operand::new(result.code + dword, 1), value as u64);
        }
        self.is_vccz_stale |= core.chip.has(feature::VCCZ_BUG);
        self.counters.issue(Kind::Scalar, result);
        Ok(())
    }
}
