//! The Wii U's shader files, as wut's libgfd loads them. See docs/wii-u.md.
//!
//! A file is a header and blocks, all big-endian but for the code. A shader has one block for its structure and one for
//! its code. In the first, a pointer is a tagged offset, and a table at the end lists the pointers.

mod read;
mod write;

pub use read::read;
pub use write::write;

use crate::ir::{GlslType, Scalar, ShaderStage};

pub const MAGIC: &[u8] = b"Gfx2";
/// The file has no names for varyings, so they are called this and their number.
pub const VARYING: &str = "semantic#";
const BLOCK_MAGIC: u32 = u32::from_be_bytes(*b"BLK{");
const RELOCATION_MAGIC: u32 = u32::from_be_bytes(*b"}BLK");
const HEADER_BYTES: u32 = 32;
/// The format's major and minor version, and the GPU's.
const VERSIONS: [u32; 3] = [7, 1, 2];
const END_OF_FILE: u32 = 1;
const DATA_TAG: u32 = 0xd060_0000;
const TEXT_TAG: u32 = 0xca70_0000;
const OFFSET_MASK: u32 = 0xf_ffff;
const NO_SEMANTIC: u32 = 0xff;
/// The `block` of a uniform that is in registers.
const NO_BLOCK: u32 = u32::MAX;
const VS_OUT_IDS: usize = 10;

/// The kinds of a stage's two blocks.
fn block_kinds(stage: ShaderStage) -> [u32; 2] {
    match stage {
        ShaderStage::Vertex => [3, 5],
        ShaderStage::Fragment => [6, 7],
    }
}

/// GX2ShaderVarType, whose gaps are for doubles.
const VARIABLE_TYPES: &str = "- bool int uint float - - - - vec2 vec3 vec4 bvec2 bvec3 bvec4 ivec2 ivec3 ivec4 uvec2 uvec3 uvec4 \
    mat2 mat2x3 mat2x4 mat3x2 mat3 mat3x4 mat4x2 mat4x3 mat4";
/// GX2SamplerVarType, of which wut names four: the samplers of floats, then those of each kind of integer.
const FLOAT_TARGETS: &str = "1D 2D 2DRect 3D Cube 1DShadow 2DShadow 2DRectShadow CubeShadow 1DArray 2DArray 1DArrayShadow \
    2DArrayShadow CubeArray CubeArrayShadow - - 2DMS 2DMSArray";
const INTEGER_TARGETS: &str = "1D 2D 2DRect 3D Cube 1DArray 2DArray CubeArray - - 2DMS 2DMSArray";

fn variable_types() -> impl Iterator<Item = Option<GlslType>> {
    VARIABLE_TYPES.split(' ').map(GlslType::named)
}

fn sampler_types() -> impl Iterator<Item = Option<GlslType>> {
    let lists = [(Scalar::Float, FLOAT_TARGETS), (Scalar::Int, INTEGER_TARGETS), (Scalar::Uint, INTEGER_TARGETS)];
    let of_list = |(scalar, targets): (Scalar, &'static str)| {
        targets.split(' ').map(move |target| (target != "-").then_some(GlslType::Sampler(scalar, target)))
    };
    lists.into_iter().flat_map(of_list)
}
