//! Gives each cycle with several entries a single header, which dispatches on a label. No code is copied.
//!
//! A header changes the graph only in its own stretch of the function, so one graph serves for a header in each.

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
        if !cfg.order.iter().any(is_entered_sideways) {
            return cfg;
        }
        for stretch in stretches(f, &cfg) {
            if let Some(&block) = stretch[1..].iter().find(|block| is_entered_sideways(block)) {
                add_header(f, &cfg, &entries(f, &cfg, stretch, block));
            }
        }
    }
}

/// Cuts the order before each block that no edge passes, and from which none leads back. It dominates all that follow.
fn stretches<'c>(f: &Function, cfg: &'c Cfg) -> Vec<&'c [BlockId]> {
    let (mut stretches, mut start, mut joined_to) = (Vec::new(), 0, 0);
    for (position, &block) in cfg.order.iter().enumerate() {
        if position > start && position >= joined_to {
            stretches.push(&cfg.order[std::mem::replace(&mut start, position)..position]);
        }
        let targets = successors(f, block).iter().map(|&target| cfg.position[target]);
        let past_sources = cfg.predecessors[block].iter().map(|&from| cfg.position[from] + 1);
        joined_to = joined_to.max(targets.chain(past_sources).max().unwrap_or(0) as usize);
    }
    stretches.push(&cfg.order[start..]);
    stretches
}

/// The entries of the largest cycle through `block` that lies strictly below its immediate dominator.
fn entries(f: &Function, cfg: &Cfg, stretch: &[BlockId], block: BlockId) -> Vec<BlockId> {
    let (top, start) = (cfg.idom[block], cfg.position[stretch[0]]);
    let index = |block: BlockId| cfg.position[block].wrapping_sub(start) as usize;
    let [ahead, behind] = [true, false].map(|forwards| {
        let (mut seen, mut work) = (vec![false; stretch.len()], vec![block]);
        while let Some(next) = work.pop() {
            if seen.get(index(next)) == Some(&false) && next != top && cfg.dominates(top, next) {
                seen[index(next)] = true;
                work.extend(if forwards { successors(f, next) } else { &cfg.predecessors[next] });
            }
        }
        seen
    });
    let inside = |block: BlockId| ahead.get(index(block)) == Some(&true) && behind[index(block)];
    stretch.iter().copied().filter(|&at| inside(at) && cfg.predecessors[at].iter().any(|&from| !inside(from))).collect()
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
