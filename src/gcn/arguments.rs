//! Loads the dwords of the argument segment that are used, in few scalar loads. The dwords between them
//! come from the same cache lines, and their registers are free again at once.

use super::launch::is_input;
use super::{Target, bank};
use crate::abi::hsa::Segment;
use crate::error::Result;
use crate::ir::*;
use crate::spec::OpCode;
use crate::tables::gcn;
use hashbrown::HashMap;
use std::collections::BTreeMap;

const LOADS: [OpCode; 5] =
    [gcn::S_LOAD_DWORD, gcn::S_LOAD_DWORDX2, gcn::S_LOAD_DWORDX4, gcn::S_LOAD_DWORDX8, gcn::S_LOAD_DWORDX16];

pub fn load_arguments(f: &mut Function, target: Target) -> Result<()> {
    let (entry, end) = (f.entry(), Segment::of(f, target.chip, target.version).size / 4);
    let (mut wanted, mut inputs, mut renamed) =
        (BTreeMap::<u32, Vec<Value>>::new(), Vec::new(), Substitution::default());
    for id in f.all_ops() {
        let op = &f.ops[id];
        match op.code {
            gcn::ARGUMENT if f.immediate(op.operands[0]) / 4 >= end => {
                return op.loc.fail("this reads past the kernel's arguments");
            }
            gcn::ARGUMENT => wanted.entry(f.immediate(op.operands[0]) / 4).or_default().push(op.result()),
            _ if is_input(op) && bank(f, op.result()).is_none() => inputs.push(id),
            _ => {}
        }
    }
    for block in f.all_blocks() {
        f.blocks[block].ops.retain(|&op| f.ops[op].code != gcn::ARGUMENT && !is_input(&f.ops[op]));
    }
    let widest = (target.limit(f, Bank::Scalar) / 5).min(16).ilog2();
    let mut b = Builder::new(f, entry);
    let rest = b.refill(entry);
    inputs.extend((!wanted.is_empty()).then(|| b.f.new_op(gcn::KERNARG_POINTER, &[], &[Type::I64], b.loc)));
    // Each input has one register, so it needs one name.
    let mut firsts = HashMap::new();
    for id in inputs {
        let op = b.f.ops[id];
        let first =
            *firsts.entry((op.code, op.operands.first().map(|&axis| b.f.immediate(axis)))).or_insert_with(|| {
                b.append(id);
                op.result()
            });
        renamed.insert(op.result(), first);
    }
    while let Some((&first, _)) = wanted.first_key_value() {
        // A pointer's two dwords must land in an aligned pair.
        let start = |size: u32| if size > 0 { first & !1 } else { first };
        let is_worth = |&size: &u32| {
            let (half, stop) = (start(size) + (1 << size) / 2, start(size) + (1 << size));
            stop <= end && wanted.range(half..stop).next().is_some()
        };
        let size = (0..=widest).rfind(is_worth).unwrap_or(0);
        let operands = [firsts[&(gcn::KERNARG_POINTER, None)], b.f.int32(4 * start(size))];
        let address = b.value(gcn::SCALAR_ADDRESS, &operands, Type::I64);
        let load = b.op(LOADS[size as usize], &[address], &[Type::I32; 16][..1 << size]);
        for (result, dword) in b.f.ops[load].results.iter().zip(start(size)..) {
            wanted.remove(&dword).into_iter().flatten().for_each(|value| renamed.insert(value, result));
        }
    }
    b.f.blocks[entry].ops.extend(rest);
    f.substitute(&renamed);
    Ok(())
}
