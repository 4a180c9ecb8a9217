//! Where a shader finds its inputs, and how its exports are numbered. See docs/shaders.md.

use crate::ir::{Function, Key, Module, Op, ShaderStage, UniformBlock, uniform_blocks};
use crate::spec::Chip;
use crate::tables::{feature, generic};

pub const MAX_LOCATIONS: u32 = 32;
/// Clip distances reach the fragment shader at this location and the next.
pub const CLIP_LOCATION: u32 = 30;
pub const MAX_COLOR_TARGETS: u32 = 8;
pub const MAX_SAMPLERS: u32 = 16;
pub const MAX_UNIFORM_BUFFERS: u32 = 16;
/// A buffer of uniforms has this many bytes, and the buffers follow each other in the space `arguments`.
pub const UNIFORM_BUFFER_BYTES: u32 = 1 << 16;
/// The constant registers that a stage has before Evergreen, of four dwords each.
pub const UNIFORM_REGISTERS: u32 = 256;
/// The fetch resource of a shader's constant tables. Mesa gives no uniforms and no texture this number.
pub const TABLE_RESOURCE: u8 = 16;

/// The fetch resources of a stage's first buffer of uniforms, and of its first texture: GX2's numbers, or Mesa's.
pub fn first_resources(chip: &Chip) -> (u8, u8) {
    if chip.has(feature::GX2) { (0x80, 0) } else { (0, 18) }
}

/// The `unit` of the ops that sample. Bits 7:5 and 23 hold how the sampler's number differs from the texture's.
pub fn unit_operand(texture: u32, sampler: u32) -> u32 {
    let difference = texture ^ sampler;
    texture | (difference & 7) << 5 | (difference & 8) << 20
}

/// The texture and the sampler of such an operand.
pub fn units_of(operand: u32) -> (u8, u8) {
    (operand as u8 & 31, (operand & 31 ^ (operand >> 5 & 7 | operand >> 20 & 8)) as u8)
}

/// Where a shader's uniforms are. Both stages must agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UniformMode {
    Blocks,
    Registers,
}

/// Whether a shader has loose uniforms alone, and no more than the constant registers hold.
pub fn fits_uniform_registers(module: &Module) -> bool {
    let fits = |f: &Function, op: &Op| {
        let [buffer, offset] = [op.operands[0], op.operands[op.operands.len() - 1]].map(|value| f.immediate(value));
        buffer == 0 && offset < 16 * UNIFORM_REGISTERS
    };
    let reads_fit = |f: &Function| {
        let mut reads = f
            .ops
            .ids()
            .map(|op| &f.ops[op])
            .filter(|op| matches!(op.code.row().canonical, generic::UNIFORM | generic::UNIFORM_ROW));
        reads.all(|op| fits(f, op))
    };
    let is_loose =
        |block: &UniformBlock| block.declared.is_none() && block.buffer == 0 && block.size <= 16 * UNIFORM_REGISTERS;
    uniform_blocks(&module.interface).iter().all(is_loose) && module.functions.iter().all(reads_fit)
}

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
    /// For a point, the input is the place within it.
    pub const SPRITE: u32 = 8;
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
    pub sprite: u32,
    /// Parameters, or colour targets.
    pub outputs: u32,
    pub builtins: Builtins,
}

pub const MASK_KEYS: [Key; 7] = [
    Key::Inputs,
    Key::FlatInputs,
    Key::LinearInputs,
    Key::CentroidInputs,
    Key::SpriteInputs,
    Key::Outputs,
    Key::Builtins,
];

pub fn locations(mask: u32) -> impl Iterator<Item = u32> {
    (0..MAX_LOCATIONS).filter(move |location| mask >> location & 1 != 0)
}

/// The locations in use are packed, in order.
pub fn rank(mask: u32, location: u32) -> u32 {
    (mask & ((1 << location) - 1)).count_ones()
}

impl Linkage {
    pub fn empty(stage: ShaderStage) -> Linkage {
        Linkage::from_masks(stage, Default::default())
    }

    pub fn of(f: &Function) -> Option<Linkage> {
        Some(Linkage::from_masks(f.shader_stage()?, MASK_KEYS.map(|key| f.attrs.get(key).unwrap_or(0))))
    }

    pub fn from_masks(
        stage: ShaderStage,
        [inputs, flat, linear, centroid, sprite, outputs, builtins]: [u32; 7],
    ) -> Linkage {
        Linkage {
            stage,
            inputs,
            flat,
            linear,
            centroid,
            sprite,
            outputs,
            builtins: Builtins::from_bits_truncate(builtins),
        }
    }

    /// The masks that are not empty.
    pub fn masks(&self) -> impl Iterator<Item = (Key, u32)> + use<> {
        let masks =
            [self.inputs, self.flat, self.linear, self.centroid, self.sprite, self.outputs, self.builtins.bits()];
        MASK_KEYS.into_iter().zip(masks).filter(|&(_, mask)| mask != 0)
    }

    pub fn add_input(&mut self, location: u32, how: u32) {
        let bit = |wanted: u32| u32::from(how & wanted != 0) << location;
        self.inputs |= 1 << location;
        self.flat |= bit(mode::FLAT);
        self.linear |= bit(mode::LINEAR);
        self.centroid |= bit(mode::CENTROID);
        self.sprite |= bit(mode::SPRITE);
    }

    pub fn mode(&self, location: u32) -> u32 {
        let modes = [
            (self.flat, mode::FLAT),
            (self.linear, mode::LINEAR),
            (self.centroid, mode::CENTROID),
            (self.sprite, mode::SPRITE),
        ];
        modes.into_iter().map(|(mask, mode)| (mask >> location & 1) * mode).sum()
    }

    /// The modes that get a pair of barycentrics, a bit each. The hardware needs at least one.
    pub fn interpolators(&self) -> u32 {
        locations(self.inputs & !self.flat)
            .fold(0, |all, location| all | 1 << (self.mode(location) & !mode::SPRITE))
            .max(1)
    }

    /// The register and the channel of a mode's `i`. Its `j` is in the next channel.
    pub fn barycentrics(&self, mode: u32) -> (u32, u32) {
        let pair = rank(self.interpolators(), mode & !mode::SPRITE);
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
