//! What a host that links the library pays for a compile, beside llc's time less its start-up; and whether the host grows.
//!
//! `cargo bench --bench in_process -- FOLDER` takes the `.ll` files of a corpus, for the chip that the folder is named after.
//! Times are by the clock, and the best of a few runs.

use amdopt::{Compiler, Input};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

const RUNS: usize = 3;
const COMPILES: usize = 10_000;

/// Nothing if the work fails.
fn seconds(mut work: impl FnMut() -> bool) -> Option<f64> {
    let once = |_| {
        let start = Instant::now();
        work().then(|| start.elapsed().as_secs_f64())
    };
    (0..RUNS).map(once).try_fold(f64::INFINITY, |best, time| Some(best.min(time?)))
}

fn llc_seconds(module: &Path, chip: &str) -> Option<f64> {
    let mut llc = Command::new("llc-22");
    llc.args(["-O2", "-filetype=obj", "-o", "/dev/null", "-mcpu", chip]).arg(module).stderr(Stdio::null());
    seconds(|| llc.status().expect("llc-22 is installed").success())
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn resident_kilobytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("this is Linux");
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    line.and_then(|line| line.split_whitespace().next()?.parse().ok()).expect("it has a size")
}

fn main() {
    let Some(folder) = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).map(PathBuf::from) else {
        return println!("in_process needs the folder of a corpus");
    };
    let chip = &*folder.file_name().expect("the folder has a name").to_string_lossy();
    let compiler = Compiler::new(chip).expect("the folder is named after a chip");
    let compiles = |text: &str| compiler.compile(Input::Llvm(text)).is_ok();
    let mut paths = Vec::from_iter(std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()));
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ll"));
    paths.sort();
    let texts = Vec::from_iter(paths.iter().map(|path| std::fs::read_to_string(path).unwrap()));

    let (empty, triple) =
        (tempfile::NamedTempFile::new().unwrap(), texts[0].lines().find(|line| line.contains("triple")));
    std::fs::write(&empty, format!("{}\ndefine amdgpu_kernel void @k() {{\n  ret void\n}}\n", triple.unwrap()))
        .unwrap();
    // Start-up is measured beside each module, since a machine's speed drifts.
    let net = |path: &Path| Some(llc_seconds(path, chip)? - llc_seconds(empty.path(), chip)?);
    let both = |(path, text): (&PathBuf, &String)| Some((seconds(|| compiles(text))?, net(path)?));
    let times = Vec::from_iter(paths.iter().zip(&texts).filter_map(both));
    let ours = median(times.iter().map(|&(ours, _)| ours).collect());
    let speedup = median(times.iter().map(|(ours, theirs)| theirs / ours).collect());
    println!("{} modules; the medians are {:.3} ms, and {speedup:.1} times llc's speed", times.len(), 1e3 * ours);

    let mut sizes = Vec::new();
    for (count, text) in (1..=COMPILES).zip(texts.iter().cycle()) {
        compiles(text);
        sizes.extend((count % (COMPILES / 5) == 0).then(|| format!("{} kB after {count}", resident_kilobytes())));
    }
    println!("resident: {}", sizes.join(", "));
}
