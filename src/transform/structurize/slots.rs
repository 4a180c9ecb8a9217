//! A work-item is on its way to one block at a time, so the arguments of all such blocks share their places. A block's
//! third `i32` is the third `i32` of the slots.

use crate::ir::*;
use hashbrown::HashMap;

/// Adds slots until there is one for each of `wanted`.
pub fn widen(slots: &mut Vec<Type>, wanted: &[Type]) {
    if slots.iter().zip(wanted).all(|(own, wanted)| own == wanted) {
        return slots.extend(wanted.iter().skip(slots.len()));
    }
    let mut free = HashMap::<Type, usize>::new();
    slots.iter().for_each(|&ty| *free.entry(ty).or_default() += 1);
    for &ty in wanted {
        match free.get_mut(&ty).filter(|count| **count > 0) {
            Some(count) => *count -= 1,
            None => slots.push(ty),
        }
    }
}

/// A value of `held` for each of `wanted`, or poison once those of its type have run out.
pub fn pick(b: &mut Builder, held: &[Value], wanted: &[Type]) -> Vec<Value> {
    if held.iter().zip(wanted).all(|(&value, &ty)| b.f.ty(value) == ty) {
        return (0..wanted.len()).map(|at| held.get(at).copied().unwrap_or_else(|| b.poison(wanted[at]))).collect();
    }
    let mut by_type = HashMap::<Type, Vec<Value>>::new();
    held.iter().rev().for_each(|&value| by_type.entry(b.f.ty(value)).or_default().push(value));
    wanted.iter().map(|&ty| by_type.get_mut(&ty).and_then(Vec::pop).unwrap_or_else(|| b.poison(ty))).collect()
}

pub fn param_types(f: &Function, block: BlockId) -> Vec<Type> {
    f.types_of(f.blocks[block].params.iter().copied())
}
