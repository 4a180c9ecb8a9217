//! An address as a polynomial in the values that it is made of, so that two addresses can be subtracted.
//!
//! `nsw`, `nuw` and `disjoint` let an extension pass into a sum or a product. An address that is used is no poison,
//! so they hold for all that it is made of.

use crate::ir::*;
use crate::meaning::signed;
use crate::spec::{OpCode, mask};
use crate::tables::generic::*;
use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};

const MAX_DEPTH: u32 = 10;
const MAX_TERMS: usize = 10;

/// A value, and how it is widened to an address.
pub type Atom = (Value, Option<OpCode>);

/// A product of one or two atoms, in order.
pub type Monomial = (Atom, Option<Atom>);

#[derive(Default)]
pub struct Polynomial {
    /// In order, with coefficients that are not 0.
    pub terms: SmallVec<[(Monomial, u64); 4]>,
    pub constant: u64,
}

impl Clone for Polynomial {
    /// The derived one would clone the terms one by one.
    #[inline]
    fn clone(&self) -> Self {
        Polynomial { terms: SmallVec::from_slice(&self.terms), constant: self.constant }
    }
}

impl Polynomial {
    /// `self + factor * other`, at a width of `bits`.
    pub fn plus(mut self, factor: u64, other: &Polynomial, bits: u8) -> Polynomial {
        let mask = mask(bits) as u64;
        for &(monomial, coefficient) in &other.terms {
            let added = coefficient.wrapping_mul(factor);
            match self.terms.binary_search_by_key(&monomial, |term| term.0) {
                Ok(at) => self.terms[at].1 = self.terms[at].1.wrapping_add(added) & mask,
                Err(at) => self.terms.insert(at, (monomial, added & mask)),
            }
        }
        if self.terms.iter().any(|term| term.1 == 0) {
            self.terms.retain(|term| term.1 != 0);
        }
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor)) & mask;
        self
    }

    /// Whether the two differ in at most one term. It is much quicker than working out their difference.
    pub fn is_close_to(&self, other: &Polynomial) -> bool {
        let (mut a, mut b, mut differences) = (&self.terms[..], &other.terms[..], 0);
        while let ([left, lefts @ ..], [right, rights @ ..], 0..2) = (a, b, differences) {
            differences += usize::from(left != right);
            (a, b) = (if left.0 <= right.0 { lefts } else { a }, if right.0 <= left.0 { rights } else { b });
        }
        differences + a.len() + b.len() <= 1
    }

    fn of(monomial: Monomial) -> Polynomial {
        Polynomial { terms: smallvec![(monomial, 1)], constant: 0 }
    }

    /// Nothing if the degree would pass 2.
    fn times(&self, other: &Polynomial, bits: u8) -> Option<Polynomial> {
        let mut product = Polynomial::default().plus(self.constant, other, bits);
        for &((a, second), coefficient) in &self.terms {
            product = product.plus(coefficient.wrapping_mul(other.constant), &Polynomial::of((a, second)), bits);
            for &((b, third), factor) in &other.terms {
                let monomial = second.or(third).is_none().then(|| (a.min(b), Some(a.max(b))))?;
                product = product.plus(coefficient.wrapping_mul(factor), &Polynomial::of(monomial), bits);
            }
        }
        Some(product)
    }
}

/// The promise under which an extension distributes over a sum.
pub fn no_wrap(extension: OpCode) -> Flags {
    if extension == SEXT { Flags::NSW } else { Flags::NUW }
}

#[derive(Default)]
pub struct Expander<'e> {
    known: HashMap<(Atom, u8), Polynomial>,
    /// If given, any other value is taken apart only to find its constants.
    varying: Option<&'e ValueSet>,
}

impl<'e> Expander<'e> {
    pub fn within(varying: &'e ValueSet) -> Self {
        Expander { varying: Some(varying), ..Expander::default() }
    }

    pub fn address(&mut self, f: &Function, address: Value) -> Polynomial {
        self.expand(f, (address, None), f.ty(address).bits, MAX_DEPTH)
    }

    fn expand(&mut self, f: &Function, atom @ (value, extension): Atom, bits: u8, depth: u32) -> Polynomial {
        if let Some(constant) = f.as_constant(value) {
            let wide =
                if extension == Some(SEXT) { signed(constant, f.ty(value).bits) as u64 } else { constant as u64 };
            return Polynomial { constant: wide & mask(bits) as u64, ..Polynomial::default() };
        }
        let is_linear = |op: &&Op| matches!(op.code, OR | SEXT | ZEXT | ADD | PTRADD | SUB | MUL | SHL);
        let Some(op) = f.defining_op(value).filter(is_linear) else { return Polynomial::of((atom, None)) };
        if let Some(known) = self.known.get(&(atom, bits)) {
            return known.clone();
        }
        let expanded = depth.checked_sub(1).and_then(|depth| self.expand_op(f, op, extension, bits, depth));
        let expanded =
            expanded.filter(|found| found.terms.len() <= MAX_TERMS).unwrap_or_else(|| Polynomial::of((atom, None)));
        self.known.insert((atom, bits), expanded.clone());
        expanded
    }

    fn expand_op(
        &mut self,
        f: &Function,
        op: &Op,
        extension: Option<OpCode>,
        bits: u8,
        depth: u32,
    ) -> Option<Polynomial> {
        let wraps = extension.is_some_and(|kind| !op.flags.contains(no_wrap(kind)));
        let is_fixed = self.varying.is_some_and(|varying| !varying.contains(&op.result()));
        if is_fixed && op.operands.get(1).is_some_and(|&second| f.as_constant(second).is_none()) {
            return None;
        }
        let mut operand = |index: usize| self.expand(f, (op.operands[index], extension), bits, depth);
        match op.code {
            OR if op.flags.contains(Flags::DISJOINT) => Some(operand(0).plus(1, &operand(1), bits)),
            SEXT if extension == Some(ZEXT) => None,
            SEXT | ZEXT => Some(self.expand(f, (op.operands[0], Some(op.code)), bits, depth)),
            _ if wraps => None,
            ADD | PTRADD => Some(operand(0).plus(1, &operand(1), bits)),
            SUB => Some(operand(0).plus(u64::MAX, &operand(1), bits)),
            MUL => operand(0).times(&operand(1), bits),
            SHL => {
                let count = f.as_constant(op.operands[1]).filter(|&count| count < f.ty(op.result()).bits.into())?;
                Some(Polynomial::default().plus(1 << count, &operand(0), bits))
            }
            _ => None,
        }
    }
}
