//! Makes a block independent of the code just above it, by passing the values that it needs from there as arguments.

use crate::ir::*;
use hashbrown::HashMap;

/// Each block has one predecessor, and comes with the lowest dominator whose values stay in scope.
pub fn pass_values(f: &mut Function, cfg: &Cfg, detached: &[(BlockId, BlockId)]) {
    if detached.is_empty() {
        return;
    }
    let mut nearest = f.blocks.parallel(None);
    detached.iter().for_each(|&(block, visible)| nearest[block] = Some((block, visible)));
    cfg.order[1..].iter().for_each(|&block| nearest[block] = nearest[block].or(nearest[cfg.idom[block]]));
    let mut passer = Passer { cfg, nearest, params: HashMap::new(), added: f.blocks.parallel(Vec::new()) };
    let (mut homes, mut ops, mut operands) = (f.values.parallel(None), Vec::new(), Vec::new());
    for &block in &cfg.order {
        f.blocks[block].params.iter().for_each(|&param| homes[param] = Some(block));
        f.collect_ops(block, &mut ops);
        for op in ops.drain(..) {
            operands.clear();
            for &operand in f.ops[op].operands {
                let home = homes[operand].filter(|&home| home != block);
                operands.push(home.map_or(operand, |home| passer.resolve(f, operand, home, block)));
            }
            if operands != f.ops[op].operands {
                f.set_operands(op, &operands);
            }
            f.ops[op].results.iter().for_each(|result| homes[result] = Some(block));
        }
    }
    for &(block, _) in detached {
        let (branch, added) = (f.terminator(cfg.idom[block]), &passer.added[block]);
        let end =
            f.edges(&f.ops[branch]).find(|(target, _)| *target == block).map_or(0, |(_, arguments)| arguments.end);
        let mut operands = f.ops[branch].operands.to_vec();
        operands.splice(end..end, added.iter().map(|&(_, argument)| argument));
        f.set_operands(branch, &operands);
        f.blocks[block].params.extend(added.iter().map(|&(param, _)| param));
    }
}

struct Passer<'c> {
    cfg: &'c Cfg,
    /// For each block: the lowest detached one that dominates it, with what that can see.
    nearest: Table<BlockId, Option<(BlockId, BlockId)>>,
    params: HashMap<(Value, BlockId), Value>,
    /// Each new parameter with its argument.
    added: Table<BlockId, Vec<(Value, Value)>>,
}

impl Passer<'_> {
    /// What stands, in block `at`, for a value of block `home`.
    fn resolve(&mut self, f: &mut Function, value: Value, home: BlockId, mut at: BlockId) -> Value {
        while let Some((block, visible)) = self.nearest[at].filter(|&(block, _)| !self.cfg.dominates(block, home)) {
            if self.cfg.dominates(home, visible) {
                at = visible;
                continue;
            }
            if let Some(&param) = self.params.get(&(value, block)) {
                return param;
            }
            let argument = self.resolve(f, value, home, self.cfg.idom[block]);
            let param = f.new_value(f.ty(value), Definition::Param);
            self.added[block].push((param, argument));
            self.params.insert((value, block), param);
            return param;
        }
        value
    }
}
