//! Several numbers in one dword, and the sums and products that give two.

use super::function::Body;
use crate::error::Result;
use crate::ir::{Type, Value};
use crate::tables::amdil;
use crate::tables::generic::*;
use rspirv::spirv::{GlslStd450Op as Std, Op, Word};

impl Body<'_, '_> {
    /// Nothing for any other instruction.
    pub fn packing(&mut self, op: Std, operand: &[Value]) -> Option<Vec<Value>> {
        let (code, bits) = match op {
            Std::PackUnorm4x8 => (TO_UNORM, 8),
            Std::PackUnorm2x16 => (TO_UNORM, 16),
            Std::PackSnorm4x8 => (TO_SNORM, 8),
            Std::PackSnorm2x16 => (TO_SNORM, 16),
            Std::PackHalf2x16 => (amdil::F32_TO_F16, 16),
            Std::UnpackUnorm4x8 => (FROM_UNORM, 8),
            Std::UnpackUnorm2x16 => (FROM_UNORM, 16),
            Std::UnpackSnorm4x8 => (FROM_SNORM, 8),
            Std::UnpackSnorm2x16 => (FROM_SNORM, 16),
            Std::UnpackHalf2x16 => (amdil::F16_TO_F32, 16),
            _ => return None,
        };
        let (width, count) = (self.f.int32(bits), code.row().operands.len());
        let offsets = Vec::from_iter((0..32).step_by(bits as usize).map(|offset| self.f.int32(offset)));
        let mut b = self.b();
        if matches!(code, TO_UNORM | TO_SNORM | amdil::F32_TO_F16) {
            let zero = offsets[0];
            let insert = |packed: Value, (&number, &offset): (&Value, &Value)| {
                let field = b.value(code, &[number, width][..count], Type::I32);
                b.value(INSERT_FIELD, &[packed, field, offset, width], Type::I32)
            };
            return Some(vec![operand.iter().zip(&offsets).fold(zero, insert)]);
        }
        let &packed = operand.first()?;
        let extract = |&offset: &Value| {
            let operands = if count == 1 { vec![b.binary(LSHR, packed, offset)] } else { vec![packed, offset, width] };
            b.value(code, &operands, Type::F32)
        };
        Some(offsets.iter().map(extract).collect())
    }

    /// The low parts, then the high ones. Nothing for any other instruction.
    pub fn with_high_part(&mut self, op: Op, operands: &[Word], types: &[Type]) -> Result<Option<Vec<Value>>> {
        let codes = match op {
            Op::IAddCarry => [ADD, amdil::CARRY],
            Op::ISubBorrow => [SUB, amdil::BORROW],
            Op::UMulExtended => [MUL, UMULH],
            Op::SMulExtended => [MUL, SMULH],
            _ => return Ok(None),
        };
        let low = self.map_ids(codes[0], operands, types)?;
        let high = match operands {
            &[a, b] if types[0] != Type::I32 && matches!(op, Op::IAddCarry | Op::ISubBorrow) => {
                let flags =
                    self.map_ids(if op == Op::IAddCarry { UADD_OVERFLOWS } else { ULT }, &[a, b], &[Type::I1])?;
                self.map(ZEXT, &[&flags], types[0])
            }
            _ => self.map_ids(codes[1], operands, types)?,
        };
        Ok(Some([low, high].concat()))
    }

    /// The dot products of integers. A scalar stands for its four bytes. Nothing for any other instruction.
    pub fn integer_dot(&mut self, op: Op, operands: &[Word], types: &[Type]) -> Result<Option<Vec<Value>>> {
        let (extensions, last) = match op {
            Op::SDot | Op::SDotAccSat => ([SEXT, SEXT], SADD_SAT),
            Op::UDot | Op::UDotAccSat => ([ZEXT, ZEXT], UADD_SAT),
            Op::SUDot | Op::SUDotAccSat => ([SEXT, ZEXT], SADD_SAT),
            _ => return Ok(None),
        };
        let (&[a, b, ref addend @ ..], &[ty]) = (operands, types) else { return Err(super::malformed(self.loc)) };
        let mut factors = Vec::new();
        for (id, extension) in [a, b].into_iter().zip(extensions) {
            let given = self.data(id)?;
            let parts =
                if given.len() == 1 { self.reinterpreted(&given, &[Type::I8; 4]).unwrap_or(given) } else { given };
            factors.push(Vec::from_iter(parts.into_iter().map(|part| self.resized(part, ty.bits, extension))));
        }
        let products = self.map(MUL, &[&factors[0], &factors[1]], ty);
        let mut sum = products.into_iter().reduce(|sum, product| self.b().binary(ADD, sum, product));
        for &id in addend {
            let addend = self.scalar(id)?;
            sum = sum.map(|sum| self.b().binary(last, sum, addend));
        }
        Ok(Some(Vec::from_iter(sum)))
    }
}
