//! Makes a small private array with variable indices one vector, which `promote-allocas` then turns into a value. Its
//! selects take less time than one access to scratch memory.

use crate::ir::*;
use crate::spec::Space;
use crate::tables::generic::*;
use hashbrown::HashMap;

/// For all such arrays of a function.
const MAX_BYTES: u32 = 128;

#[derive(Default)]
pub(super) struct Array {
    /// Each with its offset, if that is a constant.
    pub accesses: Vec<(OpId, Option<u32>)>,
    pub escapes: bool,
}

pub(super) fn accessed_type(f: &Function, op: &Op) -> Type {
    f.ty(if op.code == LOAD { op.result() } else { op.operands[1] })
}

pub(super) fn find_arrays(f: &Function) -> Vec<(OpId, Array)> {
    let (mut arrays, mut addresses) = (Vec::new(), HashMap::<Value, (usize, Option<u32>)>::new());
    for id in f.all_ops() {
        let op = &f.ops[id];
        if op.code == ALLOCA {
            addresses.insert(op.result(), (arrays.len(), Some(0)));
            arrays.push((id, Array::default()));
        }
        for (index, operand) in op.operands.iter().enumerate() {
            let Some(&(array, offset)) = addresses.get(operand) else { continue };
            match (op.code, index) {
                (PTRADD, 0) => {
                    let sum = offset
                        .zip(f.as_constant(op.operands[1]))
                        .map(|(offset, step)| offset.wrapping_add(step as u32));
                    addresses.insert(op.result(), (array, sum));
                }
                (LOAD | STORE, 0) if !op.is_pinned() => arrays[array].1.accesses.push((id, offset)),
                _ => arrays[array].1.escapes = true,
            }
        }
    }
    arrays
}

/// The vector that an array can be: each access must be of whole lanes.
fn vector_type(f: &Function, alloca: &Op, array: &Array, most_lanes: u32) -> Option<Type> {
    let variable = array.accesses.iter().filter(|(_, offset)| offset.is_none());
    let lane = variable
        .map(|&(op, _)| accessed_type(f, &f.ops[op]).bytes())
        .min()
        .filter(|bytes| [2, 4, 8].contains(bytes))?;
    let is_whole = |&(op, offset): &(OpId, Option<u32>)| {
        let ty = accessed_type(f, &f.ops[op]);
        let is_aligned =
            offset.map_or(f.ops[op].attrs.align().min(alloca.attrs.align()) >= lane, |own| own.is_multiple_of(lane));
        is_aligned && ty.total_bits().is_multiple_of(8 * lane) && ty.bits >= 8
    };
    let lanes = alloca.attrs.get(Key::Size).filter(|size| size.is_multiple_of(lane))? / lane;
    (!array.escapes && (2..=most_lanes).contains(&lanes) && array.accesses.iter().all(is_whole))
        .then(|| Type::int(8 * lane as u8).vector(lanes as usize))
}

/// Returns whether there was any.
pub fn vectorize_arrays(f: &mut Function, most_lanes: u32) -> bool {
    let (mut room, mut renamed, mut accesses) = (MAX_BYTES, Substitution::default(), HashMap::new());
    for (id, array) in find_arrays(f) {
        let Some(ty) = vector_type(f, &f.ops[id], &array, most_lanes).filter(|ty| ty.bytes() <= room) else { continue };
        // The old addresses become offsets.
        let (old, pointer) = (f.ops[id].result(), f.ty(f.ops[id].result()));
        renamed.insert(old, f.constant(pointer, 0));
        let whole = f.renew_results(id, &[pointer]).at(0);
        accesses.extend(array.accesses.into_iter().map(|(op, offset)| (op, (whole, ty, offset))));
        room -= ty.bytes();
    }
    for block in f.all_blocks().into_iter().filter(|_| !accesses.is_empty()) {
        let mut b = Builder::new(f, block);
        for id in b.refill(block) {
            match accesses.get(&id) {
                Some(&(whole, ty, offset)) => access(&mut b, id, whole, ty, offset, &mut renamed),
                None => b.append(id),
            }
        }
    }
    f.substitute(&renamed);
    !accesses.is_empty()
}

fn access(b: &mut Builder, id: OpId, whole: Value, ty: Type, offset: Option<u32>, renamed: &mut Substitution) {
    let (op, lane) = (b.f.ops[id], ty.scalar());
    let (own, shift) = (accessed_type(b.f, &op), lane.bytes().ilog2());
    b.loc = op.loc;
    let indices = Vec::from_iter((0..own.bytes() >> shift).map(|step| match offset {
        Some(offset) => b.f.int32((offset >> shift) + step),
        None => {
            let first = b.with_constant(LSHR, op.operands[0], shift.into());
            b.with_constant(ADD, first, step.into())
        }
    }));
    let parts = if indices.len() == 1 { lane } else { lane.vector(indices.len()) };
    let mut vector = b.load(whole, Space::Private, 4, ty);
    if op.code == LOAD {
        let lanes = Vec::from_iter(indices.iter().map(|&index| b.value(EXTRACT, &[vector, index], lane)));
        let value = if parts.is_vector() { b.value(BUILD, &lanes, parts) } else { lanes[0] };
        return renamed.insert(op.result(), b.bitcast(value, own));
    }
    let stored = b.bitcast(op.operands[1], parts);
    for (at, index) in indices.into_iter().enumerate() {
        let part = if parts.is_vector() { b.extract(stored, at) } else { stored };
        vector = b.value(INSERT, &[vector, part, index], ty);
    }
    b.store(whole, Space::Private, 4, vector);
}
