//! Terms of a formula with Rust's operators, for writing circuits.

use super::formula::Formula;
use super::name::Name;
use crate::meaning::Domain;
use crate::spec::{OpCode, mask};
use crate::tables::generic::*;
use std::cell::RefCell;

#[derive(Clone, Copy)]
pub struct Word<'f> {
    pub name: Name,
    pub formula: &'f RefCell<Formula>,
}

macro_rules! operators {
    ($($operator:ident $method:ident $op:ident,)*) => {$(
        impl<'f> std::ops::$operator for Word<'f> {
            type Output = Word<'f>;

            fn $method(self, other: Word<'f>) -> Word<'f> {
                self.with($op, other)
            }
        }
    )*};
}

operators! { Add add ADD, Sub sub SUB, BitAnd bitand AND, BitOr bitor OR, BitXor bitxor XOR, }

impl<'f> std::ops::Not for Word<'f> {
    type Output = Word<'f>;

    fn not(self) -> Word<'f> {
        self ^ self.like(-1)
    }
}

impl<'f> Word<'f> {
    pub fn bits(self) -> u8 {
        self.name.bits
    }

    pub fn build(self, build: impl FnOnce(&mut Formula) -> Name) -> Word<'f> {
        Word { name: build(&mut self.formula.borrow_mut()), ..self }
    }

    pub fn constant(self, value: i128, bits: u8) -> Word<'f> {
        self.build(|f| f.constant(value as u128 & mask(bits), bits))
    }

    /// A constant of the same width.
    pub fn like(self, value: i128) -> Word<'f> {
        self.constant(value, self.bits())
    }

    pub fn with(self, op: OpCode, other: Word) -> Word<'f> {
        self.build(|f| f.binary(op, self.name, other.name))
    }

    pub fn is(self, value: i128) -> Word<'f> {
        self.with(EQ, self.like(value))
    }

    /// As signed numbers.
    pub fn is_below(self, value: i128) -> Word<'f> {
        self.with(SLT, self.like(value))
    }

    pub fn select(self, yes: Word, no: Word) -> Word<'f> {
        self.build(|f| f.apply(SELECT, [yes.bits(), 0], &[self.name, yes.name, no.name]))
    }

    pub fn resized(self, bits: u8) -> Word<'f> {
        self.build(|f| f.resize(self.name, bits))
    }

    pub fn field(self, low: u8, bits: u8) -> Word<'f> {
        self.with(LSHR, self.like(low.into())).resized(bits)
    }

    pub fn top(self, bits: u8) -> Word<'f> {
        self.field(self.bits() - bits, bits)
    }

    /// With zeros below it, up to this width.
    pub fn padded(self, bits: u8) -> Word<'f> {
        let wide = self.resized(bits);
        wide.with(SHL, wide.like((bits - self.bits()).into()))
    }

    /// Says of this term that a condition always holds.
    pub fn has(self, fact: Word) {
        let yes = fact.like(1).name;
        self.formula.borrow_mut().script.state(self.name, &format!("(= {} {yes})", fact.name));
    }
}
