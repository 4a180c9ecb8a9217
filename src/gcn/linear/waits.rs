//! Puts `s_waitcnt` before the first instruction that touches a load's registers, with the highest count that is safe.
//!
//! A wait that is there already is a demand: it stays as far as something may be in flight.

use super::flow::{Flow, follow, insert};
use crate::gcn::launch::follows_flat_pointers;
use crate::ir::{Flags, Function, Line, Note};
use crate::isa::gcn::*;
use crate::spec::{Chip, CountedEvent, Form, Guarded, Trait};
use crate::tables::{EVENTS, gcn};

/// How many instructions a wait may move up, to join another.
const JOINED_REACH: usize = 10;

#[derive(Clone, Copy)]
struct Event {
    /// Its row of `counters.ron`.
    kind: usize,
    registers: Operand,
    /// At least this many of its kind have been issued since.
    later: u8,
    /// A scalar load that a store could overtake.
    is_overwritable: bool,
}

impl Event {
    fn row(&self) -> &'static CountedEvent {
        &EVENTS[self.kind]
    }

    fn counter(&self) -> usize {
        self.row().counter as usize
    }
}

#[derive(Clone)]
struct Pending<'p> {
    events: Vec<Event>,
    chip: &'p Chip,
    has_flat_pointers: bool,
}

pub fn insert_waits(f: &mut Function, chip: &Chip) {
    let mut added = follow(&f.lines, Pending { events: Vec::new(), chip, has_flat_pointers: follows_flat_pointers(f) });
    let is_demand = |line: &Line| line.instruction().is_some_and(|own| own.op == gcn::S_WAITCNT) && !line.is_verbatim();
    let demands = Vec::from_iter((0..f.lines.len()).filter(|&at| is_demand(&f.lines[at])));
    if !demands.is_empty() {
        f.lines.retain(|line| !is_demand(line));
        added.iter_mut().for_each(|(at, _)| *at -= demands.partition_point(|demand| demand < at));
    }
    insert(&mut f.lines, &added);
    join_waits(&mut f.lines);
}

fn wait(counts: Counts) -> Instruction {
    Instruction::scalar(gcn::S_WAITCNT).with(Field::Offset, counts.encode())
}

/// Loads that were issued together arrive together, so a wait that soon follows another is worth less than its slot.
fn join_waits(lines: &mut Vec<Line>) {
    // The first wait's index among the lines that are kept, and among all.
    let (mut open, mut kept) = (None, 0);
    for at in 0..lines.len() {
        match (lines[at].instruction(), open) {
            (Some(&wait), Some((first, from))) if wait.op == gcn::S_WAITCNT && at - from <= JOINED_REACH => {
                if let Line::Code(other, _) = &mut lines[first] {
                    let [a, b] = [&wait, other].map(|wait| Counts::decode(wait[Field::Offset]));
                    let both = Counts { vm: a.vm.min(b.vm), exp: a.exp.min(b.exp), lgkm: a.lgkm.min(b.lgkm) };
                    other[Field::Offset] = both.encode();
                }
                continue;
            }
            (Some(wait), _) if wait.op == gcn::S_WAITCNT => open = Some((kept, at)),
            (Some(other), _) if !other.is_memory() && other.row().form != Form::Sopp => {}
            _ => open = None,
        }
        if kept < at {
            lines[kept] = lines[at];
        }
        kept += 1;
    }
    lines.truncate(kept);
}

impl Pending<'_> {
    fn add(&mut self, event: Event) -> bool {
        let key = |own: &Event| (own.kind, own.registers, own.is_overwritable);
        match self.events.iter_mut().find(|other| key(other) == key(&event)) {
            Some(other) if other.later <= event.later => false,
            Some(other) => {
                other.later = event.later;
                true
            }
            None => {
                self.events.push(event);
                true
            }
        }
    }

    fn issue(&mut self, kind: usize, registers: Operand, is_overwritable: bool) {
        self.events
            .iter_mut()
            .filter(|event| event.kind == kind)
            .for_each(|event| event.later = (event.later + 1).min(63));
        self.add(Event { kind, registers, later: 0, is_overwritable });
    }

    /// Adds the events that a memory instruction starts.
    fn count(&mut self, instruction: &Instruction, note: &Note) {
        let is_overwritable = note.flags.contains(Flags::OVERWRITABLE) && instruction.encoding == Encoding::Smem;
        for (kind, row) in EVENTS.iter().enumerate() {
            let applies = row.encodings.contains(&instruction.encoding)
                && self.chip.has(row.needs)
                && (self.has_flat_pointers || !row.only_for_flat_pointers);
            match row.guards {
                _ if !applies => {}
                Guarded::Result => self.issue(kind, instruction.result().unwrap_or_default(), is_overwritable),
                Guarded::Data => instruction.data().into_iter().take(1).for_each(|data| self.issue(kind, data, false)),
            }
        }
    }

    /// The wait that an instruction needs, if any.
    fn wait_for(&mut self, instruction: &Instruction) -> Option<Counts> {
        let by_counter = |Counts { vm, exp, lgkm }: Counts| [vm, exp, lgkm];
        let form = instruction.row().form;
        if (form.is_valu() || form.is_salu()) && self.events.iter().all(|event| !instruction.may_name(event.registers))
        {
            return None;
        }
        let (reads, writes, most) = (instruction.reads(), instruction.writes(), by_counter(Counts::most(self.chip)));
        let demanded = match instruction.op {
            gcn::S_WAITCNT => by_counter(Counts::decode(instruction[Field::Offset])),
            gcn::S_BARRIER => [0; 3],
            _ => most,
        };
        let may_overwrite =
            matches!(instruction.row().form, Form::Vmem | Form::Smem) && instruction.row().is(Trait::Writes);
        let mut counts = most;
        for event in &self.events {
            let (row, counter) = (event.row(), event.counter());
            let touches = |operands: &Operands| operands.iter().any(|operand| operand.overlaps(event.registers));
            let returns_later = row.in_order && row.encodings.contains(&instruction.encoding);
            let is_needed = match row.guards {
                Guarded::Data => touches(&writes),
                Guarded::Result => touches(&reads) || touches(&writes) && !returns_later,
            };
            if is_needed || event.is_overwritable && may_overwrite {
                let is_in_order = self.events.iter().all(|other| other.counter() != counter || other.row().in_order);
                counts[counter] = counts[counter].min(if is_in_order { event.later.min(most[counter] - 1) } else { 0 });
            }
            // Neither a scalar load of what never changes nor the reading of a store's data is anything that another wave could see.
            if row.guards == Guarded::Result && (event.is_overwritable || !row.encodings.contains(&Encoding::Smem)) {
                counts[counter] = counts[counter].min(demanded[counter]);
            }
        }
        if counts == most {
            return None;
        }
        let is_in_order =
            [0, 1, 2].map(|counter| self.events.iter().all(|own| own.counter() != counter || own.row().in_order));
        self.events.retain(|event| {
            let (count, counter) = (counts[event.counter()], event.counter());
            count == most[counter] || count > 0 && (event.later < count || !is_in_order[counter])
        });
        let [vm, exp, lgkm] = counts;
        Some(Counts { vm, exp, lgkm })
    }
}

impl Flow for Pending<'_> {
    fn merge(&mut self, other: &Self) -> bool {
        other.events.iter().fold(false, |changed, &event| self.add(event) | changed)
    }

    /// A wait in the loop would be run in every round, and from the second on would wait for the loop's own stores.
    fn enter_loop(&mut self, body: &[Line], out: &mut Vec<Line>) {
        let code =
            body.iter().filter_map(|line| if let Line::Code(code, note) = line { Some((code, note)) } else { None });
        // Up to the loop's first load, nothing would overlap with the wait anyway.
        for (instruction, note) in code.take_while(|(code, _)| code.row().form != Form::Vmem || code.result().is_none())
        {
            if self.events.is_empty() {
                return;
            }
            let is_demand = matches!(instruction.op, gcn::S_WAITCNT | gcn::S_BARRIER);
            out.extend(
                (!is_demand)
                    .then(|| self.wait_for(instruction))
                    .flatten()
                    .map(|counts| Line::at(wait(counts), note.loc)),
            );
        }
    }

    fn step(&mut self, instruction: &Instruction, note: &Note) -> Option<Instruction> {
        let counts = if self.events.is_empty() { None } else { self.wait_for(instruction) };
        if instruction.is_memory() {
            self.count(instruction, note);
        }
        counts.map(wait)
    }
}
