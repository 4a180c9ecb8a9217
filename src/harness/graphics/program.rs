//! Compiled stages, and what is bound to them.

use crate::abi::shader::MAX_SAMPLERS;
use crate::error::{Error, Result};
use crate::ir::{GlslType, Key, Module, Scalar, Usage, Variable};
use crate::object::Binary;
use crate::pipeline::Compiler;
use crate::sim::texture::Texture;
use crate::sim::{Bindings, Shader};
use crate::spec::{Invocation, unknown};
use std::sync::Arc;

/// The constant cache reads whole lines of this many bytes.
const LINE: u32 = 256;

pub struct Stage<'a> {
    pub shader: Shader,
    pub interface: Vec<Variable<'a>>,
    pub counts_rows_down: bool,
    pub bindings: Bindings,
    /// For each of the shader's units, the one of OpenGL that it reads.
    sources: [u32; MAX_SAMPLERS as usize],
}

impl<'a> Stage<'a> {
    /// The code goes through an object file, so that only what a driver would get counts.
    pub fn build(mut module: Module<'a>, compiler: &Compiler, pipeline: Option<&[Invocation]>) -> Result<Stage<'a>> {
        let shader = module
            .functions
            .iter()
            .find(|f| f.is_entry_point())
            .ok_or_else(|| Error::new("there is no shader to compile"))?;
        let (loc, counts_rows_down) = (shader.loc, shader.attrs.get(Key::OriginUpperLeft).is_some());
        let own = compiler.default_pipeline(&module)?;
        compiler.run(&mut module, pipeline.unwrap_or(&own), &mut ())?;
        let shader = compiler.emit(&module)?.to_relocatable().and_then(|bytes| match Binary::read(&bytes)? {
            Binary::TeraScale(object) => Shader::load(&object),
            Binary::Gcn(_) => Err("this is no shader".to_owned()),
        });
        let shader = shader.map_err(|reason| loc.error(reason))?;
        let mut stage = Stage {
            shader,
            interface: module.interface,
            counts_rows_down,
            bindings: Bindings::default(),
            sources: Default::default(),
        };
        let uniforms = Vec::from_iter(stage.variables(Usage::Uniform).cloned());
        uniforms.iter().for_each(|uniform| stage.initialize(uniform, &uniform.initial));
        Ok(stage)
    }

    /// OpenGL's own matrices start as the identity.
    fn initialize(&mut self, uniform: &Variable, initial: &[u8]) {
        match uniform.ty {
            GlslType::Numbers { rows, columns: 2.., .. } if uniform.name.starts_with("gl_") => {
                self.write(uniform, 0, (0..).map(|index| f32::from(index % (rows * rows) % (rows + 1) == 0).to_bits()))
            }
            _ => {
                let given = initial.as_chunks().0.iter().map(|&dword| u32::from_le_bytes(dword));
                self.write(uniform, 0, given.chain(std::iter::repeat(0)))
            }
        }
    }

    pub fn variables(&self, usage: Usage) -> impl Iterator<Item = &Variable<'a>> {
        self.interface.iter().filter(move |variable| variable.usage == usage)
    }

    /// The input at a location, and how far into it that is.
    pub fn input_at(&self, location: u32) -> Option<(&Variable<'a>, u32)> {
        let before = self.variables(Usage::Input).filter(|input| input.get(Key::Location) <= location);
        before.max_by_key(|input| input.get(Key::Location)).map(|input| (input, location - input.get(Key::Location)))
    }

    fn write(&mut self, uniform: &Variable, skipped: usize, dwords: impl Iterator<Item = u32>) {
        let (buffers, index) = (&mut self.bindings.buffers, uniform.get(Key::Buffer) as usize);
        buffers.resize(buffers.len().max(index + 1), Vec::new());
        let buffer = &mut buffers[index];
        for (offset, dword) in uniform.scalar_offsets().skip(skipped).zip(dwords) {
            buffer.resize(buffer.len().max((offset + 4).next_multiple_of(LINE) as usize), 0);
            buffer[offset as usize..][..4].copy_from_slice(&dword.to_le_bytes());
        }
    }

    /// Returns whether the stage has the uniform.
    fn set_uniform(&mut self, name: &str, texts: &[&str]) -> Result<bool, String> {
        let indexed = name
            .strip_suffix(']')
            .and_then(|rest| rest.rsplit_once('['))
            .and_then(|(base, index)| Some((base, index.parse().ok()?)));
        let (base, element): (&str, u32) = indexed.unwrap_or((name, 0));
        let is_it =
            |variable: &&Variable| matches!(variable.usage, Usage::Uniform | Usage::Sampler) && variable.name == base;
        let Some(uniform) = self.interface.iter().find(is_it).filter(|found| element < found.get(Key::Count)).cloned()
        else {
            return Ok(false);
        };
        let (scalar, each) = if let GlslType::Numbers { scalar, rows, columns } = uniform.ty {
            (scalar, rows * columns)
        } else {
            (Scalar::Uint, 1)
        };
        let most = each * (uniform.get(Key::Count) - element);
        if texts.is_empty() || !texts.len().is_multiple_of(each as usize) || texts.len() > most as usize {
            let more = if most > each { format!(" for each element, and {most} in all") } else { String::new() };
            return Err(format!(
                "'{name}' is a {}, which takes {each} values{more}, but {} are given",
                uniform.ty.name(),
                texts.len()
            ));
        }
        let dwords = texts.iter().map(|text| parse_scalar(text, scalar)).collect::<Result<Vec<_>, _>>()?;
        match uniform.usage {
            Usage::Sampler => self
                .sources
                .iter_mut()
                .skip((uniform.get(Key::Location) + element) as usize)
                .zip(dwords)
                .for_each(|(source, unit)| *source = unit),
            _ => self.write(&uniform, (element * each) as usize, dwords.into_iter()),
        }
        Ok(true)
    }
}

/// Hex gives the bits, of a float too.
pub fn parse_scalar(text: &str, scalar: Scalar) -> Result<u32, String> {
    let bits = match (text.strip_prefix("0x"), scalar) {
        (Some(hex), _) => u32::from_str_radix(hex, 16).ok(),
        _ if let Some(hex) = text.strip_prefix("-0x") => u32::from_str_radix(hex, 16).ok().map(u32::wrapping_neg),
        (_, Scalar::Float) => text.parse().ok().map(f32::to_bits),
        (_, Scalar::Bool) => {
            text.to_lowercase().parse().ok().or(text.parse().ok().map(|number: f32| number != 0.0)).map(u32::from)
        }
        _ => text.parse::<u32>().ok().or(text.parse::<i32>().ok().map(i32::cast_unsigned)),
    };
    bits.ok_or_else(|| format!("'{text}' is no {}", GlslType::Numbers { scalar, rows: 1, columns: 1 }.name()))
}

pub struct Program<'a> {
    /// Without one, the corners' attributes go straight to the fragment shader.
    pub vertex: Option<Stage<'a>>,
    pub fragment: Stage<'a>,
}

impl<'a> Program<'a> {
    /// A uniform's initial value holds for both stages.
    pub fn link(vertex: Option<Stage<'a>>, fragment: Stage<'a>) -> Program<'a> {
        let mut program = Program { vertex, fragment };
        let given = Vec::from_iter(program.variables(Usage::Uniform).filter(|own| !own.initial.is_empty()).cloned());
        for stage in program.stages() {
            for uniform in Vec::from_iter(stage.variables(Usage::Uniform).cloned()) {
                let twin = given.iter().find(|other| other.name == uniform.name);
                twin.into_iter().for_each(|twin| stage.initialize(&uniform, &twin.initial));
            }
        }
        program
    }

    fn stages(&mut self) -> impl Iterator<Item = &mut Stage<'a>> {
        self.vertex.iter_mut().chain([&mut self.fragment])
    }

    pub fn variables(&self, usage: Usage) -> impl Iterator<Item = &Variable<'a>> {
        self.vertex.iter().chain([&self.fragment]).flat_map(move |stage| stage.variables(usage))
    }

    /// Returns whether some stage has the uniform. A sampler takes the number of a texture unit.
    pub fn set_uniform(&mut self, name: &str, texts: &[&str]) -> Result<bool, String> {
        self.stages().try_fold(false, |found, stage| Ok(stage.set_uniform(name, texts)? | found))
    }

    pub fn bind_textures(&mut self, texture: impl Fn(u32) -> Option<Arc<Texture>>) {
        self.stages().for_each(|stage| stage.bindings.textures = stage.sources.map(&texture).into());
    }

    /// The complaint about a name that the program lacks.
    pub fn unknown<'v>(kind: &str, name: &str, known: impl Iterator<Item = &'v Variable<'v>>) -> String {
        let known = std::collections::BTreeSet::from_iter(known.map(|variable| variable.name));
        let list = if known.is_empty() { "none".to_owned() } else { Vec::from_iter(known.iter().copied()).join(", ") };
        format!("{} (the shaders have: {list})", unknown(kind, name, known.iter().copied()))
    }

    /// The location of the vertex shader's output that feeds a location of the fragment shader. Where there are names,
    /// they decide.
    pub(super) fn source_of(&self, vertex: &Stage, location: u32, is_front: bool) -> Option<u32> {
        let is_named = |(input, within): &(&Variable, u32)| {
            let columns = if let GlslType::Numbers { columns, .. } = input.ty { columns } else { 1 };
            !input.name.is_empty() && *within < columns * input.get(Key::Count)
        };
        let Some((input, within)) = self.fragment.input_at(location).filter(is_named) else {
            return Some(location);
        };
        let output = |name: &str| vertex.variables(Usage::Output).find(|output| output.name == name);
        let sided = |side: &str| output(&format!("gl_{side}{}", input.name.strip_prefix("gl_")?));
        let named =
            output(input.name).or_else(|| sided(if is_front { "Front" } else { "Back" })).or_else(|| sided("Front"));
        let is_taken = |output: &Variable| self.fragment.variables(Usage::Input).any(|other| other.name == output.name);
        let placed = || {
            vertex.variables(Usage::Output).find(|output| {
                output.get(Key::Location) == input.get(Key::Location) && output.ty == input.ty && !is_taken(output)
            })
        };
        named
            .or_else(|| placed().filter(|_| !input.name.starts_with("gl_")))
            .map(|output| output.get(Key::Location) + within)
    }
}
