//! The readers and the printer.

use super::*;
use crate::harness::generate;
use crate::pipeline::Observer;
use crate::spec::Pass;
use crate::syntax::{PrintOptions, print};
use proptest::prelude::*;

const LLVM: &str = include_str!("../../testdata/r600/memory.ll");

struct Texts(Vec<String>);

impl Observer<'_> for Texts {
    fn after_pass(&mut self, _: &Pass, module: &Module) {
        self.0.push(print(module, PrintOptions { locations: true }));
    }
}

fn compile(path: &str, text: &str) -> Result<Vec<u8>> {
    Ok(compiler("cypress").compile(&mut read(&Bump::new(), path, text)?, &mut ())?.to_relocatable().unwrap())
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn what_a_pass_prints_parses_back_and_compiles_on(seed: u64) {
        let (arena, mut texts) = (Bump::new(), Texts(Vec::new()));
        let first = print(&generate(&arena, seed, find_chip("cypress").unwrap()), PrintOptions::default());
        compiler("cypress").compile(&mut read(&arena, "random.mlir", &first).unwrap(), &mut texts).unwrap();
        for text in texts.0 {
            prop_assert_eq!(&print(&read(&arena, "again.mlir", &text).unwrap(), PrintOptions { locations: true }), &text);
            compile("again.mlir", &text).unwrap();
        }
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    /// With a piece cut out, or put in from elsewhere, an input compiles or has an error with a place.
    #[test]
    fn damaged_input_has_a_located_error(seed: u64) {
        let (arena, mut rng, mut texts) = (Bump::new(), fastrand::Rng::with_seed(seed), Texts(Vec::new()));
        compiler("cypress").compile(&mut read(&arena, "whole.ll", LLVM).unwrap(), &mut texts).unwrap();
        let (path, text) = if rng.bool() { ("damaged.ll", LLVM) } else { ("damaged.mlir", rng.choice(&texts.0).unwrap().as_str()) };
        let mut words: Vec<&str> = text.split(' ').collect();
        let (at, other) = (rng.usize(..words.len()), words[rng.usize(..words.len())]);
        match rng.u8(..3) {
            0 => words.truncate(at),
            1 => words[at] = other,
            _ => _ = words.remove(at),
        }
        if let Err(error) = compile(path, &words.join(" ")) {
            prop_assert!(error.loc().line > 0, "{error}");
        }
    }
}

#[test]
fn the_way_a_file_is_saved_does_not_matter() {
    let (folder, arena) = (tempfile::tempdir().unwrap(), Bump::new());
    let ours = print(&read(&arena, "clean.ll", LLVM).unwrap(), PrintOptions::default());
    for (name, clean) in [("k.ll", LLVM), ("k.mlir", &ours)] {
        let path = folder.path().join(name);
        std::fs::write(&path, format!("\u{feff}{}", clean.replace("  ", "\t").replace('\n', " \r\n\r\n").trim_end()))
            .unwrap();
        assert_eq!(compile(name, &Source::read(&path).unwrap().text).unwrap(), compile(name, clean).unwrap());
    }
}
