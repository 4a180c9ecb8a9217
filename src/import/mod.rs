//! Reads any kind of input into a module.

mod bitcode;
mod clang;
mod glsl;
mod llvm;
mod spirv;
mod upstream_mlir;

pub use clang::{Clang, ENABLE_DOUBLES, LINE_TABLES, with_doubles_if_needed};
pub use glsl::Glslang;
pub use spirv::Choices;
pub use upstream_mlir::MlirTools;

use crate::error::{FileId, Loc, Result};
use crate::ir::{Module, ShaderStage};
use crate::spec::Chip;
use crate::syntax;
use bumpalo::Bump;
use spirv::Reading;
use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    OpenCl,
    Llvm,
    Mlir,
    /// In the dialects of MLIR itself, and not in ours.
    UpstreamMlir,
    /// Without a stage it is a compute shader.
    Glsl(Option<ShaderStage>),
    SpirV,
}

/// The outside programs that turn source code into what we read.
#[derive(Clone, Default)]
pub struct FrontEnds {
    pub clang: Clang,
    pub glslang: Glslang,
    pub mlir: MlirTools,
    pub choices: Choices,
    /// Where LLVM IR says what source it comes from, locations are in that and not in the IR's text.
    pub follows_debug_lines: bool,
}

impl FrontEnds {
    /// Takes OpenCL C through clang and MLIR's own dialects through its tools, and leaves the rest as it is.
    pub fn prepare<'s>(&self, source: &'s Source, chip: Option<&Chip>) -> Result<Cow<'s, Source>> {
        let text = match (source.language(), chip) {
            (Language::OpenCl, Some(chip)) => self.clang.compile(source, chip)?,
            (Language::OpenCl, None) => return Loc::of_file(&source.path).fail("OpenCL C needs a chip: pass --mcpu"),
            (Language::UpstreamMlir, _) => self.mlir.translate(source, chip)?,
            _ => return Ok(Cow::Borrowed(source)),
        };
        Ok(Cow::Owned(Source { is_derived: true, ..Source::new(&source.path, text) }))
    }
}

/// A text, and the path that messages call it by.
#[derive(Clone)]
pub struct Source {
    pub path: String,
    pub text: String,
    /// The bytes of SPIR-V, which has no text.
    pub binary: Option<Vec<u8>>,
    /// The text is LLVM IR that has been made from the file, and that the user has never seen.
    pub is_derived: bool,
}

const STDIN: &str = "<stdin>";
const MLIR_STARTS: [&str; 7] = ["module", "generic.", "\"", "#", "llvm.", "gpu.", "func."];
const MAX_FILE_BYTES: u64 = 256 << 20;

/// The bytes of a file, or of standard input for `-`, and the name to report them under.
pub fn read_bytes(path: &Path) -> Result<(String, Vec<u8>)> {
    let (mut bytes, is_stdin) = (Vec::new(), path == Path::new("-"));
    let name = if is_stdin { STDIN.to_owned() } else { path.display().to_string() };
    let outcome = match is_stdin {
        true => std::io::stdin().take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes),
        false => std::fs::File::open(path).and_then(|file| {
            bytes.reserve(file.metadata()?.len().min(MAX_FILE_BYTES) as usize + 1);
            file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)
        }),
    };
    if outcome.map_err(|error| Loc::of_file(&name).error(format!("cannot read it: {error}")))? as u64 > MAX_FILE_BYTES {
        return Loc::of_file(&name).fail(format!("a file has at most {} MiB", MAX_FILE_BYTES >> 20));
    }
    Ok((name, bytes))
}

/// Lines end in a line feed, however they were saved.
pub fn text_of(bytes: &[u8]) -> String {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into_owned() }
}

impl Source {
    pub fn read(path: &Path) -> Result<Source> {
        read_bytes(path).and_then(|(path, bytes)| Source::from_bytes(path, bytes))
    }

    pub fn from_bytes(path: String, bytes: Vec<u8>) -> Result<Source> {
        if bytes.starts_with(bitcode::MAGIC) {
            return Source::from_bitcode(&path, &bytes);
        }
        if bytes.starts_with(&spirv::MAGIC) {
            return Ok(Source { binary: Some(bytes), ..Source::new(path, "") });
        }
        let is_plain =
            |text: &String| !text.starts_with('\u{feff}') && memchr::memchr(b'\r', text.as_bytes()).is_none();
        let text = match String::from_utf8(bytes) {
            Ok(text) if is_plain(&text) => text,
            Ok(text) => text_of(text.as_bytes()),
            Err(error) => text_of(error.as_bytes()),
        };
        Ok(Source::new(path, text))
    }

    pub fn from_bitcode(path: &str, bytes: &[u8]) -> Result<Source> {
        let text = bitcode::to_text(bytes).map_err(|reason| Loc::of_file(path).error(reason))?;
        Ok(Source { is_derived: true, ..Source::new(path, text) })
    }

    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Source {
        Source { path: path.into(), text: text.into(), binary: None, is_derived: false }
    }

    pub fn has_debug_lines(&self) -> bool {
        memchr::memmem::find(self.text.as_bytes(), b"!DILocation(").is_some()
    }

    fn bytes(&self) -> &[u8] {
        self.binary.as_deref().unwrap_or(self.text.as_bytes())
    }

    /// By the file's extension or, as for standard input, by how its first line of code starts.
    pub fn language(&self) -> Language {
        let extension = Path::new(&self.path).extension().map(|extension| extension.to_ascii_lowercase());
        let is_code = |line: &&str| !line.is_empty() && !line.starts_with("//");
        let first = || self.text.lines().map(str::trim).find(is_code).unwrap_or("module");
        let mlir = || if upstream_mlir::is_upstream(&self.text) { Language::UpstreamMlir } else { Language::Mlir };
        match extension.as_ref().and_then(|extension| extension.to_str()) {
            _ if self.is_derived => Language::Llvm,
            _ if self.binary.is_some() => Language::SpirV,
            Some("spv") => Language::SpirV,
            _ if let Some(stage) = glsl_stage(Path::new(&self.path)) => Language::Glsl(stage),
            Some("cl" | "program_test" | "inc") => Language::OpenCl,
            Some("ll") => Language::Llvm,
            Some("mlir") => mlir(),
            _ if MLIR_STARTS.iter().any(|start| first().starts_with(start)) => mlir(),
            _ => Language::Llvm,
        }
    }
}

/// By the extension, or by the one before `.glsl`.
fn glsl_stage(path: &Path) -> Option<Option<ShaderStage>> {
    match path.extension()?.to_ascii_lowercase().to_str()? {
        "vert" | "vs" | "vsh" | "vp" | "glslv" => Some(Some(ShaderStage::Vertex)),
        "frag" | "fs" | "fsh" | "fp" | "ps" | "psh" | "glslf" => Some(Some(ShaderStage::Fragment)),
        "comp" | "csh" => Some(None),
        "glsl" => glsl_stage(&path.with_extension("")),
        _ => None,
    }
}

/// OpenCL C needs `chip`. LLVM IR without a triple is laid out for it.
pub fn read<'a>(arena: &'a Bump, source: &Source, chip: Option<&Chip>, front_ends: &FrontEnds) -> Result<Module<'a>> {
    let _span = tracing::info_span!("pass", name = "read").entered();
    let file = FileId::new(&source.path);
    match source.language() {
        Language::SpirV => spirv::read(
            arena,
            source.bytes(),
            &Reading { file, chip, choices: &front_ends.choices, stage: None, glsl: None },
        ),
        Language::Glsl(stage) => read_glsl(arena, source, stage, chip, front_ends),
        Language::Mlir => syntax::parse(arena, &source.text, file),
        Language::Llvm => {
            let follows = source.is_derived || front_ends.follows_debug_lines && source.has_debug_lines();
            let locations = if follows { llvm::Locations::Debug } else { llvm::Locations::InText };
            llvm::read(arena, &source.text, file, chip, locations)
        }
        Language::OpenCl | Language::UpstreamMlir => read(arena, &*front_ends.prepare(source, chip)?, chip, front_ends),
    }
}

pub fn read_glsl<'a>(
    arena: &'a Bump,
    source: &Source,
    stage: Option<ShaderStage>,
    chip: Option<&Chip>,
    front_ends: &FrontEnds,
) -> Result<Module<'a>> {
    let choices = &front_ends.choices;
    let (words, origin) = front_ends.glslang.compile(source, stage, &choices.entries)?;
    spirv::read(arena, &words, &Reading { file: origin.files[0], chip, choices, stage: None, glsl: Some(&origin) })
}

/// A module for each stage, since SPIR-V may have both.
pub fn read_stages<'a>(
    arena: &'a Bump,
    source: &Source,
    chip: Option<&Chip>,
    front_ends: &FrontEnds,
) -> Result<Vec<Module<'a>>> {
    if source.language() != Language::SpirV {
        return Ok(vec![read(arena, source, chip, front_ends)?]);
    }
    let reading =
        Reading { file: FileId::new(&source.path), chip, choices: &front_ends.choices, stage: None, glsl: None };
    let stages = spirv::stages(source.bytes(), &reading)?;
    stages
        .into_iter()
        .map(|stage| spirv::read(arena, source.bytes(), &Reading { stage: Some(stage), ..reading }))
        .collect()
}
