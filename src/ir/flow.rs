//! How values flow into and out of regions.

use super::*;
use crate::tables::generic;
use smallvec::SmallVec;

/// An op whose operands become the parameters or results of an `if` or a `loop`.
pub struct RegionEdge {
    /// A `yield`, `break` or `continue`, or the `loop` itself, with its first values.
    pub op: OpId,
    pub owner: OpId,
    pub targets: SmallVec<[Value; 4]>,
}

impl Function<'_> {
    /// In the order of the text.
    pub fn region_edges(&self) -> Vec<RegionEdge> {
        let mut found = Vec::new();
        self.body.iter().for_each(|&block| self.collect_region_edges(block, None, None, &mut found));
        found
    }

    fn collect_region_edges(
        &self,
        block: BlockId,
        parent: Option<OpId>,
        in_loop: Option<OpId>,
        found: &mut Vec<RegionEdge>,
    ) {
        let last = self.blocks[block].ops.last().copied().filter(|&last| self.ops[last].blocks.is_empty());
        for id in self.owners(block).chain(last) {
            let op = &self.ops[id];
            let inner_loop = if op.code == generic::LOOP { Some(id) } else { in_loop };
            match (op.code, if op.code == generic::YIELD { parent } else { inner_loop }) {
                (generic::YIELD | generic::BREAK, Some(owner)) => {
                    found.push(RegionEdge { op: id, owner, targets: self.ops[owner].results.iter().collect() });
                }
                (generic::LOOP | generic::CONTINUE, Some(owner)) => {
                    found.push(RegionEdge {
                        op: id,
                        owner,
                        targets: self.blocks[self.ops[owner].blocks[0]].params[..].into(),
                    });
                }
                _ => {}
            }
            if matches!(op.code, generic::IF | generic::LOOP) {
                op.blocks.iter().for_each(|&region| self.collect_region_edges(region, Some(id), inner_loop, found));
            }
        }
    }

    /// How many loops each block is in.
    pub fn loop_depths(&self) -> Table<BlockId, u32> {
        let mut depths = self.blocks.parallel(0);
        for block in self.all_blocks() {
            for op in self.owners(block).map(|op| &self.ops[op]) {
                op.regions()
                    .iter()
                    .for_each(|&region| depths[region] = depths[block] + u32::from(op.code == generic::LOOP));
            }
        }
        depths
    }

    /// Gives an op more results, and returns those.
    pub fn add_results(&mut self, op: OpId, types: &[Type], renamed: &mut Substitution) -> Vec<Value> {
        if types.is_empty() {
            return Vec::new();
        }
        let old = self.ops[op].results;
        let new = self.renew_results(op, &[&self.types_of(old.iter()), types].concat());
        old.iter().zip(new.iter()).for_each(|(old, new)| renamed.insert(old, new));
        new.iter().skip(old.len()).collect()
    }

    pub fn add_operands(&mut self, op: OpId, operands: &[Value]) {
        self.set_operands(op, &[self.ops[op].operands, operands].concat());
    }
}

/// A guess at how often code runs, from the number of loops that it is in.
#[inline]
pub fn frequency(loops: u32) -> u32 {
    1 << (3 * loops.min(4))
}
