//! Who watches a pipeline run.

use crate::ir::Module;
use crate::rewrite::Trace;
use crate::spec::Pass;

pub trait Observer<'a> {
    /// Also called for a pass that retries others, but not for a mere sequence.
    fn before_pass(&mut self, _pass: &Pass, _module: &Module<'a>) {}

    fn after_pass(&mut self, _pass: &Pass, _module: &Module<'a>) {}

    /// For a sequence of passes, or a choice of the best.
    fn before_pipeline(&mut self, _pipeline: &Pass, _module: &Module<'a>) {}

    /// For those, and for a pass that retries others.
    fn after_pipeline(&mut self, _pipeline: &Pass, _module: &Module<'a>) {}

    fn trace(&mut self) -> Option<&mut Trace> {
        None
    }
}

impl Observer<'_> for () {}
