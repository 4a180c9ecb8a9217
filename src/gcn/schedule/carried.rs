//! Where a loop computes a parameter's next value before it is done with this one, the two cannot share a register. A copy
//! of the old value costs no more than one of the new, but it leaves the loop's end with one branch, and both in one slot.

use crate::gcn::{bank, is_part, move_to};
use crate::ir::*;
use crate::tables::generic;
use hashbrown::HashMap;

pub fn copy_overtaken(f: &mut Function) {
    for body in f.all_blocks() {
        if body != f.entry() && f.ops[f.terminator(body)].code == generic::CONTINUE && !f.blocks[body].params.is_empty()
        {
            copy_in(f, body);
        }
    }
}

fn copy_in(f: &mut Function, body: BlockId) {
    let pairs = f.ops[f.terminator(body)].operands.iter().copied().zip(f.blocks[body].params.iter().copied());
    let replaced = HashMap::<Value, Value>::from_iter(pairs.filter(|&(next, param)| bank(f, next) == bank(f, param)));

    // For each parameter, the last op of the body that reads it, or has a region that does.
    let mut last_reads = HashMap::<Value, usize>::from_iter(replaced.values().map(|&param| (param, 0)));
    for (index, &id) in f.blocks[body].ops.iter().enumerate() {
        let mut read = |op: OpId| {
            for operand in f.ops[op].operands.iter().filter(|&&own| f.values[own].definition == Definition::Param) {
                last_reads.get_mut(operand).into_iter().for_each(|last| *last = index);
            }
        };
        if f.ops[id].blocks.is_empty() { read(id) } else { f.with_inner(id).into_iter().for_each(read) }
    }
    let (mut b, mut renamed) = (Builder::new(f, body), HashMap::new());
    for (index, id) in b.refill(body).into_iter().enumerate() {
        let op = b.f.ops[id];
        for inner in if renamed.is_empty() { Vec::new() } else { b.f.with_inner(id) } {
            b.f.map_operands(inner, |value| renamed.get(&value).copied().unwrap_or(value));
        }
        let params =
            op.results.iter().filter_map(|result| replaced.get(&result)).filter(|&param| last_reads[param] > index);
        for &param in params.filter(|_| op.blocks.is_empty() && !is_part(&op)) {
            if let Some(own) = bank(b.f, param) {
                let ty = b.f.ty(param);
                b.loc = op.loc;
                renamed.insert(param, move_to(&mut b, own, param, ty));
            }
        }
        b.append(id);
    }
}
