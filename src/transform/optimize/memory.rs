//! Forwards what is stored or loaded to later loads, and drops a store that another covers before anything can see it.
//!
//! A clock counts the writes. A load is shared under the time of the last write that may have reached its object, so a later
//! write makes it unfindable.

use super::{Shape, Walk};
use crate::ir::*;
use crate::spec::{Space, Trait};
use crate::tables::generic::*;
use hashbrown::{HashMap, HashSet};

#[derive(Default)]
pub struct Memory {
    /// For a pointer into a variable, or into a buffer that nothing else reaches: the start of that.
    objects: Table<Value, Option<Value>>,
    clock: u32,
    /// When anything at all may last have been written.
    disturbed: u32,
    /// By space and object. With no object it is a write that may reach any.
    written: HashMap<(u32, Option<Value>), u32>,
    /// The last write of each space.
    latest: HashMap<u32, u32>,
    /// The stores that nothing has seen yet, by address and size, with their blocks.
    unseen: HashMap<(Value, u32, u32), (OpId, BlockId)>,
    covered: HashSet<OpId>,
}

impl Memory {
    pub fn new(f: &Function) -> Memory {
        let mut memory = Memory::default();
        let apart = f.params().iter().zip(&f.param_attrs).filter(|(_, attrs)| attrs.has(Key::NoAlias));
        apart.for_each(|(&param, _)| *memory.objects.entry(param) = Some(param));
        memory
    }

    /// Variables in local memory are not told apart, since some may lie on each other.
    pub fn derive(&mut self, value: Value, op: &Op) {
        match op.code {
            ALLOCA => *self.objects.entry(value) = Some(value),
            PTRADD => *self.objects.entry(value) = self.object(op.operands[0]),
            _ => {}
        }
    }

    fn object(&self, pointer: Value) -> Option<Value> {
        self.objects.get(pointer).copied().flatten()
    }

    fn version(&self, space: Space, pointer: Value) -> u32 {
        let time = |object: Option<Value>| self.written.get(&(space as u32, object)).copied().unwrap_or(0);
        match (space, self.object(pointer)) {
            (Space::Constant | Space::Arguments, _) => 0,
            (Space::Flat, _) => self.clock,
            (_, None) => self.latest.get(&(space as u32)).copied().unwrap_or(0).max(self.disturbed),
            (_, own) => time(own).max(time(None)).max(self.disturbed),
        }
    }

    /// With no space it may be any.
    pub fn write(&mut self, space: Option<Space>, object: Option<Value>) {
        self.clock += 1;
        match space.filter(|&space| space != Space::Flat) {
            Some(space) => {
                self.written.insert((space as u32, object), self.clock);
                self.latest.insert(space as u32, self.clock);
            }
            None => self.disturbed = self.clock,
        }
    }

    /// The stores so far may be the last that run.
    pub fn pass_exit(&mut self) {
        self.unseen.clear();
    }
}

/// Whether an op may change what a load gives, and in which space if that is known.
pub fn write_of(f: &Function, op: &Op) -> Option<Option<Space>> {
    match op.code {
        IF | LOOP => None,
        _ if op.is_pinned() => Some(None),
        code => code.row().is(Trait::Writes).then(|| f.space_of(op)),
    }
}

impl<'a> Walk<'_, 'a> {
    pub(super) fn effect(&mut self, op: &Op<'a>, operands: &[Value]) {
        let Some(space) = op.attrs.space().filter(|_| matches!(op.code, LOAD | STORE) && !op.is_pinned()) else {
            self.append(op, operands);
            self.memory.pass_exit();
            return write_of(self.source, op).into_iter().for_each(|space| self.memory.write(space, None));
        };
        let (address, ty) = (operands[0], self.source.ty(if op.code == LOAD { op.result() } else { op.operands[1] }));
        let tag = self.b.f.int32(space as u32);
        let shape = |memory: &Memory| Shape {
            code: LOAD,
            operands: [address, tag, tag, tag],
            ty,
            detail: memory.version(space, address),
        };
        if op.code == STORE {
            let store = self.append(op, operands);
            self.memory.write(Some(space), self.memory.object(address));
            self.shared.insert(shape(&self.memory), operands[1]);
            let earlier = self.memory.unseen.insert((address, space as u32, ty.bytes()), (store, self.b.block));
            self.memory.covered.extend(earlier.filter(|&(_, block)| block == self.b.block).map(|(store, _)| store));
        } else if let Some(known) = self.shared.get(&shape(&self.memory)) {
            self.copies[op.result()] = known;
        } else {
            self.append(op, operands);
            self.shared.insert(shape(&self.memory), self.copies[op.result()]);
            if space != Space::Constant {
                self.memory.pass_exit();
            }
        }
    }

    pub(super) fn drop_dead_stores(&mut self) {
        for block in self.b.f.all_blocks().into_iter().filter(|_| !self.memory.covered.is_empty()) {
            self.b.f.blocks[block].ops.retain(|op| !self.memory.covered.contains(op));
        }
    }
}
