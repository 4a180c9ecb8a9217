#![doc = include_str!("../docs/library.md")]
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports, reason = "the command uses the rest"))]
#![warn(missing_docs)]

mod abi;
mod analysis;
mod api;
#[cfg(feature = "cli")]
mod cli;
#[cfg(all(feature = "cli", target_os = "linux"))]
mod clover;
mod error;
#[cfg(all(feature = "cli", any(test, fuzzing)))]
#[doc(hidden)]
pub mod fuzz;
mod gcn;
#[cfg(feature = "cli")]
mod harness;
mod import;
mod ir;
mod isa;
mod meaning;
mod object;
mod pipeline;
#[cfg(all(feature = "cli", target_os = "linux"))]
mod preload;
#[cfg(feature = "cli")]
mod prove;
mod r600;
mod regalloc;
mod rewrite;
#[cfg(all(feature = "cli", target_os = "linux"))]
mod rocm;
mod sim;
#[allow(dead_code, reason = "only the build script loads ops and chips")]
mod spec;
mod syntax;
mod tables;
#[cfg(all(feature = "cli", test))]
mod tests;
mod transform;

pub use api::{Argument, Compiler, Diagnostic, Error, Input, Kernel, Level, Object, Parameter};
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main;
pub use object::Facts;
