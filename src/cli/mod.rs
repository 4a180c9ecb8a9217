//! The command line.

mod arguments;
mod check;
mod compile;
mod dis;
mod draw;
mod jobs;
mod output;
mod parts;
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
use std::path::Path;
use std::process::ExitCode;

/// The passes recurse over regions, which may nest `MAX_NESTING` deep. Only what is used gets memory.
const STACK_BYTES: usize = 64 << 20;
/// As for a panic.
const FAULT_STATUS: u8 = 101;

/// Runs the `amdopt` command.
pub fn main() -> ExitCode {
    stacker::grow(STACK_BYTES, || catch_fault(dispatch)).unwrap_or_else(|error| report(&error))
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

fn report(error: &Error) -> ExitCode {
    output::note(&rendered(error, None));
    ExitCode::from(status_of(error))
}

/// An error with its line, from `text` if it is in standard input and otherwise from its file.
fn rendered(error: &Error, text: Option<&str>) -> String {
    let path = error.loc().file.path();
    let file =
        (error.loc().line > 0 && Path::new(&path).is_file()).then(|| read_bytes(Path::new(&path)).ok()).flatten();
    error.render(&file.map_or_else(|| text.unwrap_or_default().to_owned(), |(_, bytes)| text_of(&bytes)))
}

fn status_of(error: &Error) -> u8 {
    if error.cause() == Cause::Fault { FAULT_STATUS } else { 1 }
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

fn read_object(path: &Path) -> Result<(Loc, Binary)> {
    let (name, bytes) = read_bytes(path)?;
    let loc = Loc::of_file(&name);
    Ok((loc, Binary::read(&bytes).map_err(|reason| loc.error(reason))?))
}
