//! Compiles OpenCL C to LLVM IR, with clang and libclc.

use super::Source;
use crate::error::{Error, FileId, Loc, Result};
use crate::spec::Chip;
use crate::tables::feature;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

const INSTALL: &str = "on Debian: apt-get install clang-22 libclc-22";

const HSA_PRELUDE: &str = include_str!("hsa_prelude.h");

#[derive(Clone)]
pub struct Clang {
    pub program: PathBuf,
    /// The folder that holds libclc's `CHIP-r600--.bc` and `amdgcn-amd-amdhsa.bc`.
    pub libclc: PathBuf,
    pub options: Vec<String>,
}

impl Default for Clang {
    fn default() -> Self {
        Clang { program: "clang-22".into(), libclc: "/usr/lib/clc".into(), options: Vec::new() }
    }
}

impl Clang {
    fn run(&self, chip: &Chip, arguments: impl FnOnce(&mut Command) -> &mut Command) -> Result<Output> {
        let mut command = Command::new(&self.program);
        // A runtime defines the version; clang does not.
        command.args(["-x", "cl", "-cl-std=CL1.2", "-D__OPENCL_VERSION__=120", "-w"]);
        command.args(if chip.is_gcn() {
            &["--target=amdgcn-amd-amdhsa", "-mcode-object-version=5", "-nogpulib"][..]
        } else {
            &["--target=r600--"]
        });
        arguments(command.arg(format!("-mcpu={}", chip.name))).output().map_err(|error| {
            let program = self.program.display();
            Error::new(format!("cannot run {program}: {error}. Install it ({INSTALL}), or name another with --clang"))
        })
    }

    /// The OpenCL extensions that clang offers for a chip.
    pub fn extensions(&self, chip: &Chip) -> Result<Vec<String>> {
        let output = self.run(chip, |command| command.args(["-dM", "-E", "-"]))?;
        let macros = String::from_utf8_lossy(&output.stdout);
        Ok(macros.split_whitespace().filter(|word| word.starts_with("cl_")).map(str::to_owned).collect())
    }

    pub(super) fn compile(&self, source: &Source, chip: &Chip) -> Result<String> {
        let (library, prelude) = if chip.is_gcn() {
            ("amdgcn-amd-amdhsa.bc".to_owned(), HSA_PRELUDE)
        } else {
            // libclc starts at Evergreen.
            (format!("{}-r600--.bc", if chip.has(feature::DX10_ONLY) { "cedar" } else { chip.name }), "")
        };
        let library = self.libclc.join(library);
        if !library.exists() {
            let library = library.display();
            return Err(Error::new(format!("{library} is missing. Install libclc ({INSTALL}), or pass --libclc")));
        }
        // The text may be a part of a test file, or decoded, so clang gets a copy under the original's name.
        let name: String = source.path.bytes().map(|byte| format!("\\{byte:03o}")).collect();
        let copy = tempfile::NamedTempFile::new().and_then(|mut copy| {
            write!(copy, "{prelude}#line 1 \"{name}\"\n{}", source.text)?;
            Ok(copy)
        });
        let copy = copy.map_err(|error| Error::new(format!("cannot write a temporary file: {error}")))?;
        let folder =
            Path::new(&source.path).parent().filter(|folder| folder != &Path::new("")).unwrap_or(Path::new("."));
        let output = self.run(chip, |command| {
            command.args(["-O2", "-gline-tables-only", "-fdebug-compilation-dir=.", "-emit-llvm", "-S", "-o", "-"]);
            command.args(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"]).arg(&library);
            command.args(&self.options).arg("-I").arg(folder).arg(copy.path())
        })?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            false => Err(first_error(&String::from_utf8_lossy(&output.stderr), source)),
        }
    }
}

/// clang's first `file:line:column: error: message`, as one of ours.
fn first_error(messages: &str, source: &Source) -> Error {
    let located = messages.lines().find_map(|line| {
        let (place, message) = line.split_once(": error: ").or_else(|| line.split_once(": fatal error: "))?;
        let mut parts = place.rsplitn(3, ':');
        let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        Some(Loc { file: FileId::new(parts.next()?), line, column }.error(message))
    });
    located.unwrap_or_else(|| Loc::of_file(&source.path).error(format!("clang failed: {}", messages.trim())))
}
