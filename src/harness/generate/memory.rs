//! Random accesses, each within an area that no other work-item writes at the time.

use super::{Generator, LOCAL_SLICE_BYTES, SLICE_BYTES, TABLE_BYTES, WORK_ITEMS};
use crate::abi::pointer_type;
use crate::ir::*;
use crate::spec::{OpCode, Space};
use crate::tables::generic::*;
use crate::tables::{amdil, feature};

/// Initialized memory, aligned to 16 bytes.
#[derive(Clone, Copy)]
pub struct Area {
    pub pointer: Value,
    pub space: Space,
    pub bytes: u32,
}

/// Those whose final result does not depend on the order of the work-items.
const COMMUTING: [OpCode; 9] =
    [ATOMIC_ADD, ATOMIC_SUB, ATOMIC_AND, ATOMIC_OR, ATOMIC_XOR, ATOMIC_SMIN, ATOMIC_SMAX, ATOMIC_UMIN, ATOMIC_UMAX];
const QUAD: u32 = 16;

impl Generator<'_, '_> {
    fn root(&mut self, code: OpCode, space: Space, attrs: &[(Key, u32)]) -> Value {
        let op = self.b.op(code, &[], &[pointer_type(space, self.chip.is_gcn())]);
        self.b.attach(op, attrs);
        self.b.f.ops[op].result()
    }

    pub(super) fn element_of(&mut self, base: Value, index: Value, bytes: u32) -> Value {
        let extension = if self.chip.is_gcn() { self.pick(&[ZEXT, SEXT]) } else { ZEXT };
        let index = self.b.resize(index, self.b.f.ty(base).bits, extension);
        let offset = self.b.with_constant(MUL, index, bytes.into());
        self.b.binary(PTRADD, base, offset)
    }

    /// Returns the start of local memory.
    pub(super) fn set_up_memory(&mut self, [output, input]: [Value; 2], [id, local_id]: [Value; 2]) -> Value {
        let [table, shared] = [(0, Space::Constant), (1, Space::Local)]
            .map(|(index, space)| self.root(ADDRESS_OF, space, &[(Key::Global, index)]));
        let slices = [
            (output, id, Space::Global, SLICE_BYTES),
            (input, id, Space::Constant, SLICE_BYTES),
            (shared, local_id, Space::Local, LOCAL_SLICE_BYTES),
        ];
        self.areas = slices
            .map(|(base, index, space, bytes)| Area { pointer: self.element_of(base, index, bytes), space, bytes })
            .into();
        // The same slice once more, through a pointer whose origin no analysis can see.
        let (own, zero) = (self.areas[0], self.b.with_constant(LSHR, local_id, 16));
        let zero = self.b.resize(zero, self.b.f.ty(output).bits, ZEXT);
        self.areas.push(Area { pointer: self.b.binary(XOR, own.pointer, zero), ..own });
        self.areas.push(Area { pointer: table, space: Space::Constant, bytes: TABLE_BYTES });
        for _ in 0..self.rng.u8(..3) {
            let bytes = QUAD * self.pick(&[1, 2, 4, 16]);
            let pointer = self.root(ALLOCA, Space::Private, &[(Key::Size, bytes), (Key::Align, QUAD)]);
            self.areas.push(Area { pointer, space: Space::Private, bytes });
        }
        let source = self.areas[1].pointer;
        for area in self.areas.clone().into_iter().filter(|area| matches!(area.space, Space::Local | Space::Private)) {
            for offset in (0..area.bytes).step_by(QUAD as usize) {
                let [from, to] = [source, area.pointer].map(|pointer| self.b.offset(pointer, offset));
                let quad = self.b.load(from, Space::Constant, QUAD, Type::I32.vector(4));
                self.b.store(to, area.space, QUAD, quad);
            }
        }
        for offset in [0, 4, 8, 12] {
            let (pointer, ty) = (self.b.offset(source, offset), self.pick(&[Type::I32, Type::F32]));
            let value = self.b.load(pointer, Space::Constant, 4, ty);
            self.pool.push(value);
        }
        shared
    }

    fn as_flat(&mut self, area: Area) -> Area {
        let mut pointer = area.pointer;
        if area.space != Space::Global {
            let space = self.b.f.int32(area.space as u32);
            let aperture = self.b.value(amdil::APERTURE, &[space], Type::I32);
            pointer = self.b.value(amdil::PAIR, &[pointer, aperture], Type::I64);
        }
        Area { pointer, space: Space::Flat, ..area }
    }

    /// An area, or a choice between two of one space.
    pub(super) fn area(&mut self) -> Area {
        let [mut first, mut second] = [(); 2].map(|()| self.areas[self.rng.usize(..self.areas.len())]);
        if self.chip.has(feature::FLAT)
            && first.space != Space::Constant
            && second.space != Space::Constant
            && self.rng.u8(..4) == 0
        {
            [first, second] = [first, second].map(|area| self.as_flat(area));
        }
        if first.space != second.space || self.rng.bool() {
            return first;
        }
        let condition = self.value(Type::I1);
        Area {
            pointer: self.b.select(condition, first.pointer, second.pointer),
            bytes: first.bytes.min(second.bytes),
            ..first
        }
    }

    pub(super) fn access(&mut self) {
        let (area, ty, align) = (self.area(), self.ty(), self.pick(&[1, 2, 4, 4, 4, 8, 16]));
        let is_atomic = matches!(area.space, Space::Global | Space::Local) && self.rng.u8(..5) == 0;
        let is_plain = ty.total_bits() % 8 == 0 && ty.bytes() <= area.bytes && !is_atomic;
        let (ty, align) = if is_plain {
            (ty, align)
        } else if self.chip.is_gcn() && self.rng.bool() {
            (Type::I64, 8)
        } else {
            (Type::I32, 4)
        };
        let index = self.below((area.bytes - ty.bytes()) / align + 1);
        let pointer = self.element_of(area.pointer, index, align);
        let result = if is_atomic {
            let op = self.pick(&[&COMMUTING[..], &[ATOMIC_XCHG, ATOMIC_INC, ATOMIC_DEC, ATOMIC_CMPXCHG]].concat());
            let operands = [
                vec![self.b.f.int32(area.space as u32), pointer],
                self.values(&[ty; 2][..op.row().operands.len() - 2]),
            ];
            Some(self.b.value(op, &operands.concat(), ty)).filter(|_| self.rng.bool())
        } else if area.space != Space::Constant && self.rng.bool() {
            let value = self.value(ty);
            self.b.store(pointer, area.space, align, value);
            None
        } else {
            Some(self.b.load(pointer, area.space, align, ty))
        };
        self.pool.extend(result);
    }

    /// Sometimes, a dword that a loop can carry a value in. Random accesses hardly ever meet across its back edge.
    pub(super) fn cell(&mut self) -> Option<Area> {
        let area = self.rng.choice(&self.areas).copied().filter(|area| area.space != Space::Constant)?;
        let index = self.below(area.bytes / 4);
        Some(Area { pointer: self.element_of(area.pointer, index, 4), bytes: 4, ..area })
    }

    /// Reads the cell, runs `between`, and writes back something that depends on what it read.
    pub(super) fn update(&mut self, cell: Area, between: impl FnOnce(&mut Self)) {
        let old = self.b.load(cell.pointer, cell.space, 4, Type::I32);
        self.pool.push(old);
        between(self);
        let addend = self.value(Type::I32);
        let new = self.b.binary(ADD, old, addend);
        self.b.store(cell.pointer, cell.space, 4, new);
    }

    /// Between two barriers, each work-item reads its neighbour's local memory.
    pub(super) fn exchange(&mut self, shared: Value, [local_id, size]: [Value; 2]) {
        self.b.op(BARRIER, &[], &[]);
        let distance = self.rng.u128(1..70);
        let ahead = self.b.with_constant(ADD, local_id, distance);
        let neighbour = self.b.binary(UREM, ahead, size);
        let pointer = self.element_of(shared, neighbour, LOCAL_SLICE_BYTES);
        let value = self.b.load(pointer, Space::Local, 8, Type::I64);
        self.pool.push(value);
        self.b.op(BARRIER, &[], &[]);
    }

    /// All read their group's dword, at a uniform address. Between two barriers the first writes it, and all read it again.
    pub(super) fn publish(&mut self, output: Value, [group, local_id]: [Value; 2]) {
        let start = self.b.offset(output, WORK_ITEMS * SLICE_BYTES + QUAD);
        let (pointer, value) = (self.element_of(start, group, 4), self.value(Type::I32));
        let old = self.b.load(pointer, Space::Global, 4, Type::I32);
        self.b.op(BARRIER, &[], &[]);
        let is_first = self.b.compare_constant(EQ, local_id, 0);
        for (arm, stores) in self.b.empty_if(is_first, &[]).1.into_iter().zip([true, false]) {
            self.region(arm, |this| {
                if stores {
                    this.b.store(pointer, Space::Global, 4, value);
                }
                this.b.op(YIELD, &[], &[]);
            });
        }
        self.b.op(BARRIER, &[], &[]);
        let new = self.b.load(pointer, Space::Global, 4, Type::I32);
        self.pool.extend([old, new]);
    }

    /// All work-items update one dword, past their slices.
    pub(super) fn count(&mut self, output: Value) {
        let operands = [
            self.b.f.int32(Space::Global as u32),
            self.b.offset(output, WORK_ITEMS * SLICE_BYTES),
            self.value(Type::I32),
        ];
        let op = self.pick(&COMMUTING);
        self.b.value(op, &operands, Type::I32);
    }

    /// Stores the newest values, which keeps many of them live to the end.
    pub(super) fn observe(&mut self, count: usize) {
        let mut offset = 0;
        for value in self.pool.split_off(self.pool.len() - count).into_iter().rev() {
            self.pool.push(value);
            let bits = self.bits_of(value);
            let whole = self.b.resize(bits, self.b.f.ty(bits).bits.next_multiple_of(32), ZEXT);
            let (pointer, bytes) = (self.b.offset(self.areas[0].pointer, offset), self.b.f.ty(whole).bytes());
            offset += bytes;
            if offset <= SLICE_BYTES * 3 / 4 {
                self.b.store(pointer, Space::Global, 4, whole);
            }
        }
    }
}
