//! Gives each cycle with several entries a single header, which dispatches on a label. No code is copied.

use super::slots;
use crate::ir::*;
use crate::tables::generic;

/// Returns the graph of the reducible function.
pub fn make_reducible(f: &mut Function) -> Cfg {
    loop {
        let cfg = Cfg::new(f);
        let is_entered_sideways = |&block: &BlockId| {
            let retreats = |&from: &BlockId| cfg.position[from] >= cfg.position[block] && !cfg.dominates(block, from);
            cfg.predecessors[block].iter().any(retreats)
        };
        let Some(block) = cfg.order.iter().copied().find(is_entered_sideways) else { return cfg };
        add_header(f, &cfg, &entries(f, &cfg, block));
    }
}

/// The entries of the largest cycle through `block` that lies strictly below its immediate dominator.
fn entries(f: &Function, cfg: &Cfg, block: BlockId) -> Vec<BlockId> {
    let top = cfg.idom[block];
    let [ahead, behind] = [true, false].map(|forwards| {
        let (mut seen, mut work) = (f.blocks.parallel(false), vec![block]);
        while let Some(next) = work.pop() {
            if next != top && cfg.dominates(top, next) && !std::mem::replace(&mut seen[next], true) {
                work.extend(if forwards { successors(f, next) } else { &cfg.predecessors[next] });
            }
        }
        seen
    });
    let inside = |block: BlockId| ahead[block] && behind[block];
    cfg.order
        .iter()
        .copied()
        .filter(|&at| inside(at) && cfg.predecessors[at].iter().any(|&from| !inside(from)))
        .collect()
}

fn add_header(f: &mut Function, cfg: &Cfg, entries: &[BlockId]) {
    let header = f.new_block();
    let label = f.add_param(header, Type::I32);
    let mut types = Vec::new();
    entries.iter().for_each(|&entry| slots::widen(&mut types, &slots::param_types(f, entry)));
    let params = Vec::from_iter(types.iter().map(|&ty| f.add_param(header, ty)));
    let mut b = Builder::new(f, header);

    for &from in cfg.order.iter().filter(|&&from| entries.iter().any(|&entry| cfg.predecessors[entry].contains(&from)))
    {
        b.block = from;
        let Some(branch) = b.f.blocks[from].ops.pop() else { continue };
        let op = b.f.ops[branch];
        let mut operands = op.operands[..usize::from(op.code == generic::COND_BR)].to_vec();
        let mut targets = Vec::new();
        for (target, arguments) in Vec::from_iter(b.f.edges(&op)) {
            let Some(taken) = entries.iter().position(|&entry| entry == target) else {
                operands.extend(&op.operands[arguments]);
                targets.push(target);
                continue;
            };
            operands.push(b.f.int32(taken as u32));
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
