//! The RON files: their schema, the term language, their checks, and the tables made from them.
//!
//! This module imports nothing else from the crate, so the build script runs the same loader that `--rules` does.

mod chips;
mod file;
mod generation;
mod lists;
mod op_file;
mod ops;
mod passes;
mod proof;
mod rule_file;
mod rules;
mod sexp;
mod term;
mod timing;
mod trie;
mod typer;

pub use chips::*;
pub use file::*;
pub use generation::*;
pub use lists::*;
#[allow(unused_imports, reason = "only the build script loads ops")]
pub use op_file::*;
pub use ops::*;
pub use passes::*;
pub use proof::*;
pub use rule_file::*;
pub use rules::*;
pub use term::*;
pub use timing::*;
pub use trie::*;
