//! A discarded pixel keeps running, since its neighbours take their derivatives from it. So it may reach a loop with
//! values that the source never lets get there, and has to be made to leave.

use crate::ir::*;
use crate::spec::Space;
use crate::spec::Trait;
use crate::tables::generic;

pub(super) fn is_discard(op: &Op) -> bool {
    matches!(op.code.row().canonical, generic::KIL | generic::KILP | generic::DISCARD_IF)
}

/// Where a discard takes effect.
pub(super) fn discard_condition(b: &mut Builder, op: &Op) -> Value {
    match op.code.row().canonical {
        generic::KIL => b.compare_constant(generic::FOLT, op.operands[0], 0),
        generic::KILP => b.f.constant(Type::I1, 1),
        _ => op.operands[0],
    }
}

pub fn bound_discards(f: &mut Function, iterations: u32) {
    if f.shader_stage().is_none() {
        return;
    }
    let ops = Vec::from_iter(f.all_ops().into_iter().map(|op| f.ops[op]));
    if !ops.iter().any(is_discard) || ops.iter().all(|op| op.code != generic::LOOP) {
        return;
    }
    let limit = if ops.iter().any(|op| op.code.row().is(Trait::Neighbours)) { iterations } else { 0 };
    let entry = f.entry();
    let mut b = Builder::new(f, entry);
    let body = b.refill(entry);
    let (overstay, zero) = (b.alloca(4, 4), b.f.int32(0));
    let mut bounder = Bounder { b, overstay, limit, has_discarded: false };
    bounder.store(zero);
    bounder.ops(body);
}

struct Bounder<'b, 'a> {
    b: Builder<'b, 'a>,
    /// The address of a count that is 0 in a live pixel, and grows with each iteration once it is discarded.
    overstay: Value,
    limit: u32,
    has_discarded: bool,
}

impl Bounder<'_, '_> {
    fn load(&mut self) -> Value {
        self.b.load(self.overstay, Space::Private, 4, Type::I32)
    }

    fn store(&mut self, value: Value) {
        self.b.store(self.overstay, Space::Private, 4, value);
    }

    fn ops(&mut self, ops: Vec<OpId>) {
        let block = self.b.block;
        for id in ops {
            let op = self.b.f.ops[id];
            self.b.loc = op.loc;
            if is_discard(&op) {
                let (condition, count) = (discard_condition(&mut self.b, &op), self.load());
                let bit = self.b.value(generic::ZEXT, &[condition], Type::I32);
                let count = self.b.binary(generic::OR, count, bit);
                self.store(count);
                self.has_discarded = true;
            }
            self.b.append(id);
            for &region in op.regions() {
                let inner = self.b.refill(region);
                if op.code == generic::LOOP && (self.has_discarded || self.holds_discard(&inner)) {
                    self.leave_when_overdue(&op);
                }
                self.ops(inner);
            }
            self.b.block = block;
        }
    }

    fn holds_discard(&self, ops: &[OpId]) -> bool {
        let f = &*self.b.f;
        ops.iter()
            .map(|&op| &f.ops[op])
            .any(|op| is_discard(op) || op.regions().iter().any(|&region| self.holds_discard(&f.blocks[region].ops)))
    }

    fn leave_when_overdue(&mut self, repeat: &Op) {
        let count = self.load();
        let is_overdue = self.b.compare_constant(generic::UGT, count, self.limit.into());
        let results = Vec::from_iter(repeat.results.iter().map(|result| self.b.poison(self.b.f.ty(result))));
        self.b.break_if(is_overdue, &results);
        if self.limit > 0 {
            let step = self.b.with_constant(generic::UMIN, count, 1);
            let count = self.b.binary(generic::ADD, count, step);
            self.store(count);
        }
    }
}
