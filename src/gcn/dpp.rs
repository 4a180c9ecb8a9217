//! Folds a DPP move into the instructions that read it, which then read the other lane themselves.
//!
//! EXEC is the same at both places, since no region lies between. So only the lanes that the move does not write need
//! care. There are none, or they get 0, as BOUND_CTRL gives too; or they get a value that leaves the user's other
//! operand as it is, and then the user need not write them either, if its result starts as that operand.

use super::bank;
use crate::ir::*;
use crate::isa::gcn::{ALL_BANKS_AND_ROWS, BOUND_CTRL, Encoding, short_encoding, takes_second_dword};
use crate::spec::{Chip, OpCode, Trait};
use crate::tables::{feature, gcn};

pub fn writes_every_lane(control: u32) -> bool {
    !control & (ALL_BANKS_AND_ROWS | BOUND_CTRL) == 0
}

pub fn can_read_other_lanes(op: &Op, chip: &Chip) -> bool {
    let row = op.code.row();
    chip.has(feature::DPP)
        && matches!(short_encoding(row, chip), Some(Encoding::Vop1 | Encoding::Vop2))
        && takes_second_dword(row)
        && op.operands.len() <= 2
        && op.results.len() == 1
        && !(row.has_effect() || op.attrs.has_parts() || op.flags.contains(Flags::CLAMP))
}

/// The first operand with which an instruction gives its second.
fn identity(code: OpCode) -> Option<u32> {
    Some(match code {
        gcn::V_ADD_U32 | gcn::V_ADD_CO_U32 | gcn::V_SUBREV_U32 | gcn::V_SUBREV_CO_U32 => 0,
        gcn::V_OR_B32 | gcn::V_XOR_B32 | gcn::V_MAX_U32 => 0,
        gcn::V_AND_B32 | gcn::V_MIN_U32 => u32::MAX,
        gcn::V_MIN_I32 => i32::MAX as u32,
        gcn::V_MAX_I32 => i32::MIN as u32,
        _ => return None,
    })
}

pub fn fold_dpp(f: &mut Function, chip: &Chip) {
    let mut uses = None;
    for block in f.all_blocks() {
        for at in 0..f.blocks[block].ops.len() {
            if f.ops[f.blocks[block].ops[at]].code != gcn::MOV_DPP {
                continue;
            }
            let mov = f.ops[f.blocks[block].ops[at]];
            let count = uses.get_or_insert_with(|| f.use_counts())[mov.result()] as usize;
            let later = f.blocks[block].ops[at + 1..].iter().copied().take_while(|&op| f.ops[op].blocks.is_empty());
            let users = later.filter(|&op| f.ops[op].operands.contains(&mov.result())).take(count);
            let folds = Vec::from_iter(users.map_while(|user| Some((user, folded(f, &mov, &f.ops[user], chip)?))));
            if folds.len() != count {
                continue;
            }
            for (user, (code, operands, control)) in folds {
                f.set_operands(user, &operands);
                (f.ops[user].code, f.ops[user].attrs) = (code, f.ops[user].attrs.with(f.arena, Key::Dpp, control));
            }
        }
    }
}

/// The user's new op, operands and control.
fn folded(f: &Function, mov: &Op, user: &Op, chip: &Chip) -> Option<(OpCode, Vec<Value>, u32)> {
    let (row, mut code, mut operands) = (user.code.row(), user.code, user.operands.to_vec());
    if !can_read_other_lanes(user, chip) || user.attrs.has(Key::Dpp) {
        return None;
    }
    if operands[0] != mov.result() {
        let swapped = if row.is(Trait::Commutes) { Some(code) } else { row.swapped };
        code = swapped.filter(|other| other.row().exists_on(chip) && !user.flags.intersects(Flags::MODIFIERS))?;
        operands.swap(0, 1);
    }
    if operands.get(1).is_some_and(|&other| other == mov.result() || bank(f, other) != Some(Bank::Vector)) {
        return None;
    }
    operands[0] = mov.operands[0];
    let copy = f.defining_op(mov.operands[2]).filter(|op| op.code == gcn::V_MOV_B32 && op.attrs.0.is_empty());
    let (old, control) = (copy.and_then(|copy| f.as_constant(copy.operands[0])), f.immediate(mov.operands[1]));
    let bounded = if old == Some(0) { control | BOUND_CTRL } else { control };
    match writes_every_lane(bounded) {
        true => Some((code, operands, bounded)),
        false => (old? == identity(code)?.into()).then_some((code, operands, control)),
    }
}
