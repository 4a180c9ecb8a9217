//! Reads any kind of input into a module.

mod clang;
mod llvm;

pub use clang::Clang;

use crate::error::{FileId, Loc, Result};
use crate::ir::Module;
use crate::spec::Chip;
use crate::syntax;
use bumpalo::Bump;
use std::io::Read;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    OpenCl,
    Llvm,
    Mlir,
}

/// A text, and the path that messages call it by.
#[derive(Clone)]
pub struct Source {
    pub path: String,
    pub text: String,
}

const STDIN: &str = "<stdin>";

/// The bytes of a file, or of standard input for `-`, and the name to report them under.
pub fn read_bytes(path: &Path) -> Result<(String, Vec<u8>)> {
    let mut bytes = Vec::new();
    let (name, outcome) = match path == Path::new("-") {
        true => (STDIN.to_owned(), std::io::stdin().read_to_end(&mut bytes).map(drop)),
        false => (path.display().to_string(), std::fs::read(path).map(|read| bytes = read)),
    };
    outcome.map_err(|error| Loc::of_file(&name).error(format!("cannot read it: {error}")))?;
    Ok((name, bytes))
}

/// Lines end in a line feed, however they were saved.
pub fn text_of(bytes: &[u8]) -> String {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into_owned() }
}

impl Source {
    pub fn read(path: &Path) -> Result<Source> {
        let (path, bytes) = read_bytes(path)?;
        if bytes.starts_with(b"BC\xc0\xde") {
            return Loc::of_file(&path).fail("this is LLVM bitcode; turn it into text with llvm-dis");
        }
        Ok(Source { path, text: text_of(&bytes) })
    }

    /// By the file's extension or, as for standard input, by how its first line of code starts.
    pub fn language(&self) -> Language {
        let extension = Path::new(&self.path).extension().map(|extension| extension.to_ascii_lowercase());
        let is_code = |line: &&str| !line.is_empty() && !line.starts_with("//");
        let first = self.text.lines().map(str::trim).find(is_code).unwrap_or("module");
        match extension.as_ref().and_then(|extension| extension.to_str()) {
            Some("cl" | "program_test" | "inc") => Language::OpenCl,
            Some("ll") => Language::Llvm,
            Some("mlir") => Language::Mlir,
            _ if first.starts_with("module") || first.starts_with("generic.") => Language::Mlir,
            _ => Language::Llvm,
        }
    }
}

/// OpenCL C needs `chip`. LLVM IR without a triple is laid out for it.
pub fn read<'a>(arena: &'a Bump, source: &Source, chip: Option<&Chip>, clang: &Clang) -> Result<Module<'a>> {
    let _span = tracing::info_span!("pass", name = "read").entered();
    let file = FileId::new(&source.path);
    match (source.language(), chip) {
        (Language::Mlir, _) => syntax::parse(arena, &source.text, file),
        (Language::Llvm, _) => llvm::read(arena, &source.text, file, chip, llvm::Locations::InText),
        (Language::OpenCl, Some(chip)) => {
            llvm::read(arena, &clang.compile(source, chip)?, file, Some(chip), llvm::Locations::Debug)
        }
        (Language::OpenCl, None) => Loc::of_file(&source.path).fail("OpenCL C needs a chip: pass --mcpu"),
    }
}
