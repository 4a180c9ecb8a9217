//! Random control flow. Every cycle counts down, so all of it ends.

use super::{Area, Generator};
use crate::ir::*;
use crate::spec::OpCode;
use crate::tables::generic::*;

impl Generator<'_, '_> {
    fn condition(&mut self) -> Value {
        self.computation(Type::I1)
    }

    /// Fills a region whose values go out of scope at its end.
    pub(super) fn region(&mut self, block: BlockId, fill: impl FnOnce(&mut Self)) {
        let (outer, in_scope) = (std::mem::replace(&mut self.b.block, block), self.pool.len());
        self.depth += 1;
        self.pool.extend(self.b.f.blocks[block].params.clone());
        fill(self);
        self.depth -= 1;
        self.pool.truncate(in_scope);
        self.b.block = outer;
    }

    fn finish(&mut self, terminator: OpCode, first: Option<Value>, types: &[Type], cell: Option<Area>) {
        let length = self.rng.usize(..6);
        match cell {
            Some(cell) => self.update(cell, |this| this.statements(length)),
            None => self.statements(length),
        }
        let values = Vec::from_iter(first.into_iter().chain(self.values(types)));
        self.b.op(terminator, &values, &[]);
    }

    pub(super) fn conditional(&mut self) {
        let (condition, types) = (self.condition(), self.types(3));
        let (op, arms) = self.b.empty_if(condition, &types);
        arms.into_iter().for_each(|arm| self.region(arm, |this| this.finish(YIELD, None, &types, None)));
        self.pool.extend(self.b.f.ops[op].results.iter());
    }

    pub(super) fn repeat(&mut self) {
        let (types, cell) = (self.types(4), self.cell());
        let first = [vec![self.below(5)], self.values(&types)].concat();
        let (op, body) = (self.b.op(LOOP, &first, &types), self.b.f.new_block());
        self.b.f.set_blocks(op, &[body]);
        let params: Vec<Value> = self.b.f.types_of(first).into_iter().map(|ty| self.b.f.add_param(body, ty)).collect();
        self.region(body, |this| {
            let is_done = this.b.compare_constant(EQ, params[0], 0);
            this.b.break_if(is_done, &params[1..]);
            let next = this.b.with_constant(SUB, params[0], 1);
            this.loops.push((types.clone(), next));
            this.finish(CONTINUE, Some(next), &types, cell);
            this.loops.pop();
        });
        self.pool.extend(self.b.f.ops[op].results.iter());
    }

    pub(super) fn early_exit(&mut self) {
        let (Some((types, next)), condition) = (self.loops.last().cloned(), self.condition()) else { return };
        let (_, mut arms) = self.b.empty_if(condition, &[]);
        self.rng.shuffle(&mut arms);
        let (terminator, counter) = self.pick(&[(BREAK, None), (CONTINUE, Some(next))]);
        self.depth += 1;
        let loops = if self.depth > 4 { std::mem::take(&mut self.loops) } else { self.loops.clone() };
        self.region(arms[0], |this| this.finish(terminator, counter, &types, None));
        self.region(arms[1], |this| _ = this.b.op(YIELD, &[], &[]));
        (self.loops, self.depth) = (loops, self.depth - 1);
    }

    /// Blocks that jump to each other at random, which is most often irreducible. The last is the way out.
    pub(super) fn tangle(&mut self) {
        let (types, in_scope) = ([vec![Type::I32], self.types(3)].concat(), self.pool.len());
        let count = self.block_count();
        let blocks: Vec<BlockId> = (0..count).map(|_| self.b.f.new_block()).collect();
        let mut fuel = self.b.f.int32(self.rng.u32(2..8));
        for (index, &block) in blocks.iter().enumerate() {
            let (condition, next, back) =
                (self.condition(), self.b.with_constant(USUB_SAT, fuel, 1), self.rng.usize(..blocks.len()));
            let may_jump =
                if back < index { self.b.compare_constant(NE, fuel, 0) } else { self.b.f.constant(Type::I1, 1) };
            let condition = self.b.binary(AND, condition, may_jump);
            let [taken, other] = [(); 2].map(|()| [vec![next], self.values(&types[1..])].concat());
            self.b.branch_if(condition, (blocks[back], &taken), (block, &other));

            self.pool.truncate(in_scope);
            self.start_block(block);
            self.pool.extend(types.iter().map(|&ty| self.b.f.add_param(block, ty)));
            fuel = self.pool[in_scope];
            self.statements(if count < 8 { 3 } else { 1 });
        }
    }

    fn block_count(&mut self) -> usize {
        if self.rng.u8(..6) == 0 { self.rng.usize(20..=80) } else { self.rng.usize(3..8) }
    }

    fn start_block(&mut self, block: BlockId) {
        self.b.f.body.push(block);
        self.b.block = block;
    }

    /// A chain of blocks, perhaps in a loop, each with a way out that uses the values so far.
    pub(super) fn ladder(&mut self) {
        let (types, in_scope, rounds) = (self.types(3), self.pool.len(), self.below(3));
        let [top, end] = [(); 2].map(|()| self.b.f.new_block());
        self.b.branch(top, &[rounds]);
        self.start_block(top);
        let left = self.b.f.add_param(top, Type::I32);
        self.pool.push(left);
        for _ in 0..self.block_count().div_ceil(2) {
            self.statements(1);
            // Most work-items get far.
            let (number, [exit, next]) = (self.value(Type::I32), [(); 2].map(|()| self.b.f.new_block()));
            let low = self.b.with_constant(AND, number, 31);
            let leaves = self.b.compare_constant(EQ, low, self.rng.u128(..32));
            self.b.branch_if(leaves, (exit, &[]), (next, &[]));
            self.start_block(exit);
            self.region(exit, |this| {
                this.statements(1);
                let results = this.values(&types);
                this.b.branch(end, &results);
            });
            self.start_block(next);
        }
        let (results, less) = (self.values(&types), self.b.with_constant(SUB, left, 1));
        match self.rng.bool().then(|| self.b.compare_constant(NE, left, 0)) {
            Some(goes_on) => self.b.branch_if(goes_on, (top, &[less]), (end, &results)),
            None => self.b.branch(end, &results),
        }
        self.pool.truncate(in_scope);
        self.start_block(end);
        self.pool.extend(types.iter().map(|&ty| self.b.f.add_param(end, ty)));
    }
}
