//! The sections of piglit's `.shader_test` files.

use super::commands::{Context, Stop};
use super::picture::MAX_SIDE;
use super::{Program, Stage, compute};
use crate::abi::shader::UNIFORM_BUFFER_BYTES;
use crate::error::{FileId, Loc, Result};
use crate::harness::{Backend, Outcome, TestRunner};
use crate::import::{self, FrontEnds, Glslang, Source};
use crate::ir::ShaderStage;
use bumpalo::Bump;

/// What OpenGL does for a stage without a shader, as far as the tests need it.
const FIXED_VERTEX: &str = "#version 110\nvoid main() { gl_Position = ftransform(); gl_FrontColor = gl_Color; gl_TexCoord[0] = gl_MultiTexCoord0; }";
const FIXED_FRAGMENT: &str = "#version 110\nvoid main() { gl_FragColor = gl_Color; }";
const PASSTHROUGH: &str = "#version 110\nattribute vec4 piglit_vertex; void main() { gl_Position = piglit_vertex; }";
const EXTENSIONS: [&str; 10] = [
    "ARB_texture_gather",
    "ARB_shading_language_packing",
    "ARB_shading_language_420pack",
    "ARB_texture_cube_map_array",
    "ARB_texture_rectangle",
    "EXT_texture_array",
    "ARB_shader_texture_lod",
    "ARB_fragment_coord_conventions",
    "ARB_explicit_attrib_location",
    "ARB_shader_bit_encoding",
];

const COMPUTE_EXTENSIONS: [&str; 13] = [
    "ARB_compute_shader",
    "ARB_shader_atomic_counters",
    "ARB_shader_atomic_counter_ops",
    "ARB_shader_storage_buffer_object",
    "ARB_gpu_shader5",
    "ARB_gpu_shader_fp64",
    "ARB_gpu_shader_int64",
    "ARB_shader_ballot",
    "ARB_shader_group_vote",
    "ARB_arrays_of_arrays",
    "NV_shader_atomic_int64",
    "NV_shader_atomic_float",
    "INTEL_shader_atomic_float_minmax",
];

struct Section<'t> {
    name: String,
    /// With their numbers.
    lines: Vec<(u32, &'t str)>,
}

impl Section<'_> {
    /// The words of each line that is not empty. Brackets and commas only separate them.
    fn commands(&self) -> impl Iterator<Item = (u32, Vec<&str>)> {
        let lines = self.lines.iter().flat_map(|&(number, line)| {
            let commands = line.split('#').next().unwrap_or_default().split(';');
            commands.map(move |command| {
                (
                    number,
                    Vec::from_iter(
                        command.split(|c: char| c.is_whitespace() || "(),".contains(c)).filter(|word| !word.is_empty()),
                    ),
                )
            })
        });
        lines.filter(|(_, words)| !words.is_empty())
    }

    /// Each line keeps its number.
    fn text(&self) -> String {
        let before = self.lines.first().map_or(0, |(number, _)| number - 1);
        "\n".repeat(before as usize) + &Vec::from_iter(self.lines.iter().map(|(_, line)| *line)).join("\n")
    }
}

fn sections(text: &str) -> Vec<Section<'_>> {
    let mut sections: Vec<Section> = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        match line
            .strip_prefix('[')
            .and_then(|rest| rest.trim_end().strip_suffix(']'))
            .filter(|name| name.starts_with(char::is_alphabetic))
        {
            Some(name) => sections.push(Section { name: name.to_lowercase(), lines: Vec::new() }),
            None => sections.last_mut().into_iter().for_each(|section| section.lines.push((number, line))),
        }
    }
    sections
}

struct Requirements {
    version: u32,
    size: [u32; 2],
}

/// Fails with the requirement that we lack.
fn requirements(section: Option<&Section>, is_compute: bool) -> Result<Requirements, String> {
    let mut found = Requirements { version: 110, size: [250; 2] };
    for (_, words) in section.into_iter().flat_map(Section::commands) {
        let hundredths = |text: &str| text.parse().ok().map(|number: f32| (number * 100.0).round() as u32);
        match words[..] {
            ["GLSL" | "GL", ..] | ["SPIRV", "YES"] if is_compute => {}
            [name] if is_compute && COMPUTE_EXTENSIONS.contains(&name.trim_start_matches("GL_")) => {}
            ["GLSL", ">=" | "==", version] if let Some(version @ ..=330) = hundredths(version) => {
                found.version = version
            }
            ["GL", ">=", version] | ["GL", "COMPAT" | "CORE", ">=", version]
                if hundredths(version).is_some_and(|version| version <= 330) => {}
            ["SIZE", width, height]
                if let (Ok(width @ 1..=MAX_SIDE), Ok(height @ 1..=MAX_SIDE)) = (width.parse(), height.parse()) =>
            {
                found.size = [width, height]
            }
            ["rlimit", _] | ["depthbuffer"] => {}
            ["/*", ..] => break,
            ["GL_MAX_FRAGMENT_UNIFORM_COMPONENTS" | "GL_MAX_VERTEX_UNIFORM_COMPONENTS", ">=", count]
                if count.parse().is_ok_and(|count: u32| count <= UNIFORM_BUFFER_BYTES / 16) => {}
            [name] if EXTENSIONS.contains(&name.trim_start_matches("GL_")) => {}
            _ => return Err(words.join(" ")),
        }
    }
    Ok(found)
}

/// An error is one in the test or its shaders.
pub fn run_shader_test(source: &Source, runner: &TestRunner) -> Result<Outcome> {
    if !matches!(runner.backend, Backend::Simulator) {
        return Loc::of_file(&source.path).fail("a shader test takes neither --object nor --interpret");
    }
    let sections = sections(&source.text);
    let find = |name: &str| sections.iter().find(|section| section.name == name);
    if sections.is_empty() {
        return Loc::of_file(&source.path).fail("there is no section, such as [fragment shader] or [test]");
    }
    let commands = || find("test").into_iter().flat_map(Section::commands);
    let requirements = match requirements(find("require"), find("compute shader").is_some()) {
        Ok(requirements) => requirements,
        Err(lacking) => return Ok(Outcome::Skip(format!("needs {lacking}"))),
    };
    let known = [
        "require",
        "test",
        "vertex shader",
        "vertex shader passthrough",
        "fragment shader",
        "vertex data",
        "compute shader",
        "compute shader spirv",
        "vertex shader ir",
        "fragment shader ir",
    ];
    for (index, Section { name, .. }) in sections.iter().enumerate() {
        if !known.contains(&name.as_str()) {
            return Ok(Outcome::Skip(format!("needs the section [{name}]")));
        }
        if name != "compute shader" && sections[..index].iter().any(|earlier| earlier.name == *name) {
            return Ok(Outcome::Skip(format!("needs a linker for its second [{name}]")));
        }
    }
    if commands().any(|(_, words)| words == ["link", "error"]) {
        return Ok(Outcome::Skip("needs the command 'link error'".to_owned()));
    }
    let glslang = Glslang { default_version: requirements.version, ..runner.front_ends.glslang.clone() };
    let (arena, front_ends) = (Bump::new(), FrontEnds { glslang, ..runner.front_ends.clone() });
    if find("compute shader").is_some() {
        if sections.iter().any(|other| other.name.starts_with("vertex") || other.name.starts_with("fragment")) {
            return Ok(Outcome::Skip("needs a compute shader beside other stages".to_owned()));
        }
        let front_ends = FrontEnds {
            glslang: Glslang {
                is_for_vulkan: front_ends.glslang.is_for_vulkan.or(Some(false)),
                ..front_ends.glslang.clone()
            },
            ..front_ends.clone()
        };
        // Its parts are read as one, under the first one's version.
        let mut text = Vec::new();
        for &(number, line) in sections.iter().filter(|own| own.name == "compute shader").flat_map(|own| &own.lines) {
            let is_repeated =
                line.starts_with("#version") && text.iter().any(|other: &&str| other.starts_with("#version"));
            text.resize(number as usize - 1, "");
            text.push(if is_repeated { "" } else { line });
        }
        let module = import::read_glsl(
            &arena,
            &Source::new(&source.path, text.join("\n")),
            None,
            runner.compiler.chip,
            &front_ends,
        )?;
        let mut context = compute::Context::new(module, runner.compiler, runner.pipeline, runner.conditions)?;
        return Ok(run_commands(commands(), |words| context.run(words)));
    }
    let build = |stage: ShaderStage, fixed: &str| {
        let module = match (find(&format!("{} shader ir", stage.name())), find(&format!("{} shader", stage.name()))) {
            (Some(section), _) => crate::syntax::parse(&arena, &section.text(), FileId::new(&source.path)),
            (_, section) => import::read_glsl(
                &arena,
                &Source::new(&source.path, section.map_or(fixed.to_owned(), Section::text)),
                Some(stage),
                runner.compiler.chip,
                &front_ends,
            ),
        };
        Stage::build(module?, runner.compiler, runner.pipeline)
    };
    let fixed_vertex = find("vertex shader passthrough").map_or(FIXED_VERTEX, |_| PASSTHROUGH);
    // A test that is all IR runs without glslang.
    let has_vertex = find("fragment shader ir").is_none()
        || sections.iter().any(|section| section.name.starts_with("vertex shader"));
    let vertex = has_vertex.then(|| build(ShaderStage::Vertex, fixed_vertex)).transpose()?;
    let program = Program::link(vertex, build(ShaderStage::Fragment, FIXED_FRAGMENT)?)?;
    let vertex_data =
        Vec::from_iter(find("vertex data").into_iter().flat_map(Section::commands).map(|(_, words)| words));
    let mut context = Context::new(program, requirements.size, vertex_data, runner.conditions);
    Ok(run_commands(commands(), |words| context.run(words)))
}

fn run_commands<'t>(
    commands: impl Iterator<Item = (u32, Vec<&'t str>)>,
    mut run: impl FnMut(&[&str]) -> Result<(), Stop>,
) -> Outcome {
    for (line, words) in commands {
        match run(&words) {
            Ok(()) => {}
            Err(Stop::Lacks) => return Outcome::Skip(format!("needs the command '{}'", words.join(" "))),
            Err(Stop::Fails(reason)) => return Outcome::Fail(format!("line {line}: {reason}")),
        }
    }
    Outcome::Pass(Default::default())
}
