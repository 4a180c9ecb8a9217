//! Brings a value into the bank that its user needs. A copy is made once for the users near it, and before a loop that
//! does not change it. Tuples are built here too, only when they are needed and in the bank that needs them.

use super::{bank, is_tuple, value_in};
use crate::ir::*;
use crate::tables::gcn;
use hashbrown::HashMap;
use smallvec::SmallVec;

/// For how many ops a copy in an SGPR, or in a VGPR, is kept for another user.
const REACH: [u32; 2] = [200, 60];
/// How many dwords of copies a loop nest keeps in SGPRs, and in VGPRs.
const HOISTED: [u32; 2] = [24, 6];

struct Scope {
    block: BlockId,
    is_loop: bool,
}

struct Copy {
    value: Value,
    /// It is in scope while this block is open at this depth.
    block: (usize, BlockId),
    /// When it was last used. One that has been hoisted never gets old.
    time: u32,
}

pub struct Copier<'c, 'a> {
    pub b: Builder<'c, 'a>,
    /// The open blocks. A region's op is appended once the region is done, so each ends where the next starts.
    scopes: Vec<Scope>,
    /// The index in `scopes` of each value's block.
    depths: Table<Value, u32>,
    copies: HashMap<(Value, Bank), Copy>,
    hoisted: [u32; 2],
    time: u32,
}

impl<'c, 'a> Copier<'c, 'a> {
    pub fn new(b: Builder<'c, 'a>) -> Self {
        let depths = b.f.values.parallel(0);
        Copier { b, scopes: Vec::new(), depths, copies: HashMap::new(), hoisted: [0; 2], time: 0 }
    }

    pub fn enter(&mut self, block: BlockId, is_loop: bool) {
        if is_loop && !self.scopes.iter().any(|scope| scope.is_loop) {
            self.hoisted = [0; 2];
        }
        self.scopes.push(Scope { block, is_loop });
    }

    pub fn leave(&mut self) {
        self.scopes.pop();
        self.b.block = self.scopes.last().map_or(self.b.block, |scope| scope.block);
    }

    pub fn here(&self) -> (usize, BlockId) {
        (self.scopes.len() - 1, self.b.block)
    }

    pub fn is_open(&self, (depth, block): (usize, BlockId)) -> bool {
        self.scopes.get(depth).is_some_and(|scope| scope.block == block)
    }

    #[inline]
    pub fn define(&mut self, value: Value, bank: Option<Bank>) {
        (self.b.f.values[value].place.bank, self.time) = (bank, self.time + 1);
        *self.depths.entry(value) = self.scopes.len() as u32 - 1;
    }

    pub fn has_copy(&self, value: Value, wanted: Bank) -> bool {
        let reach = REACH[usize::from(wanted == Bank::Vector)];
        self.copies
            .get(&(value, wanted))
            .is_some_and(|copy| self.is_open(copy.block) && self.time.saturating_sub(copy.time) < reach)
    }

    pub fn demand(&mut self, value: Value, wanted: Bank) -> Value {
        if bank(self.b.f, value) == Some(wanted) {
            return value;
        }
        if self.has_copy(value, wanted)
            && let Some(copy) = self.copies.get_mut(&(value, wanted))
        {
            copy.time = copy.time.max(self.time);
            return copy.value;
        }
        let (kind, own_depth) =
            (usize::from(wanted == Bank::Vector), self.depths.get(value).map_or(0, |&depth| depth as usize));
        let ty = self.b.f.ty(value);
        let outside =
            (own_depth + 1..self.scopes.len()).find(|&depth| self.scopes[depth].is_loop).map(|depth| depth - 1);
        let outside =
            outside.filter(|_| wanted != Bank::Scc && self.hoisted[kind] + ty.bytes().div_ceil(4) <= HOISTED[kind]);
        self.hoisted[kind] += outside.map_or(0, |_| ty.bytes().div_ceil(4));
        let depth = outside.unwrap_or(self.scopes.len() - 1);
        let block = std::mem::replace(&mut self.b.block, self.scopes[depth].block);
        let copy = self.copy(value, wanted);
        self.copies.insert(
            (value, wanted),
            Copy { value: copy, block: (depth, self.b.block), time: outside.map_or(self.time, |_| u32::MAX) },
        );
        (self.b.block, *self.depths.entry(copy)) = (block, depth as u32);
        copy
    }

    /// The dwords of a wide value, which may be constants.
    pub fn parts(&mut self, value: Value) -> SmallVec<[Value; 4]> {
        let f = &mut *self.b.f;
        match (f.as_constant(value), f.defining_op(value), bank(f, value)) {
            (Some(bits), ..) => {
                (0..f.ty(value).bits / 32).map(|index| f.int32((bits >> (32 * index)) as u32)).collect()
            }
            (_, Some(tuple), _) if is_tuple(tuple) => tuple.operands.into(),
            (.., own) => [gcn::LO, gcn::HI]
                .map(|half| value_in(&mut self.b, own.unwrap_or(Bank::Vector), half, &[value], Type::I32))
                .into_iter()
                .collect(),
        }
    }

    /// A copy of its own, here.
    pub fn copy(&mut self, value: Value, wanted: Bank) -> Value {
        let (ty, is_vector) = (self.b.f.ty(value), bank(self.b.f, value) == Some(Bank::Vector));
        let code = match (ty.bits, wanted) {
            (1, Bank::Scc) => gcn::SCC_OF_MASK,
            (1, _) => gcn::MASK_OF_SCC,
            (32, Bank::Vector) => gcn::V_MOV_B32,
            (32, _) if is_vector => gcn::V_READFIRSTLANE_B32,
            (32, _) => gcn::S_MOV_B32,
            _ => {
                let mut parts = self.parts(value);
                for part in parts.iter_mut().filter(|_| wanted == Bank::Scalar) {
                    if bank(self.b.f, *part) == Some(Bank::Vector) {
                        *part = self.copy(*part, wanted);
                    }
                }
                return super::tuple_of(&mut self.b, wanted, &parts, ty);
            }
        };
        value_in(&mut self.b, wanted, code, &[value], ty)
    }
}
