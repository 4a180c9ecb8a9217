//! Gives each cell a register. Its channel is fixed already, so this is four interval problems, tied by the tuples.

use super::cells::Cells;
use super::liveness::{Liveness, Span};
use super::occupancy::Occupancy;
use super::*;
use crate::error::{Cause, Result};
use crate::ir::*;
use crate::isa::r600::FIRST_TEMPORARY;
use smallvec::SmallVec;

/// The cells of a tuple that need their register, each with its channel.
struct Unit {
    cells: SmallVec<[(Value, u8); 4]>,
    fixed: Option<u8>,
}

/// The values of each cell that need its register.
struct Members {
    heads: Table<Value, Head>,
    lists: Lists<Value>,
}

impl Members {
    #[inline]
    fn collect_spans(&self, cell: Value, liveness: &Liveness, spans: &mut Vec<Span>) {
        spans.clear();
        self.lists.iter(self.heads[cell]).for_each(|value| liveness.for_each_span(value, |span| spans.push(span)));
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

    let mut members = Members { heads: f.values.parallel(Head::default()), lists: Lists::with_capacity(values.len()) };
    let (mut tuples, mut singles, mut unit_of) = (Vec::<Unit>::new(), Vec::new(), hashbrown::HashMap::new());
    for &value in &values {
        let cell = cells.find(value);
        let is_first = members.heads[cell].is_empty();
        members.lists.push(&mut members.heads[cell], value);
        let channel = cells.channel(cell).unwrap_or(0);
        match cells.tuple(cell) {
            _ if !is_first => {}
            None => singles.push((cell, channel)),
            Some((index, tuple)) => {
                let unit = *unit_of.entry(index).or_insert_with(|| {
                    tuples.push(Unit { cells: SmallVec::new(), fixed: tuple.register });
                    tuples.len() - 1
                });
                tuples[unit].cells.push((cell, channel));
            }
        }
    }
    // The more a unit needs at once, the earlier it is placed.
    tuples.sort_by_key(|unit| (unit.fixed.is_none(), unit.cells.len() == 1));

    let mut occupancy = Occupancy::new(liveness.points);
    for register in indexed_registers(f, target.chip) {
        occupancy.take(register as u8, INDEXED_CHANNEL, &[(0, liveness.points)]);
    }
    let ordinary = 0..target.registers as u8;
    let too_few =
        || f.loc.error(format!("this kernel does not fit in {} registers", target.registers)).because(Cause::Registers);
    let (mut assigned, mut spans) = (f.values.parallel(None), <[Vec<Span>; 4]>::default());
    for unit in &tuples {
        unit.cells.iter().zip(&mut spans).for_each(|(&(cell, _), own)| members.collect_spans(cell, &liveness, own));
        let parts = || unit.cells.iter().zip(&spans);
        let fits = |&register: &u8| parts().all(|(&(_, channel), own)| occupancy.is_free(register, channel, own));
        let choices = unit.fixed.map_or(ordinary.clone(), |fixed| fixed..fixed + 1);
        let lowest = occupancy.first_free(choices.clone(), unit.cells[0].1, &spans[0]);
        let register = lowest.and_then(|lowest| (lowest..choices.end).find(fits)).ok_or_else(too_few)?;
        for (&(cell, channel), own) in parts() {
            occupancy.take(register, channel, own);
            assigned[cell] = Some(register);
        }
    }
    let ([own, ..], mut clauses) = (&mut spans, Clauses { spans: &liveness.alu_clauses, last_found: 0 });
    for (cell, channel) in singles {
        members.collect_spans(cell, &liveness, own);
        let extent = own.iter().fold((u32::MAX, 0), |(start, end), span| (start.min(span.0), end.max(span.1)));
        let temporary = clauses.one_holds(extent).then(|| occupancy.first_free(FIRST_TEMPORARY..128, channel, own));
        let register = temporary.flatten().or_else(|| occupancy.first_free(ordinary.clone(), channel, own));
        occupancy.take(register.ok_or_else(too_few)?, channel, own);
        assigned[cell] = register;
    }
    for value in values {
        f.values[value].place =
            Place { register: assigned[cells.find(value)], channel: cells.channel(value).or(Some(0)), bank: None };
    }
    Ok(())
}

/// The ALU clauses, for questions that mostly come in order.
struct Clauses<'c> {
    spans: &'c [Span],
    last_found: usize,
}

impl Clauses<'_> {
    #[inline]
    fn one_holds(&mut self, (start, end): Span) -> bool {
        if !self.spans.get(self.last_found).is_some_and(|clause| (clause.0..clause.1).contains(&start)) {
            self.last_found = self.spans.partition_point(|clause| clause.1 <= start);
        }
        self.spans.get(self.last_found).is_some_and(|clause| clause.0 <= start && end <= clause.1)
    }
}
