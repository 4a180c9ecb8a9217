//! Assembly: the control flow in order, with each clause under its instruction and a line for each slot.

use super::*;
use crate::ir::SLOT_NAMES;
use crate::spec::{Chip, Class, Form, Generation, OpCode, Storage};
use crate::tables::r600;
use std::ops::Range;

pub(super) const CHANNELS: [char; 8] = ['X', 'Y', 'Z', 'W', '0', '1', '?', '_'];
pub(super) const EXPORT_KINDS: [&str; 4] = ["PIXEL", "POS", "PARAM", "RESERVED"];
pub(super) const OUTPUT_MODIFIERS: [&str; 4] = ["", "MUL2", "MUL4", "DIV2"];
pub(super) const PREDICATES: [&str; 4] = ["", "PRED_RESERVED", "PRED_ZERO", "PRED_ONE"];
pub(super) const SELECTORS: [(u16, &str); 4] = [
    (select::PREVIOUS_SCALAR, "PS"),
    (select::LDS_QUEUE_POP, "OQAP"),
    (select::WAVE_ID, "HW_WAVE_ID"),
    (select::ENGINE_ID, "SE_ID"),
];

impl Program {
    /// A line for each instruction, with the 64-bit words that encode it. A group's literals go with its last.
    pub fn lines(&self, chip: &Chip) -> Vec<(String, Range<usize>)> {
        let mut lines = Vec::new();
        for (at, cf) in self.cf.iter().enumerate() {
            lines.push((format!("{at:>4}  {}", cf.describe()), at..at + 1));
            let (address, inner): (u32, Vec<(String, usize)>) = match cf {
                Cf::Alu(clause) => {
                    (clause.address, clause.groups.iter().flat_map(|group| group_lines(group, clause, chip)).collect())
                }
                Cf::Flow(flow) => (
                    flow.address,
                    flow.fetches.iter().map(|fetch| (format!("        {}", fetch.describe()), 2)).collect(),
                ),
                Cf::Write(_) | Cf::Export(_) => continue,
            };
            let mut next = address as usize;
            for (text, words) in inner {
                lines.push((text, next..next + words));
                next += words;
            }
        }
        lines
    }
}

pub(super) fn swizzle_names(slot: usize) -> impl Iterator<Item = String> {
    let (prefix, table) = if slot == TRANS { ("SCL", &TRANS_CYCLES[..]) } else { ("VEC", &VECTOR_CYCLES[..]) };
    table.iter().map(move |[a, b, c]| format!("{prefix}_{a}{b}{c}"))
}

/// The selector that a number stands for, if it is no literal, and whether that is negated.
pub(super) fn inline_named(number: &str) -> Option<(u16, bool)> {
    let find = |wanted: &str| select::INLINE.iter().find(|(.., name)| *name == wanted).map(|&(select, ..)| select);
    find(number).map(|select| (select, false)).or_else(|| Some((find(number.strip_prefix('-')?)?, true)))
}

pub(super) fn rat_name(op: OpCode) -> &'static str {
    op.row().mnemonic().trim_start_matches("RAT_").trim_end_matches(['2', '4'])
}

pub(super) fn has_target(op: OpCode) -> bool {
    !matches!(op, r600::TEX | r600::VTX | r600::WAIT_ACK | r600::CALL_FS | r600::CF_NOP | r600::CF_END)
}

fn flag(is_set: bool, name: &str) -> String {
    if is_set { format!(" {name}") } else { String::new() }
}

/// A bracket in the margin joins the slots of a group.
fn group_lines(group: &Group, clause: &AluClause, chip: &Chip) -> Vec<(String, usize)> {
    let line = |(index, (slot, alu)): (usize, (usize, &Alu))| {
        let open = if index == 0 { '{' } else { ' ' };
        let (close, words) = if index + 1 == group.ops.len() { (" }", 1 + group.literals.len() / 2) } else { ("", 1) };
        (format!("      {open} {}: {}{close}", SLOT_NAMES[slot], alu.describe(slot, group, clause)), words)
    };
    group.slots(chip).enumerate().map(line).collect()
}

fn register(number: u16, is_relative: bool, channel: u8) -> String {
    match is_relative {
        true => format!("T[{number}+AR].{}", CHANNELS[channel as usize]),
        false => format!("T{number}.{}", CHANNELS[channel as usize]),
    }
}

fn swizzled(register: u8, selects: [u8; 4]) -> String {
    format!("T{register}.{}", String::from_iter(selects.map(|select| CHANNELS[select as usize])))
}

impl Source {
    fn describe(self, class: Class, group: &Group, clause: &AluClause) -> String {
        let channel = CHANNELS[self.channel as usize];
        let name = match self.select {
            _ if self.is_register() => register(self.select, self.relative, self.channel),
            _ if self.is_kcache() => {
                let (set, index) = ((self.select - select::KCACHE) / 32, self.select % 32);
                let lock = clause.locks[set as usize];
                format!("KC{}[{}].{channel}", lock.buffer, 16 * u16::from(lock.first_line) + index)
            }
            _ if let Some(register) = self.constant_register() => {
                format!("C[{register}{}].{channel}", if self.relative { "+AR" } else { "" })
            }
            _ if let Some(parameter) = self.parameter() => format!("PARAM{parameter}.{channel}"),
            select::LITERAL => literal(group.literals.get(self.channel as usize).copied().unwrap_or(0), class),
            select::PREVIOUS_VECTOR => format!("PV.{channel}"),
            _ if let Some((_, name)) = self.inline_constant() => name.to_owned(),
            other => SELECTORS
                .iter()
                .find(|(select, _)| *select == other)
                .map_or(format!("SEL{other}"), |(_, name)| (*name).to_owned()),
        };
        let is_number = self.select == select::LITERAL || self.inline_constant().is_some();
        match (self.neg, self.abs) {
            (false, false) => name,
            (false, true) => format!("|{name}|"),
            (true, true) => format!("-|{name}|"),
            // A minus sign alone would make it another number.
            (true, false) if is_number && (self.select == select::LITERAL || name.ends_with('1')) => {
                format!("-({name})")
            }
            (true, false) => format!("-{name}"),
        }
    }
}

fn literal(bits: u32, class: Class) -> String {
    let decimal = match f32::from_bits(bits) {
        float if class == Class::Float && float.is_normal() => Some(format!("{float:?}")),
        _ => ((bits as i32).unsigned_abs() < 4096).then(|| (bits as i32).to_string()),
    };
    decimal.filter(|decimal| inline_named(decimal).is_none()).unwrap_or_else(|| format!("{bits:#x}"))
}

impl Alu {
    pub(super) fn describe(&self, slot: usize, group: &Group, clause: &AluClause) -> String {
        let row = self.op.row();
        let destination = match row.storage {
            _ if self.writes => Some(register(self.register.into(), self.relative, self.channel)),
            Storage::LdsQueue => Some("OQA".to_owned()),
            Storage::AddressRegister => Some("AR".to_owned()),
            _ => (!row.results.is_empty()).then(|| format!("_.{}", CHANNELS[self.channel as usize])),
        };
        let sources = self
            .operands()
            .iter()
            .zip(row.operands.iter())
            .map(|(source, port)| source.describe(port.class, group, clause));
        let swizzle = swizzle_names(slot).nth(self.swizzle.into()).unwrap_or("?".to_owned());
        let flags = [
            (self.clamp, "CLAMP"),
            (self.output_modifier != 0, OUTPUT_MODIFIERS[self.output_modifier as usize]),
            (self.updates_mask, "UPDATE_EXEC"),
            (self.updates_predicate, "UPDATE_PRED"),
            (self.predicate != 0, PREDICATES[self.predicate as usize]),
            (self.swizzle != 0, &swizzle),
        ];
        let operands = Vec::from_iter(destination.into_iter().chain(sources)).join(", ");
        let flags: String = flags.into_iter().map(|(is_set, name)| flag(is_set, name)).collect();
        format!("{} {operands}{flags}", row.spelling(Generation::R600)).trim_end().to_owned()
    }
}

impl Fetch {
    pub(crate) fn describe(&self) -> String {
        let start = format!("{} {}", self.op.row().mnemonic(), swizzled(self.register, self.selects));
        let address = register(self.source.into(), false, self.source_channel);
        match self.op {
            _ if self.op.row().form == Form::Texture => {
                let Sampling { selects, sampler, offsets, normalized, modifier } = self.sampling;
                let types: String = (0..4).map(|axis| if normalized >> axis & 1 != 0 { 'N' } else { 'U' }).collect();
                let [x, y, z] = self.sampling.half_texels().map(|halves| halves as f32 / 2.0);
                let flags = flag(offsets != 0, &format!("OFFSET:{x}:{y}:{z}"))
                    + &flag(modifier != 0, &format!("MOD:{modifier}"));
                format!("{start}, {}, #{}, #{sampler} CT:{types}{flags}", swizzled(self.source, selects), self.buffer)
            }
            r600::READ_SCRATCH_AT => format!("{start}, {}", self.offset),
            r600::READ_SCRATCH => format!("{start}, {address}, {}", self.offset),
            _ => format!("{start}, {address}, {}, #{}", self.offset, self.buffer),
        }
    }
}

impl Cf {
    pub(crate) fn describe(&self) -> String {
        let operands = match self {
            Cf::Alu(clause) => {
                let locks = clause.locks.iter().filter(|lock| lock.lines != 0).map(|lock| {
                    let first = 16 * u32::from(lock.first_line);
                    format!(" KC{}[{first}-{}]", lock.buffer, first + 16 * u32::from(lock.lines) - 1)
                });
                locks.collect()
            }
            Cf::Export(export) => {
                let kind = EXPORT_KINDS[export.kind as usize];
                let burst = flag(export.burst != 0, &format!("BURST:{}", export.burst + 1));
                format!(" {kind} {}, {}{burst}", export.base, swizzled(export.register, export.selects))
            }
            Cf::Write(write) => {
                let channel =
                    |channel: usize| CHANNELS[if write.channel_mask >> channel & 1 != 0 { channel } else { 7 }];
                let data = format!("T{}.{}", write.data, (0..4).map(channel).collect::<String>());
                let index = if write.indexed { format!(", T{}.X", write.index) } else { String::new() };
                let name = rat_name(write.op);
                let is_rat = write.op.row().form == Form::Rat;
                format!(
                    "{} {data}{index}, {}{}{}",
                    flag(is_rat, name),
                    if is_rat { "#" } else { "" },
                    write.base,
                    flag(write.acknowledged, if write.op.row().results.is_empty() || is_rat { "ACK" } else { "READ" })
                )
            }
            Cf::Flow(flow) if !has_target(flow.op) => String::new(),
            Cf::Flow(flow) => {
                format!(" @{}{}", flow.address, flag(flow.pop_count != 0, &format!("POP:{}", flow.pop_count)))
            }
        };
        format!(
            "{}{operands}{}",
            self.op().row().mnemonic(),
            flag(self.ends_program() && self.op() != r600::CF_END, "END_OF_PROGRAM")
        )
    }
}
