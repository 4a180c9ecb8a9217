//! Reads one instruction, as the printer writes it.
//!
//! The printer alone knows where each field stands in the text. So an instruction is first printed with a marker in each
//! field, and each operand goes to the field whose marker is in its place. The result must print as it was given, and
//! survive encoding, which refuses whatever does not fit its field.

use super::Field::*;
use super::codec::Decoder;
use super::print::{SELECTIONS, UNUSED};
use super::*;
use crate::spec::{Chip, Class, OpCode, unknown};
use crate::tables::{feature, gcn};
use hashbrown::HashMap;

const REGISTER_FIELDS: [Field; 10] = [Dst, FlagDst, Src0, Src1, Src2, Address, Base, ScalarOffset, Data0, Data1];
/// Between the VGPRs that mark them.
const MARKER_STEP: u16 = 16;
const NUMBER_MARKERS: [(Field, u32); 2] = [(Literal, 1), (Offset, 2)];
const BITS: [(&str, Field); 5] = [("offen", Offen), ("addr64", Addr64), ("glc", Glc), ("slc", Slc), ("clamp", Clamp)];
const LISTS: [(&str, Field); 4] = [("op_sel", OpSel), ("op_sel_hi", OpSelHi), ("neg_lo", Neg), ("neg_hi", Abs)];

pub struct Assembler<'c> {
    chip: &'c Chip,
    decoder: Decoder<'c>,
    /// An atomic has one name, whether or not it returns a value.
    by_mnemonic: HashMap<String, Vec<Instruction>>,
}

/// 3 for `.L3`.
pub fn label_number(word: &str) -> Option<u32> {
    word.strip_prefix(".L")?.parse().ok().filter(|&number| number < 1 << 24)
}

/// Splits at spaces and commas outside brackets.
fn words(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let separates = |c: char| {
        depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
        depth == 0 && (c == ',' || c.is_whitespace())
    };
    text.split(separates).filter(|word| !word.is_empty()).collect()
}

fn number(word: &str) -> Option<u32> {
    let digits = word.trim().trim_start_matches('-');
    let size = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u32::from_str_radix(hex, 16)).ok()?;
    Some(if word.starts_with('-') { size.wrapping_neg() } else { size })
}

/// What is between the brackets of `name(...)`.
fn arguments<'t>(word: &'t str, name: &str) -> Option<&'t str> {
    word.strip_prefix(name)?.strip_prefix('(')?.strip_suffix(')')
}

/// For comparing two spellings.
fn normalized(text: &str) -> Vec<String> {
    let word = |word: &str| number(word).map_or_else(|| word.replace(' ', ""), |number| number.to_string());
    words(text).into_iter().map(word).collect()
}

impl<'c> Assembler<'c> {
    pub fn new(chip: &'c Chip) -> Self {
        let mut by_mnemonic = HashMap::<String, Vec<Instruction>>::new();
        let plain =
            OpCode::all().flat_map(|op| encodings(op, chip).into_iter().map(move |one| Instruction::new(op, one)));
        for mut instruction in plain.chain([Instruction::scalar(gcn::FENCE)]) {
            for is_sdwa in
                [false, true].into_iter().take(1 + usize::from(instruction.is_short() && chip.has(feature::SDWA)))
            {
                instruction.is_sdwa = is_sdwa;
                by_mnemonic.entry_ref(words(&print(&instruction, chip, None))[0]).or_default().push(instruction);
            }
        }
        Assembler { chip, decoder: Decoder::new(chip), by_mnemonic }
    }

    /// A branch gets the number of its label in place of an offset.
    pub fn parse(&self, text: &str) -> Result<Instruction, String> {
        let words = words(text);
        let (&mnemonic, rest) = words.split_first().ok_or("expected an instruction")?;
        let known = || self.by_mnemonic.keys().map(String::as_str);
        let blanks = self.by_mnemonic.get(mnemonic).ok_or_else(|| unknown("instruction", mnemonic, known()))?;
        let read = |&blank: &Instruction| self.confirmed(self.filled(blank, rest)?, text);
        blanks[1..]
            .iter()
            .fold(read(&blanks[0]), |first, blank| first.or_else(|reason| read(blank).map_err(|_| reason)))
    }

    fn confirmed(&self, instruction: Instruction, text: &str) -> Result<Instruction, String> {
        let printed = print_with_label(&instruction, self.chip);
        if normalized(&printed) != normalized(text) {
            return Err(format!("this instruction takes other operands, as in `{printed}`"));
        }
        let mut bytes = Vec::new();
        instruction.encode(self.chip, &mut bytes);
        let is_same = |again: Instruction| again.op == instruction.op && print(&again, self.chip, None) == printed;
        let fits =
            instruction.op == gcn::FENCE || instruction.is_branch() || self.decoder.decode(&bytes).is_some_and(is_same);
        if fits { Ok(instruction) } else { Err(format!("{} cannot encode these operands", self.chip.name)) }
    }

    fn filled(&self, mut instruction: Instruction, given: &[&str]) -> Result<Instruction, String> {
        let misplaced = |word: &str| format!("'{word}' cannot stand there");
        if instruction.op == gcn::S_WAITCNT {
            return self
                .counts(given)
                .map(|counts| instruction.with(Offset, counts.encode()))
                .ok_or_else(|| "expected counts that the chip has, such as vmcnt(0) lgkmcnt(1)".to_owned());
        }
        instruction[IsImmediate] = (instruction.encoding == Encoding::Smem).into();
        if instruction.encoding == Encoding::Vop3p && instruction.row().operands[0].class != Class::Float {
            instruction[OpSelHi] = 7;
        }
        let operands = Vec::from_iter(given.iter().filter(|word| set_modifier(&mut instruction, word).is_none()));
        let mut marked =
            NUMBER_MARKERS.into_iter().fold(instruction, |marked, (field, marker)| marked.with(field, marker));
        for (field, marker) in REGISTER_FIELDS.into_iter().zip((FIRST_VGPR..).step_by(MARKER_STEP.into())) {
            marked[field] = if field == FlagDst && instruction.is_short() { 0 } else { marker.into() };
        }
        let pattern = print(&marked, self.chip, None);
        for (&&word, place) in operands.iter().zip(&words(&pattern)[1..]) {
            self.set_operand(&mut instruction, word, place).ok_or_else(|| misplaced(word))?;
        }
        Ok(instruction)
    }

    fn counts(&self, given: &[&str]) -> Option<Counts> {
        let mut counts = Counts::most(self.chip);
        for (name, count) in [("vmcnt", &mut counts.vm), ("expcnt", &mut counts.exp), ("lgkmcnt", &mut counts.lgkm)] {
            if let Some(digits) = given.iter().find_map(|word| arguments(word, name)) {
                *count = digits.parse().ok().filter(|wanted: &u8| *wanted <= *count)?;
            }
        }
        Some(counts)
    }

    /// `place` is what the instruction with markers has there.
    fn set_operand(&self, instruction: &mut Instruction, word: &str, place: &str) -> Option<()> {
        let marker = self.register(place).and_then(|code| code.checked_sub(FIRST_VGPR));
        match (marker.map(|marker| REGISTER_FIELDS[usize::from(marker / MARKER_STEP)]), number(place)) {
            _ if instruction.is_branch() => instruction[Offset] = label_number(word)?,
            _ if let Some(fields) = arguments(word, "hwreg") => {
                let &[Some(register), Some(first), Some(size @ 1..=32)] =
                    &Vec::from_iter(fields.split(',').map(number))[..]
                else {
                    return None;
                };
                instruction[Offset] = register & 63 | (first & 31) << 6 | (size - 1) << 11;
            }
            _ if let Some(names) = arguments(word, "gpr_idx") => {
                let bits = ["SRC0", "SRC1", "SRC2", "DST"].into_iter().zip(0..);
                instruction[Src1] = bits.map(|(name, bit)| u32::from(names.contains(name)) << bit).sum();
            }
            (Some(Base), _) if word == "off" => instruction[Base] = NO_BASE.into(),
            (Some(field), _) => self.set_source(instruction, field, word)?,
            (None, Some(_)) if instruction.encoding == Encoding::Smem => match number(word) {
                Some(offset @ 256..) if self.chip.has(feature::SMEM_LITERAL) => {
                    *instruction = instruction.with(IsImmediate, false).with(Offset, LITERAL).with(Literal, offset)
                }
                Some(offset) => instruction[Offset] = offset,
                None => *instruction = instruction.with(IsImmediate, false).with(Offset, self.register(word)?),
            },
            (None, Some(marker)) => {
                instruction[NUMBER_MARKERS.into_iter().find(|&(_, other)| other == marker)?.0] = number(word)?
            }
            (None, None) => {}
        }
        Some(())
    }

    fn set_source(&self, instruction: &mut Instruction, field: Field, mut word: &str) -> Option<()> {
        let bit = SOURCES.iter().position(|&source| source == field).map_or(0, |index| 1 << index);
        let negated = word.strip_prefix('-').filter(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()));
        let mut unwrap = |modifier: Field, inner: Option<_>, word: &mut _| {
            if let Some(inner) = inner {
                (*word, instruction[modifier]) = (inner, instruction[modifier] | bit);
            }
        };
        unwrap(Neg, negated.or(arguments(word, "neg")), &mut word);
        unwrap(Sext, arguments(word, "sext"), &mut word);
        unwrap(Abs, word.strip_prefix('|').and_then(|rest| rest.strip_suffix('|')), &mut word);
        let inline = match number(word) {
            Some(value) => inline_code(value.into(), 32, self.chip).filter(|_| !word.starts_with("0x")),
            None => {
                self.register(word).or_else(|| inline_code(word.parse::<f32>().ok()?.to_bits().into(), 32, self.chip))
            }
        };
        instruction[field] = inline.unwrap_or(LITERAL).into();
        if inline.is_none() {
            instruction[Literal] = number(word)?;
        }
        Some(())
    }

    /// The code of its first dword.
    fn register(&self, word: &str) -> Option<u16> {
        let (name, half) = word.strip_suffix("_hi").map_or((word.trim_end_matches("_lo"), 0), |name| (name, 1));
        #[rustfmt::skip]
        let named = [
            ("vcc", VCC), ("exec", EXEC), ("flat_scratch", flat_scratch(self.chip)), ("m0", M0), ("src_vccz", VCCZ),
            ("src_execz", EXECZ), ("src_scc", SCC), ("src_shared_base", SHARED_BASE), ("src_private_base", PRIVATE_BASE),
        ];
        if let Some((_, code)) = named.into_iter().find(|(other, _)| *other == name) {
            return Some(code + half);
        }
        let (bank, numbers) = word.split_at_checked(1)?;
        let first = u16::from(numbers.trim_start_matches('[').split(':').next()?.parse::<u8>().ok()?);
        [("s", first), ("v", FIRST_VGPR + first)].into_iter().find(|(other, _)| *other == bank).map(|(_, code)| code)
    }
}

/// Nothing if the word is no modifier.
fn set_modifier(instruction: &mut Instruction, word: &str) -> Option<()> {
    let (name, value) = word.split_once(':').unwrap_or((word, ""));
    let among = |table: &[(&str, Field)]| table.iter().find(|(other, _)| *other == name).map(|&(_, field)| field);
    let position = |names: &[&str]| names.iter().position(|other| *other == value).map(|index| index as u32);
    let (field, bits) = match name {
        _ if let Some(field) = among(&BITS) => (field, 1),
        _ if let Some(field) = among(&LISTS) => {
            let ones = Vec::from_iter(value.trim_matches(['[', ']']).split(',').take(4).map(|one| one.trim() == "1"));
            // VOP3's last is that of the result.
            let bit = |index: usize| {
                if instruction.encoding == Encoding::Vop3 && index + 1 == ones.len() { 3 } else { index }
            };
            let set = |all: u32, (index, &one): (usize, &bool)| all & !(1 << bit(index)) | u32::from(one) << bit(index);
            (field, ones.iter().enumerate().fold(instruction[field], set))
        }
        "offset" => (Offset, number(value)?),
        "offset0" => (Offset, instruction[Offset] | number(value)?),
        "offset1" => (Offset, instruction[Offset] | number(value)? << 8),
        "mul" => (Omod, 1 + position(&["2", "4"])?),
        "div" => (Omod, 3 + position(&["2"])?),
        "dst_sel" => (DstSel, position(&SELECTIONS)?),
        "dst_unused" => (DstUnused, position(&UNUSED)?),
        "src0_sel" => (Sel0, position(&SELECTIONS)?),
        "src1_sel" => (Sel1, position(&SELECTIONS)?),
        _ => return None,
    };
    instruction[field] = bits;
    Some(())
}
