//! Takes MLIR's own `llvm` and `rocdl` dialects to LLVM IR, with its tools.

use super::clang::first_error;
use super::{STDIN, Source};
use crate::error::{Error, FileId, Loc, Result};
use crate::spec::Chip;
use crate::syntax::{Scanner, quoted};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

const INSTALL: &str = "on Debian: apt-get install mlir-22-tools";
/// What `convert-gpu-to-rocdl` leaves of `gpu` is the module around the kernels.
const TRANSLATED: [&str; 4] = ["llvm.", "rocdl.", "builtin.module", "gpu.module"];
const LOWERING: &str = "amdopt reads its own dialects, and of MLIR's only llvm and rocdl. Put the kernels in a gpu.module, and run \
    mlir-opt --lower-affine --convert-scf-to-cf --convert-gpu-to-rocdl=chipset=CHIP --reconcile-unrealized-casts";

#[derive(Clone)]
pub struct MlirTools {
    pub opt: PathBuf,
    pub translate: PathBuf,
}

impl Default for MlirTools {
    fn default() -> Self {
        MlirTools { opt: "mlir-opt-22".into(), translate: "mlir-translate-22".into() }
    }
}

/// The name of the op that starts a text, and its offset.
fn first_op(text: &str) -> Option<(&str, usize)> {
    let code = text.trim_start();
    let op = if code.starts_with('%') { code.split_once('=')?.1.trim_start() } else { code };
    let name = op.trim_start_matches('"').split(|c: char| !c.is_ascii_alphanumeric() && !"_.".contains(c)).next()?;
    let is_op = name.starts_with(char::is_alphabetic) && name.contains('.');
    // An attribute looks the same, up to what follows it.
    let is_attribute = op.split_once(name)?.1.trim_start_matches(['"', ' ']).starts_with(['=', ',', '}']);
    (is_op && !is_attribute).then_some((name, text.len() - op.len()))
}

/// Those that start a line, each with its line and column.
fn ops(text: &str) -> impl Iterator<Item = (&str, u32, u32)> {
    text.lines()
        .zip(1..)
        .filter_map(|(text, line)| first_op(text).map(|(name, offset)| (name, line, offset as u32 + 1)))
}

/// By the first thing in the module.
pub fn is_upstream(text: &str) -> bool {
    let parts = text.lines().filter(|line| !line.trim_start().starts_with("//")).flat_map(|line| line.split('{'));
    let first = parts.filter_map(|part| first_op(part)?.0.split_once('.')).find(|&name| name != ("builtin", "module"));
    first.is_some_and(|(dialect, op)| {
        dialect == "llvm" || dialect != "generic" && ["func", "module", "global"].contains(&op)
    })
}

impl MlirTools {
    pub(super) fn translate(&self, source: &Source, chip: Option<&Chip>) -> Result<String> {
        let file = FileId::new(&source.path);
        let is_foreign = |(name, ..): &(&str, _, _)| !TRANSLATED.iter().any(|start| name.starts_with(start));
        if let Some((name, line, column)) = ops(&source.text).find(is_foreign) {
            let advice = LOWERING.replace("CHIP", chip.map_or("gfx900", |chip| chip.name));
            return Loc { file, line, column }.fail(format!("'{name}' is not lowered yet: {advice}"));
        }
        // This pass keeps the file's lines in the LLVM IR.
        let with_lines = "ensure-debug-info-scope-on-llvm-func";
        let opt = |passes: &str| {
            let flags = [format!("--pass-pipeline=builtin.module({passes})"), "--mlir-print-debuginfo".to_owned()];
            run(&self.opt, "--mlir-opt", &flags, &source.text, source)
        };
        let text = match (ops(&source.text).filter(|op| op.0 == "gpu.module").count(), chip) {
            (0, _) => {
                run(&self.translate, "--mlir-translate", &["--mlir-to-llvmir".to_owned()], &opt(with_lines)?, source)?
            }
            (1, Some(chip)) => {
                let attach = format!("rocdl-attach-target{{chip={}}},", chip.name);
                let attach = if source.text.contains("#rocdl.target") { "" } else { &attach };
                let binary = opt(&format!("{with_lines},{attach}gpu-module-to-binary{{format=llvm}}"))?;
                let missing = || Loc::of_file(&source.path).error("mlir-opt has made no bitcode of this gpu.module");
                let bitcode =
                    Scanner::new(binary.split_once("offload = ").ok_or_else(missing)?.1, file, b'/').string()?;
                Source::from_bitcode(&source.path, &bitcode)?.text
            }
            (1, None) => return Loc::of_file(&source.path).fail("a gpu.module needs a chip: pass --mcpu"),
            _ => return Loc::of_file(&source.path).fail("an object has one gpu.module: put each in a file of its own"),
        };
        let file_named = |path: &str| format!("!DIFile(filename: {}", quoted(path.as_bytes()));
        Ok(text.replace(&file_named(STDIN), &file_named(&source.path)))
    }
}

fn run(program: &Path, flag: &str, arguments: &[String], input: &str, source: &Source) -> Result<String> {
    let name = program.display().to_string();
    let output = tempfile::tempfile().and_then(|mut copy| {
        copy.write_all(input.as_bytes()).and_then(|()| copy.rewind())?;
        Command::new(program).args(arguments).stdin(copy).output()
    });
    let missing = |error| format!("cannot run {name}: {error}. Install it ({INSTALL}), or name another with {flag}");
    let output = output.map_err(|error| Error::new(missing(error)))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(first_error(&name, &String::from_utf8_lossy(&output.stderr).replace(STDIN, &source.path), source)),
    }
}
