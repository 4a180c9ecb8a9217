//! TeraScale's machine code: its fields, their encoding, its assembly, and the rules it must obey.

mod check;
mod codec;
mod graphics_rules;
mod group_rules;
mod print;
mod program;

pub use super::Violation;
pub use check::{check, check_clauses};
pub use print::disassemble;
pub use program::*;
