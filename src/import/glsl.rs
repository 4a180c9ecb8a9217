//! Compiles GLSL to SPIR-V, with glslang. That starts at version 3.30, so older source is first put in its words.

use super::Source;
use crate::error::{Error, FileId, Loc, Result};
use crate::ir::ShaderStage;
use hashbrown::{HashMap, HashSet};
use regex_lite::{Captures, Regex};
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

/// What is put before a name that 3.30 reserves. The reader of SPIR-V takes it off again.
pub(super) const ESCAPE: &str = "amdopt_";
const LEGACY: &str = include_str!("glsl_legacy.txt");
const OLDEST_VERSION: u32 = 330;
/// Words that are the user's before a version, unless they start a declaration.
const LATER_KEYWORDS: [(u32, &str); 3] = [
    (120, "centroid invariant mat2x2 mat2x3 mat2x4 mat3x2 mat3x3 mat3x4 mat4x2 mat4x3 mat4x4"),
    (130, "active common filter flat noperspective partition smooth superp uint uvec2 uvec3 uvec4"),
    (130, "highp lowp mediump precision"),
];
/// Words that are the user's unless they are called.
const LATER_CALLS: &str = "layout texture textureProj textureLod textureProjLod textureGrad textureProjGrad";
/// Extensions that 3.30 includes, and glslang refuses under it.
const ABSORBED: &str = "ARB_draw_buffers|ARB_draw_instanced|ARB_shader_texture_lod|EXT_texture_array|OES_standard_derivatives|OES_texture_3D";

/// The SPIR-V of each text so far, since tests share most of their stages.
type Compiled = HashMap<(bool, String), Vec<u8>>;

#[derive(Clone)]
pub struct Glslang {
    pub program: PathBuf,
    /// For source without `#version`.
    pub default_version: u32,
    pub compiled: Arc<Mutex<Compiled>>,
}

impl Default for Glslang {
    fn default() -> Self {
        Glslang { program: "glslangValidator".into(), default_version: 110, compiled: Arc::default() }
    }
}

impl Glslang {
    pub(super) fn compile(&self, source: &Source, stage: ShaderStage) -> Result<Vec<u8>> {
        let key = (stage == ShaderStage::Vertex, modernize(&source.text, stage, self.default_version));
        let compiled = || self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = compiled().get(&key) {
            return Ok(known.clone());
        }
        let unwritable = |error| Error::new(format!("cannot use a temporary file: {error}"));
        let (folder, name) =
            (tempfile::tempdir().map_err(unwritable)?, if key.0 { "shader.vert" } else { "shader.frag" });
        let (input, output) = (folder.path().join(name), folder.path().join("shader.spv"));
        std::fs::write(&input, &key.1).map_err(unwritable)?;
        let mut command = std::process::Command::new(&self.program);
        let done = command.args(["-G", "--aml", "--amb", "--quiet", "-g", "-o"]).args([&output, &input]).output().map_err(|error| {
            let program = self.program.display();
            Error::new(format!("cannot run {program}: {error}. Install it (on Debian: apt-get install glslang-tools), or name another with --glslang"))
        })?;
        if !done.status.success() {
            return Err(first_error(&String::from_utf8_lossy(&[done.stdout, done.stderr].concat()), source));
        }
        let words = std::fs::read(output).map_err(unwritable)?;
        compiled().insert(key, words.clone());
        Ok(words)
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is our own")
}

fn first_error(messages: &str, source: &Source) -> Error {
    let messages = messages.replace(ESCAPE, "");
    match pattern(r"(?m)^ERROR: (?:.*?:(\d+): +)?(?:'' : +)?(.*)").captures(&messages) {
        Some(found) => {
            let line = found.get(1).and_then(|line| line.as_str().parse().ok()).unwrap_or(0);
            Loc { file: FileId::new(&source.path), line, column: 1 }.error(found[2].trim())
        }
        None => Loc::of_file(&source.path).error(format!("glslang failed: {}", messages.trim())),
    }
}

static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"//[^\n]*|/\*(?s:.*?)\*/"));
static VERSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\s*)#[ \t]*version[ \t]+(\d+)[ \t]*(\w*)"));
static EXTENSION: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?m)^[ \t]*#[ \t]*extension[ \t]+GL_({ABSORBED})\b.*")));
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\w+"));

/// Each line keeps its number.
fn modernize(text: &str, stage: ShaderStage, default_version: u32) -> String {
    let text =
        COMMENT.replace_all(text, |comment: &Captures| format!(" {}", "\n".repeat(comment[0].matches('\n').count())));
    let declared = VERSION.captures(&text);
    let version = declared.as_ref().and_then(|found| found[2].parse().ok()).unwrap_or(default_version);
    let is_embedded = version == 100 || declared.is_some_and(|found| &found[3] == "es");
    let text = VERSION.replace(&text, "$1");
    let text = EXTENSION.replace_all(&text, "");
    let prelude = prelude(&text, stage);
    let legacy = HashSet::<&str>::from_iter(legacy_lines(stage).map(|(name, _)| name));
    let translate = |text: &str, is_users: bool| {
        let renamed = WORD.replace_all(text, |found: &Captures| {
            let (word, after) = (&found[0], text[found.get(0).map_or(0, |word| word.end())..].trim_start());
            let is_among = |words: &str| {
                is_users
                    && words.split(' ').any(|other| other == word)
                    && !after.starts_with(|c: char| c.is_alphabetic() || c == '_')
            };
            match word {
                "attribute" => "in".to_owned(),
                "varying" => if stage == ShaderStage::Vertex { "out" } else { "in" }.to_owned(),
                "__VERSION__" => version.to_string(),
                _ if legacy.contains(word)
                    || LATER_KEYWORDS.iter().any(|&(since, words)| version < since && is_among(words))
                    || is_among(LATER_CALLS) && !after.starts_with('(') =>
                {
                    format!("{ESCAPE}{word}")
                }
                "GL_ES" => format!("{ESCAPE}ES"),
                _ => word.to_owned(),
            }
        });
        renamed.into_owned()
    };
    let header = match is_embedded {
        true => format!("#version {OLDEST_VERSION}\n#define {ESCAPE}ES 1"),
        false => format!("#version {}", version.max(OLDEST_VERSION)),
    };
    // With this extension, a constant may be set by a call that glslang cannot fold.
    let header = header + "\n#extension GL_ARB_shading_language_420pack : enable";
    format!("{header}\n{}#line 1\n{}\n", translate(&prelude, false), translate(&text, true))
}

fn legacy_lines(stage: ShaderStage) -> impl DoubleEndedIterator<Item = (&'static str, &'static str)> {
    LEGACY.lines().filter_map(move |line| {
        let (name, rest) = line.split_once(' ')?;
        let (stages, declaration) = rest.trim_start().split_once(' ')?;
        ["both", stage.name()].contains(&stages).then_some((name, declaration.trim_start()))
    })
}

/// The declarations of the built-in names that a shader uses, and does not declare again itself.
fn prelude(text: &str, stage: ShaderStage) -> String {
    let words = Vec::from_iter(WORD.find_iter(text).map(|word| word.as_str()));
    let is_redeclared = |name: &str| {
        words.windows(3).any(|three| {
            ["varying", "in", "out"].contains(&three[0])
                && ["vec4", "float"].contains(&three[1])
                && three[2] == name
                && name.starts_with("gl_")
        })
    };
    let (mut mentioned, mut lines) = (HashSet::<&str>::from_iter(words.iter().copied()), Vec::new());
    for (name, declaration) in legacy_lines(stage).rev() {
        if mentioned.contains(name) && !is_redeclared(name) {
            mentioned.extend(WORD.find_iter(declaration).map(|word| word.as_str()));
            lines.push(format!("{declaration}\n"));
        }
    }
    lines.into_iter().rev().collect()
}
