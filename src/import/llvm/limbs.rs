//! Integers wider than the IR's. Each is a list of dwords, the lowest first, whose last has the bits that are left.

use super::function::{FunctionReader, Parts};
use super::types::Ty;
use crate::error::Result;
use crate::ir::*;
use crate::spec::OpCode;
use crate::tables::amdil;
use crate::tables::generic::*;
use smallvec::smallvec;

/// A decimal number, mod 2 to the power of its width.
pub fn parse_limbs(word: &str, bits: u32) -> Option<Vec<u32>> {
    let (is_negative, digits) = word.strip_prefix('-').map_or((false, word), |digits| (true, digits));
    let mut limbs = vec![0u32; bits.div_ceil(32) as usize];
    let multiply_add = |limbs: &mut [u32], factor: u64, addend: u64| {
        limbs.iter_mut().fold(addend, |carry, limb| {
            let sum = u64::from(*limb) * factor + carry;
            *limb = sum as u32;
            sum >> 32
        })
    };
    for digit in Some(digits).filter(|digits| !digits.is_empty())?.chars() {
        multiply_add(&mut limbs, 10, digit.to_digit(10)?.into());
    }
    if is_negative {
        limbs.iter_mut().for_each(|limb| *limb = !*limb);
        multiply_add(&mut limbs, 1, 1);
    }
    *limbs.last_mut()? &= u32::MAX >> (bits.wrapping_neg() % 32);
    Some(limbs)
}

impl FunctionReader<'_, '_, '_> {
    /// With whole dwords.
    fn extended(&mut self, limbs: &[Value], extension: OpCode) -> Parts {
        limbs.iter().map(|&limb| self.b.resize(limb, 32, extension)).collect()
    }

    fn narrowed(&mut self, mut limbs: Parts, bits: u32) -> Parts {
        let last = (bits as usize - 1) / 32;
        limbs.truncate(last + 1);
        limbs[last] = self.b.resize(limbs[last], (bits - 32 * last as u32) as u8, ZEXT);
        limbs
    }

    /// What lies above the last limb.
    fn filling(&mut self, limbs: &[Value], extension: OpCode) -> Value {
        if extension == SEXT { self.b.with_constant(ASHR, limbs[limbs.len() - 1], 31) } else { self.b.f.int32(0) }
    }

    pub fn limb_arithmetic(&mut self, code: OpCode, a: &[Value], b: &[Value], bits: u32) -> Result<Parts> {
        let extension = if matches!(code, ASHR | SDIV | SREM) { SEXT } else { ZEXT };
        let (a, b) = (self.extended(a, extension), self.extended(b, extension));
        let limbs = match code {
            AND | OR | XOR => a.iter().zip(&b).map(|(&a, &b)| self.b.binary(code, a, b)).collect(),
            ADD | SUB => self.limb_sum(code, &a, &b),
            MUL => self.limb_product(&a, &b),
            SHL | LSHR | ASHR => self.limb_shift(code, &a, b[0]),
            UDIV | UREM => self.limb_division(&a, &b)[usize::from(code == UREM)].clone(),
            SDIV | SREM => {
                let signs = [&a, &b].map(|limbs| self.filling(limbs, SEXT));
                let sizes = [self.with_sign(&a, signs[0]), self.with_sign(&b, signs[1])];
                let sign = if code == SREM { signs[0] } else { self.b.binary(XOR, signs[0], signs[1]) };
                let size = self.limb_division(&sizes[0], &sizes[1])[usize::from(code == SREM)].clone();
                self.with_sign(&size, sign)
            }
            _ => return self.b.loc.fail(format!("'{}' needs floats", code.row().mnemonic())),
        };
        Ok(self.narrowed(limbs, bits))
    }

    /// Negated where `sign` is all ones.
    fn with_sign(&mut self, limbs: &[Value], sign: Value) -> Parts {
        let flipped = Parts::from_iter(limbs.iter().map(|&limb| self.b.binary(XOR, limb, sign)));
        self.limb_sum(SUB, &flipped, &vec![sign; limbs.len()])
    }

    fn limb_sum(&mut self, code: OpCode, a: &[Value], b: &[Value]) -> Parts {
        let mut carry = self.b.f.constant(Type::I64, 0);
        let limb = |(&a, &b): (&Value, &Value)| {
            let [a, b] = [a, b].map(|limb| self.b.resize(limb, 64, ZEXT));
            let own = self.b.binary(code, a, b);
            let sum = self.b.binary(ADD, own, carry);
            carry = self.b.with_constant(ASHR, sum, 32);
            self.b.resize(sum, 32, ZEXT)
        };
        a.iter().zip(b).map(limb).collect()
    }

    fn limb_product(&mut self, a: &[Value], b: &[Value]) -> Parts {
        let mut product: Parts = smallvec![self.b.f.int32(0); a.len()];
        for (row, &factor) in b.iter().enumerate() {
            let mut carry = self.b.f.constant(Type::I64, 0);
            for (limb, &other) in product[row..].iter_mut().zip(a) {
                let [x, y, old] = [factor, other, *limb].map(|limb| self.b.resize(limb, 64, ZEXT));
                let own = self.b.binary(MUL, x, y);
                let sum = [old, carry].into_iter().fold(own, |sum, addend| self.b.binary(ADD, sum, addend));
                (*limb, carry) = (self.b.resize(sum, 32, ZEXT), self.b.with_constant(LSHR, sum, 32));
            }
        }
        product
    }

    /// By whole limbs, one bit of the count at a time, and then within them.
    fn limb_shift(&mut self, code: OpCode, limbs: &[Value], count: Value) -> Parts {
        let (filling, mut limbs) = (self.filling(limbs, if code == ASHR { SEXT } else { ZEXT }), Parts::from(limbs));
        let neighbour = |limbs: &[Value], index: usize, distance: usize| {
            let from = if code == SHL { index.checked_sub(distance) } else { Some(index + distance) };
            from.and_then(|from| limbs.get(from)).copied().unwrap_or(filling)
        };
        let length = limbs.len();
        for distance in (0..).map(|bit| 1 << bit).take_while(|&distance| distance < length) {
            let bit = self.b.with_constant(AND, count, 32 * distance as u128);
            let moves = self.b.compare_constant(NE, bit, 0);
            limbs = (0..length)
                .map(|index| self.b.select(moves, neighbour(&limbs, index, distance), limbs[index]))
                .collect();
        }
        let within = |index: usize| match (code, neighbour(&limbs, index, 1)) {
            (SHL, below) => self.b.value(FSHL, &[limbs[index], below, count], Type::I32),
            (_, above) => self.b.value(FSHR, &[above, limbs[index], count], Type::I32),
        };
        (0..length).map(within).collect()
    }

    /// The quotient and the remainder. The dividend moves into the remainder bit by bit, and the quotient follows it.
    fn limb_division(&mut self, a: &[Value], b: &[Value]) -> [Parts; 2] {
        let (length, zero, one) = (a.len(), self.b.f.int32(0), self.b.f.int32(1));
        let (rounds, divisor) = (self.b.f.int32(32 * length as u32), [b, &[zero]].concat());
        let state = self.repeat(
            &[&[rounds], a, &vec![zero; length + 1]].concat(),
            |this, state| this.b.compare_constant(NE, state[0], 0),
            |this, state| {
                let mut moved = this.limb_shift(SHL, &state[1..], one);
                let less = this.limb_sum(SUB, &moved[length..], &divisor);
                let fits = this.b.compare_constant(SGE, less[length], 0);
                let bit = this.b.resize(fits, 32, ZEXT);
                moved[0] = this.b.binary(OR, moved[0], bit);
                moved[length..].iter_mut().zip(less).for_each(|(limb, less)| *limb = this.b.select(fits, less, *limb));
                [this.b.binary(SUB, state[0], one)].into_iter().chain(moved).collect()
            },
        );
        [state[1..=length].into(), state[length + 1..=2 * length].into()]
    }

    /// The highest limb that differs decides.
    pub fn limb_comparison(&mut self, code: OpCode, a: &[Value], b: &[Value]) -> Value {
        let unsigned = [(SLT, ULT), (SLE, ULE), (SGT, UGT), (SGE, UGE)].into_iter().find(|&(signed, _)| signed == code);
        let below = unsigned.map_or(code, |(_, unsigned)| unsigned);
        let mut holds = self.b.compare(below, a[0], b[0]);
        for (index, (&a_limb, &b_limb)) in a.iter().zip(b).enumerate().skip(1) {
            let own = self.b.compare(if index + 1 == a.len() { code } else { below }, a_limb, b_limb);
            let is_same = self.b.compare(EQ, a_limb, b_limb);
            holds = self.b.select(is_same, holds, own);
        }
        holds
    }

    /// The top 64 bits round as the whole does, if their last stands for all that follow.
    fn float_of_limbs(&mut self, limbs: &[Value], extension: OpCode, to: Ty, ty: Type) -> Value {
        let limbs = self.extended(limbs, extension);
        let sign = self.filling(&limbs, extension);
        let (size, mut zeros) = (self.with_sign(&limbs, sign), self.b.f.int32(0));
        for &limb in &size {
            let (own, is_clear) = (self.b.value(CTLZ, &[limb], Type::I32), self.b.compare_constant(EQ, limb, 0));
            let more = self.b.binary(ADD, own, zeros);
            zeros = self.b.select(is_clear, more, own);
        }
        let raised = self.limb_shift(SHL, &size, zeros);
        let (lower, top) = raised.split_at(raised.len() - 2);
        let rest = lower.iter().fold(lower[0], |rest, &limb| self.b.binary(OR, rest, limb));
        let sticky = self.b.with_constant(UMIN, rest, 1);
        let (low, scale) = (self.b.binary(OR, top[0], sticky), self.b.f.int32(32 * lower.len() as u32));
        let (top, scale) = (self.joined(&[low, top[1]], Type::I64), self.b.binary(SUB, scale, zeros));
        let mantissa = match to {
            Ty::Bfloat(_) => {
                let bits = self.bfloat_of_integer(top, false, to);
                self.widened(bits, to)
            }
            _ => self.b.value(UITOFP, &[top], Type::float(ty.bits.max(32))),
        };
        let (size, is_negative) = (self.b.binary(LDEXP, mantissa, scale), self.b.compare_constant(SLT, sign, 0));
        let negated = self.b.value(FNEG, &[size], self.b.f.ty(size));
        let float = self.b.select(is_negative, negated, size);
        if ty.is_float { self.converted(float, ty.bits) } else { self.rounded(float, to) }
    }

    /// With or without a sign, since either is poison out of its range.
    fn limbs_of_float(&mut self, float: Value, bits: u32) -> Parts {
        let float = self.converted(float, self.b.f.ty(float).bits.max(32));
        let (ty, zero) = (self.b.f.ty(float), self.b.f.int32(0));
        let (size, exponent) = (self.b.value(FABS, &[float], ty), self.b.value(amdil::EXPONENT, &[float], Type::I32));
        let excess = self.b.with_constant(SUB, exponent, 64);
        let shift = self.b.binary(SMAX, excess, zero);
        let down = self.b.binary(SUB, zero, shift);
        let lowered = self.b.binary(LDEXP, size, down);
        let top = self.b.value(FPTOUI, &[lowered], Type::I64);
        let (mut limbs, own) = (self.dwords(top), self.dwords(float));
        limbs.resize(bits.div_ceil(32) as usize, zero);
        let (size, sign) = (self.limb_shift(SHL, &limbs, shift), self.filling(&own, SEXT));
        let signed = self.with_sign(&size, sign);
        self.narrowed(signed, bits)
    }

    /// Either type may have limbs.
    pub fn limb_cast(&mut self, opcode: &str, parts: &[Value], from: Ty, to: Ty) -> Result<Parts> {
        let width = |ty: Ty| if let Ty::Wide(bits) = ty { Some(bits) } else { ty.as_type().map(Type::total_bits) };
        let is_integer = |ty: Ty| ty.as_type().is_none_or(|ty| !ty.is_float && !ty.is_vector());
        let is_float =
            |ty: Ty| ty.as_type().is_some_and(|own| !own.is_vector() && (own.is_float || matches!(ty, Ty::Bfloat(_))));
        let (extension, bits) = match (opcode, width(from), width(to)) {
            ("sitofp" | "uitofp", ..) if let Some(ty) = to.as_type().filter(|_| is_float(to)) => {
                return Ok(smallvec![self.float_of_limbs(parts, if opcode == "sitofp" { SEXT } else { ZEXT }, to, ty)]);
            }
            ("fptosi" | "fptoui", _, Some(bits)) if is_float(from) => {
                let float = self.widened(parts[0], from);
                return Ok(self.limbs_of_float(float, bits));
            }
            ("bitcast", Some(old), Some(new)) if old == new => (ZEXT, new),
            ("zext" | "trunc" | "ptrtoint" | "inttoptr", _, Some(new)) if is_integer(from) && is_integer(to) => {
                (ZEXT, new)
            }
            ("sext", _, Some(new)) if is_integer(from) && is_integer(to) => (SEXT, new),
            _ => return self.b.loc.fail(format!("'{opcode}' cannot be used with these types")),
        };
        let mut limbs: Parts = match from.as_type() {
            Some(ty) if is_integer(from) => {
                let whole = self.b.resize(parts[0], ty.bits.next_multiple_of(32), extension);
                self.dwords(whole).into()
            }
            Some(_) => self.dwords(parts[0]).into(),
            None => self.extended(parts, extension),
        };
        let filling = self.filling(&limbs, extension);
        limbs.resize(bits.div_ceil(32) as usize, filling);
        Ok(match to.as_type() {
            Some(ty) => smallvec![self.joined(&limbs, ty)],
            None => self.narrowed(limbs, bits),
        })
    }
}
