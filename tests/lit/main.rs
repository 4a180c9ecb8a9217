//! Runs the `RUN:` lines of the files in `testdata/`.
//!
//! A file with a `REQUIRES:` line needs outside programs. It runs only under `--ignored`, and fails if they are missing.

mod filecheck;
mod shell;

use libtest_mimic::{Arguments, Trial};
use std::path::{Path, PathBuf};

fn files(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

fn run(path: &Path, text: &str) -> Result<(), String> {
    let scratch = tempfile::tempdir().unwrap();
    let substitutions = [("%s", path), ("%S", path.parent().unwrap()), ("%t", &scratch.path().join("t"))];
    let lines: Vec<&str> = text.lines().filter_map(|line| Some(line.split_once("RUN:")?.1)).collect();
    if lines.is_empty() {
        return Err("this test has no RUN line".to_owned());
    }
    lines.iter().try_for_each(|line| shell::run(line, &substitutions).map_err(|reason| format!("RUN:{line}\n{reason}")))
}

fn main() {
    // As in LLVM, a folder named Inputs holds what tests use.
    let tests =
        files(Path::new("testdata")).into_iter().filter(|path| path.iter().all(|part| part != "Inputs")).map(|path| {
            let text = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
            let needs_outside = text.contains("REQUIRES:");
            Trial::test(path.display().to_string(), move || Ok(run(&path, &text)?)).with_ignored_flag(needs_outside)
        });
    let own = Trial::test("filecheck", || Ok(filecheck::test_itself()?));
    libtest_mimic::run(&Arguments::from_args(), tests.chain([own]).collect()).exit();
}
