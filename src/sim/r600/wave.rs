//! The simulator's control flow: waves, their masks of active lanes, and the stack that saves them.

use super::alu::Workspace;
use super::code::Code;
use super::exported::Exported;
use super::in_flight::InFlight;
use crate::isa::r600::*;
use crate::meaning::vectorized;
use crate::object::LineTable;
use crate::sim::memory::{Memory, filled};
use crate::sim::races::Races;
use crate::sim::rows::Row;
use crate::sim::stats::cycles;
use crate::sim::texture::{Sampler, Texture};
use crate::sim::{Conditions, Fault, Stats, require};
use crate::spec::Chip;
use crate::tables::r600;
use std::collections::BTreeMap;

/// The rules that llc is known to break. A lenient run lets these pass, with a warning.
const TOLERATED: [&str; 10] = [
    "flt-to-int-in-t",
    "recip-uint",
    "returning-atomic-without-ack",
    "compare-value-in-w",
    "missing-wait-ack",
    "llvm-stack-count",
    "integer-modifier",
    "unaligned-fetch",
    "float-select-of-bits",
    "conversion-without-trunc",
];

/// What all waves share. `in_flight`, `steps` and local memory are those of the group whose turn it is.
pub(super) struct Core<'c> {
    pub chip: &'c Chip,
    pub resources: Resources,
    pub conditions: Conditions,
    pub memory: Memory,
    pub in_flight: InFlight,
    pub textures: &'c [Option<std::sync::Arc<Texture>>],
    /// Those that are bound apart from a texture.
    pub samplers: &'c [Option<Sampler>],
    pub has_return_buffer: bool,
    /// An access's site is the number of its control-flow instruction, and its word.
    pub races: Races<(usize, usize)>,
    /// With where the program starts in the text that they are about.
    pub lines: (&'c LineTable, usize),
    /// That of the instruction at hand.
    pub word: usize,
    pub warnings: BTreeMap<&'static str, Violation>,
    pub steps: u64,
    pub stats: Stats,
}

impl<'c> Core<'c> {
    pub fn new(chip: &'c Chip, resources: Resources, conditions: Conditions, memory: Memory) -> Self {
        let (in_flight, warnings) = Default::default();
        Core {
            chip,
            resources,
            conditions,
            memory,
            in_flight,
            textures: &[],
            samplers: &[],
            has_return_buffer: true,
            races: Races::new(),
            lines: (LineTable::EMPTY, 0),
            word: 0,
            warnings,
            steps: 0,
            stats: Stats::default(),
        }
    }

    pub fn tolerates(&self, rule: &str) -> bool {
        self.conditions.is_lenient && TOLERATED.contains(&rule)
    }

    pub fn report(&mut self, violation: Violation) -> Result<(), Violation> {
        if !self.tolerates(violation.rule) {
            return Err(violation);
        }
        self.warnings.entry(violation.rule).or_insert(violation);
        Ok(())
    }

    #[inline]
    pub fn judge(&mut self, outcome: Result<(), Fault>, place: impl FnOnce() -> String) -> Result<(), Violation> {
        outcome.or_else(|(rule, reason)| {
            self.report(Violation { rule, reason, number: 0, place: place() + &self.source_note(self.word) })
        })
    }

    pub fn source_note(&self, word: usize) -> String {
        self.lines.0.note(self.lines.1 + 8 * word)
    }
}

enum Entry {
    Push {
        saved: u64,
    },
    /// `left` lanes have broken out; `waiting` ones have too, or wait for the next iteration.
    Loop {
        entered: u64,
        left: u64,
        waiting: u64,
    },
}

pub(super) struct Wave {
    pub index: u32,
    /// Its place among all the waves that the chip can hold: 256 on each shader engine.
    pub slot: u32,
    pub lanes: usize,
    /// Four rows for each register, the clause temporaries first.
    rows: Vec<Row>,
    pub scratch: Vec<u8>,
    pub active: u64,
    /// The lanes that exist and have not been killed. A pixel that is killed keeps running for its neighbours.
    pub alive: u64,
    pub predicate: u64,
    /// For each lane of a shader.
    pub exported: Vec<Exported>,
    /// For each lane, from the first texture instruction on.
    pub gradients: Vec<[[f32; 3]; 2]>,
    pub waits_at_barrier: bool,
    /// A tolerated fault of the instruction at hand.
    pub deferred: Option<Fault>,
    pub has_ended: bool,
    /// The local id of each lane of a kernel, and the id of its group.
    pub ids: (Vec<[u32; 3]>, [u32; 3]),
    stack: Vec<Entry>,
    pub next: usize,
}

impl Wave {
    pub fn new(core: &Core, index: u32, lanes: usize) -> Wave {
        let (alive, garbage) = (u64::MAX >> (64 - lanes), core.conditions.garbage);
        Wave {
            index,
            slot: index,
            lanes,
            rows: vec![[garbage as u32; 64]; 4 * (4 + core.resources.registers.max(2) as usize)],
            scratch: filled(core.resources.scratch_dwords * lanes as u32, garbage),
            active: alive,
            alive,
            predicate: garbage as u64,
            exported: Vec::new(),
            gradients: Vec::new(),
            waits_at_barrier: false,
            deferred: None,
            has_ended: false,
            ids: Default::default(),
            stack: Vec::new(),
            next: 0,
        }
    }

    pub fn for_kernel(core: &Core, index: u32, ids: &[[u32; 3]], group: [u32; 3]) -> Wave {
        let mut wave = Wave { ids: (ids.to_vec(), group), ..Wave::new(core, index, ids.len()) };
        for axis in 0..3 {
            wave.row_mut(0, axis).iter_mut().zip(ids).for_each(|(lane, id)| *lane = id[axis as usize]);
            *wave.row_mut(1, axis) = [group[axis as usize]; 64];
        }
        wave
    }

    fn row_index(register: u8, channel: u8) -> usize {
        4 * usize::from(register.wrapping_sub(FIRST_TEMPORARY) & 127) + usize::from(channel)
    }

    #[inline]
    pub fn row(&self, register: u8, channel: u8) -> &Row {
        &self.rows[Wave::row_index(register, channel)]
    }

    #[inline]
    pub fn row_mut(&mut self, register: u8, channel: u8) -> &mut Row {
        &mut self.rows[Wave::row_index(register, channel)]
    }

    /// Runs for one turn, or to a barrier or the end.
    pub fn run(&mut self, core: &mut Core, workspace: &mut Workspace, code: &Code, turn: u64) -> Result<(), Violation> {
        for _ in 0..turn {
            if self.waits_at_barrier || self.has_ended {
                break;
            }
            let (at, cf) = (self.next, &code.program.cf[self.next]);
            (self.next, self.has_ended, core.steps) = (at + 1, cf.ends_program(), core.steps + 1);
            core.word = at;
            core.stats.cycles += cycles::CONTROL_FLOW;
            let outcome = match cf {
                _ if core.steps > core.conditions.max_steps => {
                    Err(("endless-loop", format!("the work-group has run {} instructions", core.conditions.max_steps)))
                }
                Cf::Alu(clause) => {
                    if clause.op == r600::ALU_PUSH_BEFORE {
                        let pushed = self.push(core, Entry::Push { saved: self.active }, true);
                        core.judge(pushed, || cf.place(at))?;
                    }
                    if self.active != 0 {
                        let decoded = code.clause(at, clause, core.chip);
                        vectorized(
                            #[inline(always)]
                            || self.alu_clause(core, workspace, clause, decoded, at),
                        )?;
                    }
                    match clause.op {
                        r600::ALU_POP_AFTER => self.pop(1),
                        r600::ALU_POP2_AFTER => self.pop(2),
                        r600::ALU_ELSE_AFTER => self.invert(),
                        _ => Ok(()),
                    }
                }
                Cf::Write(write) => self.write(core, write),
                Cf::Export(export) => self.export(core, export),
                Cf::Flow(flow) => {
                    if self.active != 0 && !flow.fetches.is_empty() {
                        core.stats +=
                            Stats { fetches: flow.fetches.len() as u64, cycles: cycles::MEMORY, ..Stats::default() };
                    }
                    for (fetch, word) in flow.fetches.iter().zip(flow.words()) {
                        core.word = word;
                        let fetched = self.fetch(core, fetch);
                        core.judge(fetched, || format!("CF {at} `{}`", fetch.describe()))?;
                    }
                    self.flow(core, flow)
                }
            };
            let is_balanced = !self.has_ended || self.stack.is_empty();
            core.judge(
                outcome.and(require(is_balanced, "stack-balance", "the program ends with entries on the stack")),
                || cf.place(at),
            )?;
        }
        Ok(())
    }

    fn push(&mut self, core: &Core, entry: Entry, is_in_clause: bool) -> Result<(), Fault> {
        self.stack.push(entry);
        let pushes = self.stack.iter().filter(|entry| matches!(entry, Entry::Push { .. })).count() as u32;
        let (loops, room) = (self.stack.len() as u32 - pushes, 4 * core.resources.stack_size);
        require(4 * loops + pushes <= room, "stack-overflow", "the stack outgrows STACK_SIZE")?;
        require(
            !is_in_clause || !hits_push_bug(core.chip, loops, pushes),
            "push-bug",
            "ALU_PUSH_BEFORE fails at this depth: use PUSH, then ALU",
        )?;
        require(
            stack_elements(core.chip, loops, pushes) <= room,
            "llvm-stack-count",
            "the stack outgrows STACK_SIZE, counting its extra elements and whole rows",
        )
    }

    /// The lanes that neither a kill nor the innermost loop has taken out.
    fn running(&self) -> u64 {
        let waiting = self
            .stack
            .iter()
            .rev()
            .find_map(|entry| if let Entry::Loop { waiting, .. } = entry { Some(*waiting) } else { None });
        self.alive & !waiting.unwrap_or(0)
    }

    fn pop(&mut self, count: u8) -> Result<(), Fault> {
        for _ in 0..count {
            let Some(Entry::Push { saved }) = self.stack.pop() else {
                return require(false, "stack-balance", "there is no push to pop");
            };
            self.active = saved & self.running();
        }
        Ok(())
    }

    fn invert(&mut self) -> Result<(), Fault> {
        let Some(Entry::Push { saved }) = self.stack.last() else {
            return require(false, "stack-balance", "ELSE has no push");
        };
        self.active = saved & self.running() & !self.active;
        Ok(())
    }

    fn flow(&mut self, core: &mut Core, flow: &Flow) -> Result<(), Fault> {
        match flow.op {
            r600::PUSH => return self.push(core, Entry::Push { saved: self.active }, false),
            r600::POP => return self.pop(flow.pop_count),
            r600::JUMP | r600::ELSE => {
                if flow.op == r600::ELSE {
                    self.invert()?;
                }
                if self.active == 0 {
                    self.next = flow.address as usize;
                    return self.pop(flow.pop_count);
                }
            }
            r600::LOOP_START_DX10 if self.active == 0 => self.next = flow.address as usize,
            r600::LOOP_START_DX10 => {
                return self.push(core, Entry::Loop { entered: self.active, left: 0, waiting: 0 }, false);
            }
            r600::LOOP_BREAK | r600::LOOP_CONTINUE => {
                let active = std::mem::take(&mut self.active);
                if let Some(Entry::Loop { left, waiting, .. }) =
                    self.stack.iter_mut().rfind(|entry| matches!(entry, Entry::Loop { .. }))
                {
                    *waiting |= active;
                    *left |= if flow.op == r600::LOOP_BREAK { active } else { 0 };
                }
            }
            r600::LOOP_END => {
                let Some(Entry::Loop { entered, left, .. }) = self.stack.pop() else {
                    return require(false, "stack-balance", "a push is still open at the end of the loop");
                };
                self.active = entered & self.alive & !left;
                if self.active == 0 {
                    self.active = entered & self.alive;
                } else {
                    self.stack.push(Entry::Loop { entered, left, waiting: left });
                    self.next = flow.address as usize;
                }
            }
            r600::WAIT_ACK => core.in_flight.acknowledge(self.index),
            _ => {}
        }
        Ok(())
    }
}
