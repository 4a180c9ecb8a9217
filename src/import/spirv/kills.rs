//! A discarded pixel goes on as if it had taken the other way, so that it stays beside the rest of its quad.

use crate::ir::*;
use crate::tables::generic;

pub fn resume_after_kills(f: &mut Function, cfg: &Cfg) {
    let ends_with = |f: &Function, block: BlockId, codes: &[crate::spec::OpCode]| {
        f.blocks[block].ops.iter().rev().take(codes.len()).map(|&op| f.ops[op].code).eq(codes.iter().rev().copied())
    };
    let mut can_return = f.blocks.parallel(false);
    let mut work = Vec::from_iter(cfg.order.iter().copied().filter(|&block| ends_with(f, block, &[generic::RETURN])));
    while let Some(block) = work.pop() {
        if !std::mem::replace(&mut can_return[block], true) {
            work.extend(&cfg.predecessors[block]);
        }
    }
    for &block in &cfg.order {
        if !ends_with(f, block, &[generic::KILP, generic::UNREACHABLE]) {
            continue;
        }
        let mut dominators = std::iter::successors(Some(block), |&at| (at != f.entry()).then_some(cfg.idom[at]));
        let fork = dominators.find(|&at| can_return[at]).map(|at| f.ops[f.terminator(at)]);
        let other_way = fork.and_then(|fork| {
            let (target, arguments) = f.edges(&fork).find(|(target, _)| can_return[*target])?;
            Some((target, &fork.operands[arguments]))
        });
        let loc = f.blocks[block].ops.pop().map_or(f.loc, |end| f.ops[end].loc);
        let mut b = Builder { f, block, loc };
        match other_way {
            Some((target, arguments)) => b.branch(target, arguments),
            None => {
                let results = Vec::from_iter(b.f.result_types.clone().into_iter().map(|ty| b.poison(ty)));
                b.op(generic::RETURN, &results, &[]);
            }
        }
    }
}
