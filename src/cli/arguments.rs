//! The commands, and the flags of all but the default one.

use super::code_options::CodeOptions;
use super::compile::CompileOptions;
use crate::sim::Conditions;
use clap::{Args, Parser, Subcommand, ValueEnum};
use std::ffi::OsString;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  amdopt -mcpu=cypress kernel.ll                            Print the assembly
  amdopt -mcpu=gfx900 -filetype=hsaco -o k.hsaco kernel.cl  Make what an HSA runtime loads
  amdopt -mcpu=rv770 --reflect=a.json -filetype=obj -o a.o a.frag
                                                            Compile a shader for a driver
  amdopt --structurize --inline kernel.ll                   Run two passes, and print the IR
  amdopt -mcpu=cayman --report=kernel.html kernel.ll        See each pass, rule and bundle
  amdopt run -mcpu=cypress test.cl                          Run a test on the simulator
  amdopt exec --simulate=gfx906 -- ./hip-program            Run a program with no GPU
  amdopt prove my-rules.ron                                 Prove rules with z3";

/// A multi-level rewriting compiler for AMD's TeraScale and GCN GPUs.
///
/// Compiles LLVM IR (.ll), its own IR (.mlir), OpenCL C (.cl), GLSL (.vert, .frag) or SPIR-V, and prints assembly.
/// Long flags take one dash or two.
#[derive(Parser)]
#[command(name = "amdopt", version, args_conflicts_with_subcommands = true, args_override_self = true)]
#[command(after_help = EXAMPLES)]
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
    /// Run a HIP or OpenCL program with amdopt as the runtime's code generator, on a card or on the simulator
    Exec(ExecOptions),
    /// Print the flags with which `clang++ -x hip` uses amdopt as its device back end
    ClangFlags,
    /// Compile shaders, and draw a rectangle with them on the simulator
    Draw(DrawOptions),
    /// Prove the built-in rules, or those in the given files
    Prove(ProveOptions),
    /// Run kernels on generated inputs after every pass, and name the first that changes a result
    Check(CheckOptions),
    /// Find rules that would make the code of these kernels cheaper, prove them, and print them
    Suggest(SuggestOptions),
    /// Print a random program
    Generate {
        /// The chip, whose family decides the width of pointers
        #[arg(long, value_name = "CHIP", default_value = "cypress")]
        mcpu: String,
        /// Chooses the program
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Assemble code for GCN or TeraScale into an object
    As {
        /// The assembly; `-` is standard input
        #[arg(default_value = "-")]
        input: PathBuf,
        /// The object to write; `-` is standard output
        #[arg(short, value_name = "FILE")]
        output: PathBuf,
        /// The chip, in place of the one that the input names
        #[arg(long, value_name = "CHIP")]
        mcpu: Option<String>,
    },
    /// Disassemble an object, ours or llc's
    Dis {
        /// The object; `-` is standard input
        #[arg(default_value = "-")]
        input: PathBuf,
        /// Write to this file, not to standard output
        #[arg(short, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Put each instruction's bytes in a comment
        #[arg(long)]
        show_mc_encoding: bool,
        /// Fail unless each kernel encodes back to the same bytes
        #[arg(long)]
        reencode: bool,
        /// Read bare TeraScale code for this chip, and warn of each broken rule of groups and clauses
        #[arg(long, value_name = "CHIP")]
        raw: Option<String>,
    },
    /// Print the completions for a shell
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
    /// Print the man page of amdopt, or of one of its commands
    Man { command: Option<String> },
}

#[derive(Args)]
pub struct RunOptions {
    /// Kernels with a header of cases, or .shader_test files
    #[arg(required = true)]
    pub tests: Vec<PathBuf>,
    /// Run this object, in place of compiling each test's program
    #[arg(long, value_name = "FILE", conflicts_with_all = ["interpret", "passes_to_run"])]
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
    /// Write each buffer, as the kernel leaves it, to FOLDER/TEST.CASE.ARGUMENT.bin; both numbers count from 0
    #[arg(long, value_name = "FOLDER")]
    pub write_buffers: Option<PathBuf>,
    /// Move the results of approximate instructions within their assumed bounds
    #[arg(long, value_name = "SEED", num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    pub perturb: Option<u64>,
    /// Let work-groups overlap, with caches that go stale, in the order that this number picks; 0 runs them in turn
    #[arg(long, default_value_t = 0, default_value_if("seeds", clap::builder::ArgPredicate::IsPresent, "1"))]
    pub seed: u64,
    /// Run each case under this many seeds, from --seed or from 1
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..))]
    pub seeds: Option<u32>,
    /// Fail on a data race in local or global memory, and name both accesses
    #[arg(long)]
    pub races: bool,
    /// Call it an endless loop when a work-group has run this many instructions
    #[arg(long, value_name = "N", default_value_t = Conditions::STRICT.max_steps)]
    pub max_steps: u64,
    #[command(flatten)]
    pub code: CodeOptions,
}

#[derive(Args)]
#[command(args_override_self = true)]
pub struct ExecOptions {
    /// The program and its arguments
    #[arg(required = true, last = true, value_name = "PROGRAM")]
    pub program: Vec<OsString>,
    /// Put the simulator of this chip in the GPU's place
    #[arg(long, value_name = "CHIP")]
    pub simulate: Option<String>,
    /// Tolerate neither llc's known faults nor a read just past the end of an allocation
    #[arg(long, requires = "simulate")]
    pub strict: bool,
    /// Call it an endless loop when a work-group has run this many instructions
    #[arg(long, value_name = "N", requires = "simulate", default_value_t = Conditions::STRICT.max_steps)]
    pub max_steps: u64,
    /// Let work-groups overlap, with caches that go stale, in the order that this number picks; 0 runs them in turn
    #[arg(long, requires = "simulate", default_value_t = 0)]
    pub seed: u64,
    /// Stop at a data race between waves, and name both accesses
    #[arg(long, requires = "simulate")]
    pub races: bool,
    /// Whose code generator compiles what the program builds at run time
    #[arg(long, value_enum, ignore_case = true, default_value = "amdopt")]
    pub compiler: CodeGenerator,
    /// Give a module that amdopt refuses to the runtime's compiler, with a warning
    #[arg(long)]
    pub fallback: bool,
    /// Keep the lines of the source that the program builds at run time, so that faults name them
    #[arg(short = 'g')]
    pub line_tables: bool,
    /// Save each module's IR and object in this folder
    #[arg(long, value_name = "FOLDER")]
    pub keep: Option<PathBuf>,
    /// amdopt's optimization level
    #[arg(short = 'O', default_value_t = 2, value_parser = clap::value_parser!(u8).range(0..=3))]
    pub level: u8,
    /// Add the rules of a file, or replace those with the same names
    #[arg(long, value_name = "FILE")]
    pub rules: Vec<PathBuf>,
    /// Verify the IR after each pass, and run the checkers
    #[arg(long)]
    pub verify_each: bool,
    /// libamdopt.so [default: the one beside amdopt, or in ../lib]
    #[arg(long, value_name = "FILE")]
    pub library: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum CodeGenerator {
    Amdopt,
    /// Leave the compiler alone, as a control
    Runtime,
}

#[derive(Args)]
pub struct DrawOptions {
    /// A fragment shader, with or without a vertex shader: as source, SPIR-V, IR or .gsh files
    #[arg(required = true, num_args = 1..=2, value_name = "SHADER")]
    pub shaders: Vec<PathBuf>,
    /// The PNG to write
    #[arg(short, value_name = "FILE")]
    pub output: PathBuf,
    /// The picture's width and height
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
    /// The same for one sampler
    #[arg(long, value_name = "NAME=FILTER")]
    pub sampler: Vec<String>,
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
    /// Kernels, in any language that amdopt compiles
    #[arg(required_unless_present_any = ["random", "rules"])]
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
    #[arg(long, value_name = "FILE", conflicts_with_all = ["random", "passes_to_run", "reduce"])]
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
pub struct SuggestOptions {
    /// Kernels, in any language that amdopt compiles
    #[arg(required = true)]
    pub files: Vec<PathBuf>,
    /// How many of the commonest expressions to search
    #[arg(long, value_name = "COUNT", default_value_t = 400)]
    pub expressions: usize,
    /// The solver, which must take z3's flags
    #[arg(long, value_name = "PROGRAM", default_value = "z3")]
    pub solver: PathBuf,
    #[command(flatten)]
    pub code: CodeOptions,
}

#[derive(Args)]
pub struct ProveOptions {
    /// Rule files [default: the built-in rules]
    #[arg(value_name = "RULES.ron")]
    pub files: Vec<PathBuf>,
    /// Prove only the rules with these names
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub only: Vec<String>,
    /// The solver, which must take z3's flags
    #[arg(long, value_name = "PROGRAM", default_value = "z3")]
    pub solver: PathBuf,
    /// The work that the solver gets for each query; it is counted in steps, as many as take about this long
    #[arg(long, value_name = "SECONDS", default_value_t = 8, value_parser = clap::value_parser!(u32).range(1..))]
    pub timeout: u32,
    /// Try all 2^32 inputs where the solver cannot finish; this is slow
    #[arg(long)]
    pub exhaustive: bool,
    /// Exit with 0 although a rule of the files is only tested, or approximate
    #[arg(long)]
    pub accept_tested: bool,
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
