//! Compiles OpenCL C to LLVM IR, with clang and libclc.

use super::Source;
use crate::error::{Error, FileId, Loc, Result};
use crate::ir::CodeObjectVersion;
use crate::spec::Chip;
use crate::tables::feature;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

const INSTALL: &str = "on Debian: apt-get install clang-22 libclc-22";

const HSA_PRELUDE: &str = include_str!("hsa_prelude.h");
const DOUBLES_PRELUDE: &str = include_str!("doubles_prelude.h");
const COPIES_PRELUDE: &str = include_str!("copies_prelude.h");
/// libclc's name for the library, and the one that it had until version 20.
const HSA_LIBRARIES: [&str; 2] = ["amdgcn-amd-amdhsa.bc", "amdgcn--amdhsa.bc"];
/// libclc has no functions of doubles for TeraScale. Those for this chip use nothing that only GCN has.
const DOUBLE_LIBRARY: &str = "tahiti-amdgcn--.bc";
/// clang takes TeraScale to have no doubles.
pub const ENABLE_DOUBLES: &str = "-cl-ext=+cl_khr_fp64";
pub const LINE_TABLES: &str = "-gline-tables-only";

/// Doubles are on where the source asks for them or needs them. Always having them would turn each `0.5` of a kernel that
/// has only floats into one.
pub fn with_doubles_if_needed<T, E>(chip: &Chip, source: &str, compile: impl Fn(bool) -> Result<T, E>) -> Result<T, E> {
    match chip.has(feature::FP64) && !chip.is_gcn() {
        true if source.contains("cl_khr_fp64") => compile(true),
        true => compile(false).or_else(|_| compile(true)),
        false => compile(false),
    }
}

#[derive(Clone)]
pub struct Clang {
    pub program: PathBuf,
    /// The folder that holds libclc's `CHIP-r600--.bc` and `amdgcn-amd-amdhsa.bc`.
    pub libclc: PathBuf,
    /// ROCm's, which GCN then takes in place of libclc.
    pub device_libraries: Option<PathBuf>,
    pub version: CodeObjectVersion,
    pub options: Vec<String>,
}

impl Default for Clang {
    fn default() -> Self {
        let (device_libraries, version, options) = Default::default();
        Clang { program: "clang-22".into(), libclc: "/usr/lib/clc".into(), device_libraries, version, options }
    }
}

impl Clang {
    /// Before 18, libclc says that it is for version 4, and then links with nothing else. clang 14 knows no later one.
    fn version(&self) -> CodeObjectVersion {
        let major = || {
            let output = Command::new(&self.program).arg("-dumpversion").output().ok()?;
            String::from_utf8_lossy(&output.stdout).split('.').next()?.parse::<u32>().ok()
        };
        let first_free = if self.device_libraries.is_some() { 15 } else { 18 };
        let is_old = self.program != Clang::default().program && major().is_some_and(|major| major < first_free);
        if is_old { CodeObjectVersion::V4 } else { self.version }
    }

    fn run(&self, chip: &Chip, arguments: impl FnOnce(&mut Command) -> &mut Command) -> Result<Output> {
        let mut command = Command::new(&self.program);
        // A runtime defines the version; clang does not.
        command.args(["-x", "cl", "-cl-std=CL1.2", "-D__OPENCL_VERSION__=120", "-w"]);
        match chip.is_gcn() {
            true => command
                .arg("--target=amdgcn-amd-amdhsa")
                .arg(format!("-mcode-object-version={}", self.version() as u32)),
            false => command.arg("--target=r600--"),
        };
        arguments(command.arg(format!("-mcpu={}", chip.name))).output().map_err(|error| {
            let program = self.program.display();
            Error::new(format!("cannot run {program}: {error}. Install it ({INSTALL}), or name another with --clang"))
        })
    }

    /// The OpenCL extensions that clang offers for a chip.
    pub fn extensions(&self, chip: &Chip) -> Result<Vec<String>> {
        let output = self.run(chip, |command| {
            command
                .args(["-nogpulib", "-dM", "-E", "-"])
                .args(chip.has(feature::FP64).then_some(["-Xclang", ENABLE_DOUBLES]).into_iter().flatten())
        })?;
        let macros = String::from_utf8_lossy(&output.stdout);
        Ok(macros.split_whitespace().filter(|word| word.starts_with("cl_")).map(str::to_owned).collect())
    }

    /// The flags that link the built-in functions, and what must precede the source for those.
    fn library(&self, chip: &Chip) -> Result<(Vec<OsString>, String)> {
        let missing = |file: &Path, advice: &str| Err(Error::new(format!("{} is missing. {advice}", file.display())));
        let (library, prelude) = match (&self.device_libraries, chip.is_gcn()) {
            (Some(_), false) => {
                return Err(Error::new(format!("ROCm's device libraries are for GCN, not for {}", chip.name)));
            }
            (Some(folder), _) if !folder.join("ocml.bc").exists() => {
                return missing(&folder.join("ocml.bc"), "Name the folder amdgcn/bitcode of ROCm's device libraries");
            }
            (Some(folder), _) => {
                let flag = OsString::from_iter(["--rocm-device-lib-path=".as_ref(), folder.as_os_str()]);
                return Ok((vec![flag], String::new()));
            }
            (_, true) => {
                let name = HSA_LIBRARIES.into_iter().find(|name| self.libclc.join(name).exists());
                let prelude = format!("#define __VERSION {}\n{HSA_PRELUDE}", self.version() as u32);
                (name.unwrap_or(HSA_LIBRARIES[0]).to_owned(), prelude)
            }
            // libclc starts at Evergreen.
            _ => {
                (format!("{}-r600--.bc", if chip.has(feature::DX10_ONLY) { "cedar" } else { chip.name }), String::new())
            }
        };
        let library = self.libclc.join(library);
        if !library.exists() {
            return missing(&library, &format!("Install libclc ({INSTALL}), or pass --libclc"));
        }
        let flags = ["-nogpulib", "-Xclang", "-mlink-builtin-bitcode", "-Xclang"].map(OsString::from);
        Ok((flags.into_iter().chain([library.into()]).collect(), prelude + COPIES_PRELUDE))
    }

    pub(super) fn compile(&self, source: &Source, chip: &Chip) -> Result<String> {
        with_doubles_if_needed(chip, &source.text, |adds_doubles| self.compile_with(source, chip, adds_doubles))
    }

    fn compile_with(&self, source: &Source, chip: &Chip, adds_doubles: bool) -> Result<String> {
        let (mut library, mut prelude) = self.library(chip)?;
        if adds_doubles {
            prelude += DOUBLES_PRELUDE;
            library.extend(
                ["-Xclang", ENABLE_DOUBLES, "-Xclang", "-mlink-builtin-bitcode", "-Xclang"].map(OsString::from),
            );
            library.push(self.libclc.join(DOUBLE_LIBRARY).into());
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
            command.args(["-O2", LINE_TABLES, "-fdebug-compilation-dir=.", "-emit-llvm", "-S", "-o", "-"]);
            command.args(library).args(&self.options).arg("-I").arg(folder).arg(copy.path())
        })?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            false => Err(first_error("clang", &String::from_utf8_lossy(&output.stderr), source)),
        }
    }
}

/// A tool's first `file:line:column: error: message`, as one of ours.
pub(super) fn first_error(tool: &str, messages: &str, source: &Source) -> Error {
    let located = messages.lines().find_map(|line| {
        let (place, message) = line.split_once(": error: ").or_else(|| line.split_once(": fatal error: "))?;
        let mut parts = place.rsplitn(3, ':');
        let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        Some(Loc { file: FileId::new(parts.next()?), line, column }.error(message))
    });
    located.unwrap_or_else(|| Loc::of_file(&source.path).error(format!("{tool} failed: {}", messages.trim())))
}
