//! Variables, pointers, loads and stores. In a vertex or fragment shader an index is clamped, so that no access can leave
//! its variable.

use super::buffers::Pointer;
use super::function::{Body, Item};
use super::tables::TablePlace;
use super::types::{DataType, Layout, MAX_SCALARS, Shape};
use super::{buffers, malformed};
use crate::error::Result;
use crate::ir::{Flags, Type, Value};
use crate::spec::Space;
use crate::tables::generic;
use rspirv::dr::Instruction;
use rspirv::spirv::{Op, Word};
use std::rc::Rc;

/// What the indices that are not constant add to a uniform's place.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Indexing {
    rows: Option<Value>,
    dwords: Option<Value>,
    pub units: Option<Value>,
    /// The most that `units` can be.
    pub unit_range: u32,
}

#[derive(Clone, Copy)]
pub enum Place {
    Private(Value),
    /// In a buffer, in shared memory, or among the push constants.
    Memory(Pointer),
    /// An array of buffers.
    Bindings(Word),
    Uniform(Layout, Indexing),
    Table(TablePlace),
}

impl Body<'_, '_> {
    /// Returns whether it was such an instruction.
    pub fn access(&mut self, instruction: &Instruction, words: &[Word]) -> Result<bool> {
        let id = instruction.result_id.unwrap_or(0);
        let item = match (instruction.class.opcode, words) {
            (Op::Variable, _) if let Shape::Pointer(ty, _) = &self.declarations.ty(instruction.result_type)?.shape => {
                return self.variable(id, ty.clone(), words.first().copied()).map(|_| true);
            }
            (Op::Store, &[pointer, value, ..]) => {
                let values = self.data(value)?;
                return self.store_with(pointer, &values, buffers::flags_of(instruction)).map(|()| true);
            }
            (Op::CopyMemory, &[to, from, ..])
                if let Item::Data(_, values) = self.load(from, buffers::flags_of(instruction))? =>
            {
                return self.store_with(to, &values, buffers::flags_of(instruction)).map(|()| true);
            }
            (Op::Load, &[pointer, ..]) => self.load(pointer, buffers::flags_of(instruction))?,
            (Op::CopyObject | Op::Image, &[object, ..]) => self.item(object)?,
            (Op::SampledImage, &[image, sampler]) => match (self.item(image)?, self.place(sampler)?) {
                (
                    Item::Place(ty, place) | Item::Sampled(ty, place, _),
                    (_, Place::Uniform(layout, Indexing { units: None, .. })),
                ) => Item::Sampled(ty, place, layout.unit),
                _ => return self.loc.fail("a sampler without a texture needs a constant index"),
            },
            (Op::AccessChain | Op::InBoundsAccessChain, [base, indices @ ..]) => {
                let base = self.place(*base)?;
                self.chain(base, indices)?
            }
            (Op::PtrAccessChain, [base, step, indices @ ..]) => {
                let base = self.neighbour(*base, *step)?;
                self.chain(base, indices)?
            }
            _ => return Ok(false),
        };
        self.items.insert(id, item);
        Ok(true)
    }

    fn chain(&mut self, base: (Rc<DataType>, Place), indices: &[Word]) -> Result<Item> {
        let (ty, place) = indices
            .iter()
            .try_fold(base, |(ty, place), &index| self.scalar(index).and_then(|index| self.part(&ty, place, index)))?;
        Ok(Item::Place(ty, place))
    }

    pub fn variable(&mut self, id: Word, ty: Rc<DataType>, initializer: Option<Word>) -> Result<Value> {
        if ty.samplers > 0 {
            return self.loc.fail("a sampler can only be a uniform or a parameter");
        }
        let address = self.b().alloca(ty.packed_size, ty.packed_align.max(4));
        self.items.insert(id, Item::Place(ty, Place::Private(address)));
        if let Some(values) = initializer.map(|value| self.data(value)).transpose()? {
            self.store(id, &values)?;
        }
        Ok(address)
    }

    pub fn place(&mut self, id: Word) -> Result<(Rc<DataType>, Place)> {
        match self.item(id)? {
            Item::Place(ty, place) => Ok((ty, place)),
            Item::Data(ty, values) if let (&Shape::Address(own), &[address]) = (&ty.shape, &values[..]) => {
                self.at_address(own, address)
            }
            _ => Err(malformed(self.loc)),
        }
    }

    fn part(&mut self, whole: &Rc<DataType>, place: Place, index: Value) -> Result<(Rc<DataType>, Place)> {
        if self.f.ty(index).is_float || self.f.ty(index) == Type::I1 {
            return Err(malformed(self.loc));
        }
        match place {
            Place::Memory(pointer) => return self.part_in_memory(whole, pointer, index),
            Place::Bindings(variable) => return self.binding_at(whole, variable, index),
            _ => {}
        }
        let index = self.resized(index, 32, generic::ZEXT);
        let last = whole.len().saturating_sub(1);
        let constant = self.f.as_constant(index).map(|index| (index as u32).min(last));
        let is_list = matches!(whole.shape, Shape::List { .. });
        let (ty, first, _) = whole
            .part(constant.unwrap_or(0))
            .filter(|_| is_list || constant.is_some())
            .ok_or_else(|| malformed(self.loc))?;
        let clamps = self.clamps_indices() || matches!(place, Place::Table(_)) && last < 16;
        let index = constant
            .is_none()
            .then(|| if clamps { self.b().with_constant(generic::UMIN, index, last.into()) } else { index });
        let mut advanced = |base: Option<Value>, code, step: u32| {
            let Some(index) = index.filter(|_| step != 0) else { return base };
            let distance = self.b().with_constant(generic::MUL, index, step.into());
            Some(base.map_or(distance, |base| self.b().binary(code, base, distance)))
        };
        let place = match place {
            Place::Table(table) => {
                let inner = index
                    .filter(|_| ty.scalars > 0)
                    .map(|index| self.index_table(table.index, index, ty.scalars, last + 1));
                Place::Table(TablePlace { first: table.first + first, index: inner.or(table.index), ..table })
            }
            Place::Private(address) => {
                let address = advanced(Some(address), generic::PTRADD, ty.packed_size).unwrap_or(address);
                Place::Private(self.b().offset(address, whole.packed_offset(constant.unwrap_or(0))))
            }
            Place::Memory(_) | Place::Bindings(_) => place,
            Place::Uniform(layout, indexing) => {
                let stride = layout.stride(whole);
                let (rows, dwords) = if stride % 16 == 0 { (stride / 16, 0) } else { (0, stride / 4) };
                let indexing = Indexing {
                    rows: advanced(indexing.rows, generic::ADD, rows),
                    dwords: advanced(indexing.dwords, generic::ADD, dwords),
                    units: advanced(indexing.units, generic::ADD, ty.samplers),
                    unit_range: indexing.unit_range + index.map_or(0, |_| last * ty.samplers),
                };
                Place::Uniform(layout.part(whole, constant.unwrap_or(0)).map_or(layout, |(_, layout)| layout), indexing)
            }
        };
        Ok((ty.clone(), place))
    }

    pub fn clamps_indices(&self) -> bool {
        self.declarations.stage.is_some() || self.declarations.reading.choices.checks_bounds
    }

    fn load(&mut self, pointer: Word, flags: Flags) -> Result<Item> {
        let (ty, place) = self.place(pointer)?;
        let values = match place {
            _ if ty.scalars > MAX_SCALARS => return self.declarations.too_large(),
            Place::Private(address) => self.load_private(address, &ty),
            Place::Memory(pointer) => self.load_memory(&ty, pointer, flags),
            Place::Table(table) => self.load_table(&ty, table)?,
            Place::Uniform(..) if ty.samplers > 0 => return Ok(Item::Place(ty, place)),
            Place::Uniform(layout, indexing) => self.load_uniform(&ty, layout, indexing),
            Place::Bindings(_) => return Err(malformed(self.loc)),
        };
        Ok(Item::Data(ty, values))
    }

    /// How a scalar is kept in memory. A vertex or fragment shader has only dwords, which its exports take for floats.
    pub fn stored_type(&self, ty: Type) -> Type {
        match ty {
            _ if self.declarations.stage.is_some() => Type::F32,
            Type::I1 => Type::I32,
            _ => ty,
        }
    }

    pub fn as_stored(&mut self, value: Value) -> Value {
        let (stored, mut b) = (self.stored_type(self.f.ty(value)), self.b());
        let bits = if b.f.ty(value) == Type::I1 { b.value(generic::SEXT, &[value], Type::I32) } else { value };
        b.bitcast(bits, stored)
    }

    pub fn of_stored(&mut self, stored: Value, ty: Type) -> Value {
        let mut b = self.b();
        if ty != Type::I1 {
            return b.bitcast(stored, ty);
        }
        let bits = b.bitcast(stored, Type::I32);
        b.compare_constant(generic::NE, bits, 0)
    }

    pub fn load_private(&mut self, address: Value, whole: &DataType) -> Vec<Value> {
        let mut offsets = Vec::new();
        whole.packed_offsets(0, &mut offsets);
        let load = |(ty, offset): (Type, u32)| {
            let (address, stored) = (self.b().offset(address, offset), self.stored_type(ty));
            let value = self.b().load(address, Space::Private, stored.bytes(), stored);
            self.of_stored(value, ty)
        };
        whole.scalar_types().into_iter().zip(offsets).map(load).collect()
    }

    pub fn store(&mut self, pointer: Word, values: &[Value]) -> Result<()> {
        self.store_with(pointer, values, Flags::empty())
    }

    fn store_with(&mut self, pointer: Word, values: &[Value], flags: Flags) -> Result<()> {
        match self.place(pointer)? {
            (ty, _) if ty.scalars as usize != values.len() => return Err(malformed(self.loc)),
            (ty, Place::Private(address)) => self.store_private(address, &ty, values),
            (ty, Place::Memory(pointer)) if pointer.space != Space::Constant => {
                self.store_memory(&ty, pointer, values, flags)
            }
            (_, Place::Table(_)) => {}
            _ => return self.loc.fail("this memory is declared to be read only"),
        }
        Ok(())
    }

    pub fn store_private(&mut self, address: Value, whole: &DataType, values: &[Value]) {
        let mut offsets = Vec::new();
        whole.packed_offsets(0, &mut offsets);
        for (&value, offset) in values.iter().zip(offsets) {
            let (address, stored) = (self.b().offset(address, offset), self.as_stored(value));
            let align = self.f.ty(stored).bytes();
            self.b().store(address, Space::Private, align, stored);
        }
    }

    fn load_uniform(&mut self, ty: &DataType, layout: Layout, indexing: Indexing) -> Vec<Value> {
        let (mut offsets, buffer, mut last_row) = (Vec::new(), self.f.int32(layout.buffer), None);
        layout.scalar_offsets(ty, &mut offsets);
        let load = |(offset, ty): (u32, Type)| {
            let dword = match (indexing.rows, indexing.dwords) {
                (None, None) => {
                    let operands = [buffer, self.f.int32(offset)];
                    self.b().value(generic::UNIFORM, &operands, Type::F32)
                }
                (Some(rows), None) => {
                    last_row.take_if(|(row, _)| *row != offset / 16);
                    last_row.get_or_insert_with(|| (offset / 16, self.uniform_row(buffer, rows, offset & !15))).1
                        [offset as usize / 4 % 4]
                }
                (rows, Some(dwords)) => {
                    let mut b = self.b();
                    let dwords = b.with_constant(generic::ADD, dwords, (offset / 4).into());
                    let (row, channel) =
                        (b.with_constant(generic::LSHR, dwords, 2), b.with_constant(generic::AND, dwords, 3));
                    let row = rows.map_or(row, |rows| b.binary(generic::ADD, rows, row));
                    let channels = self.uniform_row(buffer, row, 0);
                    self.pick(&channels, channel)
                }
            };
            self.of_stored(dword, ty)
        };
        offsets.into_iter().zip(ty.scalar_types()).map(load).collect()
    }

    fn uniform_row(&mut self, buffer: Value, row: Value, offset: u32) -> Vec<Value> {
        let operands = [buffer, row, self.f.int32(offset)];
        self.results(generic::UNIFORM_ROW, &operands, Type::F32)
    }
}
