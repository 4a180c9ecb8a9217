//! Assembly in LLVM's syntax, from which its assembler makes the same bytes.

use super::Field::*;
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
            _ if self.instruction.is_sdwa => ("", "_sdwa"),
            _ if !has_two_forms => ("", ""),
            Encoding::Vop3 => ("", "_e64"),
            _ => ("", "_e32"),
        };
        format!("{prefix}{}{suffix}", row.spelling(self.chip.generation))
    }

    fn operand(&self, Operand { code, dwords }: Operand) -> String {
        let range = |bank: char, first: u16| match dwords {
            1 => format!("{bank}{first}"),
            _ => format!("{bank}[{first}:{}]", first + dwords - 1),
        };
        let pair =
            |name: &str| format!("{name}{}", if dwords > 1 { "" } else { ["_lo", "_hi"][usize::from(code % 2)] });
        match (code, inline_value(code, 64)) {
            (FIRST_VGPR.., _) => range('v', code - FIRST_VGPR),
            _ if code < self.chip.sgprs.into() => range('s', code),
            _ if code & !1 == flat_scratch(self.chip) => pair("flat_scratch"),
            _ if code & !1 == VCC => pair("vcc"),
            _ if code & !1 == EXEC => pair("exec"),
            (M0, _) => "m0".to_owned(),
            (SHARED_BASE, _) => "src_shared_base".to_owned(),
            (PRIVATE_BASE, _) => "src_private_base".to_owned(),
            (VCCZ..=SCC, _) => ["src_vccz", "src_execz", "src_scc"][usize::from(code - VCCZ)].to_owned(),
            (LITERAL, _) => self.symbol.map_or_else(|| format!("{:#x}", self.instruction[Literal]), str::to_owned),
            (IMMEDIATE, _) => format!("{:#x}", self.instruction[Offset]),
            (..=208, Some(value)) => (value as i64).to_string(),
            (_, Some(value)) if dwords == 1 => format!("{:?}", f64::from_bits(value) as f32),
            (_, Some(value)) => format!("{:?}", f64::from_bits(value)),
            _ => format!("operand_{code}"),
        }
    }

    fn is_packed(&self) -> bool {
        self.instruction.row().form == Form::Packed && self.instruction.row().operands[0].class != Class::Float
    }

    fn source(&self, index: usize, source: Operand) -> String {
        let has = |field: Field| self.instruction[field] >> index & 1 != 0 && !self.is_packed();
        let text = if has(Abs) { format!("|{}|", self.operand(source)) } else { self.operand(source) };
        match (has(Neg), has(Sext)) {
            (true, _) if source.is_register() => format!("-{text}"),
            (true, _) => format!("neg({text})"),
            (_, true) => format!("sext({text})"),
            _ => text,
        }
    }

    fn operands(&self) -> Vec<String> {
        let (instruction, row, immediate) = (self.instruction, self.instruction.row(), self.instruction[Offset]);
        let mut sources = instruction.sources();
        let register = format!("hwreg({}, {}, {})", immediate & 63, immediate >> 6 & 31, (immediate >> 11) + 1);
        match instruction.op {
            gcn::S_WAITCNT => return vec![self.counts()],
            gcn::S_GETREG_B32 => return vec![self.operand(instruction.operand(Dst, 1)), register],
            gcn::S_SETREG_B32 => return vec![register, self.operand(sources[0])],
            gcn::S_SETREG_IMM32_B32 => return vec![register, self.operand(sources[1])],
            gcn::S_SET_GPR_IDX_ON => {
                let names = ["SRC0", "SRC1", "SRC2", "DST"].into_iter().enumerate();
                let indexed = names.filter(|(bit, _)| instruction[Src1] >> bit & 1 != 0).map(|(_, name)| name);
                return vec![self.operand(sources[0]), format!("gpr_idx({})", Vec::from_iter(indexed).join(","))];
            }
            _ if instruction.is_branch() => {
                return vec![self.symbol.map_or((immediate as i16).to_string(), str::to_owned)];
            }
            _ if row.form == Form::Sopp => return sources.iter().map(|_| immediate.to_string()).collect(),
            _ if row.is(Trait::Tied) && row.form.is_salu() => _ = sources.remove(0),
            _ if row.is(Trait::Tied) || row.is(Trait::SavesExec) || sources.len() == 4 => _ = sources.pop(),
            _ => {}
        }
        sources.retain(|source| {
            source.code != SCC || source.dwords == 1 && row.operands.iter().all(|port| port.width.resolve([0, 0]) != 1)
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
                vec![list("op_sel", OpSel, 0, sources), list("op_sel_hi", OpSelHi, self.is_packed().into(), sources)]
            }
            _ => vec![list("op_sel", OpSel, 0, &[sources, &[3]].concat())],
        };
        if self.is_packed() {
            words.extend([list("neg_lo", Neg, 0, sources), list("neg_hi", Abs, 0, sources)]);
        }
        words.push(["", "clamp"][instruction[Clamp] as usize].to_owned());
        words.push(["", "mul:2", "mul:4", "div:2"][instruction[Omod] as usize].to_owned());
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
        let mut modifiers =
            vec![bit("offen", Offen), bit("addr64", Addr64), named("offset", offset), bit("glc", Glc), bit("slc", Slc)];
        let operands: Vec<Option<String>> = match instruction.encoding {
            Encoding::Smem => {
                let number =
                    format!("{}{:#x}", if (offset as i32) < 0 { "-" } else { "" }, (offset as i32).unsigned_abs());
                modifiers[2] =
                    if instruction[HasScalarOffset] == 0 { String::new() } else { format!("offset:{number}") };
                vec![result, base, scalar.or(Some(number))]
            }
            Encoding::Mubuf => vec![data.first().cloned().or(result), vector.or_else(off), base, scalar],
            Encoding::Global => vec![result, vector, data.first().cloned(), base.or_else(off)],
            _ => [result, vector].into_iter().chain(data.into_iter().map(Some)).collect(),
        };
        if instruction.row().operands.last().is_some_and(|port| port.name == "second") {
            modifiers = vec![named("offset0", offset & 255), named("offset1", offset >> 8)];
        }
        (operands.into_iter().flatten().collect(), modifiers)
    }
}
