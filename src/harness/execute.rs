//! Runs IR of any stage.

use crate::ir::{Module, Stage};
use crate::pipeline::Compiler;
use crate::sim::{Conditions, Launch, Report, interpret, simulate};
use crate::spec::Chip;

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
        return interpret(module, kernel, chip, launch, conditions);
    }
    simulate(&compiler.emit(module).map_err(|error| error.to_string())?, kernel, launch, conditions)
}
