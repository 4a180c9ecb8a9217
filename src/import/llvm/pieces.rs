//! Values taken apart into lanes or dwords, and put together again.

use super::function::FunctionReader;
use crate::ir::*;
use crate::tables::generic::*;

/// Integers of a width, with so many bits in all.
fn integers(bits: u8, total: u32) -> Type {
    if total == u32::from(bits) { Type::int(bits) } else { Type::int(bits).vector((total / u32::from(bits)) as usize) }
}

impl FunctionReader<'_, '_, '_> {
    /// A scalar is its own only lane.
    pub fn lanes(&mut self, value: Value) -> Vec<Value> {
        let ty = self.b.f.ty(value);
        if ty.is_vector() { (0..ty.lanes()).map(|lane| self.b.extract(value, lane)).collect() } else { vec![value] }
    }

    pub fn with_lanes(&mut self, lanes: &[Value], ty: Type) -> Value {
        if ty.is_vector() { self.b.value(BUILD, lanes, ty) } else { lanes[0] }
    }

    /// Its bits in pieces of a width, the lowest first. The last is filled with zeros.
    fn pieces(&mut self, value: Value, bits: u8) -> Vec<Value> {
        let total = self.b.f.ty(value).total_bits();
        let unit = if total.is_multiple_of(bits.into()) {
            bits
        } else {
            [16, 8, 1].into_iter().find(|&unit| total.is_multiple_of(unit.into())).unwrap_or(1)
        };
        let units = self.b.bitcast(value, integers(unit, total));
        let (mut units, each) = (self.lanes(units), usize::from(bits / unit));
        units.resize(units.len().next_multiple_of(each), self.b.f.constant(Type::int(unit), 0));
        let piece = |own: &[Value]| {
            let joined = self.with_lanes(own, integers(unit, bits.into()));
            self.b.bitcast(joined, Type::int(bits))
        };
        units.chunks(each).map(piece).collect()
    }

    pub fn dwords(&mut self, value: Value) -> Vec<Value> {
        match self.b.f.ty(value) {
            ty if !ty.is_vector() && !ty.is_float && ty.bits < 32 => vec![self.b.resize(value, 32, ZEXT)],
            _ => self.pieces(value, 32),
        }
    }

    /// The value of a type that the first of these bits make.
    pub fn joined(&mut self, dwords: &[Value], ty: Type) -> Value {
        let total = ty.total_bits();
        if let (&[only], ..32) = (dwords, total) {
            let narrow = self.b.resize(only, total as u8, ZEXT);
            return self.b.bitcast(narrow, ty);
        }
        let unit = [32, 16, 8].into_iter().find(|&unit| total.is_multiple_of(unit.into())).unwrap_or(1);
        let mut units = Vec::from_iter(dwords.iter().flat_map(|&dword| self.pieces(dword, unit)));
        units.truncate((total / u32::from(unit)) as usize);
        let whole = self.with_lanes(&units, integers(unit, total));
        self.b.bitcast(whole, ty)
    }
}
