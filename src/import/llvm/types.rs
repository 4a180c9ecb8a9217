//! LLVM's types, and their layout.

use super::{Lazy, Reader};
use crate::error::Result;
use crate::ir::{MAX_BITS, MAX_LANES, Type};
use smallvec::{SmallVec, smallvec};

/// The address spaces of GCN whose pointers hold a descriptor beside an offset.
const FAT_POINTERS: [u32; 2] = [7, 9];

const MAX_WIDE_BITS: u32 = 4096;
/// The address space whose pointers are descriptors.
pub const BUFFER_RESOURCE: u32 = 8;

/// IR values by their types, with their offsets in memory.
pub type Leaves = SmallVec<[(Type, u32); 2]>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ty<'a> {
    /// `void`, `metadata` or an opaque struct: no values.
    Empty,
    Number(Type),
    /// A pointer or a vector of them, with its address space.
    Pointer(Type, u32),
    /// A `bfloat` or a vector of them, as i16.
    Bfloat(Type),
    /// An integer with this many bits, which are more than the IR allows. Its members are its limbs.
    Wide(u32),
    Array(&'a Aggregate<'a>),
    Struct(&'a Aggregate<'a>),
}

#[derive(Debug, PartialEq)]
pub struct Aggregate<'a> {
    /// A struct's fields with their offsets, or an array's element.
    fields: &'a [(Ty<'a>, u64)],
    pub length: u64,
    size: u64,
    align: u64,
    /// How many IR values it flattens to.
    leaves: u64,
}

impl<'a> Aggregate<'a> {
    /// A member's type and offset. The index is not checked for an array, as in `getelementptr`.
    pub fn member(&self, is_array: bool, index: u64) -> Option<(Ty<'a>, u64)> {
        match is_array {
            true => Some((self.fields[0].0, self.fields[0].0.size().wrapping_mul(index))),
            false => self.fields.get(index as usize).copied(),
        }
    }
}

impl<'a> Ty<'a> {
    #[inline]
    pub fn as_type(self) -> Option<Type> {
        match self {
            Ty::Number(ty) | Ty::Pointer(ty, _) | Ty::Bfloat(ty) => Some(ty),
            _ => None,
        }
    }

    /// The distance between elements of an array.
    pub fn size(self) -> u64 {
        match self {
            Ty::Empty => 0,
            Ty::Number(ty) | Ty::Pointer(ty, _) | Ty::Bfloat(ty) => {
                u64::from(ty.bytes()).next_multiple_of(self.align())
            }
            Ty::Wide(bits) => u64::from(bits.div_ceil(64)) * 8,
            Ty::Array(aggregate) | Ty::Struct(aggregate) => aggregate.size,
        }
    }

    pub fn align(self) -> u64 {
        match self {
            Ty::Empty => 1,
            Ty::Wide(_) => 8,
            Ty::Pointer(ty, BUFFER_RESOURCE) => ty.bytes().next_power_of_two().into(),
            Ty::Number(ty) | Ty::Pointer(ty, _) | Ty::Bfloat(ty) if ty.is_vector() => {
                ty.bytes().next_power_of_two().into()
            }
            Ty::Number(ty) | Ty::Pointer(ty, _) | Ty::Bfloat(ty) => ty.bytes().next_power_of_two().min(8).into(),
            Ty::Array(aggregate) | Ty::Struct(aggregate) => aggregate.align,
        }
    }

    pub fn leaf_count(self) -> u64 {
        match self {
            Ty::Empty => 0,
            Ty::Number(_) | Ty::Pointer(..) | Ty::Bfloat(_) => 1,
            Ty::Wide(bits) => bits.div_ceil(32).into(),
            Ty::Array(aggregate) | Ty::Struct(aggregate) => aggregate.leaves,
        }
    }

    pub fn member(self, index: u64) -> Option<(Ty<'a>, u64)> {
        match self {
            Ty::Array(array) => array.member(true, index),
            Ty::Struct(record) => record.member(false, index),
            Ty::Number(ty) if ty.is_vector() => {
                Some((Ty::Number(ty.scalar()), index.wrapping_mul(ty.scalar().bytes().into())))
            }
            Ty::Bfloat(ty) if ty.is_vector() => Some((Ty::Bfloat(ty.scalar()), index.wrapping_mul(2))),
            Ty::Wide(bits) if index < self.leaf_count() => {
                Some((Ty::Number(Type::int((bits - 32 * index as u32).min(32) as u8)), 4 * index))
            }
            Ty::Pointer(ty, space) if ty.is_vector() => {
                Some((Ty::Pointer(ty.scalar(), space), index.wrapping_mul(ty.scalar().bytes().into())))
            }
            _ => None,
        }
    }

    pub fn member_count(self) -> u64 {
        match self {
            Ty::Array(aggregate) | Ty::Struct(aggregate) => aggregate.length,
            Ty::Wide(_) => self.leaf_count(),
            _ => self.as_type().filter(|ty| ty.is_vector()).map_or(0, |ty| ty.lanes() as u64),
        }
    }

    fn collect_leaves(self, offset: u64, leaves: &mut Leaves) {
        match self.as_type() {
            Some(ty) => leaves.push((ty, offset as u32)),
            None if self.leaf_count() == 0 => {}
            None => (0..self.member_count())
                .filter_map(|index| self.member(index))
                .for_each(|(member, at)| member.collect_leaves(offset.wrapping_add(at), leaves)),
        }
    }
}

pub fn starts_type(byte: u8, word: &str) -> bool {
    let is_integer = word.strip_prefix('i').is_some_and(|bits| bits.starts_with(|c: char| c.is_ascii_digit()));
    matches!(byte, b'<' | b'[' | b'{' | b'%')
        || is_integer
        || matches!(word, "void" | "half" | "bfloat" | "float" | "double" | "ptr" | "target" | "token" | "fp128")
}

impl<'a> Reader<'_, 'a> {
    /// The IR values that one of this type flattens to.
    #[inline]
    pub fn leaves(&self, ty: Ty) -> Result<Leaves> {
        ty.as_type().map_or_else(|| self.aggregate_leaves(ty), |ty| Ok(smallvec![(ty, 0)]))
    }

    fn aggregate_leaves(&self, ty: Ty) -> Result<Leaves> {
        if ty.leaf_count() > MAX_LANES.into() {
            return self.s.loc().fail(format!("a struct or array value has at most {MAX_LANES} members"));
        }
        let mut leaves = Leaves::new();
        ty.collect_leaves(0, &mut leaves);
        Ok(leaves)
    }

    /// An optional `addrspace(N)`.
    pub fn address_space(&mut self) -> Result<u32> {
        if !self.s.eat_word("addrspace") {
            return Ok(0);
        }
        self.s.expect(b'(')?;
        let (loc, space) = (self.s.loc(), self.s.number()?);
        if self.is_gcn && FAT_POINTERS.contains(&space) {
            return loc.fail(format!("address space {space} is not supported: use 8, with the buffer intrinsics"));
        }
        self.s.expect(b')')?;
        Ok(space)
    }

    #[inline]
    pub fn ty(&mut self) -> Result<Ty<'a>> {
        let ty = match self.s.peek() {
            b'i' if self.s.eat_word("i32") => Ty::Number(Type::I32),
            b'f' if self.s.eat_word("float") => Ty::Number(Type::F32),
            b'<' | b'[' | b'{' | b'%' => self.nested(Self::compound_type)?,
            _ => self.simple_type()?,
        };
        if matches!(self.s.peek(), b'(' | b'*' | b'a') { self.typed_pointer(ty) } else { Ok(ty) }
    }

    /// A pointer to the type that has been read, or else that type.
    fn typed_pointer(&mut self, mut ty: Ty<'a>) -> Result<Ty<'a>> {
        // Before LLVM 15, a pointer named what it points to, which may be a function.
        if self.s.peek() == b'(' {
            let mut ahead = self.s;
            if ahead.skip_brackets().is_ok() && ahead.peek() == b'*' {
                self.s = ahead;
            }
        }
        while self.s.peek() == b'*' || self.s.is_at_word("addrspace") {
            ty = self.address_space().map(|number| self.pointer_to(number))?;
            self.s.expect(b'*')?;
        }
        Ok(ty)
    }

    /// A type that is one value in the IR.
    #[inline]
    pub fn first_class_type(&mut self) -> Result<(Ty<'a>, Type)> {
        let (loc, ty) = (self.s.loc(), self.ty()?);
        Ok((ty, ty.as_type().ok_or_else(|| loc.error("expected a number, a pointer or a vector"))?))
    }

    fn simple_type(&mut self) -> Result<Ty<'a>> {
        let (before, word) = (self.s, self.s.word());
        Ok(match word {
            "i64" => Ty::Number(Type::I64),
            "half" => Ty::Number(Type::float(16)),
            "bfloat" => Ty::Bfloat(Type::int(16)),
            "fp128" | "x86_fp80" | "ppc_fp128" => {
                return before.loc().fail(format!("the type '{word}' is not supported"));
            }
            "double" => Ty::Number(Type::float(64)),
            "ptr" => self.address_space().map(|number| self.pointer_to(number))?,
            "void" | "opaque" | "metadata" | "token" => Ty::Empty,
            "target" => return before.loc().fail("images and samplers are not supported"),
            _ => match word.strip_prefix('i').and_then(|bits| bits.parse::<u32>().ok()) {
                Some(bits @ 1..=MAX_BITS) => Ty::Number(Type::int(bits as u8)),
                Some(bits @ 1..=MAX_WIDE_BITS) => Ty::Wide(bits),
                Some(_) => return before.loc().fail(format!("an integer has 1 to {MAX_WIDE_BITS} bits")),
                None => return Err(before.expected("a type")),
            },
        })
    }

    fn compound_type(&mut self) -> Result<Ty<'a>> {
        let loc = self.s.loc();
        if self.s.peek() == b'%' {
            return self.named_type();
        }
        if self.s.eat(b'{') {
            return self.struct_type(false);
        }
        let is_array = self.s.eat(b'[');
        if !is_array && self.s.eat(b'<') && self.s.eat(b'{') {
            let ty = self.struct_type(true)?;
            self.s.expect(b'>')?;
            return Ok(ty);
        }
        let length = self.s.number()?;
        self.s.expect_word("x")?;
        let element = self.ty()?;
        self.s.expect(if is_array { b']' } else { b'>' })?;
        let is_lane = |ty: Type| !ty.is_vector() && (1..=MAX_LANES).contains(&length);
        match element {
            _ if is_array => Ok(Ty::Array(self.arena.alloc(Aggregate {
                fields: self.arena.alloc([(element, 0)]),
                length: length.into(),
                size: element.size().saturating_mul(length.into()).min(u32::MAX.into()),
                align: element.align(),
                leaves: element.leaf_count().saturating_mul(length.into()),
            }))),
            Ty::Number(ty) if is_lane(ty) => Ok(Ty::Number(ty.vector(length as usize))),
            Ty::Pointer(ty, space) if is_lane(ty) => Ok(Ty::Pointer(ty.vector(length as usize), space)),
            Ty::Bfloat(ty) if is_lane(ty) => Ok(Ty::Bfloat(ty.vector(length as usize))),
            _ => loc.fail(format!("a vector has 1 to {MAX_LANES} pointers, or numbers of up to {MAX_BITS} bits")),
        }
    }

    fn struct_type(&mut self, is_packed: bool) -> Result<Ty<'a>> {
        let (mut fields, mut size, mut align, mut leaves, mut first) = (Vec::new(), 0u64, 1, 0u64, true);
        while self.s.more(b'}', &mut first)? {
            let field = self.ty()?;
            let field_align = if is_packed { 1 } else { field.align() };
            let offset = size.next_multiple_of(field_align);
            fields.push((field, offset));
            (size, align) = (offset + field.size(), align.max(field_align));
            leaves = leaves.saturating_add(field.leaf_count());
        }
        let (length, size) = (fields.len() as u64, size.next_multiple_of(align).min(u32::MAX.into()));
        Ok(Ty::Struct(self.arena.alloc(Aggregate {
            fields: self.arena.alloc_slice_copy(&fields),
            length,
            size,
            align,
            leaves,
        })))
    }

    fn named_type(&mut self) -> Result<Ty<'a>> {
        let (loc, name) = (self.s.loc(), self.s.name(b'%')?);
        match self.types.get(&name).copied() {
            None => loc.fail(format!("the type '%{name}' is not defined")),
            Some(Lazy::Read(ty)) => Ok(ty),
            Some(Lazy::Unread(place)) => {
                // Only a typed pointer can lead back here, and it ignores what it points to.
                self.types.insert(name.clone(), Lazy::Read(Ty::Empty));
                let ty = self.visit(place, Self::ty)?;
                self.types.insert(name, Lazy::Read(ty));
                Ok(ty)
            }
        }
    }
}
