//! Runs the `RUN:` lines of the files in `testdata/`.
//!
//! A file with a `REQUIRES:` line needs outside programs. It runs only under `--ignored`, and fails if they are missing.
//! With `UPDATE=1`, a test that fails in FileCheck gets new CHECK lines.

mod filecheck;
mod shell;
mod update;

use libtest_mimic::{Arguments, Trial};
use shell::Failure;
use std::path::{Path, PathBuf};

fn files(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

fn run(path: &Path) -> Result<(), Failure> {
    let (scratch, text) = (tempfile::tempdir().unwrap(), read(path));
    let substitutions = [("%s", path), ("%S", path.parent().unwrap()), ("%t", &scratch.path().join("t"))];
    let lines: Vec<&str> = text.lines().filter_map(|line| Some(line.split_once("RUN:")?.1)).collect();
    if lines.is_empty() {
        return Err("this test has no RUN line".to_owned().into());
    }
    let blame = |line: &str, failure: Failure| Failure { reason: format!("RUN:{line}\n{}", failure.reason), ..failure };
    lines.iter().try_for_each(|line| shell::run(line, &substitutions).map_err(|failure| blame(line, failure)))
}

fn read(path: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned()
}

fn main() {
    // As in LLVM, a folder named Inputs holds what tests use.
    let is_test = |path: &PathBuf| path.iter().all(|part| part != "Inputs" && part != "lit.cfg.py");
    let tests = files(Path::new("testdata")).into_iter().filter(is_test).map(|path| {
        let (name, needs_outside) = (path.display().to_string(), read(&path).contains("REQUIRES:"));
        let run = if std::env::var_os("UPDATE").is_some() { update::run } else { run };
        Trial::test(name, move || Ok(run(&path).map_err(|failure| failure.reason)?)).with_ignored_flag(needs_outside)
    });
    let own = [
        Trial::test("filecheck", || Ok(filecheck::test_itself()?)),
        Trial::test("update", || Ok(update::test_itself().map_err(|failure| failure.reason)?)),
    ];
    libtest_mimic::run(&Arguments::from_args(), tests.chain(own).collect()).exit();
}
