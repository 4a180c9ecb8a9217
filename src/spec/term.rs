//! The term language of meanings and rules, typed and flattened into steps.
//!
//! A type here is a width: an `f32` and an `i32` are the same 32 bits, and an op decides how to read them.

use super::{Few, MAX_OPERANDS, OpCode};

/// An address space. Terms name one by its word, and it is a constant operand of each memory op.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Global = 1,
    /// Memory that the kernel does not write: a global buffer, a table or an argument. `r600-abi` finds out which.
    Constant,
    Local,
    Private,
    /// The constant tables in the object's code.
    Table,
    /// The kernel's argument buffer.
    Arguments,
    /// Private memory that is kept in indexed registers.
    Indexed,
    /// A work-item's ids and the sizes of its launch.
    Dispatch,
    /// Global, local or private memory, as the address says.
    Flat,
    /// What the vertices of a pixel's triangle have exported.
    Parameters,
    /// What a shader hands on.
    Exports,
    /// What the texture unit keeps for the next sample.
    Gradients,
}

impl Space {
    pub const ALL: [(Space, &str); 12] = [
        (Space::Global, "global"),
        (Space::Constant, "constant"),
        (Space::Local, "local"),
        (Space::Private, "private"),
        (Space::Table, "table"),
        (Space::Arguments, "arguments"),
        (Space::Indexed, "indexed"),
        (Space::Dispatch, "dispatch"),
        (Space::Flat, "flat"),
        (Space::Parameters, "parameters"),
        (Space::Exports, "exports"),
        (Space::Gradients, "gradients"),
    ];

    pub fn from_name(name: &str) -> Option<Space> {
        Space::ALL.iter().find(|(_, other)| *other == name).map(|(space, _)| *space)
    }

    pub fn from_number(number: u128) -> Option<Space> {
        Space::ALL.iter().map(|(space, _)| *space).find(|space| *space as u128 == number)
    }

    pub fn name(self) -> &'static str {
        Space::ALL[self as usize - 1].1
    }
}

/// What an op's two type variables stand for in one use; 0 where it has no such variable.
pub type Widths = [u8; 2];

/// The low `bits` bits, set.
pub const fn mask(bits: u8) -> u128 {
    if bits == 0 { 0 } else { u128::MAX >> (128 - bits as u32) }
}

pub const fn sign_bit(bits: u8) -> u128 {
    mask(bits) ^ mask(bits) >> 1
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Bits(u8),
    /// One of the type variables of the op being defined.
    Variable(u8),
}

impl Width {
    #[inline]
    pub fn resolve(self, widths: Widths) -> u8 {
        match self {
            Width::Bits(bits) => bits,
            Width::Variable(index) => widths[index as usize],
        }
    }

    /// The width in an op with no type variables.
    #[inline]
    pub fn fixed(self) -> u8 {
        self.resolve([0, 0])
    }
}

/// The index of an earlier step.
pub type StepId = u16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    /// An operand of the op, or a variable of the rule.
    Input(u8),
    Literal(u128),
    /// `bits`: the width of its own type.
    BitCount,
    /// `signbit`: the top bit of its own type.
    SignBit,
    Apply(OpCode, [Width; 2], Few<StepId, MAX_OPERANDS>),
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub term: Term,
    pub width: Width,
}
