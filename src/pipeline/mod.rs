//! Runs pipelines of passes, as `passes/` and the user define them.

mod backend;
mod compiler;
mod link;
mod loaders;
mod native;
mod observer;
mod parts;
mod reproducer;
mod rule_files;
mod runner;
mod slice;
mod threads;

pub use backend::warnings;
pub use compiler::{Compiler, MAX_REGISTERS};
pub use link::{Unfed, link};
pub use observer::Observer;
pub use reproducer::{Reproducer, catch_fault};
pub use rule_files::add_rule_files;
#[cfg(feature = "cli")]
pub use runner::cost;
pub use threads::{STACK_BYTES, on_large_stack, spawn_worker};
