//! The flags.

use crate::error::{Error, Result};
use crate::import::{Clang, FrontEnds, Glslang, Source};
use crate::pipeline::{Compiler, MAX_REGISTERS};
use crate::spec::TableFile;
use crate::tables::find_chip;
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use std::ffi::OsString;
use std::path::PathBuf;

/// A multi-level rewriting compiler for AMD's TeraScale and GCN GPUs.
///
/// Compiles LLVM IR (.ll), its own IR (.mlir), OpenCL C (.cl), GLSL (.vert, .frag) or SPIR-V, and prints assembly.
/// Long flags take one dash or two.
#[derive(Parser)]
#[command(name = "amdopt", version, args_conflicts_with_subcommands = true, args_override_self = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub compile: CompileOptions,
}

#[derive(Subcommand)]
pub enum Command {
    /// Compile tests in piglit's program or .shader_test format, and run them on the simulator
    Run(RunOptions),
    /// Compile shaders, and draw a rectangle with them on the simulator
    Draw(DrawOptions),
    /// Prove the built-in rules, or those in the given files
    Prove(ProveOptions),
    /// Run kernels on generated inputs after every pass, and name the first that changes a result
    Check(CheckOptions),
    /// Print a random program
    Generate {
        /// The chip, whose family decides the width of pointers
        #[arg(long, value_name = "CHIP", default_value = "cypress")]
        mcpu: String,
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Disassemble an object, ours or llc's
    Dis {
        #[arg(default_value = "-")]
        input: PathBuf,
        #[arg(short)]
        output: Option<PathBuf>,
        /// Fail unless each kernel encodes back to the same bytes
        #[arg(long)]
        reencode: bool,
        /// Read bare TeraScale code for this chip, and warn of each broken rule of groups and clauses
        #[arg(long, value_name = "CHIP")]
        raw: Option<String>,
    },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum FileType {
    Asm,
    Obj,
    /// For GCN: the linked object that a runtime loads
    Hsaco,
    Null,
}

/// What decides the code, in every command that compiles.
#[derive(Args)]
pub struct CodeOptions {
    /// The chip, in place of the one that the input names; `help` lists them
    #[arg(long, value_name = "CHIP")]
    pub mcpu: Option<String>,
    /// The optimization level
    #[arg(short = 'O', default_value_t = 2, value_parser = clap::value_parser!(u8).range(0..=3))]
    level: u8,
    /// Run these passes, as in 'a,b{option=1}', in place of the chip's pipeline
    #[arg(long, value_name = "PASSES")]
    pub pipeline: Option<String>,
    /// Lower to amdil and then select, in place of doing both in one e-graph
    #[arg(long)]
    level_by_level: bool,
    /// How many matches of optional rules each op may pay for, in place of what the level gives
    #[arg(long, value_name = "N")]
    fuel: Option<u32>,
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
    #[arg(long, value_name = "PROGRAM")]
    glslang: Option<PathBuf>,
    /// The clang for OpenCL C; -cl-* flags pass through to it
    #[arg(long, value_name = "PROGRAM", help_heading = "OpenCL C")]
    clang: Option<PathBuf>,
    /// The folder with libclc's bitcode
    #[arg(long, value_name = "FOLDER", help_heading = "OpenCL C")]
    libclc: Option<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "MACRO", help_heading = "OpenCL C")]
    defines: Vec<String>,
    /// Look for headers in a folder
    #[arg(short = 'I', value_name = "FOLDER", help_heading = "OpenCL C")]
    includes: Vec<String>,
    /// Pass a flag to clang, after our own
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true, help_heading = "OpenCL C")]
    clang_arg: Vec<String>,
    #[arg(long = "cl", hide = true)]
    cl_flags: Vec<String>,
}

#[derive(Args)]
pub struct CompileOptions {
    /// The input; `-` is standard input. Several need --out-dir
    #[arg(default_value = "-", value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Write each result to this folder, named after its input
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["output", "reflect", "dump_egraph"])]
    pub out_dir: Option<PathBuf>,
    /// Write to this file, not to standard output
    #[arg(short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// What to write [default: asm, or IR with --pipeline]
    #[arg(long, value_enum)]
    pub filetype: Option<FileType>,
    /// Write a shader's inputs, outputs, uniforms, samplers and register values as JSON
    #[arg(long, value_name = "FILE")]
    pub reflect: Option<PathBuf>,
    /// List the passes and pipelines
    #[arg(long)]
    pub list_passes: bool,
    /// Print the IR after each pass, on standard error
    #[arg(long)]
    pub print_after_all: bool,
    /// Print each op's source location
    #[arg(long)]
    pub mlir_print_debuginfo: bool,
    /// Verify the IR after each pass, and run the checkers of allocation and bundling
    #[arg(long)]
    pub verify_each: bool,
    /// Print the time of each pass, on standard error
    #[arg(long)]
    pub time_passes: bool,
    /// Print the rules that led to each op or, given a rule, why it did or did not apply
    #[arg(long, value_name = "RULE", num_args = 0..=1, require_equals = true)]
    pub explain: Option<Option<String>>,
    /// Count how often each rule fired, and was extracted
    #[arg(long)]
    pub rule_stats: bool,
    /// Draw the e-graphs for Graphviz, with the extracted nodes marked
    #[arg(long, value_name = "FILE")]
    pub dump_egraph: Option<PathBuf>,
    #[command(flatten)]
    pub code: CodeOptions,
}

#[derive(Args)]
pub struct RunOptions {
    #[arg(required = true)]
    pub tests: Vec<PathBuf>,
    /// Run this object, in place of compiling each test's program
    #[arg(long, value_name = "FILE", conflicts_with_all = ["interpret", "pipeline"])]
    pub object: Option<PathBuf>,
    /// Tolerate neither llc's known faults nor an access just past the end of a buffer
    #[arg(long)]
    pub strict: bool,
    /// Run the IR on the interpreter: as it is read, or after --pipeline
    #[arg(long)]
    pub interpret: bool,
    /// Print the ALU groups or instructions that were executed, the fetches, and an estimate of cycles
    #[arg(long)]
    pub stats: bool,
    /// Move the results of approximate instructions within their assumed bounds
    #[arg(long, value_name = "SEED", num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    pub perturb: Option<u64>,
    #[command(flatten)]
    pub code: CodeOptions,
}

#[derive(Args)]
pub struct DrawOptions {
    /// A fragment shader, with or without a vertex shader
    #[arg(required = true, num_args = 1..=2, value_name = "SHADER")]
    pub shaders: Vec<PathBuf>,
    /// The PNG to write
    #[arg(short, value_name = "FILE")]
    pub output: PathBuf,
    #[arg(long, value_name = "WxH", default_value = "256x256")]
    pub size: String,
    /// Set a uniform; a matrix goes by columns, and an array by elements
    #[arg(long, value_name = "NAME=V[,V...]")]
    pub uniform: Vec<String>,
    /// Bind a PNG to a sampler; the faces of a cube, and slices or layers, are squares below each other
    #[arg(long, value_name = "NAME=FILE")]
    pub texture: Vec<String>,
    /// Give an input one value, or one for each corner: lower left, lower right, upper left, upper right
    #[arg(long, value_name = "NAME=V[,V...]")]
    pub attribute: Vec<String>,
    /// How textures are filtered, within and between their levels
    #[arg(long, value_enum, ignore_case = true, default_value = "linear")]
    pub filter: Filtering,
    #[command(flatten)]
    pub code: CodeOptions,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Filtering {
    Nearest,
    Linear,
}

#[derive(Args)]
pub struct CheckOptions {
    #[arg(required_unless_present = "random")]
    pub files: Vec<PathBuf>,
    /// Check this many random programs too
    #[arg(long, value_name = "COUNT")]
    pub random: Option<u32>,
    /// Chooses the inputs, and the first random program
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
    /// Go pass by pass only if the simulator differs at the end
    #[arg(long)]
    pub quick: bool,
    /// Simulate this object of the program, from any compiler, in place of our own
    #[arg(long, value_name = "FILE", conflicts_with_all = ["random", "pipeline", "reduce"])]
    pub object: Option<PathBuf>,
    /// Print the ALU groups or instructions that were executed, the fetches, and an estimate of cycles
    #[arg(long)]
    pub stats: bool,
    /// Shrink each failing program, and print it
    #[arg(long)]
    pub reduce: bool,
    #[command(flatten)]
    pub code: CodeOptions,
}

#[derive(Args)]
pub struct ProveOptions {
    #[arg(value_name = "RULES.ron")]
    pub files: Vec<PathBuf>,
    /// Prove only the rules with these names
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub only: Vec<String>,
    /// The solver, which must take z3's flags
    #[arg(long, value_name = "PROGRAM", default_value = "z3")]
    pub solver: PathBuf,
    /// The time that the solver gets for each query
    #[arg(long, value_name = "SECONDS", default_value_t = 8, value_parser = clap::value_parser!(u32).range(1..))]
    pub timeout: u32,
    /// Try all 2^32 inputs where the solver cannot finish; this takes up to hours for a rule
    #[arg(long)]
    pub exhaustive: bool,
    /// Where verdicts are kept [default: amdopt/proofs in the user's cache folder]
    #[arg(long, value_name = "FOLDER")]
    pub cache: Option<PathBuf>,
    /// Neither use nor keep verdicts
    #[arg(long)]
    pub no_cache: bool,
    /// Test the prover: judge this many rules with a mistake made in each
    #[arg(long, value_name = "COUNT", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(..=100_000))]
    pub mutants: Option<usize>,
    /// Chooses the mutants
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
}

impl Arguments {
    /// Takes `-mcpu=x` for `--mcpu=x`, as LLVM's tools do.
    pub fn from_environment() -> Result<Arguments, clap::Error> {
        let is_long = |name: &str| {
            let command = Arguments::command();
            let flags = command.get_subcommands().chain([&command]).flat_map(clap::Command::get_arguments);
            matches!(name, "help" | "version") || flags.filter_map(clap::Arg::get_long).any(|long| long == name)
        };
        let normalize = |argument: OsString| match argument.to_str().and_then(|text| text.strip_prefix('-')) {
            Some(flag) if let Some(rest) = flag.trim_start_matches('-').strip_prefix("cl-") => {
                format!("--cl={rest}").into()
            }
            Some(flag) if flag.len() > 2 && !flag.starts_with('-') && flag.split('=').next().is_some_and(is_long) => {
                format!("--{flag}").into()
            }
            _ => argument,
        };
        Arguments::try_parse_from(std::env::args_os().map(normalize))
    }
}

impl CodeOptions {
    pub fn compiler(&self) -> Result<Compiler> {
        let chip = self.mcpu.as_deref().map(find_chip).transpose().map_err(Error::new)?;
        let mut compiler = Compiler {
            chip,
            level: self.level,
            fuel: self.fuel,
            max_registers: self.max_registers,
            by_level: self.level_by_level,
            ..Compiler::default()
        };
        for path in &self.rules {
            let Source { path, text, .. } = Source::read(path)?;
            compiler.rules = compiler.rules.add(TableFile { path: &path, text: &text })?;
        }
        for name in &self.disable_rule {
            compiler.rules = compiler.rules.without(name)?;
        }
        for path in &self.passes {
            let Source { path, text, .. } = Source::read(path)?;
            compiler.add_passes(TableFile { path: &path, text: &text })?;
        }
        Ok(compiler)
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
            options: options.collect(),
        };
        let glslang = Glslang::default();
        FrontEnds { clang, glslang: Glslang { program: self.glslang.clone().unwrap_or(glslang.program), ..glslang } }
    }
}
