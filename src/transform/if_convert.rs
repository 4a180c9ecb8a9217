//! Computes both arms of a cheap `if` and selects, since a divergent wave runs both anyway.

use super::discards::{discard_condition, is_discard};
use crate::analysis::{Uniformity, uniformity};
use crate::ir::*;
use crate::spec::Trait;
use crate::tables::generic;

/// With a scalar unit, a wave runs only one arm of a uniform `if`, so that has a limit of its own.
pub fn if_convert(f: &mut Function, limit: u32, uniform_limit: Option<u32>) {
    let (entry, mut renamed, mut limits, mut branches) =
        (f.entry(), Substitution::default(), f.ops.parallel(limit), Vec::new());
    f.for_each_op(|id, op| branches.extend((op.code == generic::IF).then_some(id)));
    // The innermost are converted first, so unless one is cheap as it stands, none ever is.
    if !branches.iter().any(|&op| is_cheap(f, &f.ops[op], limit)) {
        return;
    }
    if let Some((lower, levels)) = uniform_limit.map(|lower| (lower.min(limit), uniformity(f))) {
        let uniform = branches.into_iter().filter(|&op| levels[f.ops[op].operands[0]] != Uniformity::Divergent);
        uniform.for_each(|op| limits[op] = lower);
    }
    convert_block(&mut Builder::new(f, entry), entry, &limits, &mut renamed);
    f.substitute(&renamed);
}

fn is_cheap(f: &Function, branch: &Op, limit: u32) -> bool {
    let costs = branch.blocks.iter().map(|&arm| speculation_cost(f, arm).map(u64::from));
    costs.sum::<Option<u64>>().is_some_and(|cost| cost <= limit.into())
}

/// What running an arm unconditionally costs, if that is safe.
fn speculation_cost(f: &Function, arm: BlockId) -> Option<u32> {
    let cost = |op: &Op| {
        let row = op.code.row();
        let dwords =
            || op.results.iter().map(|result| f.ty(result).lanes() as u32 * u32::from(f.ty(result).bits).div_ceil(32));
        match op.code {
            generic::YIELD | generic::POISON => Some(0),
            _ if is_discard(op) => Some(row.cost.into()),
            _ if row.has_effect() || row.is(Trait::Terminator) => None,
            _ if row.is(Trait::Structural) => Some(0),
            generic::UDIV | generic::UREM if f.as_constant(op.operands[1]).is_some_and(u128::is_power_of_two) => {
                Some(generic::AND.row().cost.into())
            }
            _ => Some(u32::from(row.cost) * dwords().sum::<u32>()),
        }
    };
    f.blocks[arm].ops.iter().try_fold(0u32, |total, &op| Some(total.saturating_add(cost(&f.ops[op])?)))
}

fn convert_block(b: &mut Builder, block: BlockId, limits: &Table<OpId, u32>, renamed: &mut Substitution) {
    for id in b.refill(block) {
        let op = b.f.ops[id];
        op.regions().iter().for_each(|&region| convert_block(b, region, limits, renamed));
        (b.block, b.loc) = (block, op.loc);
        if op.code != generic::IF || !is_cheap(b.f, &op, limits[id]) {
            b.append(id);
            continue;
        }
        let [then, otherwise] = [0, 1].map(|arm| {
            let yielded = b.f.ops[b.f.terminator(op.blocks[arm])].operands;
            let ops = std::mem::take(&mut b.f.blocks[op.blocks[arm]].ops);
            for &inner in &ops[..ops.len() - 1] {
                match b.f.ops[inner] {
                    // Its promise was made for this arm alone.
                    own if own.code == generic::SURELY_WITHIN => renamed.insert(own.result(), own.operands[0]),
                    _ => speculate(b, inner, op.operands[0], arm == 0),
                }
            }
            yielded
        });
        for (index, result) in op.results.iter().enumerate() {
            let condition = b.splat(b.f.ty(result).with_element(Type::I1), op.operands[0]);
            renamed.insert(result, b.select(condition, then[index], otherwise[index]));
        }
    }
}

/// Appends an op of the arm that runs where `condition` is `wanted`. A discard takes that condition on.
fn speculate(b: &mut Builder, id: OpId, condition: Value, wanted: bool) {
    let op = b.f.ops[id];
    if !is_discard(&op) {
        return b.append(id);
    }
    let is_taken = if wanted { condition } else { b.value(generic::NOT, &[condition], Type::I1) };
    let own = discard_condition(b, &op);
    let both = b.binary(generic::AND, is_taken, own);
    b.op(generic::DISCARD_IF, &[both], &[]);
}
