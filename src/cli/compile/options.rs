//! The flags of the default command.

use crate::cli::code_options::CodeOptions;
use clap::{Args, ValueEnum};
use std::path::PathBuf;

const WATCHING: &str = "Watching the compiler";
const TESTING: &str = "Tests";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum FileType {
    Asm,
    Obj,
    /// For GCN: the linked object that a runtime loads
    Hsaco,
    /// For TeraScale: the program binary that Mesa's Clover loads
    Clover,
    /// For the Wii U: a vertex and a fragment shader, in the file that wut loads
    Gsh,
    Null,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum StatsFormat {
    Text,
    Json,
}

#[derive(Args, Default, PartialEq)]
pub struct CompileOptions {
    /// The input; `-` is standard input. Several need --out-dir, but for the two stages of a .gsh file
    #[arg(default_value = "-", value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Write each result to this folder, named after its input
    #[arg(long, value_name = "FOLDER", conflicts_with = "output", conflicts_with_all = FILES_FOR_ONE_MODULE)]
    pub out_dir: Option<PathBuf>,
    /// Write to this file, not to standard output
    #[arg(short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// What to write [default: asm, or IR where passes are named]
    #[arg(long, value_enum, ignore_case = true)]
    pub filetype: Option<FileType>,
    /// Write an object even if the module has no kernel and no variable to export
    #[arg(long)]
    pub allow_empty: bool,
    /// Refuse a module that uses a variable which it only declares
    #[arg(long)]
    pub no_undefined: bool,
    /// Put each instruction's bytes in a comment
    #[arg(long)]
    pub show_mc_encoding: bool,
    /// Write a shader's inputs, outputs, uniforms, samplers and register values as JSON
    #[arg(long, value_name = "FILE")]
    pub reflect: Option<PathBuf>,
    /// Match a shader's varyings with those of this other stage
    #[arg(long, value_name = "SHADER")]
    pub link_with: Option<PathBuf>,
    /// Skip the passes up to and including this one
    #[arg(long, value_name = "PASS")]
    pub start_after: Option<String>,
    /// Stop after this pass, and print the IR
    #[arg(long, value_name = "PASS")]
    pub stop_after: Option<String>,
    /// List the passes and pipelines
    #[arg(long)]
    pub list_passes: bool,
    /// List the dialects
    #[arg(long)]
    pub show_dialects: bool,
    #[command(flatten)]
    pub code: CodeOptions,

    /// Write one page with the source, what each pass does, the rules, the assembly, its loops and the times
    #[arg(long, value_name = "FILE.html", help_heading = WATCHING)]
    pub report: Option<PathBuf>,
    /// Print each kernel's registers, size, occupancy and scratch memory, on standard error
    #[arg(long, value_name = "FORMAT", value_enum, ignore_case = true, help_heading = WATCHING)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "text")]
    pub stats: Option<StatsFormat>,
    /// Write the same to a file, as JSON
    #[arg(long, value_name = "FILE", help_heading = WATCHING)]
    pub stats_file: Option<PathBuf>,
    /// Print the IR before these passes, on standard error
    #[arg(long, visible_alias = "print-before", value_name = "PASS", value_delimiter = ',', help_heading = WATCHING)]
    pub mlir_print_ir_before: Vec<String>,
    /// Print the IR after these passes
    #[arg(long, visible_alias = "print-after", value_name = "PASS", value_delimiter = ',', help_heading = WATCHING)]
    pub mlir_print_ir_after: Vec<String>,
    /// Print the IR before each pass
    #[arg(long, visible_alias = "print-before-all", help_heading = WATCHING)]
    pub mlir_print_ir_before_all: bool,
    /// Print the IR after each pass
    #[arg(long, visible_alias = "print-after-all", help_heading = WATCHING)]
    pub mlir_print_ir_after_all: bool,
    /// Print the IR after a pass only if that has changed it: after any, unless some are named
    #[arg(long, visible_alias = "print-changed", help_heading = WATCHING)]
    pub mlir_print_ir_after_change: bool,
    /// Print how many ops of each name each pass has added and removed, on standard error
    #[arg(long, help_heading = WATCHING)]
    pub mlir_pass_statistics: bool,
    /// Print IR in the generic form, which any MLIR tool reads
    #[arg(long, help_heading = WATCHING)]
    pub mlir_print_op_generic: bool,
    /// Print IR with each op's source location
    #[arg(long, help_heading = WATCHING)]
    pub mlir_print_debuginfo: bool,
    /// Print the time of each pass, on standard error
    #[arg(long, visible_alias = "time-passes", help_heading = WATCHING)]
    pub mlir_timing: bool,
    /// Print the rules that led to each op or, given a rule, why it did or did not apply
    #[arg(long, value_name = "RULE", num_args = 0..=1, require_equals = true, help_heading = WATCHING)]
    pub explain: Option<Option<String>>,
    /// Count how often each rule fired, and was extracted
    #[arg(long, help_heading = WATCHING)]
    pub rule_stats: bool,
    /// Draw the e-graphs for Graphviz, with the extracted nodes marked
    #[arg(long, value_name = "FILE", help_heading = WATCHING)]
    pub dump_egraph: Option<PathBuf>,

    /// Verify the IR after each pass, and run the checkers of allocation and bundling
    #[arg(long, visible_alias = "verify-machineinstrs", help_heading = TESTING)]
    pub verify_each: bool,
    /// Take each part of the input between lines of `// -----` on its own
    #[arg(long, conflicts_with_all = FILES_FOR_ONE_MODULE, help_heading = TESTING)]
    pub split_input_file: bool,
    /// Succeed if the errors and warnings are those that the input's `expected-error` comments name
    #[arg(long, help_heading = TESTING)]
    pub verify_diagnostics: bool,
}

const FILES_FOR_ONE_MODULE: [&str; 4] = ["reflect", "dump_egraph", "report", "stats_file"];

impl CompileOptions {
    pub fn dumps_ir(&self) -> bool {
        self.mlir_print_ir_before_all || self.dumps_after_all() || self.dumped_passes().next().is_some()
    }

    pub fn dumps_after_all(&self) -> bool {
        self.mlir_print_ir_after_all || self.mlir_print_ir_after_change && self.mlir_print_ir_after.is_empty()
    }

    pub fn dumped_passes(&self) -> impl Iterator<Item = &String> {
        self.mlir_print_ir_before.iter().chain(&self.mlir_print_ir_after)
    }

    /// A flag that describes the object.
    pub fn needs_code(&self) -> Option<&'static str> {
        let stats = self.stats.is_some() || self.stats_file.is_some();
        let flags =
            [(self.reflect.is_some(), "--reflect"), (stats, "--stats"), (self.show_mc_encoding, "-show-mc-encoding")];
        flags.into_iter().find_map(|(is_given, flag)| is_given.then_some(flag))
    }
}
