//! Where the chip has packed arithmetic, a vector of 16-bit lanes is computed, and carried, two lanes to a dword.

use super::{Lane, Lanes, Legalizer};
use crate::ir::*;
use crate::tables::generic::*;
use crate::tables::{amdil, feature};

impl Legalizer<'_, '_> {
    pub(super) fn packs(&self, ty: Type) -> bool {
        ty.bits == 16 && ty.is_vector() && ty.lanes().is_multiple_of(2) && self.has(feature::PACKED)
    }

    pub(super) fn pack(&mut self, value: Value) -> Vec<Value> {
        let lanes = self.lanes_of(value);
        lanes.chunks(2).map(|pair| self.b.value(amdil::HALVES, &[pair[0].low, pair[1].low], Type::I32)).collect()
    }

    pub(super) fn unpack(&mut self, dwords: &[Value]) -> Lanes {
        dwords.iter().flat_map(|&dword| [dword, self.b.with_constant(LSHR, dword, 16)]).map(Lane::from).collect()
    }

    pub(super) fn packed(&mut self, op: &Op) -> Option<Lanes> {
        let ty = self.b.f.ty(op.result());
        // These treat all bits alike, so a dword is as good as two lanes.
        let code = match op.code {
            AND | OR | XOR if self.packs(ty) => op.code,
            code => if code == FSUB { FADD } else { code }.row().packed.filter(|_| self.packs(ty))?,
        };
        let mut operands = Vec::from_iter(op.operands.iter().map(|&operand| self.pack(operand)));
        for dword in operands[1].iter_mut().filter(|_| op.code == FSUB) {
            *dword = self.b.with_constant(XOR, *dword, 0x8000_8000);
        }
        let dword =
            |at: usize| self.b.value(code, &Vec::from_iter(operands.iter().map(|dwords| dwords[at])), Type::I32);
        let dwords = Vec::from_iter((0..operands[0].len()).map(dword));
        Some(self.unpack(&dwords))
    }
}
