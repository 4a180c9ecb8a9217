//! Writes to memory are asynchronous. Those that may be read back are acknowledged, and waited for before the read.
//!
//! Both arms of an `if` count as running, one after the other, since a wave runs them so.

use crate::ir::*;
use crate::spec::{Chip, Form, Storage, Trait};
use crate::tables::{generic, r600};

/// Kinds of memory, a bit each. The alias sets of global memory share the rest.
type Kinds = u64;
const SCRATCH: Kinds = 1;
const RETURN_BUFFER: Kinds = 2;
const GLOBAL: Kinds = !3;

/// R600 has no WAIT_ACK: it reads scratch memory on the path that writes it, in order.
pub fn insert_waits(f: &mut Function, chip: &Chip) {
    let entry = f.entry();
    if r600::WAIT_ACK.row().exists_on(chip) && acknowledge(f, entry, &mut 0) != 0 {
        wait(&mut Builder::new(f, entry), entry, 0);
    }
}

/// What an op reads, and what it writes.
#[inline]
fn touched(f: &Function, op: &Op) -> (Kinds, Kinds) {
    let row = op.code.row();
    let global = || op.attrs.get(Key::Alias).map_or(GLOBAL, |set| if set == u32::MAX { 0 } else { 4 << (set % 62) });
    match (op.code, row.form) {
        (r600::WAIT_ACK, _) => (GLOBAL, 0),
        (r600::VTX_READ_RETURN, _) => (RETURN_BUFFER, 0),
        (_, Form::Fetch) if f.immediate(op.operands[0]) == 1 => (global(), 0),
        (_, Form::Scratch) if row.is(Trait::Writes) => (0, SCRATCH),
        (_, Form::Scratch) => (SCRATCH, 0),
        (_, Form::Rat) => {
            let is_atomic = row.is(Trait::Reads) && op.code != r600::MSKOR;
            (
                if is_atomic { global() } else { 0 },
                global() | if row.storage == Storage::ReturnBuffer { RETURN_BUFFER } else { 0 },
            )
        }
        _ => (0, 0),
    }
}

#[inline]
fn over_loop(f: &Function, op: &Op, kinds: impl Fn(&Op) -> Kinds) -> Kinds {
    if op.code != generic::LOOP {
        return 0;
    }
    let mut inner = Vec::new();
    f.collect_ops(op.blocks[0], &mut inner);
    inner.into_iter().fold(0, |all, op| all | kinds(&f.ops[op]))
}

/// Walks backwards, with `later` holding what is read further on. Returns what it has acknowledged.
fn acknowledge(f: &mut Function, block: BlockId, later: &mut Kinds) -> Kinds {
    let mut acknowledged = 0;
    for index in (0..f.blocks[block].ops.len()).rev() {
        let id = f.blocks[block].ops[index];
        if f.ops[id].code.row().form == Form::Alu {
            continue;
        }
        let (op, (reads, writes)) = (f.ops[id], touched(f, &f.ops[id]));
        *later |= over_loop(f, &op, |inner| touched(f, inner).0);
        op.regions().iter().rev().for_each(|&region| acknowledged |= acknowledge(f, region, later));
        if writes & (*later | SCRATCH | RETURN_BUFFER) != 0 {
            f.ops[id].flags |= Flags::ACK;
            acknowledged |= writes;
        }
        *later |= reads;
    }
    acknowledged
}

fn acknowledged(f: &Function, op: &Op) -> Kinds {
    if op.flags.contains(Flags::ACK) { touched(f, op).1 } else { 0 }
}

/// Takes what may be in flight at the block's start, and returns what may be at its end.
fn wait(b: &mut Builder, block: BlockId, mut pending: Kinds) -> Kinds {
    for id in b.refill(block) {
        let op = b.f.ops[id];
        // A barrier does not wait for writes, and other work-items will read them after it.
        let needs = if op.code == r600::GROUP_BARRIER { GLOBAL } else { touched(b.f, &op).0 };
        if needs & pending != 0 {
            b.loc = op.loc;
            b.op(r600::WAIT_ACK, &[], &[]);
            pending = 0;
        }
        if op.code != r600::WAIT_ACK {
            b.append(id);
        }
        pending |= acknowledged(b.f, &op) | over_loop(b.f, &op, |inner| acknowledged(b.f, inner));
        op.regions().iter().for_each(|&region| pending |= wait(b, region, pending));
        b.block = block;
    }
    pending
}
