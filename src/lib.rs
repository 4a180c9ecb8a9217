//! amdopt is a multi-level rewriting compiler for AMD's TeraScale and GCN GPUs.
//!
//! Its interface is the `amdopt` command. `docs/architecture.md` describes how the modules fit together.

mod abi;
mod cli;
mod error;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;
mod gcn;
mod harness;
mod import;
mod ir;
mod isa;
mod meaning;
mod object;
mod pipeline;
mod prove;
mod r600;
mod rewrite;
mod sim;
#[allow(dead_code, reason = "only the build script loads ops and chips")]
mod spec;
mod syntax;
mod tables;
#[cfg(test)]
mod tests;
mod transform;

#[doc(hidden)]
pub use cli::main;
