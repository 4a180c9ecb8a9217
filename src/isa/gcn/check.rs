//! The rules that each instruction must obey by itself, and the hazards between them.

use super::*;
use crate::isa::Violation;
use crate::spec::{Chip, Class, Form};
use crate::tables::feature;

/// Every violation in a program, apart from missing waits.
pub fn check(program: &Program, chip: &Chip) -> Vec<Violation> {
    let alone = (0..program.instructions.len()).filter_map(|index| {
        let instruction = &program.instructions[index];
        let is_lost = instruction.is_branch() && program.target(index).is_none();
        let (rule, reason) = check_instruction(instruction, chip)
            .or(is_lost.then_some(("branch-target", "no instruction starts there")))?;
        Some(program.violation(index, chip, rule, reason))
    });
    alone.chain(super::check_hazards::check_hazards(program, chip)).collect()
}

/// The first rule that it breaks, with the reason.
pub fn check_instruction(instruction: &Instruction, chip: &Chip) -> Option<(&'static str, &'static str)> {
    let (row, reads) = (instruction.row(), instruction.reads());
    let operands = || reads.iter().copied().chain(instruction.writes());
    let is_known = |operand: Operand| match operand.code {
        FIRST_VGPR.. => operand.registers().end <= 512,
        code if code < chip.sgprs.into() => operand.registers().end <= chip.sgprs.into(),
        code if code & !1 == flat_scratch(chip) => chip.has(feature::FLAT),
        SHARED_BASE | PRIVATE_BASE => chip.has(feature::APERTURES),
        code => {
            [VCC, EXEC].contains(&(code & !1))
                || [M0, VCCZ, EXECZ, SCC, IMMEDIATE, LITERAL].contains(&code)
                || inline_value(code, 32).is_some_and(|value| inline_code(value, 32, chip).is_some())
        }
    };
    let mut bus = Vec::from_iter(reads.iter().filter(|source| source.is_scalar() || source.code == LITERAL));
    bus.dedup();
    // M0 can select a lane without taking the bus.
    bus.retain(|source| source.code != M0 || instruction.op != crate::tables::gcn::V_WRITELANE_B32);
    let modified = |(index, port): (usize, &crate::spec::Port)| {
        (instruction[Field::Neg] | instruction[Field::Abs]) >> index & 1 != 0 && port.class == Class::Integer
    };
    let is_extended = instruction.is_sdwa || instruction.is_dpp;
    let takes_vgprs_only = instruction.is_dpp || instruction.is_sdwa && !chip.has(feature::SDWA_SCALAR);
    let rules = [
        (row.form.is_valu() && !chip.has(row.needs), "instruction", "this chip has no such instruction"),
        (!operands().all(is_known), "operand", "this chip has no such operand"),
        (
            operands().any(|operand| operand.is_scalar() && operand.code % operand.dwords.min(4) != 0),
            "sgpr-alignment",
            "a pair of SGPRs starts on an even one, and more start on a multiple of 4",
        ),
        (
            row.form.is_valu() && bus.iter().any(|other| other != &bus[0]),
            "constant-bus",
            "a VALU instruction reads one SGPR operand or literal",
        ),
        (
            row.form.is_valu() && instruction.has_literal() && (!instruction.is_short() || is_extended),
            "literal",
            "only VOP1, VOP2 and VOPC have a literal",
        ),
        (
            row.form == Form::Smem && instruction.has_literal() && !chip.has(feature::SMEM_LITERAL),
            "literal",
            "only gfx7 has a literal offset",
        ),
        (
            takes_vgprs_only
                && (instruction[Field::FlagDst] | instruction[Field::Omod] != 0
                    || instruction.sources().iter().take(2).any(|source| !source.is_vector())),
            "sdwa",
            "DPP, and SDWA before gfx9, work on VGPRs alone",
        ),
        (instruction.is_dpp && !is_dpp_pattern(instruction[Field::Dpp] & 0x1ff), "dpp", "there is no such pattern"),
        (
            row.form.is_valu() && row.operands.iter().enumerate().any(modified),
            "integer-modifier",
            "neg and abs are for floats",
        ),
        (
            instruction[Field::Clamp] != 0
                && row.results.first().is_some_and(|port| port.class == Class::Integer)
                && (row.clamped.is_none() || !chip.has(feature::INTEGER_CLAMP)),
            "integer-modifier",
            "this instruction does not saturate",
        ),
    ];
    rules.into_iter().find(|(is_broken, ..)| *is_broken).map(|(_, rule, reason)| (rule, reason))
}
