//! A derivative reads the registers of the whole quad, and a pixel that has gone another way has not filled its own.
//! So such ops leave divergent regions, with all that they depend on, as far as that can be run speculatively.

use crate::analysis::{Uniformity, uniformity};
use crate::ir::*;
use crate::spec::Trait;
use crate::tables::generic;

pub fn hoist_derivatives(f: &mut Function) {
    if f.shader_stage().is_some() {
        let (entry, uniformity) = (f.entry(), uniformity(f));
        Hoister { f, uniformity }.block(entry, false);
    }
}

struct Hoister<'h, 'a> {
    f: &'h mut Function<'a>,
    uniformity: Table<Value, Uniformity>,
}

fn is_movable(op: &Op) -> bool {
    let row = op.code.row();
    match row.canonical {
        generic::BITCAST | generic::BUILD | generic::EXTRACT | generic::INSERT => true,
        generic::SAMPLE_GRADIENTS => false,
        _ => !row.is(Trait::Structural) && !row.is(Trait::Writes) && address_operand(op).is_none(),
    }
}

impl Hoister<'_, '_> {
    fn diverges(&self, op: &Op) -> bool {
        let branches_apart =
            |op: &Op| op.code == generic::IF && self.uniformity[op.operands[0]] == Uniformity::Divergent;
        let mut inner = Vec::new();
        if op.code == generic::LOOP {
            self.f.collect_ops(op.blocks[0], &mut inner);
        }
        branches_apart(op) || inner.into_iter().any(|op| branches_apart(&self.f.ops[op]))
    }

    /// `is_partial`: some pixels of a quad may not get here.
    fn block(&mut self, block: BlockId, is_partial: bool) {
        for id in std::mem::take(&mut self.f.blocks[block].ops) {
            let op = self.f.ops[id];
            let is_partial = is_partial || self.diverges(&op);
            for &region in op.regions() {
                self.block(region, is_partial);
                if is_partial {
                    let hoisted = self.take_derivatives(region);
                    self.f.blocks[block].ops.extend(hoisted);
                }
            }
            self.f.blocks[block].ops.push(id);
        }
    }

    fn take_derivatives(&mut self, region: BlockId) -> Vec<OpId> {
        let (f, ops) = (&*self.f, &self.f.blocks[region].ops);
        let mut bound = hashbrown::HashSet::<Value>::from_iter(f.blocks[region].params.iter().copied());
        let is_free = |&id: &OpId| {
            let op = &f.ops[id];
            let is_free = is_movable(op) && op.operands.iter().all(|operand| !bound.contains(operand));
            bound.extend(op.results.iter().filter(|_| !is_free));
            is_free
        };
        let free: Vec<OpId> = ops.iter().copied().filter(is_free).collect();
        let (mut needed, mut taken) = (hashbrown::HashSet::<Value>::new(), Vec::new());
        for &id in free.iter().rev() {
            let op = &f.ops[id];
            if op.code.row().is(Trait::Neighbours) || op.results.iter().any(|result| needed.contains(&result)) {
                needed.extend(op.operands.iter().copied());
                taken.push(id);
            }
        }
        let moved = hashbrown::HashSet::<OpId>::from_iter(taken.iter().copied());
        self.f.blocks[region].ops.retain(|op| !moved.contains(op));
        taken.reverse();
        taken
    }
}
