//! Rewrites the CHECK lines of a test that fails, so that they say all of what its command prints now.

use crate::read;
use crate::shell::Failure;
use regex::{Captures, Regex};
use std::path::Path;

/// Where new lines do not cure it, the test is left as it was.
pub fn run(path: &Path) -> Result<(), Failure> {
    let original = std::fs::read(path).unwrap();
    // New lines can move those that an error points at, so each RUN line may take two rounds.
    let mut rounds = 2 * read(path).matches("RUN:").count();
    while let Err(failure) = crate::run(path) {
        match &failure.unmatched {
            Some((prefixes, output)) if prefixes.len() == 1 && rounds > 0 => {
                std::fs::write(path, rewritten(&read(path), &prefixes[0], output, path)).unwrap();
                rounds -= 1;
            }
            _ => {
                std::fs::write(path, original).unwrap();
                let advice = "UPDATE needs commands that succeed, and a prefix for each output alone";
                return Err(format!("{advice}\n{}", failure.reason).into());
            }
        }
    }
    Ok(())
}

fn rewritten(text: &str, prefix: &str, output: &str, path: &Path) -> String {
    let comment = text.lines().find_map(|line| Some(line.split_once("RUN:")?.0)).unwrap();
    let old = Regex::new(&format!(r"^\W*{}(-[A-Z]+)?:", regex::escape(prefix))).unwrap();
    let special = Regex::new(&format!(r"\{{\{{|\[\[|{}", regex::escape(path.to_str().unwrap()))).unwrap();
    let escape = |found: &Captures| match &found[0] {
        "{{" | "[[" => format!("{{{{{}}}}}", regex::escape(&found[0])),
        _ => "{{.*}}".to_owned(),
    };
    let mut result: String = text.lines().filter(|line| !old.is_match(line)).map(|line| format!("{line}\n")).collect();
    let mut kind = "";
    for line in output.lines().map(str::trim_end) {
        if !line.is_empty() {
            result += &format!("{comment}{prefix}{:<6} {}\n", format!("{kind}:"), special.replace_all(line, escape));
        }
        kind = if line.is_empty() { "" } else { "-NEXT" };
    }
    result
}

pub fn test_itself() -> Result<(), Failure> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("test.mlir");
    let test = "// CHECK: stale\n// RUN: not amdopt %s 2>&1 | FileCheck %s\nmodule { [[ }\n";
    std::fs::write(&path, test).unwrap();
    assert!(crate::run(&path).is_err());
    run(&path)?;
    assert!(read(&path).contains("{{.*}}:2:10: error:") && !read(&path).contains("stale"), "{}", read(&path));

    let hopeless = "// RUN: amdopt --version | FileCheck %s\n// RUN: amdopt --show-dialects | FileCheck %s\n";
    std::fs::write(&path, hopeless).unwrap();
    assert!(run(&path).is_err());
    assert_eq!(read(&path), hopeless);
    Ok(())
}
