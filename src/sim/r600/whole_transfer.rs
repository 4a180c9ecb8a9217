//! Plain loads and stores, for all lanes at once. Each gives nothing if it leaves its instruction to go lane by lane.

use super::in_flight::Dword;
use super::transfer::{as_in_kernel, scratch_index};
use super::wave::{Core, Wave};
use crate::isa::r600::*;
use crate::meaning::Sources;
use crate::sim::rows::{self, Row, lanes_of};
use crate::sim::spread::{Element, Spread};
use crate::spec::{Generation, OpCode, Space};
use crate::tables::r600;

impl Core<'_> {
    fn moves_whole_waves(&self) -> bool {
        self.conditions.takes_shortcuts && !self.conditions.detects_races
    }

    /// The bytes from the lowest address on, if those of all lanes are aligned and in bounds.
    fn span(&mut self, space: Space, first: u32, spread: &Spread, count: u32, writes: bool) -> Option<&mut [u8]> {
        let (is_aligned, length) = ((first | spread.bits) & (count.min(4) - 1) == 0, spread.reach + count);
        first.checked_add(length).filter(|_| is_aligned && self.moves_whole_waves())?;
        self.memory.shared_span(space, first.into(), length, writes)
    }

    pub fn whole_local_transfer(&mut self, op: OpCode, sources: &Sources, mask: u64, result: &mut Row) -> Option<()> {
        let (element, writes) = match op {
            r600::LDS_READ_RET => (Element::Dword, false),
            r600::LDS_BYTE_READ_RET => (Element::SignedByte, false),
            r600::LDS_UBYTE_READ_RET => (Element::Byte, false),
            r600::LDS_SHORT_READ_RET => (Element::SignedShort, false),
            r600::LDS_USHORT_READ_RET => (Element::Short, false),
            r600::LDS_WRITE => (Element::Dword, true),
            r600::LDS_BYTE_WRITE => (Element::Byte, true),
            r600::LDS_SHORT_WRITE => (Element::Short, true),
            _ => return None,
        };
        let spread = Spread::of(sources[0], None, mask)?;
        let bytes = self.span(Space::Local, spread.ends[0] as u32, &spread, element.bytes(), writes)?;
        if writes {
            spread.store(element, bytes, &[(0, sources[1])]);
            rows::write(result, &[0; 64], mask);
        } else {
            spread.load(element, bytes, result);
        }
        Some(())
    }
}

impl Wave {
    pub fn whole_fetch(&mut self, core: &mut Core, fetch: &Fetch) -> Option<()> {
        let (element, dwords) = match fetch.op {
            r600::READ_SCRATCH | r600::READ_SCRATCH_AT => return self.whole_scratch_fetch(core, fetch),
            r600::VTX_READ_8 => (Element::Byte, 1),
            r600::VTX_READ_16 => (Element::Short, 1),
            r600::VTX_READ_32 => (Element::Dword, 1),
            r600::VTX_READ_64 => (Element::Dword, 2),
            r600::VTX_READ_128 => (Element::Dword, 4),
            _ => return None,
        };
        let space = [Space::Global, Space::Table, Space::Arguments][usize::from(as_in_kernel(core, fetch.buffer)? - 1)];
        let spread = Spread::of(self.row(fetch.source, fetch.source_channel), None, self.active)?;
        let first = (spread.ends[0] as u32).wrapping_add(fetch.offset.into());
        if space == Space::Global && !core.in_flight.is_unused() {
            let mut is_late = false;
            spread.each_run(4 * dwords, |distance, length| {
                is_late |= core.in_flight.is_late(Dword::Global(first.wrapping_add(distance)), length / 4, self.index);
            });
            (!is_late).then_some(())?;
        }
        let garbage = core.conditions.garbage as u32;
        let bytes = core.span(space, first, &spread, dwords * element.bytes(), false)?;
        self.receive_rows(fetch, garbage, |dword, row| spread.load(element, &bytes[4 * dword..], row));
        Some(())
    }

    fn receive_rows(&mut self, fetch: &Fetch, garbage: u32, mut load: impl FnMut(usize, &mut Row)) {
        for (channel, select) in (0..).zip(fetch.selects).filter(|&(_, select)| select != MASKED) {
            let (active, row) = (self.active, self.row_mut(fetch.register, channel));
            match usize::from(select) < fetch.op.row().results.len() {
                true => load(select.into(), row),
                false => rows::write(row, &[garbage; 64], active),
            }
        }
    }

    pub fn whole_write(&mut self, core: &mut Core, write: &Write) -> Option<()> {
        let dwords = match write.op {
            _ if write.kind == r600::MEM_SCRATCH => return self.whole_scratch_write(core, write),
            r600::STORE_RAW | r600::STORE_DWORD | r600::MSKOR => 1,
            r600::STORE_RAW2 | r600::STORE_DWORD2 => 2,
            r600::STORE_RAW4 | r600::STORE_DWORD4 => 4,
            _ => return None,
        };
        let (indices, mut addresses, mut bits) = (self.row(write.index, 0), [0; 64], 0);
        rows::spell_out(self.active, &mut addresses);
        for (address, index) in addresses.iter_mut().zip(indices) {
            (*address, bits) = (index << 2, bits | index & *address);
        }
        let spread = Spread::of(&addresses, None, self.active).filter(|_| bits < 1 << 30)?;
        let first = spread.ends[0] as u32;
        let bytes = core.span(Space::Global, first, &spread, 4 * dwords, true)?;
        let parts = [0, 1, 2, 3].map(|channel| (4 * usize::from(channel), self.row(write.data, channel)));
        if write.op == r600::MSKOR {
            let ([(_, values), .., (_, masks)], dwords) = (parts, bytes.as_chunks_mut().0);
            spread.each_lane(|lane, at| {
                dwords[at / 4] = (u32::from_le_bytes(dwords[at / 4]) & !masks[lane] | values[lane]).to_le_bytes();
            });
        } else {
            spread.store(Element::Dword, bytes, &parts[..dwords as usize]);
        }
        spread.each_run(4 * dwords, |distance, length| {
            core.in_flight.start(Dword::Global(first + distance), length / 4, self.index, write.acknowledged);
        });
        Some(())
    }

    /// Where each lane's access is in its own scratch memory.
    fn scratch_addresses(&self, core: &Core, indices: Option<&Row>, base: u16, last: u16) -> Option<Row> {
        (core.moves_whole_waves() && core.chip.generation > Generation::R600).then_some(())?;
        let mut addresses = [0; 64];
        for lane in lanes_of(self.active) {
            let address = 4 * scratch_index(indices.map(|row| row[lane]), base.into(), last).ok()?;
            addresses[lane] = (address + 4 <= core.resources.scratch_dwords).then_some(address)?;
        }
        Some(addresses)
    }

    fn whole_scratch_fetch(&mut self, core: &mut Core, fetch: &Fetch) -> Option<()> {
        let indices = (fetch.op == r600::READ_SCRATCH).then(|| self.row(fetch.source, fetch.source_channel));
        let (addresses, mut values) = (self.scratch_addresses(core, indices, fetch.offset, fetch.array_size)?, [0; 64]);
        for lane in lanes_of(self.active) {
            let (wave, address) = (self.index, addresses[lane]);
            (!core.in_flight.is_late(Dword::Scratch { wave, lane, address }, 1, wave)).then_some(())?;
            let start = lane * core.resources.scratch_dwords as usize + address as usize;
            values[lane] = u32::from_le_bytes(*self.scratch[start..].first_chunk()?);
        }
        let active = self.active;
        self.receive_rows(fetch, core.conditions.garbage as u32, |_, row| rows::write(row, &values, active));
        Some(())
    }

    fn whole_scratch_write(&mut self, core: &mut Core, write: &Write) -> Option<()> {
        matches!(write.op, r600::WRITE_SCRATCH | r600::WRITE_SCRATCH_AT).then_some(())?;
        let indices = write.indexed.then(|| self.row(write.index, 0));
        let addresses = self.scratch_addresses(core, indices, write.base, write.array_size)?;
        let values = *self.row(write.data, 0);
        for lane in lanes_of(self.active) {
            let (wave, address) = (self.index, addresses[lane]);
            let start = lane * core.resources.scratch_dwords as usize + address as usize;
            self.scratch[start..start + 4].copy_from_slice(&values[lane].to_le_bytes());
            core.in_flight.start(Dword::Scratch { wave, lane, address }, 1, wave, write.acknowledged);
        }
        Some(())
    }
}
