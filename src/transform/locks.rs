//! Lets the lane that has taken a lock release it before the other lanes of its wave poll again.
//!
//! A wave leaves a loop only when all of its lanes have. An optimizer puts the code that holds a lock after the loop
//! that takes it, where the holder waits for lanes that wait for the holder. So that code moves to just before the
//! loop's one `break`. Each work-item runs the same ops in the same order as before.

use crate::ir::*;
use crate::spec::Trait;
use crate::tables::generic;
use hashbrown::HashSet;

/// How far two addresses are compared, and an operand is traced.
const DEPTH: u32 = 6;

pub fn release_in_loops(f: &mut Function) {
    if !f.ops.ids().any(|op| f.ops[op].synchronizes()) {
        return;
    }
    for block in f.all_blocks().into_iter().rev() {
        for at in (0..f.blocks[block].ops.len()).rev() {
            let (head, rest) = f.blocks[block].ops.split_at(at + 1);
            if let Some((address, exit)) = polling(f, &f.ops[head[at]])
                && let Some(last) = publisher(f, rest, address)
            {
                move_before_exit(f, block, at, last + 1, exit);
            }
        }
    }
}

/// The blocks that end in this terminator, and are in no inner loop.
fn ending_in(f: &Function, block: BlockId, code: crate::spec::OpCode, found: &mut Vec<BlockId>) {
    for op in f.blocks[block].ops.iter().map(|&op| &f.ops[op]) {
        found.extend((op.code == code).then_some(block));
        op.regions().iter().filter(|_| op.code == generic::IF).for_each(|&arm| ending_in(f, arm, code, found));
    }
}

/// For a loop that asks memory the same thing in each round: the address, and the block of its one exit.
fn polling(f: &Function, op: &Op) -> Option<(Value, BlockId)> {
    let body = *op.blocks.first().filter(|_| op.code == generic::LOOP)?;
    let (mut inner, mut exits) = (Vec::new(), Vec::new());
    f.collect_ops(body, &mut inner);
    ending_in(f, body, generic::BREAK, &mut exits);
    let (&[exit], params) = (&exits[..], &f.blocks[body].params) else { return None };
    let own: HashSet<Value> =
        inner.iter().flat_map(|&op| f.ops[op].results.iter()).chain(params.iter().copied()).collect();
    let poll = inner.iter().map(|&op| &f.ops[op]).find(|op| {
        op.synchronizes()
            && op.code.row().is(Trait::Reads)
            && op.operands.iter().all(|&operand| is_invariant(f, operand, &own, DEPTH))
    })?;
    Some((poll.operands[address_operand(poll)?], exit))
}

fn is_invariant(f: &Function, value: Value, own: &HashSet<Value>, depth: u32) -> bool {
    let follows = |op: &Op| op.operands.iter().all(|&operand| is_invariant(f, operand, own, depth - 1));
    !own.contains(&value)
        || depth > 0 && f.defining_op(value).is_some_and(|op| !op.code.row().has_effect() && follows(op))
}

fn are_same(f: &Function, a: Value, b: Value, depth: u32) -> bool {
    let agree = |(a, b): (&Op, &Op)| {
        (a.code, a.attrs.0, a.operands.len()) == (b.code, b.attrs.0, b.operands.len())
            && !a.code.row().has_effect()
            && a.operands.iter().zip(b.operands).all(|(&a, &b)| are_same(f, a, b, depth - 1))
    };
    a == b || depth > 0 && f.defining_op(a).zip(f.defining_op(b)).is_some_and(agree)
}

/// Which of the ops after a loop lets the next lane through: the first that writes what was polled, or else the last
/// that writes anything for others before the next wait.
fn publisher(f: &Function, ops: &[OpId], polled: Value) -> Option<usize> {
    let (mut other, mut has_waited) = (None, false);
    for (index, &id) in ops.iter().enumerate() {
        let (op, inner, mut escapes) = (&f.ops[id], f.with_inner(id), Vec::new());
        for &arm in op.regions().iter().filter(|_| op.code == generic::IF) {
            [generic::BREAK, generic::CONTINUE].into_iter().for_each(|code| ending_in(f, arm, code, &mut escapes));
        }
        let inner = || inner.iter().map(|&op| &f.ops[op]);
        if op.code.row().is(Trait::Terminator)
            || !escapes.is_empty()
            || inner().any(|op| op.code.row().is(Trait::Convergent))
        {
            break;
        }
        has_waited |= polling(f, op).is_some();
        let writes = inner().filter(|op| op.synchronizes() && op.code.row().is(Trait::Writes));
        for address in writes.filter_map(|op| Some(op.operands[address_operand(op)?])) {
            if are_same(f, address, polled, DEPTH) {
                return Some(index);
            }
            other = if has_waited { other } else { Some(index) };
        }
    }
    other
}

/// Moves the `count` ops after the loop at `at`. What they define becomes results of the loop.
fn move_before_exit(f: &mut Function, block: BlockId, at: usize, count: usize, exit: BlockId) {
    let (owner, leave) = (f.blocks[block].ops[at], f.terminator(exit));
    let moved = Vec::from_iter(f.blocks[block].ops.drain(at + 1..=at + count));
    let (mut inside, mut after) = (Substitution::default(), Substitution::default());
    f.ops[owner].results.iter().zip(f.ops[leave].operands).for_each(|(result, &value)| inside.insert(result, value));
    let defined = Vec::from_iter(moved.iter().flat_map(|&op| f.ops[op].results.iter()));
    let results = f.add_results(owner, &f.types_of(defined.iter().copied()), &mut after);
    f.add_operands(leave, &defined);
    defined.into_iter().zip(results).for_each(|(value, result)| after.insert(value, result));
    for (ops, renamed) in [(moved.clone(), inside), (f.blocks[block].ops[at + 1..].to_vec(), after)] {
        for op in Vec::from_iter(ops.into_iter().flat_map(|op| f.with_inner(op))) {
            f.map_operands(op, |value| renamed.resolve(value));
        }
    }
    let end = f.blocks[exit].ops.len() - 1;
    f.blocks[exit].ops.splice(end..end, moved);
}
