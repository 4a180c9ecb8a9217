//! Runs IR of any stage.

use crate::ir::{Module, Stage};
use crate::pipeline::Compiler;
use crate::sim::{Conditions, Launch, Report, interpret, is_wave_op, simulate};
use crate::spec::Chip;
use crate::transform::structurize;
use std::borrow::Cow;

/// Only regions say which lanes run an op together. A function that cannot have them is left for the interpreter to refuse.
pub fn with_regions<'m, 'a>(module: &'m Module<'a>) -> Cow<'m, Module<'a>> {
    let mut module = Cow::Borrowed(module);
    let has_branches = module.functions.iter().any(|f| f.body.len() > 1);
    if has_branches && module.functions.iter().any(|f| f.has_op(|op| is_wave_op(op))) {
        for f in module.to_mut().functions.iter_mut().filter(|f| f.stage == Stage::Branching) {
            let mut copy = f.clone();
            if structurize(&mut copy).is_ok() {
                *f = copy;
            }
        }
    }
    module
}

/// A line of instructions has no values to interpret: it is finished, and simulated.
pub fn execute(
    compiler: &Compiler,
    module: &Module,
    kernel: &str,
    chip: &Chip,
    launch: &mut Launch,
    conditions: Conditions,
) -> Result<Report, String> {
    if module.functions.iter().all(|f| f.stage < Stage::Linear) {
        return interpret(&with_regions(module), kernel, chip, launch, conditions);
    }
    simulate(&compiler.emit(module).map_err(|error| error.to_string())?, kernel, launch, conditions)
}
