//! Arithmetic in the theory of integers, where a product is one term and not thousands of gates.
//!
//! Sums and products keep a residue: any integer that equals the value mod 2^bits. It is reduced only where the value
//! itself is read, and not at all where its bounds show that nothing wraps. A primitive with no encoding here is taken
//! as any function, which can only make a proof fail.

use super::formula::Formula;
use super::name::Name;
use crate::meaning::signed;
use crate::spec::{OpCode, Widths, mask};
use crate::tables::amdil::{HI, LO, PAIR};
use crate::tables::generic::*;
use std::ops::{Add, Mul, Sub};

/// A term of the sort `Int`.
#[derive(Clone)]
pub struct Integer {
    text: String,
    /// The least and the greatest that it can be, if those fit.
    bounds: Option<[i128; 2]>,
    /// It is a multiple of 2 to this power.
    zeros: u8,
}

impl Integer {
    /// The unsigned value of a term of which nothing is known.
    pub fn of(name: Name) -> Integer {
        Integer { text: name.to_string(), bounds: mask(name.bits).try_into().ok().map(|most| [0, most]), zeros: 0 }
    }

    fn number(value: i128) -> Integer {
        let text = if value < 0 { format!("(- {})", value.unsigned_abs()) } else { value.to_string() };
        Integer { text, bounds: Some([value; 2]), zeros: value.trailing_zeros() as u8 }
    }

    /// 2 to the power of up to 128.
    fn power(exponent: u8) -> Integer {
        let half = || Integer::power(exponent - 1);
        if exponent < 127 { Integer::number(1 << exponent) } else { half() + half() }
    }

    fn bit(condition: String) -> Integer {
        Integer::number(1).if_else(&condition, Integer::number(0))
    }

    fn if_else(self, condition: &str, other: Integer) -> Integer {
        let bounds = self.bounds.zip(other.bounds).map(|([a, b], [c, d])| [a.min(c), b.max(d)]);
        Integer { text: format!("(ite {condition} {self} {other})"), bounds, zeros: self.zeros.min(other.zeros) }
    }

    /// For an op that takes its extremes at the corners of its operands' bounds.
    fn combined(self, symbol: &str, other: Integer, zeros: u8, op: fn(i128, i128) -> Option<i128>) -> Integer {
        let bounds = self.bounds.zip(other.bounds).and_then(|([a, b], [c, d])| {
            let corners = [op(a, c)?, op(a, d)?, op(b, c)?, op(b, d)?];
            Some([corners.into_iter().min()?, corners.into_iter().max()?])
        });
        Integer { text: format!("({symbol} {self} {other})"), bounds, zeros }
    }

    fn shifted_right(self, count: u8) -> Integer {
        let zeros = self.zeros.saturating_sub(count);
        self.combined("div", Integer::power(count), zeros, i128::checked_div_euclid)
    }

    /// Whether it lies in `least * 2^exponent..limit * 2^exponent`.
    fn lies_in(&self, least: i128, limit: i128, exponent: u8) -> bool {
        self.bounds.is_some_and(|[low, high]| low >> exponent.min(127) >= least && high >> exponent.min(127) < limit)
    }

    fn reduced(self, bits: u8) -> Integer {
        let modulus = Integer::power(bits);
        let text = match () {
            _ if self.lies_in(0, 1, bits) => return self,
            _ if self.lies_in(-1, 1, bits) => format!("(ite (< {self} 0) (+ {self} {modulus}) {self})"),
            _ if self.lies_in(0, 2, bits) => format!("(ite (< {self} {modulus}) {self} (- {self} {modulus}))"),
            _ => format!("(mod {self} {modulus})"),
        };
        Integer { text, bounds: mask(bits).try_into().ok().map(|most| [0, most]), zeros: self.zeros }
    }
}

impl std::fmt::Display for Integer {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

impl Add for Integer {
    type Output = Integer;

    fn add(self, other: Integer) -> Integer {
        let zeros = self.zeros.min(other.zeros);
        self.combined("+", other, zeros, i128::checked_add)
    }
}

impl Sub for Integer {
    type Output = Integer;

    fn sub(self, other: Integer) -> Integer {
        let zeros = self.zeros.min(other.zeros);
        self.combined("-", other, zeros, i128::checked_sub)
    }
}

impl Mul for Integer {
    type Output = Integer;

    fn mul(self, other: Integer) -> Integer {
        let zeros = self.zeros.saturating_add(other.zeros);
        self.combined("*", other, zeros, i128::checked_mul)
    }
}

impl Formula {
    fn residue(&self, name: Name) -> Integer {
        match name.constant {
            Some(value) => Integer::number(if name.bits == 1 { value as i128 } else { signed(value, name.bits) }),
            None => self.integers.get(&name).cloned().unwrap_or_else(|| Integer::of(name)),
        }
    }

    fn unsigned(&self, name: Name) -> Integer {
        match name.constant.map(i128::try_from) {
            Some(Ok(value)) => Integer::number(value),
            _ => Integer { text: name.to_string(), ..self.residue(name).reduced(name.bits) },
        }
    }

    pub(super) fn bounds_of(&self, name: Name) -> Option<[i128; 2]> {
        self.unsigned(name).bounds
    }

    fn is_negative(&self, name: Name) -> String {
        format!("(>= {name} {})", Integer::power(name.bits - 1))
    }

    pub(super) fn signed(&self, name: Name) -> Integer {
        let (residue, top) = (self.residue(name), name.bits - 1);
        if residue.lies_in(-1, 1, top) {
            return residue;
        }
        let value = self.unsigned(name) - Integer::power(name.bits) * Integer::bit(self.is_negative(name));
        Integer { bounds: Some([-1 << top, !(-1 << top)]), ..value }
    }

    /// The bits of a value that a constant has too, as a sum over the constant's runs of ones.
    fn masked(&self, name: Name, mut ones: u128) -> Integer {
        let mut sum = Integer::number(0);
        while ones != 0 {
            let low = ones.trailing_zeros() as u8;
            let count = (ones >> low).trailing_ones() as u8;
            let field = if low == 0 { self.unsigned(name) } else { self.unsigned(name).shifted_right(low) };
            sum = sum + field.reduced(count) * Integer::power(low);
            ones &= !(mask(count) << low);
        }
        sum
    }

    /// A residue of `(and a b)`, where one of them has a form that allows it.
    fn common_bits(&self, a: Name, b: Name) -> Option<Integer> {
        let with = |a: Name, b: Name| match (b.constant, self.residue(b)) {
            (Some(ones), _) if ones == mask(b.bits) => Some(self.residue(a)),
            _ if self.unsigned(a).lies_in(0, 1, self.unsigned(b).zeros) => Some(Integer::number(0)),
            (Some(ones), _) => Some(self.masked(a, ones)),
            (_, fill) if b.bits == 1 || fill.lies_in(-1, 1, 0) => {
                Some(Integer::number(0).if_else(&format!("(= {b} 0)"), self.residue(a)))
            }
            _ => None,
        };
        with(a, b).or_else(|| with(b, a))
    }

    /// The term whose value is the residue mod 2^bits.
    fn with_residue(&mut self, residue: Integer, bits: u8) -> Name {
        let residue = Integer { text: self.term(residue.text, 0, None).to_string(), ..residue };
        let name = self.term(residue.clone().reduced(bits).text, bits, None);
        if name.constant.is_none() {
            self.integers.entry(name).or_insert(residue);
        }
        name
    }

    pub(super) fn in_integers(&mut self, op: OpCode, widths: Widths, operands: &[Name]) -> Option<Name> {
        let (&a, b, w) = (operands.first()?, operands[operands.len().min(2) - 1], widths[0]);
        let (x, y) = (self.residue(a), self.residue(b));
        // A case for each count keeps a shift linear.
        let shift = |by: &dyn Fn(u8) -> Integer| match b.constant {
            Some(count) => by(count.min(w.into()) as u8),
            None => (0..w).fold(by(w), |rest, count| by(count).if_else(&format!("(= {b} {count})"), rest)),
        };
        let residue = match op {
            ADD => x + y,
            SUB => x - y,
            MUL => x * y,
            UMULH => (self.unsigned(a) * self.unsigned(b)).shifted_right(w),
            SMULH => (self.signed(a) * self.signed(b)).shifted_right(w),
            UDIV => {
                let quotient = Integer { text: format!("(div {a} {b})"), ..Integer::of(a) };
                Integer { text: format!("(ite (= {b} 0) {} {quotient})", mask(w)), ..quotient }
            }
            SHL => shift(&|count| x.clone() * Integer::power(count)),
            LSHR => shift(&|count| self.unsigned(a).shifted_right(count)),
            ASHR if b.constant == Some((w - 1).into()) => Integer::number(0) - Integer::bit(self.is_negative(a)),
            ASHR => shift(&|count| self.signed(a).shifted_right(count)),
            EQ => Integer::bit(format!("(= {a} {b})")),
            ULT => Integer::bit(format!("(< {a} {b})")),
            SLT => Integer::bit(format!("(< {} {})", self.signed(a), self.signed(b))),
            SELECT => y.if_else(&format!("(= {a} 1)"), self.residue(operands[2])),
            ZEXT => self.unsigned(a),
            SEXT if w == 1 => Integer::number(0) - self.unsigned(a),
            SEXT => self.signed(a),
            TRUNC | LO => x,
            HI => self.unsigned(a).shifted_right(32),
            PAIR => self.unsigned(a) + y * Integer::power(32),
            CTLZ => (0..w).fold(Integer::number(w.into()), |rest, at| {
                Integer::number((w - 1 - at).into()).if_else(&format!("(>= {a} {})", Integer::power(at)), rest)
            }),
            AND if w == 1 => Integer::bit(format!("(and (= {a} 1) (= {b} 1))")),
            OR if w == 1 => Integer::bit(format!("(or (= {a} 1) (= {b} 1))")),
            XOR if w == 1 => Integer::bit(format!("(distinct {a} {b})")),
            XOR if b.constant == Some(mask(w)) => y - x,
            AND => self.common_bits(a, b)?,
            OR => x + y - self.common_bits(a, b)?,
            XOR if let Some(common) = self.common_bits(a, b) => x + y - common * Integer::number(2),
            XOR => {
                let value = self.opaque(op, widths, operands);
                let [first, second, result] = [a, b, value].map(|name| self.is_negative(name));
                self.script.state(value, &format!("(= {result} (distinct {first} {second}))"));
                return Some(value);
            }
            _ => return self.with_rounding_error(op, widths, operands),
        };
        Some(self.with_residue(residue, op.row().result_width().resolve(widths)))
    }
}
