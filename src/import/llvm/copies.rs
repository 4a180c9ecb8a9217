//! `memcpy`, `memmove` and `memset`, and the copy of an argument that is passed by value.

use super::MAX_VARIABLE;
use super::calls::Argument;
use super::function::{FunctionReader, Parts};
use super::memory::Region;
use super::types::Ty;
use crate::error::Result;
use crate::ir::*;
use crate::spec::Space;
use crate::tables::generic::*;

/// What `memcpy`, `memmove` or `memset` writes.
#[derive(Clone, Copy)]
enum Filling {
    Copy(Region),
    Move(Region),
    Byte(Value),
}

/// A longer copy of a fixed length becomes a loop.
const MAX_UNROLLED_BYTES: u128 = 256;

impl FunctionReader<'_, '_, '_> {
    /// A private variable that starts as a copy of the `ty` at a pointer.
    pub fn private_copy(&mut self, pointer: Value, space: Space, ty: Ty, align: u32) -> Value {
        let size = ty.size().min(MAX_VARIABLE) as u32;
        let copy = Region { pointer: self.b.alloca(size, align.max(4)), space: Space::Private, align: align.max(4) };
        self.fill_unrolled(copy, Filling::Copy(Region { pointer, space, align }), size, Flags::empty());
        copy.pointer
    }

    fn fill(&mut self, target: Region, filling: Filling, length: Value, flags: Flags) {
        let known = self.b.f.as_constant(length);
        if let Some(length) = known.filter(|&length| length <= MAX_UNROLLED_BYTES) {
            return self.fill_unrolled(target, filling, length as u32, flags);
        }
        if let Some(length) =
            known.and_then(|length| u32::try_from(length).ok()).filter(|_| !matches!(filling, Filling::Move(_)))
        {
            return self.fill_in_chunks(target, filling, length, flags);
        }
        let (source_align, is_backwards) = match filling {
            Filling::Move(source) if source.space == target.space => {
                (source.align, Some(self.b.compare(ULT, source.pointer, target.pointer)))
            }
            Filling::Move(source) if source.space == Space::Flat || target.space == Space::Flat => {
                let [from, to] = [source, target].map(|region| match region.space {
                    Space::Local | Space::Private => self.cast_to_flat(region.pointer, region.space),
                    _ => region.pointer,
                });
                (source.align, Some(self.b.compare(ULT, from, to)))
            }
            Filling::Copy(source) | Filling::Move(source) => (source.align, None),
            Filling::Byte(_) => (16, None),
        };
        let step = align_at(target.align.min(source_align), known.map_or(1, |length| length as u32 | 16));
        let (length, zero) = (self.b.resize(length, 32, ZEXT), self.b.f.int32(0));
        let [test, body, done] = [(); 3].map(|()| self.b.f.new_block());
        let copied = self.b.f.add_param(test, Type::I32);
        self.b.branch(test, &[zero]);
        self.start_block(test);
        let goes_on = self.b.compare(ULT, copied, length);
        self.b.branch_if(goes_on, (body, &[]), (done, &[]));

        self.start_block(body);
        let next = self.b.with_constant(ADD, copied, step.into());
        let offset = is_backwards.map_or(copied, |is_backwards| {
            let from_end = self.b.binary(SUB, length, next);
            self.b.select(is_backwards, from_end, copied)
        });
        self.fill_at(offset, target, filling, step, flags);
        self.b.branch(test, &[next]);
        self.start_block(done);
    }

    /// Each round has enough loads to share their wait.
    fn fill_in_chunks(&mut self, target: Region, filling: Filling, length: u32, flags: Flags) {
        let align = if let Filling::Copy(source) = filling { source.align.min(target.align) } else { target.align };
        let chunk = align.min(4) * if self.r.is_gcn { 16 } else { 4 };
        let ([body, done], zero, whole) =
            ([(); 2].map(|()| self.b.f.new_block()), self.b.f.int32(0), length - length % chunk);
        let offset = self.b.f.add_param(body, Type::I32);
        self.b.branch(body, &[zero]);
        self.start_block(body);
        self.fill_at(offset, target, filling, chunk, flags);
        let next = self.b.with_constant(ADD, offset, chunk.into());
        let is_done = self.b.compare_constant(EQ, next, whole.into());
        self.b.branch_if(is_done, (done, &[]), (body, &[next]));
        self.start_block(done);
        let rest =
            if let Filling::Copy(source) = filling { Filling::Copy(self.advance(source, whole)) } else { filling };
        let target = self.advance(target, whole);
        self.fill_unrolled(target, rest, length - whole, flags);
    }

    /// `offset` is a multiple of `length`, which is a power of two.
    fn fill_at(&mut self, offset: Value, target: Region, filling: Filling, length: u32, flags: Flags) {
        let mut at_offset = |region: Region| {
            let offset = self.b.resize(offset, self.b.f.ty(region.pointer).bits, ZEXT);
            Region { pointer: self.b.binary(PTRADD, region.pointer, offset), align: region.align.min(length), ..region }
        };
        let (target, filling) = match filling {
            Filling::Copy(source) | Filling::Move(source) => (at_offset(target), Filling::Copy(at_offset(source))),
            byte => (at_offset(target), byte),
        };
        self.fill_unrolled(target, filling, length, flags);
    }

    /// Loads everything before it stores anything, so the regions may overlap.
    fn fill_unrolled(&mut self, target: Region, filling: Filling, length: u32, flags: Flags) {
        let (mut pieces, mut offset) = (Vec::new(), 0);
        while offset < length {
            let bytes = 1 << (length - offset).min(16).ilog2();
            let ty = if bytes > 4 { Type::I32.vector(bytes as usize / 4) } else { Type::int(8 * bytes as u8) };
            let value = match filling {
                Filling::Copy(source) | Filling::Move(source) => {
                    let place = self.advance(source, offset);
                    self.access(LOAD, place, &[], &[ty], flags).at(0)
                }
                Filling::Byte(byte) => {
                    let lane = self.b.resize(byte, ty.bits, ZEXT);
                    let lane = self.b.with_constant(MUL, lane, 0x0101_0101);
                    self.b.splat(ty, lane)
                }
            };
            pieces.push((offset, value));
            offset += bytes;
        }
        for (offset, value) in pieces {
            let place = self.advance(target, offset);
            self.access(STORE, place, &[value], &[], flags);
        }
    }

    pub fn memory_intrinsic(&mut self, name: &str, arguments: &[Argument]) -> Result<Option<Parts>> {
        let region = |argument: &Argument| match argument.ty {
            Ty::Pointer(Type::I32 | Type::I64, number) => {
                let align = argument.passing.align.unwrap_or(1);
                self.r.space(number, self.b.loc).map(|space| Region { pointer: argument.parts[0], space, align })
            }
            _ => self.b.loc.fail(format!("'{name}' needs a pointer")),
        };
        let [target, source, length, volatile] = arguments else { return Ok(None) };
        let (&[byte], &[length], &[volatile]) = (&source.parts[..], &length.parts[..], &volatile.parts[..]) else {
            return Ok(None);
        };
        let filling = match name {
            "memmove" => Filling::Move(region(source)?),
            "memset" | "memset.inline" => Filling::Byte(byte),
            _ => Filling::Copy(region(source)?),
        };
        let flags = if self.b.f.as_constant(volatile) == Some(0) { Flags::empty() } else { Flags::VOLATILE };
        self.fill(region(target)?, filling, length, flags);
        Ok(Some(Parts::new()))
    }
}
