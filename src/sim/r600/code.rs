//! A program, with what would otherwise be worked out each time that an ALU clause runs.

use crate::isa::r600::*;
use crate::meaning::{LaneFunction, lane_function};
use crate::spec::{Chip, Form, OpCode, Storage, Trait, Unit};
use crate::tables::r600;
use smallvec::SmallVec;
use std::sync::OnceLock;

pub struct Code {
    pub program: Program,
    /// For each control-flow instruction, from its first run on.
    clauses: Vec<OnceLock<Clause>>,
}

pub struct Clause {
    /// Of all groups, in order.
    pub steps: Vec<Step>,
    /// For the even groups and the odd ones, a bit for each slot whose result may be read where nothing has given it.
    pub unwritten: [u8; 2],
}

/// One ALU instruction.
pub struct Step {
    pub slot: usize,
    pub inputs: SmallVec<[Input; 3]>,
    pub work: Work,
    pub storage: Storage,
}

#[derive(Clone, Copy)]
pub enum Input {
    Register(u8, u8),
    /// By its slot in the group before.
    Previous(u8),
    Constant(u32),
    Other,
}

pub enum Work {
    /// With whether there is anything to do to its result.
    Lanes(LaneFunction, bool),
    Together(Box<Together>),
    /// The first slot does its work.
    Follows,
    Effect,
    Barrier,
    NotModelled,
}

/// Vector slots, as the op of the form `Slots` that they make up.
pub struct Together {
    pub whole: OpCode,
    pub function: Option<LaneFunction>,
    /// Each source with the operand that it is, as far as the slots agree on those.
    pub reads: Vec<(Source, usize)>,
    pub agrees: bool,
    pub slots: usize,
}

impl Code {
    pub fn new(program: Program) -> Code {
        Code { clauses: program.cf.iter().map(|_| OnceLock::new()).collect(), program }
    }

    #[inline]
    pub fn clause(&self, at: usize, clause: &AluClause, chip: &Chip) -> &Clause {
        self.clauses[at].get_or_init(|| Clause::of(clause, chip))
    }
}

impl Clause {
    fn of(clause: &AluClause, chip: &Chip) -> Clause {
        let mut steps = Vec::with_capacity(clause.groups.iter().map(|group| group.ops.len()).sum());
        let (mut written, mut unwritten) = ([0u8; 2], [0; 2]);
        for (index, group) in clause.groups.iter().enumerate() {
            let (own, other) = (index % 2, 1 - index % 2);
            for (slot, alu) in group.slots(chip) {
                let read = alu.sources.iter().filter_map(|&source| forwarded_slot(source));
                read.for_each(|slot| unwritten[other] |= 1 << slot & !written[other]);
                let work = Work::of(group, alu, slot, chip);
                match work {
                    Work::Lanes(..) => written[own] |= 1 << slot,
                    _ => {
                        unwritten[own] |= if matches!(work, Work::Together(_)) { 15 } else { 1 << slot } & !written[own]
                    }
                }
                let inputs = alu.operands().iter().map(|&source| Input::of(source, group)).collect();
                steps.push(Step { slot, inputs, work, storage: alu.op.row().storage });
            }
        }
        Clause { steps, unwritten }
    }
}

fn forwarded_slot(source: Source) -> Option<u8> {
    source.is_forwarded().then_some(if source.select == select::PREVIOUS_VECTOR { source.channel } else { TRANS as u8 })
}

impl Input {
    fn of(source: Source, group: &Group) -> Input {
        let literal = group.literals.get(usize::from(source.channel)).filter(|_| source.select == select::LITERAL);
        match literal.copied().or(source.inline_constant().map(|(bits, _)| bits)) {
            _ if source.abs || source.neg || source.relative => Input::Other,
            _ if source.is_register() => Input::Register(source.select as u8, source.channel),
            Some(value) => Input::Constant(value),
            None => forwarded_slot(source).map_or(Input::Other, Input::Previous),
        }
    }
}

impl Work {
    fn of(group: &Group, alu: &Alu, slot: usize, chip: &Chip) -> Work {
        let row = alu.op.row();
        match row.unit[chip.generation] {
            Unit::Together if slot == 0 => Work::Together(Box::new(Together::of(group, whole_of(alu.op), chip))),
            Unit::Together => Work::Follows,
            _ if alu.op == r600::GROUP_BARRIER => Work::Barrier,
            _ if row.is(Trait::Special) => Work::NotModelled,
            _ if let Some(function) = lane_function(alu.op).filter(|_| row.form == Form::Alu) => {
                let is_modified = alu.output_modifier != 0 || alu.clamp;
                Work::Lanes(function, is_modified || is_unsure_move(alu) || unconfirmed_use(alu.op).is_some())
            }
            _ => Work::Effect,
        }
    }
}

impl Together {
    fn of(group: &Group, whole: OpCode, chip: &Chip) -> Together {
        let slots = || whole.row().slot_operands(chip.generation);
        let (mut reads, mut agrees) = (Vec::<(Source, usize)>::new(), true);
        let named = group.ops.iter().zip(slots()).flat_map(|(alu, indices)| alu.sources.into_iter().zip(indices));
        for (source, index) in named {
            let source = if source.parameter().is_some() { Source { channel: 0, ..source } } else { source };
            let earlier = reads.iter().find(|read| read.1 == index);
            agrees &= earlier.is_none_or(|read| read.0 == source);
            if agrees && (earlier.is_none() || source.select == select::LDS_QUEUE_POP) {
                reads.push((source, index));
            }
        }
        Together { whole, function: lane_function(whole), reads, agrees, slots: slots().count() }
    }
}

/// Whether a MOV with modifiers flushes a denormal is unconfirmed.
pub fn is_unsure_move(alu: &Alu) -> bool {
    alu.op == r600::MOV && (alu.sources[0].neg || alu.sources[0].abs)
}

/// The ops whose unspecified results llc relies on, with the name of that fault.
pub fn unconfirmed_use(op: OpCode) -> Option<&'static str> {
    match op {
        r600::CNDE | r600::CNDGT | r600::CNDGE => Some("float-select-of-bits"),
        r600::FLT_TO_INT | r600::FLT_TO_UINT => Some("conversion-without-trunc"),
        _ => None,
    }
}
