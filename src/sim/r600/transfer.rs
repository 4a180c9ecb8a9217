//! The simulator's fetches and writes.

use super::in_flight::Dword;
use super::wave::{Core, Wave};
use crate::abi::RETURN_BUFFER;
use crate::abi::shader::{MAX_UNIFORM_BUFFERS, TABLE_RESOURCE, first_resources};
use crate::isa::r600::*;
use crate::meaning::{Env, Machine, evaluate};
use crate::sim::memory::access;
use crate::sim::races::{Actor, Touch, describe, work_item};
use crate::sim::rows::lanes_of;
use crate::sim::{Fault, require};
use crate::spec::{Form, Generation, MAX_OPERANDS, OpCode, Space, Storage, Trait};
use crate::tables::{feature, r600};

/// Memory as one lane sees it, during one instruction.
struct LaneView<'v, 'c> {
    core: &'v mut Core<'c>,
    wave: &'v mut Wave,
    lane: usize,
    is_fetch: bool,
    is_atomic: bool,
    is_acknowledged: bool,
    /// The address that the instruction gave. Meanings round it down, which the hardware need not do.
    given: Option<u32>,
    outcome: Result<(), Fault>,
}

impl LaneView<'_, '_> {
    fn transfer(&mut self, space: Space, address: u32, count: u32, value: Option<u128>) -> Result<u128, Fault> {
        let given = self.given.unwrap_or(address);
        if given != address {
            self.outcome = require(
                false,
                if self.is_fetch { "unaligned-fetch" } else { "alignment" },
                "the address is not aligned to the access",
            );
        }
        let address = given;
        // A work-item's scratch elements have four dwords, and each holds one dword of its private memory.
        let own_bytes = self.core.resources.scratch_dwords;
        let scratch = (address < own_bytes).then(|| self.lane as u32 * own_bytes + address);
        let place = match space {
            Space::Private => {
                scratch.and_then(|start| self.wave.scratch.get_mut(start as usize..(start + count) as usize))
            }
            _ => self.core.memory.shared(space, address, count, value.is_some()),
        };
        let is_silent = |place: &&mut [u8]| value.is_some_and(|value| value.to_le_bytes().starts_with(place));
        let may_race = self.core.conditions.detects_races && !place.as_ref().is_some_and(is_silent);
        let result = access(place, space, address, count, value).map_err(|reason| ("out-of-bounds", reason))?;
        if may_race {
            self.check_race(space, address.into(), count, value.is_some())?;
        }
        for offset in (0..count).step_by(4) {
            let dword = match space {
                Space::Global => Dword::Global(address + offset),
                Space::Private if self.core.chip.generation > Generation::R600 => {
                    Dword::Scratch { wave: self.wave.index, lane: self.lane, address }
                }
                _ => break,
            };
            if value.is_some() {
                self.core.in_flight.start(dword, 1, self.wave.index, self.is_acknowledged);
            } else if self.is_fetch && self.outcome.is_ok() {
                self.outcome = self.core.in_flight.check_arrived(dword, self.wave.index);
            }
        }
        Ok(result)
    }

    fn check_race(&mut self, space: Space, address: u64, count: u32, writes: bool) -> Result<(), Fault> {
        let Some(&local_id) = self.wave.ids.0.get(self.lane) else { return Ok(()) };
        let actor = Actor { group: self.wave.ids.1, index: self.wave.index };
        let touch =
            Touch { actor, local_id, writes, synchronizes: self.is_atomic, site: (self.wave.next - 1, self.core.word) };
        self.core.races.touch(space, address, count, touch).map_or(Ok(()), |earlier| {
            let site = format!("CF {}{}", earlier.site.0, self.core.source_note(earlier.site.1));
            let reason = describe(space, address, writes, &earlier, &site);
            Err(("data-race", format!("{reason} by {}", work_item(local_id, actor.group))))
        })
    }
}

impl Machine for LaneView<'_, '_> {
    fn read(&mut self, space: Space, address: u64, bytes: u32) -> u128 {
        self.transfer(space, address as u32, bytes, None).map_err(|fault| self.outcome = Err(fault)).unwrap_or(0)
    }

    fn write(&mut self, space: Space, address: u64, bytes: u32, value: u128) {
        if let Err(fault) = self.transfer(space, address as u32, bytes, Some(value)) {
            self.outcome = Err(fault);
        }
    }

    fn discard(&mut self) {
        match self.wave.exported.get_mut(self.lane) {
            Some(pixel) => pixel.is_killed = true,
            None => self.wave.alive &= !(1 << self.lane),
        }
        self.wave.active &= self.wave.alive;
    }
}

impl Wave {
    /// Runs an op with an effect on one lane. A tolerated fault is kept for later, so that the op completes.
    pub(super) fn perform(
        &mut self,
        core: &mut Core,
        lane: usize,
        op: OpCode,
        operands: &[u128],
        given: Option<u32>,
        is_acknowledged: bool,
    ) -> Result<u128, Fault> {
        let (row, env) = (op.row(), Env::new(core.chip));
        let is_fetch = matches!(row.form, Form::Fetch | Form::Scratch);
        let is_atomic = row.is(Trait::Reads) && row.is(Trait::Writes);
        let mut view =
            LaneView { core, wave: self, lane, is_fetch, is_atomic, is_acknowledged, given, outcome: Ok(()) };
        let (value, _) = evaluate(&mut Env { machine: Some(&mut view), ..env }, op, [0, 0], operands);
        let outcome = view.outcome;
        match outcome {
            Err(fault) if core.tolerates(fault.0) => self.deferred = Some(fault),
            outcome => outcome?,
        }
        Ok(value)
    }

    pub(super) fn fetch(&mut self, core: &mut Core, fetch: &Fetch) -> Result<(), Fault> {
        if fetch.op.row().form == Form::Texture {
            return self.sample(core, fetch);
        }
        let left = if self.whole_fetch(core, fetch).is_some() { 0 } else { self.active };
        for lane in lanes_of(left) {
            let (source, offset) = (self.row(fetch.source, fetch.source_channel)[lane], u32::from(fetch.offset));
            let value = match (fetch.op, fetch.buffer) {
                (r600::READ_SCRATCH | r600::READ_SCRATCH_AT, _) => {
                    let index =
                        scratch_index((fetch.op == r600::READ_SCRATCH).then_some(source), offset, fetch.array_size)?;
                    self.perform(core, lane, fetch.op, &[index.into()], None, false)?
                }
                (r600::VTX_READ_32, RETURN_BUFFER) => {
                    core.in_flight.check_arrived(Dword::Returned(source), self.index)?;
                    let own = core.in_flight.returned.get(&source).filter(|(_, owner)| *owner == (self.index, lane));
                    own.ok_or(("return-buffer", "this slot holds nothing for this work-item".to_owned()))?.0.into()
                }
                (r600::VTX_READ_ROW, buffer) => {
                    require(source < 4096, "out-of-bounds", "the row is past the end of its buffer")?;
                    let buffer = buffer.wrapping_sub(first_resources(core.chip).0);
                    require(u32::from(buffer) < MAX_UNIFORM_BUFFERS, "fetch-buffer", "no buffer is bound there")?;
                    self.perform(core, lane, fetch.op, &[buffer.into(), source.into(), offset.into()], None, false)?
                }
                (_, buffer) if let Some(buffer) = as_in_kernel(core, buffer) => {
                    let operands = [buffer.into(), source.into(), offset.into()];
                    self.perform(core, lane, fetch.op, &operands, Some(source.wrapping_add(offset)), false)?
                }
                _ => return require(false, "fetch-buffer", "no buffer is bound there"),
            };
            self.receive(core, fetch, lane, value);
        }
        self.deferred.take().map_or(Ok(()), Err)
    }

    pub(super) fn receive(&mut self, core: &Core, fetch: &Fetch, lane: usize, value: u128) {
        for (channel, select) in (0..).zip(fetch.selects).filter(|&(_, select)| select != MASKED) {
            let is_fetched = usize::from(select) < fetch.op.row().results.len();
            self.row_mut(fetch.register, channel)[lane] =
                if is_fetched { value >> (32 * select) } else { core.conditions.garbage } as u32;
        }
    }

    pub(super) fn write(&mut self, core: &mut Core, write: &Write) -> Result<(), Fault> {
        let row = write.op.row();
        let mut channels = row.channels[core.chip.generation];
        // llc never acknowledges an atomic, so this tells its compare-exchange from a right one.
        if channels == "xzy" && row.storage == Storage::ReturnBuffer && !write.acknowledged {
            channels = row.channels[Generation::EVERGREEN];
            self.deferred = Some(("compare-value-in-w", "Cayman takes the value to compare with in z".to_owned()));
        }
        let left = if self.whole_write(core, write).is_some() { 0 } else { self.active };
        for lane in lanes_of(left) {
            let (index, mut operands) = (self.row(write.index, 0)[lane], [0; MAX_OPERANDS]);
            operands[0] = match write.kind {
                r600::MEM_SCRATCH => {
                    scratch_index(write.indexed.then_some(index), write.base.into(), write.array_size)?.into()
                }
                _ => require(index < 1 << 30, "out-of-bounds", "the index is past the end of memory")
                    .map(|()| index.into())?,
            };
            for (operand, letter) in operands[1..].iter_mut().zip(channels.bytes()) {
                *operand = self.row(write.data, if letter == b'w' { 3 } else { letter - b'x' })[lane].into();
            }
            let old = self.perform(core, lane, write.op, &operands, None, write.acknowledged)?;
            if write.kind == r600::MEM_SCRATCH && !row.results.is_empty() {
                self.row_mut(write.data, 0)[lane] = old as u32;
            }
            if row.storage == Storage::ReturnBuffer {
                require(
                    core.has_return_buffer || !write.acknowledged,
                    "return-buffer",
                    "the driver has set up no return buffer",
                )?;
                let slot = operands[channels.len()] as u32;
                core.in_flight.returned.insert(slot, (old as u32, (self.index, lane)));
                core.in_flight.start(Dword::Returned(slot), 1, self.index, write.acknowledged);
            }
        }
        self.deferred.take().map_or(Ok(()), Err)
    }
}

/// An indexed access may reach the elements up to `last`.
#[inline]
pub fn scratch_index(index: Option<u32>, base: u32, last: u16) -> Result<u32, Fault> {
    let is_inside = index.is_none_or(|index| index <= last.into());
    require(is_inside, "out-of-bounds", "the index is past the scratch array").map(|()| base + index.unwrap_or(0))
}

/// A shader has its tables alone, under another number.
pub fn as_in_kernel(core: &Core, buffer: u8) -> Option<u8> {
    match (core.resources.linkage, buffer) {
        (None, 1..=3) => Some(buffer),
        (Some(_), TABLE_RESOURCE) if !core.chip.has(feature::GX2) => Some(2),
        _ => None,
    }
}
