//! Imports point one way.

use regex::Regex;
use std::path::Path;

/// From the bottom up. A module may import those of earlier rows alone.
const LAYERS: [&[&str]; 15] = [
    &["spec"],
    &["error", "tables", "isa"],
    &["meaning", "isa::gcn"],
    &["ir", "prove"],
    &["analysis", "regalloc"],
    &["abi", "syntax", "transform"],
    &["isa::r600", "import"],
    &["object"],
    &["sim"],
    &["rewrite"],
    &["r600", "gcn"],
    &["pipeline"],
    &["harness", "api", "preload"],
    &["rocm", "clover"],
    &["cli", "fuzz"],
];

fn layer_of(module: &str) -> usize {
    LAYERS.iter().position(|layer| layer.contains(&module)).unwrap_or_else(|| panic!("'{module}' is in no layer"))
}

fn code_of(path: &Path) -> String {
    if path.is_dir() {
        return path.read_dir().unwrap().map(|entry| code_of(&entry.unwrap().path())).collect();
    }
    let text = std::fs::read_to_string(path).unwrap();
    let before_tests = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    before_tests.lines().filter(|line| !line.trim_start().starts_with("//")).map(|line| format!("{line}\n")).collect()
}

#[test]
fn a_module_imports_only_lower_layers() {
    let import = Regex::new(r"crate::(?:(isa::(?:gcn|r600)|\w+)|\{([\w, ]+)\})").unwrap();
    let mut modules =
        Vec::from_iter(["gcn", "r600"].map(|family| (format!("isa::{family}"), Path::new("src/isa").join(family))));
    for path in Path::new("src").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        modules.push((path.file_stem().unwrap().to_str().unwrap().to_owned(), path));
    }
    for (module, path) in modules.iter().filter(|(module, _)| !["lib", "main", "tests", "isa"].contains(&&**module)) {
        let code = code_of(path);
        for other in import.captures_iter(&code).flat_map(|found| found.extract::<1>().1[0].split(", ")) {
            assert!(other == module || layer_of(other) < layer_of(module), "'{module}' imports '{other}'");
        }
    }
}
