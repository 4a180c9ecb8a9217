//! The text of the IR, in MLIR's style, and the scanner that the LLVM reader shares.

mod parse;
mod print;
mod scanner;

pub use parse::parse;
pub use print::{PrintOptions, Printed, print, print_with_places, quoted, symbol};
pub use scanner::Scanner;

/// What a line of a linear function is written as.
const ASSEMBLY: &str = "gcn.asm";
