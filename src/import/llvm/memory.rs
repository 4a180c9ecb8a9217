//! Allocas, addresses, loads, stores, and copies of memory.

use super::MAX_VARIABLE;
use super::function::{FunctionReader, Parts};
use super::metadata::AccessNotes;
use super::types::Ty;
use crate::error::Result;
use crate::ir::*;
use crate::meaning::signed;
use crate::spec::{OpCode, Space};
use crate::syntax::Scanner;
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

impl<'t> FunctionReader<'_, 't, '_> {
    /// `start` is at the opcode, which has been read.
    pub fn memory(&mut self, start: &Scanner) -> Result<Parts> {
        let (opcode, flags) = (start.peek_word(), self.flags());
        match opcode {
            "alloca" => Ok(smallvec![self.alloca()?]),
            "getelementptr" => Ok(smallvec![self.address()?]),
            "load" => {
                let ty = self.r.ty()?;
                self.r.s.expect(b',')?;
                let (Region { pointer, space, align }, flags, notes) = self.accessed(ty, flags)?;
                let is_invariant = self.r.is_gcn && flags.is_empty() && space == Space::Global && notes.is_invariant;
                let first = self.b.f.ops.len();
                let parts = self.load(ty, pointer, if is_invariant { Space::Constant } else { space }, align, flags)?;
                self.note_alias_type(first, space, &notes);
                Ok(if notes.has_range { self.with_stated_range(parts, start) } else { parts })
            }
            "store" => {
                let ty = self.r.ty()?;
                let parts = self.parts(ty)?;
                self.r.s.expect(b',')?;
                let (region, flags, notes) = self.accessed(ty, flags)?;
                let first = self.b.f.ops.len();
                for (&part, (_, offset)) in parts.iter().zip(self.r.leaves(ty)?) {
                    let place = self.advance(region, offset);
                    self.access(STORE, place, &[part], &[], flags);
                }
                self.note_alias_type(first, region.space, &notes);
                Ok(Parts::new())
            }
            "fence" => {
                let flags = self.ordering()?;
                self.fence(flags);
                Ok(Parts::new())
            }
            _ => self.read_modify_write(opcode == "cmpxchg", flags),
        }
    }

    /// For the accesses among the ops from number `first` on. Only GCN's scalar loads and its scheduler ask.
    fn note_alias_type(&mut self, first: usize, space: Space, notes: &AccessNotes<'t>) {
        let tag = notes.alias_tag.filter(|_| self.r.is_gcn && matches!(space, Space::Global | Space::Flat));
        let (f, ty) = (&mut *self.b.f, tag.map_or(0, |tag| self.r.alias_type(tag)));
        for op in (first as u32..f.ops.len() as u32).map(OpId).filter(|_| ty != 0) {
            if matches!(f.ops[op].code, LOAD | STORE) {
                f.ops[op].attrs = f.ops[op].attrs.with(f.arena, Key::AliasType, ty);
            }
        }
    }

    /// Reads the rest of a load or a store, from its pointer on.
    fn accessed(&mut self, ty: Ty, mut flags: Flags) -> Result<(Region, Flags, AccessNotes<'t>)> {
        let (pointer, space) = self.pointer()?;
        let (pointer, space) =
            self.private_pointers.get(&pointer).map_or((pointer, space), |&own| (own, Space::Private));
        flags |= self.ordering()?;
        let region = Region { pointer, space, align: self.alignment(ty)? };
        if flags.contains(Flags::ATOMIC) {
            self.check_atomic(ty.size() as u32, region)?;
        }
        let notes = AccessNotes::new(self.r.s.rest_of_statement());
        if notes.is_nontemporal {
            flags |= Flags::NONTEMPORAL;
        }
        // No other work-item can see private memory.
        let flags = if space == Space::Private { flags & (Flags::VOLATILE | Flags::NONTEMPORAL) } else { flags };
        Ok((region, flags, notes))
    }

    /// Reads a comma if `word` follows it.
    #[inline]
    fn next_is(&mut self, word: &str) -> bool {
        let mut ahead = self.r.s;
        let found = ahead.eat(b',') && ahead.is_at_word(word);
        if found {
            self.r.s = ahead;
        }
        found
    }

    pub fn alignment(&mut self, ty: Ty) -> Result<u32> {
        if self.next_is("align") && self.r.s.eat_word("align") { self.r.s.number() } else { Ok(ty.align() as u32) }
    }

    fn alloca(&mut self) -> Result<Value> {
        let ty = self.r.ty()?;
        let count = match self.next_is("i32") || self.next_is("i64") {
            true => self.operand().map(|count| self.b.f.as_constant(count))?,
            false => Some(1),
        };
        let align = self.alignment(ty)?;
        let is_flat = (!self.next_is("addrspace") || self.r.address_space()? == 0) && self.r.is_gcn;
        match count.map(|count| count * u128::from(ty.size())) {
            Some(size) if size <= MAX_VARIABLE.into() => {
                let variable = self.allocate(size as u32, align);
                if is_flat {
                    let flat = self.cast_to_flat(variable, Space::Private);
                    self.flat_variables.insert(variable, flat);
                    self.private_pointers.insert(flat, variable);
                }
                Ok(variable)
            }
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
        let mut private = self.private_pointers.get(&pointer).copied();
        while let mut ahead = self.r.s
            && ahead.eat(b',')
            && ahead.peek() != b'!'
        {
            self.r.s = ahead;
            let index = self.operand()?;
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
            private = private.filter(|_| !index_ty.is_vector()).map(|base| {
                let index = self.b.resize(index, 32, SEXT);
                let scaled = self.b.with_constant(MUL, index, offset.into());
                self.b.binary(PTRADD, base, scaled)
            });
            let index = self.b.resize(index, self.b.f.ty(pointer).bits, SEXT);
            let scaled = if offset == 1 { index } else { self.b.with_constant(MUL, index, offset.into()) };
            pointer = match (self.b.f.ty(pointer), self.b.f.ty(scaled)) {
                (Type::I32 | Type::I64, shape) => self.b.splat(shape, pointer),
                _ => pointer,
            };
            let scaled = if index_ty.is_vector() { scaled } else { self.b.splat(self.b.f.ty(pointer), scaled) };
            pointer = self.b.binary(PTRADD, pointer, scaled);
        }
        let pointer = self.displaced(pointer, constant);
        if let Some(private) = private.map(|base| self.displaced(base, constant)) {
            self.private_pointers.insert(pointer, private);
        }
        Ok(pointer)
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

    fn advance(&mut self, region: Region, offset: u32) -> Region {
        Region { pointer: self.b.offset(region.pointer, offset), align: align_at(region.align, offset), ..region }
    }

    pub fn access(&mut self, code: OpCode, at: Region, stored: &[Value], loaded: &[Type], flags: Flags) -> Results {
        let op = self.b.op(code, &[at.pointer, stored.first().copied().unwrap_or_default()][..=stored.len()], loaded);
        self.b.attach(op, &[(Key::Space, at.space as u32), (Key::Align, at.align)]);
        self.b.f.ops[op].flags = flags;
        self.b.f.ops[op].results
    }

    pub fn load(&mut self, ty: Ty, pointer: Value, space: Space, align: u32, flags: Flags) -> Result<Parts> {
        if let Some(ty) = ty.as_type() {
            let place = self.advance(Region { pointer, space, align }, 0);
            return Ok(smallvec![self.access(LOAD, place, &[], &[ty], flags).at(0)]);
        }
        let leaves = self.r.leaves(ty)?;
        let load = |(ty, offset): (Type, u32)| {
            let place = self.advance(Region { pointer, space, align }, offset);
            self.access(LOAD, place, &[], &[ty], flags).at(0)
        };
        Ok(leaves.into_iter().map(load).collect())
    }

    pub fn fill(&mut self, target: Region, filling: Filling, length: Value, flags: Flags) {
        let known = self.b.f.as_constant(length);
        if let Some(length) = known.filter(|&length| length <= MAX_UNROLLED_BYTES) {
            return self.fill_unrolled(target, filling, length as u32, flags);
        }
        if let Some(length) =
            known.and_then(|length| u32::try_from(length).ok()).filter(|_| !matches!(filling, Filling::Move(_)))
        {
            return self.fill_in_chunks(target, filling, length, flags);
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
        self.fill_at(offset, target, filling, step, flags);
        self.b.branch(test, &[next]);
        self.start_block(done);
    }

    /// Each round has enough loads to share their wait.
    fn fill_in_chunks(&mut self, target: Region, filling: Filling, length: u32, flags: Flags) {
        let align = if let Filling::Copy(source) = filling { source.align.min(target.align) } else { target.align };
        let chunk = align.min(4) * if self.r.is_gcn { 16 } else { 4 };
        let ([body, done], zero, whole) =
            ([(); 2].map(|()| self.b.f.new_block()), self.b.f.int32(0), length - length % chunk);
        let offset = self.b.f.add_param(body, Type::I32);
        self.b.branch(body, &[zero]);
        self.start_block(body);
        self.fill_at(offset, target, filling, chunk, flags);
        let next = self.b.with_constant(ADD, offset, chunk.into());
        let is_done = self.b.compare_constant(EQ, next, whole.into());
        self.b.branch_if(is_done, (done, &[]), (body, &[next]));
        self.start_block(done);
        let rest =
            if let Filling::Copy(source) = filling { Filling::Copy(self.advance(source, whole)) } else { filling };
        let target = self.advance(target, whole);
        self.fill_unrolled(target, rest, length - whole, flags);
    }

    /// `offset` is a multiple of `length`, which is a power of two.
    fn fill_at(&mut self, offset: Value, target: Region, filling: Filling, length: u32, flags: Flags) {
        let mut at_offset = |region: Region| {
            let offset = self.b.resize(offset, self.b.f.ty(region.pointer).bits, ZEXT);
            Region { pointer: self.b.binary(PTRADD, region.pointer, offset), align: region.align.min(length), ..region }
        };
        let (target, filling) = match filling {
            Filling::Copy(source) | Filling::Move(source) => (at_offset(target), Filling::Copy(at_offset(source))),
            byte => (at_offset(target), byte),
        };
        self.fill_unrolled(target, filling, length, flags);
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
