//! The ALUs: operands and modifiers here, and the arithmetic from each op's meaning.

use super::Core;
use super::code::Decoded;
use super::mode::heeds_signalling;
use super::vector::{Spare, Vector};
use super::wave::Wave;
use crate::isa::gcn::{Field::*, *};
use crate::meaning::{Env, Sources, evaluate};
use crate::sim::rows::{self, Row, lanes_of, lanes_through, to_mask};
use crate::spec::{Class, Form, Port, Trait, mask};
use crate::tables::{amdil, feature, gcn, generic};

/// An operand or a result in each lane.
pub type Lanes = [u64; 64];

/// The first bit and the width that an SDWA selection means.
pub fn selected(selection: u32) -> (u32, u32) {
    match selection {
        0..4 => (8 * selection, 8),
        4 | 5 => (16 * (selection - 4), 16),
        _ => (0, 32),
    }
}

fn sign_extended(value: u64, bits: u32) -> u64 {
    u64::from(((value as i32) << (32 - bits) >> (32 - bits)) as u32)
}

#[inline]
fn split(lanes: &Lanes, dword: usize) -> Row {
    std::array::from_fn(|lane| (lanes[lane] >> (32 * dword)) as u32)
}

impl Wave {
    #[inline]
    pub fn env(&self, core: &Core) -> Env<'static> {
        let (perturbation, garbage) = (core.conditions.perturbation, core.conditions.garbage);
        Env { flushes: self.mode.flushes(), perturbation, garbage, machine: None, is_opaque: false }
    }

    pub fn scalar_alu(&mut self, core: &Core, Decoded { instruction, sources, result, .. }: &Decoded) {
        let (row, mut operands, env) = (instruction.row(), [0; 3], &mut self.env(core));
        for (operand, &source) in operands.iter_mut().zip(sources) {
            *operand = self.scalar(instruction, source, 32 * source.dwords as u8).into();
        }
        let value = evaluate(env, instruction.op, [0, 0], &operands).0 as u64;
        let saved = row.is(Trait::SavesExec).then(|| self.exec());
        let given = saved.filter(|_| !row.is(Trait::GivesNewExec)).unwrap_or(value);
        result.iter().for_each(|&result| self.set_scalar(result, given));
        if saved.is_some() {
            self.set_scalar(Operand::new(EXEC, 2), value);
        }
        if let Some(flag) = row.flag {
            self.scc = evaluate(env, flag, [0, 0], &operands).0 != 0;
        }
    }

    #[inline]
    pub fn lanes(&self, instruction: &Instruction, source: Operand, bits: u8) -> Lanes {
        match source.dwords {
            _ if !source.is_vector() => [self.scalar(instruction, source, bits); 64],
            1 => self.row(source.code).map(u64::from),
            _ => {
                let (low, high) = (self.row(source.code), self.row(source.code + 1));
                std::array::from_fn(|lane| u64::from(low[lane]) | u64::from(high[lane]) << 32)
            }
        }
    }

    #[inline]
    pub fn write_lanes(&mut self, result: Operand, values: &Lanes) {
        self.write_some_lanes(result, values, self.exec());
    }

    #[inline]
    pub fn write_some_lanes(&mut self, result: Operand, values: &Lanes, exec: u64) {
        for dword in 0..result.dwords {
            rows::write(self.row_mut(result.code + dword), &split(values, dword.into()), exec);
        }
    }

    /// An operand after selection, abs and neg. `is_high` is for the second half of a packed op.
    fn source(
        &self,
        env: &mut Env,
        instruction: &Instruction,
        (index, port, source): (usize, &Port, Operand),
        is_high: bool,
    ) -> Lanes {
        let has = |field: Field| instruction[field] >> index & 1 != 0;
        let (form, is_mixed) =
            (instruction.row().form, instruction.row().form == Form::Packed && port.class == Class::Float);
        let bits = if is_mixed && has(OpSelHi) { 16 } else { number_width(port) };
        let mut lanes = self.lanes(instruction, source, bits);
        if port.is_condition() {
            return std::array::from_fn(|lane| lanes[0] >> lane & 1);
        }
        if source.code == LITERAL && bits == 64 && port.class == Class::Float {
            lanes = lanes.map(|high| high << 32);
        }
        if instruction.is_dpp && index == 0 {
            lanes = std::array::from_fn(|lane| self.dpp_source(instruction, lane).map_or(0, |from| lanes[from]));
        }
        if instruction.is_sdwa && index < 2 {
            let (first, width) = selected(instruction[[Sel0, Sel1][index]]);
            lanes = lanes.map(|value| {
                if has(Sext) { sign_extended(value >> first, width) } else { value >> first & !(u64::MAX << width) }
            });
        }
        // The addend of a dot product is a whole register.
        let is_whole = index == 2 && instruction.row().is(Trait::Reduces);
        if has(if is_high { OpSelHi } else { OpSel }) && !is_whole {
            lanes = lanes.map(|value| value >> 16);
        }
        let (clears, flips) = if form == Form::Packed && !is_mixed {
            (false, has(if is_high { Abs } else { Neg }))
        } else {
            (has(Abs), has(Neg))
        };
        if clears || flips {
            lanes = lanes.map(|value| value & !(u64::from(clears) << (bits - 1)) ^ u64::from(flips) << (bits - 1));
        }
        if is_mixed && bits == 16 {
            lanes = lanes.map(|half| evaluate(env, amdil::F16_TO_F32, [0, 0], &[half.into()]).0 as u64);
        }
        lanes
    }

    #[inline(never)]
    fn wide_vector_alu(&mut self, env: &mut Env, Decoded { instruction, sources, .. }: &Decoded, result: Operand) {
        for lane in lanes_of(self.exec()) {
            let read = |&source: &Operand| match source.is_vector() {
                true => self.wide(source, lane),
                false => self.scalar(instruction, source, 32 * source.dwords.min(2) as u8).into(),
            };
            let value = evaluate(env, instruction.op, [0, 0], &Vec::from_iter(sources.iter().map(read))).0;
            self.set_wide(result, lane, value);
        }
    }

    pub fn operands(&self, env: &mut Env, Decoded { instruction, sources, .. }: &Decoded, is_high: bool) -> [Lanes; 4] {
        let (mut operands, quiets) = ([[0; 64]; 4], !self.mode.is_ieee() && heeds_signalling(instruction.op));
        for (index, (port, &source)) in instruction.row().operands.iter().zip(sources).enumerate() {
            operands[index] = self.source(env, instruction, (index, port, source), is_high);
            if quiets {
                let bits = number_width(port);
                let quiet =
                    |value: u64| evaluate(env, generic::CANONICALIZE, [bits, 0], &[u128::from(value) & mask(bits)]).0;
                operands[index] = operands[index].map(quiet).map(|value| value as u64);
            }
        }
        operands
    }

    /// Puts the dwords of any operands into rows.
    #[inline(never)]
    fn spell_operands(&self, env: &mut Env, decoded @ Decoded { instruction, .. }: &Decoded, rows: &mut [Row]) {
        let (row, mut operands, mut rows) = (instruction.row(), self.operands(env, decoded, false), rows.iter_mut());
        if instruction.is_packed() {
            let packed = if row.is(Trait::Reduces) { 2 } else { 3 };
            for (low, high) in operands[..packed].iter_mut().zip(&self.operands(env, decoded, true)) {
                low.iter_mut().zip(high).for_each(|(low, high)| *low = *low & 0xffff | (high & 0xffff) << 16);
            }
        }
        for (port, lanes) in row.operands.iter().zip(&operands) {
            let dwords = port.width.fixed().div_ceil(32).into();
            (0..dwords).zip(&mut rows).for_each(|(dword, row)| *row = split(lanes, dword));
        }
    }

    #[inline(always)]
    pub fn vector_alu(&mut self, core: &mut Core, decoded @ Decoded { instruction, .. }: &Decoded, vector: &Vector) {
        let (Some(result), env) = (decoded.result, &mut self.env(core)) else { return };
        let Some(value) = vector.value else { return self.wide_vector_alu(env, decoded, result) };
        let (Spare { sources: spare, values, flags }, takes_shortcuts) =
            (&mut core.spare, core.conditions.takes_shortcuts);
        let mut sources: Sources = [&[0; 64]; _];
        match &vector.inputs {
            Some(inputs) if takes_shortcuts && (self.mode.is_ieee() || !heeds_signalling(instruction.op)) => {
                for ((source, input), spare) in sources.iter_mut().zip(inputs).zip(spare) {
                    *source = input.read(self, spare);
                }
            }
            _ => {
                self.spell_operands(env, decoded, spare);
                sources = spare.each_ref();
            }
        }
        let enabled = self.enabled_lanes(instruction);
        let count = if takes_shortcuts { lanes_through(enabled) } else { 64 };
        value(env, &sources, values, count);
        if let Some(flag) = vector.flag {
            flag(env, &sources, std::slice::from_mut(flags), count);
        }
        if !result.is_vector() {
            self.set_scalar(result, to_mask(&values[0]) & enabled);
        } else if vector.is_unmodified && takes_shortcuts {
            for (code, values) in (result.code..result.code + result.dwords).zip(&*values) {
                rows::write(self.row_mut(code), values, enabled);
            }
        } else {
            self.write_modified(env, instruction, result, values, enabled);
        }
        if instruction[Variant] & WRITES_EXEC != 0 {
            self.set_scalar(Operand::new(EXEC, 2), to_mask(&values[0]) & enabled);
        }
        if let Some(place) = decoded.flag {
            let is_faulty = instruction.op == gcn::V_DIV_SCALE_F64 && core.chip.has(feature::DIV_SCALE_BUG);
            self.set_scalar(place, if is_faulty { env.garbage as u64 } else { to_mask(flags) & enabled });
        }
    }

    #[inline(never)]
    fn write_modified(&mut self, env: &Env, instruction: &Instruction, result: Operand, rows: &[Row; 2], enabled: u64) {
        let (row, kept) = (instruction.row(), u64::MAX >> (64 - 32 * result.dwords));
        let mut values: Lanes =
            std::array::from_fn(|lane| (u64::from(rows[0][lane]) | u64::from(rows[1][lane]) << 32) & kept);
        if instruction[Clamp] | instruction[Omod] != 0 && row.results[0].class != Class::Integer {
            let modified = |value: u64, bits: u8| self.modified(env, instruction, value, bits);
            match (number_width(&row.results[0]), instruction.is_packed() && !row.is(Trait::Reduces)) {
                (32, false) => values.iter_mut().for_each(|value| *value = self.modified(env, instruction, *value, 32)),
                (bits, false) => values = values.map(|value| modified(value, bits)),
                (bits, true) => {
                    values = values.map(|value| modified(value & 0xffff, bits) | modified(value >> 16, bits) << 16)
                }
            }
        }
        self.write_some_lanes(result, &self.placed(instruction, result, values), enabled);
    }

    /// The whole register, for a result that goes into a part of it.
    #[inline]
    pub fn placed(&self, instruction: &Instruction, result: Operand, values: Lanes) -> Lanes {
        let ((first, width), unused) = match instruction.op {
            _ if instruction.is_sdwa => (selected(instruction[DstSel]), instruction[DstUnused]),
            gcn::V_MAD_MIXLO_F16 | gcn::V_FMA_MIXLO_F16 => ((0, 16), 2),
            gcn::V_MAD_MIXHI_F16 | gcn::V_FMA_MIXHI_F16 => ((16, 16), 2),
            _ if instruction.row().is(Trait::KeepsHigh) => ((2 * (instruction[OpSel] & 8), 16), 2),
            _ => return values,
        };
        let (field, old) = (!(u64::MAX << width) << first, self.row(result.code));
        std::array::from_fn(|lane| match unused {
            0 => values[lane] << first & field,
            1 => sign_extended(values[lane], width) << first,
            _ => values[lane] << first & field | u64::from(old[lane]) & !field,
        })
    }

    /// Scaling, which does nothing in IEEE mode or where denormals are kept, and the clamp to [0, 1].
    #[inline(always)]
    pub fn modified(&self, env: &Env, instruction: &Instruction, mut value: u64, bits: u8) -> u64 {
        if instruction[Omod] != 0 && !self.mode.is_ieee() && bits == 32 && self.mode.flushes() {
            value =
                env.round(env.float(value.into(), 32) * [1.0, 2.0, 4.0, 0.5][instruction[Omod] as usize], 32) as u64;
        }
        let number = env.float(value.into(), bits);
        match (instruction[Clamp] != 0 && (self.mode.clamps_nan() || !number.is_nan()), number > 0.0, number < 1.0) {
            (true, false, _) => 0,
            (true, _, false) => env.round(1.0, bits) as u64,
            _ => value,
        }
    }
}
