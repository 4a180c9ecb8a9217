//! Variables, pointers, loads and stores. An index is clamped, so that no access can leave its variable.

use super::function::{Body, Item};
use super::malformed;
use super::tables::TablePlace;
use super::types::{DataType, Layout, Shape};
use crate::error::Result;
use crate::ir::{Key, PRIVATE_DWORD, Type, Value};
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
    /// Each scalar has a dword.
    Private(Value),
    Uniform(Layout, Indexing),
    Table(TablePlace),
}

impl Body<'_, '_> {
    /// Returns whether it was such an instruction.
    pub fn access(&mut self, instruction: &Instruction, words: &[Word]) -> Result<bool> {
        let id = instruction.result_id.unwrap_or(0);
        let item = match (instruction.class.opcode, words) {
            (Op::Variable, _) if let Shape::Pointer(ty) = &self.declarations.ty(instruction.result_type)?.shape => {
                return self.variable(id, ty.clone(), words.first().copied()).map(|_| true);
            }
            (Op::Store, &[pointer, value, ..]) => {
                let values = self.data(value)?;
                return self.store(pointer, &values).map(|()| true);
            }
            (Op::CopyMemory, &[to, from, ..]) if let Item::Data(_, values) = self.load(from)? => {
                return self.store(to, &values).map(|()| true);
            }
            (Op::Load, &[pointer, ..]) => self.load(pointer)?,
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
                let (ty, place) = indices.iter().try_fold(base, |(ty, place), &index| {
                    self.scalar(index).and_then(|index| self.part(&ty, place, index))
                })?;
                Item::Place(ty, place)
            }
            _ => return Ok(false),
        };
        self.items.insert(id, item);
        Ok(true)
    }

    pub fn variable(&mut self, id: Word, ty: Rc<DataType>, initializer: Option<Word>) -> Result<Value> {
        if ty.samplers > 0 {
            return self.loc.fail("a sampler can only be a uniform or a parameter");
        }
        let op = self.b().op(generic::ALLOCA, &[], &[Type::I32]);
        self.b().attach(op, &[(Key::Size, 4 * ty.scalars), (Key::Align, 4)]);
        let address = self.f.ops[op].result();
        self.items.insert(id, Item::Place(ty, Place::Private(address)));
        if let Some(values) = initializer.map(|value| self.data(value)).transpose()? {
            self.store(id, &values)?;
        }
        Ok(address)
    }

    pub fn place(&mut self, id: Word) -> Result<(Rc<DataType>, Place)> {
        if let Item::Place(ty, place) = self.item(id)? { Ok((ty, place)) } else { Err(malformed(self.loc)) }
    }

    fn part(&mut self, whole: &DataType, place: Place, index: Value) -> Result<(Rc<DataType>, Place)> {
        let last = whole.len().saturating_sub(1);
        let constant = self.f.as_constant(index).map(|index| (index as u32).min(last));
        let is_list = matches!(whole.shape, Shape::List { .. });
        let (ty, first, _) = whole
            .part(constant.unwrap_or(0))
            .filter(|_| is_list || constant.is_some())
            .ok_or_else(|| malformed(self.loc))?;
        let index = constant.is_none().then(|| self.b().with_constant(generic::UMIN, index, last.into()));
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
                let address = advanced(Some(address), generic::PTRADD, 4 * ty.scalars).unwrap_or(address);
                Place::Private(self.b().offset(address, 4 * first))
            }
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

    fn load(&mut self, pointer: Word) -> Result<Item> {
        let (ty, place) = self.place(pointer)?;
        let values = match place {
            Place::Private(address) => self.load_private(address, &ty.scalar_types()),
            Place::Table(table) => self.load_table(&ty, table)?,
            Place::Uniform(..) if ty.samplers > 0 => return Ok(Item::Place(ty, place)),
            Place::Uniform(layout, indexing) => self.load_uniform(&ty, layout, indexing),
        };
        Ok(Item::Data(ty, values))
    }

    pub fn of_dword(&mut self, dword: Value, ty: Type) -> Value {
        let mut b = self.b();
        if ty != Type::I1 {
            return b.bitcast(dword, ty);
        }
        let bits = b.bitcast(dword, Type::I32);
        b.compare_constant(generic::NE, bits, 0)
    }

    pub fn load_private(&mut self, address: Value, types: &[Type]) -> Vec<Value> {
        let load = |(&ty, index): (&Type, u32)| {
            let mut b = self.b();
            let address = b.offset(address, 4 * index);
            let op = b.op(generic::LOAD, &[address], &[Type::F32]);
            b.attach(op, &PRIVATE_DWORD);
            self.of_dword(self.f.ops[op].result(), ty)
        };
        types.iter().zip(0..).map(load).collect()
    }

    pub fn store(&mut self, pointer: Word, values: &[Value]) -> Result<()> {
        match self.place(pointer)? {
            (ty, Place::Private(address)) if ty.scalars as usize == values.len() => self.store_private(address, values),
            (_, Place::Table(_)) => {}
            _ => return Err(malformed(self.loc)),
        }
        Ok(())
    }

    pub fn store_private(&mut self, address: Value, values: &[Value]) {
        let mut b = self.b();
        for (&value, index) in values.iter().zip(0..) {
            let bits = if b.f.ty(value) == Type::I1 { b.value(generic::SEXT, &[value], Type::I32) } else { value };
            let operands = [b.offset(address, 4 * index), b.bitcast(bits, Type::F32)];
            let op = b.op(generic::STORE, &operands, &[]);
            b.attach(op, &PRIVATE_DWORD);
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
            self.of_dword(dword, ty)
        };
        offsets.into_iter().zip(ty.scalar_types()).map(load).collect()
    }

    fn uniform_row(&mut self, buffer: Value, row: Value, offset: u32) -> Vec<Value> {
        let operands = [buffer, row, self.f.int32(offset)];
        self.results(generic::UNIFORM_ROW, &operands, Type::F32)
    }
}
