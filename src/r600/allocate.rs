//! Gives each cell a register. Its channel is fixed already, so this is four interval problems, tied by the tuples.

use super::cells::Cells;
use super::liveness::{Liveness, Span, Spans};
use super::*;
use crate::error::{Cause, Result};
use crate::ir::*;
use crate::isa::r600::FIRST_TEMPORARY;
use crate::regalloc::{Segment, Track};
use smallvec::SmallVec;

/// What goes in one register: a tuple's cells, or a single one.
struct Unit {
    cells: SmallVec<[(Value, u8); 4]>,
    fixed: Option<u8>,
}

/// A track for each channel of each register.
struct Registers(Vec<[Track; 4]>);

impl Registers {
    fn is_free(&self, register: u8, channel: u8, spans: &[Span]) -> bool {
        let track = &self.0[register as usize][channel as usize];
        spans.iter().all(|&(start, end)| track.is_free(start, end))
    }

    fn take(&mut self, register: u8, channel: u8, spans: &[Span]) {
        let track = &mut self.0[register as usize][channel as usize];
        spans.iter().for_each(|&(start, end)| track.insert(Segment { start, end, content: 0 }));
    }
}

pub fn allocate(f: &mut Function, target: Target) -> Result<()> {
    let (cells, mut liveness) = (Cells::of(f, target.chip)?, Liveness::new(f));
    // A three-source op has no write mask, and a fetch no forwarding. One of several results can be masked.
    let is_optional = |op: &Op| match engine(op) {
        Engine::Alu if op.code.row().form == Form::Slots => op.code.row().instruction.row().operands.len() < 3,
        Engine::Alu => alu_sources(op).len() < 3,
        engine => engine == Engine::Fetch && op.results.len() > 1,
    };
    let mut values = std::mem::take(&mut liveness.values);
    values.retain(|&value| liveness.is_read[value] || !f.defining_op(value).is_some_and(is_optional));

    let mut spans = f.values.parallel(Spans::new());
    let (mut tuples, mut singles, mut unit_of) = (Vec::<Unit>::new(), Vec::new(), hashbrown::HashMap::new());
    for &value in &values {
        let (cell, channel) = (cells.find(value), cells.channel(value).unwrap_or(0));
        match cells.tuple(cell) {
            _ if !spans[cell].is_empty() => {}
            None => singles.push(Unit { cells: SmallVec::from_elem((cell, channel), 1), fixed: None }),
            Some((index, tuple)) => {
                let unit = *unit_of.entry(index).or_insert(tuples.len());
                tuples
                    .resize_with(tuples.len().max(unit + 1), || Unit { cells: SmallVec::new(), fixed: tuple.register });
                tuples[unit].cells.push((cell, channel));
            }
        }
        spans[cell].extend(liveness.spans[value].iter().copied());
    }
    // The more a unit needs at once, the earlier it is placed.
    tuples.sort_by_key(|unit| (unit.fixed.is_none(), unit.cells.len() == 1));

    let mut registers = Registers(vec![Default::default(); 128]);
    for register in indexed_registers(f, target.chip) {
        registers.take(register as u8, INDEXED_CHANNEL, &[(0, u32::MAX)]);
    }
    let mut assigned = f.values.parallel(None);
    for unit in tuples.iter().chain(&singles) {
        unit.cells.iter().for_each(|&(cell, _)| normalize(&mut spans[cell]));
        let own = &spans[unit.cells[0].0];
        let is_temporary = cells.tuple(unit.cells[0].0).is_none()
            && is_within_one(&liveness.alu_clauses, (own[0].0, own[own.len() - 1].1));
        let temporaries = (FIRST_TEMPORARY..128).filter(|_| is_temporary);
        let mut choices = temporaries.chain(unit.fixed.map_or(0..target.registers as u8, |fixed| fixed..fixed + 1));
        let Some(register) = choices.find(|&register| {
            unit.cells.iter().all(|&(cell, channel)| registers.is_free(register, channel, &spans[cell]))
        }) else {
            return Err(f
                .loc
                .error(format!("this kernel does not fit in {} registers", target.registers))
                .because(Cause::Registers));
        };
        for &(cell, channel) in &unit.cells {
            registers.take(register, channel, &spans[cell]);
            assigned[cell] = Some(register);
        }
    }
    for value in values {
        f.values[value].place =
            Place { register: assigned[cells.find(value)], channel: cells.channel(value).or(Some(0)), bank: None };
    }
    Ok(())
}

/// Sorts spans, and joins those that overlap.
fn normalize(spans: &mut Spans) {
    spans.sort_unstable();
    spans.dedup_by(|next, kept| {
        let overlaps = next.0 <= kept.1;
        kept.1 = if overlaps { kept.1.max(next.1) } else { kept.1 };
        overlaps
    });
}

fn is_within_one(clauses: &[Span], (start, end): Span) -> bool {
    clauses
        .get(clauses.partition_point(|clause| clause.1 <= start))
        .is_some_and(|clause| clause.0 <= start && end <= clause.1)
}
