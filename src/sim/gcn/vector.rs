//! What is known of a VALU instruction before it runs: its loops, and where each row of its operands comes from.

use super::alu::selected;
use super::wave::{Wave, constant};
use crate::isa::gcn::{Field::*, *};
use crate::meaning::{LaneFunction, lane_function};
use crate::sim::rows::{Row, change_signs, copy, spell_out};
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

/// A selection of bits, then abs and neg.
#[derive(Clone, Copy, PartialEq)]
struct Change {
    first: u8,
    width: u8,
    is_signed: bool,
    cleared: u32,
    flipped: u32,
}

/// The rows that an instruction works in.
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
            || row.form == Form::Packed;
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
    if instruction.is_dpp || row.form == Form::Packed || instruction[OpSel] != 0 {
        return None;
    }
    for (index, (port, &source)) in row.operands.iter().zip(sources).enumerate() {
        let (has, bits) = (|field: Field| instruction[field] >> index & 1 != 0, number_width(port));
        if port.width.resolve([0, 0]) == 1 {
            let origin = source.is_scalar().then_some(Origin::Condition(source.code))?;
            inputs.push(Input { origin, change: None });
            continue;
        }
        let is_selected = instruction.is_sdwa && index < 2;
        if [SCC, VCCZ, EXECZ].contains(&source.code) || is_selected && bits == 64 {
            return None;
        }
        let (first, width) = if is_selected { selected(instruction[[Sel0, Sel1][index]]) } else { (0, 32) };
        let [cleared, flipped] = [Abs, Neg].map(|field| u64::from(has(field)) << (bits - 1));
        let is_high_half = source.code == LITERAL && bits == 64 && port.class == Class::Float;
        for dword in 0..u16::from(bits.div_ceil(32)) {
            let part = |whole: u64| (whole >> (32 * dword)) as u32;
            let origin = match source.code {
                FIRST_VGPR.. => Origin::Vgpr(source.code + dword),
                ..ZERO => Origin::Sgpr(source.code + dword),
                _ => Origin::Constant(part(constant(instruction, source, bits) << if is_high_half { 32 } else { 0 })),
            };
            let (first, width, cleared, flipped) = (first as u8, width as u8, part(cleared), part(flipped));
            let change = Change { first, width, is_signed: has(Sext), cleared, flipped };
            inputs.push(Input { origin, change: (width != 32 || cleared | flipped != 0).then_some(change) });
        }
    }
    Some(inputs)
}

impl Change {
    fn apply(self, row: &mut Row) {
        let (up, down) = ((32 - self.first - self.width) % 32, (32 - self.width) % 32);
        match self.is_signed {
            _ if self.width == 32 => {}
            true => row.iter_mut().for_each(|value| *value = ((*value << up) as i32 >> down) as u32),
            false => row.iter_mut().for_each(|value| *value = *value << up >> down),
        }
        change_signs(row, self.cleared, self.flipped);
    }
}

impl Input {
    /// The register itself, or else the spare row.
    #[inline]
    pub fn read<'r>(&self, wave: &'r Wave, spare: &'r mut Row) -> &'r Row {
        match self.origin {
            Origin::Vgpr(code) if self.change.is_none() => return wave.row(code),
            Origin::Vgpr(code) => copy(spare, wave.row(code)),
            Origin::Sgpr(code) => spare.fill(wave.sgprs[usize::from(code)]),
            Origin::Constant(value) => spare.fill(value),
            Origin::Condition(code) => spell_out(wave.pair(code), spare),
        }
        if let Some(change) = self.change {
            change.apply(spare);
        }
        spare
    }
}
