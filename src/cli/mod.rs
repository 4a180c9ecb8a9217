//! The command line.

mod arguments;
mod check;
mod compile;
mod dis;
mod draw;
mod output;
mod prove;
mod reflect;
mod run;
mod timing;

use crate::error::{Cause, Error, Loc, Result};
use crate::import::{read_bytes, text_of};
use crate::object::Binary;
use crate::pipeline::catch_fault;
use crate::sim::Stats;
use arguments::{Arguments, Command};
use rayon::prelude::*;
use std::path::Path;
use std::process::ExitCode;

/// The passes recurse over regions, which may nest `MAX_NESTING` deep. Only what is used gets memory.
const STACK_BYTES: usize = 64 << 20;
/// As for a panic.
const FAULT_STATUS: u8 = 101;

/// Runs the `amdopt` command.
pub fn main() -> ExitCode {
    stacker::grow(STACK_BYTES, || catch_fault(dispatch)).unwrap_or_else(|error| report(&error, None))
}

fn dispatch() -> Result<ExitCode> {
    match Arguments::from_environment() {
        Err(message) => {
            let _ = message.print();
            Ok(ExitCode::from(u8::from(message.use_stderr())))
        }
        Ok(Arguments { command: None, compile }) => compile::compile(compile),
        Ok(Arguments { command: Some(command), .. }) => match command {
            Command::Run(options) => run::run(options),
            Command::Draw(options) => draw::draw(options),
            Command::Prove(options) => prove::prove(options),
            Command::Check(options) => check::check(options),
            Command::Generate { mcpu, seed } => check::print_random(&mcpu, seed),
            Command::Dis { input, output, reencode, raw } => {
                dis::dis(&input, output.as_deref(), reencode, raw.as_deref())
            }
        },
    }
}

/// Prints an error with its line, from `text` if it is in standard input and otherwise from its file.
fn report(error: &Error, text: Option<&str>) -> ExitCode {
    let path = error.loc().file.path();
    let file =
        (error.loc().line > 0 && Path::new(&path).is_file()).then(|| read_bytes(Path::new(&path)).ok()).flatten();
    output::note(
        &error.render(&file.map_or_else(|| text.unwrap_or_default().to_owned(), |(_, bytes)| text_of(&bytes))),
    );
    ExitCode::from(if error.cause() == Cause::Fault { FAULT_STATUS } else { 1 })
}

fn stats_note(stats: Option<Stats>, is_wanted: bool) -> String {
    stats.filter(|_| is_wanted).map_or(String::new(), |stats| format!(" [{stats}]"))
}

/// 77 for a skip is the convention of Automake and Meson.
fn exit_code(failed: u32, skipped: u32) -> ExitCode {
    ExitCode::from(if failed > 0 {
        1
    } else if skipped > 0 {
        77
    } else {
        0
    })
}

/// Works in parallel, a few items at a time, so that results are reported in order and soon.
fn in_batches<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
    mut report: impl FnMut(&T, R) -> Result<()>,
) -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new()
        .stack_size(STACK_BYTES)
        .build()
        .map_err(|error| Error::new(error.to_string()))?;
    for batch in items.chunks(8 * pool.current_num_threads()) {
        let results: Vec<R> = pool.install(|| batch.par_iter().with_max_len(1).map(&work).collect());
        batch.iter().zip(results).try_for_each(|(item, result)| report(item, result))?;
    }
    Ok(())
}

fn read_object(path: &Path) -> Result<(Loc, Binary)> {
    let (name, bytes) = read_bytes(path)?;
    let loc = Loc::of_file(&name);
    Ok((loc, Binary::read(&bytes).map_err(|reason| loc.error(reason))?))
}
