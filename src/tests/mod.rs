//! Tests that need the crate's insides. Those that need only its command are lit tests, in `testdata/`.

mod compat;
mod compiled_rules;
mod facts;
mod faults;
mod gcn_encodings;
mod gcn_nets;
mod layers;
mod litmus;
mod memory_model;
mod mesa;
mod nets;
mod reference;
mod shortcuts;
mod tables;
mod text;

use crate::error::Result;
use crate::import::{self, FrontEnds, Source};
use crate::ir::Module;
use crate::pipeline::Compiler;
use crate::tables::find_chip;
use bumpalo::Bump;
use proptest::test_runner::{Config, RngSeed};

fn compiler(chip: &str) -> Compiler {
    Compiler { chip: find_chip(chip).ok(), verifies: true, ..Compiler::default() }
}

fn read<'a>(arena: &'a Bump, path: &str, text: &str) -> Result<Module<'a>> {
    import::read(arena, &Source::new(path, text), None, &FrontEnds::default())
}

/// For LLVM IR that names no triple.
fn read_for<'a>(arena: &'a Bump, chip: &str, text: &str) -> Module<'a> {
    import::read(arena, &Source::new("test.ll", text), find_chip(chip).ok(), &FrontEnds::default()).unwrap()
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn run_passes(compiler: &Compiler, module: &mut Module, pipeline: &str) {
    compiler.run(module, &compiler.parse_pipeline(pipeline).unwrap(), &mut ()).unwrap();
}

/// What llc makes of some LLVM IR.
fn llc(text: &str, chip: &str, flags: &[&str]) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let mut command = std::process::Command::new("llc-22");
    command.args(["-mtriple=amdgcn-amd-amdhsa", "-mcpu", chip, "-o", "-"]).args(flags).arg(file.path());
    let output = command.output().expect("llc-22 is not installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
