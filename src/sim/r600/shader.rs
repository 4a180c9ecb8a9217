//! Launches shaders as the fixed parts of the chip would: it fills their inputs, and collects their exports.

use super::alu::Workspace;
use super::code::Code;
use super::exported::{Exported, Vector};
use super::wave::{Core, Wave};
use crate::abi::shader::*;
use crate::isa::r600::Resources;
use crate::isa::r600::{Program, check, shared_registers};
use crate::object::LineTable;
use crate::object::r600::{Kernel, Object};
use crate::sim::Conditions;
use crate::sim::memory::{Memory, Objects};
use crate::sim::texture::{Sampler, Texture};
use crate::spec::Chip;
use crate::tables::feature;

/// What a driver binds to a stage.
#[derive(Clone, Default)]
pub struct Bindings {
    pub buffers: Vec<Vec<u8>>,
    pub textures: Vec<Option<std::sync::Arc<Texture>>>,
    /// Those that are bound apart from a texture.
    pub samplers: [Option<Sampler>; MAX_SAMPLERS as usize],
}

#[derive(Clone, Copy)]
pub struct Pixel {
    /// In the window, and w.
    pub position: [f32; 4],
    /// The weights of the second and the third vertex: with perspective, and without.
    pub weights: [[f32; 2]; 2],
}

/// For each input of a pixel shader, in order: its values at the three vertices. A flat one takes the first.
pub type Corners = [[Vector; 3]];

pub struct Shader {
    pub linkage: Linkage,
    chip: &'static Chip,
    code: Code,
    resources: Resources,
    tables: Vec<u8>,
    /// With where the shader starts in the text that they are about.
    lines: (LineTable, usize),
}

impl Shader {
    pub fn load(object: &Object, kernel: &Kernel) -> Result<Shader, String> {
        let linkage = kernel.resources.linkage.ok_or("this is no shader")?;
        let program = Program::decode(&object.text[kernel.code.clone()], object.chip)
            .map_err(|reason| format!("[encoding] {reason}"))?;
        match check(&program, kernel.resources, object.chip).first() {
            Some(violation) => Err(violation.to_string()),
            None => Ok(Shader {
                linkage,
                chip: object.chip,
                code: Code::new(program),
                resources: kernel.resources,
                tables: object.tables().to_vec(),
                lines: (object.lines.clone(), kernel.code.start),
            }),
        }
    }

    /// The chip locks up unless a wave of each stage fits beside the other.
    pub fn check_beside(&self, other: Option<&Shader>) -> Result<(), String> {
        let (needed, shared) = (
            self.resources.registers + other.map_or(1, |other| other.resources.registers),
            shared_registers(self.chip),
        );
        match needed <= shared {
            true => Ok(()),
            false => Err(format!(
                "[register-count] the two stages need {needed} registers, and {} has {shared}",
                self.chip.name
            )),
        }
    }

    /// `attribute` takes a vertex's id and a location.
    pub fn run_vertices(
        &self,
        bindings: &Bindings,
        ids: std::ops::Range<u32>,
        attribute: &dyn Fn(u32, u32) -> Vector,
        conditions: Conditions,
    ) -> Result<Vec<Exported>, String> {
        self.run(self.core(bindings, conditions), &Vec::from_iter(ids), |wave, lane, &id| {
            (wave.row_mut(0, 0)[lane], wave.row_mut(0, 3)[lane]) = (id, 0);
            for location in locations(self.linkage.inputs) {
                wave.preload(self.linkage.input_register(location), lane, attribute(id, location));
            }
        })
    }

    /// Runs pixels of one triangle, four to a quad: the lower two first, and the left one of each pair.
    pub fn run_pixels(
        &self,
        bindings: &Bindings,
        corners: &Corners,
        is_front: bool,
        pixels: &[Pixel],
        conditions: Conditions,
    ) -> Result<Vec<Exported>, String> {
        let (linkage, mut core) = (&self.linkage, self.core(bindings, conditions));
        let plane = |[a, b, c]: [u32; 3]| {
            [a, (f32::from_bits(b) - f32::from_bits(a)).to_bits(), (f32::from_bits(c) - f32::from_bits(a)).to_bits(), 0]
        };
        let planes = Vec::from_iter(
            corners.iter().flat_map(|input| (0..4).map(|channel| plane(input.map(|corner| corner[channel])))),
        );
        core.memory.parameters =
            Objects::single(planes.as_flattened().iter().flat_map(|dword| dword.to_le_bytes()).collect());
        self.run(core, pixels, |wave, lane, pixel| {
            let weights = |how: u32| pixel.weights[usize::from(how & mode::LINEAR != 0)];
            if self.chip.has(feature::DX10_ONLY) {
                for (location, planes) in locations(linkage.inputs).zip(planes.as_chunks::<4>().0) {
                    let how = linkage.mode(location);
                    let interpolate = |plane: Vector| {
                        let ([origin, along_i, along_j, _], [i, j]) = (plane.map(f32::from_bits), weights(how));
                        if how & mode::FLAT != 0 { plane[0] } else { (origin + i * along_i + j * along_j).to_bits() }
                    };
                    wave.preload(linkage.input_register(location), lane, planes.map(interpolate));
                }
            } else {
                for how in locations(linkage.interpolators()) {
                    let (register, first) = linkage.barycentrics(how);
                    (first..).zip(weights(how)).for_each(|(channel, weight)| {
                        wave.row_mut(register as u8, channel as u8)[lane] = weight.to_bits()
                    });
                }
            }
            if linkage.builtins.contains(Builtins::FRAG_COORD) {
                wave.preload(linkage.frag_coord_register(self.chip), lane, pixel.position.map(f32::to_bits));
            }
            if linkage.builtins.contains(Builtins::FRONT_FACING) {
                wave.row_mut(linkage.face_register(self.chip) as u8, 0)[lane] =
                    f32::to_bits(if is_front { 1.0 } else { -1.0 });
            }
        })
    }

    fn core<'c>(&'c self, bindings: &'c Bindings, conditions: Conditions) -> Core<'c> {
        let mut memory = Memory::empty(0);
        memory.arguments = Objects::spaced(UNIFORM_BUFFER_BYTES, &bindings.buffers);
        memory.tables = Objects::single(self.tables.clone());
        let mut core = Core::new(self.chip, self.resources, conditions, memory);
        (core.textures, core.samplers) = (&bindings.textures, &bindings.samplers);
        core.lines = (&self.lines.0, self.lines.1);
        core
    }

    fn run<T>(
        &self,
        mut core: Core,
        items: &[T],
        preload: impl Fn(&mut Wave, usize, &T),
    ) -> Result<Vec<Exported>, String> {
        let (mut exported, mut workspace) = (Vec::with_capacity(items.len()), Workspace::default());
        for (items, index) in items.chunks(self.chip.wave_size.into()).zip(0..) {
            let mut wave = Wave::new(&core, index, items.len());
            wave.exported = vec![Exported::default(); items.len()];
            items.iter().enumerate().for_each(|(lane, item)| preload(&mut wave, lane, item));
            core.steps = 0;
            wave.run(&mut core, &mut workspace, &self.code, u64::MAX).map_err(|fault| fault.to_string())?;
            exported.append(&mut wave.exported);
        }
        Ok(exported)
    }
}

impl Wave {
    fn preload(&mut self, register: u32, lane: usize, value: Vector) {
        (0..).zip(value).for_each(|(channel, dword)| self.row_mut(register as u8, channel)[lane] = dword);
    }
}
