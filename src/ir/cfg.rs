//! The graph of a function's top-level blocks, and its dominators.

use super::*;

/// Covers the blocks that the entry reaches.
pub struct Cfg {
    /// Reverse postorder.
    pub order: Vec<BlockId>,
    /// A block's index in `order`.
    pub position: Table<BlockId, u32>,
    /// A block appears once for each edge from it.
    pub predecessors: Table<BlockId, Vec<BlockId>>,
    pub idom: Table<BlockId, BlockId>,
    /// A block's span in a preorder walk of the dominator tree.
    subtree: Table<BlockId, (u32, u32)>,
}

const UNREACHED: u32 = u32::MAX;

pub fn successors<'a>(f: &Function<'a>, block: BlockId) -> &'a [BlockId] {
    f.blocks[block].ops.last().map(|&op| &f.ops[op]).filter(|op| op.is_branch()).map_or(&[], |op| op.blocks)
}

impl Cfg {
    pub fn new(f: &Function) -> Self {
        let mut cfg = Cfg {
            order: reverse_postorder(f),
            position: f.blocks.parallel(UNREACHED),
            predecessors: f.blocks.parallel(Vec::new()),
            idom: f.blocks.parallel(f.entry()),
            subtree: f.blocks.parallel((0, 1)),
        };
        for (index, &block) in cfg.order.iter().enumerate() {
            cfg.position[block] = index as u32;
            successors(f, block).iter().for_each(|&target| cfg.predecessors[target].push(block));
        }
        cfg.find_dominators();
        cfg.number_tree();
        cfg
    }

    pub fn reaches(&self, block: BlockId) -> bool {
        self.position[block] != UNREACHED
    }

    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        let (first, size) = self.subtree[a];
        self.reaches(a) && (first..first + size).contains(&self.subtree[b].0)
    }

    /// Cooper, Harvey and Kennedy's iteration.
    fn find_dominators(&mut self) {
        let mut first_sweep = true;
        let mut changed = true;
        let (mut passed_in, mut search) = (self.position.parallel(0), 0);
        while std::mem::take(&mut changed) {
            for &block in &self.order[1..] {
                let visited = |other: &BlockId| !first_sweep || self.position[*other] < self.position[block];
                let predecessors = self.predecessors[block].iter().copied().filter(visited);
                search += 1;
                let idom = predecessors.reduce(|a, b| self.common_dominator(a, b, &mut passed_in, search));
                let idom = idom.unwrap_or(self.order[0]);
                changed |= first_sweep || idom != self.idom[block];
                self.idom[block] = idom;
            }
            first_sweep = false;
        }
    }

    /// What one search has passed lies below its `a`, so it climbs no path twice.
    fn common_dominator(
        &self,
        mut a: BlockId,
        mut b: BlockId,
        passed_in: &mut Table<BlockId, u32>,
        search: u32,
    ) -> BlockId {
        while a != b && passed_in[b] != search {
            let lower = if self.position[a] > self.position[b] { &mut a } else { &mut b };
            passed_in[*lower] = search;
            *lower = self.idom[*lower];
        }
        a
    }

    fn number_tree(&mut self) {
        for &block in self.order[1..].iter().rev() {
            self.subtree[self.idom[block]].1 += self.subtree[block].1;
        }
        let mut next_child = self.subtree.parallel(1);
        for &block in &self.order[1..] {
            let parent = self.idom[block];
            self.subtree[block].0 = self.subtree[parent].0 + next_child[parent];
            next_child[parent] += self.subtree[block].1;
        }
    }
}

fn reverse_postorder(f: &Function) -> Vec<BlockId> {
    let mut seen = f.blocks.parallel(false);
    let mut order = Vec::new();
    let mut stack = vec![(f.entry(), successors(f, f.entry()))];
    seen[f.entry()] = true;
    while let Some((block, remaining)) = stack.pop() {
        // The last successor is visited first, so that the first one comes first in the end.
        let Some((&next, rest)) = remaining.split_last() else {
            order.push(block);
            continue;
        };
        stack.push((block, rest));
        if !std::mem::replace(&mut seen[next], true) {
            stack.push((next, successors(f, next)));
        }
    }
    order.reverse();
    order
}
