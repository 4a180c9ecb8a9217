//! GCN's machine code, from gfx6 to gfx9.

mod check;
mod check_hazards;
mod check_waits;
mod codec;
mod instruction;
mod operand;
mod print;

pub use check::check;
pub use check_waits::check_waits;
pub use codec::{Program, has_long_form, short_encoding};
pub use instruction::*;
pub use operand::*;
pub use print::print;
