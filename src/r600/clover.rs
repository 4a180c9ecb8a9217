//! Does without what Clover never sets up: the scratch ring, and the return buffer of atomics.
//!
//! Scratch memory becomes a buffer in global memory. A wave's slot in its shader engine is its own for as long as it runs,
//! and a lane's number is its own within the wave, so no two running work-items share a dword.

use super::*;
use crate::abi::clover::{MAX_GROUP_SIZE, MAX_SCRATCH_DWORDS, SCRATCH_POINTER};
use crate::abi::{argument_offsets, parameter_shapes};
use crate::error::Result;
use crate::ir::*;
use crate::spec::{OpCode, Space};
use crate::tables::generic;

const GLOBAL_BUFFER: u32 = 1;
/// The lanes of a wave have their dwords of one element side by side.
const LANES: u32 = 64;

/// Marks a kernel, which still has its parameters, as one for Clover.
pub(super) fn prepare(f: &mut Function, chip: &Chip) -> Result<()> {
    if f.shader_stage().is_some() {
        return f.loc.fail("Clover launches kernels, and this is a shader");
    }
    if chip.has(feature::DX10_ONLY) {
        return f.loc.fail(format!("Clover drives Evergreen and later, and not {}", chip.name));
    }
    let is_lowered =
        |op: &Op| op.code == generic::LOAD && f.space_of(op) == Some(Space::Arguments) && op.attrs.has(Key::Alias);
    if f.params().is_empty() && f.all_ops().into_iter().any(|op| is_lowered(&f.ops[op])) {
        return f.loc.fail("Clover must be told a kernel's parameters, and 'r600-abi' has taken these away");
    }
    f.bounds.max_group_size = f.bounds.max_group_size.map(|size| size.min(MAX_GROUP_SIZE));
    if group_size(f) > MAX_GROUP_SIZE {
        return f.loc.fail(format!("Clover launches work-groups of at most {MAX_GROUP_SIZE} work-items"));
    }
    f.set_attr(Key::CloverScratch, argument_offsets(parameter_shapes(f)).1.saturating_add(SCRATCH_POINTER));
    Ok(())
}

/// Leaves any other kernel alone.
pub fn adapt_to_clover(f: &mut Function, chip: &Chip) -> Result<()> {
    let Some(pointer) = f.attrs.get(Key::CloverScratch) else { return Ok(()) };
    if f.frame.scratch_dwords > MAX_SCRATCH_DWORDS {
        return f.loc.fail(format!(
            "Clover sets up no scratch memory. The buffer in its place holds {} bytes for each work-item, and this kernel needs {}",
            4 * MAX_SCRATCH_DWORDS,
            4 * f.frame.scratch_dwords
        ));
    }
    let has_scratch = f.all_ops().into_iter().any(|op| f.ops[op].code.row().form == Form::Scratch);
    let (base, uses) = (has_scratch.then(|| own_scratch(f, pointer)), f.use_counts());
    let store = if r600::STORE_RAW.row().exists_on(chip) { r600::STORE_RAW } else { r600::STORE_DWORD };
    for block in f.all_blocks() {
        let mut b = Builder::new(f, block);
        for id in b.refill(block) {
            let op = b.f.ops[id];
            b.loc = op.loc;
            let changed = match (op.code.row().storage, base) {
                (_, Some(base)) if op.code.row().form == Form::Scratch => in_global_memory(&mut b, &op, base, store),
                // A store of one dword is atomic.
                (Storage::ReturnBuffer, _) if op.code == r600::RAT_XCHG_RTN && uses[op.result()] == 0 => {
                    b.f.renew_results(id, &[]);
                    (store, op.operands[..2].to_vec())
                }
                (Storage::ReturnBuffer, _) => {
                    return op.loc.fail("the result of this atomic in global memory is used, and Clover sets up no buffer for the chip to return it in");
                }
                _ => (op.code, op.operands.to_vec()),
            };
            b.f.ops[id].code = changed.0;
            b.f.set_operands(id, &changed.1);
            b.append(id);
        }
    }
    Ok(())
}

/// A work-item's first dword: its index for writes, and its address for fetches.
#[derive(Clone, Copy)]
struct Base {
    index: Value,
    address: Value,
}

fn in_global_memory(b: &mut Builder, op: &Op, base: Base, store: OpCode) -> (OpCode, Vec<Value>) {
    let writes = op.results.is_empty();
    let (start, stride) = if writes { (base.index, LANES) } else { (base.address, 4 * LANES) };
    let (place, offset) = match b.f.as_constant(op.operands[0]).map(|element| stride.wrapping_mul(element as u32)) {
        Some(offset) if offset == 0 || !writes && offset <= u16::MAX.into() => (start, offset),
        Some(offset) => (b.with_constant(r600::ADD_INT, start, offset.into()), 0),
        None => {
            let operands = [op.operands[0], b.f.int32(stride), start];
            (b.value(r600::MULADD_UINT24, &operands, Type::I32), 0)
        }
    };
    match writes {
        true => (store, vec![place, op.operands[1]]),
        false => (r600::VTX_READ_32, vec![b.f.int32(GLOBAL_BUFFER), place, b.f.int32(offset)]),
    }
}

/// Computes it after the sources, with which the kernel starts.
fn own_scratch(f: &mut Function, pointer: u32) -> Base {
    let (entry, dwords) = (f.entry(), f.frame.scratch_dwords);
    let mut b = Builder::new(f, entry);
    let (sources, rest): (Vec<OpId>, Vec<OpId>) =
        b.refill(entry).into_iter().partition(|&op| b.f.ops[op].code.row().form == Form::Source);
    b.f.blocks[entry].ops.clone_from(&sources);
    let mut source = |code: OpCode, immediates: &[u32]| {
        let is_it = |op: &Op| {
            op.code == code && op.operands.iter().map(|&value| b.f.immediate(value)).eq(immediates.iter().copied())
        };
        let known = sources.iter().map(|&op| &b.f.ops[op]).find(|op| is_it(op)).map(Op::result);
        known.unwrap_or_else(|| {
            let operands = Vec::from_iter(immediates.iter().map(|&immediate| b.f.int32(immediate)));
            b.value(code, &operands, Type::I32)
        })
    };
    let [x, y, z] = [0, 1, 2].map(|axis| source(r600::INPUT, &[0, axis]));
    let [width, height, buffer] = [24, 28, pointer].map(|offset| source(r600::KCACHE, &[offset]));
    let [engine, wave] = [select::ENGINE_ID, select::WAVE_ID].map(|state| source(r600::HARDWARE, &[state.into()]));
    let [waves, wave_dwords] = [256, LANES * dwords].map(|constant| b.f.int32(constant));
    let mut multiply_add = |operands: [Value; 3]| b.value(r600::MULADD_UINT24, &operands, Type::I32);
    let (row, slot) = (multiply_add([z, height, y]), multiply_add([engine, waves, wave]));
    let flat = multiply_add([row, width, x]);
    let (lane, first) =
        (b.with_constant(r600::AND_INT, flat, (LANES - 1).into()), b.with_constant(r600::LSHR, buffer, 2));
    let own = b.value(r600::MULADD_UINT24, &[slot, wave_dwords, lane], Type::I32);
    let index = b.binary(r600::ADD_INT, first, own);
    let address = b.with_constant(r600::LSHL, index, 2);
    b.f.blocks[entry].ops.extend(rest);
    Base { index, address }
}
