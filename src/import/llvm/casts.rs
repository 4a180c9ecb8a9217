//! Casts, between numbers and between address spaces.

use super::function::{FunctionReader, Parts};
use super::instructions::generic_op;
use super::types::Ty;
use crate::error::Result;
use crate::ir::*;
use crate::spec::OpCode;
use crate::spec::Space;
use crate::tables::amdil;
use crate::tables::generic::*;
use smallvec::smallvec;

pub const CASTS: [OpCode; 7] = [ZEXT, SEXT, TRUNC, SITOFP, UITOFP, FPTOSI, FPTOUI];

impl FunctionReader<'_, '_, '_> {
    pub fn cast(&mut self, opcode: &str) -> Result<Parts> {
        let from = self.number_type()?;
        let parts = self.parts(from)?;
        self.r.s.expect_word("to")?;
        let to = self.number_type()?;
        match from.as_type().and(to.as_type()) {
            Some(ty) => Ok(smallvec![self.converted_by(opcode, parts[0], from, to, ty)?]),
            None => self.limb_cast(opcode, &parts, from, to),
        }
    }

    pub fn converted_by(&mut self, opcode: &str, value: Value, from: Ty, to: Ty, ty: Type) -> Result<Value> {
        Ok(match (opcode, from, to) {
            ("bitcast", ..) => self.b.bitcast(value, ty),
            ("sitofp" | "uitofp", _, Ty::Bfloat(_)) => self.bfloat_of_integer(value, opcode == "sitofp", to),
            (_, _, Ty::Bfloat(_)) => self.rounded(value, to),
            (_, Ty::Bfloat(_), _) => match (self.widened(value, from), generic_op("", opcode, &CASTS)) {
                (float, Some(code)) => self.b.value(code, &[float], ty),
                (float, None) => self.converted(float, ty.bits),
            },
            ("addrspacecast", Ty::Pointer(own, first), Ty::Pointer(_, second)) if own.is_vector() => {
                let [from, to] = [(own, first), (ty, second)].map(|(ty, space)| Ty::Pointer(ty.scalar(), space));
                let lanes =
                    self.lanes(value).into_iter().map(|lane| self.converted_by(opcode, lane, from, to, ty.scalar()));
                let lanes: Vec<Value> = lanes.collect::<Result<_>>()?;
                self.with_lanes(&lanes, ty)
            }
            ("ptrtoint" | "inttoptr", ..) => self.b.resize(value, ty.bits, ZEXT),
            ("addrspacecast", ..) if from == to => value,
            ("addrspacecast", Ty::Pointer(_, 1), Ty::Pointer(_, 4))
            | ("addrspacecast", Ty::Pointer(_, 4), Ty::Pointer(_, 1)) => value,
            ("addrspacecast", ..) if !self.r.is_gcn => {
                return self.b.loc.fail("r600 has no generic address space to cast to or from");
            }
            ("addrspacecast", Ty::Pointer(_, 0 | 1 | 4), Ty::Pointer(_, 0 | 1 | 4)) => value,
            ("addrspacecast", Ty::Pointer(Type::I32, number @ (3 | 5)), Ty::Pointer(_, 0)) => {
                self.cast_to_flat(value, self.r.space(number, self.b.loc)?)
            }
            ("addrspacecast", Ty::Pointer(Type::I64, 0), Ty::Pointer(_, 3 | 5)) => self.out_of_flat(value),
            ("addrspacecast", ..) => return self.b.loc.fail("this cast between address spaces is not supported"),
            _ => self.b.value(generic_op("", opcode, &CASTS).unwrap_or(FCONVERT), &[value], ty),
        })
    }

    pub fn converted(&mut self, value: Value, bits: u8) -> Value {
        let ty = self.b.f.ty(value);
        if ty.bits == bits { value } else { self.b.value(FCONVERT, &[value], ty.with_element(Type::float(bits))) }
    }

    /// A flat pointer has its aperture above a local or private one. Null is 0 there, and all ones here.
    pub fn cast_to_flat(&mut self, pointer: Value, space: Space) -> Value {
        let (space, null) = (self.b.f.int32(space as u32), self.b.f.constant(Type::I64, 0));
        let aperture = self.b.value(amdil::APERTURE, &[space], Type::I32);
        let (flat, is_null) = (
            self.b.value(amdil::PAIR, &[pointer, aperture], Type::I64),
            self.b.compare_constant(EQ, pointer, u128::MAX),
        );
        self.b.select(is_null, null, flat)
    }

    /// Whether a flat pointer leads to local, or to private memory.
    pub fn is_in_aperture(&mut self, pointer: Value, space: Space) -> Value {
        let space = self.b.f.int32(space as u32);
        let high = self.b.value(amdil::HI, &[pointer], Type::I32);
        let aperture = self.b.value(amdil::APERTURE, &[space], Type::I32);
        self.b.compare(EQ, high, aperture)
    }

    pub fn out_of_flat(&mut self, pointer: Value) -> Value {
        let (narrow, is_null, null) =
            (self.b.resize(pointer, 32, ZEXT), self.b.compare_constant(EQ, pointer, 0), self.b.f.int32(u32::MAX));
        self.b.select(is_null, null, narrow)
    }
}
