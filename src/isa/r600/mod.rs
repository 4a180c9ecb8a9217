//! TeraScale's machine code: its fields, their encoding, its assembly, and the rules it must obey.

mod check;
mod checker;
mod codec;
mod graphics_rules;
mod group_rules;
mod parse;
mod print;
mod program;
mod setup;

pub use super::Violation;
pub use check::{check, check_clauses};
pub use program::*;
pub use setup::*;
