//! The instructions that act on the wave as a whole, or across its lanes.

use super::code::Decoded;
use super::counters::Kind;
use super::wave::{State, Wave};
use super::{Core, Fault, require};
use crate::isa::gcn::*;
use crate::sim::lanes_of;
use crate::sim::runtime::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::tables::{feature, gcn};

const HW_REG_MODE: u32 = 1;
const HW_REG_SH_MEM_BASES: u32 = 15;

/// The lane that `ds_swizzle_b32` reads: by a pattern for each four, or by three masks within each 32.
fn swizzled(pattern: usize, lane: usize) -> usize {
    match pattern >> 15 {
        1 => lane & !3 | pattern >> (2 * (lane & 3)) & 3,
        _ => lane & 32 | ((lane & pattern | pattern >> 5) ^ pattern >> 10) & 31,
    }
}

impl Wave {
    /// The instruction as `s_set_gpr_idx_on` changes it. M0 has the index, and from bit 12 on a bit for each operand.
    pub fn indexed(&self, core: &Core, decoded: &Decoded) -> Decoded {
        let (m0, mut instruction) = (self.sgprs[usize::from(M0)], decoded.instruction);
        for (bit, field) in (12..).zip([Field::Src0, Field::Src1, Field::Src2, Field::Dst]) {
            if m0 >> bit & 1 != 0 && instruction[field] >= FIRST_VGPR.into() {
                instruction[field] += m0 & 255;
            }
        }
        Decoded::new(instruction, core.chip, &core.descriptor)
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

    pub fn special(
        &mut self,
        core: &mut Core,
        decoded @ Decoded { instruction, sources, .. }: &Decoded,
    ) -> Result<(), Fault> {
        let scalar = |index: usize| self.scalar(instruction, sources[index], 32 * sources[index].dwords as u8);
        let lane_of =
            |lane: usize| if sources[0].is_vector() { self.row(sources[0].code)[lane].into() } else { scalar(0) };
        let (result, pc) =
            (instruction.result().unwrap_or_default(), core.kernel.base + (decoded.offset + decoded.bytes) as u64);
        let immediate = instruction[Field::Offset];
        let (register, shift, field) = (immediate & 63, immediate >> 6 & 31, u32::MAX >> (31 - (immediate >> 11 & 31)));
        match instruction.op {
            gcn::S_GETPC_B64 => self.set_scalar(result, pc),
            gcn::S_SETPC_B64 | gcn::S_SWAPPC_B64 => {
                self.state = State::Jumping(scalar(0));
                instruction.result().into_iter().for_each(|link| self.set_scalar(link, pc));
            }
            gcn::S_GETREG_B32 => {
                let has_bases = register == HW_REG_SH_MEM_BASES && core.chip.has(feature::APERTURES);
                require(has_bases || register == HW_REG_MODE, "hardware-register", "this register is not simulated")?;
                let value = if has_bases { SHARED_APERTURE | PRIVATE_APERTURE >> 16 } else { self.mode.0 };
                self.set_scalar(result, (value >> shift & field).into());
            }
            gcn::S_SETREG_B32 | gcn::S_SETREG_IMM32_B32 => {
                let value = scalar(usize::from(instruction.op == gcn::S_SETREG_IMM32_B32)) as u32;
                require(register == HW_REG_MODE, "hardware-register", "this register is not simulated")?;
                self.mode.0 = self.mode.0 & !(field << shift) | (value & field) << shift;
            }
            gcn::S_SET_GPR_IDX_ON => {
                let m0 = self.sgprs[usize::from(M0)] & !0xf0ff
                    | scalar(0) as u32 & 255
                    | (instruction[Field::Src1] & 15) << 12;
                (self.sgprs[usize::from(M0)], self.is_indexing) = (m0, true);
            }
            gcn::S_MOVRELS_B32 | gcn::S_MOVRELS_B64 | gcn::S_MOVRELD_B32 | gcn::S_MOVRELD_B64 => {
                let (mut from, mut to) = (sources[0], result);
                let moved =
                    if matches!(instruction.op, gcn::S_MOVRELS_B32 | gcn::S_MOVRELS_B64) { &mut from } else { &mut to };
                moved.code += self.sgprs[usize::from(M0)].min(256) as u16;
                let allotted = core.descriptor.sgprs().min(core.chip.sgprs.into());
                require(
                    u32::from(moved.code + moved.dwords) <= allotted,
                    "register-count",
                    "M0 points past the SGPRs",
                )?;
                self.set_scalar(to, self.scalar(instruction, from, 32 * from.dwords as u8));
            }
            gcn::DS_SWIZZLE_B32 | gcn::DS_PERMUTE_B32 | gcn::DS_BPERMUTE_B32 => self.permute(instruction, result),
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
            gcn::V_MOVRELS_B32 | gcn::V_MOVRELD_B32 => {
                let (mut from, mut to) = (sources[0], result);
                let moved = if instruction.op == gcn::V_MOVRELS_B32 { &mut from } else { &mut to };
                moved.code = moved.code.saturating_add(self.sgprs[usize::from(M0)].min(256) as u16);
                let is_allotted = moved.is_vector() && usize::from(moved.code - FIRST_VGPR) < self.vgprs.len();
                require(is_allotted, "register-count", "M0 points past the VGPRs")?;
                self.write_lanes(to, &self.lanes(instruction, from, 32));
            }
            gcn::WBINVL1 | gcn::WBINVL1_VOL => core.caches.invalidate(core.unit, false),
            _ => {}
        }
        Ok(())
    }
}
