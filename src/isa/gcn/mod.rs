//! GCN's machine code, from gfx6 to gfx9.

mod check;
mod check_hazards;
mod check_waits;
mod codec;
mod instruction;
mod operand;
mod parse;
mod print;

pub use crate::spec::Encoding;
pub use check::{check, check_instruction};
pub use check_waits::check_waits;
pub use codec::{Decoder, Program, encodings, has_long_form, short_encoding};
pub use instruction::*;
pub use operand::*;
pub use parse::{Assembler, label_number};
pub use print::{print, print_with_label};
