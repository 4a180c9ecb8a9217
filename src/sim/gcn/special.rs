//! The instructions that act on the wave as a whole.

use super::code::Decoded;
use super::counters::Kind;
use super::wave::{State, Wave};
use super::{Core, Fault, not_modelled, require};
use crate::isa::gcn::*;
use crate::sim::runtime::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::tables::{feature, gcn};

const HW_REG_MODE: u32 = 1;
const HW_REG_TRAPSTS: u32 = 3;
const HW_REG_HW_ID: u32 = 4;
const HW_REG_SH_MEM_BASES: u32 = 15;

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

    pub fn special(
        &mut self,
        core: &mut Core,
        decoded @ Decoded { instruction, sources, .. }: &Decoded,
    ) -> Result<(), Fault> {
        let scalar = |index: usize| self.scalar(instruction, sources[index], 32 * sources[index].dwords as u8);
        let (result, pc) =
            (instruction.result().unwrap_or_default(), core.kernel.base + (decoded.offset + decoded.bytes) as u64);
        let (immediate, m0) = (instruction[Field::Offset], self.sgprs[usize::from(M0)]);
        let (register, shift, field) = (immediate & 63, immediate >> 6 & 31, u32::MAX >> (31 - (immediate >> 11 & 31)));
        match instruction.op {
            gcn::S_GETPC_B64 => self.set_scalar(result, pc),
            gcn::S_SETPC_B64 | gcn::S_SWAPPC_B64 => {
                self.state = State::Jumping(scalar(0));
                instruction.result().into_iter().for_each(|link| self.set_scalar(link, pc));
            }
            gcn::S_GETREG_B32 => {
                let value = match register {
                    HW_REG_MODE => self.mode.0,
                    HW_REG_TRAPSTS => 0,
                    // The wave's slot, its SIMD and its compute unit.
                    HW_REG_HW_ID => (self.actor.index / 4) | (self.actor.index % 4) << 4 | (core.unit as u32 % 16) << 8,
                    HW_REG_SH_MEM_BASES if core.chip.has(feature::APERTURES) => {
                        SHARED_APERTURE | PRIVATE_APERTURE >> 16
                    }
                    _ => return require(false, "hardware-register", "this register is not simulated"),
                };
                self.set_scalar(result, (value >> shift & field).into());
            }
            gcn::S_SETREG_B32 | gcn::S_SETREG_IMM32_B32 => {
                let value = scalar(usize::from(instruction.op == gcn::S_SETREG_IMM32_B32)) as u32;
                // No exception is ever noted, so there is none to clear.
                if register == HW_REG_TRAPSTS && value & field == 0 {
                    return Ok(());
                }
                require(register == HW_REG_MODE, "hardware-register", "this register is not simulated")?;
                self.mode.0 = self.mode.0 & !(field << shift) | (value & field) << shift;
            }
            gcn::S_SET_GPR_IDX_ON => {
                let m0 = m0 & !0xf0ff | scalar(0) as u32 & 255 | (instruction[Field::Src1] & 15) << 12;
                (self.sgprs[usize::from(M0)], self.is_indexing) = (m0, true);
            }
            gcn::S_MOVRELS_B32 | gcn::S_MOVRELS_B64 | gcn::S_MOVRELD_B32 | gcn::S_MOVRELD_B64 => {
                let (mut from, mut to) = (sources[0], result);
                let moved =
                    if matches!(instruction.op, gcn::S_MOVRELS_B32 | gcn::S_MOVRELS_B64) { &mut from } else { &mut to };
                moved.code += m0.min(256) as u16;
                let allotted = core.descriptor.sgprs().min(core.chip.sgprs.into());
                require(
                    u32::from(moved.code + moved.dwords) <= allotted,
                    "register-count",
                    "M0 points past the SGPRs",
                )?;
                self.set_scalar(to, self.scalar(instruction, from, 32 * from.dwords as u8));
            }
            gcn::S_SET_GPR_IDX_IDX => self.sgprs[usize::from(M0)] = m0 & !255 | scalar(0) as u32 & 255,
            gcn::S_CALL_B64 => {
                self.state = State::Jumping(pc.wrapping_add_signed(4 * i64::from(immediate as i16)));
                self.set_scalar(result, pc);
            }
            gcn::V_MOVRELS_B32 | gcn::V_MOVRELD_B32 | gcn::V_MOVRELSD_B32 => {
                let (mut from, mut to) = (sources[0], result);
                for (moved, fixed_in) in [(&mut from, gcn::V_MOVRELD_B32), (&mut to, gcn::V_MOVRELS_B32)] {
                    if instruction.op != fixed_in {
                        moved.code += m0.min(256) as u16;
                        let is_allotted = moved.is_vector() && usize::from(moved.code - FIRST_VGPR) < self.vgprs.len();
                        require(is_allotted, "register-count", "M0 points past the VGPRs")?;
                    }
                }
                self.write_lanes(to, &self.lanes(instruction, from, 32));
            }
            gcn::V_SWAP_B32 => {
                require(sources[0].is_vector(), "operand", "both operands are VGPRs")?;
                let [first, second] = [result, sources[0]].map(|own| self.lanes(instruction, own, 32));
                self.write_lanes(result, &second);
                self.write_lanes(sources[0], &first);
            }
            gcn::S_MEMTIME | gcn::S_MEMREALTIME => {
                // The real-time counter runs at 100 MHz.
                let cycles = core.global.clock().unwrap_or(self.counters.now);
                self.set_scalar(result, if instruction.op == gcn::S_MEMTIME { cycles } else { cycles / 10 });
                self.counters.issue(Kind::Scalar, result);
            }
            gcn::DS_APPEND | gcn::DS_CONSUME => return self.count_lanes(core, instruction, result),
            gcn::DS_GWS_INIT | gcn::DS_GWS_BARRIER => return self.synchronize_waves(core, instruction),
            gcn::S_DCACHE_INV | gcn::S_DCACHE_INV_VOL => {
                core.caches.invalidate(core.unit, true);
                core.written = Default::default();
            }
            gcn::S_DCACHE_WB | gcn::S_DCACHE_WB_VOL | gcn::V_NOP | gcn::V_CLREXCP | gcn::DS_NOP => {}
            gcn::WBINVL1 | gcn::WBINVL1_VOL | gcn::WBINVL1_SC => core.caches.invalidate(core.unit, false),
            _ => return not_modelled(),
        }
        Ok(())
    }
}
