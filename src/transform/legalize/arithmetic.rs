//! Ops on one lane. Only the primitives need a recipe for each width: any other op can be replaced by its meaning.

use super::{Lane, Lanes, Legalizer, container};
use crate::ir::*;
use crate::meaning::{Domain, unfold};
use crate::spec::{Class, MAX_OPERANDS, OpCode, Port, Trait, Width, Widths, mask};
use crate::tables::generic::*;
use crate::tables::{amdil, feature};

const NO_FP64: &str = "fp64 arithmetic is not supported on this chip: of TeraScale, only cypress and cayman have it";

impl Domain for Legalizer<'_, '_> {
    type Value = Lane;

    fn constant(&mut self, value: u128, bits: u8) -> Lane {
        let low = self.b.f.constant(container(bits), value);
        Lane { low, high: if bits > 64 { self.b.f.constant(Type::I64, value >> 64) } else { low } }
    }

    fn apply(&mut self, op: OpCode, widths: Widths, operands: &[Lane]) -> Lane {
        let (row, bits) = (op.row(), widths[0]);
        let op = row.canonical;
        let is_native = row.is(Trait::Primitive) || row.type_variables == 0 || row.native.contains(&bits);
        let widens_well = bits < 64 && matches!(op, SDIV | SREM | UREM)
            || bits < 32 && matches!(op, SMIN | SMAX | UMIN | UMAX | FMIN | FMAX);
        let is_float = |port: &Port| port.class == Class::Float && matches!(port.width, Width::Variable(_));
        match op {
            FREEZE if self.b.f.is_defined_by(operands[0].low, POISON) => self.constant(0, bits),
            SADD_SAT | SSUB_SAT if (2..=32).contains(&bits) && self.has(feature::PACKED) => {
                self.clamped(op, bits, operands).into()
            }
            _ if row.is(Trait::Shorthand) || !is_native && !widens_well => {
                unfold(self, op, widths, operands).expect("only primitives lack a meaning")
            }
            FCONVERT if bits == widths[1] => self.apply(CANONICALIZE, [bits, 0], operands),
            ZEXT | SEXT | TRUNC => self.resize(op, operands[0], bits, widths[1]),
            _ if row.operands.iter().chain(row.results.iter()).any(is_float) => self.float(op, widths, operands),
            _ if matches!(bits, 0 | 32 | 64) || bits == 1 && matches!(op, AND | OR | XOR | SELECT | POISON) => {
                self.emit(op, widths, operands).into()
            }
            _ if bits > 64 => self.wide(op, bits, operands),
            _ => self.narrow(op, bits, operands).into(),
        }
    }
}

impl Legalizer<'_, '_> {
    /// The op as it is, at legal widths.
    pub(super) fn emit(&mut self, op: OpCode, widths: Widths, operands: &[Lane]) -> Value {
        let mut values = [Value::default(); MAX_OPERANDS];
        values.iter_mut().zip(operands).for_each(|(value, lane)| *value = lane.low);
        let operands = &values[..operands.len()];
        let result = op.row().results[0];
        let is_float = result.class == Class::Float || op == SELECT && self.b.f.ty(operands[1]).is_float;
        let ty = if is_float { Type::float } else { Type::int }(result.width.resolve(widths));
        let id = self.b.op(op, operands, &[ty]);
        // The steps of a shorthand have its freedoms.
        let is_own = op == self.source.0 && result.class == Class::Float;
        if is_own || self.source.0.row().is(Trait::Shorthand) && self.source.0.row().type_variables == 0 {
            self.b.f.ops[id].flags = self.source.1;
        }
        self.b.f.ops[id].result()
    }

    /// Fills the spare bits of an i32 or i64 with zeros, or with the sign. An i1 becomes an i32.
    pub(super) fn clean(&mut self, extension: OpCode, value: Value, bits: u8) -> Value {
        let spare = self.b.f.ty(value).bits - bits;
        match (extension, self.b.f.ty(value).bits) {
            (_, 1) => self.b.value(extension, &[value], Type::I32),
            _ if spare == 0 => value,
            (SEXT, 32) if bits == 8 && self.b.f.is_defined_by(value, amdil::LOAD_S8) => value,
            (SEXT, 32) if bits == 16 && self.b.f.is_defined_by(value, amdil::LOAD_S16) => value,
            (SEXT, 32) => {
                let operands = [value, self.b.f.int32(0), self.b.f.int32(bits.into())];
                self.b.value(amdil::BFE_S, &operands, Type::I32)
            }
            (SEXT, _) => {
                let raised = self.b.with_constant(SHL, value, spare.into());
                self.b.with_constant(ASHR, raised, spare.into())
            }
            _ => self.b.with_constant(AND, value, mask(bits)),
        }
    }

    /// Truncates, or extends with `extension`.
    pub(super) fn resize(&mut self, extension: OpCode, lane: Lane, from: u8, to: u8) -> Lane {
        let low = if from < to.min(64) { self.clean(extension, lane.low, from) } else { lane.low };
        let low = self.b.resize(low, container(to).bits, extension);
        let high = match (to > 64, from > 64, extension) {
            (false, ..) => low,
            (_, true, _) if from < to => self.clean(extension, lane.high, from - 64),
            (_, true, _) => lane.high,
            (.., SEXT) => self.b.with_constant(ASHR, low, 63),
            _ => self.b.f.constant(Type::I64, 0),
        };
        Lane { low, high }
    }

    /// A signed sum that saturates, in the high bits of a dword.
    fn clamped(&mut self, op: OpCode, bits: u8, operands: &[Lane]) -> Value {
        let [a, b] = [0, 1].map(|index| self.b.with_constant(SHL, operands[index].low, (32 - bits).into()));
        let sum =
            self.b.value(if op == SADD_SAT { amdil::SADD_CLAMPED } else { amdil::SSUB_CLAMPED }, &[a, b], Type::I32);
        self.b.with_constant(ASHR, sum, (32 - bits).into())
    }

    /// An integer op in a container that is wider than its type.
    fn narrow(&mut self, op: OpCode, bits: u8, operands: &[Lane]) -> Value {
        let width = container(bits.max(2)).bits;
        let spare = u128::from(width - bits);
        let widen = |(index, lane): (usize, &Lane)| {
            Lane::from(match (op, index) {
                (SLT | SDIV | SREM | SMIN | SMAX, _) | (ASHR, 0) => self.clean(SEXT, lane.low, bits),
                (ADD | SUB | MUL | AND | OR | XOR | SELECT | BSWAP | BITREVERSE, _) | (SHL, 0) if bits > 1 => lane.low,
                _ => self.clean(ZEXT, lane.low, bits),
            })
        };
        let mut operands: Lanes = operands.iter().enumerate().map(widen).collect();
        if op == UMULH {
            operands[0] = self.b.with_constant(SHL, operands[0].low, spare).into();
        }
        let result = self.emit(op, [width, 0], &operands);
        let result = match op {
            CTLZ => self.b.with_constant(SUB, result, spare),
            BSWAP | BITREVERSE => self.b.with_constant(LSHR, result, spare),
            _ => result,
        };
        if bits == 1 { self.b.resize(result, 1, ZEXT) } else { result }
    }

    /// Between a float and an integer of over 64 bits. An f16 goes by way of an f32, which holds all of its range exactly.
    fn wide_conversion(&mut self, op: OpCode, [from, to]: Widths, operand: Lane) -> Lane {
        if matches!(op, SITOFP | UITOFP) {
            let (extension, code) =
                if op == SITOFP { (SEXT, amdil::I128_TO_FLOAT) } else { (ZEXT, amdil::U128_TO_FLOAT) };
            let whole = self.resize(extension, operand, from, 128);
            let float = self.apply(code, [to.max(32), 0], &[whole]);
            return if to == 16 { self.apply(FCONVERT, [32, 16], &[float]) } else { float };
        }
        if !matches!(op, FPTOSI | FPTOUI) {
            return self.unsupported("this op is not supported on integers of over 64 bits", 1);
        }
        let float = if from == 16 { self.apply(FCONVERT, [16, 32], &[operand]) } else { operand };
        self.apply(amdil::FLOAT_TO_I128, [from.max(32), 0], &[float])
    }

    /// f16 arithmetic is done in f32, which has enough digits for rounding twice to be harmless.
    fn float(&mut self, op: OpCode, widths: Widths, operands: &[Lane]) -> Lane {
        let (row, mut legal) = (op.row(), widths);
        let result = row.results[0];
        let bits = result.width.resolve(widths);
        for port in row.operands.iter().chain([&result]) {
            let Width::Variable(index) = port.width else { continue };
            legal[index as usize] = match (port.class, widths[index as usize]) {
                (Class::Float, 64) if !self.has(feature::FP64) => return self.unsupported(NO_FP64, bits),
                (Class::Float, 16) if op == FMA && self.has(feature::F16) => {
                    return self.emit(amdil::FMA16, [0, 0], operands).into();
                }
                (Class::Float, 16) if op == FMA => return self.apply(amdil::FMA16_IN_STEPS, [0, 0], operands),
                (Class::Float, 16) if op == FMA_ROUNDED => return self.apply(amdil::FMA16_ROUNDED, [0, 0], operands),
                (Class::Float, 64) if op == FCONVERT && bits == 16 => {
                    return self.emit(amdil::F64_TO_F16, [0, 0], operands).into();
                }
                (Class::Float, 16) if op == DENORMAL => {
                    return self.unsupported("this op is not supported on f16", bits);
                }
                (_, 65..) => return self.wide_conversion(op, widths, operands[0]),
                (_, width) => container(width.max(2)).bits,
            };
        }
        let widen = |(port, lane): (&Port, &Lane)| match (port.class, port.width.resolve(widths)) {
            (Class::Float, 16) => self.b.value(amdil::F16_TO_F32, &[lane.low], Type::F32).into(),
            (Class::Float, _) => *lane,
            (_, width) => self.clean(if op == SITOFP { SEXT } else { ZEXT }, lane.low, width).into(),
        };
        let operands: Lanes = row.operands.iter().zip(operands).map(widen).collect();
        let value =
            if op == FCONVERT && legal[0] == legal[1] { operands[0].low } else { self.emit(op, legal, &operands) };
        Lane::from(match (result.class, bits) {
            (Class::Float, 16) => self.b.value(amdil::F32_TO_F16, &[value], Type::I32),
            (_, 1) => self.b.resize(value, 1, ZEXT),
            _ => value,
        })
    }
}
