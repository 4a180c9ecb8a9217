//! Loads `dialects/`, `rewrites/` and `passes/`, and writes them out as static tables and as Rust.

#[path = "build/layout.rs"]
mod layout;
#[path = "build/meanings.rs"]
mod meanings;
#[path = "build/rules.rs"]
mod rules;
#[path = "src/spec/mod.rs"]
#[allow(dead_code, reason = "the queries on the tables are for the compiler")]
mod spec;

use spec::*;
use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, process};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// In this order, since a meaning may use the ops before it. The machine dialects follow.
const SHARED_DIALECTS: [&str; 5] = [
    "dialects/generic.ron",
    "dialects/amdil.ron",
    "dialects/graphics/generic.ron",
    "dialects/graphics/glsl.ron",
    "dialects/graphics/amdil.ron",
];
/// Its passes are named in the others.
const SHARED_PASSES: &str = "passes/generic.ron";
const CHIPS: &str = "dialects/chips.ron";
const HAZARDS: &str = "dialects/gcn/hazards.ron";
const COUNTERS: &str = "dialects/gcn/counters.ron";

fn main() {
    println!("cargo::rerun-if-changed=dialects\ncargo::rerun-if-changed=rewrites\ncargo::rerun-if-changed=passes");
    if let Err(error) = generate().and_then(|()| link_for_start_up()).and_then(|()| offer_library_to_wheel()) {
        eprintln!("{error}");
        process::exit(1);
    }
}

fn link_for_start_up() -> Result<()> {
    if env::var("TARGET")?.ends_with("-linux-gnu") {
        // The tables hold 30,000 pointers. Relocating them at each start would take longer than a small kernel does.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        layout::arrange(Path::new(&env::var("OUT_DIR")?))?;
    }
    Ok(())
}

/// maturin packs the command or the shared library, but not both, and takes further files from `OUT_DIR` alone. So a link
/// there leads to where cargo is about to put the library.
fn offer_library_to_wheel() -> Result<()> {
    #[cfg(unix)]
    if let link = Path::new(&env::var("OUT_DIR")?).join("libamdopt.so")
        && !link.is_symlink()
    {
        std::os::unix::fs::symlink("../../../deps/libamdopt.so", link)?;
    }
    Ok(())
}

/// The `.ron` files of a folder by name, then those of its subfolders.
fn table_files(folder: &Path) -> Result<Vec<String>> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    paths.sort_by_key(|path| (path.is_dir(), path.clone()));
    let mut files = Vec::new();
    for path in paths {
        if path.is_dir() {
            files.extend(table_files(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "ron") {
            files.push(path.to_string_lossy().replace('\\', "/"));
        }
    }
    Ok(files)
}

fn load<T>(path: &str, loader: impl FnOnce(TableFile) -> std::result::Result<T, TableError>) -> Result<T> {
    let text = fs::read_to_string(path)?;
    Ok(loader(TableFile { path, text: text.trim_start_matches('\u{feff}') }).map_err(|error| error.to_string())?)
}

fn generate() -> Result<()> {
    let ChipTable { features, settings, chips, variants } = load(CHIPS, load_chips)?;

    let mut ops = Vec::new();
    let mut machine_dialects = table_files(Path::new("dialects"))?;
    machine_dialects.retain(|path| {
        ![CHIPS, HAZARDS, COUNTERS].contains(&path.as_str()) && !SHARED_DIALECTS.contains(&path.as_str())
    });
    for path in SHARED_DIALECTS.into_iter().chain(machine_dialects.iter().map(String::as_str)) {
        load(path, |file| load_ops(file, &features, &mut ops))?;
    }

    let (mut rules, mut rule_sets) = (Vec::<Rule>::new(), Vec::new());
    for path in table_files(Path::new("rewrites"))? {
        let loaded = load(&path, |file| load_rules(file, rule_sets.len() as u8, &ops, &features))?;
        if let Some(rule) = loaded.iter().find(|rule| rules.iter().any(|other| other.name == rule.name)) {
            return Err(format!("{path}:{}:1: error: another file has a rule '{}'", rule.line, rule.name).into());
        }
        rules.extend(loaded);
        rule_sets.push(intern(path.trim_start_matches("rewrites/").trim_end_matches(".ron")));
    }

    let mut passes = Vec::new();
    let mut pass_files = table_files(Path::new("passes"))?;
    pass_files.sort_by_key(|path| path != SHARED_PASSES);
    for path in pass_files {
        load(&path, |file| load_passes(file, &rule_sets, &mut passes))?;
    }
    if let Some(chip) = chips.iter().find(|chip| passes.iter().all(|pass| pass.name != chip.pipeline)) {
        return Err(format!("{CHIPS}:1:1: error: '{}' has the unknown pipeline '{}'", chip.name, chip.pipeline).into());
    }

    let mut tables = String::new();
    writeln!(tables, "pub static FEATURES: &[&str] = &{:?};", features.0)?;
    writeln!(tables, "pub static CHIPS: &[Chip] = &{:?};", chips.0)?;
    writeln!(tables, "pub static CHIP_VARIANTS: &[Chip] = &{:?};", variants.0)?;
    writeln!(tables, "pub static TARGET_SETTINGS: &[TargetSetting] = &{:?};", settings.0)?;
    writeln!(tables, "pub static OPS: [Op; {}] = {ops:?};", ops.len())?;
    writeln!(tables, "pub static RULE_SETS: &[&str] = &{rule_sets:?};")?;
    writeln!(tables, "pub static RULES: &[Rule] = &{rules:?};")?;
    let on_source = Vec::from_iter((0..rules.len()).filter(|&index| rules[index].on_source.is_some()));
    writeln!(tables, "pub static SOURCE_RULES: &[usize] = &{on_source:?};")?;
    let trie = build_trie(&rules, &ops);
    writeln!(tables, "pub static TRIE: Trie = {trie:?};")?;
    writeln!(tables, "pub static PASSES: &[Pass] = &{passes:?};")?;

    let mut timing = String::new();
    writeln!(
        timing,
        "pub static HAZARDS: &[Hazard] = &{:?};",
        load(HAZARDS, |file| load_hazards(file, &features, &ops))?
    )?;
    writeln!(
        timing,
        "pub static EVENTS: &[CountedEvent] = &{:?};",
        load(COUNTERS, |file| load_events(file, &features))?
    )?;

    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("tables.rs"), tables)?;
    fs::write(out.join("timing.rs"), timing)?;
    fs::write(out.join("names.rs"), names(&ops, &features)?)?;
    fs::write(out.join("meanings.rs"), meanings::generate(&ops)?)?;
    fs::write(out.join("rules.rs"), rules::generate(&rules, &trie, &ops)?)?;
    Ok(())
}

/// A constant for each op and feature, as in `generic::ADD`.
fn names(ops: &[Op], features: &[&str]) -> Result<String> {
    let mut code = String::new();
    for dialect in [Dialect::Generic, Dialect::Amdil, Dialect::R600, Dialect::Gcn] {
        writeln!(code, "pub mod {} {{ use crate::spec::OpCode;", dialect.name())?;
        for (index, op) in ops.iter().enumerate().filter(|(_, op)| op.dialect == dialect) {
            writeln!(code, "pub const {}: OpCode = OpCode({index});", op.mnemonic().to_uppercase().replace('.', "_"))?;
        }
        writeln!(code, "}}")?;
    }
    writeln!(code, "pub mod feature {{")?;
    for (bit, name) in features.iter().enumerate() {
        writeln!(code, "pub const {}: crate::spec::Features = {};", name.to_uppercase(), 1u128 << bit)?;
    }
    writeln!(code, "}}")?;
    Ok(code)
}
