//! Tests of whole kernels: against expected values, and against the interpreter.

mod check;
mod execute;
mod from_rule;
mod generate;
pub mod graphics;
mod inputs;
pub mod piglit;
mod reduce;
mod run;
pub mod suggest;
mod values;

pub use check::{Checker, Conclusion, Finding};
pub use from_rule::from_rule;
pub use generate::generate;
#[cfg(test)]
pub use inputs::launch;
pub use reduce::reduce;
pub use run::{Backend, Outcome, TestRunner};
