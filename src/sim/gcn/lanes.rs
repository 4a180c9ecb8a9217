//! The instructions that work across lanes. They are written by hand, so that a run tests the meanings of their rows.

use super::code::Decoded;
use super::counters::Kind;
use super::wave::Wave;
use super::{Core, Fault, not_modelled, require};
use crate::isa::gcn::*;
use crate::sim::rows::lanes_of;
use crate::tables::gcn;

/// From here on gfx9 has patterns that rotate, or serve an FFT.
const OTHER_SWIZZLES: u32 = 0xc000;

/// The lane that `ds_swizzle_b32` reads: by a pattern for each four, or by three masks within each 32.
fn swizzled(pattern: usize, lane: usize) -> usize {
    match pattern >> 15 {
        1 => lane & !3 | pattern >> (2 * (lane & 3)) & 3,
        _ => lane & 32 | ((lane & pattern | pattern >> 5) ^ pattern >> 10) & 31,
    }
}

impl Wave {
    /// The active lane that DPP reads for this one. A row has 16 lanes.
    pub fn dpp_source(&self, instruction: &Instruction, lane: usize) -> Option<usize> {
        let (pattern, row, column) = (instruction[Field::Dpp] as usize & 0x1ff, lane & 48, lane % 16);
        let from = match (pattern, pattern % 16) {
            (..0x100, _) => Some(swizzled(0x8000 | pattern, lane)),
            (..0x110, count) => (column + count < 16).then_some(lane + count),
            (..0x120, count) => column.checked_sub(count).map(|column| row + column),
            (..0x130, count) => Some(row + (column + 16 - count) % 16),
            (0x130, _) => (lane < 63).then_some(lane + 1),
            (0x134, _) => Some((lane + 1) % 64),
            (0x138, _) => lane.checked_sub(1),
            (0x13c, _) => Some((lane + 63) % 64),
            (0x140, _) => Some(row + 15 - column),
            (0x141, _) => Some((lane & 56) + 7 - lane % 8),
            (0x142, _) => row.checked_sub(1),
            _ => (lane >= 32).then_some(31),
        };
        from.filter(|from| self.exec() >> from & 1 != 0)
    }

    /// The lanes that a VALU instruction writes.
    #[inline]
    pub fn enabled_lanes(&self, instruction: &Instruction) -> u64 {
        if !instruction.is_dpp {
            return self.exec();
        }
        let control = instruction[Field::Dpp];
        let is_enabled = |&lane: &usize| {
            let (bank, row) = (control >> (16 + lane / 4 % 4), control >> (20 + lane / 16));
            bank & row & 1 != 0 && (control & BOUND_CTRL != 0 || self.dpp_source(instruction, lane).is_some())
        };
        lanes_of(self.exec()).filter(is_enabled).map(|lane| 1 << lane).sum()
    }

    /// These use the crossbar of local memory, and none of its contents. A lane that is not active gives 0.
    fn permute(&mut self, instruction: &Instruction, result: Operand) {
        let (exec, offset, first) =
            (self.exec(), instruction[Field::Offset], *self.row(instruction[Field::Address] as u16));
        let data = instruction.data().first().map_or(first, |data| *self.row(data.code));
        let (named, mut values) = (|lane: usize| first[lane].wrapping_add(offset) as usize / 4 % 64, [0; 64]);
        for lane in lanes_of(exec) {
            let (from, to) = match instruction.op {
                gcn::DS_PERMUTE_B32 => (lane, named(lane)),
                gcn::DS_BPERMUTE_B32 => (named(lane), lane),
                _ => (swizzled(offset as usize, lane), lane),
            };
            values[to] = if exec >> from & 1 != 0 { data[from].into() } else { 0 };
        }
        self.write_lanes(result, &values);
        self.counters.issue(Kind::Lds, result);
    }

    pub fn across_lanes(&mut self, Decoded { instruction, sources, .. }: &Decoded) -> Result<(), Fault> {
        let scalar = |index: usize| self.scalar(instruction, sources[index], 32);
        let lane_of =
            |lane: usize| if sources[0].is_vector() { self.row(sources[0].code)[lane].into() } else { scalar(0) };
        let result = instruction.result().unwrap_or_default();
        match instruction.op {
            gcn::DS_SWIZZLE_B32 if instruction[Field::Offset] >= OTHER_SWIZZLES => return not_modelled(),
            gcn::V_READFIRSTLANE_B32 => self.set_scalar(result, lane_of(self.exec().trailing_zeros() as usize % 64)),
            gcn::V_READLANE_B32 => self.set_scalar(result, lane_of(scalar(1) as usize % 64)),
            gcn::V_WRITELANE_B32 => {
                let (value, lane) = (scalar(0) as u32, scalar(1) as usize % 64);
                self.row_mut(result.code)[lane] = value;
            }
            gcn::V_MBCNT_LO_U32_B32 | gcn::V_MBCNT_HI_U32_B32 => {
                let half = if instruction.op == gcn::V_MBCNT_HI_U32_B32 { 32 } else { 0 };
                let [masks, counts] = [0, 1].map(|index| self.lanes(instruction, sources[index], 32));
                self.write_lanes(
                    result,
                    &std::array::from_fn(|lane| {
                        counts[lane] + u64::from((masks[lane] << half & !(u64::MAX << lane)).count_ones())
                    }),
                );
            }
            _ => self.permute(instruction, result),
        }
        Ok(())
    }

    /// Adds the number of active lanes to a counter in local memory, or takes it away.
    pub fn count_lanes(&mut self, core: &mut Core, instruction: &Instruction, result: Operand) -> Result<(), Fault> {
        if instruction[Field::Gds] != 0 {
            return not_modelled();
        }
        self.settle_local(core);
        let address = ((self.sgprs[usize::from(M0)] & 0xffff) + instruction[Field::Offset]) as usize;
        let Some(counter) = core.local.get_mut(address..).and_then(|rest| rest.first_chunk_mut()) else {
            return require(false, "out-of-bounds", "the counter is outside local memory");
        };
        let (old, count) = (u32::from_le_bytes(*counter), self.exec().count_ones() as i32);
        *counter = old.wrapping_add_signed(if instruction.op == gcn::DS_APPEND { count } else { -count }).to_le_bytes();
        self.write_lanes(result, &[old.into(); 64]);
        self.counters.issue(Kind::Lds, result);
        Ok(())
    }
}

pub fn crosses_lanes(instruction: &Instruction) -> bool {
    matches!(
        instruction.op,
        gcn::DS_SWIZZLE_B32
            | gcn::DS_PERMUTE_B32
            | gcn::DS_BPERMUTE_B32
            | gcn::V_READFIRSTLANE_B32
            | gcn::V_READLANE_B32
            | gcn::V_WRITELANE_B32
            | gcn::V_MBCNT_LO_U32_B32
            | gcn::V_MBCNT_HI_U32_B32
    )
}
