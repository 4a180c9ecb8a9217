//! Where the chip has packed arithmetic, a vector of 16-bit lanes is computed, and carried, two lanes to a dword.

use super::{Lane, Lanes, Legalizer};
use crate::ir::*;
use crate::spec::OpCode;
use crate::tables::generic::*;
use crate::tables::{amdil, feature};

const PACKED: [(OpCode, OpCode); 20] = [
    (FADD, amdil::ADD_HALVES),
    (FSUB, amdil::ADD_HALVES),
    (FMUL, amdil::MUL_HALVES),
    (FMA, amdil::FMA_HALVES),
    (FMIN, amdil::FMIN_HALVES),
    (FMAX, amdil::FMAX_HALVES),
    (ADD, amdil::IADD_HALVES),
    (SUB, amdil::ISUB_HALVES),
    (MUL, amdil::IMUL_HALVES),
    (SMIN, amdil::SMIN_HALVES),
    (SMAX, amdil::SMAX_HALVES),
    (UMIN, amdil::UMIN_HALVES),
    (UMAX, amdil::UMAX_HALVES),
    (UADD_SAT, amdil::UADD_SAT_HALVES),
    (USUB_SAT, amdil::USUB_SAT_HALVES),
    (SADD_SAT, amdil::SADD_SAT_HALVES),
    (SSUB_SAT, amdil::SSUB_SAT_HALVES),
    (SHL, amdil::SHL_HALVES),
    (LSHR, amdil::LSHR_HALVES),
    (ASHR, amdil::ASHR_HALVES),
];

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
            _ => PACKED.iter().find(|&&(plain, _)| plain == op.code && self.packs(ty))?.1,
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
