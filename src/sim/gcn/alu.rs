//! The ALUs: operands and modifiers here, and the arithmetic from each op's meaning.

use super::Core;
use super::code::Decoded;
use super::mode::heeds_signalling;
use super::wave::Wave;
use crate::isa::gcn::{Field::*, *};
use crate::meaning::{Env, evaluate, evaluate_wide_lanes};
use crate::sim::lanes_of;
use crate::spec::{Class, Form, OpCode, Port, Trait, mask};
use crate::tables::{amdil, feature, gcn, generic};

/// An operand or a result in each lane.
pub type Lanes = [u64; 64];

/// The first bit and the width that an SDWA selection means.
fn selected(selection: u32) -> (u32, u32) {
    match selection {
        0..4 => (8 * selection, 8),
        4 | 5 => (16 * (selection - 4), 16),
        _ => (0, 32),
    }
}

fn sign_extended(value: u64, bits: u32) -> u64 {
    u64::from(((value as i32) << (32 - bits) >> (32 - bits)) as u32)
}

fn to_mask(bits: &Lanes) -> u64 {
    bits.iter().enumerate().map(|(lane, bit)| (bit & 1) << lane).sum()
}

impl Wave {
    pub fn env(&self, core: &Core) -> Env<'static> {
        let (perturbation, garbage) = (core.conditions.perturbation, core.conditions.garbage);
        Env { flushes: self.mode.flushes(), perturbation, garbage, machine: None, is_opaque: false }
    }

    pub fn scalar_alu(&mut self, core: &Core, Decoded { instruction, sources, .. }: &Decoded) {
        let (row, mut operands, env) = (instruction.row(), [0; 3], &mut self.env(core));
        for (operand, &source) in operands.iter_mut().zip(sources) {
            *operand = self.scalar(instruction, source, 32 * source.dwords as u8).into();
        }
        let value = evaluate(env, instruction.op, [0, 0], &operands).0 as u64;
        let saved = row.is(Trait::SavesExec).then(|| self.exec());
        let given = saved.filter(|_| !row.is(Trait::GivesNewExec)).unwrap_or(value);
        instruction.result().into_iter().for_each(|result| self.set_scalar(result, given));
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
            if exec == u64::MAX {
                let row = self.row_mut(result.code + dword);
                row.iter_mut().zip(values).for_each(|(old, value)| *old = (value >> (32 * dword)) as u32);
                continue;
            }
            for (lane, (old, value)) in self.row_mut(result.code + dword).iter_mut().zip(values).enumerate() {
                *old = if exec >> lane & 1 != 0 { (value >> (32 * dword)) as u32 } else { *old };
            }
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
        if port.width.resolve([0, 0]) == 1 {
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

    /// Most instructions have no modifier, and only dwords.
    fn plain_vector_alu(&mut self, core: &Core, Decoded { instruction, sources, .. }: &Decoded, result: Operand) {
        let (mut operands, mut values) = ([[0; 64]; 3], [0; 64]);
        for ((lanes, &source), port) in operands.iter_mut().zip(sources).zip(instruction.row().operands.iter()) {
            match source.is_vector() {
                true => lanes.iter_mut().zip(self.row(source.code)).for_each(|(lane, &value)| *lane = value.into()),
                false => lanes.fill(self.scalar(instruction, source, number_width(port))),
            }
        }
        let [a, b, c] = &operands;
        evaluate_wide_lanes(&mut self.env(core), instruction.op, [a, b, c, c], &mut values);
        self.write_lanes(result, &values);
    }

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
            for value in operands[index].iter_mut().filter(|_| quiets) {
                let bits = number_width(port);
                *value = evaluate(env, generic::CANONICALIZE, [bits, 0], &[u128::from(*value) & mask(bits)]).0 as u64;
            }
        }
        operands
    }

    pub fn vector_alu(&mut self, core: &Core, decoded @ Decoded { instruction, .. }: &Decoded) {
        if let Some(result) = decoded.plain_result.filter(|_| self.mode.is_ieee() || !decoded.obeys_mode) {
            return self.plain_vector_alu(core, decoded, result);
        }
        let (row, env) = (instruction.row(), &mut self.env(core));
        let (Some(result), port) = (instruction.result(), &row.results[0]) else { return };
        if result.dwords > 2 {
            return self.wide_vector_alu(env, decoded, result);
        }
        let op = row.clamped.filter(|_| instruction[Clamp] != 0).unwrap_or(instruction.op);
        let run = |env: &mut Env, op: OpCode, operands: &[Lanes; 4]| {
            let mut results = [0; 64];
            evaluate_wide_lanes(env, op, operands.each_ref().map(|lanes| &lanes[..]), &mut results);
            results
        };
        let mut operands = self.operands(env, decoded, false);
        if instruction.is_packed() {
            let packed = if row.is(Trait::Reduces) { 2 } else { 3 };
            for (low, high) in operands[..packed].iter_mut().zip(self.operands(env, decoded, true)) {
                low.iter_mut().zip(high).for_each(|(low, high)| *low = *low & 0xffff | (high & 0xffff) << 16);
            }
        }
        let mut values = run(env, op, &operands);
        if instruction[Clamp] | instruction[Omod] != 0 && port.class != Class::Integer {
            let mut modified = |value: u64| self.modified(env, instruction, value, number_width(port));
            values = match instruction.is_packed() && !row.is(Trait::Reduces) {
                true => values.map(|value| modified(value & 0xffff) | modified(value >> 16) << 16),
                false => values.map(modified),
            };
        }
        let is_faulty = instruction.op == gcn::V_DIV_SCALE_F64 && core.chip.has(feature::DIV_SCALE_BUG);
        let enabled = self.enabled_lanes(instruction);
        let flags = row
            .flag
            .map(|flag| if is_faulty { env.garbage as u64 } else { to_mask(&run(env, flag, &operands)) & enabled });
        match result.is_vector() {
            true => self.write_some_lanes(result, &self.placed(instruction, result, values), enabled),
            false => self.set_scalar(result, to_mask(&values) & enabled),
        }
        if instruction[Variant] & WRITES_EXEC != 0 {
            self.set_scalar(Operand::new(EXEC, 2), to_mask(&values) & enabled);
        }
        instruction.flag().into_iter().zip(flags).for_each(|(place, flags)| self.set_scalar(place, flags));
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
    pub fn modified(&self, env: &mut Env, instruction: &Instruction, value: u64, bits: u8) -> u64 {
        let mut value = u128::from(value);
        if instruction[Omod] != 0 && !self.mode.is_ieee() && bits == 32 && self.mode.flushes() {
            let exponent = [0, 1, 2, u32::MAX][instruction[Omod] as usize];
            value = evaluate(env, generic::LDEXP, [32, 0], &[value, exponent.into()]).0;
        }
        let one = evaluate(env, generic::SITOFP, [32, bits], &[1]).0;
        let mut holds = |op: OpCode, a: u128, b: u128| evaluate(env, op, [bits, 0], &[a, b]).0 != 0;
        let clamps = instruction[Clamp] != 0 && (self.mode.clamps_nan() || holds(generic::FOEQ, value, value));
        match (clamps, holds(generic::FOLT, 0, value), holds(generic::FOLT, value, one)) {
            (true, false, _) => 0,
            (true, _, false) => one as u64,
            _ => value as u64,
        }
    }
}
