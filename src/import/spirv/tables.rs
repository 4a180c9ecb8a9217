//! Arrays that only ever hold one constant. They are read where they are, and never copied.
//!
//! A variable with one store of a constant holds that, or has not been written yet and may hold anything.

use super::declarations::Declarations;
use super::function::Body;
use super::types::{DataType, ListKind, Shape};
use super::words;
use crate::error::Result;
use crate::ir::{Global, Key, Type, Value};
use crate::spec::Space;
use crate::tables::{feature, generic};
use bumpalo::Bump;
use hashbrown::{HashMap, HashSet};
use rspirv::dr::Operand;
use rspirv::spirv::{Op, StorageClass, Word};

/// Selects among this many constants take less time than a fetch.
const MOST_SELECTED: u32 = 16;
const MOST_SELECTED_ON_GCN: u32 = 4;

/// The scalars of a constant from `first` on.
#[derive(Clone, Copy)]
pub struct TablePlace {
    pub constant: Word,
    pub first: u32,
    pub index: Option<TableIndex>,
}

/// A value below `count`, which counts `step` scalars at a time.
#[derive(Clone, Copy)]
pub struct TableIndex {
    value: Value,
    step: u32,
    count: u32,
}

impl Declarations<'_> {
    pub fn find_tables(&mut self) {
        let (mut roots, mut written, mut changing) = (HashMap::new(), HashMap::new(), HashSet::new());
        let blocks = self.source.functions.iter().flat_map(|function| &function.blocks);
        for instruction in self.source.types_global_values.iter().chain(blocks.flat_map(|block| &block.instructions)) {
            let ids = Vec::from_iter(instruction.operands.iter().filter_map(Operand::id_ref_any));
            let stored = match (instruction.class.opcode, instruction.result_id, &instruction.operands[..]) {
                (
                    Op::Variable,
                    Some(id),
                    [Operand::StorageClass(StorageClass::Function | StorageClass::Private), ..],
                ) => {
                    roots.insert(id, id);
                    words(instruction).first().map(|&constant| (id, constant))
                }
                (Op::AccessChain | Op::InBoundsAccessChain, Some(id), _) => {
                    roots.extend(ids.first().and_then(|base| roots.get(base)).map(|&root| (id, root)));
                    None
                }
                (Op::Store, ..)
                    if let [pointer, value, ..] = ids[..]
                        && roots.get(&pointer) == Some(&pointer) =>
                {
                    Some((pointer, value))
                }
                (Op::Load, ..) => None,
                _ => {
                    changing.extend(ids.iter().filter_map(|id| roots.get(id)).copied());
                    None
                }
            };
            changing.extend(stored.and_then(|(variable, value)| written.insert(variable, value).map(|_| variable)));
        }
        let is_array = |id: &Word| {
            self.constants.get(id).is_some_and(|(ty, _)| matches!(ty.shape, Shape::List { kind: ListKind::Array, .. }))
        };
        written.retain(|variable, value| !changing.contains(variable) && is_array(value));
        self.tables = written;
    }

    /// Each scalar of a table takes the room of the widest.
    fn slot_bytes(&self, constant: Word) -> u32 {
        self.constants[&constant].0.packed_align
    }

    pub fn table<'a>(&self, arena: &'a Bump, index: usize, constant: Word) -> Result<Global<'a>> {
        let slot = self.slot_bytes(constant) as usize;
        let data =
            Vec::from_iter(self.constant(constant)?.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(slot)));
        let (name, size) = (arena.alloc_str(&format!("table.{index}")), data.len() as u32);
        Ok(Global { data, ..Global::new(name, Space::Constant, size, 16, self.loc) })
    }
}

impl Body<'_, '_> {
    /// `index` is below `count`, and picks a part of `step` scalars.
    pub fn index_table(&mut self, outer: Option<TableIndex>, index: Value, step: u32, count: u32) -> TableIndex {
        let Some(outer) = outer else { return TableIndex { value: index, step, count } };
        let common = if outer.step.is_multiple_of(step) { step } else { 1 };
        let [far, near] = [(outer.value, outer.step), (index, step)]
            .map(|(value, step)| self.b().with_constant(generic::MUL, value, (step / common).into()));
        let count = ((outer.count - 1) * outer.step + (count - 1) * step) / common + 1;
        TableIndex { value: self.b().binary(generic::ADD, far, near), step: common, count }
    }

    pub fn load_table(
        &mut self,
        ty: &DataType,
        TablePlace { constant, first, index }: TablePlace,
    ) -> Result<Vec<Value>> {
        let (bits, scalars) = (self.declarations.constant(constant)?, ty.scalar_types().into_iter().zip(first..));
        let index = index.unwrap_or(TableIndex { value: self.f.int32(0), step: 1, count: 1 });
        let is_gcn = self.declarations.stage.is_none() && self.declarations.reading.is_gcn();
        // GX2 binds nothing by itself, so there the code holds every table.
        if index.count <= (if is_gcn { MOST_SELECTED_ON_GCN } else { MOST_SELECTED })
            || self.declarations.reading.has(feature::GX2)
        {
            let select = |(ty, at): (Type, u32)| {
                let entries = bits[at as usize..].iter().step_by(index.step as usize).take(index.count as usize);
                let entries = Vec::from_iter(entries.map(|&bits| self.f.constant(ty, bits.into())));
                self.pick(&entries, index.value)
            };
            return Ok(scalars.map(select).collect());
        }
        let tables = &mut self.instances.tables;
        let number = tables.iter().position(|&other| other == constant).unwrap_or(tables.len());
        tables.resize(tables.len().max(number + 1), constant);
        let (slot, global) = (self.declarations.slot_bytes(constant), self.instances.first_table + number as u32);
        let start = self.address_of(global, Space::Constant);
        let distance = self.b().with_constant(generic::MUL, index.value, (slot * index.step).into());
        let entry = self.advanced(start, distance);
        let load = |(ty, at): (Type, u32)| {
            let (address, stored) = (self.b().offset(entry, slot * at), self.stored_type(ty));
            let op = self.b().op(generic::LOAD, &[address], &[stored]);
            self.b().attach(op, &[(Key::Space, Space::Constant as u32), (Key::Align, slot)]);
            self.of_stored(self.f.ops[op].result(), ty)
        };
        Ok(scalars.map(load).collect())
    }
}
