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

use crate::error::{Error, Loc, Result};
use crate::import::{read_bytes, text_of};
use crate::object::Binary;
use arguments::{Arguments, Command};
use rayon::prelude::*;
use std::path::Path;
use std::process::ExitCode;

/// As much as the main thread has, since the passes recurse over regions.
const STACK_BYTES: usize = 8 << 20;

/// Runs the `amdopt` command.
pub fn main() -> ExitCode {
    let outcome = match Arguments::from_environment() {
        Err(message) => {
            let _ = message.print();
            return ExitCode::from(u8::from(message.use_stderr()));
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
    };
    outcome.unwrap_or_else(|error| {
        report(&error, None);
        ExitCode::FAILURE
    })
}

/// Prints an error with its line, from `text` if it is in standard input and otherwise from its file.
fn report(error: &Error, text: Option<&str>) {
    let file = || std::fs::read(error.loc().file.path()).map(|bytes| text_of(&bytes));
    output::note(&error.render(&file().unwrap_or_else(|_| text.unwrap_or_default().to_owned())));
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
