//! Checks wait states, and shares nothing with the code that inserts them.
//!
//! A hazard is a pair of instructions that are too close on some path. No pair needs more than five states, so it is
//! enough to follow every path from each instruction for that long.

use super::*;
use crate::isa::Violation;
use crate::spec::{Chip, Form, Trait};
use crate::tables::{feature, gcn};

const LONGEST: u32 = 5;

pub fn check_hazards(program: &Program, chip: &Chip) -> Vec<Violation> {
    let (mut found, has_dpp) = (Vec::new(), program.instructions.iter().any(|instruction| instruction.is_dpp));
    for (first, instruction) in program.instructions.iter().enumerate() {
        let written = instruction.writes();
        if !written.iter().any(|operand| operand.is_scalar() || has_dpp)
            && instruction.row().form != Form::Vmem
            && !is_setreg(instruction)
        {
            continue;
        }
        let mut paths = Vec::from_iter(program.successors(first).map(|next| (next, 0)));
        while let Some((second, states)) = paths.pop() {
            let later = &program.instructions[second];
            if let Some((rule, needed)) =
                hazard(instruction, &written, later, chip).filter(|&(_, needed)| states < needed)
            {
                let reason = format!(
                    "it needs {needed} wait states after `{}`, and has {states}",
                    print(instruction, chip, None)
                );
                found.push(program.violation(second, chip, rule, reason));
            }
            let states = states + later.wait_states();
            paths.extend(program.successors(second).filter(|_| states < LONGEST).map(|next| (next, states)));
        }
    }
    found.extend(replayed_runs(program, chip));
    found
}

fn is_setreg(instruction: &Instruction) -> bool {
    matches!(instruction.op, gcn::S_SETREG_B32 | gcn::S_SETREG_IMM32_B32)
}

/// The rule that keeps two instructions apart, and by how many states.
fn hazard(first: &Instruction, written: &[Operand], second: &Instruction, chip: &Chip) -> Option<(&'static str, u32)> {
    let (is_valu, form) = (first.row().form.is_valu(), second.row().form);
    let writes = |operand: Operand| written.iter().any(|other| other.is_scalar() && other.overlaps(operand));
    let writes_vgpr = |operand: Operand| written.iter().any(|other| other.is_vector() && other.overlaps(operand));
    let is_read = || second.reads().into_iter().any(writes);
    let has_scalar_offset = first.encoding == Encoding::Mubuf && first.operand(Field::ScalarOffset, 1).is_scalar();
    let overwrites_data =
        || first.data().iter().any(|data| data.dwords > 2 && second.writes().iter().any(|other| other.overlaps(*data)));
    let writes_m0 = first.row().form.is_salu() && writes(Operand::new(M0, 1));
    Some(match second.op {
        _ if is_valu && form == Form::Vmem && is_read() => {
            (if !chip.has(feature::GCN3_ENCODING) { "early-sgpr-to-memory" } else { "sgpr-to-memory" }, 5)
        }
        _ if is_valu && form == Form::Smem && chip.has(feature::SMEM_SGPR_HAZARD) && is_read() => {
            ("sgpr-to-scalar-load", 4)
        }
        gcn::V_READLANE_B32 | gcn::V_WRITELANE_B32 if is_valu && writes(second.sources()[1]) => ("sgpr-to-lane", 4),
        gcn::V_DIV_FMAS_F32 | gcn::V_DIV_FMAS_F64 if is_valu && writes(Operand::new(VCC, 2)) => ("vcc-to-div-fmas", 4),
        gcn::S_GETREG_B32 | gcn::S_SETREG_B32 | gcn::S_SETREG_IMM32_B32
            if is_setreg(first) && (first[Field::Offset] ^ second[Field::Offset]) & 63 == 0 =>
        {
            ("setreg", 2)
        }
        gcn::S_SENDMSG | gcn::S_SENDMSGHALT if writes_m0 => ("m0", 1),
        gcn::S_MOVRELS_B32
        | gcn::S_MOVRELS_B64
        | gcn::S_MOVRELD_B32
        | gcn::S_MOVRELD_B64
        | gcn::DS_READ_ADDTID_B32
        | gcn::DS_WRITE_ADDTID_B32
            if writes_m0 && chip.has(feature::MOVREL_M0_HAZARD) =>
        {
            ("m0", 1)
        }
        _ if writes_m0 && second[Field::Gds] != 0 && chip.has(feature::GCN3_ENCODING) => ("m0", 1),
        _ if is_valu && second.is_dpp && writes(Operand::new(EXEC, 2)) => ("exec-to-dpp", 5),
        _ if is_valu && second.is_dpp && second.sources().into_iter().any(writes_vgpr) => ("vgpr-to-dpp", 2),
        _ if !form.is_valu() => return None,
        _ if is_valu
            && (writes(Operand::new(VCC, 2)) || writes(Operand::new(EXEC, 2)))
            && second.reads().iter().any(|source| [VCCZ, EXECZ].contains(&source.code)) =>
        {
            ("zero-flag-as-data", 5)
        }
        _ if first.row().form == Form::Vmem
            && !chip.has(feature::LATE_STORE_DATA)
            && !has_scalar_offset
            && overwrites_data() =>
        {
            ("store-data", 1)
        }
        _ => return None,
    })
}

/// With XNACK, a run of scalar or of vector memory instructions may start again, so it must keep what it reads.
fn replayed_runs(program: &Program, chip: &Chip) -> Vec<Violation> {
    let (mut found, mut start) = (Vec::new(), 0);
    let same_run = |a: &Instruction, b: &Instruction| {
        a.row().form == b.row().form && matches!(a.row().form, Form::Smem | Form::Vmem)
    };
    for run in program.instructions.chunk_by(same_run).filter(|_| chip.has(feature::XNACK)) {
        if run.len() > 1 {
            let read = Vec::from_iter(run.iter().flat_map(Instruction::reads));
            let clobbers = |access: &Instruction| {
                access.result().is_some_and(|result| read.iter().any(|other| other.overlaps(result)))
            };
            let reason = "it overwrites a register that its run of memory instructions reads";
            let rule = |index: usize| {
                let is_store = |access: &Instruction| access.result().is_none();
                let loses_operand = |access: &Instruction| {
                    access
                        .reads()
                        .into_iter()
                        .any(|read| run[index].result().is_some_and(|result| read.overlaps(result)))
                };
                if index > 0 && run[..index].iter().all(is_store)
                    || run.iter().filter(|access| loses_operand(access)).all(is_store)
                {
                    "xnack-after-stores"
                } else if !run[index.saturating_sub(5)..].iter().any(loses_operand) {
                    "xnack-long-run"
                } else {
                    "xnack-replay"
                }
            };
            let broken = (0..run.len()).filter(|&index| clobbers(&run[index]));
            found.extend(broken.map(|index| program.violation(start + index, chip, rule(index), reason)));
            let is_store = |access: &Instruction| access.is_memory() && access.row().is(Trait::Writes);
            let first_load = run.iter().position(|access| access.result().is_some()).unwrap_or(run.len());
            let reason = "a load of its run of memory instructions would be replayed after it";
            let late = (first_load + 1..run.len()).find(|&index| is_store(&run[index]));
            found.extend(late.map(|index| program.violation(start + index, chip, "xnack-load-then-store", reason)));
        }
        start += run.len();
    }
    found
}
