//! Computes both arms of a cheap `if` and selects, since a divergent wave runs both anyway.

use crate::ir::*;
use crate::spec::Trait;
use crate::tables::generic;

pub fn if_convert(f: &mut Function, limit: u32) {
    let (entry, mut renamed) = (f.entry(), Substitution::default());
    convert_block(&mut Builder::new(f, entry), entry, limit, &mut renamed);
    f.substitute(&renamed);
}

/// What running an arm unconditionally costs, if that is safe.
fn speculation_cost(f: &Function, arm: BlockId) -> Option<u32> {
    let cost = |op: &Op| {
        let row = op.code.row();
        let dwords =
            || op.results.iter().map(|result| f.ty(result).lanes() as u32 * u32::from(f.ty(result).bits).div_ceil(32));
        match op.code {
            generic::YIELD | generic::POISON => Some(0),
            _ if row.has_effect() || row.is(Trait::Terminator) => None,
            _ if row.is(Trait::Structural) => Some(0),
            _ => Some(u32::from(row.cost) * dwords().sum::<u32>()),
        }
    };
    f.blocks[arm].ops.iter().try_fold(0u32, |total, &op| Some(total.saturating_add(cost(&f.ops[op])?)))
}

fn convert_block(b: &mut Builder, block: BlockId, limit: u32, renamed: &mut Substitution) {
    for id in b.refill(block) {
        let op = b.f.ops[id];
        op.regions().iter().for_each(|&region| convert_block(b, region, limit, renamed));
        (b.block, b.loc) = (block, op.loc);
        let costs = op.blocks.iter().map(|&arm| speculation_cost(b.f, arm).map(u64::from));
        if op.code != generic::IF || costs.sum::<Option<u64>>().is_none_or(|cost| cost > limit.into()) {
            b.append(id);
            continue;
        }
        let [then, otherwise] = [0, 1].map(|arm| {
            let yielded = b.f.ops[b.f.terminator(op.blocks[arm])].operands;
            let ops = std::mem::take(&mut b.f.blocks[op.blocks[arm]].ops);
            ops[..ops.len() - 1].iter().for_each(|&inner| b.append(inner));
            yielded
        });
        for (index, result) in op.results.iter().enumerate() {
            let condition = b.splat(b.f.ty(result).with_element(Type::I1), op.operands[0]);
            renamed.insert(result, b.select(condition, then[index], otherwise[index]));
        }
    }
}
