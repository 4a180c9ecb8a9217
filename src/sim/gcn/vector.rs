//! What is known of a VALU instruction before it runs: its loops, and where each row of its operands comes from.

use super::alu::selected;
use super::wave::{Wave, constant};
use crate::isa::gcn::{Field::*, *};
use crate::meaning::{LaneFunction, lane_function};
use crate::sim::rows::{Row, change_signs, spell_out};
use crate::spec::{Class, Form, MAX_OPERANDS, Trait};
use smallvec::SmallVec;

pub struct Vector {
    pub value: Option<LaneFunction>,
    pub flag: Option<LaneFunction>,
    /// Nothing if an operand needs more than these can say.
    pub inputs: Option<SmallVec<[Input; 4]>>,
    /// The value goes to whole registers as it is.
    pub is_unmodified: bool,
}

/// One dword of an operand.
#[derive(Clone, Copy)]
pub struct Input {
    origin: Origin,
    change: Option<Change>,
}

#[derive(Clone, Copy)]
enum Origin {
    Vgpr(u16),
    Sgpr(u16),
    Constant(u32),
    /// A pair of SGPRs, with a bit for each lane.
    Condition(u16),
}

#[derive(Clone, Copy)]
struct Change {
    selection: Selection,
    /// By abs and neg, after the selection.
    cleared: u32,
    flipped: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Selection {
    Whole,
    Bits {
        first: u8,
        width: u8,
        is_signed: bool,
    },
    /// The first bits of what become the two halves.
    Halves([u8; 2]),
}

/// The rows that an instruction works in.
#[repr(align(64))]
pub struct Spare {
    pub sources: [Row; MAX_OPERANDS],
    pub values: [Row; 2],
    pub flags: Row,
}

impl Default for Spare {
    fn default() -> Spare {
        Spare { sources: [[0; 64]; _], values: [[0; 64]; _], flags: [0; 64] }
    }
}

impl Vector {
    pub fn of(instruction: &Instruction, sources: &[Operand]) -> Vector {
        let row = instruction.row();
        let is_scaled = instruction[Clamp] | instruction[Omod] != 0
            && row.results.first().is_some_and(|port| port.class != Class::Integer);
        let is_placed = instruction.is_sdwa && selected(instruction[DstSel]).1 != 32
            || row.is(Trait::KeepsHigh)
            || row.form == Form::Packed && !instruction.is_packed();
        Vector {
            value: lane_function(row.clamped.filter(|_| instruction[Clamp] != 0).unwrap_or(instruction.op)),
            flag: row.flag.and_then(lane_function),
            inputs: inputs(instruction, sources),
            is_unmodified: !is_scaled && !is_placed,
        }
    }
}

fn inputs(instruction: &Instruction, sources: &[Operand]) -> Option<SmallVec<[Input; 4]>> {
    let (row, mut inputs) = (instruction.row(), SmallVec::new());
    if instruction.is_dpp || row.form == Form::Packed && (!instruction.is_packed() || row.is(Trait::Reduces)) {
        return None;
    }
    for (index, (port, &source)) in row.operands.iter().zip(sources).enumerate() {
        let (has, bits) = (|field: Field| instruction[field] >> index & 1 != 0, number_width(port));
        if port.is_condition() {
            let origin = source.is_scalar().then_some(Origin::Condition(source.code))?;
            inputs.push(Input { origin, change: None });
            continue;
        }
        let selection = match selected(instruction[if index == 0 { Sel0 } else { Sel1 }]) {
            _ if instruction.is_packed() => Selection::Halves([OpSel, OpSelHi].map(|field| 16 * u8::from(has(field)))),
            _ if has(OpSel) => Selection::Bits { first: 16, width: 16, is_signed: false },
            (first, width) if instruction.is_sdwa && index < 2 && width < 32 => {
                Selection::Bits { first: first as u8, width: width as u8, is_signed: has(Sext) }
            }
            _ => Selection::Whole,
        };
        if [SCC, VCCZ, EXECZ].contains(&source.code) || bits == 64 && (instruction.is_sdwa || has(OpSel)) {
            return None;
        }
        let [abs, neg] = [Abs, Neg].map(|field| u64::from(has(field)) << (bits - 1));
        // In a packed instruction, the field of abs negates the high half.
        let (cleared, flipped) = if instruction.is_packed() { (0, neg & 0xffff | abs << 16) } else { (abs, neg) };
        let is_high_half = source.code == LITERAL && bits == 64 && port.class == Class::Float;
        for dword in 0..u16::from(bits.div_ceil(32)) {
            let part = |whole: u64| (whole >> (32 * dword)) as u32;
            let origin = match source.code {
                FIRST_VGPR.. => Origin::Vgpr(source.code + dword),
                ..ZERO => Origin::Sgpr(source.code + dword),
                _ => Origin::Constant(part(constant(instruction, source, bits) << if is_high_half { 32 } else { 0 })),
            };
            let change = Change { selection, cleared: part(cleared), flipped: part(flipped) };
            let is_changed = selection != Selection::Whole || change.cleared | change.flipped != 0;
            inputs.push(Input { origin, change: is_changed.then_some(change) });
        }
    }
    Some(inputs)
}

impl Change {
    #[inline(always)]
    fn apply(self, row: &mut Row) {
        match self.selection {
            Selection::Whole | Selection::Halves([0, 16]) => {}
            Selection::Bits { first, width, is_signed } => {
                let (up, down) = (32 - first - width, 32 - width);
                let kept = if is_signed { u32::MAX } else { u32::MAX >> down };
                row.iter_mut().for_each(|value| *value = ((*value << up) as i32 >> down) as u32 & kept);
            }
            Selection::Halves([low, high]) => {
                row.iter_mut().for_each(|value| *value = *value >> low & 0xffff | *value >> high << 16)
            }
        }
        change_signs(row, self.cleared, self.flipped);
    }
}

impl Input {
    /// The register itself, or else the spare row.
    #[inline(always)]
    pub fn read<'r>(&self, wave: &'r Wave, spare: &'r mut Row) -> &'r Row {
        match self.origin {
            Origin::Vgpr(code) if self.change.is_none() => return wave.row(code),
            Origin::Vgpr(code) => *spare = *wave.row(code),
            Origin::Sgpr(code) => *spare = [wave.sgprs[usize::from(code)]; 64],
            Origin::Constant(value) => *spare = [value; 64],
            Origin::Condition(code) => spell_out(wave.pair(code), spare),
        }
        if let Some(change) = self.change {
            change.apply(spare);
        }
        spare
    }
}
