//! Where a shader finds its inputs, and how its exports are numbered. See docs/shaders.md.

use crate::ir::{Function, Key, ShaderStage};
use crate::spec::Chip;
use crate::tables::feature;

pub const MAX_LOCATIONS: u32 = 32;
/// Clip distances reach the fragment shader at this location and the next.
pub const CLIP_LOCATION: u32 = 30;
pub const MAX_COLOR_TARGETS: u32 = 8;
pub const MAX_SAMPLERS: u32 = 16;
pub const MAX_UNIFORM_BUFFERS: u32 = 16;
/// A buffer of uniforms has this many bytes, and the buffers follow each other in the space `arguments`.
pub const UNIFORM_BUFFER_BYTES: u32 = 1 << 16;
/// A stage's textures come after its buffers among its fetch resources. This is Mesa's number.
pub const FIRST_TEXTURE_RESOURCE: u8 = 18;

/// The kinds of export, and their indices with a fixed meaning.
pub mod export {
    pub const PIXEL: u8 = 0;
    pub const POSITION: u8 = 1;
    pub const PARAMETER: u8 = 2;
    pub const VERTEX_POSITION: u16 = 60;
    pub const POINT_SIZE: u16 = 61;
    pub const FIRST_CLIP: u16 = 62;
    pub const DEPTH: u16 = 61;
}

/// The `mode` of `generic.varying`.
pub mod mode {
    pub const CENTROID: u32 = 1;
    pub const LINEAR: u32 = 2;
    pub const FLAT: u32 = 4;
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Builtins: u32 {
        const FRAG_COORD = 1 << 0;
        const FRONT_FACING = 1 << 1;
        const DEPTH = 1 << 2;
        const POINT_SIZE = 1 << 3;
        /// Clip distances 0 to 3, and 4 to 7.
        const CLIP_LOW = 1 << 4;
        const CLIP_HIGH = 1 << 5;
    }
}

/// What a shader reads and writes. Each mask has a bit for each location.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Linkage {
    pub stage: ShaderStage,
    pub inputs: u32,
    pub flat: u32,
    pub linear: u32,
    pub centroid: u32,
    /// Parameters, or colour targets.
    pub outputs: u32,
    pub builtins: Builtins,
}

pub const MASK_KEYS: [Key; 6] =
    [Key::Inputs, Key::FlatInputs, Key::LinearInputs, Key::CentroidInputs, Key::Outputs, Key::Builtins];

pub fn locations(mask: u32) -> impl Iterator<Item = u32> {
    (0..MAX_LOCATIONS).filter(move |location| mask >> location & 1 != 0)
}

/// The locations in use are packed, in order.
pub fn rank(mask: u32, location: u32) -> u32 {
    (mask & ((1 << location) - 1)).count_ones()
}

impl Linkage {
    pub fn empty(stage: ShaderStage) -> Linkage {
        Linkage { stage, inputs: 0, flat: 0, linear: 0, centroid: 0, outputs: 0, builtins: Builtins::empty() }
    }

    pub fn of(f: &Function) -> Option<Linkage> {
        Some(Linkage::from_masks(f.shader_stage()?, MASK_KEYS.map(|key| f.attrs.get(key).unwrap_or(0))))
    }

    pub fn from_masks(stage: ShaderStage, [inputs, flat, linear, centroid, outputs, builtins]: [u32; 6]) -> Linkage {
        Linkage { stage, inputs, flat, linear, centroid, outputs, builtins: Builtins::from_bits_truncate(builtins) }
    }

    /// The masks that are not empty.
    pub fn masks(&self) -> impl Iterator<Item = (Key, u32)> + use<> {
        let masks = [self.inputs, self.flat, self.linear, self.centroid, self.outputs, self.builtins.bits()];
        MASK_KEYS.into_iter().zip(masks).filter(|&(_, mask)| mask != 0)
    }

    pub fn add_input(&mut self, location: u32, how: u32) {
        let bit = |wanted: u32| u32::from(how & wanted != 0) << location;
        self.inputs |= 1 << location;
        self.flat |= bit(mode::FLAT);
        self.linear |= bit(mode::LINEAR);
        self.centroid |= bit(mode::CENTROID);
    }

    pub fn mode(&self, location: u32) -> u32 {
        let modes = [(self.flat, mode::FLAT), (self.linear, mode::LINEAR), (self.centroid, mode::CENTROID)];
        modes.into_iter().map(|(mask, mode)| (mask >> location & 1) * mode).sum()
    }

    /// The modes that get a pair of barycentrics, a bit each. The hardware needs at least one.
    pub fn interpolators(&self) -> u32 {
        locations(self.inputs & !self.flat).fold(0, |all, location| all | 1 << self.mode(location)).max(1)
    }

    /// The register and the channel of a mode's `i`. Its `j` is in the next channel.
    pub fn barycentrics(&self, mode: u32) -> (u32, u32) {
        let pair = rank(self.interpolators(), mode);
        (pair / 2, pair % 2 * 2)
    }

    /// For an attribute, or a varying before Evergreen. A vertex has its ids in register 0.
    pub fn input_register(&self, location: u32) -> u32 {
        u32::from(self.stage == ShaderStage::Vertex) + rank(self.inputs, location)
    }

    pub fn frag_coord_register(&self, chip: &Chip) -> u32 {
        if chip.has(feature::DX10_ONLY) {
            self.inputs.count_ones()
        } else {
            self.interpolators().count_ones().div_ceil(2)
        }
    }

    pub fn face_register(&self, chip: &Chip) -> u32 {
        self.frag_coord_register(chip) + u32::from(self.builtins.contains(Builtins::FRAG_COORD))
    }

    /// How many registers the launch fills.
    pub fn preloaded_registers(&self, chip: &Chip) -> u32 {
        match self.stage {
            ShaderStage::Vertex => 1 + self.inputs.count_ones(),
            ShaderStage::Fragment => {
                self.face_register(chip) + u32::from(self.builtins.contains(Builtins::FRONT_FACING))
            }
        }
    }
}
