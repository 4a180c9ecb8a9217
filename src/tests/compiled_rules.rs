//! The build turns the built-in rules into Rust, and `--rules` interprets them. Both must give the same bytes.

use super::*;
use crate::harness::generate;
use crate::rewrite::RuleBook;

#[test]
fn random_programs_get_the_bytes_that_the_interpreter_gives() {
    let rules = RuleBook::interpreted();
    for chip in ["cypress", "cayman", "tahiti", "gfx803", "gfx906"] {
        let compiled = Compiler { verifies: false, ..compiler(chip) };
        let (interpreted, mut objects) = (Compiler { rules: rules.clone(), ..compiled.clone() }, 0);
        for seed in 0..40 {
            let [first, second] = [&compiled, &interpreted].map(|compiler| {
                let arena = Bump::new();
                let object = compiler.compile(&mut generate(&arena, seed, find_chip(chip).unwrap()), &mut ());
                object.map(|object| object.to_relocatable()).map_err(|error| error.message().to_owned())
            });
            assert!(first == second, "seed {seed} on {chip}");
            objects += u32::from(first.is_ok());
        }
        assert!(objects >= 30, "{objects} of the programs compile for {chip}");
    }
}
