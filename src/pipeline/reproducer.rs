//! What happens after a fault of our own.

use super::compiler::Compiler;
use super::observer::Observer;
use crate::error::{Cause, Error, Result};
use crate::ir::Module;
use crate::spec::{Action, Invocation, Pass};
use crate::syntax::{PrintOptions, print};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Turns a panic into an error. Whatever `work` has changed must not be used after one.
pub fn catch_fault<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        Err(Error::new(message.unwrap_or("a panic")).because(Cause::Fault))
    })
}

/// The IR before the pass that failed. A pipeline takes it up from there.
#[derive(Default)]
pub struct Reproducer {
    pub pass: &'static str,
    pub ir: String,
    /// The IR does not say which attempt it is in, so the passes of a retry count as one.
    is_retrying: bool,
}

impl Reproducer {
    /// Compiling is deterministic, so a second run finds the place, and the first need keep nothing.
    pub fn find(compiler: &Compiler, mut module: Module, pipeline: &[Invocation]) -> Option<Reproducer> {
        let mut found = Reproducer::default();
        let outcome = catch_fault(|| {
            compiler.run(&mut module, pipeline, &mut found)?;
            found = Reproducer::before("encode", &module);
            compiler.emit(&module)
        });
        outcome.is_err_and(|error| error.cause() == Cause::Fault).then_some(found)
    }

    fn before(pass: &'static str, module: &Module) -> Reproducer {
        Reproducer { pass, ir: print(module, PrintOptions::default()), is_retrying: false }
    }
}

impl Observer<'_> for Reproducer {
    fn before_pass(&mut self, pass: &Pass, module: &Module) {
        if !self.is_retrying {
            *self = Reproducer::before(pass.name, module);
            self.is_retrying = matches!(pass.action, Action::Retry(_));
        }
    }
}
