//! `amdopt draw`.

use super::arguments::{DrawOptions, Filtering};
use super::{message, output};
use crate::error::{Error, Loc, Result};
use crate::harness::graphics::picture::{self, MAX_SIDE};
use crate::harness::graphics::{Frame, Mesh, Program, Stage, State};
use crate::import::{self, FrontEnds, Source, read_bytes};
use crate::ir::{GlslType, Key, Scalar, ShaderStage, Usage, Variable, parse_scalar};
use crate::object::r600::gsh;
use crate::pipeline::Compiler;
use crate::sim::texture::{Filter, Sampler};
use crate::sim::{Conditions, Vector};
use crate::spec::Invocation;
use bumpalo::Bump;
use clap::ValueEnum;
use hashbrown::HashMap;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

pub fn draw(options: DrawOptions) -> Result<ExitCode> {
    let textures = options.texture.iter().filter_map(|texture| Some(Path::new(texture.split_once('=')?.1)));
    let inputs = options.shaders.iter().chain(options.code.files()).map(|path| path.as_path()).chain(textures);
    output::check_distinct(inputs, [&options.output])?;
    let size = match options
        .size
        .to_lowercase()
        .split_once('x')
        .map(|(width, height)| (width.trim().parse(), height.trim().parse()))
    {
        Some((Ok(width @ 1..=MAX_SIDE), Ok(height @ 1..=MAX_SIDE))) => [width, height],
        _ => return Err(Error::new(format!("--size takes a width and a height from 1 to {MAX_SIDE}, as in 640x480"))),
    };
    let arena = Bump::new();
    let mut program = build(&arena, &options)?;
    for (name, values) in
        options.uniform.iter().map(|text| assignment(text, "--uniform")).collect::<Result<Vec<_>>>()?
    {
        let is_sampler = program.variables(Usage::Sampler).any(|sampler| sampler.name == name);
        if is_sampler || !program.set_uniform(name, &list(values)).map_err(Error::new)? {
            return Err(Error::new(Program::unknown("uniform", name, program.variables(Usage::Uniform))));
        }
    }
    bind_textures(&mut program, &options)?;
    let given = attributes(&program, &options)?;
    let attribute = &|vertex: u32, input: &Variable, within: u32| match given.get(input.name) {
        Some(values) => values[(4 * within + vertex) as usize % values.len()],
        None => default_attribute(&program, vertex, input).map(f32::to_bits),
    };
    let (mut frame, state) = (Frame::new(size), State { tests_depth: false, clips: 0, conditions: Conditions::STRICT });
    frame
        .draw(&program, &Mesh { triangles: Mesh::RECTANGLE.into(), position: &corner, attribute }, state)
        .map_err(Error::new)?;
    let bytes = picture::encode(&frame).map_err(|error| Error::new(error.to_string()))?;
    output::write(Some(&options.output), &bytes).map(|()| ExitCode::SUCCESS)
}

fn build<'a>(arena: &'a Bump, options: &DrawOptions) -> Result<Program<'a>> {
    let (compiler, front_ends) = options.code.for_simulator()?;
    let pipeline = options.code.pipeline(&compiler)?;
    let mut stages = Vec::new();
    for path in &options.shaders {
        stages.extend(stages_in(arena, path, &compiler, pipeline.as_deref(), &front_ends)?);
    }
    let (mut vertex, mut fragment): (Vec<_>, Vec<_>) =
        stages.into_iter().partition(|stage| stage.shader.linkage.stage == ShaderStage::Vertex);
    match (vertex.pop(), fragment.pop()) {
        (first, Some(second)) if vertex.is_empty() && fragment.is_empty() => Program::link(first, second),
        _ => Err(Error::new("drawing takes one fragment shader, and at most one vertex shader")),
    }
}

fn stages_in<'a>(
    arena: &'a Bump,
    path: &Path,
    compiler: &Compiler,
    pipeline: Option<&[Invocation]>,
    front_ends: &FrontEnds,
) -> Result<Vec<Stage<'a>>> {
    let (name, bytes) = read_bytes(path)?;
    if !bytes.starts_with(gsh::MAGIC) {
        let modules = import::read_stages(arena, &Source::from_bytes(name, bytes)?, compiler.chip, front_ends)?;
        modules.iter().flat_map(|module| &module.warnings).for_each(|warning| output::note(&message::warning(warning)));
        return modules.into_iter().map(|module| Stage::build(module, compiler, pipeline)).collect();
    }
    let stages = gsh::read(arena, &bytes).and_then(|(object, interfaces)| match compiler.chip {
        Some(chip) if chip.name != object.chip.name => {
            Err(format!("this is for {}, not for {}", object.chip.name, chip.name))
        }
        _ => object
            .kernels
            .iter()
            .zip(interfaces)
            .map(|(kernel, interface)| Stage::load(&object, kernel, interface))
            .collect(),
    });
    stages.map_err(|reason| Loc::of_file(&name).error(reason))
}

fn assignment<'t>(text: &'t str, flag: &str) -> Result<(&'t str, &'t str)> {
    let (name, value) =
        text.split_once('=').ok_or_else(|| Error::new(format!("{flag} takes NAME=VALUE, not '{text}'")))?;
    Ok((name.trim(), value))
}

fn list(values: &str) -> Vec<&str> {
    values.split([',', ' ']).filter(|value| !value.is_empty()).collect()
}

fn filters<'o>(program: &Program, options: &'o DrawOptions) -> Result<HashMap<&'o str, Filtering>> {
    let filter = |text: &'o String| {
        let (name, filter) = assignment(text, "--sampler")?;
        if program.variables(Usage::Sampler).all(|sampler| sampler.name != name) {
            return Err(Error::new(Program::unknown("sampler", name, program.variables(Usage::Sampler))));
        }
        let wrong = |_| Error::new(format!("a filter is nearest or linear, not '{filter}'"));
        Ok((name, Filtering::from_str(filter.trim(), true).map_err(wrong)?))
    };
    options.sampler.iter().map(filter).collect()
}

fn bind_textures(program: &mut Program, options: &DrawOptions) -> Result<()> {
    let filters = filters(program, options)?;
    let filter_of =
        |name: &str| match name.split('[').next().and_then(|name| filters.get(name)).unwrap_or(&options.filter) {
            Filtering::Nearest => Filter::Nearest,
            Filtering::Linear => Filter::Linear,
        };
    let mut samplers = std::collections::BTreeMap::new();
    for sampler in Vec::from_iter(program.variables(Usage::Sampler).cloned()) {
        if sampler.ty == GlslType::SamplerState {
            program.bind_sampler(sampler.name, Sampler::filtering(filter_of(sampler.name)));
            continue;
        }
        let name = |index: u32| {
            if sampler.attrs.get(Key::Count).is_some() {
                format!("{}[{index}]", sampler.name)
            } else {
                sampler.name.to_owned()
            }
        };
        samplers.extend((0..sampler.get(Key::Count)).map(|index| (name(index), (sampler.ty, None))));
    }
    let known = Vec::from_iter(samplers.keys().map(String::as_str)).join(", ");
    for text in &options.texture {
        let (name, path) = assignment(text, "--texture")?;
        let Some((GlslType::Sampler(scalar, target) | GlslType::Texture(scalar, target), texture)) =
            samplers.get_mut(name)
        else {
            return Err(Error::new(Program::unknown("sampler", name, program.variables(Usage::Sampler))));
        };
        let (path, bytes) = read_bytes(path.as_ref())?;
        let mut read = picture::read_texture(&bytes, target, filter_of(name))
            .map_err(|reason| Loc::of_file(&path).error(reason))?;
        if *scalar != Scalar::Float {
            read.hold_bytes();
        }
        *texture = Some(Arc::new(read));
    }
    let mut textures = Vec::new();
    for (unit, (name, (_, texture))) in samplers.into_iter().enumerate() {
        textures.push(texture.ok_or_else(|| {
            Error::new(format!("the sampler '{name}' needs --texture {name}=FILE.png (the shaders have: {known})"))
        })?);
        program.set_uniform(&name, &[&unit.to_string()]).map_err(Error::new)?;
    }
    program.bind_textures(|unit| textures.get(unit as usize).cloned());
    Ok(())
}

/// For each input that is given: by location within it, then by corner.
fn attributes<'o>(program: &Program, options: &'o DrawOptions) -> Result<HashMap<&'o str, Vec<Vector>>> {
    let inputs = || program.vertex.as_ref().unwrap_or(&program.fragment).variables(Usage::Input);
    let attribute = |text: &'o String| {
        let (name, values) = assignment(text, "--attribute")?;
        let Some(input @ &Variable { ty: GlslType::Numbers { scalar, rows, columns }, .. }) =
            inputs().find(|input| input.name == name)
        else {
            return Err(Error::new(Program::unknown("input", name, inputs())));
        };
        let dwords = list(values)
            .into_iter()
            .map(|text| parse_scalar(text, scalar))
            .collect::<Result<Vec<_>, _>>()
            .map_err(Error::new)?;
        let (rows, each) = (rows as usize, (rows * columns * input.get(Key::Count)) as usize);
        if ![each, 4 * each].contains(&dwords.len()) || each == 0 {
            return Err(Error::new(format!("'{name}' takes {each} values, or {each} for each of the four corners")));
        }
        let vector = |index: usize| {
            std::array::from_fn(|channel| dwords[(index % 4 * each + index / 4 * rows + channel % rows) % dwords.len()])
        };
        Ok((name, (0..4 * each / rows).map(vector).collect()))
    };
    options.attribute.iter().map(attribute).collect()
}

fn corner(vertex: u32) -> [f32; 4] {
    [(vertex & 1) as f32 * 2.0 - 1.0, (vertex & 2) as f32 - 1.0, 0.0, 1.0]
}

/// The position goes to `gl_Vertex` or else to location 0, and texture coordinates to each other `vec2`.
fn default_attribute(program: &Program, vertex: u32, input: &Variable) -> [f32; 4] {
    let is_first = |stage: &Stage| {
        stage.variables(Usage::Input).all(|other| other.name != "gl_Vertex") && input.get(Key::Location) == 0
    };
    match input.name {
        "gl_Color" => [1.0; 4],
        // The picture is one large point.
        "gl_PointCoord" => [(vertex & 1) as f32, 1.0 - (vertex >> 1) as f32, 0.0, 1.0],
        "gl_Normal" => [0.0, 0.0, 1.0, 1.0],
        name if name == "gl_Vertex" || program.vertex.as_ref().is_some_and(is_first) => corner(vertex),
        name if name.contains("TexCoord") && name.starts_with("gl_")
            || matches!(input.ty, GlslType::Numbers { rows: 2, columns: 1, .. }) =>
        {
            [(vertex & 1) as f32, (vertex >> 1) as f32, 0.0, 1.0]
        }
        _ => [0.0, 0.0, 0.0, 1.0],
    }
}
