//! Gives each cycle with several entries a single header, which dispatches on a label. No code is copied.
//!
//! A block that dominates all that it reaches starts a *stretch*, which goes on up to the next such blocks. No cycle leaves
//! a stretch, and a header changes no order or dominator outside its own. So one graph serves for a header in each.

use super::slots;
use crate::ir::*;
use crate::tables::generic;
use hashbrown::HashMap;

/// Returns the graph of the reducible function.
pub fn make_reducible(f: &mut Function) -> Cfg {
    loop {
        let cfg = Cfg::new(f);
        let is_entered_sideways = |&block: &BlockId| {
            let retreats = |&from: &BlockId| cfg.position[from] >= cfg.position[block] && !cfg.dominates(block, from);
            cfg.predecessors[block].iter().any(retreats)
        };
        let sideways = Vec::from_iter(cfg.order.iter().copied().filter(is_entered_sideways));
        if sideways.is_empty() {
            return cfg;
        }
        let (mut search, mut is_changed) = (Search::new(f, &cfg), f.blocks.parallel(false));
        for block in sideways {
            if !std::mem::replace(&mut is_changed[search.stretches[block]], true) {
                let entries = search.entries(f, block);
                add_header(f, &cfg, &entries);
            }
        }
    }
}

/// Looks for one cycle in each stretch.
struct Search<'c> {
    cfg: &'c Cfg,
    /// The start of each block's.
    stretches: Table<BlockId, BlockId>,
    is_ahead: Table<BlockId, bool>,
    is_inside: Table<BlockId, bool>,
}

impl<'c> Search<'c> {
    fn new(f: &Function, cfg: &'c Cfg) -> Self {
        // The highest dominator under which the edges from a block's subtree stay, by its position.
        let mut highest = cfg.position.clone();
        for &block in cfg.order.iter().rev() {
            for &target in successors(f, block) {
                let above_both = if cfg.dominates(target, block) { target } else { cfg.idom[target] };
                highest[block] = highest[block].min(cfg.position[above_both]);
            }
            highest[cfg.idom[block]] = highest[cfg.idom[block]].min(highest[block]);
        }
        let mut stretches = f.blocks.parallel(f.entry());
        for &block in &cfg.order {
            stretches[block] = if highest[block] == cfg.position[block] { block } else { stretches[cfg.idom[block]] };
        }
        Search { cfg, stretches, is_ahead: f.blocks.parallel(false), is_inside: f.blocks.parallel(false) }
    }

    /// The entries of the largest cycle through `block` that lies strictly below its immediate dominator.
    fn entries(&mut self, f: &Function, block: BlockId) -> Vec<BlockId> {
        let (cfg, top, mut work, mut cycle) = (self.cfg, self.cfg.idom[block], vec![block], Vec::new());
        while let Some(next) = work.pop() {
            let is_candidate = self.stretches[next] == self.stretches[block] && next != top && cfg.dominates(top, next);
            if is_candidate && !std::mem::replace(&mut self.is_ahead[next], true) {
                work.extend(successors(f, next));
            }
        }
        work.push(block);
        while let Some(next) = work.pop() {
            if self.is_ahead[next] && !std::mem::replace(&mut self.is_inside[next], true) {
                cycle.push(next);
                work.extend(&cfg.predecessors[next]);
            }
        }
        cycle.retain(|&at| cfg.predecessors[at].iter().any(|&from| !self.is_inside[from]));
        cycle.sort_unstable_by_key(|&entry| cfg.position[entry]);
        cycle
    }
}

fn add_header(f: &mut Function, cfg: &Cfg, entries: &[BlockId]) {
    let header = f.new_block();
    let label = f.add_param(header, Type::I32);
    let mut types = Vec::new();
    entries.iter().for_each(|&entry| slots::widen(&mut types, &slots::param_types(f, entry)));
    let params = Vec::from_iter(types.iter().map(|&ty| f.add_param(header, ty)));
    let mut b = Builder::new(f, header);

    let numbers = HashMap::<BlockId, u32>::from_iter(entries.iter().copied().zip(0..));
    let mut sources = Vec::from_iter(entries.iter().flat_map(|&entry| &cfg.predecessors[entry]).copied());
    sources.sort_unstable_by_key(|&from| cfg.position[from]);
    sources.dedup();
    for from in sources {
        b.block = from;
        let Some(branch) = b.f.blocks[from].ops.pop() else { continue };
        let op = b.f.ops[branch];
        let mut operands = op.operands[..usize::from(op.code == generic::COND_BR)].to_vec();
        let mut targets = Vec::new();
        for (target, arguments) in Vec::from_iter(b.f.edges(&op)) {
            let Some(&taken) = numbers.get(&target) else {
                operands.extend(&op.operands[arguments]);
                targets.push(target);
                continue;
            };
            operands.push(b.f.int32(taken));
            operands.extend(slots::pick(&mut b, &op.operands[arguments], &types));
            targets.push(header);
        }
        b.f.set_operands(branch, &operands);
        b.f.set_blocks(branch, &targets);
        b.append(branch);
    }

    b.block = header;
    for (index, &entry) in entries.iter().enumerate() {
        let wanted = slots::param_types(b.f, entry);
        let params = &slots::pick(&mut b, &params, &wanted);
        b.f.body.push(b.block);
        if index + 1 == entries.len() {
            b.branch(entry, params);
        } else {
            let (is_taken, next) = (b.compare_constant(generic::EQ, label, index as u128), b.f.new_block());
            b.branch_if(is_taken, (entry, params), (next, &[]));
            b.block = next;
        }
    }
}
