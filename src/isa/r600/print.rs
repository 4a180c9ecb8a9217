//! Assembly: the control flow in order, with each clause under its instruction and a line for each slot.

use super::*;
use crate::abi::shader::Linkage;
use crate::ir::SLOT_NAMES;
use crate::object::r600::Object;
use crate::spec::{Chip, Class, Form, Generation, Storage};
use crate::syntax::symbol;
use crate::tables::r600;

const CHANNELS: [char; 8] = ['X', 'Y', 'Z', 'W', '0', '1', '?', '_'];

pub fn disassemble(object: &Object) -> Result<String, String> {
    let mut lines = vec![format!(".chip {}", object.chip.name)];
    let first_kernel = object.kernels.first().map_or(0, |kernel| kernel.code.start);
    let tables = &object.text[..first_kernel];
    let rows = tables.chunks(32).enumerate().filter(|(_, row)| row.iter().any(|&byte| byte != 0));
    lines.extend(rows.map(|(index, row)| {
        let dwords: String =
            row.as_chunks().0.iter().map(|&dword| format!(" {:#010x}", u32::from_le_bytes(dword))).collect();
        format!(".table {}:{dwords}", 32 * index)
    }));
    for kernel in &object.kernels {
        let (name, r) = (symbol(&kernel.name), kernel.resources);
        let program = Program::decode(&object.text[kernel.code.clone()], object.chip)
            .map_err(|reason| format!("{name}: {reason}"))?;
        let sizes = format!(
            "registers={} stack={} lds_dwords={} scratch_dwords={}",
            r.registers, r.stack_size, r.lds_dwords, r.scratch_dwords
        );
        let kind = r.linkage.map_or("kernel", |linkage| linkage.stage.name());
        let masks: String =
            r.linkage.iter().flat_map(Linkage::masks).map(|(key, mask)| format!(" {}={mask:#x}", key.name())).collect();
        lines.push(format!(
            "\n.{kind} {name} {sizes}{masks}{}{}",
            flag(r.dx10_clamp, "dx10_clamp"),
            flag(r.kills, "kills")
        ));
        for (at, cf) in program.cf.iter().enumerate() {
            lines.push(format!("{at:>4}  {}", cf.describe()));
            match cf {
                Cf::Alu(clause) => {
                    lines.extend(clause.groups.iter().flat_map(|group| group_lines(group, clause, object.chip)))
                }
                Cf::Flow(flow) => {
                    lines.extend(flow.fetches.iter().map(|fetch| format!("        {}", fetch.describe())))
                }
                Cf::Write(_) | Cf::Export(_) => {}
            }
        }
    }
    Ok(lines.join("\n") + "\n")
}

fn flag(is_set: bool, name: &str) -> String {
    if is_set { format!(" {name}") } else { String::new() }
}

/// A bracket in the margin joins the slots of a group.
fn group_lines(group: &Group, clause: &AluClause, chip: &Chip) -> Vec<String> {
    let line = |(index, (slot, alu)): (usize, (usize, &Alu))| {
        let (open, close) = (if index == 0 { '{' } else { ' ' }, if index + 1 == group.ops.len() { " }" } else { "" });
        format!("      {open} {}: {}{close}", SLOT_NAMES[slot], alu.describe(slot, group, clause))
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
            _ if let Some(parameter) = self.parameter() => format!("PARAM{parameter}.{channel}"),
            select::LITERAL => match group.literals.get(self.channel as usize).copied().unwrap_or(0) {
                bits if class == Class::Float && f32::from_bits(bits).is_normal() => {
                    format!("{:?}", f32::from_bits(bits))
                }
                bits if (bits as i32).unsigned_abs() < 4096 => (bits as i32).to_string(),
                bits => format!("{bits:#x}"),
            },
            select::PREVIOUS_VECTOR => format!("PV.{channel}"),
            select::PREVIOUS_SCALAR => "PS".to_owned(),
            select::LDS_QUEUE_POP => "OQAP".to_owned(),
            select::WAVE_ID => "HW_WAVE_ID".to_owned(),
            select::ENGINE_ID => "SE_ID".to_owned(),
            other => self.inline_constant().map_or(format!("SEL{other}"), |(_, name)| name.to_owned()),
        };
        let name = if self.abs { format!("|{name}|") } else { name };
        if self.neg { format!("-{name}") } else { name }
    }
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
        let cycles = if slot == TRANS { &TRANS_CYCLES[..] } else { &VECTOR_CYCLES[..] }.get(self.swizzle as usize);
        let swizzle = cycles
            .map_or("?".to_owned(), |[a, b, c]| format!("{}_{a}{b}{c}", if slot == TRANS { "SCL" } else { "VEC" }));
        let flags = [
            (self.clamp, "CLAMP"),
            (self.output_modifier != 0, ["", "MUL2", "MUL4", "DIV2"][self.output_modifier as usize]),
            (self.updates_mask, "UPDATE_EXEC"),
            (self.updates_predicate, "UPDATE_PRED"),
            (self.predicate != 0, ["", "PRED_RESERVED", "PRED_ZERO", "PRED_ONE"][self.predicate as usize]),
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
                let kind = ["PIXEL", "POS", "PARAM", "RESERVED"][export.kind as usize];
                let burst = flag(export.burst != 0, &format!("BURST:{}", export.burst + 1));
                format!(" {kind} {}, {}{burst}", export.base, swizzled(export.register, export.selects))
            }
            Cf::Write(write) => {
                let channel =
                    |channel: usize| CHANNELS[if write.channel_mask >> channel & 1 != 0 { channel } else { 7 }];
                let data = format!("T{}.{}", write.data, (0..4).map(channel).collect::<String>());
                let index = if write.indexed { format!(", T{}.X", write.index) } else { String::new() };
                let name = write.op.row().mnemonic().trim_start_matches("RAT_").trim_end_matches(['2', '4']);
                let is_rat = write.op.row().form == Form::Rat;
                format!(
                    "{} {data}{index}, {}{}{}",
                    flag(is_rat, name),
                    if is_rat { "#" } else { "" },
                    write.base,
                    flag(write.acknowledged, if write.op.row().results.is_empty() || is_rat { "ACK" } else { "READ" })
                )
            }
            Cf::Flow(Flow {
                op: r600::TEX | r600::VTX | r600::WAIT_ACK | r600::CALL_FS | r600::CF_NOP | r600::CF_END,
                ..
            }) => String::new(),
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
