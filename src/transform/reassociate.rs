//! Regroups `(a + b) + c`, so that the first sum can leave a loop or be done by the scalar unit.

use super::dce;
use crate::analysis::{Uniformity, uniformity};
use crate::ir::*;
use crate::tables::generic::*;

/// How many loops a value changes in, and whether it needs a register for each lane.
type Rank = (u32, bool);

fn join(a: Rank, b: Rank) -> Rank {
    (a.0.max(b.0), a.1 || b.1)
}

pub fn reassociate(f: &mut Function, has_scalar_unit: bool) {
    let mut ranks = f.values.parallel((0, false));
    if let Some(levels) = has_scalar_unit.then(|| uniformity(f)) {
        levels.ids().for_each(|value| ranks[value].1 = levels[value] == Uniformity::Divergent);
    }
    let (entry, uses) = (f.entry(), f.use_counts());
    let mut sums = Sums { b: Builder::new(f, entry), ranks, uses, has_changed: false };
    sums.block(entry, 0);
    if sums.has_changed {
        dce(f);
    }
}

struct Sums<'s, 'a> {
    b: Builder<'s, 'a>,
    ranks: Table<Value, Rank>,
    uses: Table<Value, u32>,
    has_changed: bool,
}

impl Sums<'_, '_> {
    fn block(&mut self, block: BlockId, loops: u32) {
        self.b.f.blocks[block].params.iter().for_each(|&param| self.ranks[param].0 = loops);
        for id in self.b.refill(block) {
            let op = self.b.f.ops[id];
            op.regions().iter().for_each(|&region| self.block(region, loops + u32::from(op.code == LOOP)));
            (self.b.block, self.b.loc) = (block, op.loc);
            let changes_in = match op.code.row().has_effect() || !op.blocks.is_empty() {
                true => loops,
                false => op.operands.iter().map(|&operand| self.ranks[operand].0).max().unwrap_or(0),
            };
            op.results.iter().for_each(|result| self.ranks[result].0 = changes_in);
            if let Some([a, b, last]) = self.better_order(&op) {
                let first = self.b.binary(ADD, a, b);
                (*self.ranks.entry(first), *self.uses.entry(first)) = (join(self.ranks[a], self.ranks[b]), 1);
                self.b.f.set_operands(id, &[first, last]);
                (self.b.f.ops[id].code, self.b.f.ops[id].flags, self.has_changed) = (ADD, Flags::empty(), true);
            }
            self.b.append(id);
        }
    }

    /// Constants stay where they are, since they may be an access's offset.
    fn terms(&self, op: &Op) -> Option<[Value; 2]> {
        let is_sum =
            matches!(op.code, ADD | PTRADD) && op.operands.iter().all(|&term| self.b.f.as_constant(term).is_none());
        is_sum.then(|| [op.operands[0], op.operands[1]])
    }

    fn better_order(&self, op: &Op) -> Option<[Value; 3]> {
        let [left, right] = self.terms(op)?;
        let rank = |order: &[Value; 3]| join(self.ranks[order[0]], self.ranks[order[1]]);
        let orders = [(left, right), (right, left)].into_iter().filter_map(|(inner, c)| {
            let [a, b] = self.terms(self.b.f.defining_op(inner).filter(|_| self.uses[inner] == 1)?)?;
            [[a, c, b], [b, c, a]].into_iter().min_by_key(rank).filter(|order| rank(order) < self.ranks[inner])
        });
        orders.min_by_key(rank)
    }
}
