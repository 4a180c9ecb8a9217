//! Tests of whole kernels: against expected values, and against the interpreter.

mod piglit;
mod run;
mod values;

pub use run::{Backend, Outcome, TestRunner};
