//! Appends ops to a block.

use super::*;
use crate::spec::{OpCode, Space};
use crate::tables::generic;

pub struct Builder<'f, 'a> {
    pub f: &'f mut Function<'a>,
    pub block: BlockId,
    /// Given to each new op.
    pub loc: Loc,
}

impl<'f, 'a> Builder<'f, 'a> {
    pub fn new(f: &'f mut Function<'a>, block: BlockId) -> Self {
        Builder { loc: f.loc, f, block }
    }

    /// Empties a block, for a pass to fill again, and returns its ops.
    pub fn refill(&mut self, block: BlockId) -> Vec<OpId> {
        self.block = block;
        let capacity = self.f.blocks[block].ops.len();
        std::mem::replace(&mut self.f.blocks[block].ops, Vec::with_capacity(capacity))
    }

    #[inline]
    pub fn append(&mut self, op: OpId) {
        self.f.blocks[self.block].ops.push(op);
    }

    #[inline]
    pub fn op(&mut self, code: OpCode, operands: &[Value], result_types: &[Type]) -> OpId {
        let op = self.f.new_op(code, operands, result_types, self.loc);
        self.append(op);
        op
    }

    /// An op with one result.
    #[inline]
    pub fn value(&mut self, code: OpCode, operands: &[Value], ty: Type) -> Value {
        let op = self.op(code, operands, &[ty]);
        self.f.ops[op].result()
    }

    /// An op whose result has the type of its first operand.
    pub fn binary(&mut self, code: OpCode, a: Value, b: Value) -> Value {
        self.value(code, &[a, b], self.f.ty(a))
    }

    pub fn with_constant(&mut self, code: OpCode, a: Value, constant: u128) -> Value {
        let b = self.splat_constant(self.f.ty(a), constant);
        self.binary(code, a, b)
    }

    pub fn compare(&mut self, code: OpCode, a: Value, b: Value) -> Value {
        self.value(code, &[a, b], self.f.ty(a).with_element(Type::I1))
    }

    pub fn compare_constant(&mut self, code: OpCode, a: Value, constant: u128) -> Value {
        let b = self.splat_constant(self.f.ty(a), constant);
        self.compare(code, a, b)
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.value(generic::SELECT, &[condition, a, b], self.f.ty(a))
    }

    pub fn poison(&mut self, ty: Type) -> Value {
        self.value(generic::POISON, &[], ty)
    }

    /// A value of `ty`, which may be a scalar, with `lane` in every lane.
    pub fn splat(&mut self, ty: Type, lane: Value) -> Value {
        if ty.is_vector() { self.value(generic::BUILD, &vec![lane; ty.lanes()], ty) } else { lane }
    }

    pub fn splat_constant(&mut self, ty: Type, bits: u128) -> Value {
        let lane = self.f.constant(ty.scalar(), bits);
        self.splat(ty, lane)
    }

    pub fn extract(&mut self, vector: Value, lane: usize) -> Value {
        if let Some(build) = self.f.defining_op(vector).filter(|op| op.code == generic::BUILD) {
            return build.operands[lane];
        }
        let index = self.f.int32(lane as u32);
        self.value(generic::EXTRACT, &[vector, index], self.f.ty(vector).scalar())
    }

    pub fn bitcast(&mut self, value: Value, ty: Type) -> Value {
        if self.f.ty(value) == ty { value } else { self.value(generic::BITCAST, &[value], ty) }
    }

    /// Truncates an integer, or extends it with `extension`.
    pub fn resize(&mut self, value: Value, bits: u8, extension: OpCode) -> Value {
        let from = self.f.ty(value);
        let code = if bits < from.bits { generic::TRUNC } else { extension };
        if bits == from.bits { value } else { self.value(code, &[value], from.with_element(Type::int(bits))) }
    }

    pub fn offset(&mut self, pointer: Value, bytes: u32) -> Value {
        if bytes == 0 { pointer } else { self.with_constant(generic::PTRADD, pointer, bytes.into()) }
    }

    pub fn attach(&mut self, op: OpId, attrs: &[(Key, u32)]) {
        self.f.ops[op].attrs = Attrs(self.f.arena.alloc_slice_copy(attrs));
    }

    pub fn alloca(&mut self, size: u32, align: u32) -> Value {
        let op = self.op(generic::ALLOCA, &[], &[Type::I32]);
        self.attach(op, &[(Key::Size, size), (Key::Align, align)]);
        self.f.ops[op].result()
    }

    pub fn address_of(&mut self, global: u32, pointer: Type) -> Value {
        let op = self.op(generic::ADDRESS_OF, &[], &[pointer]);
        self.attach(op, &[(Key::Global, global)]);
        self.f.ops[op].result()
    }

    pub fn load(&mut self, pointer: Value, space: Space, align: u32, ty: Type) -> Value {
        let op = self.op(generic::LOAD, &[pointer], &[ty]);
        self.attach(op, &[(Key::Space, space as u32), (Key::Align, align)]);
        self.f.ops[op].result()
    }

    pub fn store(&mut self, pointer: Value, space: Space, align: u32, value: Value) {
        let op = self.op(generic::STORE, &[pointer, value], &[]);
        self.attach(op, &[(Key::Space, space as u32), (Key::Align, align)]);
    }

    /// An `if` with two empty arms, which are returned with it.
    pub fn empty_if(&mut self, condition: Value, result_types: &[Type]) -> (OpId, [BlockId; 2]) {
        let (op, arms) = (self.op(generic::IF, &[condition], result_types), [self.f.new_block(), self.f.new_block()]);
        self.f.set_blocks(op, &arms);
        (op, arms)
    }

    pub fn break_if(&mut self, condition: Value, values: &[Value]) {
        let (_, [then, otherwise]) = self.empty_if(condition, &[]);
        Builder { f: self.f, block: then, ..*self }.op(generic::BREAK, values, &[]);
        Builder { f: self.f, block: otherwise, ..*self }.op(generic::YIELD, &[], &[]);
    }

    pub fn branch(&mut self, target: BlockId, arguments: &[Value]) {
        let op = self.op(generic::BR, arguments, &[]);
        self.f.set_blocks(op, &[target]);
    }

    pub fn branch_if(&mut self, condition: Value, then: (BlockId, &[Value]), otherwise: (BlockId, &[Value])) {
        let op = self.op(generic::COND_BR, &[&[condition], then.1, otherwise.1].concat(), &[]);
        self.f.set_blocks(op, &[then.0, otherwise.0]);
    }
}

/// The alignment of an address that is `offset` past one aligned to `align`.
pub fn align_at(align: u32, offset: u32) -> u32 {
    1 << (align | offset).trailing_zeros().min(31)
}
