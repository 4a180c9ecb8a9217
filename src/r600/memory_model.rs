//! Orderings, as Mesa keeps them on TeraScale: by waiting until the writes so far are acknowledged.
//!
//! There is one path to memory and no cache to bypass, so scopes make no difference. A fence also keeps every other
//! access on its side while the code is bundled.

use crate::ir::*;
use crate::tables::generic;

/// Puts a fence before each access that releases, and after each that acquires.
pub fn order_memory(f: &mut Function) {
    let is_ordered = |op: &Op| op.flags.intersects(Flags::ORDERINGS) && op.code != generic::FENCE;
    for block in f.all_blocks() {
        if !f.blocks[block].ops.iter().any(|&op| is_ordered(&f.ops[op])) {
            continue;
        }
        let mut b = Builder::new(f, block);
        for id in b.refill(block) {
            let op = b.f.ops[id];
            b.loc = op.loc;
            if is_ordered(&op) && op.access().follows_all() {
                b.op(generic::FENCE, &[], &[]);
            }
            b.append(id);
            if is_ordered(&op) && op.access().acquires() {
                b.op(generic::FENCE, &[], &[]);
            }
        }
    }
}
