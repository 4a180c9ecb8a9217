//! Puts `s_nop` between instructions that the hardware does not keep apart by itself.

use super::flow::{Flow, follow, insert};
use crate::ir::{Function, Line, Note};
use crate::isa::gcn::*;
use crate::spec::{Cause, Chip, Form, Hazard, Touch, Trait};
use crate::tables::{HAZARDS, feature, gcn};
use smallvec::SmallVec;

/// What has happened to some registers.
#[derive(Clone, Copy, PartialEq)]
enum Event {
    /// With the wait states for which it still matters.
    Recent(Cause, u32),
    /// An instruction of the run of memory instructions at hand has read them, or written them.
    RunRead(Form),
    RunWritten(Form),
}

#[derive(Clone)]
struct Recent<'r> {
    hazards: &'r [Hazard],
    has_dpp: bool,
    has_xnack: bool,
    events: SmallVec<[(Event, Operand); 8]>,
}

pub fn insert_wait_states(f: &mut Function, chip: &Chip) {
    let has_dpp = f.lines.iter().filter_map(Line::instruction).any(|instruction| instruction.is_dpp);
    let applies =
        |hazard: &Hazard| chip.has(hazard.needs) && chip.features & hazard.lacks == 0 && (has_dpp || !hazard.only_dpp);
    let hazards = Vec::from_iter(HAZARDS.iter().copied().filter(applies));
    let added = follow(
        &f.lines,
        Recent { hazards: &hazards, has_dpp, has_xnack: chip.has(feature::XNACK), events: SmallVec::new() },
    );
    insert(&mut f.lines, &added);
}

fn is_affected(instruction: &Instruction, hazard: &Hazard, registers: Operand) -> bool {
    let overlap = |operands: Operands| operands.iter().any(|operand| operand.overlaps(registers));
    (hazard.encodings.contains(&instruction.encoding) || hazard.ops.contains(&instruction.op))
        && (instruction.is_dpp || !hazard.only_dpp)
        && match hazard.touches {
            Touch::ReadsOrWrites => overlap(instruction.reads()) || overlap(instruction.writes()),
            Touch::SelectsLane => instruction.operand(Field::Src1, 1).overlaps(registers),
            Touch::ReadsZeroFlag => [(VCCZ, VCC), (EXECZ, EXEC)].into_iter().any(|(flag, pair)| {
                SOURCES.iter().any(|&field| instruction[field] == u32::from(flag)) && registers.code & !1 == pair
            }),
            Touch::Reads => overlap(instruction.reads()),
            Touch::Writes => overlap(instruction.writes()),
            Touch::Implicitly => overlap(instruction.row().reads.iter().map(|&register| register.into()).collect()),
            Touch::Always => true,
        }
}

impl Recent<'_> {
    fn of(&self, cause: Cause) -> impl Iterator<Item = &Hazard> {
        self.hazards.iter().filter(move |hazard| hazard.cause == cause)
    }

    fn longest(&self, cause: Cause) -> u32 {
        self.of(cause).map(|hazard| hazard.states).max().unwrap_or(0)
    }

    fn missing_states(&self, instruction: &Instruction) -> u32 {
        let missing = |&(event, registers): &(Event, Operand)| {
            let Event::Recent(cause, left) = event else { return None };
            let needed = self.of(cause).filter(|hazard| is_affected(instruction, hazard, registers));
            needed.map(|hazard| (hazard.states + left).saturating_sub(self.longest(cause))).max()
        };
        self.events.iter().filter_map(missing).fold(self.would_spoil_run(instruction).into(), u32::max)
    }

    /// With XNACK a run may start again, so none of several may overwrite what any of them reads: a register, or memory.
    fn would_spoil_run(&self, instruction: &Instruction) -> bool {
        let form = instruction.row().form;
        let of = |wanted: Event| self.events.iter().filter(move |(event, _)| *event == wanted).map(|&(_, own)| own);
        if of(Event::RunRead(form)).next().is_none() {
            return false;
        }
        if instruction.row().is(Trait::Writes)
            && instruction.is_memory()
            && of(Event::RunWritten(form)).next().is_some()
        {
            return true;
        }
        let (reads, mut writes) =
            (instruction.reads(), instruction.writes().into_iter().chain(of(Event::RunWritten(form))));
        writes.any(|written| reads.iter().copied().chain(of(Event::RunRead(form))).any(|read| read.overlaps(written)))
    }

    #[inline]
    fn pass(&mut self, states: u32, form: Form) {
        self.events.retain(|(event, _)| match event {
            Event::RunRead(run) | Event::RunWritten(run) => *run == form,
            Event::Recent(_, left) => {
                *left = left.saturating_sub(states);
                *left > 0
            }
        });
    }

    fn remember(&mut self, cause: Cause, registers: Operand) {
        self.events.push((Event::Recent(cause, self.longest(cause)), registers));
    }
}

impl Flow for Recent<'_> {
    fn merge(&mut self, other: &Self) -> bool {
        let known = self.events.len();
        for event in &other.events {
            if !self.events.contains(event) {
                self.events.push(*event);
            }
        }
        self.events.len() > known
    }

    fn step(&mut self, instruction: &Instruction, _: &Note) -> Option<Instruction> {
        let form = instruction.row().form;
        let missing = if self.events.is_empty() { 0 } else { self.missing_states(instruction) };
        if missing > 0 {
            self.pass(missing, Form::Sopp);
        }
        self.pass(instruction.wait_states(), form);
        if form.is_valu() {
            for registers in instruction.writes() {
                match registers.code & !1 {
                    EXEC if self.has_dpp => self.remember(Cause::ValuWritesExec, registers),
                    FIRST_VGPR.. if self.has_dpp => self.remember(Cause::ValuWritesVgpr, registers),
                    _ => {}
                }
                if registers.is_scalar() {
                    self.remember(Cause::ValuWritesSgpr, registers);
                }
            }
        }
        if form.is_salu() && instruction[Field::Dst] == u32::from(M0) {
            self.remember(Cause::SaluWritesM0, Operand::new(M0, 1));
        }
        if matches!(instruction.op, gcn::S_SETREG_B32 | gcn::S_SETREG_IMM32_B32) {
            self.remember(Cause::SetsHardwareRegister, Operand::default());
        }
        if form == Form::Vmem {
            let wide = instruction.data().into_iter().filter(|data| data.dwords > 2);
            wide.for_each(|data| self.remember(Cause::StoresOverTwoDwords, data));
        }
        if matches!(form, Form::Smem | Form::Vmem) && self.has_xnack {
            let reads = instruction.reads().into_iter().chain([Operand::default()]);
            self.events.extend(reads.map(|operand| (Event::RunRead(form), operand)));
            self.events.extend(instruction.writes().into_iter().map(|operand| (Event::RunWritten(form), operand)));
        }
        (missing > 0).then(|| Instruction::scalar(gcn::S_NOP).with(Field::Offset, missing - 1))
    }
}
