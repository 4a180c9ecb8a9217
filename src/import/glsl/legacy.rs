//! glslang starts at version 3.30 for SPIR-V, so older source is first put in its words.

use super::{ESCAPE, pattern};
use crate::ir::ShaderStage;
use hashbrown::HashSet;
use regex_lite::{Captures, Regex};
use std::sync::LazyLock;

const LEGACY: &str = include_str!("legacy.txt");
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
const ABSORBED: &str = "ARB_draw_buffers|ARB_draw_instanced|ARB_shader_texture_lod|EXT_texture_array|OES_standard_derivatives|OES_texture_3D|EXT_frag_depth|EXT_draw_buffers|EXT_shader_texture_lod|EXT_shadow_samplers|EXT_gpu_shader4|ARB_texture_rectangle|ARB_uniform_buffer_object|ARB_explicit_attrib_location|ARB_fragment_coord_conventions";

static VERSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\s*)#[ \t]*version[ \t]+(\d+)[ \t]*(\w*)"));
static EXTENSION: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?m)^[ \t]*#[ \t]*extension[ \t]+GL_({ABSORBED})\b.*")));
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\w+"));

/// The `#version` line, with the blank lines before it, and the rest.
pub fn split_version(text: &str) -> (&str, &str) {
    text.split_at(VERSION.find(text).map_or(0, |found| found.end()))
}

/// Compute shaders were an extension before 4.30, and nothing of the earlier versions is lost in 4.50.
pub fn compute_header(version_line: &str) -> String {
    let is_kept = |found: Captures| &found[3] == "es" || found[2].parse().is_ok_and(|version: u32| version >= 450);
    let line =
        if VERSION.captures(version_line).is_some_and(is_kept) { version_line.trim_start() } else { "#version 450" };
    format!("{line}\n#extension GL_EXT_shader_atomic_float : enable\n#extension GL_EXT_shader_atomic_float2 : enable")
}

/// `text` has no comments. What comes before it goes on lines of its own.
pub fn modernize(version_line: &str, text: &str, stage: ShaderStage, default_version: u32) -> (String, String) {
    let declared = VERSION.captures(version_line);
    let version = declared.as_ref().and_then(|found| found[2].parse().ok()).unwrap_or(default_version);
    let is_embedded = version == 100 || declared.is_some_and(|found| &found[3] == "es");
    let text = EXTENSION.replace_all(text, "");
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
        true => format!("#version {}\n#define {ESCAPE}ES 1", if version > 300 { 450 } else { OLDEST_VERSION }),
        false => format!("#version {}", version.max(OLDEST_VERSION)),
    };
    // With the first extension a constant may be set by a call that glslang cannot fold, and with the second a binding by a sum.
    let extensions = "#extension GL_ARB_shading_language_420pack : enable\n#extension GL_ARB_enhanced_layouts : enable";
    (format!("{header}\n{extensions}\n{}", translate(&prelude, false)), translate(&text, true))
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
