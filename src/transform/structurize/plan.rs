//! Where each block goes: in an arm, after its dominator, or after a loop.

use crate::ir::*;
use smallvec::SmallVec;

/// A chain of branches, such as early returns, starts again from the left after this many.
const MAX_CHAIN: u32 = 16;
/// With more exits than this, each takes the loop's values that it needs as arguments.
const FEW_EXITS: usize = 4;

pub struct Plan<'c> {
    pub cfg: &'c Cfg,
    /// The header of the innermost loop around a block; a header's own.
    pub loop_of: Table<BlockId, Option<BlockId>>,
    outer_loop: Table<BlockId, Option<BlockId>>,
    /// Goes in the arm of its only predecessor.
    pub is_inline: Table<BlockId, bool>,
    pub merges: Table<BlockId, Vec<BlockId>>,
    pub exits: Table<BlockId, Vec<BlockId>>,
    /// The values of a loop that are used after it, with their blocks.
    pub escaping: Table<BlockId, Vec<(Value, BlockId)>>,
}

impl<'c> Plan<'c> {
    pub fn new(f: &mut Function, cfg: &'c Cfg) -> Self {
        let mut plan = Plan {
            cfg,
            loop_of: f.blocks.parallel(None),
            outer_loop: f.blocks.parallel(None),
            is_inline: f.blocks.parallel(false),
            merges: f.blocks.parallel(Vec::new()),
            exits: f.blocks.parallel(Vec::new()),
            escaping: f.blocks.parallel(Vec::new()),
        };
        cfg.order.iter().rev().for_each(|&header| plan.find_loop(header));
        // In reverse, so that popping gives a topological order.
        for &block in cfg.order[1..].iter().rev() {
            let forward_edges = cfg.predecessors[block].iter().filter(|&&from| !cfg.dominates(block, from)).count();
            match plan.loops_left(cfg.idom[block], block).last() {
                Some(header) => plan.exits[header].push(block),
                None if forward_edges == 1 => plan.is_inline[block] = true,
                None => plan.merges[cfg.idom[block]].push(block),
            }
        }
        let mut detached = plan.flatten_chains(f);
        for &header in cfg.order.iter().filter(|&&header| plan.exits[header].len() > FEW_EXITS) {
            let exits = plan.exits[header].iter().filter(|&&exit| cfg.predecessors[exit].len() == 1);
            detached.extend(exits.map(|&exit| (exit, cfg.idom[header])));
        }
        super::detach::pass_values(f, cfg, &detached);
        if cfg.order.iter().any(|&block| plan.loop_of[block].is_some()) {
            plan.find_escaping(f);
        }
        plan
    }

    /// Moves a block that would nest deeply to the merges of a dominator. Returns each with that dominator.
    ///
    /// Between the two there may be no loop's start, and no block that comes later: control could not get back to it.
    fn flatten_chains(&mut self, f: &Function) -> Vec<(BlockId, BlockId)> {
        let (cfg, mut moved) = (self.cfg, Vec::new());
        // For each block: the highest that it could follow, and how much deeper it is.
        let mut anchors = f.blocks.parallel((cfg.order[0], 0));
        for &block in &cfg.order[1..] {
            let parent = cfg.idom[block];
            let (anchor, depth) = match self.loops_left(parent, block).last() {
                Some(header) if self.exits[header][0] == block => anchors[header],
                Some(_) => (block, 0),
                None => {
                    let has_later =
                        self.merges[parent].first().is_some_and(|&last| cfg.position[last] > cfg.position[block]);
                    let stops = has_later || self.loop_of[parent] == Some(parent);
                    let (anchor, depth) = if stops { (parent, 0) } else { anchors[parent] };
                    (anchor, depth + u32::from(self.is_inline[block] && successors(f, parent).len() > 1))
                }
            };
            let moves = depth > MAX_CHAIN && self.is_inline[block] && cfg.predecessors[block].len() == 1;
            moved.extend(moves.then_some((block, anchor)));
            anchors[block] = (anchor, if moves { 1 } else { depth });
        }
        for &(block, anchor) in &moved {
            let at = self.merges[anchor].partition_point(|&other| cfg.position[other] > cfg.position[block]);
            self.merges[anchor].insert(at, block);
            self.is_inline[block] = false;
        }
        moved
    }

    /// Inner loops have been found already.
    fn find_loop(&mut self, header: BlockId) {
        let cfg = self.cfg;
        let mut work: Vec<BlockId> =
            cfg.predecessors[header].iter().copied().filter(|&from| cfg.dominates(header, from)).collect();
        if !work.is_empty() {
            self.loop_of[header] = Some(header);
        }
        while let Some(block) = work.pop() {
            match self.loops_around(block).last() {
                Some(outermost) if outermost == header => {}
                Some(inner) => {
                    self.outer_loop[inner] = Some(header);
                    work.extend(&cfg.predecessors[inner]);
                }
                None => {
                    self.loop_of[block] = Some(header);
                    work.extend(&cfg.predecessors[block]);
                }
            }
        }
    }

    fn loops_around(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(self.loop_of[block], |&header| self.outer_loop[header])
    }

    pub fn contains(&self, header: BlockId, block: BlockId) -> bool {
        self.loops_around(block).any(|other| other == header)
    }

    /// The loops around `from` that are not around `to`, innermost first.
    fn loops_left(&self, from: BlockId, to: BlockId) -> impl Iterator<Item = BlockId> {
        self.loops_around(from).take_while(move |&header| !self.contains(header, to))
    }

    fn find_escaping(&mut self, f: &Function) {
        let mut homes = f.values.parallel(None);
        let mut ops = Vec::new();
        for &block in &self.cfg.order {
            let home = self.loop_of[block].map(|_| block);
            f.blocks[block].params.iter().for_each(|&param| homes[param] = home);
            f.collect_ops(block, &mut ops);
            for op in ops.drain(..).map(|op| &f.ops[op]) {
                for &value in op.operands {
                    if let Some(from) = homes[value].filter(|&from| self.loop_of[from] != self.loop_of[block]) {
                        let left = SmallVec::<[_; 4]>::from_iter(self.loops_left(from, block));
                        left.into_iter().for_each(|left| self.escaping[left].push((value, from)));
                    }
                }
                op.results.iter().for_each(|result| homes[result] = home);
            }
        }
        for &block in &self.cfg.order {
            self.escaping[block].sort_unstable();
            self.escaping[block].dedup();
        }
    }
}
