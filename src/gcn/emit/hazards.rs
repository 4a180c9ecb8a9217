//! Puts `s_nop` between instructions that the hardware does not keep apart by itself.

use super::{Flow, Line, follow};
use crate::isa::gcn::*;
use crate::spec::{Chip, Form};
use crate::tables::{feature, gcn};
use smallvec::SmallVec;

/// What has happened to some registers.
#[derive(Clone, Copy, PartialEq)]
enum Cause {
    /// The vector ALU has written these SGPRs.
    Written,
    /// A store of more than two dwords is reading them.
    Stored,
    /// `s_setreg` has written a hardware register.
    Set,
    /// An instruction of the run of memory instructions at hand has read them, or written them.
    RunRead(Form),
    RunWritten(Form),
}

#[derive(Clone)]
struct Recent<'r> {
    chip: &'r Chip,
    /// Each with the wait states that have passed since.
    causes: SmallVec<[(Cause, Operand, u32); 8]>,
}

pub fn insert_wait_states(lines: &[Line], chip: &Chip) -> Vec<Line> {
    follow(lines, Recent { chip, causes: SmallVec::new() })
}

impl Recent<'_> {
    /// How many wait states an instruction needs after a cause.
    fn needed(&self, instruction: &Instruction, cause: Cause, registers: Operand) -> u32 {
        let form = instruction.row().form;
        let touches = |operands: Operands| operands.iter().any(|operand| operand.overlaps(registers));
        match (cause, instruction.op) {
            (Cause::Written, _) if form == Form::Vmem && touches(instruction.reads()) => 5,
            (Cause::Written, _)
                if form == Form::Smem && self.chip.has(feature::SMEM_SGPR_HAZARD) && touches(instruction.reads()) =>
            {
                4
            }
            (Cause::Written, gcn::V_DIV_FMAS_F32 | gcn::V_DIV_FMAS_F64) if registers.overlaps(Operand::new(VCC, 2)) => {
                4
            }
            (Cause::Set, gcn::S_SETREG_IMM32_B32 | gcn::S_GETREG_B32) => 2,
            (Cause::Stored, _) if form.is_valu() && touches(instruction.writes()) => 1,
            _ => 0,
        }
    }

    /// A run of several may not hold an instruction that overwrites its own address, whether first or last.
    fn would_spoil_run(&self, instruction: &Instruction) -> bool {
        let form = instruction.row().form;
        let of = |wanted: Cause| {
            self.causes.iter().filter(move |(cause, ..)| *cause == wanted).map(|(_, registers, _)| *registers)
        };
        if of(Cause::RunRead(form)).next().is_none() {
            return false;
        }
        let (reads, mut writes) =
            (instruction.reads(), instruction.writes().into_iter().chain(of(Cause::RunWritten(form))));
        writes.any(|written| reads.iter().copied().chain(of(Cause::RunRead(form))).any(|read| read.overlaps(written)))
    }

    fn pass(&mut self, states: u32, form: Form) {
        self.causes.retain(|(cause, _, since)| match *cause {
            Cause::RunRead(run) | Cause::RunWritten(run) => run == form,
            _ => {
                *since += states;
                *since
                    < match cause {
                        Cause::Written => 5,
                        Cause::Set => 2,
                        _ => 1,
                    }
            }
        });
    }
}

impl Flow for Recent<'_> {
    fn merge(&mut self, other: &Self) -> bool {
        let known = self.causes.len();
        for cause in &other.causes {
            if !self.causes.contains(cause) {
                self.causes.push(*cause);
            }
        }
        self.causes.len() > known
    }

    fn step(&mut self, instruction: Instruction, out: &mut Vec<Line>) {
        let form = instruction.row().form;
        let missing = self
            .causes
            .iter()
            .map(|&(cause, registers, since)| self.needed(&instruction, cause, registers).saturating_sub(since));
        let missing = missing.max().unwrap_or(0).max(self.would_spoil_run(&instruction).into());
        if missing > 0 {
            out.push(Line::Code(Instruction::scalar(gcn::S_NOP).with(Field::Offset, missing - 1)));
            self.pass(missing, Form::Sopp);
        }
        out.push(Line::Code(instruction));
        self.pass(1, form);
        let mut note = |cause: Cause, operands: Operands| {
            self.causes.extend(operands.into_iter().map(|operand| (cause, operand, 0)))
        };
        if form.is_valu() {
            note(Cause::Written, instruction.writes().into_iter().filter(|operand| operand.is_scalar()).collect());
        }
        if instruction.op == gcn::S_SETREG_IMM32_B32 {
            note(Cause::Set, [Operand::default()].into_iter().collect());
        }
        if form == Form::Vmem && !self.chip.has(feature::LATE_STORE_DATA) {
            note(Cause::Stored, instruction.data().into_iter().filter(|data| data.dwords > 2).collect());
        }
        if matches!(form, Form::Smem | Form::Vmem) && self.chip.has(feature::XNACK) {
            note(Cause::RunRead(form), instruction.reads().into_iter().chain([Operand::default()]).collect());
            note(Cause::RunWritten(form), instruction.writes());
        }
    }
}
