//! The command line.

mod arguments;
mod assembly;
mod check;
mod code_options;
mod compile;
#[cfg(target_os = "linux")]
mod device_linker;
mod draw;
#[cfg(target_os = "linux")]
mod exec;
mod jobs;
mod lists;
mod manual;
mod message;
mod output;
mod prove;
mod quick;
mod report;
mod run;
mod spelling;
mod suggest;

use crate::error::{Cause, Error, Loc, Result};
use crate::import::read_bytes;
use crate::object::Binary;
use crate::pipeline::{catch_fault, on_large_stack};
use crate::sim::Stats;
use arguments::{Arguments, Command};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// As for a panic.
const FAULT_STATUS: u8 = 101;

/// Runs the `amdopt` command.
pub fn main() -> ExitCode {
    on_large_stack(|| catch_fault(dispatch)).unwrap_or_else(|error| complain(&error))
}

fn dispatch() -> Result<ExitCode> {
    #[cfg(target_os = "linux")]
    if device_linker::is_called() {
        return device_linker::link();
    }
    match spelling::parse() {
        Err(message) => {
            let _ = message.print();
            Ok(ExitCode::from(u8::from(message.use_stderr())))
        }
        Ok(Arguments { command: None, compile }) => compile::compile(compile),
        Ok(Arguments { command: Some(command), .. }) => match command {
            Command::Run(options) => run::run(options),
            #[cfg(target_os = "linux")]
            Command::Exec(options) => exec::exec(options),
            #[cfg(target_os = "linux")]
            Command::ClangFlags => device_linker::print_flags(),
            #[cfg(not(target_os = "linux"))]
            Command::Exec(_) | Command::ClangFlags => Err(Error::new("this command needs Linux, as AMD's runtimes do")),
            Command::Draw(options) => draw::draw(options),
            Command::Prove(options) => prove::prove(options),
            Command::Check(options) => check::check(options),
            Command::Suggest(options) => suggest::suggest(options),
            Command::Generate { mcpu, seed } => check::print_random(&mcpu, seed),
            Command::As { input, output, mcpu } => assembly::assemble(&input, &output, mcpu.as_deref()),
            Command::Dis { input, output, show_mc_encoding, reencode, raw } => {
                assembly::disassemble(&input, output.as_deref(), show_mc_encoding, reencode, raw.as_deref())
            }
            Command::Completions { shell } => manual::completions(shell),
            Command::Man { command } => manual::man(command.as_deref()),
        },
    }
}

fn complain(error: &Error) -> ExitCode {
    output::note(&message::error(error, ""));
    ExitCode::from(status_of(error))
}

fn status_of(error: &Error) -> u8 {
    if error.cause() == Cause::Fault { FAULT_STATUS } else { 1 }
}

fn stats_note(stats: Option<Stats>, is_wanted: bool) -> String {
    stats.filter(|_| is_wanted).map_or(String::new(), |stats| format!(" {stats}"))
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

fn user_cache() -> Option<PathBuf> {
    let base = std::env::var_os("XDG_CACHE_HOME").filter(|base| !base.is_empty()).map(PathBuf::from);
    Some(base.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("amdopt"))
}

fn read_object(path: &Path) -> Result<(Loc, Binary)> {
    let (name, bytes) = read_bytes(path)?;
    let loc = Loc::of_file(&name);
    Ok((loc, Binary::read(&bytes).map_err(|reason| loc.error(reason))?))
}
