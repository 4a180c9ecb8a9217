//! Allocas, addresses, loads and stores.

use super::MAX_VARIABLE;
use super::function::{FunctionReader, Parts};
use super::metadata::AccessNotes;
use super::types::Ty;
use crate::error::Result;
use crate::ir::*;
use crate::meaning::signed;
use crate::spec::{OpCode, Space};
use crate::syntax::Scanner;
use crate::tables::generic::*;
use smallvec::smallvec;

/// Memory at a pointer.
#[derive(Clone, Copy)]
pub struct Region {
    pub pointer: Value,
    pub space: Space,
    pub align: u32,
}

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
                let variable = self.b.alloca(size as u32, align);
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

    pub fn advance(&mut self, region: Region, offset: u32) -> Region {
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
}
