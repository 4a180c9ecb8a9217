//! Compiled stages, and what is bound to them.

use crate::abi::shader::MAX_SAMPLERS;
use crate::error::{Error, Result};
use crate::ir::{GlslType, Key, Module, Scalar, Usage, Variable, input_at, output_for, parse_scalar};
use crate::object::Binary;
use crate::object::r600::{Kernel, Object, gsh};
use crate::pipeline::Compiler;
use crate::sim::texture::{Sampler, Texture};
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
        compiler.lower(&mut module, pipeline, &mut ())?;
        let stage = compiler.emit(&module)?.to_relocatable().and_then(|bytes| match Binary::read(&bytes)? {
            Binary::TeraScale(object) => Stage::load(&object, &object.kernels[0], module.interface),
            Binary::Gcn(_) => Err("this is no shader".to_owned()),
        });
        Ok(Stage { counts_rows_down, ..stage.map_err(|reason| loc.error(reason))? })
    }

    pub fn load(object: &Object, kernel: &Kernel, interface: Vec<Variable<'a>>) -> Result<Stage<'a>, String> {
        let (shader, bindings, sources) = (Shader::load(object, kernel)?, Bindings::default(), Default::default());
        let mut stage = Stage { shader, interface, counts_rows_down: false, bindings, sources };
        for variable in stage.interface.clone() {
            match (variable.usage, variable.attrs.get(Key::BindingPoint)) {
                (Usage::Uniform, _) => stage.initialize(&variable, &variable.initial),
                (Usage::Sampler, Some(binding)) => stage.read_units(
                    &variable,
                    0,
                    (0..variable.get(Key::Count)).map(|index| binding.saturating_add(index)),
                ),
                _ => {}
            }
        }
        Ok(stage)
    }

    fn read_units(&mut self, texture: &Variable, skipped: u32, units: impl Iterator<Item = u32>) {
        let sources = self.sources.iter_mut().skip(texture.get(Key::Location).saturating_add(skipped) as usize);
        sources.zip(units).filter(|_| texture.ty != GlslType::SamplerState).for_each(|(source, unit)| *source = unit);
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
            Usage::Sampler => self.read_units(&uniform, element, dwords.into_iter()),
            _ => self.write(&uniform, (element * each) as usize, dwords.into_iter()),
        }
        Ok(true)
    }
}

pub struct Program<'a> {
    /// Without one, the corners' attributes go straight to the fragment shader.
    pub vertex: Option<Stage<'a>>,
    pub fragment: Stage<'a>,
}

impl<'a> Program<'a> {
    /// A uniform's initial value holds for both stages.
    pub fn link(vertex: Option<Stage<'a>>, fragment: Stage<'a>) -> Result<Program<'a>> {
        fragment.shader.check_beside(vertex.as_ref().map(|vertex| &vertex.shader)).map_err(Error::new)?;
        let mut program = Program { vertex, fragment };
        let given = Vec::from_iter(program.variables(Usage::Uniform).filter(|own| !own.initial.is_empty()).cloned());
        for stage in program.stages() {
            for uniform in Vec::from_iter(stage.variables(Usage::Uniform).cloned()) {
                let twin = given.iter().find(|other| other.name == uniform.name);
                twin.into_iter().for_each(|twin| stage.initialize(&uniform, &twin.initial));
            }
        }
        Ok(program)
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

    /// For a sampler that is apart from its textures.
    pub fn bind_sampler(&mut self, name: &str, sampler: Sampler) {
        for stage in self.stages() {
            let is_it = |variable: &&Variable| variable.ty == GlslType::SamplerState && variable.name == name;
            for unit in stage.interface.iter().filter(is_it).flat_map(Variable::locations) {
                stage.bindings.samplers.get_mut(unit as usize).into_iter().for_each(|own| *own = Some(sampler));
            }
        }
    }

    /// The complaint about a name that the program lacks.
    pub fn unknown<'v>(kind: &str, name: &str, known: impl Iterator<Item = &'v Variable<'v>>) -> String {
        let known = std::collections::BTreeSet::from_iter(known.map(|variable| variable.name));
        let list = if known.is_empty() { "none".to_owned() } else { Vec::from_iter(known.iter().copied()).join(", ") };
        format!("{} (the shaders have: {list})", unknown(kind, name, known.iter().copied()))
    }

    /// The location of the vertex shader's output that feeds a location of the fragment shader. An input that no output
    /// matches takes a spare one of its type and location.
    pub(super) fn source_of(&self, vertex: &Stage, location: u32, is_front: bool) -> Option<u32> {
        let Some((input, within)) =
            input_at(&self.fragment.interface, location).filter(|(input, _)| !input.name.is_empty())
        else {
            return Some(location);
        };
        let is_taken = |output: &Variable| self.fragment.variables(Usage::Input).any(|other| other.name == output.name);
        let is_spare = |output: &&Variable| {
            output.get(Key::Location) == input.get(Key::Location) && output.ty == input.ty && !is_taken(output)
        };
        let spare = || {
            vertex
                .variables(Usage::Output)
                .find(is_spare)
                .filter(|_| !input.name.starts_with("gl_") && !input.name.starts_with(gsh::VARYING))
        };
        output_for(&vertex.interface, input, is_front).or_else(spare).map(|output| output.get(Key::Location) + within)
    }
}
