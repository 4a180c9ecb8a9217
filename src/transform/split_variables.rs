//! Scalar replacement of aggregates. Where the accesses to a private variable have constant offsets and overlap in part, as a
//! copy of a structure does with its members, each is cut into pieces of one size. Those can then be promoted.

use super::small_arrays::{accessed_type, find_arrays};
use crate::ir::*;
use crate::tables::generic::*;
use hashbrown::HashMap;

/// For one access.
const MAX_PIECES: u32 = 64;

/// Returns whether any access was cut.
pub fn split_variables(f: &mut Function) -> bool {
    let mut units = HashMap::new();
    for (_, variable) in find_arrays(f).into_iter().filter(|(_, variable)| !variable.escapes) {
        let extent = |&(op, offset): &(OpId, Option<u32>)| {
            let ty = Some(accessed_type(f, &f.ops[op])).filter(|ty| ty.bits % 8 == 0)?;
            Some((op, offset?, ty.bytes()))
        };
        let Some(extents) = variable.accesses.iter().map(extent).collect::<Option<Vec<_>>>() else { continue };
        let unit = extents.iter().fold(4, |unit, &(_, offset, bytes)| align_at(unit, offset | bytes));
        if extents.iter().all(|&(.., bytes)| bytes <= unit * MAX_PIECES) {
            units.extend(extents.into_iter().filter(|&(.., bytes)| bytes > unit).map(|(op, ..)| (op, unit)));
        }
    }
    let mut renamed = Substitution::default();
    for block in f.all_blocks().into_iter().filter(|_| !units.is_empty()) {
        let mut b = Builder::new(f, block);
        for id in b.refill(block) {
            match units.get(&id) {
                Some(&unit) => cut(&mut b, id, unit, &mut renamed),
                None => b.append(id),
            }
        }
    }
    f.substitute(&renamed);
    !units.is_empty()
}

fn cut(b: &mut Builder, id: OpId, unit: u32, renamed: &mut Substitution) {
    let (op, piece) = (b.f.ops[id], Type::int(8 * unit as u8));
    let ty = accessed_type(b.f, &op);
    let pieces = piece.vector((ty.bytes() / unit) as usize);
    b.loc = op.loc;
    let (stored, mut loaded) = ((op.code == STORE).then(|| b.bitcast(op.operands[1], pieces)), Vec::new());
    for lane in 0..pieces.lanes() {
        let operands = [Some(b.offset(op.operands[0], unit * lane as u32)), stored.map(|all| b.extract(all, lane))];
        let access = b.op(op.code, &Vec::from_iter(operands.into_iter().flatten()), &[piece][..op.results.len()]);
        b.f.ops[access].attrs = op.attrs.with(b.f.arena, Key::Align, op.attrs.align().min(unit));
        loaded.extend(b.f.ops[access].results.iter());
    }
    if op.code == LOAD {
        let whole = b.value(BUILD, &loaded, pieces);
        renamed.insert(op.result(), b.bitcast(whole, ty));
    }
}
