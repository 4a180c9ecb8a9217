//! Folds the extraction of a byte or a half into the instructions that read it: as SDWA, or as VOP3P's `op_sel`.

use crate::analysis::{Uniformity, uniformity};
use crate::ir::*;
use crate::isa::gcn::{Encoding, inline_code, number_width, short_encoding};
use crate::spec::{Chip, Form, OpCode, Trait};
use crate::tables::{feature, gcn};
use crate::transform::dce;

/// The dword that a value is a part of.
pub(super) fn whole_of(f: &Function, value: Value) -> Option<(Value, Part)> {
    let op = f.defining_op(value)?;
    let number = |index: usize| f.as_constant(op.operands[index]).map(|bits| bits as u32);
    let (whole, first, width) = match op.code {
        gcn::V_AND_B32 => (op.operands[0], 0, number(1)?.checked_add(1).filter(|size| size.is_power_of_two())?.ilog2()),
        gcn::V_LSHRREV_B32 | gcn::V_ASHRREV_I32 => (op.operands[1], number(0)?, 32u32.checked_sub(number(0)?)?),
        gcn::V_BFE_U32 | gcn::V_BFE_I32 => (op.operands[0], number(1)?, number(2)?),
        gcn::V_CVT_F32_F16 if op.flags.intersection(Flags::MODIFIERS).is_empty() && !op.attrs.has_parts() => {
            let high = whole_of(f, op.operands[0]).filter(|&(_, part)| part.0 % Part::SIGNED == 5);
            return Some(high.map_or((op.operands[0], Part::LOW_AS_F32), |(whole, _)| (whole, Part::HIGH_AS_F32)));
        }
        gcn::V_PERM_B32 if op.operands[0] == op.operands[1] => {
            let parts = [(0x0504_0100, Part::LOW_TWICE), (0x0706_0302, Part::HIGH_TWICE)];
            return parts
                .into_iter()
                .find(|&(picks, _)| Some(picks) == number(2))
                .map(|(_, part)| (op.operands[0], part));
        }
        _ => return None,
    };
    let selection = match (first, width) {
        (0 | 8 | 16 | 24, 8) => first / 8,
        (0 | 16, 16) => 4 + first / 16,
        _ => return None,
    };
    let sign = if matches!(op.code, gcn::V_ASHRREV_I32 | gcn::V_BFE_I32) { Part::SIGNED } else { 0 };
    (!op.attrs.has_parts()).then_some((whole, Part(selection + sign)))
}

/// A sum is left alone, since it may yet get a carry.
pub(super) fn can_be_sdwa(op: &Op, chip: &Chip) -> bool {
    let row = op.code.row();
    let ports = || row.operands.iter().chain(row.results.iter());
    chip.has(feature::SDWA)
        && matches!(short_encoding(row, chip), Some(Encoding::Vop1 | Encoding::Vop2))
        && ports().all(|port| port.width.fixed() == 32 && !port.scalar && !port.immediate)
        && !(row.is(Trait::Tied)
            || row.is(Trait::Special)
            || row.is(Trait::Divergent)
            || row.flag.is_some()
            || op.flags.intersects(Flags::MODIFIERS))
        && !matches!(op.code, gcn::V_ADD_U32 | gcn::V_SUB_U32 | gcn::V_MOV_B32)
}

/// The instruction that does the same, and can convert its operands from f16 first.
pub(super) fn mixed_form(code: OpCode, chip: &Chip) -> Option<OpCode> {
    let forms = [(gcn::V_FMA_F32, gcn::V_FMA_MIX_F32), (gcn::V_MAD_F32, gcn::V_MAD_MIX_F32)];
    forms.into_iter().find(|&(plain, mixed)| plain == code && mixed.row().exists_on(chip)).map(|(_, mixed)| mixed)
}

pub(super) fn fold_parts(f: &mut Function, chip: &Chip) {
    if !chip.has(feature::SDWA) || !f.has_op(|op| op.results.len() == 1 && whole_of(f, op.result()).is_some()) {
        return;
    }
    let (mut other_uses, mut folds) = (f.use_counts(), Vec::new());
    let uniformity = (!chip.has(feature::SDWA_SCALAR)).then(|| uniformity(f));
    for id in f.all_ops() {
        let op = &f.ops[id];
        // SDWA has no literal, and before gfx9 no SGPR. A copy of a small constant is often shared.
        let is_free = |(&operand, port): (&Value, &crate::spec::Port)| match f.as_constant(operand) {
            Some(bits) => inline_code(bits as u64, number_width(port), chip).is_some(),
            None => uniformity.as_ref().is_none_or(|levels| levels[operand] != Uniformity::Scalar),
        };
        for (index, &operand) in op.operands.iter().enumerate().filter(|_| op.code.row().form.is_valu()) {
            let Some((whole, part)) = whole_of(f, operand) else { continue };
            let fits = match part {
                Part::LOW_TWICE | Part::HIGH_TWICE => {
                    op.code.row().form == Form::Halves || op.code.row().mnemonic().starts_with("v_pk_")
                }
                Part::LOW_AS_F32 | Part::HIGH_AS_F32 => {
                    mixed_form(op.code, chip).is_some() && f.as_constant(whole).is_none()
                }
                // Only an integer operand can extend the sign. An extraction stays one, for its own readers.
                _ => {
                    (part.0 & Part::SIGNED == 0 || op.code.row().operands[index].class == crate::spec::Class::Integer)
                        && can_be_sdwa(op, chip)
                        && op.operands.iter().zip(op.code.row().operands.iter()).all(is_free)
                        && (op.code == gcn::V_CVT_F32_F16 || whole_of(f, op.result()).is_none())
                }
            };
            if fits && !op.attrs.has_parts() {
                other_uses[operand] -= 1;
                folds.push((id, index, whole, part));
            }
        }
    }
    for (id, index, whole, part) in folds {
        let mut operands = f.ops[id].operands.to_vec();
        if other_uses[operands[index]] == 0 {
            operands[index] = whole;
            f.set_operands(id, &operands);
            f.ops[id].attrs = f.ops[id].attrs.with(f.arena, Key::PARTS[index], part.0);
        }
    }
    dce(f);
}
