//! TeraScale's machine code, from Evergreen on: its fields, their encoding, its assembly, and the rules it must obey.

mod check;
mod codec;
mod group_rules;
mod print;
mod program;

pub use super::Violation;
pub use check::check;
pub use print::disassemble;
pub use program::*;
