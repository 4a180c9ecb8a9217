//! The part of the shell that `RUN:` lines use: pipes, `<`, `>`, `2>&1`, and LLVM's `not` and `FileCheck`.

use crate::filecheck;
use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

pub struct Failure {
    pub reason: String,
    /// If it is FileCheck that has failed: its prefixes and its input.
    pub unmatched: Option<(Vec<String>, String)>,
}

impl From<String> for Failure {
    fn from(reason: String) -> Failure {
        Failure { reason, unmatched: None }
    }
}

/// Every command of a pipeline must succeed.
pub fn run(line: &str, substitutions: &[(&str, &Path)]) -> Result<(), Failure> {
    let substitute =
        |word: String| substitutions.iter().fold(word, |word, (name, path)| word.replace(name, path.to_str().unwrap()));
    let words: Vec<String> =
        shlex::split(line).ok_or("unbalanced quotes".to_owned())?.into_iter().map(substitute).collect();
    words
        .split(|word| word == "|")
        .try_fold(Vec::new(), |input, command| run_command(command.to_vec(), input))
        .map(drop)
}

/// Removes an operator and the word after it, and returns that.
fn take_operand(words: &mut Vec<String>, operator: &str) -> Option<String> {
    let at = words.iter().position(|word| word == operator)?;
    words.drain(at..at + 2).next_back()
}

fn run_command(mut words: Vec<String>, mut input: Vec<u8>) -> Result<Vec<u8>, Failure> {
    let merges = words.extract_if(.., |word| word == "2>&1").count() > 0;
    let must_fail = words.first().is_some_and(|word| word == "not") && words.remove(0) == "not";
    let output_file = take_operand(&mut words, ">");
    if let Some(path) = take_operand(&mut words, "<") {
        input = std::fs::read(&path).map_err(|error| format!("{path}: {error}"))?;
    }
    if words[0] == "FileCheck" {
        let input = String::from_utf8_lossy(&input).into_owned();
        let outcome = filecheck::run(&words[1..], &input).map(|()| Vec::new());
        return outcome.map_err(|reason| Failure { reason, unmatched: Some((filecheck::prefixes(&words), input)) });
    }
    let mut stdin = tempfile::tempfile().unwrap();
    stdin.write_all(&input).and_then(|()| stdin.rewind()).unwrap();
    // So that a wrapper such as `env` finds the same command.
    let (own, path) = (Path::new(env!("CARGO_BIN_EXE_amdopt")).parent(), std::env::var_os("PATH").unwrap_or_default());
    let path = std::env::join_paths(own.map(Path::to_owned).into_iter().chain(std::env::split_paths(&path))).unwrap();
    let output = Command::new(&words[0]).args(&words[1..]).env("PATH", path).stdin(stdin).output();
    let mut output = output.map_err(|error| format!("{}: {error}", words[0]))?;
    // A panic exits with 101, and is never the failure that a test means.
    if !output.status.code().is_some_and(|code| (code != 0) == must_fail && code != 101) {
        let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        return Err(format!("{}: {}\n{stdout}{stderr}", words[0], output.status).into());
    }
    if merges {
        output.stdout.splice(0..0, output.stderr);
    }
    output_file.iter().for_each(|path| std::fs::write(path, &output.stdout).unwrap());
    Ok(output.stdout)
}
