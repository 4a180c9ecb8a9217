//! Makes each address a base and a constant, which an instruction takes as its offset. Neighbouring accesses share
//! the base, and one that lies a stride past an earlier one gets its base by one addition.

use super::dce;
use super::polynomial::{Expander, Monomial, Polynomial, no_wrap};
use crate::analysis::{Uniformity, uniformity};
use crate::ir::*;
use crate::meaning::signed;
use crate::spec::{OpCode, mask};
use crate::tables::generic::*;
use hashbrown::HashMap;
use smallvec::SmallVec;

/// How far into an address it looks.
const MAX_DEPTH: u32 = 8;

/// How many earlier accesses an address is held against.
const WINDOW: usize = 12;

type Key = (OpCode, [Value; 2], Type);

/// With `has_scalar_unit`, a stride must be uniform.
pub fn fold_offsets(f: &mut Function, has_scalar_unit: bool) {
    let (entry, uniformity) = (f.entry(), has_scalar_unit.then(|| uniformity(f)));
    let (available, added, expander, recent, anchors) = Default::default();
    Folder { b: Builder::new(f, entry), available, added, expander, recent, anchors, uniformity }.block(entry, false);
    dce(f);
}

struct Folder<'f, 'a> {
    b: Builder<'f, 'a>,
    /// The address arithmetic that is in scope, so that equal bases are one value.
    available: HashMap<Key, Value>,
    added: Vec<Key>,
    expander: Expander<'f>,
    recent: Vec<Base>,
    /// For each index without its constant: the constant of an earlier access.
    anchors: HashMap<Key, u128>,
    uniformity: Option<Table<Value, Uniformity>>,
}

/// The base of an earlier access, and what it is equal to.
type Base = (Value, Polynomial);

impl Folder<'_, '_> {
    fn block(&mut self, block: BlockId, is_loop: bool) {
        // A base from outside would stay live through the whole loop.
        let (outer, outer_bases) =
            (self.added.len(), if is_loop { std::mem::take(&mut self.recent) } else { self.recent.clone() });
        for id in self.b.refill(block) {
            let op = self.b.f.ops[id];
            op.regions().iter().for_each(|&region| self.block(region, op.code == LOOP));
            (self.b.block, self.b.loc) = (block, op.loc);
            if let Some(index) = address_operand(&op) {
                let mut operands = SmallVec::<[Value; 4]>::from_slice(op.operands);
                operands[index] = self.address(op.operands[index]);
                self.b.f.set_operands(id, &operands);
            }
            self.b.append(id);
        }
        self.recent = outer_bases;
        self.added.drain(outer..).for_each(|key| _ = self.available.remove(&key));
    }

    /// For a pointer plus an offset of under 2 GiB. Two such offsets that differ by a small constant do so without wrapping, so
    /// one access serves as the base of those that it comes before.
    fn beside_earlier(&mut self, mut address: Value) -> Option<Value> {
        let (f, mut constant) = (&*self.b.f, 0u128);
        let operands_of =
            |value: Value, code: OpCode| f.defining_op(value).filter(|op| op.code == code).map(|op| op.operands);
        while let Some(more) = f.as_constant(operands_of(address, PTRADD)?[1]) {
            (address, constant) = (operands_of(address, PTRADD)?[0], constant.wrapping_add(more));
        }
        let (&[pointer, wide], ty) = (operands_of(address, PTRADD)?, f.ty(address)) else { return None };
        let &[offset, low, high] = operands_of(operands_of(wide, ZEXT)?[0], WITHIN)? else { return None };
        (f.ty(offset) == Type::I32 && f.as_constant(low)? <= f.as_constant(high)? && f.as_constant(high)? < 1 << 31)
            .then_some(())?;
        let (index, own) = self.split(offset, None, MAX_DEPTH);
        // Its entry in `available` says whether the earlier access is in scope.
        let key = (WITHIN, [index, index], ty);
        let step = self
            .anchors
            .get(&key)
            .map(|first| signed(own.wrapping_sub(*first) & mask(32), 32))
            .filter(|step| step.abs() < 1 << 20);
        let (wide, step) = self.available.get(&key).copied().zip(step).unwrap_or_else(|| {
            let whole = self.b.with_constant(ADD, index, own);
            let wide = self.b.value(ZEXT, &[whole], ty);
            if !self.available.contains_key(&key) {
                self.available.insert(key, wide);
                self.anchors.insert(key, own);
                self.added.push(key);
            }
            (wide, 0)
        });
        let base = self.build(ADD, &[pointer, wide], ty);
        Some(self.b.with_constant(ADD, base, constant.wrapping_add(step as u128)))
    }

    fn address(&mut self, address: Value) -> Value {
        if let Some(address) = self.beside_earlier(address) {
            return address;
        }
        let (ty, mut wanted) = (self.b.f.ty(address), self.expander.address(self.b.f, address));
        let (base, offset) = self.reach(&wanted, ty).unwrap_or_else(|| self.split(address, None, MAX_DEPTH));
        if !wanted.terms.is_empty() && !self.recent.iter().any(|(other, _)| *other == base) {
            wanted.constant = wanted.constant.wrapping_sub(offset as u64);
            self.recent.drain(..self.recent.len().saturating_sub(WINDOW - 1));
            self.recent.push((base, wanted));
        }
        if offset == 0 { base } else { self.b.with_constant(ADD, base, offset) }
    }

    /// A base and an offset for `wanted`, from an earlier base.
    fn reach(&mut self, wanted: &Polynomial, ty: Type) -> Option<(Value, u128)> {
        // Without a product or an extension, an address is hardly more than one addition anyway.
        let is_costly =
            wanted.terms.iter().any(|&(((_, extension), second), _)| second.is_some() || extension == Some(SEXT));
        let is_stride = |&((atom, second), _): &(Monomial, u64)| {
            let is_uniform =
                |uniformity: &Table<Value, Uniformity>| uniformity.get(atom.0) == Some(&Uniformity::Scalar);
            is_costly
                && second.is_none()
                && atom.1.is_some() == (ty.bits == 64)
                && self.uniformity.as_ref().is_none_or(is_uniform)
        };
        let (base, step) = self
            .recent
            .iter()
            .rev()
            .filter(|(base, known)| self.b.f.ty(*base) == ty && known.is_close_to(wanted))
            .map(|(base, known)| (*base, wanted.clone().plus(u64::MAX, known, ty.bits)))
            .filter(|(_, step)| step.terms.iter().all(is_stride))
            .min_by_key(|(_, step)| step.terms.first().map(|term| signed(term.1.into(), ty.bits).unsigned_abs()))?;
        let Some(&(((value, extension), _), coefficient)) = step.terms.first() else {
            return Some((base, step.constant.into()));
        };
        // One stride serves both directions.
        let coefficient = signed(coefficient.into(), ty.bits);
        let operands = [
            extension.map_or(value, |code| self.build(code, &[value], ty)),
            self.b.f.constant(ty, coefficient.unsigned_abs()),
        ];
        let stride = self.build(MUL, &operands, ty);
        Some((self.build(if coefficient < 0 { SUB } else { ADD }, &[base, stride], ty), step.constant.into()))
    }

    fn may_wrap(&self, index: Value, extension: OpCode) -> bool {
        let is_sum = |op: &Op| op.code == ADD && !op.flags.contains(no_wrap(extension));
        let has_product = |op: &Op| op.operands.iter().any(|&term| self.b.f.is_defined_by(term, MUL));
        self.b.f.ty(index) == Type::I32 && self.b.f.defining_op(index).is_some_and(|op| is_sum(op) && has_product(op))
    }

    fn build(&mut self, code: OpCode, operands: &[Value], ty: Type) -> Value {
        let key = (code, [operands[0], operands[operands.len() - 1]], ty);
        *self.available.entry(key).or_insert_with(|| {
            self.added.push(key);
            self.b.value(code, operands, ty)
        })
    }

    /// A value and a constant whose sum is `value`, also once all three are widened by `extension`.
    fn split(&mut self, value: Value, extension: Option<OpCode>, depth: u32) -> (Value, u128) {
        let ty = self.b.f.ty(value);
        let Some(&op) = self.b.f.defining_op(value).filter(|_| depth > 0 && !ty.is_vector()) else { return (value, 0) };
        let constant = |index: usize| self.b.f.as_constant(*op.operands.get(index)?);
        let (left, right) = (constant(0), constant(1));
        let is_sum = op.flags.contains(Flags::DISJOINT) && op.code == OR
            || matches!(op.code, ADD | PTRADD) && extension.is_none_or(|kind| op.flags.contains(no_wrap(kind)));
        let (rest, offset) = match (op.code, right.or(left)) {
            (_, Some(addend)) if is_sum => {
                let (rest, offset) = self.split(op.operands[usize::from(right.is_none())], extension, depth - 1);
                return (
                    rest,
                    offset.wrapping_add(if extension == Some(ZEXT) { addend } else { signed(addend, ty.bits) as u128 }),
                );
            }
            _ if extension.is_some() => return (value, 0),
            (_, None) if is_sum => {
                let [(a, first), (b, second)] = [0, 1].map(|index| self.split(op.operands[index], None, depth - 1));
                // Bits that were disjoint stay an `or`, which known bits sees through.
                let code = if op.code == OR && first | second == 0 { OR } else { ADD };
                (self.build(code, &[a, b], ty), first.wrapping_add(second))
            }
            (MUL | SHL, Some(by)) if right.is_some() && (op.code == MUL || by < ty.bits.into()) => {
                let (rest, offset) = self.split(op.operands[0], None, depth - 1);
                (
                    self.build(op.code, &[rest, op.operands[1]], ty),
                    offset.wrapping_mul(if op.code == MUL { by } else { 1 << by }),
                )
            }
            // An index that may wrap can still be reached from an earlier one, at its own width.
            (SEXT | ZEXT, None) if self.may_wrap(op.operands[0], op.code) => {
                let index = self.address(op.operands[0]);
                (self.build(op.code, &[index], ty), 0)
            }
            (SEXT | ZEXT, None) => {
                let (rest, offset) = self.split(op.operands[0], Some(op.code), depth - 1);
                (self.build(op.code, &[rest], ty), offset)
            }
            _ => (value, 0),
        };
        (rest, offset & mask(ty.bits))
    }
}
