//! The arithmetic that takes a loop, or several ops.

use super::constants::number;
use super::function::{FunctionReader, Parts};
use super::types::Ty;
use crate::error::Result;
use crate::ir::*;
use crate::spec::{OpCode, mask, sign_bit};
use crate::tables::amdil;
use crate::tables::feature;
use crate::tables::generic::*;
use smallvec::smallvec;

/// The classes of NaNs and infinities, as `llvm.is.fpclass` numbers them.
const NOT_FINITE: u128 = 0x207;

impl FunctionReader<'_, '_, '_> {
    fn float(&mut self, text: &str, ty: Type) -> Value {
        self.b.splat_constant(ty, number(text, ty.scalar()).unwrap_or_default())
    }

    fn unary(&mut self, code: OpCode, value: Value) -> Value {
        self.b.value(code, &[value], self.b.f.ty(value))
    }

    /// `frem`. Each round takes away the divisor times the highest power of two that fits, which is exact.
    pub fn remainder(&mut self, a: Value, b: Value) -> Value {
        let (ty, pairs) = (self.b.f.ty(a), self.lanes(a).into_iter().zip(self.lanes(b)));
        let lane = |(a, b): (Value, Value)| {
            let [a, b] = [a, b].map(|operand| self.converted(operand, ty.bits.max(32)));
            let (wide, [size, divisor]) = (self.b.f.ty(a), [a, b].map(|operand| self.unary(FABS, operand)));
            let [zero, infinity, nan] = ["0.0", "inf", "nan"].map(|text| self.float(text, wide));
            let [is_finite, divides] = [self.b.compare(FOLT, size, infinity), self.b.compare(FOLT, zero, divisor)];
            let (is_valid, mantissa) = (self.b.binary(AND, is_finite, divides), self.unary(amdil::MANTISSA, divisor));
            let first = self.b.select(is_valid, size, nan);
            let rest = self.repeat(
                &[first],
                |this, rest| this.b.compare(FOLE, divisor, rest[0]),
                |this, rest| {
                    let own = this.unary(amdil::MANTISSA, rest[0]);
                    let (is_short, exponent) =
                        (this.b.compare(FOLT, own, mantissa), this.b.value(amdil::EXPONENT, rest, Type::I32));
                    let less = this.b.resize(is_short, 32, SEXT);
                    let exponent = this.b.binary(ADD, exponent, less);
                    let multiple = this.b.binary(LDEXP, mantissa, exponent);
                    smallvec![this.b.binary(FSUB, rest[0], multiple)]
                },
            );
            let signed = self.b.binary(COPYSIGN, rest[0], a);
            self.converted(signed, ty.bits)
        };
        let lanes = Vec::from_iter(pairs.map(lane));
        self.with_lanes(&lanes, ty)
    }

    /// By squaring. A constant exponent needs no loop.
    fn integer_power(&mut self, base: Value, exponent: Value, flags: Flags) -> Value {
        let ty = self.b.f.ty(base);
        let (one, is_negative) = (self.float("1.0", ty), self.b.compare_constant(SLT, exponent, 0));
        let power = match self.b.f.as_constant(exponent) {
            Some(bits) => {
                let size = crate::meaning::signed(bits, self.b.f.ty(exponent).bits).unsigned_abs();
                let step = |[power, square]: [Value; 2], bit: u32| {
                    let power =
                        if size >> bit & 1 == 0 { power } else { self.flagged(FMUL, &[power, square], ty, flags) };
                    [power, self.flagged(FMUL, &[square, square], ty, flags)]
                };
                (0..u128::BITS - size.leading_zeros()).fold([one, base], step)[0]
            }
            None => {
                let size = self.unary(ABS, exponent);
                let goes_on = |this: &mut Self, state: &[Value]| this.b.compare_constant(NE, state[2], 0);
                self.repeat(&[one, base, size], goes_on, |this, state| {
                    let is_odd = this.b.resize(state[2], 1, ZEXT);
                    let factor = this.select(is_odd, state[1], one);
                    let [power, square] =
                        [[state[0], factor], [state[1]; 2]].map(|pair| this.flagged(FMUL, &pair, ty, flags));
                    smallvec![power, square, this.b.with_constant(LSHR, state[2], 1)]
                })[0]
            }
        };
        let inverse = self.flagged(FDIV, &[one, power], ty, flags);
        self.select(is_negative, inverse, power)
    }

    /// As llc does it, but with C's results for a base that is negative or 1, and for the exponent 0.
    fn power(&mut self, base: Value, exponent: Value, flags: Flags) -> Value {
        let (ty, size) = (self.b.f.ty(base), self.unary(FABS, base));
        let logarithm = self.flagged(LOG2, &[if flags.contains(Flags::AFN) { base } else { size }], ty, flags);
        let scaled = self.flagged(FMUL, &[logarithm, exponent], ty, flags);
        let power = self.flagged(EXP2, &[scaled], ty, flags);
        if flags.contains(Flags::AFN) {
            return power;
        }
        let [zero, half, one, infinity, nan] = ["0.0", "0.5", "1.0", "inf", "nan"].map(|text| self.float(text, ty));
        let halved = self.b.binary(FMUL, exponent, half);
        let [is_whole, is_even] = [exponent, halved].map(|value| {
            let whole = self.unary(FTRUNC, value);
            self.b.compare(FOEQ, whole, value)
        });
        let [is_unit, is_zero] = [self.b.compare(FOEQ, size, one), self.b.compare(FOEQ, exponent, zero)];
        let [is_negative, is_finite] = [self.b.compare(FOLT, base, zero), self.b.compare(FOLT, size, infinity)];
        let [is_one, has_no_root] = [self.b.binary(OR, is_unit, is_zero), self.b.binary(AND, is_negative, is_finite)];
        let power = self.b.select(is_one, one, power);
        let signed = self.b.binary(COPYSIGN, power, base);
        let [of_whole, of_fraction] = [self.b.select(is_even, power, signed), self.b.select(has_no_root, nan, power)];
        self.b.select(is_whole, of_whole, of_fraction)
    }

    /// `smul.fix` and its kin, in twice the width. A quotient is rounded down, as llc does it.
    fn fixed_point(&mut self, name: &str, a: Value, b: Value, scale: u128) -> Option<Value> {
        let (bits, is_signed) = (self.b.f.ty(a).bits, name.starts_with('s'));
        let wide = bits.checked_mul(2).filter(|&wide| u32::from(wide) <= MAX_BITS && scale <= bits.into())?;
        let [a, b] = [a, b].map(|operand| self.b.resize(operand, wide, if is_signed { SEXT } else { ZEXT }));
        let mut value = if name.contains("mul") {
            let product = self.b.binary(MUL, a, b);
            self.b.with_constant(if is_signed { ASHR } else { LSHR }, product, scale)
        } else {
            let raised = self.b.with_constant(SHL, a, scale);
            let quotient = self.b.binary(if is_signed { SDIV } else { UDIV }, raised, b);
            let (back, signs) = (self.b.binary(MUL, quotient, b), self.b.binary(XOR, raised, b));
            let [is_inexact, is_negative] = [self.b.compare(NE, back, raised), self.b.compare_constant(SLT, signs, 0)];
            let is_above = self.b.binary(AND, is_inexact, is_negative);
            let less = self.b.resize(is_above, wide, SEXT);
            if is_signed { self.b.binary(ADD, quotient, less) } else { quotient }
        };
        if name.ends_with(".sat") && is_signed {
            value = self.b.with_constant(SMIN, value, sign_bit(bits) - 1);
            value = self.b.with_constant(SMAX, value, sign_bit(bits).wrapping_neg());
        } else if name.ends_with(".sat") {
            value = self.b.with_constant(UMIN, value, mask(bits));
        }
        Some(self.b.resize(value, bits, ZEXT))
    }

    /// `ty` is that of the first result.
    pub fn math(&mut self, name: &str, values: &[Value], ty: Type, flags: Flags) -> Option<Parts> {
        let is_float = |value: Value| self.b.f.ty(value).is_float;
        Some(match (name, values) {
            ("pow", &[base, exponent]) if ty.is_float => smallvec![self.power(base, exponent, flags)],
            ("powi", &[base, exponent])
                if is_float(base) && !is_float(exponent) && !self.b.f.ty(exponent).is_vector() =>
            {
                smallvec![self.integer_power(base, exponent, flags)]
            }
            ("lround" | "llround" | "lrint" | "llrint", &[value]) => {
                let whole = self.unary(if name.ends_with("round") { ROUND } else { RINT }, value);
                smallvec![self.b.value(FPTOSI, &[whole], ty)]
            }
            ("sincos", &[value]) => {
                [SIN, COS].map(|code| self.flagged(code, &[value], self.b.f.ty(value), flags))[..].into()
            }
            ("modf", &[value]) if is_float(value) => {
                let (whole, zero) = (self.unary(FTRUNC, value), self.float("0.0", self.b.f.ty(value)));
                let (is_whole, rest) = (self.b.compare(FOEQ, whole, value), self.b.binary(FSUB, value, whole));
                let rest = self.b.select(is_whole, zero, rest);
                smallvec![self.b.binary(COPYSIGN, rest, value), whole]
            }
            ("ldexp" | "amdgcn.ldexp", &[value, mut exponent]) if !is_float(exponent) => {
                if self.b.f.ty(exponent).bits > 32 {
                    exponent = self.b.with_constant(SMIN, exponent, 1 << 16);
                    exponent = self.b.with_constant(SMAX, exponent, u128::MAX << 16);
                }
                exponent = self.b.resize(exponent, 32, SEXT);
                if !self.b.f.ty(exponent).is_vector() {
                    exponent = self.b.splat(ty.with_element(Type::I32), exponent);
                }
                smallvec![self.flagged(LDEXP, &[value, exponent], ty, flags)]
            }
            ("clmul", &[a, b]) if !ty.is_float => {
                let zero = self.b.splat_constant(ty, 0);
                let add_row = |sum: Value, bit: u8| {
                    let own = self.b.with_constant(AND, b, 1 << bit);
                    let row = self.b.binary(MUL, a, own);
                    self.b.binary(XOR, sum, row)
                };
                smallvec![(0..ty.bits).fold(zero, add_row)]
            }
            ("convert.to.fp16", &[value]) if is_float(value) => {
                let half = self.converted(value, 16);
                smallvec![self.b.bitcast(half, ty)]
            }
            ("convert.from.fp16", &[bits]) if ty.is_float => {
                let half = self.b.bitcast(bits, Type::float(16));
                smallvec![self.converted(half, ty.bits)]
            }
            (_, &[a, b, scale]) if matches!(name.get(1..8), Some("mul.fix" | "div.fix")) && !ty.is_float => {
                smallvec![self.fixed_point(name, a, b, self.b.f.as_constant(scale)?)?]
            }
            _ => return None,
        })
    }

    /// `llvm.frexp`. Every f16 is a normal f32, with the same mantissa and exponent.
    pub fn split_float(&mut self, value: Value, result: Ty) -> Result<Parts> {
        let ty = self.b.f.ty(value);
        if ty.is_vector() {
            let lanes: Vec<Parts> =
                self.lanes(value).into_iter().map(|lane| self.split_float(lane, result)).collect::<Result<_>>()?;
            let whole = |part: usize| {
                let own = Vec::from_iter(lanes.iter().map(|lane| lane[part]));
                self.with_lanes(&own, ty.with_element(self.b.f.ty(own[0])))
            };
            return Ok((0..2).map(whole).collect());
        }
        let wide = self.converted(value, ty.bits.max(32));
        let mut mantissa = self.b.value(amdil::MANTISSA, &[wide], self.b.f.ty(wide));
        let mut exponent = self.b.value(amdil::EXPONENT, &[wide], ty.with_element(Type::I32));
        if self.r.has(feature::FREXP_BUG) {
            let (is_special, zero) =
                (self.float_class(wide, NOT_FINITE), self.b.splat_constant(self.b.f.ty(exponent), 0));
            (mantissa, exponent) =
                (self.b.select(is_special, wide, mantissa), self.b.select(is_special, zero, exponent));
        }
        let bits = self.r.leaves(result)?.last().map_or(32, |(ty, _)| ty.bits);
        Ok(smallvec![self.converted(mantissa, ty.bits), self.b.resize(exponent, bits, SEXT)])
    }

    pub fn with_overflow(&mut self, operation: &str, a: Value, b: Value) -> Option<Parts> {
        let (code, overflows) = match operation {
            "uadd" => (ADD, UADD_OVERFLOWS),
            "sadd" => (ADD, SADD_OVERFLOWS),
            "usub" => (SUB, ULT),
            "ssub" => (SUB, SSUB_OVERFLOWS),
            "umul" => (MUL, UMUL_OVERFLOWS),
            "smul" => (MUL, SMUL_OVERFLOWS),
            _ => return None,
        };
        Some(smallvec![self.b.binary(code, a, b), self.b.compare(overflows, a, b)])
    }

    /// Each class is a range of bit patterns.
    pub fn float_class(&mut self, value: Value, classes: u128) -> Value {
        let ty = self.b.f.ty(value);
        let bits = self.b.bitcast(value, ty.with_element(Type::int(ty.bits)));
        let normal = 1 << [10, 23, 52][ty.bits.ilog2() as usize - 4];
        let (sign, infinity) = (sign_bit(ty.bits), sign_bit(ty.bits) - normal);
        let magnitude = self.b.with_constant(AND, bits, mask(ty.bits - 1));
        let nans = [(magnitude, infinity + 1..infinity + normal / 2), (magnitude, infinity + normal / 2..sign)];
        let sizes = [0..1, 1..normal, normal..infinity, infinity..infinity + 1];
        let negative = sizes.iter().rev().map(|range| (bits, sign + range.start..sign + range.end));
        let ranges = nans.into_iter().chain(negative).chain(sizes.iter().map(|range| (bits, range.clone())));
        let mut result = self.b.splat_constant(ty.with_element(Type::I1), 0);
        for (_, (tested, range)) in ranges.enumerate().filter(|(class, _)| classes >> class & 1 != 0) {
            let distance = self.b.with_constant(SUB, tested, range.start);
            let inside = self.b.compare_constant(ULT, distance, range.end - range.start);
            result = self.b.binary(OR, result, inside);
        }
        result
    }
}
