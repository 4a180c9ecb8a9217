//! Float instructions in the modes that their meanings do not assume.

use super::code::Decoded;
use super::mode::Mode;
use super::vector::Vector;
use super::wave::Wave;
use super::{Core, Fault, require};
use crate::isa::gcn::*;
use crate::meaning::evaluate;
use crate::spec::{Class, Rounding, mask, sign_bit};
use crate::tables::{gcn, generic};

impl Wave {
    /// Sums and products can be rounded in any direction. Nothing else that rounds is simulated there.
    #[inline(never)]
    pub fn in_unusual_mode(
        &mut self,
        core: &mut Core,
        decoded @ Decoded { instruction, .. }: &Decoded,
        vector: &Vector,
    ) -> Result<(), Fault> {
        let (row, result) = (instruction.row(), instruction.result().unwrap_or_default());
        let floats = || {
            row.operands
                .iter()
                .chain(row.results.iter())
                .filter(|port| matches!(port.class, Class::Float | Class::Half))
        };
        let keeps = self.mode.0 & Mode::KEEPS_WIDE_DENORMALS == Mode::KEEPS_WIDE_DENORMALS;
        require(
            keeps || floats().all(|port| number_width(port) == 32),
            "float-mode",
            "f16 and f64 are simulated with denormals",
        )?;
        let bits = number_width(&row.results[0]);
        let rounding = self.mode.rounding(bits);
        if rounding == Rounding::Nearest || row.results[0].class == Class::Integer {
            self.vector_alu(core, decoded, vector);
            return Ok(());
        }
        let env = &mut self.env(core);
        let operands = self.operands(env, decoded, false);
        let one = evaluate(env, generic::SITOFP, [32, bits], &[1]).0;
        let (sign, zero) = (sign_bit(bits), if rounding == Rounding::Down { 0 } else { sign_bit(bits) });
        let mut values = [0; 64];
        for (lane, value) in values.iter_mut().enumerate() {
            let [a, b, c] = [0, 1, 2].map(|index| u128::from(operands[index][lane]) & mask(bits));
            let [a, b, c] = match instruction.op {
                gcn::V_ADD_F16 | gcn::V_ADD_F32 | gcn::V_ADD_F64 => [a, one, b],
                gcn::V_SUB_F16 | gcn::V_SUB_F32 => [a, one, b ^ sign],
                gcn::V_SUBREV_F16 | gcn::V_SUBREV_F32 => [b, one, a ^ sign],
                gcn::V_MUL_F16 | gcn::V_MUL_F32 | gcn::V_MUL_F64 => [a, b, zero],
                gcn::V_FMA_F16 | gcn::V_FMA_LEGACY_F16 | gcn::V_FMA_F32 | gcn::V_FMAC_F32 | gcn::V_FMA_F64 => [a, b, c],
                _ => {
                    return require(
                        false,
                        "float-mode",
                        "this instruction is simulated only where it rounds to nearest",
                    );
                }
            };
            let exact = evaluate(env, generic::FMA_ROUNDED, [bits, 0], &[a, b, c, rounding as u128]).0 as u64;
            *value = self.modified(env, instruction, exact, bits);
        }
        self.write_some_lanes(result, &self.placed(instruction, result, values), self.enabled_lanes(instruction));
        Ok(())
    }
}
