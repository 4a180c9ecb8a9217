//! Values as strings of bits, cut up in one way and put together in another: for casts, loads and stores.

use super::{Lanes, Legalizer};
use crate::ir::*;
use crate::tables::generic::*;

/// Up to 32 bits of a string, in the low bits of a dword with garbage above them.
#[derive(Clone, Copy)]
pub struct Piece {
    pub start: u32,
    pub bits: u32,
    pub value: Value,
}

impl Legalizer<'_, '_> {
    pub(super) fn pieces(&mut self, value: Value) -> Vec<Piece> {
        let (width, mut pieces) = (self.b.f.ty(value).bits, Vec::new());
        for (at, lane) in self.lanes_of(value).into_iter().enumerate() {
            pieces.extend((0..width.div_ceil(32)).map(|index| Piece {
                start: at as u32 * u32::from(width) + 32 * u32::from(index),
                bits: u32::from(width - 32 * index).min(32),
                value: self.dword(lane, width, index),
            }));
        }
        pieces
    }

    /// `bits` bits from `start` on, with garbage above them. Bits past the last piece are zero.
    pub(super) fn gather(&mut self, pieces: &[Piece], start: u32, bits: u32) -> Value {
        let first = pieces.partition_point(|piece| piece.start + piece.bits <= start);
        let mut gathered = None;
        for piece in pieces[first..].iter().take_while(|piece| piece.start < start + bits) {
            let is_last = piece.start + piece.bits >= start + bits;
            let value = if is_last { piece.value } else { self.clean(ZEXT, piece.value, piece.bits as u8) };
            let value = match piece.start.abs_diff(start) {
                0 => value,
                distance => self.b.with_constant(if piece.start < start { LSHR } else { SHL }, value, distance.into()),
            };
            gathered = Some(gathered.map_or(value, |lower| self.b.binary(OR, lower, value)));
        }
        gathered.unwrap_or_else(|| self.b.f.int32(0))
    }

    pub(super) fn assemble(&mut self, pieces: &[Piece], ty: Type) -> Lanes {
        let width = u32::from(ty.bits);
        let lane = |lane: u32| {
            let dword = |offset: u32| self.gather(pieces, lane * width + offset, (width - offset).min(32));
            let dwords: smallvec::SmallVec<[Value; 4]> = (0..width).step_by(32).map(dword).collect();
            if width == 1 { self.b.resize(dwords[0], 1, ZEXT).into() } else { self.lane_from_dwords(&dwords) }
        };
        (0..ty.lanes() as u32).map(lane).collect()
    }

    pub(super) fn bitcast(&mut self, value: Value, ty: Type) -> Lanes {
        if self.b.f.ty(value).bits == ty.bits {
            return self.lanes_of(value);
        }
        let pieces = self.pieces(value);
        self.assemble(&pieces, ty)
    }
}
