//! Puts `s_waitcnt` before the first instruction that touches a load's registers, with the highest count that is safe.

use super::{Flow, Line, follow};
use crate::isa::gcn::*;
use crate::spec::{Chip, Form};
use crate::tables::{feature, gcn};

/// How many instructions a wait may move up, to join another.
const JOINED_REACH: usize = 10;

/// Events of one kind return in order, but for scalar loads and FLAT accesses.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Vector,
    Flat,
    Lds,
    /// A FLAT access as `lgkmcnt` counts it.
    FlatLds,
    Scalar,
    /// On gfx6 a store reads its data later, and `expcnt` says when it has.
    StoreData,
}

impl Kind {
    fn counter(self) -> usize {
        match self {
            Kind::Vector | Kind::Flat => 0,
            Kind::StoreData => 1,
            Kind::Lds | Kind::FlatLds | Kind::Scalar => 2,
        }
    }

    fn is_ordered(self) -> bool {
        matches!(self, Kind::Vector | Kind::Lds | Kind::StoreData)
    }
}

#[derive(Clone, Copy)]
struct Event {
    kind: Kind,
    registers: Operand,
    /// At least this many of its kind have been issued since.
    later: u8,
}

#[derive(Clone)]
struct Pending {
    events: Vec<Event>,
    chip: Chip,
    flat_reaches_lds: bool,
}

/// An `s_waitcnt` in the code is a fence, and becomes a wait for whatever has been written.
pub fn insert_waits(lines: &[Line], chip: &Chip, flat_reaches_lds: bool) -> Vec<Line> {
    let mut lines = follow(lines, Pending { events: Vec::new(), chip: *chip, flat_reaches_lds });
    join_waits(&mut lines);
    lines
}

/// Loads that were issued together arrive together, so a wait that soon follows another is worth less than its slot.
fn join_waits(lines: &mut [Line]) {
    let mut open: Option<(usize, Counts)> = None;
    for at in 0..lines.len() {
        match lines[at] {
            Line::Code(wait) if wait.op == gcn::S_WAITCNT => {
                let own = Counts::decode(wait[Field::Offset]);
                let Some((first, other)) = open.filter(|(first, _)| at - first <= JOINED_REACH) else {
                    open = Some((at, own));
                    continue;
                };
                let both =
                    Counts { vm: own.vm.min(other.vm), exp: own.exp.min(other.exp), lgkm: own.lgkm.min(other.lgkm) };
                (lines[first], lines[at]) = (Line::Code(wait.with(Field::Offset, both.encode())), Line::Nothing);
                open = Some((first, both));
            }
            Line::Code(other) if !other.is_memory() && other.row().form != Form::Sopp => {}
            _ => open = None,
        }
    }
}

impl Pending {
    fn add(&mut self, event: Event) -> bool {
        match self.events.iter_mut().find(|other| (other.kind, other.registers) == (event.kind, event.registers)) {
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

    fn issue(&mut self, kind: Kind, registers: Operand) {
        self.events
            .iter_mut()
            .filter(|event| event.kind == kind)
            .for_each(|event| event.later = (event.later + 1).min(63));
        self.add(Event { kind, registers, later: 0 });
    }

    fn wait_for(&mut self, instruction: &Instruction, kind: Option<Kind>, out: &mut Vec<Line>) {
        let (reads, writes, most) = (instruction.reads(), instruction.writes(), Counts::most(&self.chip));
        let (most, drains) =
            ([most.vm, most.exp, most.lgkm], matches!(instruction.op, gcn::S_WAITCNT | gcn::S_BARRIER));
        let mut counts = most;
        for event in &self.events {
            let touches = |operands: &Operands| operands.iter().any(|operand| operand.overlaps(event.registers));
            let is_needed = match event.kind {
                Kind::StoreData => touches(&writes),
                own => {
                    touches(&reads)
                        || touches(&writes) && !(own.is_ordered() && kind == Some(own))
                        || drains && own != Kind::Scalar
                }
            };
            if is_needed {
                let counter = event.kind.counter();
                let is_in_order =
                    self.events.iter().all(|other| other.kind.counter() != counter || other.kind.is_ordered());
                counts[counter] = counts[counter].min(if is_in_order { event.later.min(most[counter] - 1) } else { 0 });
            }
        }
        if counts != most {
            self.events.retain(|event| {
                counts[event.kind.counter()] == most[event.kind.counter()] || event.later < counts[event.kind.counter()]
            });
            let [vm, exp, lgkm] = counts;
            out.push(Line::Code(
                Instruction::scalar(gcn::S_WAITCNT).with(Field::Offset, Counts { vm, exp, lgkm }.encode()),
            ));
        }
    }
}

impl Flow for Pending {
    fn merge(&mut self, other: &Pending) -> bool {
        other.events.iter().fold(false, |changed, &event| self.add(event) | changed)
    }

    fn step(&mut self, instruction: Instruction, out: &mut Vec<Line>) {
        let kind = instruction.is_memory().then_some(match instruction.encoding {
            Encoding::Smem => Kind::Scalar,
            Encoding::Ds => Kind::Lds,
            Encoding::Flat => Kind::Flat,
            _ => Kind::Vector,
        });
        if !self.events.is_empty() {
            self.wait_for(&instruction, kind, out);
        }
        out.extend((instruction.op != gcn::S_WAITCNT).then_some(Line::Code(instruction)));
        let (Some(kind), result) = (kind, instruction.result().unwrap_or_default()) else { return };
        self.issue(kind, result);
        if kind == Kind::Flat && self.flat_reaches_lds {
            self.issue(Kind::FlatLds, result);
        }
        if let Some(&data) =
            instruction.data().first().filter(|_| kind == Kind::Vector && self.chip.has(feature::LATE_STORE_DATA))
        {
            self.issue(Kind::StoreData, data);
        }
    }
}
