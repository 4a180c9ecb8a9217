//! Ranges of integers, beside their known bits. They can say what bits cannot: that a value lies in -100 to 100.

use super::{Domain, Fact, Facts, Known, unfold};
use crate::spec::{OpCode, Trait, Widths, mask};
use crate::tables::generic::*;

/// Up to a multiple of 2^bits, a value lies from `low` to `high`. So a range may wrap, and a sum's is the sum of the ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bounds {
    pub fact: Fact,
    low: i128,
    high: i128,
    bits: u8,
}

impl Bounds {
    pub fn nothing(bits: u8) -> Bounds {
        Bounds::of(Fact::Bits(Known::nothing(bits)), bits)
    }

    pub fn exactly(value: u128, bits: u8) -> Bounds {
        Bounds::of(Fact::Constant(value), bits)
    }

    /// From 0 on.
    pub fn up_to(most: u32, bits: u8) -> Bounds {
        Bounds::nothing(bits).narrowed([0, most.into()])
    }

    pub fn is_nothing(self) -> bool {
        self.high - self.low >= mask(self.bits) as i128
    }

    /// Only the fact is of use for over 64 bits.
    fn of(fact: Fact, bits: u8) -> Bounds {
        Bounds { fact, low: fact.known().ones.into(), high: fact.known().maybe.into(), bits: bits.min(64) }
    }

    /// The ends, with each value read as one of the 2^bits numbers from `least` on.
    fn from(self, least: i128) -> [i128; 2] {
        let count = 1 << self.bits;
        let low = (self.low - least).rem_euclid(count) + least;
        let high = low + (self.high - self.low);
        if high < least + count { [low, high] } else { [least, least + count - 1] }
    }

    fn unsigned(self) -> [i128; 2] {
        self.from(0)
    }

    fn signed(self) -> [i128; 2] {
        self.from(-(1 << self.bits) / 2)
    }

    /// Takes another range that holds too, if that is shorter.
    fn narrowed(self, [low, high]: [i128; 2]) -> Bounds {
        if high.saturating_sub(low) > self.high - self.low || matches!(self.fact, Fact::Constant(_)) {
            return self;
        }
        let start = low.rem_euclid(1 << self.bits);
        let narrow = Bounds { low: start, high: start + (high - low), ..self };
        let [least, most] = narrow.unsigned().map(|end| end as u64);
        let known = if least == most { Known::exactly(least) } else { self.fact.known().both(Known::at_most(most)) };
        Bounds { fact: known.into(), ..narrow }
    }
}

fn hull(ends: impl IntoIterator<Item = i128> + Clone) -> Option<[i128; 2]> {
    Some([ends.clone().into_iter().min()?, ends.into_iter().max()?])
}

fn less_than([a_low, a_high]: [i128; 2], [b_low, b_high]: [i128; 2]) -> [i128; 2] {
    [(a_high < b_low).into(), (a_low < b_high).into()]
}

fn range_of(op: OpCode, operands: &[Bounds]) -> Option<[i128; 2]> {
    let (a, b) = (*operands.first()?, operands[operands.len().min(2) - 1]);
    let count = b.fact.known().value().filter(|&count| count < a.bits.into());
    let pairwise = |join: fn(i128, i128) -> i128, a: [i128; 2], b: [i128; 2]| [0, 1].map(|end| join(a[end], b[end]));
    let shorter = |a: [i128; 2], b: [i128; 2]| if a[1] - a[0] <= b[1] - b[0] { a } else { b };
    Some(match op {
        ADD => [a.low + b.low, a.high + b.high],
        SUB => [a.low - b.high, a.high - b.low],
        MUL => hull(a.signed().into_iter().flat_map(|a| b.signed().map(|b| a * b)))?,
        SHL => count.map(|count| a.signed().map(|end| end << count))?,
        LSHR => count.map(|count| a.unsigned().map(|end| end >> count))?,
        ASHR => count.map(|count| a.signed().map(|end| end >> count))?,
        UDIV if b.unsigned()[0] > 0 => [a.unsigned()[0] / b.unsigned()[1], a.unsigned()[1] / b.unsigned()[0]],
        UREM if b.unsigned()[0] > 0 => [0, b.unsigned()[1] - 1],
        AND => [0, a.unsigned()[1].min(b.unsigned()[1])],
        ZEXT => a.unsigned(),
        SEXT => a.signed(),
        TRUNC => [a.low, a.high],
        UMIN => pairwise(i128::min, a.unsigned(), b.unsigned()),
        UMAX => pairwise(i128::max, a.unsigned(), b.unsigned()),
        SMIN => pairwise(i128::min, a.signed(), b.signed()),
        SMAX => pairwise(i128::max, a.signed(), b.signed()),
        ULT => less_than(a.unsigned(), b.unsigned()),
        SLT => less_than(a.signed(), b.signed()),
        EQ if [Bounds::signed, Bounds::unsigned]
            .iter()
            .any(|ends| ends(a)[1] < ends(b)[0] || ends(b)[1] < ends(a)[0]) =>
        {
            [0, 0]
        }
        SELECT => {
            let [signed, unsigned] =
                [Bounds::signed, Bounds::unsigned].map(|ends| hull([ends(b), ends(operands[2])].concat()));
            shorter(signed?, unsigned?)
        }
        WITHIN | SURELY_WITHIN => {
            let [low, high] = [b.fact.known().value()?, operands[2].fact.known().value()?];
            shorter(
                [low.into(), i128::from(low) + (u128::from(high.wrapping_sub(low)) & mask(a.bits)) as i128],
                [a.low, a.high],
            )
        }
        _ => return None,
    })
}

/// Evaluates ops over bounds. It takes them as total, but for the promise of `within`.
pub struct Ranges<'c>(pub Facts<'c>);

impl Domain for Ranges<'_> {
    type Value = Bounds;

    fn constant(&mut self, value: u128, bits: u8) -> Bounds {
        Bounds::exactly(value, bits)
    }

    fn apply(&mut self, op: OpCode, widths: Widths, operands: &[Bounds]) -> Bounds {
        let bits = op.row().result_width().resolve(widths);
        let facts = smallvec::SmallVec::<[_; 4]>::from_iter(operands.iter().map(|operand| operand.fact));
        let by_bits = Bounds::of(self.0.apply(op, widths, &facts), bits);
        match range_of(op, operands) {
            _ if bits > 64 || widths[0] > 64 => by_bits,
            Some(range) => by_bits.narrowed(range),
            None if op.row().is(Trait::Shorthand) => unfold(self, op, widths, operands).unwrap_or(by_bits),
            None => by_bits,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::meaning::{Env, evaluate};
    use fastrand::Rng;

    #[test]
    fn a_result_lies_within_its_bounds() {
        let (chip, mut rng, mut narrowed) = (&crate::tables::CHIPS[0], Rng::with_seed(1), 0);
        let ops = [
            ADD, SUB, MUL, SHL, LSHR, ASHR, UDIV, UREM, AND, UMIN, UMAX, SMIN, SMAX, ULT, SLT, EQ, ZEXT, SEXT, TRUNC,
            SELECT,
        ];
        for _ in 0..200_000 {
            let (op, bits) = (ops[rng.usize(..ops.len())], [8, 64][rng.usize(..2)]);
            let widths = match op {
                ZEXT | SEXT => [8, 16],
                TRUNC => [bits, 4],
                _ => [bits, 0],
            };
            let (mut ranges, mut values, mut operands) = (Ranges(Facts(chip)), Vec::new(), Vec::new());
            for bits in op.row().operands.iter().map(|port| port.width.resolve(widths)) {
                let [low, span] = [rng.i128(..) >> rng.u8(60..128), rng.i128(0..) >> rng.u8(118..128)]
                    .map(|end| end as u128 & mask(bits));
                values.push((low + rng.u128(..=span)) & mask(bits));
                let [low, high] = [low, (low + span) & mask(bits)].map(|end| ranges.constant(end, bits));
                operands.push(ranges.apply(WITHIN, [bits, 0], &[Bounds::nothing(bits), low, high]));
            }
            let (value, bounds) =
                (evaluate(&mut Env::new(chip), op, widths, &values).0, ranges.apply(op, widths, &operands));
            let is_inside = (value as i128 - bounds.low).rem_euclid(1 << bounds.bits) <= bounds.high - bounds.low;
            let known = bounds.fact.known();
            assert!(
                is_inside && value as u64 & !known.maybe | known.ones & !value as u64 == 0,
                "{op:?} {values:x?} {operands:x?} {bounds:x?}"
            );
            narrowed += u32::from(bounds.high - bounds.low < 100);
        }
        assert!(narrowed > 50_000);
    }
}
