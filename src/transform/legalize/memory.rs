//! Cuts loads and stores into the accesses that their space and alignment allow.

use super::bits::Piece;
use super::{Lanes, Legalizer};
use crate::ir::*;
use crate::spec::{OpCode, Space};
use crate::tables::generic::*;
use crate::tables::{amdil, feature};

/// What the users of a byte or a short want above it. A later variant wins over an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extension {
    Any,
    Sign,
    Zero,
}

pub fn wanted_extensions(f: &Function) -> Table<Value, Extension> {
    let mut wanted = f.values.parallel(Extension::Any);
    for op in f.all_ops().into_iter().map(|op| &f.ops[op]) {
        let extension = match op.code {
            STORE | ADD | SUB | MUL | OR | XOR => continue,
            SEXT | SITOFP | SLT | SGT | SLE | SGE | SMIN | SMAX | SDIV | SREM => Extension::Sign,
            _ => Extension::Zero,
        };
        op.operands.iter().for_each(|&operand| wanted[operand] = wanted[operand].max(extension));
    }
    wanted
}

/// One legal access that is part of `source`.
#[derive(Clone, Copy)]
struct Access<'o, 'a> {
    source: &'o Op<'a>,
    space: Space,
    address: Value,
    offset: u32,
    bytes: u32,
    align: u32,
}

impl<'a> Legalizer<'_, 'a> {
    /// Registers, TeraScale's scratch and the constant cache hold whole dwords, and belong to one work-item or are never
    /// written.
    fn has_dwords_only(&self, space: Space) -> bool {
        matches!(space, Space::Indexed | Space::Arguments) || space == Space::Private && !self.has(feature::GCN)
    }

    /// The most bytes in an access that is aligned to at least a dword.
    fn widest(&self, space: Space, align: u32, is_atomic: bool) -> u32 {
        match space {
            // Before gfx9 a FLAT access that lands in scratch does not follow its swizzle past one dword.
            Space::Flat if self.has(feature::GLOBAL) => align.min(16),
            Space::Flat if is_atomic => align.min(8),
            Space::Global | Space::Constant | Space::Table => 16,
            Space::Local if self.has(feature::GCN) => align.min(if self.has(feature::LDS_B128) { 16 } else { 8 }),
            _ => 4,
        }
    }

    fn accesses<'o>(&mut self, source: &'o Op<'a>, ty: Type) -> Vec<Access<'o, 'a>> {
        let (space, pointer) = (source.attrs.space().unwrap_or(Space::Global), self.lane(source.operands[0], 0).low);
        let (mut accesses, mut offset) = (Vec::new(), 0);
        while offset < ty.bytes() {
            let align = align_at(source.attrs.align(), offset);
            let most = if align >= 4 { self.widest(space, align, source.access().is_atomic()) } else { align };
            let bytes = 1 << (ty.bytes() - offset).min(most).ilog2();
            let address = if offset == 0 { pointer } else { self.b.with_constant(ADD, pointer, offset.into()) };
            accesses.push(Access { source, space, address, offset, bytes, align });
            offset += bytes;
        }
        accesses
    }

    fn perform(&mut self, code: OpCode, access: Access<'_, 'a>, stored: &[Value]) -> Results {
        let operands = [&[self.b.f.int32(access.space as u32), access.address], stored].concat();
        let op = self.b.op(code, &operands, &[Type::I32; 4][..code.row().results.len()]);
        self.b.f.ops[op].flags = access.source.flags & Flags::ACCESS;
        let aliasing =
            access.source.attrs.0.iter().copied().filter(|(key, _)| matches!(key, Key::Alias | Key::AliasType));
        self.b.attach(op, &smallvec::SmallVec::<[_; 2]>::from_iter(aliasing));
        self.b.f.ops[op].results
    }

    /// The access to the dword around a byte or a short, and the first bit of that in it.
    fn surrounding<'o>(&mut self, access: Access<'o, 'a>) -> (Access<'o, 'a>, Value) {
        if access.align >= 4 {
            return (access, self.b.f.int32(0));
        }
        let byte = self.b.with_constant(AND, access.address, 3);
        (
            Access { address: self.b.with_constant(AND, access.address, !3), ..access },
            self.b.with_constant(SHL, byte, 3),
        )
    }

    pub(super) fn load(&mut self, op: &Op<'a>) -> Lanes {
        let (ty, mut pieces) = (self.b.f.ty(op.result()), Vec::new());
        for access in self.accesses(op, ty) {
            let (start, bits) = (8 * access.offset, 8 * access.bytes.min(4));
            if access.bytes < 4 && self.has_dwords_only(access.space) {
                let (around, shift) = self.surrounding(access);
                let dword = self.perform(amdil::LOAD, around, &[]).at(0);
                pieces.push(Piece { start, bits, value: self.b.binary(LSHR, dword, shift) });
                continue;
            }
            let extension = if u32::from(ty.bits) == bits { self.extensions[op.result()] } else { Extension::Zero };
            let code = match access.bytes {
                1 => [amdil::LOAD_ANY8, amdil::LOAD_S8, amdil::LOAD_U8][extension as usize],
                2 => [amdil::LOAD_ANY16, amdil::LOAD_S16, amdil::LOAD_U16][extension as usize],
                4 => amdil::LOAD,
                8 if access.space == Space::Local => amdil::LOAD2_ALIGNED,
                8 => amdil::LOAD2,
                _ if access.space == Space::Local => amdil::LOAD4_ALIGNED,
                _ => amdil::LOAD4,
            };
            let dwords = self.perform(code, access, &[]);
            pieces.extend(dwords.iter().zip((start..).step_by(32)).map(|(value, start)| Piece { start, bits, value }));
        }
        self.assemble(&pieces, ty)
    }

    pub(super) fn store(&mut self, op: &Op<'a>) {
        let pieces = self.pieces(op.operands[1]);
        for access in self.accesses(op, self.b.f.ty(op.operands[1])) {
            let bits = 8 * access.bytes.min(4);
            let dword = |offset: u32| self.gather(&pieces, 8 * (access.offset + offset), bits);
            let dwords: Vec<Value> = (0..access.bytes).step_by(4).map(dword).collect();
            if access.bytes < 4 && self.has_dwords_only(access.space) {
                let ((around, shift), field) = (self.surrounding(access), self.b.f.int32((1 << bits) - 1));
                let [field, new] = [field, dwords[0]].map(|value| self.b.binary(SHL, value, shift));
                let old = self.perform(amdil::LOAD, around, &[]).at(0);
                let merged = self.b.value(amdil::BFI, &[field, new, old], Type::I32);
                self.perform(amdil::STORE, around, &[merged]);
            } else {
                let codes = [amdil::STORE8, amdil::STORE16, amdil::STORE, amdil::STORE2, amdil::STORE4];
                let code = match access.bytes {
                    8 if access.space == Space::Local => amdil::STORE2_ALIGNED,
                    16 if access.space == Space::Local => amdil::STORE4_ALIGNED,
                    bytes => codes[bytes.ilog2() as usize],
                };
                self.perform(code, access, &dwords);
            }
        }
    }
}
