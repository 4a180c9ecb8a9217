//! Compile time by phase, in microseconds for each LLVM instruction.
//!
//! `cargo bench` measures the bundled kernels, and `cargo bench -- FOLDER` the `.ll` files of a corpus, for the
//! chip that the folder is named after.

use std::path::{Path, PathBuf};
use std::process::Command;

const RUNS: usize = 3;

/// The rows of `--time-passes`, in milliseconds, from the fastest of a few runs.
fn phases(module: &Path, chip: &str) -> Vec<(String, f64)> {
    let run = |_| -> Vec<(String, f64)> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_amdopt"));
        let output =
            command.args(["--mcpu", chip, "-j1", "--filetype=null", "--time-passes"]).arg(module).output().unwrap();
        assert!(output.status.success(), "{} does not compile", module.display());
        let row =
            |line: &str| Some((line.split_once("%  ")?.1.to_owned(), line.split_whitespace().next()?.parse().ok()?));
        String::from_utf8_lossy(&output.stderr).lines().filter_map(row).collect()
    };
    (0..RUNS).map(run).min_by(|a, b| a[a.len() - 1].1.total_cmp(&b[b.len() - 1].1)).unwrap()
}

fn main() {
    match std::env::args().skip(1).find(|argument| !argument.starts_with('-')).map(PathBuf::from) {
        Some(folder) => report(&folder, &folder.file_name().unwrap().to_string_lossy()),
        None => ["cypress", "gfx900"].iter().for_each(|chip| report(Path::new("testdata/select"), chip)),
    }
}

fn report(folder: &Path, chip: &str) {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let modules: Vec<PathBuf> =
        paths.filter(|path| path.extension().is_some_and(|extension| extension == "ll")).collect();
    let (mut totals, mut instructions) = (Vec::<(String, f64)>::new(), 0);
    for module in &modules {
        instructions += std::fs::read_to_string(module).unwrap().lines().filter(|line| line.starts_with("  ")).count();
        for (name, time) in phases(module, chip) {
            match totals.iter_mut().find(|(other, _)| *other == name) {
                Some((_, total)) => *total += time,
                None => totals.push((name, time)),
            }
        }
    }
    println!("{chip}: {} modules, {instructions} instructions", modules.len());
    totals.iter().for_each(|(name, time)| println!("{:>8.2}  {name}", 1e3 * time / instructions as f64));
}
