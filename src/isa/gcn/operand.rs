//! Operands, by the numbers that a nine-bit source field gives them.

use crate::spec::{Chip, Class, Port};
use crate::tables::feature;
use half::f16;
use std::ops::Range;

pub const VCC: u16 = 106;
pub const M0: u16 = 124;
pub const EXEC: u16 = 126;
/// The inline constant 0. The integers up to 64 follow, and then -1 to -16.
pub const ZERO: u16 = 128;
pub const MINUS_ONE: u16 = 193;
pub const SHARED_BASE: u16 = 235;
pub const PRIVATE_BASE: u16 = 237;
const FIRST_FLOAT: u16 = 240;
pub const SDWA: u16 = 249;
pub const DPP: u16 = 250;
pub const VCCZ: u16 = 251;
pub const EXECZ: u16 = 252;
pub const SCC: u16 = 253;
pub const LITERAL: u16 = 255;
pub const FIRST_VGPR: u16 = 256;
/// No source field holds this one: it stands for the 16 bits of SOPK and SOPP.
pub const IMMEDIATE: u16 = 254;

/// The last is 1 / (2 pi), from gfx8 on.
pub const INLINE_FLOATS: [f64; 9] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, f64::from_bits(0x3fc4_5f30_6dc9_c882)];

/// Those as f16, f32 and f64.
const INLINE_BITS: [[u64; INLINE_FLOATS.len()]; 3] = {
    let (mut bits, mut index) = ([[0; _]; 3], 0);
    while index < INLINE_FLOATS.len() {
        let float = INLINE_FLOATS[index];
        bits[0][index] = f16::from_f64_const(float).to_bits() as u64;
        (bits[1][index], bits[2][index]) = ((float as f32).to_bits() as u64, float.to_bits());
        index += 1;
    }
    bits
};

pub fn flat_scratch(chip: &Chip) -> u16 {
    chip.sgprs.into()
}

/// Consecutive registers, or a constant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Operand {
    pub code: u16,
    pub dwords: u16,
}

impl Operand {
    pub const fn new(code: u16, dwords: u16) -> Operand {
        Operand { code, dwords }
    }

    #[inline]
    pub fn is_vector(self) -> bool {
        self.code >= FIRST_VGPR
    }

    /// An SGPR, or one of the named registers that are numbered after them.
    #[inline]
    pub fn is_scalar(self) -> bool {
        self.code < ZERO
    }

    #[inline]
    pub fn is_register(self) -> bool {
        self.is_vector() || self.is_scalar()
    }

    #[inline]
    pub fn registers(self) -> Range<usize> {
        self.code.into()..usize::from(self.code + if self.is_register() { self.dwords } else { 0 })
    }

    #[inline]
    pub fn overlaps(self, other: Operand) -> bool {
        let (a, b) = (self.registers(), other.registers());
        a.start.max(b.start) < a.end.min(b.end)
    }
}

/// A condition is a lane mask, with a bit for each of 64 lanes.
#[inline]
pub fn dwords_of(bits: u8) -> u16 {
    if bits == 1 { 2 } else { bits.div_ceil(32).into() }
}

/// The width at which an operand reads constants and modifiers.
pub fn number_width(port: &Port) -> u8 {
    if port.class == Class::Half { 16 } else { 32 * dwords_of(port.width.fixed()).min(2) as u8 }
}

#[inline]
fn inline_floats(bits: u8) -> &'static [u64] {
    match bits {
        16 => &INLINE_BITS[0],
        32 => &INLINE_BITS[1],
        _ => &INLINE_BITS[2],
    }
}

pub fn inline_value(code: u16, bits: u8) -> Option<u64> {
    let value = match code {
        ZERO..MINUS_ONE => u64::from(code - ZERO),
        MINUS_ONE..=208 => !u64::from(code - MINUS_ONE),
        _ => *inline_floats(bits).get(usize::from(code.checked_sub(FIRST_FLOAT)?))?,
    };
    Some(value & u64::MAX >> (64 - bits))
}

/// The code of a constant that needs no literal.
#[inline]
pub fn inline_code(value: u64, bits: u8, chip: &Chip) -> Option<u16> {
    let floats = INLINE_FLOATS.len() as u16 - u16::from(!chip.has(feature::INV_2PI));
    match (value << (64 - bits)) as i64 >> (64 - bits) {
        small @ 0..=64 => Some(ZERO + small as u16),
        small @ -16..0 => Some(MINUS_ONE + !small as u16),
        _ => {
            let table = &inline_floats(bits)[..floats.into()];
            table.iter().position(|&own| own == value).map(|index| FIRST_FLOAT + index as u16)
        }
    }
}
