//! Random loops that walk through memory, with counters that promise not to wrap and counters that do wrap.

use super::Generator;
use crate::ir::*;
use crate::spec::{OpCode, Space};
use crate::tables::generic::*;

const MAX_ROUNDS: u32 = 4;

impl Generator<'_, '_> {
    fn promising(&mut self, code: OpCode, a: Value, b: Value, flags: Flags) -> Value {
        let op = self.b.op(code, &[a, b], &[Type::I32]);
        self.b.f.ops[op].flags = flags;
        self.b.f.ops[op].result()
    }

    pub(super) fn stride(&mut self) {
        let (area, wraps) = (self.area(), self.rng.bool());
        let flags = if wraps { Flags::empty() } else { self.pick(&[Flags::NSW, Flags::NUW, Flags::NSW | Flags::NUW]) };
        let start = if wraps { self.pick(&[i32::MAX as u32 - 1, u32::MAX - 1]) } else { 0 };
        // The index is at most `(MAX_ROUNDS - 1) * stride + shift`.
        let most = area.bytes / 4 / MAX_ROUNDS;
        let [stride, shift, last] = [most + 1, most, MAX_ROUNDS].map(|limit| self.below(limit));
        let (first, one, sum) = (self.b.f.int32(start), self.b.f.int32(1), self.value(Type::I32));
        let (last, skipped) = (self.b.binary(ADD, last, first), self.b.binary(MUL, first, stride));
        let shift = self.b.binary(SUB, shift, skipped);

        let (op, body) = (self.b.op(LOOP, &[first, sum], &[Type::I32; 2]), self.b.f.new_block());
        self.b.f.set_blocks(op, &[body]);
        let [counter, sum] = [(); 2].map(|()| self.b.f.add_param(body, Type::I32));
        let outer = std::mem::take(&mut self.loops);
        self.region(body, |this| {
            let next = this.promising(ADD, counter, one, flags);
            let product = this.promising(MUL, counter, stride, flags);
            let index = this.promising(ADD, product, shift, flags);
            let pointer = this.element_of(area.pointer, index, 4);
            let loaded = this.b.load(pointer, area.space, 4, Type::I32);
            let sum = this.b.binary(ADD, sum, loaded);
            this.pool.extend([index, sum]);
            this.statements(2);
            if area.space != Space::Constant && this.rng.bool() {
                this.b.store(pointer, area.space, 4, sum);
            }
            let is_done = this.b.compare(EQ, counter, last);
            this.b.break_if(is_done, &[index, sum]);
            this.b.op(CONTINUE, &[next, sum], &[]);
        });
        self.loops = outer;
        self.pool.extend(self.b.f.ops[op].results.iter());
    }
}
