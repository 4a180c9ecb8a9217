//! Plain loads and stores, for all lanes at once.

use super::Core;
use super::address::Access;
use super::wave::Wave;
use crate::isa::gcn::*;
use crate::sim::spread::{Element, Spread};
use crate::spec::{Space, Trait};
use crate::tables::gcn;
use smallvec::SmallVec;

/// What the meaning of a plain load or store comes to.
pub struct Layout {
    element: Element,
    writes: bool,
    /// The bytes of each access, of which the two-address forms make two.
    count: u32,
    /// From the lane's address to the lowest byte, and from there to the end of the highest.
    start: u32,
    extent: u32,
    /// Each VGPR, with its offset from `start`.
    parts: SmallVec<[(u32, u16); 4]>,
}

impl Layout {
    pub fn of(instruction: &Instruction, data: &[Operand]) -> Option<Layout> {
        use Element::*;
        use gcn::*;
        // With the unit of its two offsets, if it has those.
        let (element, count, unit) = match instruction.op {
            LOAD_UBYTE | STORE_BYTE | DS_READ_U8 | DS_WRITE_B8 => (Byte, 1, None),
            LOAD_SBYTE | DS_READ_I8 => (SignedByte, 1, None),
            LOAD_USHORT | STORE_SHORT | DS_READ_U16 | DS_WRITE_B16 => (Short, 2, None),
            LOAD_SSHORT | DS_READ_I16 => (SignedShort, 2, None),
            LOAD_DWORD | STORE_DWORD | DS_READ_B32 | DS_WRITE_B32 => (Dword, 4, None),
            LOAD_DWORDX2 | STORE_DWORDX2 | DS_READ_B64 | DS_WRITE_B64 => (Dword, 8, None),
            LOAD_DWORDX3 | STORE_DWORDX3 | DS_READ_B96 | DS_WRITE_B96 => (Dword, 12, None),
            LOAD_DWORDX4 | STORE_DWORDX4 | DS_READ_B128 | DS_WRITE_B128 => (Dword, 16, None),
            DS_READ2_B32 | DS_WRITE2_B32 => (Dword, 4, Some(4)),
            DS_READ2ST64_B32 | DS_WRITE2ST64_B32 => (Dword, 4, Some(256)),
            DS_READ2_B64 | DS_WRITE2_B64 => (Dword, 8, Some(8)),
            DS_READ2ST64_B64 | DS_WRITE2ST64_B64 => (Dword, 8, Some(512)),
            _ => return None,
        };
        let writes = instruction.row().is(Trait::Writes);
        let offsets = [0, 8].map(|shift| (instruction[Field::Offset] >> shift & 255) * unit.unwrap_or(0));
        let (start, result) = (offsets[0].min(offsets[1]), instruction.result());
        let registers = if writes { data } else { result.as_slice() }.iter().flat_map(|operand| operand.registers());
        let dwords = offsets.into_iter().flat_map(|offset| (offset - start..offset - start + count).step_by(4));
        let parts = dwords.zip(registers.map(|code| code as u16)).collect();
        let layout = Layout { element, writes, count, start, extent: offsets[0].abs_diff(offsets[1]) + count, parts };
        (instruction[Field::Idxen] == 0).then_some(layout)
    }
}

impl Wave {
    /// Gives the space that it has reached, or nothing if it has left the instruction to be run lane by lane.
    pub fn whole_transfer(
        &mut self,
        core: &mut Core,
        instruction: &Instruction,
        access: &Access,
        local_limit: u64,
    ) -> Option<Space> {
        let allowed = core.conditions.takes_shortcuts && !core.conditions.detects_races;
        let Layout { element, writes, count, start, extent, ref parts } =
            *access.layout.as_ref().filter(|_| allowed)?;
        let mut spread = match access.registers[0] {
            Some(Operand { code, dwords }) => {
                Spread::of(self.row(code), (dwords > 1).then(|| self.row(code + 1)), self.exec())
            }
            None => Spread::of(&[0; 64], None, self.exec()),
        }?;
        // Lanes 0 and 63 stand for the ends, so that an address that depends on the lane's number fails the comparison.
        let lowest = self.locate(core, instruction, access, 0, spread.ends[0]).ok()?;
        let highest = self.locate(core, instruction, access, 63, spread.ends[1]).ok()?;
        let (space, length) = (lowest.space, spread.reach + extent);
        let kept = if space == Space::Local { u32::MAX.into() } else { u64::MAX };
        let [first, last] = [lowest.address, highest.address].map(|address| address.wrapping_add(start.into()) & kept);
        let alignment = if space == Space::Local { count.next_power_of_two() } else { count.min(4) };
        let is_plain = highest.space == space
            && first.checked_add(spread.reach.into()) == Some(last)
            && lowest.room.min(highest.room) >= extent.into()
            && (first as u32 | spread.bits) & (alignment - 1) == 0;
        let end = first.checked_add(length.into()).filter(|_| is_plain)?;
        let (bytes, scale) = match space {
            Space::Global if !core.caches.exist() => (core.global.span(first, length, writes)?, 1),
            Space::Local if end <= local_limit && !(writes && core.caches.exist()) && self.late_local.is_empty() => {
                (core.local.get_mut(first as usize..end as usize)?, 1)
            }
            Space::Private if end <= core.private_bytes.next_multiple_of(4).into() => {
                // Each dword of a lane lies in another row.
                for (distance, lane) in spread.distances.iter_mut().zip(0..) {
                    let own = first as u32 + *distance;
                    *distance = own / 4 * 256 + own % 4 + 4 * lane;
                }
                (&mut self.scratch[..], 64)
            }
            _ => return None,
        };
        let parts_in_rows =
            parts.iter().map(|&(offset, code)| (scale * offset as usize, usize::from(code - FIRST_VGPR)));
        if !writes {
            parts_in_rows.for_each(|(offset, row)| spread.load(element, &bytes[offset..], &mut self.vgprs[row]));
            return Some(space);
        }
        let rows: SmallVec<[_; 4]> = parts_in_rows.map(|(offset, row)| (offset, &self.vgprs[row])).collect();
        spread.store(element, bytes, &rows);
        if space == Space::Global {
            spread.each_run(count, |distance, length| core.written.insert(first + u64::from(distance), length));
        }
        Some(space)
    }
}
