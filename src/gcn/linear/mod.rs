//! From allocated IR to a line of instructions, and the passes on that line.

mod branches;
mod exec;
mod flow;
mod hazards;
mod inline_asm;
mod instructions;
mod memory_model;
mod moves;
mod waits;
mod writer;

pub use branches::{offsets, relax};
pub use exec::lower_exec;
pub use hazards::insert_wait_states;
pub use memory_model::order_memory;
pub use waits::insert_waits;
