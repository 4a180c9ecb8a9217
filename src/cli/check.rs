//! `amdopt check` and `amdopt generate`.

use super::arguments::CheckOptions;
use super::{complain, jobs, output, read_object, stats_note};
use crate::error::{Error, Result};
use crate::harness::{Checker, Conclusion, Finding, from_rule, generate, reduce};
use crate::import::{self, Source};
use crate::ir::Module;
use crate::pipeline::catch_fault;
use crate::spec::Rule;
use crate::syntax::{PrintOptions, print};
use crate::tables::find_chip;
use bumpalo::Bump;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

const ATTEMPTS: usize = 48;

enum Input<'r> {
    File(PathBuf),
    Random(u64),
    LeftSide(&'r Rule),
}

#[derive(Default)]
struct Outcome {
    findings: Vec<Finding>,
    reduced: String,
    firings: BTreeMap<String, (u32, u32)>,
}

pub fn print_random(chip: &str, seed: u64) -> Result<ExitCode> {
    let chip = find_chip(chip).map_err(Error::new)?;
    output::print(print(&generate(&Bump::new(), seed, chip), PrintOptions::default()))
}

pub fn check(options: CheckOptions) -> Result<ExitCode> {
    let (compiler, front_ends) = options.code.for_simulator()?;
    let pipeline = options.code.pipeline(&compiler)?;
    let object = options.object.as_deref().map(read_object).transpose()?;
    let checker = Checker {
        object: object.as_ref().map(|(_, object)| object),
        compiler: &compiler,
        pipeline: pipeline.as_deref(),
        seed: options.seed,
        attempts: ATTEMPTS,
        is_quick: options.quick,
    };
    let seeds = (0..options.random.unwrap_or(0)).map(|index| Input::Random(options.seed.wrapping_add(index.into())));
    let added = Vec::from_iter(compiler.rules.added().filter(|_| object.is_none()));
    // Without --mcpu, each file names its own chip.
    let left_sides =
        added.iter().filter(|_| compiler.chip.is_some() || options.files.is_empty()).map(|&rule| Input::LeftSide(rule));
    let inputs: Vec<Input> = options.files.iter().cloned().map(Input::File).chain(left_sides).chain(seeds).collect();

    let check_one = |input: &Input| -> Result<Outcome> {
        let arena = Bump::new();
        let module = match input {
            Input::File(path) => import::read(&arena, &Source::read(path)?, compiler.chip, &front_ends)?,
            Input::Random(seed) => generate(&arena, *seed, compiler.chip_for(&Module::default())?),
            Input::LeftSide(rule) => match from_rule(&arena, rule, compiler.chip_for(&Module::default())?) {
                Some(module) => module,
                None => return Ok(Outcome::default()),
            },
        };
        let differs = |found: &[Finding]| found.iter().any(|found| matches!(found.conclusion, Conclusion::Differs(_)));
        let conclusions = checker.check(&module)?;
        let fails_within = |attempts, module: &Module| {
            Checker { is_quick: true, attempts, ..checker }.check(module).is_ok_and(|found| differs(&found))
        };
        // A shrunk program may loop for ever, so each gets as few inputs as the failure needs.
        let attempts = || [1, 2, 8].into_iter().find(|&attempts| fails_within(attempts, &module)).unwrap_or(ATTEMPTS);
        let reduced = (options.reduce && differs(&conclusions)).then(attempts).map(|attempts| {
            print(&reduce(module.clone(), |module| fails_within(attempts, module)), PrintOptions::default())
        });
        let firings = if added.is_empty() { BTreeMap::new() } else { checker.firings(&module)? };
        Ok(Outcome { findings: conclusions, reduced: reduced.unwrap_or_default(), firings })
    };
    let (mut agreed, mut differed, mut unexercised) = (0, 0, 0);
    let mut totals = BTreeMap::from_iter(added.iter().map(|rule| (&*rule.name, (0, 0))));
    jobs::in_order(
        &inputs,
        options.code.jobs,
        |input| catch_fault(|| check_one(input)),
        |input, result| {
            let name = match input {
                Input::File(path) => path.display().to_string(),
                Input::Random(seed) => format!("<random {seed}>"),
                Input::LeftSide(rule) => format!("<rule {}>", format!("{} {}", rule.name, rule.instance).trim_end()),
            };
            let Outcome { findings, reduced, firings } = result.unwrap_or_else(|error| {
                complain(&error);
                let conclusion = Conclusion::Differs(error.message().to_owned());
                Outcome {
                    findings: vec![Finding { kernel: "build".to_owned(), conclusion, stats: None }],
                    ..Outcome::default()
                }
            });
            for (name, total) in &mut totals {
                let (fired, stayed) = firings.get(*name).copied().unwrap_or_default();
                *total = (total.0 + fired, total.1 + stayed);
            }
            for Finding { kernel, conclusion, stats } in findings {
                let (count, word, detail) = match conclusion {
                    Conclusion::Agrees => (&mut agreed, "PASS", String::new()),
                    Conclusion::Differs(reason) => (&mut differed, "FAIL", format!(": {reason}")),
                    Conclusion::NotExercised(reason) => (&mut unexercised, "NOT EXERCISED", format!(": {reason}")),
                };
                *count += 1;
                output::write(
                    None,
                    format!("{word} {name}: {kernel}{detail}{}\n", stats_note(stats, options.stats)).as_bytes(),
                )?;
            }
            output::write(None, reduced.as_bytes())
        },
    )?;
    for (name, (fired, stayed)) in totals {
        let word = if stayed == 0 { "NOT EXERCISED " } else { "" };
        unexercised += u32::from(stayed == 0);
        output::write(
            None,
            format!("{word}'{name}' fired {fired} times, and {stayed} of its results were run\n").as_bytes(),
        )?;
    }
    output::write(None, format!("{agreed} passed, {differed} failed, {unexercised} not exercised\n").as_bytes())?;
    Ok(super::exit_code(differed, unexercised))
}
