//! GCN's machine code, from gfx6 to gfx9.

mod check;
mod check_hazards;
mod check_waits;
mod codec;
mod instruction;
mod names;
mod operand;
mod parse;
mod print;
mod program;
mod source;

pub use crate::spec::Encoding;
pub use check::{check, check_instruction};
pub use check_waits::check_waits;
pub use codec::{Decoder, encodings, has_long_form, short_encoding, takes_second_dword, variants};
pub use instruction::*;
pub use names::is_dpp_pattern;
pub use operand::*;
#[cfg(test)]
pub(crate) use parse::blanks;
pub use parse::{Assembler, integer, label_number};
pub use print::{print, print_register, print_with_label};
pub use program::Program;
pub use source::*;
