//! The intrinsics that work across the lanes of a wave. Each moves dwords.

use super::function::FunctionReader;
use super::instructions::generic_op;
use crate::error::Result;
use crate::ir::*;
use crate::spec::OpCode;
use crate::tables::generic::*;
use crate::tables::{amdil, feature};
use smallvec::smallvec;

/// As LLVM numbers the conditions of `fcmp` from 1, and those of `icmp` from 32.
const FLOAT_PREDICATES: [OpCode; 14] =
    [FOEQ, FOGT, FOGE, FOLT, FOLE, FONE, FORD, FUNO, FUEQ, FUGT, FUGE, FULT, FULE, FUNE];
const INTEGER_PREDICATES: [OpCode; 10] = [EQ, NE, UGT, UGE, ULT, ULE, SGT, SGE, SLT, SLE];

impl FunctionReader<'_, '_, '_> {
    fn by_dwords(&mut self, value: Value, mut each: impl FnMut(&mut Self, usize, Value) -> Value) -> Value {
        let dwords =
            Vec::from_iter(self.dwords(value).into_iter().enumerate().map(|(index, dword)| each(self, index, dword)));
        self.joined(&dwords, self.b.f.ty(value))
    }

    pub fn first_lane(&mut self, value: Value) -> Value {
        if self.b.f.as_constant(value).is_some() {
            return value;
        }
        self.by_dwords(value, |this, _, dword| this.b.value(amdil::FIRST_LANE, &[dword], Type::I32))
    }

    fn read_lane(&mut self, value: Value, lane: Value) -> Value {
        self.by_dwords(value, |this, _, dword| this.b.value(amdil::READ_LANE, &[dword, lane], Type::I32))
    }

    /// The bit that this lane has in a mask.
    pub fn own_bit(&mut self, mask: Value) -> Value {
        let lane = self.b.value(amdil::LANE_ID, &[], Type::I32);
        let [mask, lane] = [mask, lane].map(|value| self.b.resize(value, 64, ZEXT));
        let lowered = self.b.binary(LSHR, mask, lane);
        self.b.resize(lowered, 1, ZEXT)
    }

    pub fn ballot(&mut self, condition: Option<Value>, ty: Type) -> Value {
        let condition = condition.unwrap_or_else(|| self.b.f.constant(Type::I1, 1));
        let mask = self.b.value(BALLOT, &[condition], Type::I64);
        self.b.resize(mask, ty.bits, ZEXT)
    }

    /// One active lane after the other, from the lowest. A difference starts from 0.
    fn wave_reduction(&mut self, operation: &str, value: Value) -> Option<Value> {
        let signed =
            [("min", SMIN), ("max", SMAX)].into_iter().find(|(name, _)| *name == operation).map(|(_, code)| code);
        let code =
            signed.or(generic_op("", operation, &[ADD, SUB, AND, OR, XOR, UMIN, UMAX, FADD, FSUB, FMIN, FMAX]))?;
        let (ty, active, first) = (self.b.f.ty(value), self.ballot(None, Type::I64), self.first_lane(value));
        let first = match code {
            SUB => self.b.value(NEG, &[first], ty),
            FSUB => self.b.value(FNEG, &[first], ty),
            _ => first,
        };
        let without_lowest = |this: &mut Self, mask: Value| {
            let less = this.b.with_constant(SUB, mask, 1);
            this.b.binary(AND, mask, less)
        };
        let others = without_lowest(self, active);
        let state = self.repeat(
            &[first, others],
            |this, state| this.b.compare_constant(NE, state[1], 0),
            |this, state| {
                let lane = this.b.value(CTTZ, &state[1..], Type::I64);
                let lane = this.b.resize(lane, 32, ZEXT);
                let own = this.read_lane(value, lane);
                smallvec![this.b.binary(code, state[0], own), without_lowest(this, state[1])]
            },
        );
        Some(state[0])
    }

    fn dpp(&mut self, value: Value, old: Value, fields: &[Value]) -> Result<Value> {
        let mut control = 0;
        for (&field, (shift, most)) in fields.iter().zip([(0, 0x1ff), (20, 15), (16, 15), (11, 1)]) {
            control |= (self.constant_of(field)? & most) << shift;
        }
        let (control, old) = (self.b.f.int32(control), self.dwords(old));
        Ok(self
            .by_dwords(value, |this, index, dword| this.b.value(amdil::DPP, &[dword, control, old[index]], Type::I32)))
    }

    /// What follows `llvm.amdgcn.`.
    pub fn wave_op(&mut self, name: &str, values: &[Value], ty: Type) -> Result<Option<Value>> {
        let is_alike = |value: Value| self.b.f.ty(value) == ty;
        if let Some(chip) =
            self.r.chip.filter(|chip| !chip.has(feature::DPP) && (name.ends_with("dpp") || name.ends_with("permute")))
        {
            return self.b.loc.fail(format!("'llvm.amdgcn.{name}' needs gfx8 or later, and {} is earlier", chip.name));
        }
        Ok(Some(match (name, values) {
            ("ballot", &[condition]) => self.ballot(Some(condition), ty),
            ("inverse.ballot", &[mask]) => self.own_bit(mask),
            ("icmp" | "fcmp", &[a, b, predicate]) => {
                let (codes, first) =
                    if name == "icmp" { (&INTEGER_PREDICATES[..], 32) } else { (&FLOAT_PREDICATES[..], 1) };
                let holds = match (self.constant_of(predicate)?, name) {
                    (always @ (0 | 15), "fcmp") => self.b.f.constant(Type::I1, (always != 0).into()),
                    (own, _) if let Some(&code) = codes.get(own.wrapping_sub(first) as usize) => {
                        self.b.compare(code, a, b)
                    }
                    _ => return Ok(None),
                };
                self.ballot(Some(holds), ty)
            }
            ("readfirstlane", &[value]) => self.first_lane(value),
            ("readlane", &[value, lane]) => {
                let lane = self.first_lane(lane);
                self.read_lane(value, lane)
            }
            ("writelane", &[value, lane, old]) => {
                let [value, lane] = [value, lane].map(|operand| self.first_lane(operand));
                let (own, lane) = (self.b.value(amdil::LANE_ID, &[], Type::I32), self.b.with_constant(AND, lane, 63));
                let is_own = self.b.compare(EQ, own, lane);
                self.select(is_own, value, old)
            }
            ("ds.bpermute", &[at, value]) => self.b.value(amdil::BPERMUTE, &[at, value], ty),
            ("wave.shuffle", &[value, lane]) => {
                self.by_dwords(value, |this, _, dword| this.b.value(SHUFFLE, &[dword, lane], Type::I32))
            }
            ("ds.permute", &[at, value]) => self.b.value(amdil::PERMUTE, &[at, value], ty),
            ("ds.swizzle", &[value, pattern]) => {
                let pattern = self.b.f.int32(self.constant_of(pattern)? & 0xffff);
                self.b.value(amdil::SWIZZLE, &[value, pattern], ty)
            }
            ("mov.dpp", &[value, ref fields @ ..]) if fields.len() == 4 => {
                let old = self.b.splat_constant(self.b.f.ty(value), 0);
                self.dpp(value, old, fields)?
            }
            ("update.dpp", &[old, value, ref fields @ ..]) if fields.len() == 4 && is_alike(old) && is_alike(value) => {
                self.dpp(value, old, fields)?
            }
            ("wavefrontsize", []) => self.b.f.constant(ty, 64),
            (_, &[value, _]) if let Some(operation) = name.strip_prefix("wave.reduce.") => {
                return Ok(self.wave_reduction(operation, value));
            }
            _ => return Ok(None),
        }))
    }
}
