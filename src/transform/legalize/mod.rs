//! Leaves scalars of 1, 32 and 64 bits alone: splits vectors, widens or splits other integers, expands shorthand,
//! makes regions carry dwords, and cuts memory accesses into those that amdil has.

mod arithmetic;
mod bits;
mod halves;
mod memory;
mod wide;

use crate::error::{Error, Result};
use crate::ir::*;
use crate::meaning::Domain;
use crate::spec::{Dialect, Features, OpCode, Trait};
use crate::tables::{amdil, feature, generic};
use smallvec::SmallVec;

/// One lane of a source value. It is kept in the next legal width, with garbage in the bits to spare.
#[derive(Clone, Copy)]
struct Lane {
    low: Value,
    /// The bits from 64 on, in an i64. It repeats `low` where there are none.
    high: Value,
}

impl From<Value> for Lane {
    fn from(low: Value) -> Self {
        Lane { low, high: low }
    }
}

type Lanes = SmallVec<[Lane; 4]>;

/// The legal type that holds a lane of this width, or each half of it.
fn container(bits: u8) -> Type {
    match bits {
        1 => Type::I1,
        2..=32 => Type::I32,
        _ => Type::I64,
    }
}

/// With no features, it leaves what TeraScale can do.
pub fn legalize(f: &mut Function, features: Features) -> Result<()> {
    if f.uses_params() || !f.is_entry_point() {
        return f
            .loc
            .fail("'legalize' needs a kernel without parameters: run 'inline' and 'r600-abi' or 'gcn-abi' first");
    }
    let (entry, extensions) = (f.entry(), memory::wanted_extensions(f));
    let mut legalizer = Legalizer {
        first_lane: f.values.parallel(0),
        lanes: Vec::with_capacity(f.values.len()),
        extensions,
        features,
        source: (generic::POISON, Flags::empty()),
        error: None,
        b: Builder::new(f, entry),
    };
    legalizer.block(entry, &[]);
    legalizer.error.map_or(Ok(()), Err)
}

struct Legalizer<'l, 'a> {
    b: Builder<'l, 'a>,
    /// Where each source value's lanes start in `lanes`.
    first_lane: Table<Value, u32>,
    lanes: Vec<Lane>,
    extensions: Table<Value, memory::Extension>,
    features: Features,
    /// The op being legalized, and the freedoms that its copies inherit.
    source: (OpCode, Flags),
    /// The first thing that could not be done.
    error: Option<Error>,
}

impl<'a> Legalizer<'_, 'a> {
    fn has(&self, features: Features) -> bool {
        self.features & features == features
    }

    fn unsupported(&mut self, message: &str, bits: u8) -> Lane {
        self.error.get_or_insert_with(|| self.b.loc.error(message));
        self.constant(0, bits)
    }

    #[inline]
    fn lane(&mut self, value: Value, lane: usize) -> Lane {
        match (self.b.f.as_constant(value), self.b.f.ty(value)) {
            (Some(_), Type::I32 | Type::F32) => value.into(),
            (Some(bits), ty) => self.constant(bits, ty.bits),
            _ => self.lanes[self.first_lane[value] as usize + lane],
        }
    }

    fn lanes_of(&mut self, value: Value) -> Lanes {
        (0..self.b.f.ty(value).lanes()).map(|lane| self.lane(value, lane)).collect()
    }

    fn define(&mut self, value: Value, lanes: &[Lane]) {
        self.first_lane[value] = self.lanes.len() as u32;
        lanes.iter().for_each(|&lane| self.lanes.push(lane));
    }

    fn block(&mut self, block: BlockId, params: &[Value]) {
        let ops = self.b.refill(block);
        let types = self.carried_types(params.iter().copied());
        let dwords: Vec<Value> = types.into_iter().map(|ty| self.b.f.add_param(block, ty)).collect();
        self.receive(params.iter().copied(), &dwords);
        for id in ops {
            let op = self.b.f.ops[id];
            if let Err(error) = self.b.f.check_size(op.loc) {
                self.error.get_or_insert(error);
                return;
            }
            (self.b.loc, self.source) = (op.loc, (op.code, Flags::from_bits_truncate(op.flags.freedoms().into())));
            match op.code {
                generic::IF | generic::LOOP | generic::YIELD | generic::BREAK | generic::CONTINUE | generic::RETURN => {
                    self.control(id, &op);
                }
                generic::STORE => self.store(&op),
                generic::ALLOCA | generic::ADDRESS_OF | generic::IMPLICIT_ARGUMENTS | generic::CALL => {
                    let lane = self.unsupported(
                        &format!("'{}' must go first: run 'inline' and 'r600-abi' or 'gcn-abi'", op.name()),
                        32,
                    );
                    op.results.iter().for_each(|result| self.define(result, &vec![lane; self.b.f.ty(result).lanes()]));
                }
                code if code.row().dialect == Dialect::Generic && code.row().is(Trait::Special) => {
                    let lane = self.unsupported(&format!("'{}' is an input of a shader for TeraScale", op.name()), 32);
                    self.define(op.result(), &[lane]);
                }
                code if (code == generic::INLINE_ASM || code.row().is_wave_op()) && !self.has(feature::GCN) => {
                    let lane = self.unsupported(&format!("TeraScale has no '{}'", op.code.row().mnemonic()), 32);
                    op.results.iter().for_each(|result| self.define(result, &[lane]));
                }
                code if code != generic::LOAD && code.row().has_effect() => self.effect(id, &op),
                _ => {
                    let lanes = self.computation(&op);
                    self.define(op.result(), &lanes);
                }
            }
        }
    }

    /// An atomic, a barrier, or an op that is already past `generic`.
    fn effect(&mut self, id: OpId, op: &Op) {
        let operands: Vec<Value> = op.operands.iter().map(|&operand| self.lane(operand, 0).low).collect();
        self.b.f.set_operands(id, &operands);
        self.b.append(id);
        op.results.iter().for_each(|result| self.define(result, &[result.into()]));
    }

    fn computation(&mut self, op: &Op<'a>) -> Lanes {
        let ty = self.b.f.ty(op.result());
        match op.code {
            generic::LOAD => self.load(op),
            generic::BITCAST => self.bitcast(op.operands[0], ty),
            generic::BUILD => op.operands.iter().map(|&lane| self.lane(lane, 0)).collect(),
            generic::EXTRACT if let Some(index) = self.b.f.as_constant(op.operands[1]) => {
                let lane = index as u32 as usize % self.b.f.ty(op.operands[0]).lanes();
                Lanes::from_elem(self.lane(op.operands[0], lane), 1)
            }
            generic::EXTRACT => {
                let (lanes, index) = (self.lanes_of(op.operands[0]), self.index(op.operands[1]));
                Lanes::from_elem(self.pick(&lanes, index, ty.bits), 1)
            }
            generic::INSERT => self.insert(op, ty.bits),
            _ if let Some(lanes) = self.packed(op) => lanes,
            _ => {
                let widths = self.b.f.widths(op);
                // A sum lets its constant become part of an address.
                let is_sum = op.flags.contains(Flags::DISJOINT)
                    && op.code == generic::OR
                    && self.b.f.as_constant(op.operands[1]).is_some();
                let (mut lanes, mut operands) = (Lanes::new(), Lanes::new());
                for lane in 0..ty.lanes() {
                    operands.clear();
                    op.operands.iter().for_each(|&operand| operands.push(self.lane(operand, lane)));
                    lanes.push(self.apply(if is_sum { generic::ADD } else { op.code }, widths, &operands));
                }
                lanes
            }
        }
    }

    fn index(&mut self, index: Value) -> Value {
        match (self.b.f.as_constant(index), self.lane(index, 0)) {
            (Some(constant), _) => self.b.f.int32(constant as u32),
            (None, lane) => self.resize(generic::ZEXT, lane, self.b.f.ty(index).bits, 32).low,
        }
    }

    /// A tree of selects on the bits of the index. One that is out of range may give any lane.
    fn pick(&mut self, lanes: &[Lane], index: Value, bits: u8) -> Lane {
        match self.b.f.as_constant(index) {
            Some(index) => lanes[index as usize % lanes.len()],
            None if lanes.len() == 1 => lanes[0],
            None => {
                let half = lanes.len().next_power_of_two() / 2;
                let [lower, upper] = [self.pick(&lanes[..half], index, bits), self.pick(&lanes[half..], index, bits)];
                let bit = self.b.with_constant(generic::AND, index, half as u128);
                let is_lower = self.b.compare_constant(generic::EQ, bit, 0);
                self.apply(generic::SELECT, [bits, 0], &[is_lower.into(), lower, upper])
            }
        }
    }

    fn insert(&mut self, op: &Op, bits: u8) -> Lanes {
        let (mut lanes, new, index) =
            (self.lanes_of(op.operands[0]), self.lane(op.operands[1], 0), self.index(op.operands[2]));
        for (at, lane) in lanes.iter_mut().enumerate() {
            *lane = match self.b.f.as_constant(index) {
                Some(index) if index == at as u128 => new,
                Some(_) => *lane,
                None => {
                    let is_here = self.b.compare_constant(generic::EQ, index, at as u128);
                    self.apply(generic::SELECT, [bits, 0], &[is_here.into(), new, *lane])
                }
            };
        }
        lanes
    }

    fn control(&mut self, id: OpId, op: &Op) {
        let operands = match op.code {
            generic::IF => vec![self.lane(op.operands[0], 0).low],
            _ => op.operands.iter().flat_map(|&operand| self.carry(operand)).collect(),
        };
        self.b.f.set_operands(id, &operands);
        self.b.append(id);
        let outer = self.b.block;
        for &region in op.blocks {
            let params = std::mem::take(&mut self.b.f.blocks[region].params);
            self.block(region, &params);
        }
        self.b.block = outer;
        let dwords = self.b.f.renew_results(id, &self.carried_types(op.results.iter()));
        self.receive(op.results.iter(), &Vec::from_iter(dwords.iter()));
    }

    fn carried_types(&self, values: impl Iterator<Item = Value>) -> Vec<Type> {
        let dwords = |ty: Type| match ty.scalar() {
            Type::F32 => std::iter::repeat_n(Type::F32, ty.lanes()),
            _ if self.packs(ty) => std::iter::repeat_n(Type::I32, ty.lanes() / 2),
            _ => std::iter::repeat_n(Type::I32, ty.lanes() * usize::from(ty.bits.div_ceil(32))),
        };
        values.flat_map(|value| dwords(self.b.f.ty(value))).collect()
    }

    /// A value as dwords. A condition travels as its mask.
    fn carry(&mut self, value: Value) -> Vec<Value> {
        if self.packs(self.b.f.ty(value)) {
            return self.pack(value);
        }
        let (bits, is_poison) = (self.b.f.ty(value).bits, self.b.f.is_defined_by(value, generic::POISON));
        let mut dwords = Vec::new();
        for lane in self.lanes_of(value) {
            dwords.extend((0..bits.div_ceil(32)).map(|index| match bits {
                _ if is_poison => self.b.poison(Type::I32),
                1 => self.b.value(generic::SEXT, &[lane.low], Type::I32),
                _ => self.dword(lane, bits, index),
            }));
        }
        dwords
    }

    fn receive(&mut self, values: impl Iterator<Item = Value>, mut dwords: &[Value]) {
        for value in values {
            let ty = self.b.f.ty(value);
            if self.packs(ty) {
                let lanes = self.unpack(dwords.split_off(..ty.lanes() / 2).unwrap_or_default());
                self.define(value, &lanes);
                continue;
            }
            let lane = |_| match (dwords.split_off(..usize::from(ty.bits.div_ceil(32))).unwrap_or_default(), ty.bits) {
                (&[mask], 1) => {
                    let is_clear = self.b.compare_constant(generic::EQ, mask, 0);
                    self.b.with_constant(generic::XOR, is_clear, 1).into()
                }
                (own, _) => self.lane_from_dwords(own),
            };
            let lanes: Lanes = (0..ty.lanes()).map(lane).collect();
            self.define(value, &lanes);
        }
    }

    fn dword(&mut self, lane: Lane, bits: u8, index: u8) -> Value {
        let (half, limb) =
            ([amdil::LO, amdil::HI][usize::from(index % 2)], [lane.low, lane.high][usize::from(index / 2)]);
        match bits {
            1 => self.b.value(generic::ZEXT, &[lane.low], Type::I32),
            2..=32 => lane.low,
            _ => self.b.value(half, &[limb], Type::I32),
        }
    }

    fn lane_from_dwords(&mut self, dwords: &[Value]) -> Lane {
        let mut limb = |halves: &[Value]| self.b.value(amdil::PAIR, &[halves[0], halves[halves.len() - 1]], Type::I64);
        match dwords.len() {
            1 => dwords[0].into(),
            2 => limb(dwords).into(),
            _ => Lane { low: limb(&dwords[..2]), high: limb(&dwords[2..]) },
        }
    }
}
