//! Rounding modes. The IR has no mode that changes, so each op that obeys one is given its rounding as an operand.
//!
//! LLVM lets only constrained intrinsics see the mode. It is followed within a block, and must be back to nearest
//! wherever control leaves one, which is how ROCm's libraries use it.

use super::function::{FunctionReader, Parts};
use crate::error::Result;
use crate::ir::{Flags, Type, Value};
use crate::spec::{Rounding, sign_bit};
use crate::tables::generic::*;

const MODE_REGISTER: u32 = 1;

impl FunctionReader<'_, '_, '_> {
    pub fn require_nearest_rounding(&self) -> Result<()> {
        match self.rounding == [Rounding::Nearest; 2] {
            true => Ok(()),
            false => self.b.loc.fail("the rounding mode must be back to nearest before a branch, a call or a return"),
        }
    }

    /// `llvm.amdgcn.s.setreg`.
    pub fn set_register(&mut self, values: &[Value]) -> Result<Parts> {
        let constants = Vec::from_iter(values.iter().filter_map(|&value| self.b.f.as_constant(value)));
        let field = |place: u32| (place & 63, place >> 6 & 31, (place >> 11 & 31) + 1);
        match constants[..] {
            [place, value]
                if let (MODE_REGISTER, first, width) = field(place as u32)
                    && first + width <= 4 =>
            {
                let (old, mask) =
                    (self.rounding[0] as u32 | (self.rounding[1] as u32) << 2, ((1 << width) - 1) << first);
                let new = old & !mask | (value as u32) << first & mask;
                self.rounding = [new, new >> 2].map(Rounding::from_bits);
                Ok(Parts::new())
            }
            _ => self.b.loc.fail("'s.setreg' can only set the rounding mode, and to a constant"),
        }
    }

    /// What follows `llvm.experimental.constrained.`. No exception is ever enabled.
    pub fn constrained(&mut self, name: &str, values: &[Value], ty: Type, flags: Flags) -> Option<Value> {
        let code = super::instructions::generic_op("", name, &[FADD, FSUB, FMUL, FDIV, FMA, FMULADD, SQRT])?;
        let (rounding, values) = (self.rounding[usize::from(ty.bits != 32)], values.get(..code.row().operands.len())?);
        if rounding == Rounding::Nearest {
            return Some(self.flagged(code, values, ty, flags));
        }
        let one = self.b.f.constant(ty.scalar(), super::constants::number("1.0", ty.scalar())?);
        // The zero that changes no sum, not even of zeros.
        let zero = self.b.f.constant(ty.scalar(), if rounding == Rounding::Down { 0 } else { sign_bit(ty.bits) });
        let [a, b, c] = match (code, values) {
            _ if ty.is_vector() => return None,
            (FADD, &[a, b]) => [a, one, b],
            (FSUB, &[a, b]) => [a, one, self.b.value(FNEG, &[b], ty)],
            (FMUL, &[a, b]) => [a, b, zero],
            (FMA | FMULADD, &[a, b, c]) => [a, b, c],
            _ => return None,
        };
        let rounding = self.b.f.int32(rounding as u32);
        Some(self.b.value(FMA_ROUNDED, &[a, b, c, rounding], ty))
    }
}
