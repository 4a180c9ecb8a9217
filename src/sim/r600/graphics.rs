//! The simulator's texture instructions and exports.

use super::exported::Vector;
use super::wave::{Core, Wave};
use crate::abi::shader::first_resources;
use crate::isa::r600::*;
use crate::meaning::{Env, Machine, evaluate};
use crate::sim::rows::lanes_of;
use crate::sim::texture::{Request, Sampler, Texture, onto_face};
use crate::sim::{Fault, require};
use crate::spec::{Generation, Space, Trait};
use crate::tables::r600;

/// The texture unit as one pixel sees it, during one instruction.
struct Unit<'u> {
    texture: Option<&'u Texture>,
    /// The operands of the quad's pixels, active or not.
    quad: &'u [Vector],
    gradients: &'u mut [[f32; 3]; 2],
    sampler: Option<Sampler>,
    generation: Generation,
    outcome: Result<(), Fault>,
}

fn packed(vector: Vector) -> u128 {
    vector.into_iter().rev().fold(0, |all, dword| all << 32 | u128::from(dword))
}

impl Unit<'_> {
    /// One pair serves the whole quad.
    fn differences(&self, project: impl Fn([f32; 4]) -> [f32; 4]) -> [[f32; 4]; 2] {
        let at = |lane: usize| project(self.quad[lane].map(f32::from_bits));
        [1, 2].map(|other| std::array::from_fn(|axis| at(other)[axis] - at(0)[axis]))
    }

    fn implicit_gradients(&self, texture: &Texture, face: f32) -> [[f32; 3]; 2] {
        let project = |[x, y, z, _]: [f32; 4]| {
            let [x, y, z] = if texture.is_cube { onto_face([x, y, z], face) } else { [x, y, z] };
            [x, y, z, 0.0]
        };
        self.differences(project).map(|[x, y, z, _]| [x, y, z])
    }
}

impl Machine for Unit<'_> {
    fn read(&mut self, _: Space, _: u64, _: u32) -> u128 {
        0
    }

    fn write(&mut self, _: Space, address: u64, _: u32, value: u128) {
        self.gradients[usize::from(address != 0)] = [0, 32, 64].map(|shift| f32::from_bits((value >> shift) as u32));
    }

    fn texture(&mut self, [how, x, y, z, reference, amount]: [u32; 6]) -> u128 {
        let kind = how >> 28 & 7;
        if kind >= 6 {
            return packed(self.differences(|operands| operands)[kind as usize - 6].map(f32::to_bits));
        }
        let (is_special, reads_texels) = (how >> 31 != 0, kind == 4 || how >> 28 == 5);
        let Some((texture, sampler)) = self.texture.zip(self.sampler.or(reads_texels.then_some(Sampler::PLAIN))) else {
            self.outcome = require(false, "no-texture", "no texture, or no sampler, is bound to this unit");
            return 0;
        };
        let request = Request {
            at: [x, y, z].map(f32::from_bits),
            unnormalized: how >> 24 & 15,
            offsets: Sampling::from_mode(how).half_texels().map(|halves| halves as f32 / 2.0),
            reference: (is_special && (kind != 5 || amount == 4)).then_some(f32::from_bits(reference)),
            sampler,
        };
        let level_for = |gradients| texture.level_for(gradients, request.unnormalized);
        let level = match kind {
            0 | 2 => level_for(self.implicit_gradients(texture, request.at[2])) + f32::from_bits(amount),
            1 => f32::from_bits(amount),
            3 => level_for(*self.gradients),
            // Compression may keep a pixel's samples in any order. Here they are reversed.
            4 if texture.is_multisampled && self.generation >= Generation::EVERGREEN => {
                let last = texture.levels.len() as u32 - 1;
                let map = (0..=last.min(7)).map(|sample| (last - sample) << (4 * sample)).sum();
                return if is_special {
                    packed([map; 4])
                } else {
                    packed(texture.fetch([x, y, z], last.wrapping_sub(amount)).map(f32::to_bits))
                };
            }
            5 if is_special => {
                let [first, second, third, fourth] =
                    texture.gather(&request).map(|texel| texel[amount as usize % 4].to_bits());
                return packed(if self.generation == Generation::EVERGREEN {
                    [third, first, second, fourth]
                } else {
                    [first, second, third, fourth]
                });
            }
            4 => return packed(texture.fetch([x, y, z], amount).map(f32::to_bits)),
            _ => return packed(texture.size(amount)),
        };
        packed(texture.sample(&request, level).map(f32::to_bits))
    }
}

impl Wave {
    fn swizzled(&self, core: &Core, register: u8, selects: [u8; 4], lane: usize) -> Vector {
        selects.map(|select| match select {
            0..SELECT_ZERO => self.row(register, select)[lane],
            SELECT_ZERO => 0,
            SELECT_ONE => 1f32.to_bits(),
            _ => core.conditions.garbage as u32,
        })
    }

    pub(super) fn sample(&mut self, core: &Core, fetch: &Fetch) -> Result<(), Fault> {
        let (row, sampling) = (fetch.op.row(), fetch.sampling);
        let has_quads = core.resources.linkage.is_some_and(|linkage| linkage.stage == crate::ir::ShaderStage::Fragment);
        require(
            has_quads || !row.is(Trait::Neighbours),
            "no-quad",
            "only a pixel has neighbours to take derivatives from",
        )?;
        let modifiers = match fetch.op {
            r600::TEX_GATHER4 => 4,
            r600::TEX_LD => 2,
            _ => 1,
        };
        require(sampling.modifier < modifiers, "not-modelled", "the simulator does not know this modifier")?;
        let unit = fetch.buffer.wrapping_sub(first_resources(core.chip).1);
        let texture = core.textures.get(usize::from(unit)).and_then(Option::as_deref);
        let own = texture.filter(|_| unit == sampling.sampler).map(|texture| texture.sampler);
        let sampler = core.samplers.get(usize::from(sampling.sampler)).copied().flatten().or(own);
        let sources =
            Vec::from_iter((0..self.lanes).map(|lane| self.swizzled(core, fetch.source, sampling.selects, lane)));
        self.gradients.resize(self.lanes, [[f32::NAN; 3]; 2]);
        for lane in lanes_of(self.active) {
            let mut unit = Unit {
                texture,
                quad: &sources[lane & !3..],
                gradients: &mut self.gradients[lane],
                sampler,
                generation: core.chip.generation,
                outcome: Ok(()),
            };
            let [x, y, z, w] = sources[lane];
            let operands = [sampling.mode(), x, y, z, w].map(u128::from);
            let (value, _) =
                evaluate(&mut Env { machine: Some(&mut unit), ..Env::new(core.chip) }, fetch.op, [0, 0], &operands);
            unit.outcome?;
            self.receive(core, fetch, lane, value);
        }
        Ok(())
    }

    pub(super) fn export(&mut self, core: &Core, export: &Export) -> Result<(), Fault> {
        require(self.active == self.alive, "divergent-export", "some lanes of the wave are not active at an export")?;
        for lane in lanes_of(self.active) {
            for step in 0..=export.burst {
                let value = self.swizzled(core, export.register + step, export.selects, lane);
                self.exported[lane].set(export.kind, export.base + u16::from(step), value);
            }
        }
        Ok(())
    }
}
