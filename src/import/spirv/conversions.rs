//! The widths other than 32 bits: conversions, rounding modes, and the formulas that only 32 bits have.

use super::function::Body;
use super::malformed;
use crate::error::Result;
use crate::ir::{Type, Value};
use crate::spec::{OpCode, sign_bit};
use crate::tables::{amdil, generic::*};
use rspirv::spirv::{Op, Word};

const TOWARD_ZERO: u32 = 3;
const FOR_DOUBLES: [(OpCode, OpCode); 9] = [
    (IS_INFINITE, IS_INFINITE_64),
    (SSG, SSG_64),
    (FRACTIONAL, FRACTIONAL_64),
    (INVERSE_SQRT, INVERSE_SQRT_64),
    (FMOD, FMOD_64),
    (FREM, FREM_64),
    (MIX, MIX_64),
    (STEP, STEP_64),
    (SMOOTHSTEP, SMOOTHSTEP_64),
];

impl Body<'_, '_> {
    pub fn resized(&mut self, value: Value, bits: u8, extension: OpCode) -> Value {
        match self.f.as_constant(value) {
            Some(constant) if extension == ZEXT => self.f.constant(Type::int(bits), constant),
            _ => self.b().resize(value, bits, extension),
        }
    }

    /// The same bits as other scalars, the lowest first. Nothing if their number differs.
    pub fn reinterpreted(&mut self, values: &[Value], types: &[Type]) -> Option<Vec<Value>> {
        let shaped = |scalar: Type, count: usize| if count > 1 { scalar.vector(count) } else { scalar };
        let (from, to) = (shaped(self.f.ty(*values.first()?), values.len()), shaped(*types.first()?, types.len()));
        let mut b = self.b();
        (from.total_bits() == to.total_bits() && values.len().max(types.len()) <= 16).then(|| {
            if values.len() == types.len() {
                return values.iter().map(|&value| b.bitcast(value, to.scalar())).collect();
            }
            let whole = if from.is_vector() { b.value(BUILD, values, from) } else { values[0] };
            let cast = b.bitcast(whole, to);
            if to.is_vector() { (0..types.len()).map(|lane| b.extract(cast, lane)).collect() } else { vec![cast] }
        })
    }

    /// As for `generic.fma_rounded`.
    fn rounding_of(&self, ty: Type) -> u32 {
        self.rounding.unwrap_or(if self.declarations.truncated_widths.contains(&ty.bits) { TOWARD_ZERO } else { 0 })
    }

    fn float_as(&mut self, value: Value, ty: Type) -> Value {
        let (from, rounding) = (self.f.ty(value), self.rounding_of(ty));
        if rounding == 0 || from.bits <= ty.bits {
            return if from == ty { value } else { self.b().value(FCONVERT, &[value], ty) };
        }
        let rounding = self.f.int32(rounding);
        self.b().value(FCONVERT_ROUNDED, &[value, rounding], ty)
    }

    /// Nothing for any other instruction.
    pub fn conversion(&mut self, op: Op, words: &[Word], types: &[Type]) -> Result<Option<Vec<Value>>> {
        let (&[operand], Some(&ty)) = (words, types.first()) else { return Ok(None) };
        let convert: fn(&mut Self, Value, Type) -> Value = match op {
            Op::Bitcast => {
                return self.data(operand).and_then(|values| {
                    self.reinterpreted(&values, types).map(Some).ok_or_else(|| malformed(self.loc))
                });
            }
            Op::UConvert | Op::ConvertPtrToU | Op::ConvertUToPtr => {
                |this, value, ty| this.resized(value, ty.bits, ZEXT)
            }
            Op::SConvert => |this, value, ty| this.resized(value, ty.bits, SEXT),
            Op::FConvert => Self::float_as,
            Op::QuantizeToF16 => |this, value, ty| {
                let half = this.b().value(FCONVERT, &[value], Type::float(16));
                let (back, zero) = (this.b().value(FCONVERT, &[half], ty), this.f.constant(ty, 0));
                let (size, signed_zero) = (this.b().value(FABS, &[back], ty), this.b().binary(COPYSIGN, zero, value));
                let is_denormal = this.b().compare_constant(FOLT, size, 2f32.powi(-14).to_bits().into());
                this.b().select(is_denormal, signed_zero, back)
            },
            Op::ConvertSToF | Op::ConvertUToF if self.rounding_of(ty) != 0 => {
                return self.rounded_integers(op, operand, ty).map(Some);
            }
            _ => return Ok(None),
        };
        let values = self.data(operand)?;
        Ok(Some(values.into_iter().map(|value| convert(self, value, ty)).collect()))
    }

    /// A double holds each exactly.
    fn rounded_integers(&mut self, op: Op, operand: Word, ty: Type) -> Result<Vec<Value>> {
        let values = self.data(operand)?;
        let convert = |value: Value| {
            if self.f.ty(value).bits > 32 {
                return self.loc.fail("an integer of 64 bits can only be rounded to the nearest float");
            }
            let exact = self.b().value(if op == Op::ConvertSToF { SITOFP } else { UITOFP }, &[value], Type::float(64));
            Ok(self.float_as(exact, ty))
        };
        values.into_iter().map(convert).collect()
    }

    /// What stands for an op that has no such form as it is. Nothing if it has.
    pub fn adapted(&mut self, code: OpCode, operands: &[Value], ty: Type) -> Option<Value> {
        let (row, first) = (code.row(), self.f.ty(*operands.first()?));
        let is_for_dwords =
            row.type_variables == 0 && row.operands.first().is_some_and(|port| port.width.fixed() == 32);
        let is_truncated = ty.is_float && self.declarations.truncated_widths.contains(&ty.bits);
        Some(match (code, operands) {
            (FADD | FSUB | FMUL | FMULADD | FMA, &[a, b, ref addend @ ..]) if is_truncated => {
                let one = self.float_constant(1.0, ty);
                let terms = match code {
                    FADD => [a, one, b],
                    FSUB => [a, one, self.b().value(FNEG, &[b], ty)],
                    _ => [a, b, addend.first().copied().unwrap_or_else(|| self.f.constant(ty, sign_bit(ty.bits)))],
                };
                let rounding = self.f.int32(TOWARD_ZERO);
                self.b().value(FMA_ROUNDED, &[&terms[..], &[rounding]].concat(), ty)
            }
            (FMULADD, _) if self.declarations.stage.is_none() && (self.is_precise || ty.bits != 32) => {
                self.b().value(FMA, operands, ty)
            }
            (FCLAMP, &[value, low, high]) if self.declarations.stage.is_none() => {
                let raised = self.apply(FMAX, &[value, low], ty);
                self.apply(FMIN, &[raised, high], ty)
            }
            (SHL | LSHR | ASHR | LDEXP, &[value, count])
                if self.f.ty(count).bits != (if code == LDEXP { 32 } else { ty.bits }) =>
            {
                let count =
                    if code == LDEXP { self.resized(count, 32, SEXT) } else { self.resized(count, ty.bits, ZEXT) };
                self.apply(code, &[value, count], ty)
            }
            (CTPOP, _) if first != ty => {
                let count = self.b().value(CTPOP, operands, first);
                self.resized(count, ty.bits, ZEXT)
            }
            (_, _)
                if first == Type::float(64)
                    && let Some(&(_, own)) = FOR_DOUBLES.iter().find(|(other, _)| *other == code) =>
            {
                self.b().value(own, operands, ty)
            }
            (LOWEST_BIT | HIGHEST_BIT | HIGHEST_SIGNED_BIT, &[value]) if first == Type::I64 => {
                self.wide_bit_number(code, value, ty)
            }
            _ if first.bits == 16
                && first.is_float
                && (is_for_dwords || matches!(code, amdil::MANTISSA | amdil::EXPONENT)) =>
            {
                let wide = Vec::from_iter(operands.iter().map(|&operand| self.float_as(operand, Type::F32)));
                let result = self.apply(code, &wide, if ty.is_float { Type::F32 } else { ty });
                if ty.is_float { self.float_as(result, ty) } else { result }
            }
            _ if is_for_dwords
                && !first.is_float
                && operands.iter().any(|&operand| self.f.ty(operand).bits < 32)
                && first.bits <= 32 =>
            {
                let extension = if matches!(code, SIGNED_FIELD | HIGHEST_SIGNED_BIT) { SEXT } else { ZEXT };
                let wide = Vec::from_iter(operands.iter().map(|&operand| self.resized(operand, 32, extension)));
                let result = self.b().value(code, &wide, Type::I32);
                self.resized(result, ty.bits, SEXT)
            }
            _ => return None,
        })
    }

    fn wide_bit_number(&mut self, code: OpCode, mut value: Value, ty: Type) -> Value {
        let mut b = self.b();
        if code == HIGHEST_SIGNED_BIT {
            let sign = b.with_constant(ASHR, value, 63);
            value = b.binary(XOR, value, sign);
        }
        let zeros = b.value(if code == LOWEST_BIT { CTTZ } else { CTLZ }, &[value], Type::I64);
        let number = b.with_constant(XOR, zeros, if code == LOWEST_BIT { 0 } else { 63 });
        let (is_zero, none) = (b.compare_constant(EQ, value, 0), b.f.constant(Type::I64, u128::MAX));
        let found = b.select(is_zero, none, number);
        b.resize(found, ty.bits, SEXT)
    }

    pub fn float_constant(&mut self, number: f32, ty: Type) -> Value {
        let bits = match ty.bits {
            16 => half::f16::from_f32(number).to_bits().into(),
            32 => number.to_bits().into(),
            _ => f64::from(number).to_bits().into(),
        };
        self.f.constant(ty, bits)
    }
}
