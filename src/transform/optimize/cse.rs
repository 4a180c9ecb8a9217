//! Shares equal pure ops. An op dominates what follows it in its block, and the regions of that.

use super::scoped::Scoped;
use crate::ir::*;
use crate::spec::{OpCode, Trait};
use crate::tables::generic::{ALLOCA, FREEZE, POISON};
use std::hash::{Hash, Hasher};

/// All that tells a pure op from another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    pub code: OpCode,
    pub operands: [Value; 4],
    pub ty: Type,
    /// Its flags, or what else it depends on.
    pub detail: u32,
}

impl Shape {
    /// Nothing for an op that is like no other, or has too many operands to be worth it.
    #[inline]
    pub fn of(op: &Op, operands: &[Value], ty: Type) -> Option<Shape> {
        let mut padded = [Value::default(); 4];
        if operands.len() > padded.len() || matches!(op.code, ALLOCA | FREEZE | POISON) {
            return None;
        }
        padded.iter_mut().zip(operands).for_each(|(place, &operand)| *place = operand);
        if op.code.row().is(Trait::Commutes) && operands.len() == 2 {
            padded[..2].sort_unstable();
        }
        let detail = op.attrs.get(Key::Global).unwrap_or(op.flags.bits());
        Some(Shape { code: op.code, operands: padded, ty, detail })
    }
}

impl Hash for Shape {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let [a, b, c, d] = self.operands.map(|operand| u64::from(operand.0));
        state.write_u64(a << 32 | b);
        state.write_u64(
            (c ^ d << 16 ^ u64::from(self.detail)) << 32 | (self.code.index() as u64) << 8 | u64::from(self.ty.bits),
        );
    }
}

pub fn cse(f: &mut Function) {
    share(f, f.entry(), &mut Scoped::default(), &mut Substitution::default());
    super::dce(f);
}

fn share(f: &mut Function, block: BlockId, known: &mut Scoped<Shape, OpId>, same: &mut Substitution) {
    let mark = known.mark();
    for id in f.blocks[block].ops.clone() {
        f.map_operands(id, |value| same.resolve(value));
        let op = f.ops[id];
        op.regions().iter().for_each(|&region| share(f, region, known, same));
        let is_pure = op.blocks.is_empty() && op.results.len() == 1 && !op.code.row().has_effect();
        let Some(shape) = is_pure.then(|| Shape::of(&op, op.operands, f.ty(op.result()))).flatten() else { continue };
        match known.get(&shape).map(|earlier| f.ops[earlier]).filter(|earlier| earlier.attrs.0 == op.attrs.0) {
            Some(earlier) => same.insert(op.result(), earlier.result()),
            None => known.insert(shape, id),
        }
    }
    known.forget(mark);
}
