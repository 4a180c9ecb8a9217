//! Allocas, addresses, loads, stores, atomics, and copies of memory.

use super::MAX_VARIABLE;
use super::function::{FunctionReader, Parts};
use super::types::Ty;
use crate::error::Result;
use crate::ir::*;
use crate::meaning::signed;
use crate::spec::{OpCode, Space};
use crate::tables::amdil;
use crate::tables::generic::*;
use smallvec::smallvec;

/// Memory at a pointer.
#[derive(Clone, Copy)]
pub struct Region {
    pub pointer: Value,
    pub space: Space,
    pub align: u32,
}

/// What `memcpy`, `memmove` or `memset` writes.
#[derive(Clone, Copy)]
pub enum Filling {
    Copy(Region),
    Move(Region),
    Byte(Value),
}

/// A longer copy of a fixed length becomes a loop.
const MAX_UNROLLED_BYTES: u128 = 256;

impl FunctionReader<'_, '_, '_> {
    pub fn memory(&mut self, opcode: &str) -> Result<Parts> {
        let flags = self.flags();
        match opcode {
            "alloca" => Ok(smallvec![self.alloca()?]),
            "getelementptr" => Ok(smallvec![self.address()?]),
            "load" => {
                let ty = self.r.ty()?;
                self.r.s.expect(b',')?;
                let (pointer, space) = self.pointer()?;
                let (scope, align) = (self.ordering()?, self.alignment(ty)?);
                self.fenced(scope, |this| this.load(ty, pointer, space, align, flags))
            }
            "store" => {
                let ty = self.r.ty()?;
                let parts = self.parts(ty)?;
                self.r.s.expect(b',')?;
                let (pointer, space) = self.pointer()?;
                let (scope, region) = (self.ordering()?, Region { pointer, space, align: self.alignment(ty)? });
                self.fenced(scope, |this| {
                    for (&part, (_, offset)) in parts.iter().zip(this.r.leaves(ty)?) {
                        let place = this.advance(region, offset);
                        this.access(STORE, place, &[part], &[], flags);
                    }
                    Ok(Parts::new())
                })
            }
            "fence" => {
                let scope = self.ordering()?;
                self.fence(scope);
                Ok(Parts::new())
            }
            _ => self.atomic(opcode == "cmpxchg"),
        }
    }

    /// Reads any scope and orderings. If they order other accesses too, returns the flags of a fence that does so.
    fn ordering(&mut self) -> Result<Option<Flags>> {
        let mut flags = Flags::empty();
        if self.r.s.eat_word("syncscope") {
            let scope = self.r.s.rest_of_line().split('"').nth(1).unwrap_or_default();
            flags.set(
                Flags::WORKGROUP,
                ["workgroup", "wavefront", "singlethread"].contains(&scope.trim_end_matches("-one-as")),
            );
            self.r.s.skip_brackets()?;
        }
        let mut is_ordered = false;
        while let word @ ("unordered" | "monotonic" | "acquire" | "release" | "acq_rel" | "seq_cst") =
            self.r.s.peek_word()
        {
            is_ordered |= !matches!(word, "unordered" | "monotonic");
            self.r.s.consume(word);
        }
        Ok(is_ordered.then_some(flags))
    }

    fn fence(&mut self, scope: Option<Flags>) {
        if let Some(flags) = scope {
            let fence = self.b.op(FENCE, &[], &[]);
            self.b.f.ops[fence].flags = flags;
        }
    }

    fn fenced(&mut self, scope: Option<Flags>, access: impl FnOnce(&mut Self) -> Result<Parts>) -> Result<Parts> {
        self.fence(scope);
        let parts = access(self)?;
        self.fence(scope);
        Ok(parts)
    }

    /// Reads a comma if `word` follows it.
    fn next_is(&mut self, word: &str) -> bool {
        let mut ahead = self.r.s;
        ahead.eat(b',') && ahead.peek_word() == word && self.r.s.eat(b',')
    }

    fn alignment(&mut self, ty: Ty) -> Result<u32> {
        if self.next_is("align") && self.r.s.eat_word("align") { self.r.s.number() } else { Ok(ty.align() as u32) }
    }

    fn alloca(&mut self) -> Result<Value> {
        let ty = self.r.ty()?;
        let count = match self.next_is("i32") || self.next_is("i64") {
            true => self.operand().map(|count| self.b.f.as_constant(count))?,
            false => Some(1),
        };
        let align = self.alignment(ty)?;
        if self.next_is("addrspace") {
            self.r.address_space()?;
        }
        match count.map(|count| count * u128::from(ty.size())) {
            Some(size) if size <= MAX_VARIABLE.into() => Ok(self.allocate(size as u32, align)),
            _ => self.b.loc.fail(format!("a private variable needs a constant size of at most {MAX_VARIABLE} bytes")),
        }
    }

    fn allocate(&mut self, size: u32, align: u32) -> Value {
        let op = self.b.op(ALLOCA, &[], &[Type::I32]);
        self.b.attach(op, &[(Key::Size, size), (Key::Align, align)]);
        self.b.f.ops[op].result()
    }

    /// A private variable that starts as a copy of the `ty` at a pointer.
    pub fn private_copy(&mut self, pointer: Value, space: Space, ty: Ty, align: u32) -> Value {
        let size = ty.size().min(MAX_VARIABLE) as u32;
        let copy = Region { pointer: self.allocate(size, align.max(4)), space: Space::Private, align: align.max(4) };
        self.fill_unrolled(copy, Filling::Copy(Region { pointer, space, align }), size, Flags::empty());
        copy.pointer
    }

    fn address(&mut self) -> Result<Value> {
        self.r.skip_address_flags();
        let mut ty = self.r.ty()?;
        let (mut pointer, mut constant, mut is_first) = (self.next_operand()?, 0u64, true);
        while let mut ahead = self.r.s
            && ahead.eat(b',')
            && ahead.peek() != b'!'
        {
            let index = self.next_operand()?;
            let index_ty = self.b.f.ty(index);
            let known = self.b.f.as_constant(index).map(|bits| signed(bits, index_ty.bits) as u64);
            // For an unknown index, the offset of member 1 is the stride.
            let member = match std::mem::take(&mut is_first) {
                true => Some((ty, ty.size().wrapping_mul(known.unwrap_or(1)))),
                false => ty.member(known.unwrap_or(1)).filter(|_| known.is_some() || !matches!(ty, Ty::Struct(_))),
            };
            let (inner, offset) =
                member.ok_or_else(|| self.b.loc.error("an index of 'getelementptr' names no member"))?;
            ty = inner;
            if known.is_some() {
                constant = constant.wrapping_add(offset);
                continue;
            }
            let index = self.b.resize(index, self.b.f.ty(pointer).bits, SEXT);
            let scaled = if offset == 1 { index } else { self.b.with_constant(MUL, index, offset.into()) };
            pointer = match (self.b.f.ty(pointer), self.b.f.ty(scaled)) {
                (Type::I32 | Type::I64, shape) => self.b.splat(shape, pointer),
                _ => pointer,
            };
            let scaled = if index_ty.is_vector() { scaled } else { self.b.splat(self.b.f.ty(pointer), scaled) };
            pointer = self.b.binary(PTRADD, pointer, scaled);
        }
        Ok(self.displaced(pointer, constant))
    }

    pub fn displaced(&mut self, pointer: Value, bytes: u64) -> Value {
        if bytes == 0 { pointer } else { self.b.with_constant(PTRADD, pointer, bytes.into()) }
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

    pub fn out_of_flat(&mut self, pointer: Value) -> Value {
        let (narrow, is_null, null) =
            (self.b.resize(pointer, 32, ZEXT), self.b.compare_constant(EQ, pointer, 0), self.b.f.int32(u32::MAX));
        self.b.select(is_null, null, narrow)
    }

    fn advance(&mut self, region: Region, offset: u32) -> Region {
        Region { pointer: self.b.offset(region.pointer, offset), align: align_at(region.align, offset), ..region }
    }

    fn access(&mut self, code: OpCode, at: Region, stored: &[Value], loaded: &[Type], flags: Flags) -> Results {
        let op = self.b.op(code, &[at.pointer, stored.first().copied().unwrap_or_default()][..=stored.len()], loaded);
        self.b.attach(op, &[(Key::Space, at.space as u32), (Key::Align, at.align)]);
        self.b.f.ops[op].flags = flags;
        self.b.f.ops[op].results
    }

    pub fn load(&mut self, ty: Ty, pointer: Value, space: Space, align: u32, flags: Flags) -> Result<Parts> {
        let leaves = self.r.leaves(ty)?;
        let load = |(ty, offset): (Type, u32)| {
            let place = self.advance(Region { pointer, space, align }, offset);
            self.access(LOAD, place, &[], &[ty], flags).at(0)
        };
        Ok(leaves.into_iter().map(load).collect())
    }

    fn atomic(&mut self, is_compare_exchange: bool) -> Result<Parts> {
        let operation = if is_compare_exchange { "cmpxchg" } else { self.r.s.word() };
        let ((pointer, space), first) = (self.pointer()?, self.next_operand()?);
        let second = if is_compare_exchange { Some(self.next_operand()?) } else { None };
        let (ty, scope) = (self.b.f.ty(first), self.ordering()?);
        let is_wide = self.r.is_gcn && ty.total_bits() == 64;
        let is_shared = matches!(space, Space::Global | Space::Local | Space::Flat);
        if self.alignment(Ty::Number(ty))? < ty.bytes() || ty.total_bits() != 32 && !is_wide || !is_shared {
            let widths = if self.r.is_gcn { "32- or 64-bit" } else { "32-bit" };
            return self.b.loc.fail(format!("atomics work on aligned {widths} values in global or local memory"));
        }
        let integer = Type::int(ty.total_bits() as u8);
        let (space, bits) = (self.b.f.int32(space as u32), self.b.bitcast(first, integer));
        self.fenced(scope, |this| {
            if let Some(new) = second {
                let old = this.b.value(ATOMIC_CMPXCHG, &[space, pointer, bits, new], integer);
                return Ok(smallvec![old, this.b.compare(EQ, old, bits)]);
            }
            let code = match operation {
                "xchg" => ATOMIC_XCHG,
                "add" => ATOMIC_ADD,
                "sub" => ATOMIC_SUB,
                "and" => ATOMIC_AND,
                "or" => ATOMIC_OR,
                "xor" => ATOMIC_XOR,
                "min" => ATOMIC_SMIN,
                "max" => ATOMIC_SMAX,
                "umin" => ATOMIC_UMIN,
                "umax" => ATOMIC_UMAX,
                "uinc_wrap" => ATOMIC_INC,
                "udec_wrap" => ATOMIC_DEC,
                _ => return Ok(smallvec![this.exchange_loop(operation, [space, pointer], first)?]),
            };
            let old = this.b.value(code, &[space, pointer, bits], integer);
            Ok(smallvec![this.b.bitcast(old, ty)])
        })
    }

    /// An atomic that the hardware lacks: compare and exchange until nothing has come between.
    fn exchange_loop(&mut self, operation: &str, [space, pointer]: [Value; 2], operand: Value) -> Result<Value> {
        let code = match operation {
            "nand" => AND,
            "fadd" => FADD,
            "fsub" => FSUB,
            "fmin" => FMIN,
            "fmax" => FMAX,
            "usub_sat" => USUB_SAT,
            _ => return self.b.loc.fail(format!("'atomicrmw {operation}' is unknown or not supported")),
        };
        let integer = Type::int(self.b.f.ty(operand).total_bits() as u8);
        let (retry, done, zero) = (self.b.f.new_block(), self.b.f.new_block(), self.b.f.constant(integer, 0));
        let guess = self.b.f.add_param(retry, integer);
        self.b.branch(retry, &[zero]);
        self.start_block(retry);
        let old = self.b.bitcast(guess, self.b.f.ty(operand));
        let new = self.b.binary(code, old, operand);
        let new = if code == AND { self.b.value(NOT, &[new], integer) } else { self.b.bitcast(new, integer) };
        let found = self.b.value(ATOMIC_CMPXCHG, &[space, pointer, guess, new], integer);
        let succeeded = self.b.compare(EQ, found, guess);
        self.b.branch_if(succeeded, (done, &[]), (retry, &[found]));
        self.start_block(done);
        Ok(old)
    }

    pub fn fill(&mut self, target: Region, filling: Filling, length: Value, flags: Flags) {
        let known = self.b.f.as_constant(length);
        if let Some(length) = known.filter(|&length| length <= MAX_UNROLLED_BYTES) {
            return self.fill_unrolled(target, filling, length as u32, flags);
        }
        let (source_align, is_backwards) = match filling {
            Filling::Move(source) if source.space == target.space => {
                (source.align, Some(self.b.compare(ULT, source.pointer, target.pointer)))
            }
            Filling::Move(source) if source.space == Space::Flat || target.space == Space::Flat => {
                let [from, to] = [source, target].map(|region| match region.space {
                    Space::Local | Space::Private => self.cast_to_flat(region.pointer, region.space),
                    _ => region.pointer,
                });
                (source.align, Some(self.b.compare(ULT, from, to)))
            }
            Filling::Copy(source) | Filling::Move(source) => (source.align, None),
            Filling::Byte(_) => (16, None),
        };
        let step = align_at(target.align.min(source_align), known.map_or(1, |length| length as u32 | 16));
        let (length, zero) = (self.b.resize(length, 32, ZEXT), self.b.f.int32(0));
        let [test, body, done] = [(); 3].map(|()| self.b.f.new_block());
        let copied = self.b.f.add_param(test, Type::I32);
        self.b.branch(test, &[zero]);
        self.start_block(test);
        let goes_on = self.b.compare(ULT, copied, length);
        self.b.branch_if(goes_on, (body, &[]), (done, &[]));

        self.start_block(body);
        let next = self.b.with_constant(ADD, copied, step.into());
        let offset = is_backwards.map_or(copied, |is_backwards| {
            let from_end = self.b.binary(SUB, length, next);
            self.b.select(is_backwards, from_end, copied)
        });
        let mut at_offset = |region: Region| {
            let offset = self.b.resize(offset, self.b.f.ty(region.pointer).bits, ZEXT);
            Region { pointer: self.b.binary(PTRADD, region.pointer, offset), align: step, ..region }
        };
        let (target, filling) = match filling {
            Filling::Copy(source) | Filling::Move(source) => (at_offset(target), Filling::Copy(at_offset(source))),
            byte => (at_offset(target), byte),
        };
        self.fill_unrolled(target, filling, step, flags);
        self.b.branch(test, &[next]);
        self.start_block(done);
    }

    /// Loads everything before it stores anything, so the regions may overlap.
    fn fill_unrolled(&mut self, target: Region, filling: Filling, length: u32, flags: Flags) {
        let (mut pieces, mut offset) = (Vec::new(), 0);
        while offset < length {
            let bytes = 1 << (length - offset).min(16).ilog2();
            let ty = if bytes > 4 { Type::I32.vector(bytes as usize / 4) } else { Type::int(8 * bytes as u8) };
            let value = match filling {
                Filling::Copy(source) | Filling::Move(source) => {
                    let place = self.advance(source, offset);
                    self.access(LOAD, place, &[], &[ty], flags).at(0)
                }
                Filling::Byte(byte) => {
                    let lane = self.b.resize(byte, ty.bits, ZEXT);
                    let lane = self.b.with_constant(MUL, lane, 0x0101_0101);
                    self.b.splat(ty, lane)
                }
            };
            pieces.push((offset, value));
            offset += bytes;
        }
        for (offset, value) in pieces {
            let place = self.advance(target, offset);
            self.access(STORE, place, &[value], &[], flags);
        }
    }
}
