//! A compute shader's accesses to buffers, shared memory and push constants, and through addresses.

use super::function::{Body, Item};
use super::malformed;
use super::memory::Place;
use super::types::{DataType, Layout, ListKind, Shape};
use crate::abi::pointer_type;
use crate::error::Result;
use crate::ir::{Flags, Key, Type, Value, align_at};
use crate::spec::Space;
use crate::tables::generic::*;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{MemoryAccess, Word};
use std::rc::Rc;

/// A buffer is shorter than 2 GiB.
const LAST_OFFSET: u32 = i32::MAX as u32;

/// It points to `base`, plus `offset`, plus the offset of its layout.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub space: Space,
    pub base: Value,
    /// An i32: what the indices that are not constant add.
    pub offset: Option<Value>,
    pub layout: Layout,
    /// The module gives no offsets and strides for it.
    pub is_packed: bool,
    /// That of the first two together.
    pub align: u32,
    /// The bytes of its buffer, if it is in one that is bound.
    pub size: Option<Value>,
    pub flags: Flags,
}

impl Pointer {
    pub fn new(space: Space, base: Value, align: u32) -> Pointer {
        let (layout, is_packed) = (Layout::new(0, 0, 0), space == Space::Local);
        Pointer { space, base, offset: None, layout, is_packed, align, size: None, flags: Flags::empty() }
    }
}

/// What the memory operands of a load or a store ask for. We take any scope for the device's.
pub fn flags_of(instruction: &Instruction) -> Flags {
    let flags = |operand: &Operand| match operand {
        Operand::MemoryAccess(access) => {
            let shared = MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE;
            let all = [
                (shared, Flags::ATOMIC | Flags::AGENT),
                (MemoryAccess::VOLATILE, Flags::VOLATILE),
                (MemoryAccess::NONTEMPORAL, Flags::NONTEMPORAL),
            ];
            all.into_iter().filter(|(wanted, _)| access.intersects(*wanted)).map(|(_, flags)| flags).collect()
        }
        _ => Flags::empty(),
    };
    instruction.operands.iter().map(flags).collect()
}

/// Scalars of one type that follow each other, from some offset on.
struct Run {
    offset: u32,
    ty: Type,
    count: usize,
}

impl Body<'_, '_> {
    pub fn pointer_type(&self, space: Space) -> Type {
        pointer_type(space, self.declarations.stage.is_none() && self.declarations.reading.is_gcn())
    }

    pub fn address_of(&mut self, global: u32, space: Space) -> Value {
        let ty = self.pointer_type(space);
        self.b().address_of(global, ty)
    }

    /// `offset` is an i32 that stays within the object. The passes can then reach its neighbours from it.
    pub fn advanced(&mut self, base: Value, mut offset: Value) -> Value {
        if self.f.ty(base) == Type::I64 {
            let operands = [offset, self.f.int32(0), self.f.int32(LAST_OFFSET)];
            let within = self.b().value(WITHIN, &operands, Type::I32);
            offset = self.b().resize(within, 64, ZEXT);
        }
        self.b().binary(PTRADD, base, offset)
    }

    /// What an address of the type `own` points to.
    pub fn at_address(&mut self, own: Word, address: Value) -> Result<(Rc<DataType>, Place)> {
        let (ty, bits) = (self.declarations.pointee(own)?, self.pointer_type(Space::Global).bits);
        let base = self.b().resize(address, bits, ZEXT);
        Ok((ty.clone(), Place::Memory(Pointer::new(Space::Global, base, ty.packed_align))))
    }

    /// The object that is `step` strides from a pointer's.
    pub fn neighbour(&mut self, id: Word, step: Word) -> Result<(Rc<DataType>, Place)> {
        let Item::Data(ty, values) = self.item(id)? else {
            return self.loc.fail("SPIR-V's OpPtrAccessChain is supported only on addresses");
        };
        let (&Shape::Address(own), &[address]) = (&ty.shape, &values[..]) else { return Err(malformed(self.loc)) };
        let (stride, step) =
            (self.declarations.decorations(own).array_stride.ok_or_else(|| malformed(self.loc))?, self.scalar(step)?);
        let step = self.resized(step, 64, SEXT);
        let distance = self.b().with_constant(MUL, step, stride.into());
        let address = self.b().binary(PTRADD, address, distance);
        self.at_address(own, address)
    }

    pub fn part_in_memory(
        &mut self,
        whole: &DataType,
        mut pointer: Pointer,
        index: Value,
    ) -> Result<(Rc<DataType>, Place)> {
        let is_list = matches!(whole.shape, Shape::List { .. });
        let constant =
            self.f.as_constant(index).filter(|&index| !is_list || index < whole.len().max(1).into() && index < 1 << 16);
        let number = constant.unwrap_or(0) as u32;
        let (ty, layout) = pointer
            .layout
            .part(whole, number)
            .filter(|_| is_list || constant.is_some())
            .ok_or_else(|| malformed(self.loc))?;
        let stride = if pointer.is_packed { ty.packed_size } else { pointer.layout.stride(whole) };
        let offset = if pointer.is_packed {
            pointer.layout.offset.saturating_add(whole.packed_offset(number))
        } else {
            layout.offset
        };
        pointer.layout = layout;
        pointer.layout.offset = offset;
        if let Shape::Struct { members, .. } = &whole.shape {
            pointer.flags |= members[number as usize].decorations.access;
        }
        if constant.is_none() {
            pointer.align = align_at(pointer.align, stride);
            // Behind an address an array may be longer than any buffer.
            if pointer.space == Space::Global
                && pointer.size.is_none()
                && (whole.len() == 0 || self.f.ty(index) == Type::I64)
            {
                let wide = self.resized(index, self.f.ty(pointer.base).bits, ZEXT);
                let distance = self.b().with_constant(MUL, wide, stride.into());
                pointer.base = self.b().binary(PTRADD, pointer.base, distance);
                return Ok((ty.clone(), Place::Memory(pointer)));
            }
            let mut index = self.resized(index, 32, ZEXT);
            if self.clamps_indices() && whole.len() > 0 && pointer.size.is_none() {
                index = self.b().with_constant(UMIN, index, (whole.len() - 1).into());
            }
            let distance = self.b().with_constant(MUL, index, stride.into());
            pointer.offset = Some(pointer.offset.map_or(distance, |offset| self.b().binary(ADD, offset, distance)));
        }
        Ok((ty.clone(), Place::Memory(pointer)))
    }

    /// Without the offset of its layout.
    pub fn start_of(&mut self, pointer: Pointer) -> Value {
        pointer.offset.map_or(pointer.base, |offset| self.advanced(pointer.base, offset))
    }

    /// Runs an access to the bytes before `end`, unless bounds are checked and those are outside. Its results are then 0.
    pub fn in_bounds(
        &mut self,
        pointer: Pointer,
        end: u32,
        types: &[Type],
        access: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        let Some(size) = pointer.size.filter(|_| self.declarations.reading.choices.checks_bounds) else {
            return access(self);
        };
        let offset = pointer.offset.unwrap_or_else(|| self.f.int32(0));
        let (mut b, last) = (self.b(), end.saturating_sub(1));
        let room = b.with_constant(USUB_SAT, size, last.into());
        let is_inside = b.compare(ULT, offset, room);
        self.choose(is_inside, types, access, |this| types.iter().map(|&ty| this.f.constant(ty, 0)).collect())
    }

    /// One access takes each vector, unless it is to be atomic.
    fn runs(&self, ty: &DataType, pointer: Pointer, is_atomic: bool, runs: &mut Vec<Run>) {
        let offset = pointer.layout.offset;
        match &ty.shape {
            Shape::Scalar(scalar) => runs.push(Run { offset, ty: scalar.ty(), count: 1 }),
            Shape::Address(_) => runs.push(Run { offset, ty: Type::I64, count: 1 }),
            Shape::List { kind: ListKind::Vector, element, length, stride }
                if let Shape::Scalar(scalar) = element.shape
                    && !is_atomic
                    && scalar.ty() != Type::I1
                    && pointer.layout.stride(ty) == *stride =>
            {
                runs.push(Run { offset, ty: scalar.ty(), count: *length as usize })
            }
            _ => {
                for (index, (part, mut layout)) in (0..ty.len())
                    .filter(|_| ty.scalars > 0)
                    .filter_map(|index| Some((index, pointer.layout.part(ty, index)?)))
                {
                    layout.offset =
                        if pointer.is_packed { offset.saturating_add(ty.packed_offset(index)) } else { layout.offset };
                    self.runs(part, Pointer { layout, ..pointer }, is_atomic, runs);
                }
            }
        }
    }

    /// A load, or with `value` a store.
    fn transfer(
        &mut self,
        pointer: Pointer,
        start: Value,
        run: &Run,
        flags: Flags,
        value: Option<Value>,
    ) -> Vec<Value> {
        let scalar = self.stored_type(run.ty);
        let ty = if run.count > 1 { scalar.vector(run.count) } else { scalar };
        let align = align_at(pointer.align, run.offset).max(scalar.bytes());
        let types = if value.is_some() { &[][..] } else { &[scalar; 4][..run.count] };
        self.in_bounds(pointer, run.offset.saturating_add(ty.bytes()), types, |this| {
            let mut b = this.b();
            let address = b.offset(start, run.offset);
            let op = match value {
                Some(value) => b.op(STORE, &[address, value], &[]),
                None => b.op(LOAD, &[address], &[ty]),
            };
            b.attach(op, &[(Key::Space, pointer.space as u32), (Key::Align, align)]);
            b.f.ops[op].flags = flags;
            match b.f.ops[op].results.iter().next() {
                Some(vector) if run.count > 1 => (0..run.count).map(|lane| b.extract(vector, lane)).collect(),
                loaded => Vec::from_iter(loaded),
            }
        })
    }

    /// The start of the accesses, each of them, and their flags. A work-group sees its shared memory as it is.
    fn accesses(&mut self, ty: &DataType, pointer: Pointer, flags: Flags) -> (Value, Vec<Run>, Flags) {
        let needless = if pointer.space == Space::Global { Flags::empty() } else { Flags::ATOMIC | Flags::AGENT };
        let (flags, mut runs) = ((flags | pointer.flags) - needless, Vec::new());
        self.runs(ty, pointer, flags.contains(Flags::ATOMIC), &mut runs);
        (self.start_of(pointer), runs, flags)
    }

    pub fn load_memory(&mut self, ty: &DataType, pointer: Pointer, flags: Flags) -> Vec<Value> {
        let ((start, runs, flags), mut values) = (self.accesses(ty, pointer, flags), Vec::new());
        for run in &runs {
            let loaded = self.transfer(pointer, start, run, flags, None);
            values.extend(loaded.into_iter().map(|value| self.of_stored(value, run.ty)));
        }
        values
    }

    pub fn store_memory(&mut self, ty: &DataType, pointer: Pointer, mut values: &[Value], flags: Flags) {
        let (start, runs, flags) = self.accesses(ty, pointer, flags);
        for run in &runs {
            let value = match values.split_off(..run.count).unwrap_or_default() {
                &[only] if run.ty == Type::I1 => self.b().resize(only, 32, ZEXT),
                &[only] => only,
                lanes => self.b().value(BUILD, lanes, run.ty.vector(run.count)),
            };
            self.transfer(pointer, start, run, flags, Some(value));
        }
    }

    /// That of the array which ends a buffer.
    pub fn array_length(&mut self, block: Word, member: u32) -> Result<Value> {
        let (ty, Place::Memory(pointer @ Pointer { size: Some(size), .. })) = self.place(block)? else {
            return Err(malformed(self.loc));
        };
        let (array, layout) = pointer.layout.part(&ty, member).ok_or_else(|| malformed(self.loc))?;
        let bytes = self.b().with_constant(USUB_SAT, size, layout.offset.into());
        Ok(self.b().with_constant(UDIV, bytes, layout.stride(array).max(1).into()))
    }
}
