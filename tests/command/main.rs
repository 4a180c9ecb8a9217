//! Tests of the command whose inputs have to be made: too large, too odd or too many for `testdata/`.

mod docs;
#[cfg(target_os = "linux")]
mod exec;
mod limits;
mod output;
mod pictures;
mod pressure;
mod saving;

use std::path::Path;
use std::process::{Command, Output};

fn amdopt(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_amdopt"));
    command.current_dir(folder).args(arguments.split_whitespace());
    command
}

/// Runs the command in a new folder that holds `files`.
fn run(arguments: &str, files: &[(&str, &str)]) -> (Output, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    (amdopt(folder.path(), arguments).output().unwrap(), folder)
}

#[track_caller]
fn succeeds(arguments: &str, files: &[(&str, &str)]) -> Vec<u8> {
    let (output, _) = run(arguments, files);
    assert!(
        output.status.success(),
        "{arguments}: {}",
        String::from_utf8_lossy(&[output.stderr, output.stdout].concat())
    );
    output.stdout
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

fn kernel(body: &str) -> String {
    format!("define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {{\n{body}\nret void\n}}\n")
}

#[test]
fn colour_follows_the_environment() {
    let is_coloured = |variables: &[&str]| {
        let mut command = amdopt(Path::new("."), "testdata/errors/op.mlir");
        let output = command.env_clear().envs(variables.iter().map(|name| (name, "1"))).output().unwrap();
        output.stderr.contains(&0x1b)
    };
    assert!(!is_coloured(&[]) && is_coloured(&["CLICOLOR_FORCE"]) && !is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

const SAXPY: &str = include_str!("../../testdata/examples/saxpy.ll");
