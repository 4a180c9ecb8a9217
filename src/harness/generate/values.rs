//! Random types and computations.

use super::Generator;
use crate::ir::*;
use crate::prove::interesting;
use crate::spec::{Class, OpCode, Trait, Width};
use crate::tables::generic::*;
use std::sync::LazyLock;

const WIDTHS: [u8; 16] = [1, 1, 4, 8, 8, 16, 24, 32, 32, 32, 32, 33, 64, 64, 96, 128];

/// Not for programs, or open to more than one result.
const EXCLUDED: [OpCode; 7] = [POISON, PTRADD, ATOMIC_OLD, DENORMAL, CANONICAL, FITS_SIGNED, FITS_UNSIGNED];
/// These make a promise, or say what a flag promises.
#[rustfmt::skip]
const PROMISES: [OpCode; 17] = [
    WITHIN, SURELY_WITHIN, IN_RANGE, SIGN_BITS, ADD_NSW, ADD_NUW, SUB_NSW, SUB_NUW, MUL_NSW, MUL_NUW, SHL_NSW, SHL_NUW, LSHR_EXACT,
    ASHR_EXACT, UDIV_EXACT, SDIV_EXACT, OR_DISJOINT,
];

static PURE_OPS: LazyLock<Vec<OpCode>> = LazyLock::new(|| {
    let is_pure = |op: &OpCode| {
        let row = op.row();
        row.name.starts_with("generic.")
            && row.type_variables > 0
            && !row.has_effect()
            && !row.is(Trait::Approximate)
            && !EXCLUDED.contains(op)
            && !PROMISES.contains(op)
    };
    OpCode::all().filter(is_pure).collect()
});

impl Generator<'_, '_> {
    pub(super) fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn element(&mut self, class: Class) -> Type {
        match class == Class::Float || class == Class::Any && self.rng.u8(..4) == 0 {
            true => Type::float(self.pick(&[32, 32, 32, 32, 16, 64, 64][..if self.chip.is_gcn() { 7 } else { 5 }])),
            false => Type::int(self.pick(&WIDTHS)),
        }
    }

    pub(super) fn ty(&mut self) -> Type {
        let element = self.element(Class::Any);
        let odds = if element.bits == 16 { 2 } else { 6 };
        if element.bits <= 64 && self.rng.u8(..odds) == 0 { element.vector(self.pick(&[2, 3, 4, 5])) } else { element }
    }

    pub(super) fn types(&mut self, most: usize) -> Vec<Type> {
        (0..self.rng.usize(1..=most)).map(|_| self.ty()).collect()
    }

    pub(super) fn values(&mut self, types: &[Type]) -> Vec<Value> {
        types.iter().map(|&ty| self.value(ty)).collect()
    }

    /// A constant, or one of the pool, most often a recent one.
    pub(super) fn value(&mut self, ty: Type) -> Value {
        if self.rng.u8(..5) == 0 {
            let bits = interesting(&mut self.rng, ty.bits, &[]);
            return self.b.splat_constant(ty, bits);
        }
        let alike: Vec<Value> =
            self.pool.iter().rev().copied().filter(|&value| self.b.f.ty(value) == ty).take(6).collect();
        if !alike.is_empty() && self.rng.u8(..4) != 0 {
            return self.pick(&alike);
        }
        let lanes: Vec<Value> = (0..ty.lanes()).map(|_| self.converted(ty.scalar())).collect();
        if ty.is_vector() { self.b.value(BUILD, &lanes, ty) } else { lanes[0] }
    }

    fn converted(&mut self, ty: Type) -> Value {
        let recent = self.pool.len().saturating_sub(12);
        let (source, extension) = (self.pool[self.rng.usize(recent..self.pool.len())], self.pick(&[ZEXT, SEXT]));
        let bits = self.bits_of(source);
        let resized = self.b.resize(bits, ty.bits, extension);
        self.b.bitcast(resized, ty)
    }

    /// An integer with all of a value's bits or, of a long vector, those of one lane.
    pub(super) fn bits_of(&mut self, value: Value) -> Value {
        let ty = self.b.f.ty(value);
        if ty.is_vector() && (ty.total_bits() > MAX_BITS || self.rng.bool()) {
            let index = self.below(ty.lanes() as u32);
            let lane = self.b.value(EXTRACT, &[value, index], ty.scalar());
            return self.bits_of(lane);
        }
        self.b.bitcast(value, Type::int(ty.total_bits() as u8))
    }

    /// An i32 that is less than `limit`.
    pub(super) fn below(&mut self, limit: u32) -> Value {
        let dwords: Vec<Value> = self.pool.iter().copied().filter(|&value| self.b.f.ty(value) == Type::I32).collect();
        match self.rng.choice(dwords).filter(|_| self.rng.u8(..4) != 0) {
            Some(value) => self.b.with_constant(UREM, value, limit.into()),
            None => self.b.f.int32(self.rng.u32(..limit)),
        }
    }

    /// Some op of the tables that can give this type, on operands for which it is defined.
    pub(super) fn computation(&mut self, ty: Type) -> Value {
        if ty.is_vector() && self.rng.u8(..4) == 0 {
            let operands = [self.value(ty), self.value(ty.scalar()), self.below(ty.lanes() as u32)];
            return self.b.value(INSERT, &operands, ty);
        }
        loop {
            let op = self.pick(&PURE_OPS);
            if let Some(types) = self.operand_types(op, ty) {
                let mut operands = self.values(&types);
                self.make_defined(op, &mut operands, ty);
                return self.b.value(op, &operands, ty);
            }
        }
    }

    fn operand_types(&mut self, op: OpCode, ty: Type) -> Option<Vec<Type>> {
        let (row, mut bound) = (op.row(), [None; 2]);
        let result = row.results[0];
        match result.width {
            _ if result.class == if ty.is_float { Class::Integer } else { Class::Float } => return None,
            Width::Bits(bits) if bits != ty.bits => return None,
            Width::Bits(_) => {}
            Width::Variable(index) => bound[index as usize] = Some(ty.scalar()),
        }
        let element = |port: &crate::spec::Port| match port.width {
            Width::Bits(bits) => Type::int(bits),
            Width::Variable(index) => *bound[index as usize].get_or_insert_with(|| self.element(port.class)),
        };
        let types: Vec<Type> = row.operands.iter().map(element).map(|element| ty.with_element(element)).collect();
        let widths = bound.map(|bound| bound.map_or(0, |ty| ty.bits));
        let is_supported = match op {
            FMA => ty.bits == 32 || self.chip.is_gcn(),
            FMA_ROUNDED => self.chip.is_gcn() && ty.bits > 16 && !ty.is_vector(),
            FCONVERT_ROUNDED => widths[0] > widths[1] && !ty.is_vector(),
            BSWAP => ty.bits.is_multiple_of(16),
            SITOFP | UITOFP | FPTOSI | FPTOUI => widths.iter().all(|&bits| bits <= 64),
            // Wide division is a loop, which makes a program slow to run.
            UDIV | SDIV | UREM | SREM | SMOD => ty.bits <= 64 || self.rng.u8(..8) == 0,
            _ => true,
        };
        (is_supported && row.accepts(widths).is_ok()).then_some(types)
    }

    fn make_defined(&mut self, op: OpCode, operands: &mut [Value], ty: Type) {
        match op {
            SHL | LSHR | ASHR | USHL_SAT | SSHL_SAT => {
                operands[1] = self.b.with_constant(UREM, operands[1], ty.bits.into())
            }
            UDIV | SDIV | UREM | SREM | SMOD => operands[1] = self.b.with_constant(UMAX, operands[1], 1),
            FMA_ROUNDED | FCONVERT_ROUNDED => operands[operands.len() - 1] = self.b.f.int32(self.rng.u32(..4)),
            FPTOSI | FPTOUI => {
                // 2^(bits - 1), which may be too large for an f16 and become an infinity.
                let float = self.b.f.ty(operands[0]);
                let limit = self.b.splat_constant(ty.with_element(Type::I64), 1 << (ty.bits - 1));
                let (limit, size) = (self.b.value(UITOFP, &[limit], float), self.b.value(FABS, &operands[..1], float));
                let (fits, zero) = (self.b.compare(FOLT, size, limit), self.b.splat_constant(float, 0));
                operands[0] = self.b.select(fits, if op == FPTOUI { size } else { operands[0] }, zero);
            }
            _ => {}
        }
    }
}
