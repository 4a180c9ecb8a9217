//! The flags that decide the code, in every command that compiles.

use super::output;
use crate::abi::shader::UniformMode;
use crate::error::{Error, Result};
use crate::import::{Choices, Clang, FrontEnds, Glslang, MlirTools, Source};
use crate::ir::{CodeObjectVersion, Module};
use crate::pipeline::{Compiler, MAX_REGISTERS, add_rule_files};
use crate::r600::Driver;
use crate::spec::{Dialect, Invocation, List, TableFile, TargetSetting, unknown};
use crate::tables::{find_chip, find_setting};
use clap::Args;
use std::path::PathBuf;

const USUAL_LEVEL: u8 = 2;

#[derive(Args, Default, PartialEq)]
pub struct CodeOptions {
    /// The chip or target id, in place of the one that the input names; `help` lists the chips
    #[arg(long, value_name = "CHIP")]
    pub mcpu: Option<String>,
    /// Turn the chip's xnack or sramecc on or off, as in +sramecc,-xnack
    #[arg(long, value_name = "FEATURES", value_delimiter = ',', allow_hyphen_values = true, action = clap::ArgAction::Append)]
    mattr: Vec<String>,
    /// For a module that names none: 4, 5 or 6 [default: 5]
    #[arg(long, value_name = "N", value_parser = parse_version)]
    amdhsa_code_object_version: Option<CodeObjectVersion>,
    /// As with llc, code for a GPU is independent of its position whichever is named
    #[arg(long, value_name = "MODEL", ignore_case = true, value_parser = ["static", "pic", "dynamic-no-pic"])]
    relocation_model: Option<String>,
    /// The family that the chip must be of: r600 or amdgcn
    #[arg(long, value_name = "ARCH", value_parser = parse_architecture)]
    march: Option<Dialect>,
    /// The same, as a triple: r600-- or amdgcn-amd-amdhsa
    #[arg(long, value_name = "TRIPLE", value_parser = parse_triple)]
    mtriple: Option<Dialect>,
    /// The optimization level
    #[arg(short = 'O', default_value_t = USUAL_LEVEL, value_parser = clap::value_parser!(u8).range(0..=3))]
    pub level: u8,
    /// Write DWARF line tables: of the source that the input's debug information names, or else of the input itself
    #[arg(short = 'g')]
    pub line_tables: bool,
    /// Run these passes in place of the chip's pipeline: 'a,b{option=1}' or 'builtin.module(a,b)'
    #[arg(long, visible_alias = "pass-pipeline", value_name = "PASSES", group = "passes_to_run")]
    pipeline: Option<String>,
    /// What the flag of a pass stands for
    #[arg(long = "pass", hide = true, group = "passes_to_run")]
    pass_flags: Vec<String>,
    /// Lower to amdil and then select, in place of doing both in one e-graph
    #[arg(long)]
    level_by_level: bool,
    /// How many matches of optional rules each op may pay for, in place of what the level gives
    #[arg(long, value_name = "N")]
    fuel: Option<u32>,
    /// How deep exploring rules apply to each other's results, in place of the pass's 2
    #[arg(long, value_name = "N")]
    depth: Option<u32>,
    /// Spill rather than use more registers than this; on GCN, of each kind, down to 8 VGPRs and 20 SGPRs
    #[arg(long, value_name = "N", default_value_t = MAX_REGISTERS, value_parser = clap::value_parser!(u32).range(4..=MAX_REGISTERS.into()))]
    max_registers: u32,
    /// Work on this many files, or kernels of one large file, at once [default: as many as there are cores]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub jobs: Option<u16>,
    /// Add the rules of a file, or replace those with the same names
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
    /// Turn a rule off
    #[arg(long, value_name = "NAME")]
    disable_rule: Vec<String>,
    /// Add the passes and pipelines of a file
    #[arg(long, value_name = "FILE")]
    passes: Vec<PathBuf>,

    /// The glslangValidator for GLSL
    #[arg(long, value_name = "PROGRAM", help_heading = "Shaders")]
    glslang: Option<PathBuf>,
    /// The function to start in; give one for each stage
    #[arg(long, value_name = "NAME", help_heading = "Shaders")]
    entry: Vec<String>,
    /// Set a specialization constant, by its name or its id
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_constant, help_heading = "Shaders")]
    spec_constant: Vec<(String, String)>,
    /// In a compute shader, read 0 outside a buffer and write nothing there, and clamp other indices
    #[arg(long, help_heading = "Shaders")]
    bounds_checks: bool,
    /// Whose GLSL it is [default: vulkan if the source has a word that only Vulkan has]
    #[arg(long, value_name = "API", ignore_case = true, value_parser = ["opengl", "vulkan"], help_heading = "Shaders")]
    target_env: Option<String>,
    /// Where uniforms are, before Evergreen [default: blocks, or in a .gsh file registers if they fit]
    #[arg(long, value_name = "MODE", ignore_case = true, value_parser = ["blocks", "registers"], help_heading = "Shaders")]
    uniform_mode: Option<String>,
    /// The mlir-opt for a file in MLIR's llvm and rocdl dialects
    #[arg(long, value_name = "PROGRAM", help_heading = "Upstream MLIR")]
    mlir_opt: Option<PathBuf>,
    /// The mlir-translate for the same
    #[arg(long, value_name = "PROGRAM", help_heading = "Upstream MLIR")]
    mlir_translate: Option<PathBuf>,
    /// The clang for OpenCL C; -cl-* flags pass through to it
    #[arg(long, value_name = "PROGRAM", help_heading = "OpenCL C")]
    clang: Option<PathBuf>,
    /// The folder with libclc's bitcode
    #[arg(long, value_name = "FOLDER", help_heading = "OpenCL C")]
    libclc: Option<PathBuf>,
    /// For GCN: link ROCm's device libraries from this folder, in place of libclc
    #[arg(long, value_name = "FOLDER", conflicts_with = "libclc", help_heading = "OpenCL C")]
    rocm_device_lib_path: Option<PathBuf>,
    /// Define a macro, for GLSL too
    #[arg(short = 'D', value_name = "MACRO", help_heading = "OpenCL C")]
    defines: Vec<String>,
    /// Look for headers in a folder, for GLSL too
    #[arg(short = 'I', value_name = "FOLDER", help_heading = "OpenCL C")]
    includes: Vec<String>,
    /// Pass a flag to clang, after our own
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true, help_heading = "OpenCL C")]
    clang_arg: Vec<String>,
    #[arg(long = "cl", hide = true)]
    cl_flags: Vec<String>,
}

impl CodeOptions {
    /// With no flag given.
    pub fn usual() -> CodeOptions {
        CodeOptions { level: USUAL_LEVEL, max_registers: MAX_REGISTERS, ..CodeOptions::default() }
    }

    pub fn compiler(&self) -> Result<Compiler> {
        let chip = self.mcpu.as_deref().map(find_chip).transpose().map_err(Error::new)?;
        let mode = |name: &String| {
            if name.eq_ignore_ascii_case("blocks") { UniformMode::Blocks } else { UniformMode::Registers }
        };
        let mut compiler = Compiler {
            driver: Driver { uniform_mode: self.uniform_mode.as_ref().map(mode), ..Driver::default() },
            chip,
            settings: self.settings()?,
            code_object_version: self.amdhsa_code_object_version,
            family: self.march.or(self.mtriple),
            level: self.level,
            fuel: self.fuel,
            depth: self.depth,
            max_registers: self.max_registers,
            by_level: self.level_by_level,
            has_lines: self.line_tables,
            ..Compiler::default()
        };
        if self.march.zip(self.mtriple).is_some_and(|(march, mtriple)| march != mtriple) {
            return Err(Error::new("--march and --mtriple name different families"));
        }
        chip.map(|_| compiler.chip_for(&Module::default())).transpose()?;
        compiler.rules = add_rule_files(compiler.rules, &self.rules)?;
        for name in &self.disable_rule {
            compiler.rules = compiler.rules.without(name)?;
        }
        if !self.rules.is_empty() {
            super::prove::warn_of_false_rules(&compiler.rules);
        }
        for path in &self.passes {
            let Source { path, text, .. } = Source::read(path)?;
            compiler.add_passes(TableFile { path: &path, text: &text })?;
        }
        Ok(compiler)
    }

    /// For a command that runs the code: every checker is on, and a fault names its source line.
    pub fn for_simulator(&self) -> Result<(Compiler, FrontEnds)> {
        let compiler = Compiler { verifies: true, has_lines: true, ..self.compiler()? };
        Ok((compiler, FrontEnds { follows_debug_lines: true, ..self.front_ends() }))
    }

    /// As with llc, the last word on a feature stands.
    fn settings(&self) -> Result<Vec<(TargetSetting, bool)>> {
        let mut settings: Vec<(TargetSetting, bool)> = Vec::new();
        for word in self.mattr.iter().map(|word| word.trim().to_lowercase()).filter(|word| !word.is_empty()) {
            let (name, is_on) = (word.trim_start_matches(['+', '-']), !word.starts_with('-'));
            match (find_setting(name), name, is_on) {
                (Some(setting), ..) => {
                    settings.retain(|(other, _)| other.name != setting.name);
                    settings.push((setting, is_on));
                }
                (_, "wavefrontsize64", true) | (_, "wavefrontsize32", false) => {}
                (_, "wavefrontsize64" | "wavefrontsize32", _) => {
                    return Err(Error::new(format!("--mattr={word}: a wave of GCN has 64 lanes")));
                }
                _ => output::note(&format!(
                    "amdopt: warning: --mattr={word} has no effect: the chip decides all but xnack and sramecc"
                )),
            }
        }
        Ok(settings)
    }

    /// The files that flags name for reading.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.rules.iter().chain(&self.passes)
    }

    /// The passes to run in place of the chip's pipeline.
    pub fn pipeline(&self, compiler: &Compiler) -> Result<Option<List<Invocation>>> {
        let flags = (!self.pass_flags.is_empty()).then(|| self.pass_flags.join(","));
        self.pipeline.as_ref().or(flags.as_ref()).map(|text| compiler.parse_pipeline(text)).transpose()
    }

    pub fn front_ends(&self) -> FrontEnds {
        let prefixed = [("-D", &self.defines), ("-I", &self.includes), ("-cl-", &self.cl_flags), ("", &self.clang_arg)];
        let options = prefixed
            .into_iter()
            .flat_map(|(prefix, values)| values.iter().map(move |value| format!("{prefix}{value}")));
        let Clang { program, libclc, .. } = Clang::default();
        let clang = Clang {
            program: self.clang.clone().unwrap_or(program),
            libclc: self.libclc.clone().unwrap_or(libclc),
            device_libraries: self.rocm_device_lib_path.clone(),
            version: self.amdhsa_code_object_version.unwrap_or_default(),
            options: options.collect(),
        };
        let usual = Glslang::default();
        let glslang = Glslang {
            program: self.glslang.clone().unwrap_or(usual.program),
            defines: self.defines.clone(),
            include_folders: self.includes.iter().map(PathBuf::from).collect(),
            is_for_vulkan: self.target_env.as_ref().map(|name| name.eq_ignore_ascii_case("vulkan")),
            ..usual
        };
        let MlirTools { opt, translate } = MlirTools::default();
        FrontEnds {
            clang,
            glslang,
            mlir: MlirTools {
                opt: self.mlir_opt.clone().unwrap_or(opt),
                translate: self.mlir_translate.clone().unwrap_or(translate),
            },
            follows_debug_lines: self.line_tables,
            choices: Choices {
                entries: self.entry.clone(),
                constants: self.spec_constant.clone(),
                checks_bounds: self.bounds_checks,
            },
        }
    }
}

fn parse_constant(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("it takes NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

fn parse_version(number: &str) -> Result<CodeObjectVersion, String> {
    CodeObjectVersion::new(number.trim().parse().map_err(|_| "it is 4, 5 or 6")?)
}

fn parse_architecture(name: &str) -> Result<Dialect, String> {
    match name.to_lowercase().as_str() {
        "r600" => Ok(Dialect::R600),
        "amdgcn" => Ok(Dialect::Gcn),
        _ => Err(unknown("architecture", name, ["r600", "amdgcn"]) + " (there are r600 and amdgcn)"),
    }
}

fn parse_triple(triple: &str) -> Result<Dialect, String> {
    let parts = Vec::from_iter(triple.split('-'));
    match (parse_architecture(parts[0])?, parts.get(2).unwrap_or(&"").to_lowercase().as_str()) {
        (Dialect::Gcn, system) if !["", "unknown", "amdhsa"].contains(&system) => {
            Err(format!("code for GCN follows the ABI of amdhsa, not that of {system}"))
        }
        (family, _) => Ok(family),
    }
}
