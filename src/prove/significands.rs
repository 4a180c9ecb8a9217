//! Float arithmetic as circuits on signs, exponents and significands.
//!
//! The product, the quotient and the root of normalized significands are functions of which little is said. They know
//! nothing of exponents or formats, so the solver sees at once that two ops share one, and has no multiplier to search
//! through. A lemma about one exponent then holds for all.

use super::bit_vectors::format_of;
use super::formula::Formula;
use super::name::Name;
use super::word::Word;
use crate::spec::{Method, OpCode, Widths, mask};
use crate::tables::amdil::ROOT;
use crate::tables::generic::*;
use std::cell::RefCell;

/// Exponents are signed numbers of this width, which no op overflows.
const EXPONENT_BITS: u8 = 14;
/// Scaling by more than this overflows or underflows in every format.
const LARGEST_SCALE: i128 = 2200;

/// A float taken apart, or an exact result. The digits and the exponent mean nothing if one of the flags is set.
#[derive(Clone, Copy)]
struct Number<'f> {
    sign: Word<'f>,
    /// That of the top digit.
    exponent: Word<'f>,
    /// The last may be sticky: set if any is that was dropped.
    digits: Word<'f>,
    is_zero: Word<'f>,
    is_infinite: Word<'f>,
    /// Overrides the other two.
    is_nan: Word<'f>,
}

/// Shifted until the top bit is set, with the count.
fn normalized(mut digits: Word) -> (Word, Word) {
    let mut count = digits.constant(0, EXPONENT_BITS);
    for step in (0..7).rev().map(|power| 1u8 << power).filter(|&step| step < digits.bits()).collect::<Vec<_>>() {
        let is_short = digits.top(step).is(0);
        digits = is_short.select(digits.with(SHL, digits.like(step.into())), digits);
        count = count | is_short.select(count.like(step.into()), count.like(0));
    }
    (digits, count)
}

/// The top bits, of which the last is sticky.
fn shortened(digits: Word, bits: u8) -> Word {
    match digits.bits().saturating_sub(bits) {
        0 => digits.padded(bits),
        dropped => digits.top(bits) | (!digits.resized(dropped).is(0)).resized(bits),
    }
}

/// The last bit is sticky. The count is not negative.
fn shifted_right<'f>(mut digits: Word<'f>, count: Word<'f>) -> Word<'f> {
    let stages = digits.bits().ilog2() as u8 + 1;
    let is_far = !count.top(EXPONENT_BITS - stages).is(0);
    for stage in 0..stages {
        let step = 1u8 << stage;
        let lost = (!digits.resized(step).is(0)).resized(digits.bits());
        digits = (is_far | count.field(stage, 1)).select(digits.with(LSHR, digits.like(step.into())) | lost, digits);
    }
    digits
}

/// A function of significands, which is worked out where they are constants.
fn core<'f>(function: &str, operands: &[Word<'f>], bits: u8, exact: impl Fn(&[u128]) -> u128) -> Word<'f> {
    let names = Vec::from_iter(operands.iter().map(|operand| operand.name));
    match names.iter().map(|name| name.constant).collect::<Option<Vec<u128>>>() {
        Some(values) => operands[0].constant(exact(&values) as i128, bits),
        None => operands[0].build(|f| {
            f.is_precise = false;
            f.function(&format!("{function}{bits}"), &names, bits)
        }),
    }
}

/// Of two numbers of one width, up to 64, that have their top bits set or are 0.
fn product<'f>(a: Word<'f>, b: Word<'f>) -> Word<'f> {
    let bits = 2 * a.bits();
    if a.name.constant.is_some() != b.name.constant.is_some() {
        return a.resized(bits).with(MUL, b.resized(bits));
    }
    let [whole, swapped] = [[a, b], [b, a]]
        .map(|pair| core("product", &pair.map(|digits| digits.padded(64)), 128, |factors| factors[0] * factors[1]));
    let (digits, are_normal) = (whole.top(bits), a.top(1) & b.top(1));
    whole.has(whole.with(EQ, swapped) & whole.with(EQ, digits.padded(128)));
    for [one, other] in [[a, b], [b, a]] {
        whole.has(!one.is(1 << (one.bits() - 1)) | digits.with(EQ, other.padded(bits - 1).resized(bits)));
    }
    whole.has(!are_normal | !digits.top(2).is(0) & !digits.top(a.bits()).is(-1));
    digits
}

impl<'f> Number<'f> {
    /// A float that was widened has the few digits of its source.
    fn of(float: Word<'f>, flushes: bool) -> Number<'f> {
        let source = float.formula.borrow().widened.get(&float.name).copied();
        if let Some(name) = source {
            return Number::of(Word { name, ..float }, flushes);
        }
        let ((exponent_bits, precision), flushes) = (format_of(float.bits()), flushes && float.bits() == 32);
        let (biased, fraction) = (float.field(precision - 1, exponent_bits), float.resized(precision - 1));
        let (is_tiny, is_top, is_round) = (biased.is(0), biased.is(-1), fraction.is(0));
        let hidden = if flushes { is_tiny.like(1) } else { !is_tiny };
        let exponent = (biased | is_tiny.resized(exponent_bits)).resized(EXPONENT_BITS);
        let number = Number {
            sign: float.top(1),
            exponent: exponent - exponent.like(mask(exponent_bits - 1) as i128),
            digits: hidden.padded(precision) | fraction.resized(precision),
            is_zero: if flushes { is_tiny } else { is_tiny & is_round },
            is_infinite: is_top & is_round,
            is_nan: is_top & !is_round,
        };
        if flushes { number } else { number.normalized() }
    }

    fn of_integer(value: Word<'f>, is_signed: bool) -> Number<'f> {
        let no = value.constant(0, 1);
        let sign = if is_signed { value.top(1) } else { no };
        let exponent = value.constant((value.bits() - 1).into(), EXPONENT_BITS);
        let digits = sign.select(value.like(0) - value, value);
        Number { sign, exponent, digits, is_zero: value.is(0), is_infinite: no, is_nan: no }.normalized()
    }

    fn normalized(self) -> Number<'f> {
        let (digits, count) = normalized(self.digits);
        Number { digits, exponent: self.exponent - count, ..self }
    }

    fn with_at_least(self, digits: u8) -> Number<'f> {
        Number { digits: self.digits.padded(self.digits.bits().max(digits)), ..self }
    }

    /// Where one of the two top bits is set.
    fn adjusted(self) -> Number<'f> {
        let is_short = !self.digits.top(1);
        let digits = is_short.select(self.digits.with(SHL, self.digits.like(1)), self.digits);
        Number { digits, exponent: self.exponent - is_short.resized(EXPONENT_BITS), ..self }
    }

    /// To nearest, and ties to even. A denormal is flushed after that.
    fn rounded(self, bits: u8, flushes: bool) -> Word<'f> {
        let (exponent_bits, precision) = format_of(bits);
        let above_least = self.exponent + self.exponent.like(mask(exponent_bits - 1) as i128 - 1);
        let (is_tiny, zero) = (above_least.is_below(0), above_least.like(0));
        let digits = shifted_right(shortened(self.digits, precision + 2), is_tiny.select(zero - above_least, zero));
        let goes_up = digits.field(1, 1) & (digits.field(0, 1) | digits.field(2, 1));
        // The hidden bit adds 1 to the exponent, and so does a carry.
        let exponent = is_tiny.select(zero, above_least).resized(exponent_bits).padded(bits - 1);
        let size = exponent + digits.top(precision).resized(bits - 1) + goes_up.resized(bits - 1);
        let size = if flushes && bits == 32 { size.top(exponent_bits).is(0).select(size.like(0), size) } else { size };
        let infinity = size.constant(-1, exponent_bits).padded(bits - 1);
        let size = above_least.is_below(mask(exponent_bits) as i128 - 1).select(size, infinity);
        let size = self.is_infinite.select(infinity, self.is_zero.select(size.like(0), size));
        let nan = size.constant(-1, exponent_bits + 1).padded(bits - 1).resized(bits);
        self.is_nan.select(nan, self.sign.padded(bits) | size.resized(bits))
    }

    fn times(self, other: Number<'f>) -> Number<'f> {
        let (is_zero, is_infinite) = (self.is_zero | other.is_zero, self.is_infinite | other.is_infinite);
        let number = Number {
            sign: self.sign ^ other.sign,
            exponent: self.exponent + other.exponent + self.exponent.like(1),
            digits: product(
                self.with_at_least(other.digits.bits()).digits,
                other.with_at_least(self.digits.bits()).digits,
            ),
            is_zero,
            is_infinite,
            is_nan: self.is_nan | other.is_nan | is_zero & is_infinite,
        };
        number.adjusted()
    }

    /// Three more bits below the smaller term round as all of it would: where it loses any, at most one bit cancels.
    fn plus(self, other: Number<'f>) -> Number<'f> {
        let bits = self.digits.bits().max(other.digits.bits()) + 3;
        let [a, b] = [self, other].map(|term| term.is_zero.select(term.digits.like(0), term.digits).padded(bits));
        let gap = self.exponent - other.exponent;
        let trails = self.is_zero | !other.is_zero & (gap.is_below(0) | gap.is(0) & a.with(ULT, b));
        let large = trails.select(b, a).resized(bits + 1);
        let small = shifted_right(trails.select(a, b), trails.select(gap.like(0) - gap, gap)).resized(bits + 1);
        let differ = self.sign ^ other.sign;
        let digits = differ.select(large - small, large + small);
        let is_infinite = self.is_infinite | other.is_infinite;
        let sign = digits.is(0).select(self.sign & other.sign, trails.select(other.sign, self.sign));
        let number = Number {
            sign: is_infinite.select(self.is_infinite.select(self.sign, other.sign), sign),
            exponent: trails.select(other.exponent, self.exponent) + gap.like(1),
            digits,
            is_zero: digits.is(0),
            is_infinite,
            is_nan: self.is_nan | other.is_nan | self.is_infinite & other.is_infinite & differ,
        };
        number.normalized()
    }

    fn over(self, other: Number<'f>) -> Number<'f> {
        let (n, d, bits) = (self.digits, other.digits, self.digits.bits() + 3);
        let wide = if bits < 32 { 64 } else { 128 };
        let (scaled, divisor) = (n.padded(n.bits() + bits - 1).resized(wide), d.resized(wide));
        let [quotient, remainder] = [UDIV, UREM].map(|op| scaled.with(op, divisor));
        let digits = quotient.resized(bits) | (!remainder.is(0)).resized(bits);
        digits.has(!d.is(1 << (d.bits() - 1)) | digits.with(EQ, n.padded(bits)));
        let number = Number {
            sign: self.sign ^ other.sign,
            exponent: self.exponent - other.exponent,
            digits,
            is_zero: self.is_zero | other.is_infinite,
            is_infinite: self.is_infinite | other.is_zero,
            is_nan: self.is_nan | other.is_nan | self.is_zero & other.is_zero | self.is_infinite & other.is_infinite,
        };
        number.adjusted()
    }

    fn root(self) -> Number<'f> {
        let (is_odd, bits) = (self.exponent.resized(1), self.digits.bits() + 2);
        let digits = core("root", &[self.digits, is_odd], bits, |values| {
            let scaled = values[0] << (u128::from(bits) + 1 + values[1]);
            scaled.isqrt() | u128::from(scaled.isqrt().pow(2) != scaled)
        });
        digits.has(!self.digits.top(1) | digits.top(1));
        let exponent = self.exponent.with(ASHR, self.exponent.like(1));
        Number { digits, exponent, is_nan: self.is_nan | self.sign & !self.is_zero, ..self }
    }
}

/// The low bits of the product of two integers, by way of the product of significands.
fn integer_product<'f>(a: Word<'f>, b: Word<'f>) -> Word<'f> {
    let [(x, left), (y, right)] = [a, b].map(normalized);
    let whole = product(x, y);
    (a.is(0) | b.is(0)).select(a.like(0), whole.with(LSHR, (left + right).resized(whole.bits())).resized(a.bits()))
}

fn circuit<'f>(op: OpCode, [from, to]: Widths, operands: &[Word<'f>], flushes: bool) -> Option<Word<'f>> {
    let number = |index: usize| Number::of(operands[index], flushes);
    let whole = |index: usize| number(index).with_at_least(format_of(from).1);
    let exact = match op {
        MUL if (8..=64).contains(&from) && operands.iter().filter(|word| word.name.constant.is_some()).count() != 1 => {
            return Some(integer_product(operands[0], operands[1]));
        }
        FCONVERT => {
            // No f16 is so small that it is a denormal as an f32.
            let result = number(0).rounded(to, flushes && from > to);
            result.formula.borrow_mut().widened.extend((to > from).then_some((result.name, operands[0].name)));
            return Some(result);
        }
        UDIV | UREM => {
            return Some(operands[0].build(|f| f.opaque(op, [from, to], &[operands[0].name, operands[1].name])));
        }
        SITOFP | UITOFP => return Some(Number::of_integer(operands[0], op == SITOFP).rounded(to, flushes)),
        // The estimate is the nearest root or one of its neighbours.
        ROOT => {
            let nearest = Number::of(operands[0], true).with_at_least(24).root().rounded(32, true);
            let error = nearest.build(|f| f.opaque(op, [from, to], &[operands[0].name]));
            let step = error.top(1).select(error.like(-1), error & error.like(1));
            return Some((nearest.field(23, 8).is(0) | nearest.field(23, 8).is(-1)).select(nearest, nearest + step));
        }
        FADD => number(0).plus(whole(1)),
        FMUL => number(0).times(number(1)),
        FMA => number(0).times(number(1)).plus(whole(2)),
        FDIV => whole(0).over(whole(1)),
        SQRT => whole(0).root(),
        LDEXP => {
            let (number, scale) = (number(0), operands[1]);
            let scale = scale.with(SMAX, scale.like(-LARGEST_SCALE)).with(SMIN, scale.like(LARGEST_SCALE));
            Number { exponent: number.exponent + scale.resized(EXPONENT_BITS), ..number }
        }
        _ => return None,
    };
    Some(exact.rounded(from, flushes))
}

impl Formula {
    /// Nothing for an op that needs no circuit of ours.
    pub(super) fn in_significands(&mut self, op: OpCode, widths: Widths, operands: &[Name]) -> Option<Name> {
        let has_circuit = matches!(
            op,
            MUL | UDIV | UREM | FCONVERT | SITOFP | UITOFP | ROOT | FADD | FMUL | FMA | FDIV | SQRT | LDEXP
        );
        if self.method != Method::Significands || !has_circuit {
            return None;
        }
        let flushes = self.flushes;
        let formula = RefCell::new(std::mem::replace(self, Formula::new(Method::Significands, flushes)));
        let words = Vec::from_iter(operands.iter().map(|&name| Word { name, formula: &formula }));
        let result = circuit(op, widths, &words, flushes).map(|word| word.name);
        *self = formula.into_inner();
        result
    }
}
