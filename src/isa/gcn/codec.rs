//! Between instructions and bytes. One list of bit fields for each encoding serves both ways.

use super::Field::*;
use super::*;
use crate::spec::{Chip, Form, Op, OpCode, Trait};
use crate::tables::feature;
use hashbrown::HashMap;

/// How a field's bits stand to its value.
#[derive(Clone, Copy, PartialEq)]
enum Coding {
    Plain,
    Signed,
    /// The number of a VGPR.
    Vgpr,
    /// The bits of the value from this one up.
    From(u8),
}

use Coding::{From, Plain, Signed, Vgpr};

/// A field, its lowest bit, and its width.
type Bits = (Field, u8, u8, Coding);

struct Layout {
    /// What the first dword has in its top bits, and how many those are.
    prefix: (u32, u8),
    dwords: usize,
    /// The lowest bit and the width.
    opcode: (u8, u8),
    fields: [&'static [Bits]; 2],
}

const SCALAR_DST: Bits = (Dst, 16, 7, Plain);
const SCALAR_SRC0: Bits = (Src0, 0, 8, Plain);
const SCALAR_SRC1: Bits = (Src1, 8, 8, Plain);
const SHORT_SRC0: Bits = (Src0, 0, 9, Plain);
const LONG_SOURCES: &[Bits] =
    &[(Dst, 0, 8, Vgpr), (Src0, 32, 9, Plain), (Src1, 41, 9, Plain), (Src2, 50, 9, Plain), (Neg, 61, 3, Plain)];
const DS: &[Bits] =
    &[(Offset, 0, 16, Plain), (Address, 32, 8, Vgpr), (Data0, 40, 8, Vgpr), (Data1, 48, 8, Vgpr), (Dst, 56, 8, Vgpr)];
#[rustfmt::skip]
const MUBUF: &[Bits] = &[
    (Offset, 0, 12, Plain), (Offen, 12, 1, Plain), (Idxen, 13, 1, Plain), (Glc, 14, 1, Plain), (Lds, 16, 1, Plain),
    (Address, 32, 8, Vgpr), (Data0, 40, 8, Vgpr),
    (Base, 48, 5, From(2)), (ScalarOffset, 56, 8, Plain),
];
const FLAT: &[Bits] =
    &[(Glc, 16, 1, Plain), (Slc, 17, 1, Plain), (Address, 32, 8, Vgpr), (Data0, 40, 8, Vgpr), (Dst, 56, 8, Vgpr)];
/// The dword after a VOP1, VOP2 or VOPC whose first source is [`SDWA`].
#[rustfmt::skip]
const SDWA_SOURCES: &[Bits] = &[
    (Sel0, 48, 3, Plain), (Sext, 51, 1, Plain), (Neg, 52, 1, Plain), (Abs, 53, 1, Plain),
    (Sel1, 56, 3, Plain), (Sext, 59, 1, From(1)), (Neg, 60, 1, From(1)), (Abs, 61, 1, From(1)),
];
const SDWA_RESULT: &[Bits] =
    &[(DstSel, 40, 3, Plain), (DstUnused, 43, 2, Plain), (Clamp, 45, 1, Plain), (Omod, 46, 2, Plain)];
/// On gfx9 these bits say that an SDWA source is no VGPR.
const SDWA_IS_SCALAR: [(Field, u8); 2] = [(Src0, 55), (Src1, 63)];
/// The dword after one whose first source is [`DPP`].
#[rustfmt::skip]
const DPP_FIELDS: &[Bits] = &[
    (Dpp, 40, 9, Plain), (Dpp, 51, 1, From(11)), (Neg, 52, 1, Plain), (Abs, 53, 1, Plain), (Neg, 54, 1, From(1)),
    (Abs, 55, 1, From(1)), (Dpp, 56, 8, From(16)),
];
const SCRATCH_SEGMENT: u64 = 1 << 14;
const GLOBAL_SEGMENT: u64 = 2 << 14;

#[rustfmt::skip]
#[inline]
fn layout(encoding: Encoding, chip: &Chip, has_flag: bool) -> Layout {
    let is_old = !chip.has(feature::GCN3_ENCODING);
    let (prefix, dwords, opcode, common, own): (_, _, _, &[Bits], &[Bits]) = match encoding {
        Encoding::Sop1 => ((0x17d, 9), 1, (8, 8), &[SCALAR_DST, SCALAR_SRC0], &[]),
        Encoding::Sopc => ((0x17e, 9), 1, (16, 7), &[SCALAR_SRC0, SCALAR_SRC1], &[]),
        Encoding::Sopp => ((0x17f, 9), 1, (16, 7), &[(Offset, 0, 16, Plain)], &[]),
        Encoding::Sopk => ((0xb, 4), 1, (23, 5), &[SCALAR_DST, (Offset, 0, 16, Plain)], &[]),
        Encoding::Sop2 => ((2, 2), 1, (23, 7), &[SCALAR_DST, SCALAR_SRC0, SCALAR_SRC1], &[]),
        Encoding::Smem if is_old => ((0x18, 5), 1, (22, 5),
            &[(Offset, 0, 8, Plain), (IsImmediate, 8, 1, Plain), (Base, 9, 6, From(1)), (Dst, 15, 7, Plain)], &[]),
        Encoding::Smem => ((0x30, 6), 2, (18, 8),
            &[(Base, 0, 6, From(1)), (Dst, 6, 7, Plain), (Glc, 16, 1, Plain), (IsImmediate, 17, 1, Plain)],
            if chip.has(feature::SMEM_TWO_OFFSETS) { &[(HasScalarOffset, 14, 1, Plain), (Offset, 32, 21, Signed), (ScalarOffset, 57, 7, Plain)] }
            else { &[(Offset, 32, 20, Plain)] }),
        Encoding::Vop1 => ((0x3f, 7), 1, (9, 8), &[SHORT_SRC0, (Dst, 17, 8, Vgpr)], &[]),
        Encoding::Vopc => ((0x3e, 7), 1, (17, 8), &[SHORT_SRC0, (Src1, 9, 8, Vgpr)], &[]),
        Encoding::Vop2 => ((0, 1), 1, (25, 6), &[SHORT_SRC0, (Src1, 9, 8, Vgpr), (Dst, 17, 8, Vgpr)], &[]),
        Encoding::Vop3 => ((0x34, 6), 2, if is_old { (17, 9) } else { (16, 10) }, LONG_SOURCES, match (has_flag, is_old) {
            (true, true) => &[(FlagDst, 8, 7, Plain), (Omod, 59, 2, Plain)],
            (true, false) => &[(FlagDst, 8, 7, Plain), (Clamp, 15, 1, Plain), (Omod, 59, 2, Plain)],
            (false, true) => &[(Abs, 8, 3, Plain), (Clamp, 11, 1, Plain), (Omod, 59, 2, Plain)],
            _ if chip.has(feature::PACKED) => &[(Abs, 8, 3, Plain), (OpSel, 11, 4, Plain), (Clamp, 15, 1, Plain), (Omod, 59, 2, Plain)],
            _ => &[(Abs, 8, 3, Plain), (Clamp, 15, 1, Plain), (Omod, 59, 2, Plain)],
        }),
        // `Abs` negates the high halves.
        Encoding::Vop3p => ((0x1a7, 9), 2, (16, 7), LONG_SOURCES,
            &[(Abs, 8, 3, Plain), (OpSel, 11, 3, Plain), (OpSelHi, 14, 1, From(2)), (Clamp, 15, 1, Plain), (OpSelHi, 59, 2, Plain)]),
        Encoding::Ds => ((0x36, 6), 2, (if is_old { 18 } else { 17 }, 8), DS,
            if is_old { &[(Gds, 17, 1, Plain)] } else { &[(Gds, 16, 1, Plain)] }),
        Encoding::Mubuf => ((0x38, 6), 2, (18, 7), MUBUF,
            if is_old { &[(Addr64, 15, 1, Plain), (Slc, 54, 1, Plain)] } else { &[(Slc, 17, 1, Plain)] }),
        Encoding::Flat => ((0x37, 6), 2, (18, 7), FLAT, if chip.has(feature::GLOBAL) { &[(Offset, 0, 12, Plain)] } else { &[] }),
        Encoding::Global | Encoding::Scratch => ((0x37, 6), 2, (18, 7), FLAT, &[(Offset, 0, 13, Signed), (Base, 48, 7, Plain)]),
    };
    Layout { prefix, dwords, opcode, fields: [common, own] }
}

/// What VOP3 adds to the opcodes of a short encoding.
fn opcode_bias(encoding: Encoding, chip: &Chip) -> u16 {
    match encoding {
        Encoding::Vop2 => 0x100,
        Encoding::Vop1 if !chip.has(feature::GCN3_ENCODING) => 0x180,
        Encoding::Vop1 => 0x140,
        _ => 0,
    }
}

/// The forms of a comparison, with what each adds to its opcode. Any other op has the first alone.
pub fn variants(row: &Op, chip: &Chip) -> &'static [(u32, u16)] {
    match (row.code[chip.generation].filter(|_| row.form == Form::Valu), chip.has(feature::GCN3_ENCODING)) {
        (Some(..0x20), true) => &[(0, 0), (WRITES_EXEC, 1)],
        (Some(..0x40), false) => &[(0, 0), (WRITES_EXEC, 0x10), (SIGNALS, 0x40), (SIGNALS | WRITES_EXEC, 0x50)],
        (Some(..0x100), _) => &[(0, 0), (WRITES_EXEC, 0x10)],
        _ => &[(0, 0)],
    }
}

/// Whether the short encoding of an op can have SDWA's dword or DPP's after it, on a chip that has those.
pub fn takes_second_dword(row: &Op) -> bool {
    let mut ports = row.operands.iter().chain(row.results.iter());
    !row.is(Trait::ShortOnly) && !row.is(Trait::Special) && ports.all(|port| port.width.fixed() <= 32)
}

/// The encoding in one dword that a VALU op has.
pub fn short_encoding(row: &Op, chip: &Chip) -> Option<Encoding> {
    let first = opcode_bias(Encoding::Vop1, chip);
    match row.code[chip.generation]
        .filter(|_| row.form == Form::Valu && row.instruction.row().clamped != Some(row.canonical))?
    {
        0..0x100 => Some(Encoding::Vopc),
        0x100..0x140 => Some(Encoding::Vop2),
        code => (first..first + 0x80).contains(&code).then_some(Encoding::Vop1),
    }
}

/// The lane instructions have one encoding on each generation.
pub fn has_long_form(row: &Op, chip: &Chip) -> bool {
    let takes_lane = row.operands.iter().any(|port| port.scalar);
    !(row.is(Trait::ShortOnly) || takes_lane && short_encoding(row, chip).is_some())
}

/// Those that an op has on a chip, SDWA and DPP aside.
pub fn encodings(op: OpCode, chip: &Chip) -> Vec<Encoding> {
    let row = op.row();
    let is_atomic = row.is(Trait::Reads) && row.is(Trait::Writes);
    let all = match row.form {
        _ if row.instruction != op || !row.form.is_encoded() || !row.exists_on(chip) => vec![],
        Form::Valu => vec![short_encoding(row, chip), has_long_form(row, chip).then_some(Encoding::Vop3)],
        Form::Packed => vec![Some(Encoding::Vop3p)],
        Form::Ds => vec![Some(Encoding::Ds)],
        Form::Vmem if row.operands.is_empty() => vec![Some(Encoding::Mubuf)],
        Form::Vmem => vec![
            Some(Encoding::Mubuf),
            chip.has(feature::FLAT).then_some(Encoding::Flat),
            chip.has(feature::GLOBAL).then_some(Encoding::Global),
            (chip.has(feature::GLOBAL) && !is_atomic).then_some(Encoding::Scratch),
        ],
        _ => vec![Some(Instruction::scalar(op).encoding)],
    };
    all.into_iter().flatten().collect()
}

impl Instruction {
    /// A VALU instruction has SGPRs where others have VGPRs if it compares, or moves data between lanes.
    fn coding(&self, field: Field, coding: Coding) -> Coding {
        let row = self.row();
        let port = match field {
            _ if coding != Vgpr || row.form != Form::Valu => None,
            Dst => row.results.first(),
            _ => row.operands.get(1),
        };
        if port.is_some_and(|port| port.scalar || port.width.fixed() == 1) { Plain } else { coding }
    }

    fn all_fields(&self, layout: &Layout) -> impl Iterator<Item = &'static Bits> + use<> {
        let sdwa: [&[Bits]; 2] = match (self.is_sdwa, self.encoding) {
            _ if self.is_dpp => [DPP_FIELDS, &[]],
            (false, _) => [&[], &[]],
            (_, Encoding::Vopc) => [SDWA_SOURCES, &[(FlagDst, 40, 8, Plain)]],
            _ => [SDWA_SOURCES, SDWA_RESULT],
        };
        layout.fields.into_iter().chain(sdwa).flatten()
    }

    pub(super) fn has_field(&self, field: Field, chip: &Chip) -> bool {
        self.all_fields(&layout(self.encoding, chip, self.row().flag.is_some())).any(|bits| bits.0 == field)
    }

    fn has_second_dword(&self) -> bool {
        self.is_sdwa || self.is_dpp
    }

    /// Where a branch at this offset goes.
    pub(super) fn branch_target(&self, offset: usize) -> Option<usize> {
        (offset + 4).checked_add_signed(4 * isize::from(self[Offset] as i16)).filter(|_| self.is_branch())
    }

    pub fn bytes(&self, chip: &Chip) -> usize {
        4 * (layout(self.encoding, chip, false).dwords + usize::from(self.has_second_dword() || self.has_literal()))
    }

    pub fn encode(&self, chip: &Chip, out: &mut Vec<u8>) {
        let layout = layout(self.encoding, chip, self.row().flag.is_some());
        let variant = variants(self.row(), chip).get(self[Variant] as usize).map_or(0, |&(_, added)| added);
        let opcode = self.row().code[chip.generation].unwrap_or(0) + variant - opcode_bias(self.encoding, chip);
        let mut word = u64::from(layout.prefix.0) << (32 - layout.prefix.1) | u64::from(opcode) << layout.opcode.0;
        word = self.all_fields(&layout).fold(word, |word, &(field, at, width, coding)| {
            let value = if let From(bit) = coding { self[field] >> bit } else { self[field] };
            word | (u64::from(value) & !(u64::MAX << width)) << at
        });
        match self.encoding {
            Encoding::Global => word |= GLOBAL_SEGMENT,
            Encoding::Scratch => word |= SCRATCH_SEGMENT,
            _ if self.is_dpp => word = word & !0x1ff | u64::from(DPP) | u64::from(self[Src0] & 255) << 32,
            _ => {}
        }
        if self.is_sdwa {
            word = word & !0x1ff | u64::from(SDWA) | u64::from(self[Src0] & 255) << 32;
            let fields = SDWA_IS_SCALAR.into_iter().take(if self.encoding == Encoding::Vop1 { 1 } else { 2 });
            word = fields.fold(word, |word, (field, at)| word | u64::from(self[field] < FIRST_VGPR.into()) << at);
        }
        out.extend((word as u32).to_le_bytes());
        if layout.dwords == 2 || self.has_second_dword() {
            out.extend(((word >> 32) as u32).to_le_bytes());
        }
        if self.has_literal() {
            out.extend(self[Literal].to_le_bytes());
        }
    }
}

pub struct Decoder<'c> {
    chip: &'c Chip,
    /// With its `Variant`, by form and opcode.
    ops: HashMap<(u8, u16), (OpCode, u32)>,
}

impl<'c> Decoder<'c> {
    pub fn new(chip: &'c Chip) -> Self {
        // A chip may have an instruction that lacks a feature which we rely on.
        let is_instruction = |op: &OpCode| {
            let row = op.row();
            let drops_result = row.returns_by_bit() && row.is(Trait::Reads) && row.results.is_empty();
            row.instruction == *op && row.exists_in(chip.generation) && !drops_result
        };
        let entries = |op: OpCode| {
            let (row, code) = (op.row(), op.row().code[chip.generation]);
            let entry = move |&(variant, added): &(u32, u16)| Some(((row.form as u8, code? + added), (op, variant)));
            variants(row, chip).iter().filter_map(entry)
        };
        let (own, others): (Vec<_>, Vec<_>) =
            OpCode::all().filter(is_instruction).partition(|op| chip.has(op.row().needs));
        Decoder { chip, ops: others.into_iter().chain(own).flat_map(entries).collect() }
    }

    pub fn decode(&self, bytes: &[u8]) -> Option<Instruction> {
        use Encoding as E;
        let chip = self.chip;
        let dword = |index: usize| Some(u32::from_le_bytes(*bytes.get(4 * index..)?.first_chunk()?));
        let word = u64::from(dword(0)?) | u64::from(dword(1).unwrap_or(0)) << 32;
        let bits = |at: u8, width: u8| (word >> at & !(u64::MAX << width)) as u32;
        // The longer prefixes come first.
        #[rustfmt::skip]
        let encodings = [
            (E::Sop1, Form::Sop1), (E::Sopc, Form::Sopc), (E::Sopp, Form::Sopp), (E::Sopk, Form::Sopk), (E::Sop2, Form::Sop2),
            (E::Vop1, Form::Valu), (E::Vopc, Form::Valu), (E::Vop2, Form::Valu), (E::Vop3p, Form::Packed), (E::Vop3, Form::Valu),
            (E::Smem, Form::Smem), (E::Ds, Form::Ds), (E::Mubuf, Form::Vmem), (E::Global, Form::Vmem), (E::Scratch, Form::Vmem),
            (E::Flat, Form::Vmem),
        ];
        let (encoding, form) = encodings.into_iter().find(|&(encoding, _)| {
            let (prefix, width) = layout(encoding, chip, false).prefix;
            let is_present = match encoding {
                E::Vop3p => chip.has(feature::PACKED),
                E::Global => chip.has(feature::GLOBAL) && word & GLOBAL_SEGMENT != 0,
                E::Scratch => chip.has(feature::GLOBAL) && word & SCRATCH_SEGMENT != 0,
                E::Flat => chip.has(feature::FLAT),
                _ => true,
            };
            is_present && bits(32 - width, width) == prefix
        })?;
        let (at, width) = layout(encoding, chip, false).opcode;
        let opcode = bits(at, width) as u16 + opcode_bias(encoding, chip);
        let &(op, variant) = self.ops.get(&(form as u8, opcode))?;
        let mut instruction = Instruction::new(op, encoding).with(Variant, variant);
        let can_extend = instruction.is_short() && takes_second_dword(op.row());
        instruction.is_sdwa = can_extend && chip.has(feature::SDWA) && bits(0, 9) == u32::from(SDWA);
        instruction.is_dpp = can_extend && chip.has(feature::DPP) && bits(0, 9) == u32::from(DPP);
        let layout = layout(encoding, chip, instruction.row().flag.is_some());
        for &(field, at, width, coding) in instruction.all_fields(&layout) {
            instruction[field] |= match instruction.coding(field, coding) {
                Plain => bits(at, width),
                Signed => ((bits(at, width) << (32 - width)) as i32 >> (32 - width)) as u32,
                Vgpr => bits(at, width) + u32::from(FIRST_VGPR),
                From(bit) => bits(at, width) << bit,
            };
        }
        if instruction.has_second_dword() {
            instruction[Src0] = bits(32, 8) + u32::from(FIRST_VGPR);
        }
        if instruction.is_sdwa {
            SDWA_IS_SCALAR.into_iter().for_each(|(field, at)| instruction[field] &= !(bits(at, 1) << 8));
        }
        if let Some(plain) = instruction.row().plain.filter(|_| op.row().returns_by_bit() && instruction[Glc] == 0) {
            instruction.op = plain;
        }
        if instruction.has_literal() {
            instruction[Literal] = dword(layout.dwords)?;
        }
        // A bit that no field covers is a feature that we do not know.
        let mut again = Vec::new();
        instruction.encode(chip, &mut again);
        bytes.starts_with(&again).then_some(instruction)
    }
}
