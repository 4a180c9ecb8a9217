//! Where a lane's access goes, in each encoding.

use super::wave::{SCRATCH_FORMAT, SWIZZLE, Wave};
use super::whole_transfer::Layout;
use super::{Core, Fault, SCRATCH_ADDRESS, require};
use crate::isa::gcn::{Field::*, *};
use crate::sim::runtime::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::spec::{Space, Trait};
use crate::tables::feature;

/// In a descriptor's last dword: the lane's number is added to the index.
const ADD_TID: u32 = 1 << 23;

/// A private address counts from the start of the lane's own memory.
pub struct Located {
    pub space: Space,
    pub address: u64,
    /// How many bytes from there on pass a buffer's range check.
    pub room: u64,
}

/// What is known of a memory instruction before it runs.
pub struct Access {
    /// As `Instruction::address` has them.
    pub registers: [Option<Operand>; 3],
    pub data: Operands,
    /// The op takes the two bytes of the offset as operands.
    splits_offset: bool,
    pub layout: Option<Layout>,
}

impl Access {
    pub fn of(instruction: &Instruction) -> Access {
        let (data, splits_offset) = (instruction.data(), instruction.row().operands.iter().any(|port| port.immediate));
        Access { registers: instruction.address(), layout: Layout::of(instruction, &data), data, splits_offset }
    }
}

impl Wave {
    /// `vector` is what the lane has in the VGPRs of the address.
    #[inline]
    pub fn locate(
        &self,
        core: &Core,
        instruction: &Instruction,
        access: &Access,
        lane: usize,
        vector: u64,
    ) -> Result<Located, Fault> {
        let ([_, base, _], row, offset) = (access.registers, instruction.row(), instruction[Offset] as i32 as u64);
        let base = base.map_or(0, |base| self.scalar(instruction, base, 64));
        let (space, address) = match (instruction.encoding, (vector >> 32) as u32) {
            (Encoding::Mubuf, _) => return self.in_buffer(core, instruction, access, lane, vector),
            (Encoding::Ds, _) => {
                require(
                    offset == 0 || vector < 1 << 31 || !core.chip.has(feature::LDS_SIGN_BUG),
                    "lds-offset",
                    "gfx6 cannot add an offset to a negative base",
                )?;
                let start = if row.reads.is_empty() { vector } else { (self.sgprs[usize::from(M0)] & 0xffff).into() };
                (Space::Local, start + if access.splits_offset { 0 } else { offset })
            }
            (Encoding::Flat, SHARED_APERTURE) => (Space::Local, vector + offset),
            (Encoding::Flat, PRIVATE_APERTURE) | (Encoding::Scratch, _) => {
                let expected = match core.chip.has(feature::SCRATCH_ADDRESS) {
                    true => SCRATCH_ADDRESS + u64::from(self.scratch_offset),
                    false => u64::from(self.scratch_offset >> 8) << 32 | u64::from(core.private_bytes),
                };
                let is_set_up = self.pair(flat_scratch(core.chip)) == expected;
                require(is_set_up, "flat-scratch", "FLAT_SCRATCH is not set up for this wave")?;
                (Space::Private, ((vector & 0xffff_ffff) + base).wrapping_add(offset))
            }
            _ => (Space::Global, base.wrapping_add(vector).wrapping_add(offset)),
        };
        Ok(Located { space, address, room: u64::MAX })
    }

    fn in_buffer(
        &self,
        core: &Core,
        instruction: &Instruction,
        access: &Access,
        lane: usize,
        vector: u64,
    ) -> Result<Located, Fault> {
        let ([_, base, scalar], row) = (access.registers, instruction.row());
        let first = base.unwrap_or_default().code;
        let (start, [records, format]) = (self.pair(first), [2, 3].map(|dword| self.sgprs[usize::from(first + dword)]));
        let (scalar, offset) =
            (self.scalar(instruction, scalar.unwrap_or_default(), 32), u64::from(instruction[Offset]));
        let origin = (start & 0xffff_ffff_ffff) + scalar;
        if (start >> 32) as u32 & SWIZZLE != 0 {
            // A scalar offset moves all lanes by whole rows, as a stack pointer does.
            let rows = origin.wrapping_sub(SCRATCH_ADDRESS + u64::from(self.scratch_offset));
            require(
                format == SCRATCH_FORMAT && rows < 1 << 32 && rows.is_multiple_of(256) && instruction[Idxen] == 0,
                "scratch",
                "this is not the wave's scratch memory",
            )?;
            require(
                core.chip.has(feature::GLOBAL) || vector < 1 << 31,
                "scratch",
                "before gfx9 a negative address is out of range, whatever its offset",
            )?;
            let address = rows / 64 + ((vector + offset) & 0xffff_ffff);
            return Ok(Located { space: Space::Private, address, room: u64::MAX });
        }
        require(format >> 15 & 15 != 0, "resource", "a buffer has a format that is not INVALID")?;
        let (index, vector) = if instruction[Idxen] != 0 { (vector & 0xffff_ffff, vector >> 32) } else { (0, vector) };
        let (index, stride) = (index + if format & ADD_TID != 0 { lane as u64 } else { 0 }, start >> 48 & 0x3fff);
        let is_atomic = row.is(Trait::Reads) && row.is(Trait::Writes);
        require(
            !is_atomic || (start | scalar | vector | offset).is_multiple_of(4),
            "alignment",
            "each part of an atomic's address must be aligned",
        )?;
        let own = (index * stride).wrapping_add(vector).wrapping_add(offset);
        // With a stride the records are counted as such, except on gfx8, which counts bytes.
        let counts_bytes = core.chip.has(feature::GCN3_ENCODING) && !core.chip.has(feature::GLOBAL);
        let room = match instruction[Addr64] {
            0 if stride == 0 || counts_bytes || instruction[Idxen] == 0 => u64::from(records).saturating_sub(own),
            0 if index >= records.into() => 0,
            _ => u64::MAX,
        };
        Ok(Located { space: Space::Global, address: origin.wrapping_add(own), room })
    }
}
