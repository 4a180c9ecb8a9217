//! Tests that need the crate's insides. Those that need only its command are lit tests, in `testdata/`.

mod compat;
mod facts;
mod faults;
mod gcn_encodings;
mod gcn_nets;
mod layers;
mod mesa;
mod nets;
mod reference;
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

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
