//! Reads one instruction in LLVM's syntax.
//!
//! The printer alone knows where each field stands in the text. So an instruction is first printed with a marker in each
//! field, and each operand goes to the field whose marker is in its place. The result must print with the operands that
//! were given, and survive encoding, which refuses whatever does not fit its field. A name without a suffix gets the
//! first encoding that does so.

use super::Field::*;
use super::codec::Decoder;
use super::names::{SINGLE_REGISTERS, dpp_pattern, first_trap_register, immediate, register_pairs};
use super::print::{SELECTIONS, UNUSED, mnemonic};
use super::*;
use crate::spec::{Chip, Class, Dialect, OpCode, Port, Trait, mask, unknown};
use crate::tables::{feature, gcn};
use half::f16;
use hashbrown::HashMap;
use std::cell::RefCell;
use std::rc::Rc;

const REGISTER_FIELDS: [Field; 10] = [Dst, FlagDst, Src0, Src1, Src2, Address, Base, ScalarOffset, Data0, Data1];
/// Between the VGPRs that mark them.
const MARKER_STEP: u16 = 16;
const NUMBER_MARKERS: [(Field, u32); 2] = [(Literal, 1), (Offset, 2)];
#[rustfmt::skip]
const BITS: [(&str, Field); 8] = [
    ("offen", Offen), ("idxen", Idxen), ("addr64", Addr64), ("glc", Glc), ("slc", Slc), ("gds", Gds), ("lds", Lds),
    ("clamp", Clamp),
];
const LISTS: [(&str, Field); 4] = [("op_sel", OpSel), ("op_sel_hi", OpSelHi), ("neg_lo", Neg), ("neg_hi", Abs)];
const SUFFIXES: [&str; 4] = ["_e32", "_e64", "_sdwa", "_dpp"];
const WHOLE_DWORD: u32 = 6;
const PRESERVE: u32 = 2;

pub struct Assembler<'c> {
    chip: &'c Chip,
    decoder: Decoder<'c>,
    /// The names that have been met. An atomic has one, whether or not it returns a value.
    by_mnemonic: RefCell<HashMap<String, Rc<[Instruction]>>>,
    /// A hexadecimal number is a literal even where an inline constant would do, as in the lines of the IR.
    pub keeps_literals: bool,
}

/// 3 for `.L3`.
pub fn label_number(word: &str) -> Option<u32> {
    word.strip_prefix(".L")?.parse().ok().filter(|&number| number < 1 << 24)
}

/// Splits at spaces, commas and `&` outside brackets.
fn words(text: &str) -> Vec<&str> {
    let (mut depth, mut last) = (0, ' ');
    let separates = |c: char| {
        depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
        let follows_colon = last == ':';
        last = if c.is_whitespace() { last } else { c };
        depth == 0 && (",&".contains(c) || c.is_whitespace() && !follows_colon)
    };
    text.split(separates).filter(|word| !word.is_empty()).collect()
}

pub fn integer(word: &str) -> Option<i128> {
    let word = word.trim().to_ascii_lowercase();
    let (sign, digits) = word.strip_prefix('-').map_or((1, &word[..]), |digits| (-1, digits));
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x', ..] => (16, &digits[2..]),
        [b'0', b'b', ..] => (2, &digits[2..]),
        [b'0', _, ..] => (8, digits),
        _ => (10, digits),
    };
    Some(sign * i128::from(u64::from_str_radix(digits, radix).ok()?))
}

/// The low bits of a value that fits in so many, with or without a sign.
fn narrowed(value: i128, bits: u8) -> Option<u64> {
    (-1 << (bits - 1)..1 << bits).contains(&value).then_some((value as u128 & mask(bits)) as u64)
}

pub fn number(word: &str) -> Option<u32> {
    narrowed(integer(word)?, 32).map(|value| value as u32)
}

/// What is between the brackets of `name(...)`.
pub(super) fn arguments<'t>(word: &'t str, name: &str) -> Option<&'t str> {
    word.strip_prefix(name)?.strip_prefix('(')?.strip_suffix(')').map(str::trim)
}

/// An operand without its modifiers, and which of them it has.
fn unwrapped(mut word: &str) -> (&str, Vec<Field>) {
    let negated = word.strip_prefix('-').filter(|rest| !rest.starts_with(|c: char| c.is_ascii_digit() || c == '.'));
    let mut modifiers = Vec::new();
    for modifier in [Neg, Sext, Abs] {
        let inner = match modifier {
            Neg => negated.or(arguments(word, "neg")),
            Sext => arguments(word, "sext"),
            _ => word.strip_prefix('|').and_then(|rest| rest.strip_suffix('|')).or(arguments(word, "abs")),
        };
        modifiers.extend(inner.map(|_| modifier));
        word = inner.unwrap_or(word);
    }
    (word, modifiers)
}

/// An instruction in each form that has a name of its own, with what its modifiers are when none is written.
pub(crate) fn blanks(op: OpCode, chip: &Chip) -> Vec<Instruction> {
    let (row, mut all) = (op.row(), Vec::new());
    for &(variant, _) in variants(row, chip) {
        let first = all.len();
        for encoding in encodings(op, chip) {
            let blank = Instruction::new(op, encoding).with(Variant, variant);
            let blank = blank.with(OpSelHi, if blank.is_packed() { 7u32 } else { 0 });
            all.push(blank.with(IsImmediate, encoding == Encoding::Smem && !row.operands.is_empty()));
        }
        let Some(&short) = all.get(first).filter(|short| short.is_short() && takes_second_dword(row)) else { continue };
        if chip.has(feature::SDWA) && !(row.is(Trait::Tied) && chip.has(feature::SDWA_SCALAR)) {
            let mut sdwa = short.with(Sel0, WHOLE_DWORD).with(Sel1, WHOLE_DWORD * u32::from(row.operands.len() > 1));
            if short.encoding != Encoding::Vopc {
                (sdwa[DstSel], sdwa[DstUnused]) = (WHOLE_DWORD, PRESERVE);
            }
            sdwa.is_sdwa = true;
            all.push(sdwa);
        }
        if chip.has(feature::DPP) && short.encoding != Encoding::Vopc {
            let mut dpp = short.with(Dpp, ALL_BANKS_AND_ROWS);
            dpp.is_dpp = true;
            all.push(dpp);
        }
    }
    all
}

impl<'c> Assembler<'c> {
    pub fn new(chip: &'c Chip) -> Self {
        Assembler { chip, decoder: Decoder::new(chip), by_mnemonic: RefCell::default(), keeps_literals: false }
    }

    /// The forms of some ops, each under its name with and without a suffix.
    fn forms(&self, ops: impl Iterator<Item = OpCode>) -> impl Iterator<Item = (String, Instruction)> {
        let blanks = ops.flat_map(|op| blanks(op, self.chip)).chain([Instruction::scalar(gcn::FENCE)]);
        blanks.flat_map(|blank| {
            let name = mnemonic(&blank, self.chip);
            let other = match SUFFIXES.iter().find_map(|suffix| name.strip_suffix(suffix)) {
                Some(bare) => Some(bare.to_owned()),
                None if blank.row().form.is_valu() => {
                    Some(format!("{name}{}", SUFFIXES[usize::from(!blank.is_short())]))
                }
                None => None,
            };
            other.into_iter().chain([name]).map(move |name| (name, blank))
        })
    }

    fn forms_named(&self, wanted: &str) -> Rc<[Instruction]> {
        // Every form's name has its op's in it, but for the letters that a comparison's variant puts after `v_cmp`.
        let may_be_meant = |op: &OpCode| {
            let name = || op.row().spelling(self.chip.generation);
            op.row().dialect == Dialect::Gcn && wanted.contains(name().strip_prefix("v_cmp").unwrap_or(name()))
        };
        let forms = || self.forms(OpCode::all().filter(may_be_meant)).filter(|(name, _)| name == wanted);
        let mut known = self.by_mnemonic.borrow_mut();
        known.entry_ref(wanted).or_insert_with(|| forms().map(|(_, blank)| blank).collect()).clone()
    }

    /// A branch gets the number of its label in place of an offset.
    pub fn parse(&self, text: &str) -> Result<Instruction, String> {
        let words = words(text);
        let (mnemonic, rest) = words.split_first().ok_or("expected an instruction")?;
        let mnemonic = mnemonic.to_ascii_lowercase();
        let blanks = self.forms_named(&mnemonic);
        if blanks.is_empty() {
            let names = Vec::from_iter(self.forms(OpCode::all()).map(|(name, _)| name));
            return Err(unknown("instruction", &mnemonic, names.iter().map(String::as_str)));
        }
        let mut reason = None;
        for &blank in blanks.iter() {
            match self.filled(blank, rest) {
                Ok(instruction) => return Ok(instruction),
                // The long form takes the most, so its objection says the most.
                Err(own) if reason.is_none() || blank.encoding == Encoding::Vop3 => reason = Some(own),
                Err(_) => {}
            }
        }
        Err(reason.unwrap_or_default())
    }

    fn filled(&self, mut instruction: Instruction, given: &[&str]) -> Result<Instruction, String> {
        let misplaced = |word: &str| format!("'{word}' cannot stand there");
        if instruction.op == gcn::S_WAITCNT {
            let bits = self.counts(given).ok_or("expected counts that the chip has, such as vmcnt(0) lgkmcnt(1)")?;
            return Ok(instruction.with(Offset, bits));
        }
        let (mut operands, mut has_pattern) = (Vec::new(), false);
        for &word in given {
            let (name, value) = word.split_once(':').map_or((word, ""), |(name, value)| (name, value.trim()));
            has_pattern |= dpp_pattern(name, value).is_some();
            match set_modifier(&mut instruction, name, value) {
                Some(field) if instruction.has_field(field, self.chip) => {}
                Some(_) => return Err(misplaced(word)),
                None => operands.push(word),
            }
        }
        if instruction.is_dpp && !has_pattern {
            return Err("DPP needs a pattern, such as row_shr:1".to_owned());
        }
        if instruction.encoding == Encoding::Scratch && operands.last() == Some(&"off") {
            instruction[Base] = NO_BASE.into();
        }
        instruction[HasScalarOffset] = (instruction.encoding == Encoding::Smem && instruction[Offset] != 0).into();
        let marked = marked(instruction);
        for (&word, place) in operands.iter().zip(&words(&print(&marked, self.chip, None))[1..]) {
            self.set_operand(&mut instruction, &marked, word, place).ok_or_else(|| misplaced(word))?;
        }
        self.confirmed(instruction, &operands)
    }

    fn confirmed(&self, instruction: Instruction, given: &[&str]) -> Result<Instruction, String> {
        let printed = print_with_label(&instruction, self.chip);
        let is_operand = |word: &&str| {
            let (name, value) = word.split_once(':').unwrap_or((word, ""));
            set_modifier(&mut instruction.clone(), name, value).is_none()
        };
        let shape = |word: &str| (self.register(unwrapped(word).0), word == "off");
        let own = words(&printed).into_iter().skip(1).filter(is_operand).map(shape);
        if !own.eq(given.iter().copied().map(shape)) {
            return Err(format!("this instruction takes other operands, as in `{printed}`"));
        }
        let mut bytes = Vec::new();
        instruction.encode(self.chip, &mut bytes);
        let is_same = |again: Instruction| again.op == instruction.op && print(&again, self.chip, None) == printed;
        let fits =
            instruction.op == gcn::FENCE || instruction.is_branch() || self.decoder.decode(&bytes).is_some_and(is_same);
        match check_instruction(&instruction, self.chip).filter(|(rule, _)| ["literal", "sdwa"].contains(rule)) {
            Some((rule, reason)) => Err(format!("[{rule}] {reason}")),
            None if fits => Ok(instruction),
            None => Err(format!("{} cannot encode these operands", self.chip.name)),
        }
    }

    fn counts(&self, given: &[&str]) -> Option<u32> {
        if let [word] = given
            && let Some(bits) = number(word)
        {
            return (bits <= 0xffff).then_some(bits);
        }
        let mut counts = Counts::most(self.chip);
        for word in given {
            let all = [("vmcnt", &mut counts.vm), ("expcnt", &mut counts.exp), ("lgkmcnt", &mut counts.lgkm)];
            let (digits, count) = all.into_iter().find_map(|(name, count)| Some((arguments(word, name)?, count)))?;
            *count = number(digits).filter(|&wanted| wanted <= (*count).into())? as u8;
        }
        (!given.is_empty()).then(|| counts.encode())
    }

    /// `place` is what the instruction with markers has there.
    fn set_operand(&self, instruction: &mut Instruction, marked: &Instruction, word: &str, place: &str) -> Option<()> {
        let marker = self.register(place).and_then(|register| register.code.checked_sub(FIRST_VGPR));
        match (marker.map(|marker| REGISTER_FIELDS[usize::from(marker / MARKER_STEP)]), immediate(place)) {
            _ if instruction.is_branch() => instruction[Offset] = label_number(word)?,
            _ if instruction.op == gcn::S_SET_GPR_IDX_ON && marker.is_none() => instruction[Src1] = immediate(word)?,
            (Some(Base), _) if word == "off" => instruction[Base] = NO_BASE.into(),
            (Some(field), _) => {
                let index = marked.sources().iter().position(|source| u32::from(source.code) == marked[field]);
                let port = index.filter(|_| !marked.is_memory()).map(|index| &marked.row().operands.0[index]);
                self.set_source(instruction, field, port, word)?
            }
            (None, Some(_)) if instruction.encoding == Encoding::Smem => match number(word) {
                Some(offset @ 256..) if self.chip.has(feature::SMEM_LITERAL) => {
                    *instruction = instruction.with(IsImmediate, false).with(Offset, LITERAL).with(Literal, offset)
                }
                Some(offset) => instruction[Offset] = offset,
                None => *instruction = instruction.with(IsImmediate, false).with(Offset, self.register(word)?.code),
            },
            (None, Some(1)) if instruction.row().form.is_valu() => {
                let port = marked.row().operands.0.iter().find(|port| port.immediate);
                instruction[Literal] = constant(word, port)? as u32;
            }
            (None, Some(1)) => instruction[Literal] = number(word)?,
            (None, Some(_)) => instruction[Offset] = narrowed((immediate(word)? as i32).into(), 16)? as u32,
            // A comparison with SDWA names its result only where that is not VCC.
            (None, None) if instruction.is_sdwa && instruction.encoding == Encoding::Vopc => {
                let code = self.register(word).filter(|register| register.is_scalar())?.code;
                instruction[FlagDst] = if code == VCC { 0 } else { u32::from(code) + 128 };
            }
            (None, None) => {}
        }
        Some(())
    }

    fn set_source(&self, instruction: &mut Instruction, field: Field, port: Option<&Port>, word: &str) -> Option<()> {
        let (word, modifiers) = unwrapped(word);
        for modifier in modifiers {
            instruction[modifier] |= 1 << SOURCES.iter().position(|&source| source == field)?;
            instruction.has_field(modifier, self.chip).then_some(()).filter(|()| !instruction.is_packed())?;
        }
        if let Some(register) = self.register(word) {
            instruction[field] = register.code.into();
            return Some(());
        }
        let (forced, bits) = (arguments(word, "lit"), port.map_or(32, number_width));
        let value = constant(forced.unwrap_or(word), port)?;
        let may_be_inline = forced.is_none() && !(self.keeps_literals && word.starts_with("0x"));
        if let Some(code) = inline_code(value, bits, self.chip).filter(|_| may_be_inline && value >> (bits - 1) < 2) {
            instruction[field] = code.into();
            return Some(());
        }
        // A literal is the high half of a double.
        let is_double = bits == 64 && port.is_some_and(|port| port.class == Class::Float);
        let literal = match value {
            _ if is_double => Some((value >> 32) as u32).filter(|_| value as u32 == 0)?,
            _ => narrowed(value as i64 as i128, 32)? as u32,
        };
        let has_other = SOURCES.iter().any(|&other| instruction[other] == u32::from(LITERAL));
        (!has_other || instruction[Literal] == literal).then_some(())?;
        (instruction[field], instruction[Literal]) = (LITERAL.into(), literal);
        Some(())
    }

    fn register(&self, word: &str) -> Option<Operand> {
        for (name, code) in register_pairs(self.chip) {
            match word.strip_prefix(name) {
                Some("") => return Some(Operand::new(code, 2)),
                Some(half @ ("_lo" | "_hi")) => return Some(Operand::new(code + u16::from(half == "_hi"), 1)),
                _ => {}
            }
        }
        let is_named = |(name, _): &(&str, u16)| *name == word || name.strip_prefix("src_") == Some(word);
        if let Some((_, code)) = SINGLE_REGISTERS.into_iter().find(is_named) {
            return Some(Operand::new(code, 1));
        }
        let banks =
            [("s", 0..self.chip.sgprs.into()), ("v", FIRST_VGPR..512), ("ttmp", first_trap_register(self.chip)..M0)];
        let (numbers, codes) = banks.into_iter().find_map(|(bank, codes)| Some((word.strip_prefix(bank)?, codes)))?;
        let range = numbers.strip_prefix('[').and_then(|range| range.strip_suffix(']'));
        let (first, last) = range.map_or((numbers, numbers), |range| range.split_once(':').unwrap_or((range, range)));
        let [first, last] = [first, last].map(|number| number.trim().parse::<u8>().map(u16::from));
        let (first, last) = (codes.start + first.ok()?, codes.start + last.ok()?);
        (first <= last && codes.contains(&last)).then(|| Operand::new(first, last - first + 1))
    }
}

fn marked(instruction: Instruction) -> Instruction {
    let mut marked = NUMBER_MARKERS.into_iter().fold(instruction, |marked, (field, marker)| marked.with(field, marker));
    for (field, marker) in REGISTER_FIELDS.into_iter().zip((FIRST_VGPR..).step_by(MARKER_STEP.into())) {
        let stays = field == FlagDst && instruction.is_short() || field == Base && instruction[Base] != 0;
        marked[field] = if stays { instruction[field] } else { marker.into() };
    }
    marked
}

/// The bits of a number, as an operand has them. An integer of 32 bits for a double is its high half.
fn constant(word: &str, port: Option<&Port>) -> Option<u64> {
    let (bits, is_float) = port.map_or((32, false), |port| (number_width(port), port.class == Class::Float));
    match (integer(word), word.parse::<f64>().ok().filter(|value| value.is_finite()), bits) {
        (Some(high @ 65..=0xffff_ffff), _, 64) if is_float => Some((high as u64) << 32),
        (Some(value @ 0..), _, 16) => narrowed(value, 32),
        (Some(value), ..) => narrowed(value, bits),
        (_, value, 16) => Some(f16::from_f64(value?).to_bits().into()),
        (_, value, 32) => Some((value? as f32).to_bits().into()),
        (_, value, _) => Some(value?.to_bits()),
    }
}

/// The field that it sets, or nothing if it is no modifier.
fn set_modifier(instruction: &mut Instruction, name: &str, value: &str) -> Option<Field> {
    let among = |table: &[(&str, Field)]| table.iter().find(|(other, _)| *other == name).map(|&(_, field)| field);
    let position = |names: &[&str]| names.iter().position(|other| *other == value).map(|index| index as u32);
    let within = |field: Field, first: u32, most: u32, bits: u32| {
        (bits <= most).then(|| (field, instruction[field] & !(most << first) | bits << first))
    };
    let (field, bits) = match name {
        _ if let Some(field) = among(&BITS).filter(|_| value.is_empty()) => (field, 1),
        _ if let Some(field) = among(&LISTS) => {
            let items = value.trim_matches(['[', ']']).split(',');
            let ones: Vec<u32> = items.map(|one| number(one).filter(|&one| one < 2)).collect::<Option<_>>()?;
            // After those of VOP3's sources comes that of the result.
            let sources = instruction.row().operands.len();
            let bit = |index: usize| if instruction.encoding == Encoding::Vop3 && index == sources { 3 } else { index };
            let set = |all: u32, (index, &one): (usize, &u32)| all & !(1 << bit(index)) | one << bit(index);
            (ones.len() <= 4).then(|| (field, ones.iter().enumerate().fold(instruction[field], set)))?
        }
        _ if let Some(code) = dpp_pattern(name, value) => within(Dpp, 0, 0x1ff, code)?,
        "bank_mask" => within(Dpp, 16, 15, number(value)?)?,
        "row_mask" => within(Dpp, 20, 15, number(value)?)?,
        // Older assemblers wrote 0 for the same.
        "bound_ctrl" => position(&["0", "1"]).map(|_| (Dpp, instruction[Dpp] | BOUND_CTRL))?,
        "offset" => (Offset, immediate(value)?),
        "offset0" => within(Offset, 0, 255, number(value)?)?,
        "offset1" => within(Offset, 8, 255, number(value)?)?,
        "mul" => (Omod, position(&["1", "2", "4"])?),
        "div" => (Omod, 3 * position(&["1", "2"])?),
        "dst_sel" => (DstSel, position(&SELECTIONS)?),
        "dst_unused" => (DstUnused, position(&UNUSED)?),
        "src0_sel" => (Sel0, position(&SELECTIONS)?),
        "src1_sel" => (Sel1, position(&SELECTIONS)?),
        _ => return None,
    };
    instruction[field] = bits;
    Some(field)
}
