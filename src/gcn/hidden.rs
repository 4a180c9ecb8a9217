//! Finds the hidden arguments that a kernel reads. A runtime sets up each one that is declared, at a cost.
//!
//! Every pointer that derives from `implicit_arguments` has a range of offsets, and so has every integer that may be
//! added to one. A load reads what its range covers. Any other use of such a pointer may lead anywhere.

use crate::abi::hsa::{ANY, REACHED_BY_ANY_POINTER, hidden_bits_at};
use crate::ir::*;
use crate::tables::generic::*;

/// The least and the most.
type Bounds = (u32, u32);

/// A bit for each, as in [`crate::abi::hsa::OPTIONAL`].
pub fn arguments_read(f: &Function, version: CodeObjectVersion) -> u32 {
    let mut search = Search { f, offsets: f.values.parallel(None), version, read: ANY };
    search.block(f.entry(), None);
    search.read
}

struct Search<'s, 'a> {
    f: &'s Function<'a>,
    offsets: Table<Value, Option<Bounds>>,
    version: CodeObjectVersion,
    read: u32,
}

fn hull((a, b): Bounds, (c, d): Bounds) -> Bounds {
    (a.min(c), b.max(d))
}

impl Search<'_, '_> {
    fn block(&mut self, block: BlockId, parent: Option<&Op>) {
        let f = self.f;
        for op in f.blocks[block].ops.iter().map(|&op| &f.ops[op]) {
            if op.code == IMPLICIT_ARGUMENTS {
                self.offsets[op.result()] = Some((0, 0));
            }
            op.regions().iter().for_each(|&region| self.block(region, Some(op)));
            for (index, operand) in op.operands.iter().enumerate() {
                if let Some(bounds) = self.offsets[*operand]
                    && self.follow(op, index, bounds, parent).is_none()
                {
                    self.read |= REACHED_BY_ANY_POINTER;
                }
            }
        }
    }

    /// Nothing if the pointer escapes.
    fn follow(&mut self, op: &Op, operand: usize, (least, most): Bounds, parent: Option<&Op>) -> Option<()> {
        let (result, bounds) = match (op.code, operand) {
            (LOAD, _) => {
                self.read |= hidden_bits_at(least..most.checked_add(self.f.ty(op.result()).bytes())?, self.version);
                return Some(());
            }
            (PTRADD, 0) => {
                let added = self.bounds(op.operands[1], 8)?;
                (op.result(), (least.checked_add(added.0)?, most.checked_add(added.1)?))
            }
            (SELECT, _) => (op.result(), (least, most)),
            (YIELD, _) => (parent?.results.at(operand), (least, most)),
            _ => return None,
        };
        self.offsets[result] = Some(self.offsets[result].map_or(bounds, |known| hull(known, bounds)));
        Some(())
    }

    fn bounds(&self, value: Value, depth: u32) -> Option<Bounds> {
        if let Some(constant) = self.f.as_constant(value) {
            return u32::try_from(constant).ok().map(|constant| (constant, constant));
        }
        let (op, depth) = (self.f.defining_op(value)?, depth.checked_sub(1)?);
        let operand = |index: usize| self.bounds(op.operands[index], depth);
        let both = |combine: fn(u32, u32) -> Option<u32>| {
            let (a, b) = (operand(0)?, operand(1)?);
            combine(a.0, b.0).zip(combine(a.1, b.1))
        };
        let bounds = match op.code {
            ZEXT | SEXT if self.f.ty(op.operands[0]) == Type::I1 => (op.code == ZEXT).then_some((0, 1))?,
            ZEXT | SEXT => operand(0)?,
            ADD => both(u32::checked_add)?,
            MUL => both(u32::checked_mul)?,
            SHL => both(|a, n| a.checked_mul(1u32.checked_shl(n)?))?,
            AND | UMIN => (0, operand(1)?.1),
            SELECT => hull(operand(1)?, operand(2)?),
            IF => {
                let index = op.results.iter().position(|result| result == value)?;
                let ends =
                    op.blocks.iter().map(|&arm| &self.f.ops[self.f.terminator(arm)]).filter(|end| end.code == YIELD);
                ends.map(|end| self.bounds(end.operands[index], depth)).reduce(|a, b| Some(hull(a?, b?)))??
            }
            _ => return None,
        };
        // Past its sign bit a value may have wrapped, or be extended as a negative one.
        (u128::from(bounds.1) < crate::spec::sign_bit(self.f.ty(value).bits)).then_some(bounds)
    }
}
