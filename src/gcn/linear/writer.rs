//! What turns one allocated function into lines.

use crate::ir::*;
use crate::isa::gcn::{Field::*, *};
use crate::spec::{Chip, OpCode, mask};

pub(super) struct Writer<'w, 'a> {
    pub f: &'w Function<'a>,
    pub chip: &'w Chip,
    /// The module's, for inline assembly.
    pub texts: &'w [&'w str],
    pub assembler: Option<Assembler<'w>>,
    pub lines: Vec<Line>,
    /// Given to each instruction.
    pub note: Note,
    /// The first of the VGPRs whose lanes hold SGPRs.
    pub first_lanes: u16,
    pub is_in_lockstep: bool,
    pub labels: Label,
}

pub(super) fn scalar(op: OpCode, dst: u16, sources: &[u16]) -> Instruction {
    SOURCES
        .into_iter()
        .zip(sources)
        .fold(Instruction::scalar(op).with(Dst, dst), |all, (field, &source)| all.with(field, source))
}

impl Writer<'_, '_> {
    #[inline]
    pub fn push(&mut self, instruction: Instruction) {
        self.lines.push(Line::at(instruction, self.note.loc));
    }

    /// For the one instruction of an op that the rest of its note is about.
    pub fn push_noted(&mut self, instruction: Instruction) {
        self.lines.push(Line::Code(instruction, self.note));
    }

    /// An operand's code, and its literal, where a constant is read at this width.
    #[inline]
    pub fn operand(&self, value: Value, bits: u8) -> (u16, u32) {
        let (place, is_condition) = (self.f.values[value].place, self.f.ty(value) == Type::I1);
        let register = u16::from(place.register.unwrap_or(0));
        match (self.f.as_constant(value), place.bank) {
            (Some(constant), _) if is_condition => (if constant == 0 { ZERO } else { MINUS_ONE }, 0),
            (Some(constant), _) => {
                let constant = (constant & mask(bits)) as u64;
                inline_code(constant, bits, self.chip).map_or((LITERAL, constant as u32), |code| (code, 0))
            }
            (_, Some(Bank::Vector)) => (FIRST_VGPR + register, 0),
            (_, Some(Bank::Scalar)) => (register, 0),
            (_, Some(Bank::Scc)) => (SCC, 0),
            (_, None) => (ZERO, 0),
        }
    }
}
