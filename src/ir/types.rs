//! The types of values.

use std::fmt;

/// The widest integer.
pub const MAX_BITS: u32 = 128;
/// The longest vector.
pub const MAX_LANES: u32 = 4096;

/// An integer, a float, or a vector of either. A pointer is an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub is_float: bool,
    /// The width of a scalar, or of one lane.
    pub bits: u8,
    /// 0 for a scalar.
    length: u16,
}

impl Type {
    pub const I1: Type = Type::int(1);
    pub const I8: Type = Type::int(8);
    pub const I32: Type = Type::int(32);
    pub const I64: Type = Type::int(64);
    pub const F32: Type = Type::float(32);

    pub const fn int(bits: u8) -> Type {
        Type { is_float: false, bits, length: 0 }
    }

    pub const fn float(bits: u8) -> Type {
        Type { is_float: true, bits, length: 0 }
    }

    pub fn vector(self, lanes: usize) -> Type {
        Type { length: lanes as u16, ..self }
    }

    pub fn scalar(self) -> Type {
        Type { length: 0, ..self }
    }

    /// This type's shape with another element.
    pub fn with_element(self, element: Type) -> Type {
        Type { length: self.length, ..element }
    }

    pub fn is_vector(self) -> bool {
        self.length != 0
    }

    pub fn lanes(self) -> usize {
        self.length.max(1) as usize
    }

    pub fn total_bits(self) -> u32 {
        u32::from(self.bits) * self.lanes() as u32
    }

    /// The bytes that a load or store touches.
    pub fn bytes(self) -> u32 {
        self.total_bits().div_ceil(8)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.length {
            0 => write!(f, "{}{}", if self.is_float { 'f' } else { 'i' }, self.bits),
            lanes => write!(f, "vector<{lanes}x{}>", self.scalar()),
        }
    }
}
