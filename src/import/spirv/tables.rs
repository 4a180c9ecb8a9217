//! Arrays that only ever hold one constant. They are read where they are, and never copied.
//!
//! If each scalar of a variable is only ever given one constant, it holds that, or has not been written yet and may hold anything.

use super::declarations::Declarations;
use super::function::Body;
use super::types::{DataType, ListKind, MAX_SCALARS, Shape};
use crate::error::Result;
use crate::ir::{Global, Type, Value};
use crate::spec::Space;
use crate::tables::{feature, generic};
use bumpalo::Bump;
use hashbrown::HashMap;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Op, StorageClass, Word};
use smallvec::SmallVec;
use std::rc::Rc;

/// Selects among this many constants take less time than a fetch.
const MOST_SELECTED: u32 = 16;
const MOST_SELECTED_ON_GCN: u32 = 4;

/// The scalars of such a variable from `first` on.
#[derive(Clone, Copy)]
pub struct TablePlace {
    pub variable: Word,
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
        // For each pointer into a variable: that variable and, if the indices are variable, the part and its first scalar.
        let mut parts = HashMap::<Word, (Word, Option<(Rc<DataType>, u32)>)>::new();
        let mut contents = HashMap::<Word, (Rc<DataType>, Vec<Option<u64>>)>::new();
        let blocks = self.source.functions.iter().flat_map(|function| &function.blocks);
        for instruction in self.source.types_global_values.iter().chain(blocks.flat_map(|block| &block.instructions)) {
            let ids = SmallVec::<[Word; 4]>::from_iter(instruction.operands.iter().filter_map(Operand::id_ref_any));
            let (pointer, value) = match (instruction.class.opcode, instruction.result_id, &ids[..]) {
                (Op::Variable, Some(id), _) if let Some(ty) = self.own_array(instruction) => {
                    contents.insert(id, (ty.clone(), Vec::new()));
                    parts.insert(id, (id, Some((ty, 0))));
                    let Some(&initial) = ids.first() else { continue };
                    (id, initial)
                }
                (Op::AccessChain | Op::InBoundsAccessChain, Some(id), [base, indices @ ..]) => {
                    let step = |(ty, before): (Rc<DataType>, u32), index: &Word| {
                        let (part, first, _) = ty.part(*self.constants.get(index)?.1.first()? as u32)?;
                        Some((part.clone(), before + first))
                    };
                    let own = parts
                        .get(base)
                        .cloned()
                        .map(|(variable, part)| (variable, part.and_then(|part| indices.iter().try_fold(part, step))));
                    parts.extend(own.map(|own| (id, own)));
                    continue;
                }
                (Op::Store, _, &[pointer, value, ..]) => (pointer, value),
                (Op::Load, ..) => continue,
                _ => {
                    ids.iter().filter_map(|id| parts.get(id)).for_each(|(variable, _)| _ = contents.remove(variable));
                    continue;
                }
            };
            let Some((variable, part)) = parts.get(&pointer) else { continue };
            let Some((ty, held)) = contents.get_mut(variable) else { continue };
            let agrees = part.as_ref().zip(self.constants.get(&value)).is_some_and(|((_, first), (_, bits))| {
                held.resize(ty.scalars as usize, None);
                held.iter_mut().skip(*first as usize).zip(bits).all(|(old, &new)| *old.get_or_insert(new) == new)
            });
            if !agrees {
                contents.remove(variable);
            }
        }
        let filled = contents.into_iter().filter(|(_, (_, held))| !held.is_empty());
        self.tables = filled
            .map(|(id, (ty, held))| (id, (ty, held.into_iter().map(Option::unwrap_or_default).collect())))
            .collect();
    }

    /// The type of a variable, if it is an array that no other invocation sees.
    fn own_array(&self, variable: &Instruction) -> Option<Rc<DataType>> {
        let Shape::Pointer(ty, StorageClass::Function | StorageClass::Private) =
            &self.ty(variable.result_type).ok()?.shape
        else {
            return None;
        };
        (matches!(ty.shape, Shape::List { kind: ListKind::Array, .. }) && (1..=MAX_SCALARS).contains(&ty.scalars))
            .then(|| ty.clone())
    }

    /// Each scalar of a table takes the room of the widest.
    fn slot_bytes(&self, variable: Word) -> u32 {
        self.tables[&variable].0.packed_align
    }

    pub fn table<'a>(&self, arena: &'a Bump, index: usize, variable: Word) -> Global<'a> {
        let slot = self.slot_bytes(variable) as usize;
        let data =
            Vec::from_iter(self.tables[&variable].1.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(slot)));
        let (name, size) = (arena.alloc_str(&format!("table.{index}")), data.len() as u32);
        Global { data, ..Global::new(name, Space::Constant, size, 16, self.loc) }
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
        TablePlace { variable, first, index }: TablePlace,
    ) -> Result<Vec<Value>> {
        let (bits, scalars) = (&self.declarations.tables[&variable].1, ty.scalar_types().into_iter().zip(first..));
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
        let (tables, declarations) = (&mut self.instances.tables, self.declarations);
        let is_same = |&other: &Word| {
            declarations.tables[&other].1 == *bits
                && declarations.slot_bytes(other) == declarations.slot_bytes(variable)
        };
        let number = tables.iter().position(is_same).unwrap_or(tables.len());
        tables.resize(tables.len().max(number + 1), variable);
        let (slot, global) = (self.declarations.slot_bytes(variable), self.instances.first_table + number as u32);
        let start = self.address_of(global, Space::Constant);
        let distance = self.b().with_constant(generic::MUL, index.value, (slot * index.step).into());
        let entry = self.advanced(start, distance);
        let load = |(ty, at): (Type, u32)| {
            let (address, stored) = (self.b().offset(entry, slot * at), self.stored_type(ty));
            let value = self.b().load(address, Space::Constant, slot, stored);
            self.of_stored(value, ty)
        };
        Ok(scalars.map(load).collect())
    }
}
