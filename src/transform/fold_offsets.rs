//! Moves the constants in each address to its outside, where an instruction takes them as its offset and neighbouring
//! accesses share the rest. `nsw`, `nuw` and `disjoint` let a constant pass through an extension.

use super::dce;
use crate::ir::*;
use crate::meaning::signed;
use crate::spec::{OpCode, mask};
use crate::tables::generic::*;
use hashbrown::HashMap;

/// How far into an address it looks.
const MAX_DEPTH: u32 = 8;

type Key = (OpCode, [Value; 2], Type);

pub fn fold_offsets(f: &mut Function) {
    let entry = f.entry();
    Folder { b: Builder::new(f, entry), available: HashMap::new(), added: Vec::new() }.block(entry);
    dce(f);
}

struct Folder<'f, 'a> {
    b: Builder<'f, 'a>,
    /// The address arithmetic that is in scope, so that equal bases are one value.
    available: HashMap<Key, Value>,
    added: Vec<Key>,
}

impl Folder<'_, '_> {
    fn block(&mut self, block: BlockId) {
        let outer = self.added.len();
        for id in self.b.refill(block) {
            let op = self.b.f.ops[id];
            op.regions().iter().for_each(|&region| self.block(region));
            (self.b.block, self.b.loc) = (block, op.loc);
            if let Some(index) = address_operand(&op) {
                let (base, offset) = self.split(op.operands[index], None, MAX_DEPTH);
                let mut operands = op.operands.to_vec();
                operands[index] = if offset == 0 { base } else { self.b.with_constant(ADD, base, offset) };
                self.b.f.set_operands(id, &operands);
            }
            self.b.append(id);
        }
        self.added.drain(outer..).for_each(|key| _ = self.available.remove(&key));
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
            || matches!(op.code, ADD | PTRADD)
                && extension.is_none_or(|kind| op.flags.contains(if kind == SEXT { Flags::NSW } else { Flags::NUW }));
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
            (SEXT | ZEXT, None) => {
                let (rest, offset) = self.split(op.operands[0], Some(op.code), depth - 1);
                (self.build(op.code, &[rest], ty), offset)
            }
            _ => (value, 0),
        };
        (rest, offset & mask(ty.bits))
    }
}
