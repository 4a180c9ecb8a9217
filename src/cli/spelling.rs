//! Reads the command line as LLVM's and MLIR's tools spell it: one dash or two, and a flag for each pass.

use super::arguments::Arguments;
use crate::spec::{Pass, nearest};
use crate::tables::PASSES;
use clap::error::ErrorKind;
use clap::{Arg, Command, CommandFactory, Parser};
use std::ffi::OsString;
use std::path::Path;

pub fn parse() -> Result<Arguments, clap::Error> {
    let words = normalized(std::env::args_os());
    if let Some(compile) = super::quick::parse(&words) {
        return Ok(Arguments { command: None, compile });
    }
    if let Some(error) = words.get(1).and_then(|word| mistyped_command(word.to_str()?)) {
        return Err(error);
    }
    // Only help and suggestions need the flags of the passes, and a small compile would notice their cost.
    Arguments::try_parse_from(&words).map_err(|error| command().try_get_matches_from(&words).err().unwrap_or(error))
}

/// The command as users see it.
pub fn command() -> Command {
    let flag = |pass: &Pass| {
        let flag = Arg::new(pass.name).long(pass.name).help(pass.summary).help_heading("Passes, which run in turn");
        match pass.options.is_empty() {
            true => flag.action(clap::ArgAction::SetTrue),
            false => flag.value_name("OPTIONS").num_args(0..=1).require_equals(true),
        }
    };
    Arguments::command().args(PASSES.iter().map(flag))
}

fn normalized(mut words: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut result: Vec<OsString> = Vec::new();
    while let Some(word) = words.next() {
        let word = word.to_str().and_then(respelled).map_or(word, OsString::from);
        let verbatim = match word.to_str() {
            Some("--") => usize::MAX,
            Some("--clang-arg") => 1,
            _ => 0,
        };
        result.extend([word].into_iter().chain(words.by_ref().take(verbatim)));
    }
    result
}

fn respelled(word: &str) -> Option<String> {
    let flag = word.strip_prefix("--").or_else(|| word.strip_prefix('-').filter(|flag| is_long(flag)))?;
    let (name, options) = flag.split_once('=').unwrap_or((flag, ""));
    Some(match flag.strip_prefix("cl-") {
        Some(rest) => format!("--cl={rest}"),
        _ if flag == "mlir-disable-threading" => "-j1".to_owned(),
        _ if PASSES.iter().any(|pass| pass.name == name) => format!("--pass={name}{{{options}}}"),
        _ => format!("--{flag}"),
    })
}

/// Whether what follows one dash is a long flag, and not a short one with its value.
fn is_long(flag: &str) -> bool {
    match flag.as_bytes() {
        [b'o' | b'j' | b'h', b'a'..=b'z', ..] => {
            let (command, name) = (Arguments::command(), flag.split('=').next());
            let mut flags = command.get_subcommands().chain([&command]).flat_map(Command::get_arguments);
            flag == "help" || flags.any(|flag| flag.get_long() == name)
        }
        [b'o' | b'j', ..] => false,
        [b'a'..=b'z', _, ..] => true,
        _ => false,
    }
}

/// A plain word that is no file would otherwise be taken for an input.
fn mistyped_command(word: &str) -> Option<clap::Error> {
    if !word.bytes().all(|byte| byte.is_ascii_alphabetic()) || Path::new(word).exists() {
        return None;
    }
    let mut command = Arguments::command();
    let meant = nearest(word, command.get_subcommands().map(Command::get_name)).filter(|meant| *meant != word)?;
    let message = format!("'{word}' is neither a file nor a command; did you mean '{meant}'?");
    Some(command.error(ErrorKind::InvalidSubcommand, message))
}
