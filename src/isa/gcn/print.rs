//! Assembly in LLVM's syntax, from which its assembler makes the same bytes.

use super::Field::*;
use super::names::*;
use super::*;
use crate::spec::{Chip, Class, Form, Trait};
use crate::tables::gcn;

pub(super) const SELECTIONS: [&str; 8] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD", "7"];
pub(super) const UNUSED: [&str; 4] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE", "3"];

struct Printer<'p> {
    instruction: &'p Instruction,
    chip: &'p Chip,
    /// Stands for the literal, or for a branch's target.
    symbol: Option<&'p str>,
}

pub fn print(instruction: &Instruction, chip: &Chip, symbol: Option<&str>) -> String {
    let printer = Printer { instruction, chip, symbol };
    let (operands, modifiers) =
        if instruction.is_memory() { printer.access() } else { (printer.operands(), printer.modifiers()) };
    let words = [printer.mnemonic(), operands.join(", ")].into_iter().chain(modifiers);
    Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ")
}

pub(super) fn mnemonic(instruction: &Instruction, chip: &Chip) -> String {
    Printer { instruction, chip, symbol: None }.mnemonic()
}

pub fn print_register(register: Operand, chip: &Chip) -> String {
    Printer { instruction: &Instruction::scalar(gcn::S_NOP), chip, symbol: None }.operand(register)
}

/// For a branch that has the number of a label in place of its offset.
pub fn print_with_label(instruction: &Instruction, chip: &Chip) -> String {
    print(instruction, chip, instruction.is_branch().then(|| format!(".L{}", instruction[Offset])).as_deref())
}

impl Printer<'_> {
    fn mnemonic(&self) -> String {
        let row = self.instruction.row();
        let has_two_forms = short_encoding(row, self.chip).is_some() && has_long_form(row, self.chip);
        let (prefix, suffix) = match self.instruction.encoding {
            Encoding::Mubuf => ("buffer_", ""),
            Encoding::Flat => ("flat_", ""),
            Encoding::Global => ("global_", ""),
            Encoding::Scratch => ("scratch_", ""),
            _ if self.instruction.is_sdwa => ("", "_sdwa"),
            _ if self.instruction.is_dpp => ("", "_dpp"),
            Encoding::Vop1 if row.results.is_empty() => ("", ""),
            _ if !has_two_forms => ("", ""),
            Encoding::Vop3 => ("", "_e64"),
            _ => ("", "_e32"),
        };
        let name = row.spelling(self.chip.generation);
        match name.strip_prefix("v_cmp") {
            Some(rest) => format!("v_cmp{}{rest}{suffix}", ["", "x", "s", "sx"][self.instruction[Variant] as usize]),
            None => format!("{prefix}{name}{suffix}"),
        }
    }

    fn operand(&self, Operand { code, dwords }: Operand) -> String {
        let range = |bank: &str, first: u16| match dwords {
            1 => format!("{bank}{first}"),
            _ => format!("{bank}[{first}:{}]", first + dwords - 1),
        };
        let pair =
            |name: &str| format!("{name}{}", if dwords > 1 { "" } else { ["_lo", "_hi"][usize::from(code % 2)] });
        match (code, inline_value(code, 64)) {
            (FIRST_VGPR.., _) => range("v", code - FIRST_VGPR),
            _ if code < self.chip.sgprs.into() => range("s", code),
            _ if let Some((name, _)) = register_pairs(self.chip).find(|&(_, own)| own == code & !1) => pair(name),
            _ if let Some((name, _)) = SINGLE_REGISTERS.into_iter().find(|&(_, own)| own == code) => name.to_owned(),
            (..M0, _) => range("ttmp", code.saturating_sub(first_trap_register(self.chip))),
            (LITERAL, _) => self.symbol.map_or_else(|| format!("{:#x}", self.instruction[Literal]), str::to_owned),
            (IMMEDIATE, _) => format!("{:#x}", self.instruction[Offset]),
            (..=208, Some(value)) => (value as i64).to_string(),
            (_, Some(value)) if dwords == 1 => format!("{:?}", f64::from_bits(value) as f32),
            (_, Some(value)) => format!("{:?}", f64::from_bits(value)),
            _ => format!("operand_{code}"),
        }
    }

    fn small_or_hex(&self, value: u32) -> String {
        if (-16..=64).contains(&(value as i32)) { (value as i32).to_string() } else { format!("{value:#x}") }
    }

    /// A literal is marked where an assembler would otherwise take an inline constant for it.
    fn source_operand(&self, source: Operand) -> String {
        let (row, literal) = (self.instruction.row(), self.instruction[Literal]);
        let port = self.instruction.sources().iter().position(|&own| own == source).map(|index| row.operands[index]);
        let Some(port) = port.filter(|port| source.code == LITERAL && self.symbol.is_none() && !port.immediate) else {
            return self.operand(source);
        };
        let is_double = number_width(&port) == 64 && port.class == Class::Float;
        let (value, bits) = (u64::from(literal) << if is_double { 32 } else { 0 }, number_width(&port));
        match value >> (bits - 1) < 2 && inline_code(value, bits, self.chip).is_some() {
            true => format!("lit({literal:#x})"),
            false => format!("{literal:#x}"),
        }
    }

    fn source(&self, index: usize, source: Operand) -> String {
        let has = |field: Field| self.instruction[field] >> index & 1 != 0 && !self.instruction.is_packed();
        let text = self.source_operand(source);
        let text = if has(Abs) { format!("|{text}|") } else { text };
        match (has(Neg), has(Sext)) {
            (true, _) if source.is_register() || has(Abs) => format!("-{text}"),
            (true, _) => format!("neg({text})"),
            (_, true) => format!("sext({text})"),
            _ => text,
        }
    }

    fn operands(&self) -> Vec<String> {
        let (instruction, row, immediate) = (self.instruction, self.instruction.row(), self.instruction[Offset]);
        let mut sources = instruction.sources();
        let register = || print_hardware_register(immediate, self.chip);
        match instruction.op {
            gcn::S_WAITCNT => return vec![self.counts()],
            gcn::S_GETREG_B32 => return vec![self.operand(instruction.operand(Dst, 1)), register()],
            gcn::S_SETREG_B32 => return vec![register(), self.operand(sources[0])],
            gcn::S_SETREG_IMM32_B32 => return vec![register(), self.small_or_hex(instruction[Literal])],
            gcn::S_SENDMSG | gcn::S_SENDMSGHALT => return vec![print_message(immediate, self.chip)],
            gcn::S_SET_GPR_IDX_ON => return vec![self.operand(sources[0]), print_indexed(instruction[Src1])],
            gcn::S_SET_GPR_IDX_MODE => return vec![print_indexed(immediate)],
            gcn::S_CALL_B64 | gcn::S_CBRANCH_I_FORK => {
                return vec![self.operand(instruction.operand(Dst, 2)), immediate.to_string()];
            }
            _ if instruction.is_branch() => {
                return vec![self.symbol.map_or(immediate.to_string(), str::to_owned)];
            }
            _ if row.form == Form::Sopp => return sources.iter().map(|_| self.small_or_hex(immediate)).collect(),
            _ if row.is(Trait::Tied) && row.form.is_salu() => _ = sources.remove(0),
            _ if row.is(Trait::Tied) || row.is(Trait::SavesExec) || sources.len() == 4 => _ = sources.pop(),
            _ => {}
        }
        sources.retain(|source| {
            source.code != SCC || source.dwords == 1 && row.operands.iter().all(|port| port.width.fixed() != 1)
        });
        let results =
            [instruction.result(), instruction.flag()].into_iter().flatten().filter(|result| result.code != SCC);
        let sources = sources.into_iter().enumerate().map(|(index, source)| self.source(index, source));
        results.map(|result| self.operand(result)).chain(sources).collect()
    }

    fn counts(&self) -> String {
        let (counts, most) = (Counts::decode(self.instruction[Offset]), Counts::most(self.chip));
        let all =
            [("vmcnt", counts.vm, most.vm), ("expcnt", counts.exp, most.exp), ("lgkmcnt", counts.lgkm, most.lgkm)];
        let shown = all.into_iter().filter(|(_, count, limit)| count < limit || counts == most);
        Vec::from_iter(shown.map(|(name, count, _)| format!("{name}({count})"))).join(" ")
    }

    fn modifiers(&self) -> Vec<String> {
        let (instruction, count) = (self.instruction, self.instruction.row().operands.len());
        let list = |name: &str, field: Field, default: u32, bits: &[usize]| {
            let differs = bits.iter().any(|bit| instruction[field] >> bit & 1 != default);
            let values = Vec::from_iter(bits.iter().map(|bit| (instruction[field] >> bit & 1).to_string()));
            if differs { format!("{name}:[{}]", values.join(",")) } else { String::new() }
        };
        let sources = &[0, 1, 2][..count.min(3)];
        let mut words = match instruction.encoding {
            Encoding::Vop3p => {
                vec![
                    list("op_sel", OpSel, 0, sources),
                    list("op_sel_hi", OpSelHi, self.instruction.is_packed().into(), sources),
                ]
            }
            _ => vec![list("op_sel", OpSel, 0, &[sources, &[3]].concat())],
        };
        if self.instruction.is_packed() {
            words.extend([list("neg_lo", Neg, 0, sources), list("neg_hi", Abs, 0, sources)]);
        }
        words.push(["", "clamp"][instruction[Clamp] as usize].to_owned());
        words.push(["", "mul:2", "mul:4", "div:2"][instruction[Omod] as usize].to_owned());
        if instruction.is_dpp {
            let control = instruction[Dpp];
            words.push(print_dpp_pattern(control & 0x1ff).unwrap_or_else(|| format!("dpp:{:#x}", control & 0x1ff)));
            words.push(format!("row_mask:{:#x} bank_mask:{:#x}", control >> 20, control >> 16 & 15));
            words.extend((control & BOUND_CTRL != 0).then(|| "bound_ctrl:1".to_owned()));
        }
        if instruction.is_sdwa {
            if instruction.encoding != Encoding::Vopc {
                let (selection, unused) =
                    (SELECTIONS[instruction[DstSel] as usize], UNUSED[instruction[DstUnused] as usize]);
                words.push(format!("dst_sel:{selection} dst_unused:{unused}"));
            }
            let selections = [Sel0, Sel1].into_iter().take(count).enumerate();
            words.extend(
                selections.map(|(index, field)| format!("src{index}_sel:{}", SELECTIONS[instruction[field] as usize])),
            );
        }
        words
    }

    /// The operands of a memory instruction, and its modifiers.
    fn access(&self) -> (Vec<String>, Vec<String>) {
        let (instruction, offset) = (self.instruction, self.instruction[Offset]);
        let [vector, base, scalar] = instruction.address().map(|part| part.map(|part| self.operand(part)));
        let result = instruction.result().map(|result| self.operand(result));
        let data = instruction
            .data()
            .into_iter()
            .filter(|_| !instruction.row().is(Trait::Tied))
            .map(|data| self.operand(data));
        let (data, off) = (Vec::from_iter(data), || Some("off".to_owned()));
        let named =
            |name: &str, value: u32| if value == 0 { String::new() } else { format!("{name}:{}", value as i32) };
        let bit = |name: &str, field: Field| if instruction[field] == 0 { String::new() } else { name.to_owned() };
        let mut offsets = vec![named("offset", offset)];
        let operands: Vec<Option<String>> = match instruction.encoding {
            Encoding::Smem => {
                let number =
                    format!("{}{:#x}", if (offset as i32) < 0 { "-" } else { "" }, (offset as i32).unsigned_abs());
                offsets[0] = if instruction[HasScalarOffset] == 0 { String::new() } else { format!("offset:{number}") };
                let offset = base.as_ref().map(|_| scalar.unwrap_or(number));
                vec![data.first().cloned().or(result), base, offset]
            }
            Encoding::Mubuf => vec![data.first().cloned().or(result), vector.or_else(off), base, scalar],
            Encoding::Global | Encoding::Scratch => {
                vec![result, vector.or_else(off), data.first().cloned(), base.or_else(off)]
            }
            _ => [result, vector].into_iter().chain(data.into_iter().map(Some)).collect(),
        };
        if instruction.row().operands.last().is_some_and(|port| port.name == "second") {
            offsets = vec![named("offset0", offset & 255), named("offset1", offset >> 8)];
        } else if instruction.op == gcn::DS_SWIZZLE_B32 && offset != 0 {
            offsets = vec![format!("offset:{}", print_swizzle(offset))];
        }
        let before = [bit("idxen", Idxen), bit("offen", Offen), bit("addr64", Addr64)];
        let after = [bit("glc", Glc), bit("slc", Slc), bit("lds", Lds), bit("gds", Gds)];
        (operands.into_iter().flatten().collect(), before.into_iter().chain(offsets).chain(after).collect())
    }
}
