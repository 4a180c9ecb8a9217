//! The litmus tests under many seeds: with our code, with llc's, and with one thing that they need taken out.

use super::*;
use crate::harness::{Backend, Outcome, TestRunner};
use crate::ir::Line;
use crate::isa::gcn::{Field, Instruction};
use crate::object::Binary;
use crate::sim::Conditions;
use crate::tables::gcn;
use std::path::Path;

const TESTS: [&str; 4] = ["message-passing", "lock", "scan", "local-message"];
const CHIPS: [&str; 4] = ["tahiti", "hawaii", "gfx803", "gfx900"];

fn source(test: &str) -> Source {
    Source::read(Path::new(&format!("testdata/litmus/{test}.ll"))).unwrap()
}

fn failure(test: &str, chip: &str, backend: Backend, is_lenient: bool) -> Option<String> {
    let runner = TestRunner {
        compiler: &compiler(chip),
        front_ends: &FrontEnds::default(),
        pipeline: None,
        backend,
        conditions: Conditions { seed: 1, max_steps: 200_000, is_lenient, ..Conditions::STRICT },
        seeds: 1000,
        after_launch: &|_, _, _| Ok(()),
    };
    match runner.run_file(&source(test)).unwrap().remove(0).1 {
        Outcome::Pass(_) => None,
        Outcome::Fail(reason) | Outcome::Skip(reason) => Some(reason),
    }
}

#[test]
fn our_code_passes_under_a_thousand_seeds() {
    for (test, chip) in
        TESTS.into_iter().flat_map(|test| CHIPS.into_iter().chain(["cypress"]).map(move |chip| (test, chip)))
    {
        assert_eq!(failure(test, chip, Backend::Simulator, false), None, "{test} on {chip}");
    }
}

#[test]
#[ignore = "needs llc-22"]
fn llcs_code_passes_under_a_thousand_seeds() {
    for (test, chip) in TESTS.into_iter().flat_map(|test| CHIPS.map(|chip| (test, chip))) {
        let object = llc(&source(test).text, chip, &["-filetype=obj"]);
        assert_eq!(
            failure(test, chip, Backend::Object(Binary::read(&object).unwrap()), true),
            None,
            "{test} on {chip}"
        );
    }
}

#[test]
fn each_fails_without_its_glc_its_waits_or_its_invalidation() {
    let nop = |instruction: &mut Instruction, op| {
        if instruction.op == op {
            *instruction = Instruction::scalar(gcn::S_NOP);
        }
    };
    type Damage<'d> = &'d dyn Fn(&mut Instruction);
    let faults: [(&str, Damage, &[&str]); 3] = [
        ("glc", &|load| load[Field::Glc] &= u32::from(load.op != gcn::LOAD_DWORD), &["message-passing", "scan"]),
        ("wait", &|wait| nop(wait, gcn::S_WAITCNT), &TESTS),
        ("invalidation", &|invalidation| nop(invalidation, gcn::WBINVL1_VOL), &TESTS[..3]),
    ];
    for (fault, damage, tests) in faults {
        for (test, chip) in tests.iter().flat_map(|test| [(test, "gfx803"), (test, "gfx900")]) {
            let (arena, compiler) = (Bump::new(), compiler(chip));
            let mut module = read_for(&arena, chip, &source(test).text);
            run_passes(&compiler, &mut module, "gcn, gcn-lower-exec, gcn-memory-model");
            for line in &mut module.functions[0].lines {
                if let Line::Code(instruction, _) = line {
                    damage(instruction);
                }
            }
            let failure = failure(test, chip, Backend::Object(compiler.emit(&module).unwrap()), false);
            let is_seen = |reason: &String| reason.contains("expected") || reason.contains("[endless-loop]");
            assert!(failure.as_ref().is_some_and(is_seen), "{test} on {chip} without its {fault}: {failure:?}");
        }
    }
}
