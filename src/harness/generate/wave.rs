//! Random ops across lanes, and the patterns that only some of GCN's instructions cover.

use super::Generator;
use crate::ir::*;
use crate::isa::gcn::{ALL_BANKS_AND_ROWS, BOUND_CTRL, is_dpp_pattern};
use crate::spec::{Class, OpCode};
use crate::tables::generic::*;
use crate::tables::{amdil, feature};

impl Generator<'_, '_> {
    pub(super) fn gcn_op(&mut self) {
        let [a, b] = [(); 2].map(|()| self.value(Type::I32));
        let has_dpp = self.chip.has(feature::DPP);
        let value = match self.rng.u8(..12) {
            0 => {
                let condition = self.value(Type::I1);
                self.b.value(BALLOT, &[condition], Type::I64)
            }
            1 => self.b.value(amdil::FIRST_LANE, &[a], Type::I32),
            2 => {
                let active = self.active_lane();
                self.b.value(amdil::READ_LANE, &[a, active], Type::I32)
            }
            3 => {
                let pattern = self.b.f.int32(self.rng.u32(..0x8100));
                self.b.value(amdil::SWIZZLE, &[a, pattern], Type::I32)
            }
            4 if has_dpp => {
                let code = self.pick(&[SHUFFLE, SEND, amdil::BPERMUTE, amdil::PERMUTE]);
                self.b.value(code, &[a, b], Type::I32)
            }
            5..8 if has_dpp => self.dpp(a, b),
            8 => self.dot_product(a, b),
            9 => {
                let operands = [(); 3].map(|()| self.float_or_half());
                self.b.value(FMA, &operands, Type::F32)
            }
            10 => self.intrinsic(),
            _ => self.b.value(amdil::LANE_ID, &[], Type::I32),
        };
        self.pool.push(value);
    }

    /// The highest.
    fn active_lane(&mut self) -> Value {
        let always = self.b.f.constant(Type::I1, 1);
        let mask = self.b.value(BALLOT, &[always], Type::I64);
        let above = self.b.value(CTLZ, &[mask], Type::I64);
        let above = self.b.resize(above, 32, ZEXT);
        self.b.with_constant(XOR, above, 63)
    }

    /// Mostly with a user that it can be folded into.
    fn dpp(&mut self, a: Value, b: Value) -> Value {
        let pattern = std::iter::repeat_with(|| self.rng.u32(0xe0..0x144)).find(|&code| is_dpp_pattern(code));
        let masks = if self.rng.bool() { ALL_BANKS_AND_ROWS } else { self.rng.u32(..256) << 16 };
        let bound = self.pick(&[0, BOUND_CTRL]);
        let control = self.b.f.int32(pattern.unwrap_or_default() | masks | bound);
        let constant = self.pick(&[0, 0, u32::MAX, 1 << 31, u32::MAX >> 1]);
        let old = if self.rng.u8(..4) == 0 { self.value(Type::I32) } else { self.b.f.int32(constant) };
        let mut operands = [self.b.value(amdil::DPP, &[a, control, old], Type::I32), b];
        self.rng.shuffle(&mut operands);
        let code = self.pick(&[ADD, SUB, AND, OR, XOR, UMIN, UMAX, SMIN, SMAX, MUL, FADD, FSUB]);
        let ty = if matches!(code, FADD | FSUB) { Type::F32 } else { Type::I32 };
        let operands = operands.map(|operand| self.b.bitcast(operand, ty));
        self.b.value(code, &operands, ty)
    }

    /// One lane may be missing.
    fn dot_product(&mut self, a: Value, b: Value) -> Value {
        let (shape, extension) = (self.pick(&[Type::I8.vector(4), Type::int(16).vector(2)]), self.pick(&[ZEXT, SEXT]));
        let [a, b] = [a, b].map(|dword| {
            let lanes = self.b.bitcast(dword, shape);
            self.b.resize(lanes, 32, extension)
        });
        let (products, mut lanes) = (self.b.binary(MUL, a, b), Vec::from_iter(0..shape.lanes()));
        self.rng.shuffle(&mut lanes);
        lanes.truncate(shape.lanes() - usize::from(self.rng.u8(..4) == 0));
        lanes.into_iter().fold(self.value(Type::I32), |sum, lane| {
            let product = self.b.extract(products, lane);
            self.b.binary(ADD, sum, product)
        })
    }

    fn float_or_half(&mut self) -> Value {
        let (dword, lane) = (self.value(Type::I32), self.rng.usize(..3));
        if lane == 2 {
            return self.b.bitcast(dword, Type::F32);
        }
        let halves = self.b.bitcast(dword, Type::float(16).vector(2));
        let half = self.b.extract(halves, lane);
        self.b.value(FCONVERT, &[half], Type::F32)
    }

    /// Those on integers, which are exact.
    fn intrinsic(&mut self) -> Value {
        let suits = |code: &OpCode| {
            let row = code.row();
            let is_dword = |port: &crate::spec::Port| port.class == Class::Integer && port.width.fixed() == 32;
            !row.instruction.row().intrinsic.is_empty()
                && row.form.is_valu()
                && row.exists_on(self.chip)
                && row.operands.iter().chain(row.results.iter()).all(is_dword)
                && (row.instruction == *code || self.chip.has(feature::INTEGER_CLAMP))
        };
        let codes = Vec::from_iter(OpCode::all().filter(suits));
        let code = self.pick(&codes);
        let operands = self.values(&vec![Type::I32; code.row().operands.len()]);
        self.b.value(code, &operands, Type::I32)
    }
}
