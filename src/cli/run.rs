//! `amdopt run`.

use super::arguments::RunOptions;
use super::{complain, exit_code, jobs, output, read_object, stats_note};
use crate::error::{Loc, Result};
use crate::harness::{Backend, Outcome, TestRunner};
use crate::import::Source;
use crate::meaning::Perturbation;
use crate::pipeline::catch_fault;
use crate::sim::{Argument, Conditions, Report};
use std::collections::BTreeSet;
use std::path::Path;
use std::process::ExitCode;

pub fn run(options: RunOptions) -> Result<ExitCode> {
    let (compiler, front_ends) = options.code.for_simulator()?;
    let pipeline = options.code.pipeline(&compiler)?;
    let backend = match options.object.as_deref().map(read_object).transpose()? {
        Some((loc, object)) if compiler.chip.is_some_and(|chip| chip.name != object.chip().name) => {
            return loc.fail(format!("this object is for {}, not for the chip that --mcpu names", object.chip().name));
        }
        Some((_, object)) => Backend::Object(object),
        None if options.interpret => Backend::Interpreter,
        None => Backend::Simulator,
    };
    let perturbation = options.perturb.map_or(Perturbation::None, Perturbation::Seeded);
    let conditions = Conditions {
        perturbation,
        seed: options.seed,
        detects_races: options.races,
        is_lenient: options.object.is_some() && !options.strict,
        allows_overrun: !options.strict,
        max_steps: options.max_steps,
        ..Conditions::STRICT
    };
    let write_buffers = |test: &Path, case: usize, arguments: &[Argument]| {
        let Some(folder) = &options.write_buffers else { return Ok(()) };
        let stem = folder.join(test.file_stem().unwrap_or_default());
        arguments.iter().enumerate().try_for_each(|(index, argument)| match argument {
            Argument::Buffer(bytes) => {
                output::write(Some(&stem.with_added_extension(format!("{case}.{index}.bin"))), bytes)
                    .map_err(|error| format!("{}: {}", error.loc(), error.message()))
            }
            _ => Ok(()),
        })
    };
    if let Some(folder) = &options.write_buffers {
        let mut stems = BTreeSet::new();
        if let Some(test) = options.tests.iter().find(|test| !stems.insert(test.file_stem())) {
            return Loc::of_path(test).fail("its buffers would replace those of another test of this name");
        }
        output::make_folder(folder)?;
    }
    let (pipeline, after_launch) = (pipeline.as_deref(), &write_buffers);
    let runner = TestRunner {
        compiler: &compiler,
        front_ends: &front_ends,
        pipeline,
        backend,
        conditions,
        seeds: options.seeds.unwrap_or(1),
        after_launch,
    };

    let (mut passed, mut failed, mut skipped, mut warned) = (0, 0, 0, BTreeSet::new());
    jobs::in_order(
        &options.tests,
        options.code.jobs,
        |path| catch_fault(|| runner.run_file(&Source::read(path)?)),
        |path, result| {
            let unbuilt = |error| {
                complain(&error);
                vec![("build".to_owned(), Outcome::Fail(error.message().to_owned()))]
            };
            for (name, outcome) in result.unwrap_or_else(unbuilt) {
                let (count, word, detail) = match outcome {
                    Outcome::Pass(Report { warnings, stats }) => {
                        let new = warnings.into_iter().filter(|warning| warned.insert(warning.clone()));
                        new.for_each(|warning| {
                            output::note(&format!("{}: warning: tolerated {warning}", path.display()))
                        });
                        (&mut passed, "PASS", stats_note(stats, options.stats))
                    }
                    Outcome::Fail(reason) => (&mut failed, "FAIL", format!(": {reason}")),
                    Outcome::Skip(reason) => (&mut skipped, "SKIP", format!(": {reason}")),
                };
                *count += 1;
                output::write(None, format!("{word} {}: {name}{detail}\n", path.display()).as_bytes())?;
            }
            Ok(())
        },
    )?;
    output::write(None, format!("{passed} passed, {failed} failed, {skipped} skipped\n").as_bytes())?;
    Ok(exit_code(failed, skipped))
}
