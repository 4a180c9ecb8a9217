//! Tests of whole kernels: against expected values, and against the interpreter.

mod check;
mod execute;
mod generate;
pub mod graphics;
mod inputs;
pub mod piglit;
mod reduce;
mod run;
mod values;

pub use check::{Checker, Conclusion, Finding};
pub use generate::generate;
pub use reduce::reduce;
pub use run::{Backend, Outcome, TestRunner};
