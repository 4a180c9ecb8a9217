//! Known bits: what is certain about a value, whatever the inputs. Guards are evaluated here too.

use super::{Domain, Env, Unfolding, evaluate, unfold};
use crate::spec::{Chip, Class, MAX_OPERANDS, OpCode, Trait, Widths, mask};
use crate::tables::{feature, generic};

/// Facts about a value of up to 64 bits. Bits past its width are known zeros; nothing is known of a wider value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Known {
    /// The bits that may be set.
    pub maybe: u64,
    /// The bits that are.
    pub ones: u64,
    /// The value comes from f32 arithmetic: it is no NaN but the quiet one, and no denormal if those are flushed.
    pub is_canonical: bool,
    /// As an f32, it is no denormal.
    pub is_flushed: bool,
}

impl Known {
    const fn between(ones: u64, maybe: u64) -> Known {
        Known { maybe, ones, is_canonical: false, is_flushed: false }
    }

    pub const fn nothing(bits: u8) -> Known {
        Known::between(0, mask(bits) as u64)
    }

    pub const fn exactly(value: u64) -> Known {
        let float = f32::from_bits(value as u32);
        let is_flushed = !float.is_subnormal();
        Known { maybe: value, ones: value, is_flushed, is_canonical: is_flushed && !float.is_nan() }
    }

    pub const fn at_most(limit: u64) -> Known {
        Known::between(0, u64::MAX.unbounded_shr(limit.leading_zeros()))
    }

    #[inline]
    pub fn value(self) -> Option<u64> {
        (self.maybe == self.ones).then_some(self.ones)
    }

    /// What holds of a value that is one or the other.
    fn either(self, other: Known) -> Known {
        Known {
            maybe: self.maybe | other.maybe,
            ones: self.ones & other.ones,
            is_canonical: self.is_canonical && other.is_canonical,
            is_flushed: self.is_flushed && other.is_flushed,
        }
    }

    /// What holds of a value that is both.
    pub fn both(self, other: Known) -> Known {
        Known {
            maybe: self.maybe & other.maybe,
            ones: self.ones | other.ones,
            is_canonical: self.is_canonical || other.is_canonical,
            is_flushed: self.is_flushed || other.is_flushed,
        }
    }

    fn xor(self, other: Known) -> Known {
        let unknown = self.maybe ^ self.ones | other.maybe ^ other.ones;
        Known::between((self.ones ^ other.ones) & !unknown, (self.ones ^ other.ones) | unknown)
    }

    /// A bit of a sum is known where both operands' are, and the smallest and largest sums carry alike into it.
    fn add(self, other: Known, carry: u64) -> Known {
        let least = self.ones.wrapping_add(other.ones).wrapping_add(carry);
        let most = self.maybe.wrapping_add(other.maybe).wrapping_add(carry);
        let unknown = least ^ most | self.maybe ^ self.ones | other.maybe ^ other.ones;
        Known::between(least & !unknown, least | unknown)
    }

    fn map(self, shift: impl Fn(u64) -> u64) -> Known {
        Known::between(shift(self.ones), shift(self.maybe))
    }

    fn less_than(self, other: Known) -> Known {
        Known::between((self.maybe < other.ones).into(), (self.ones < other.maybe).into())
    }
}

/// A constant of any width, or what is known of some other value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fact {
    Constant(u128),
    Bits(Known),
}

impl Fact {
    #[inline]
    pub fn known(self) -> Known {
        match self {
            Fact::Constant(value) => Known::exactly(value as u64),
            Fact::Bits(known) => known,
        }
    }

    pub fn is_true(self) -> bool {
        matches!(self, Fact::Constant(1))
    }
}

impl From<Known> for Fact {
    #[inline]
    fn from(known: Known) -> Fact {
        known.value().map_or(Fact::Bits(known), |value| Fact::Constant(value.into()))
    }
}

/// Evaluates ops over facts. As a [`Domain`] it takes ops as total, as meanings and guards do.
pub struct Facts<'c>(pub &'c Chip);

impl Facts<'_> {
    /// What is known of an op's result. Nothing is, unless the result is certain to be specified.
    #[inline]
    pub fn of_op(&mut self, op: OpCode, widths: Widths, operands: &[Fact]) -> Fact {
        let row = op.row();
        let is_specified = match (op, operands) {
            (generic::SHL | generic::LSHR | generic::ASHR, [_, count]) => count.known().maybe < widths[0].into(),
            _ => {
                row.defined.is_none_or(|step| Unfolding::new(&row.steps, widths, operands).value(self, step).is_true())
            }
        };
        match is_specified {
            true => self.apply(op, widths, operands),
            false => Fact::Bits(Known::nothing(row.result_width().resolve(widths))),
        }
    }

    #[inline(never)]
    fn fold(&self, op: OpCode, widths: Widths, operands: &[Fact]) -> Option<u128> {
        let mut values = [0; MAX_OPERANDS];
        for (value, operand) in values.iter_mut().zip(operands) {
            let Fact::Constant(constant) = operand else { return None };
            *value = *constant;
        }
        let mut env = Env::new(self.0);
        let (value, _) = evaluate(&mut env, op, widths, &values);
        (!env.is_opaque).then_some(value)
    }

    fn primitive(&self, op: OpCode, widths: Widths, operands: &[Fact]) -> Known {
        let operand = |index: usize| operands.get(index).map_or(Known::nothing(0), |fact| fact.known());
        let (a, b, bits) = (operand(0), operand(1), widths[0]);
        let (all, sign) = (mask(bits) as u64, 1u64.unbounded_shl(u32::from(bits).wrapping_sub(1)));
        let extend = |value: u64| if value & sign != 0 { value | !all } else { value };
        let count = b.value().map(|count| count.min(64) as u32);
        let keeps_magnitude = |keeps: bool| a.is_flushed && keeps;
        match op {
            generic::AND => Known {
                is_flushed: keeps_magnitude(b.ones & 0x7fff_ffff == 0x7fff_ffff),
                ..Known::between(a.ones & b.ones, a.maybe & b.maybe)
            },
            generic::OR => Known::between(a.ones | b.ones, a.maybe | b.maybe),
            generic::XOR => Known { is_flushed: keeps_magnitude(b.maybe & 0x7fff_ffff == 0), ..a.xor(b) },
            generic::ADD => a.add(b, 0),
            generic::SUB => a.add(b.xor(Known::exactly(all)), 1),
            generic::MUL => {
                let low_zeros = a.maybe.trailing_zeros() + b.maybe.trailing_zeros();
                Known::between(0, Known::at_most(a.maybe.saturating_mul(b.maybe)).maybe & all.unbounded_shl(low_zeros))
            }
            generic::UMULH => Known::at_most(((u128::from(a.maybe) * u128::from(b.maybe)) >> bits) as u64),
            generic::UDIV if b.ones != 0 => Known::at_most(a.maybe / b.ones),
            generic::SHL => match count {
                Some(count) => a.map(|value| value.unbounded_shl(count)),
                None => Known::between(0, all.unbounded_shl(a.maybe.trailing_zeros())),
            },
            generic::LSHR => count.map_or(Known::at_most(a.maybe), |count| a.map(|value| value.unbounded_shr(count))),
            generic::ASHR => match count {
                Some(count) => a.map(|value| (extend(value) as i64 >> count.min(63)) as u64),
                None => Known::at_most(a.maybe),
            },
            generic::ZEXT | generic::TRUNC => Known::between(a.ones, a.maybe),
            generic::SEXT => a.map(extend),
            generic::CTLZ | generic::CTPOP => Known::at_most(bits.into()),
            generic::EQ if a.ones & !b.maybe != 0 || b.ones & !a.maybe != 0 => Known::exactly(0),
            generic::ULT => a.less_than(b),
            generic::SLT => a.xor(Known::exactly(sign)).less_than(b.xor(Known::exactly(sign))),
            generic::SELECT => a.value().map_or(b.either(operand(2)), |c| if c != 0 { b } else { operand(2) }),
            generic::DENORMAL if bits == 32 && a.is_flushed => Known::exactly(0),
            generic::CANONICAL if bits == 32 && a.is_canonical => Known::exactly(1),
            _ => {
                let gives_f32 =
                    |port: &crate::spec::Port| port.class == Class::Float && port.width.resolve(widths) == 32;
                let is_canonical = op.row().results.iter().any(gives_f32);
                Known {
                    is_canonical,
                    is_flushed: is_canonical && !self.0.has(feature::DENORMALS),
                    ..Known::nothing(64)
                }
            }
        }
    }
}

impl Domain for Facts<'_> {
    type Value = Fact;

    fn constant(&mut self, value: u128, _: u8) -> Fact {
        Fact::Constant(value)
    }

    fn apply(&mut self, op: OpCode, widths: Widths, operands: &[Fact]) -> Fact {
        if operands.iter().all(|operand| matches!(operand, Fact::Constant(_)))
            && let Some(value) = self.fold(op, widths, operands)
        {
            return Fact::Constant(value);
        }
        let row = op.row();
        let bits = row.result_width().resolve(widths);
        if widths[0] > 64 || bits > 64 || bits == 0 {
            return Fact::Bits(Known::nothing(bits.max(1)));
        }
        if !row.is(Trait::Primitive) && op != generic::CANONICAL {
            return unfold(self, op, widths, operands).unwrap_or(Fact::Bits(Known::nothing(bits)));
        }
        let known = self.primitive(op, widths, operands);
        Known { maybe: known.maybe & mask(bits) as u64, ones: known.ones & mask(bits) as u64, ..known }.into()
    }
}
