//! The values of a test's arguments: their types, their text, and when two count as equal.

use crate::meaning::{signed, to_f64};
use crate::spec::mask;
use rustc_apfloat::{Float, ieee::Double};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Signed,
    Unsigned,
    Float,
}

/// An OpenCL type, such as `uint` or `float3`.
#[derive(Clone, Copy, Debug)]
pub struct ClType {
    kind: Kind,
    bits: u8,
    pub lanes: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Tolerance {
    pub amount: f64,
    pub in_ulps: bool,
}

const SCALARS: [(&str, Kind, u8); 11] = [
    ("char", Kind::Signed, 8),
    ("uchar", Kind::Unsigned, 8),
    ("short", Kind::Signed, 16),
    ("ushort", Kind::Unsigned, 16),
    ("int", Kind::Signed, 32),
    ("uint", Kind::Unsigned, 32),
    ("long", Kind::Signed, 64),
    ("ulong", Kind::Unsigned, 64),
    ("half", Kind::Float, 16),
    ("float", Kind::Float, 32),
    ("double", Kind::Float, 64),
];

/// As C's `strtod` reads it.
pub fn parse_float(word: &str) -> Option<f64> {
    let word = word.to_ascii_lowercase();
    match (word.contains("0x"), word.contains('p')) {
        (true, has_exponent) => {
            let exact: Double = (word + if has_exponent { "" } else { "p0" }).parse().ok()?;
            Some(f64::from_bits(exact.to_bits() as u64))
        }
        _ => word.parse().ok(),
    }
}

impl ClType {
    pub fn parse(name: &str) -> Option<ClType> {
        let (scalar, lanes) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
        let &(_, kind, bits) = SCALARS.iter().find(|(other, ..)| *other == scalar)?;
        let lanes =
            if lanes.is_empty() { 1 } else { lanes.parse().ok().filter(|lanes| [2, 3, 4, 8, 16].contains(lanes))? };
        Some(ClType { kind, bits, lanes })
    }

    fn scalar_bytes(self) -> usize {
        usize::from(self.bits / 8)
    }

    /// A vector of three takes the room of four.
    pub fn bytes(self) -> usize {
        self.scalar_bytes() * self.lanes.next_power_of_two()
    }

    fn offset(self, index: usize) -> usize {
        index / self.lanes * self.bytes() + index % self.lanes * self.scalar_bytes()
    }

    /// The bits of one scalar. Integers wrap, as they do in piglit.
    pub fn parse_scalar(self, word: &str) -> Option<u64> {
        if self.kind == Kind::Float {
            let value = parse_float(word)?;
            return Some(match self.bits {
                16 => half::f16::from_f64(value).to_bits().into(),
                32 => (value as f32).to_bits().into(),
                _ => value.to_bits(),
            });
        }
        let (sign, digits) = word.strip_prefix('-').map_or((1, word.trim_start_matches('+')), |digits| (-1, digits));
        let (radix, digits) = match digits.as_bytes() {
            [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
            [b'0', _, ..] => (8, digits),
            _ => (10, digits),
        };
        Some((sign * i128::from(u64::from_str_radix(digits, radix).ok()?)) as u64 & mask(self.bits) as u64)
    }

    pub fn encode(self, scalars: &[u64]) -> Vec<u8> {
        let mut bytes = vec![0; scalars.len() / self.lanes * self.bytes()];
        for (index, scalar) in scalars.iter().enumerate() {
            bytes[self.offset(index)..][..self.scalar_bytes()]
                .copy_from_slice(&scalar.to_le_bytes()[..self.scalar_bytes()]);
        }
        bytes
    }

    pub fn decode(self, bytes: &[u8], index: usize) -> Option<u64> {
        Some(
            bytes
                .get(self.offset(index)..)?
                .get(..self.scalar_bytes())?
                .iter()
                .rev()
                .fold(0, |value, &byte| value << 8 | u64::from(byte)),
        )
    }

    /// Any NaN matches any other. An ulp is the step from the expected value away from zero.
    pub fn matches(self, expected: u64, actual: u64, tolerance: Tolerance) -> bool {
        if self.kind != Kind::Float {
            return self.integer(expected).abs_diff(self.integer(actual)) <= tolerance.amount as u128;
        }
        let [wanted, got, next] =
            [expected, actual, expected.wrapping_add(1)].map(|bits| to_f64(bits.into(), self.bits));
        let unit = if tolerance.in_ulps { (next - wanted).abs() } else { 1.0 };
        wanted == got || wanted.is_nan() && got.is_nan() || (got - wanted).abs() <= tolerance.amount * unit
    }

    fn integer(self, bits: u64) -> i128 {
        if self.kind == Kind::Signed { signed(bits.into(), self.bits) } else { bits.into() }
    }

    pub fn show(self, bits: u64) -> String {
        match (self.kind, self.bits) {
            (Kind::Float, 64) => format!("{:?} ({bits:#x})", f64::from_bits(bits)),
            (Kind::Float, _) => format!("{:?} ({bits:#x})", to_f64(bits.into(), self.bits) as f32),
            _ => format!("{} ({bits:#x})", self.integer(bits)),
        }
    }
}
