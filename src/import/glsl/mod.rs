//! Compiles GLSL to SPIR-V, with glslang.

mod includes;
mod legacy;

use super::Source;
use crate::error::{Error, FileId, Loc, Result};
use crate::ir::ShaderStage;
use hashbrown::{HashMap, HashSet};
use includes::{Includes, without_comments};
use regex_lite::Regex;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

/// What is put before a name that 3.30 reserves. The reader of SPIR-V takes it off again.
pub(super) const ESCAPE: &str = "amdopt_";
/// This is added to each binding that the source gives, to tell it from those that glslang makes up.
const GIVEN_BINDINGS: u32 = 32;

static BINDING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(\blayout\s*\([^;{)]*?\bbinding\s*=)((?:[^,()]|\([^()]*\))+)"));
static LOCATED: LazyLock<Regex> = LazyLock::new(|| pattern(r"\blayout\s*\([^;{)]*?\blocation\b[^;{]*"));
/// What only Vulkan's GLSL has.
static VULKAN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\blayout\s*\([^;{)]*?\b(set\s*=|push_constant\b)|\bgl_(Vertex|Instance)Index\b|\buniform\s+(\w+p\s+)?(sampler(Shadow)?|[iu]?texture([123]D|Cube)\w*)\s+\w",
    )
});

/// What only OpenGL's has: uniforms outside a block.
static OPENGL: LazyLock<Regex> = LazyLock::new(|| pattern(r"\buniform\s[^;{]*;"));
/// Vendors' names for the atomics on floats, which glslang knows under another.
static FLOAT_ATOMICS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^[ \t]*#[ \t]*extension[ \t]+GL_(NV_shader_atomic_float|INTEL_shader_atomic_float_minmax)\b.*")
});

/// The SPIR-V of each text so far, since tests share most of their stages.
type Compiled = HashMap<(&'static str, bool, String), Vec<u8>>;

#[derive(Clone)]
pub struct Glslang {
    pub program: PathBuf,
    /// For source without `#version`.
    pub default_version: u32,
    /// Each is `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    pub include_folders: Vec<PathBuf>,
    /// Unless it is given, source is for Vulkan if it has one of Vulkan's own words.
    pub is_for_vulkan: Option<bool>,
    pub compiled: Arc<Mutex<Compiled>>,
}

impl Default for Glslang {
    fn default() -> Self {
        let (defines, include_folders, is_for_vulkan, compiled) = Default::default();
        Glslang {
            program: "glslangValidator".into(),
            default_version: 110,
            defines,
            include_folders,
            is_for_vulkan,
            compiled,
        }
    }
}

/// What the reader of SPIR-V must know about the GLSL that a module has been made from.
pub struct Origin {
    /// The module calls each by its index.
    pub files: Vec<FileId>,
    /// What has been added to each binding that the source gives. A lower one is made up.
    pub binding_shift: u32,
    pub is_for_vulkan: bool,
    /// The words of the declarations that give a location.
    pub located: HashSet<String>,
}

impl Glslang {
    /// `entries` are the names that the entry point may have, besides `main`.
    pub(super) fn compile(
        &self,
        source: &Source,
        stage: Option<ShaderStage>,
        entries: &[String],
    ) -> Result<(Vec<u8>, Origin)> {
        let (text, mut includes) = (without_comments(&source.text), Includes::new(&source.path, &self.include_folders));
        let (version, rest) = legacy::split_version(&text);
        let body = includes.expand(rest, 0, 1 + version.matches('\n').count());
        let define = |text: &String| {
            let (name, value) = text.split_once('=').unwrap_or((text, "1"));
            format!("#define {name} {value}").replace(['\n', '\r', '\\'], " ") + "\n"
        };
        let body = String::from_iter(self.defines.iter().map(define)) + &with_main(body, entries);
        let is_for_vulkan =
            self.is_for_vulkan.unwrap_or_else(|| VULKAN.is_match(&body) || stage.is_none() && !OPENGL.is_match(&body));
        let located =
            LOCATED.find_iter(&body).flat_map(|found| found.as_str().split(|c: char| !c.is_alphanumeric() && c != '_'));
        let origin = Origin {
            files: includes.files.iter().map(|path| FileId::new(path)).collect(),
            binding_shift: if is_for_vulkan { 0 } else { GIVEN_BINDINGS },
            is_for_vulkan,
            located: located.map(str::to_owned).collect(),
        };
        let body = if is_for_vulkan {
            body
        } else {
            BINDING.replace_all(&body, format!("$1 {GIVEN_BINDINGS} + ($2)")).into_owned()
        };
        let (header, body) = match stage {
            None => (legacy::compute_header(version), FLOAT_ATOMICS.replace_all(&body, "").into_owned()),
            _ if is_for_vulkan => {
                (if version.is_empty() { "#version 450" } else { version.trim_start() }.to_owned(), body)
            }
            Some(stage) => legacy::modernize(version, &body, stage, self.default_version),
        };
        let text = format!("{header}\n#extension GL_GOOGLE_cpp_style_line_directive : enable\n{body}");
        let key =
            (stage.map_or("shader.comp", |stage| ["shader.vert", "shader.frag"][stage as usize]), is_for_vulkan, text);
        let compiled = || self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        let known = compiled().get(&key).cloned();
        let words = known.map_or_else(|| self.run(key.0, is_for_vulkan, &key.2, &origin), Ok)?;
        compiled().insert(key, words.clone());
        Ok((words, origin))
    }

    fn run(&self, name: &str, is_for_vulkan: bool, text: &str, origin: &Origin) -> Result<Vec<u8>> {
        let unwritable = |error| Error::new(format!("cannot use a temporary file: {error}"));
        let folder = tempfile::tempdir().map_err(unwritable)?;
        let (input, output) = (folder.path().join(name), folder.path().join("shader.spv"));
        std::fs::write(&input, text).map_err(unwritable)?;
        let mut command = std::process::Command::new(&self.program);
        // By default there is one binding for atomic counters. Limits can only be given all together.
        if text.contains("atomic_uint")
            && let Ok(usual) = std::process::Command::new(&self.program).arg("-c").output()
        {
            let limits = folder.path().join("limits.conf");
            std::fs::write(&limits, [&usual.stdout[..], b"\nMaxAtomicCounterBindings 1024\n"].concat())
                .map_err(unwritable)?;
            command.arg(limits);
        }
        command.args(match (is_for_vulkan, name.ends_with("comp")) {
            (true, false) => &["--target-env", "vulkan1.2"][..],
            (true, true) => &["--target-env", "vulkan1.3", "--amb"],
            (false, false) => &["-G", "--amb"],
            (false, true) => &["-G", "--target-env", "spirv1.3", "--amb"],
        });
        let done = command.args(["--aml", "--quiet", "-g", "-o"]).args([&output, &input]).output().map_err(|error| {
            let program = self.program.display();
            Error::new(format!("cannot run {program}: {error}. Install it (on Debian: apt-get install glslang-tools), or name another with --glslang"))
        })?;
        if !done.status.success() {
            return Err(first_error(&String::from_utf8_lossy(&[done.stdout, done.stderr].concat()), origin));
        }
        std::fs::read(output).map_err(unwritable)
    }
}

/// The first of `entries` that the text defines becomes `main`, and any `main` steps aside.
fn with_main(text: String, entries: &[String]) -> String {
    let renamed = |text: &str, from: &str, to: &str| {
        pattern(&format!(r"\b{}\b", regex_lite::escape(from))).replace_all(text, to).into_owned()
    };
    let is_defined = |name: &&String| pattern(&format!(r"\bvoid\s+{}\s*\(", regex_lite::escape(name))).is_match(&text);
    match entries.iter().find(is_defined).filter(|name| *name != "main") {
        Some(name) => renamed(&renamed(&text, "main", &format!("{ESCAPE}main")), name, "main"),
        None => text,
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is our own")
}

fn first_error(messages: &str, origin: &Origin) -> Error {
    let messages = messages.replace(ESCAPE, "");
    match pattern(r"(?m)^ERROR: (?:(.*?):(\d+): +)?(?:'' : +|'#error' : +)?(.*)").captures(&messages) {
        Some(found) => {
            let number = |index: usize| found.get(index)?.as_str().parse::<u32>().ok();
            // A line before the first `#line` is none of the user's.
            let file = number(1).and_then(|index| origin.files.get(index as usize));
            Loc { file: *file.unwrap_or(&origin.files[0]), line: file.and(number(2)).unwrap_or(0), column: 1 }
                .error(found[3].trim())
        }
        None => Loc { file: origin.files[0], line: 0, column: 0 }.error(format!("glslang failed: {}", messages.trim())),
    }
}
