//! A `bfloat` is kept as its 16 bits, and computed as an f32.

use super::calls::Argument;
use super::function::{FunctionReader, Parts};
use super::types::Ty;
use crate::error::Result;
use crate::ir::*;
use crate::tables::generic::*;

impl FunctionReader<'_, '_, '_> {
    /// A value of any type, with a `bfloat` as the float that it is.
    #[inline]
    pub fn widened(&mut self, value: Value, ty: Ty) -> Value {
        let Ty::Bfloat(shape) = ty else { return value };
        let wide = self.b.resize(value, 32, ZEXT);
        let raised = self.b.with_constant(SHL, wide, 16);
        self.b.bitcast(raised, shape.with_element(Type::F32))
    }

    /// What has been computed for a value of this type.
    #[inline]
    pub fn rounded(&mut self, mut value: Value, ty: Ty) -> Value {
        let Ty::Bfloat(shape) = ty else { return value };
        value = match self.b.f.ty(value).bits {
            64 => self.b.value(TO_ODD_FLOAT, &[value], shape.with_element(Type::F32)),
            _ => self.converted(value, 32),
        };
        let bits = self.b.bitcast(value, shape.with_element(Type::I32));
        self.b.value(TO_BFLOAT, &[bits], shape)
    }

    /// An integer of over 24 bits would be rounded twice. So the bits that an f32 would lose are first gathered in one.
    pub fn bfloat_of_integer(&mut self, value: Value, is_signed: bool, to: Ty) -> Value {
        let ty = self.b.f.ty(value);
        let mut size = if is_signed { self.b.value(ABS, &[value], ty) } else { value };
        if ty.bits > 24 {
            let (zeros, spare) = (self.b.value(CTLZ, &[size], ty), self.b.splat_constant(ty, u128::from(ty.bits) - 24));
            let (lost, one) = (self.b.binary(USUB_SAT, spare, zeros), self.b.splat_constant(ty, 1));
            let unit = self.b.binary(SHL, one, lost);
            let below = self.b.binary(SUB, unit, one);
            let rest = self.b.binary(AND, size, below);
            let carried = self.b.binary(ADD, rest, below);
            let (odd, above) = (self.b.binary(OR, size, carried), self.b.value(NOT, &[below], ty));
            size = self.b.binary(AND, odd, above);
        }
        let mut float = self.b.value(UITOFP, &[size], ty.with_element(Type::F32));
        if is_signed {
            let (is_negative, negated) =
                (self.b.compare_constant(SLT, value, 0), self.b.value(FNEG, &[float], self.b.f.ty(float)));
            float = self.b.select(is_negative, negated, float);
        }
        self.rounded(float, to)
    }

    /// An intrinsic that does arithmetic. `fabs` and `copysign` keep the other bits, even of a NaN.
    pub fn on_bfloats<'y>(
        &mut self,
        name: &str,
        arguments: &[Argument<'y>],
        result: Ty<'y>,
        flags: Flags,
    ) -> Result<Option<Parts>> {
        let as_float =
            |ty: Ty<'y>| if let Ty::Bfloat(shape) = ty { Ty::Number(shape.with_element(Type::F32)) } else { ty };
        let widen = |argument: &Argument<'y>| {
            let parts = argument.parts.iter().map(|&part| self.widened(part, argument.ty)).collect();
            Argument { ty: as_float(argument.ty), parts, passing: Default::default() }
        };
        let wide = Vec::from_iter(arguments.iter().map(widen));
        let Some(mut parts) = self.intrinsic(name, &wide, as_float(result), flags)? else { return Ok(None) };
        for (index, part) in parts.iter_mut().enumerate() {
            let ty = if matches!(result, Ty::Struct(_)) {
                result.member(index as u64).map_or(result, |(ty, _)| ty)
            } else {
                result
            };
            *part = match (name, ty) {
                ("fabs" | "copysign", Ty::Bfloat(shape)) => {
                    let bits = self.b.bitcast(*part, shape.with_element(Type::I32));
                    let high = self.b.with_constant(LSHR, bits, 16);
                    self.b.resize(high, 16, ZEXT)
                }
                _ => self.rounded(*part, ty),
            };
        }
        Ok(Some(parts))
    }
}
