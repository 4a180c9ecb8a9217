//! What a shader shares with its driver: inputs, outputs, uniforms and samplers, under their names in GLSL.

use super::{Attrs, Key};
use crate::error::Loc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShaderStage {
    Vertex,
    Fragment,
}

impl ShaderStage {
    pub const NAMES: [(ShaderStage, &str); 2] = [(ShaderStage::Vertex, "vertex"), (ShaderStage::Fragment, "fragment")];

    pub fn name(self) -> &'static str {
        ShaderStage::NAMES[self as usize].1
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Input,
    Output,
    Uniform,
    Sampler,
}

impl Usage {
    pub const KEYWORDS: [(Usage, &str); 4] = [
        (Usage::Input, "generic.input"),
        (Usage::Output, "generic.output"),
        (Usage::Uniform, "generic.uniform"),
        (Usage::Sampler, "generic.sampler"),
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Float,
    Int,
    Uint,
    /// A dword that is true unless it is 0.
    Bool,
}

impl Scalar {
    /// Each with its name, and the prefix of its vectors and samplers.
    const NAMES: [(Scalar, &str, &str); 4] = [
        (Scalar::Float, "float", ""),
        (Scalar::Int, "int", "i"),
        (Scalar::Uint, "uint", "u"),
        (Scalar::Bool, "bool", "b"),
    ];
}

/// The kinds of texture. Their numbers are the `target` of the ops that sample.
pub const TEXTURE_TARGETS: [(u32, &str); 13] = [
    (1, "1D"),
    (2, "2D"),
    (3, "3D"),
    (4, "Cube"),
    (5, "2DRect"),
    (6, "1DShadow"),
    (7, "2DShadow"),
    (8, "2DRectShadow"),
    (9, "1DArray"),
    (10, "2DArray"),
    (11, "1DArrayShadow"),
    (12, "2DArrayShadow"),
    (13, "CubeShadow"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlslType {
    /// A scalar, a vector or a matrix.
    Numbers { scalar: Scalar, rows: u32, columns: u32 },
    /// With its name in [`TEXTURE_TARGETS`].
    Sampler(Scalar, &'static str),
}

impl GlslType {
    pub fn name(self) -> String {
        let names = |scalar: Scalar| Scalar::NAMES[scalar as usize];
        match self {
            GlslType::Numbers { scalar, rows: 1, .. } => names(scalar).1.to_owned(),
            GlslType::Numbers { scalar, rows, columns: 1 } => format!("{}vec{rows}", names(scalar).2),
            GlslType::Numbers { rows, columns, .. } if rows == columns => format!("mat{rows}"),
            GlslType::Numbers { rows, columns, .. } => format!("mat{columns}x{rows}"),
            GlslType::Sampler(scalar, target) => format!("{}sampler{target}", names(scalar).2),
        }
    }

    pub fn sampler(scalar: Scalar, target: u32) -> Option<GlslType> {
        TEXTURE_TARGETS.iter().find(|(other, _)| *other == target).map(|(_, name)| GlslType::Sampler(scalar, name))
    }

    pub fn named(name: &str) -> Option<GlslType> {
        let of_scalar = |(scalar, ..): (Scalar, &str, &str)| {
            let shapes = (1..=4).flat_map(|columns| (1..=4).map(move |rows| (rows, columns)));
            let numbers = shapes.map(move |(rows, columns)| GlslType::Numbers { scalar, rows, columns });
            numbers.chain(TEXTURE_TARGETS.map(|(_, target)| GlslType::Sampler(scalar, target)))
        };
        let name = if matches!(name, "mat2x2" | "mat3x3" | "mat4x4") { &name[..4] } else { name };
        Scalar::NAMES.into_iter().flat_map(of_scalar).find(|ty| ty.name() == name)
    }
}

/// A variable of a basic type, or an array of them. Structures are listed by their members.
#[derive(Clone, Debug)]
pub struct Variable<'a> {
    pub usage: Usage,
    pub name: &'a str,
    pub ty: GlslType,
    /// A `location`, or a uniform's place in its buffer; and an array's `count`.
    pub attrs: Attrs<'a>,
    /// What a uniform holds until it is set, a dword for each scalar.
    pub initial: Vec<u8>,
    pub loc: Loc,
}

impl Variable<'_> {
    pub fn get(&self, key: Key) -> u32 {
        self.attrs.get(key).unwrap_or(u32::from(key == Key::Count))
    }

    pub fn location_count(&self) -> u32 {
        self.get(Key::Count) * if let GlslType::Numbers { columns, .. } = self.ty { columns } else { 1 }
    }

    /// The place in its buffer of each of a uniform's scalars: by element, then column, then row.
    pub fn scalar_offsets(&self) -> impl Iterator<Item = u32> + use<> {
        let (rows, columns) =
            if let GlslType::Numbers { rows, columns, .. } = self.ty { (rows, columns) } else { (0, 0) };
        let [start, stride, matrix_stride] = [Key::Offset, Key::Stride, Key::MatrixStride].map(|key| self.get(key));
        let (across, down) = if self.get(Key::RowMajor) != 0 { (4, matrix_stride) } else { (matrix_stride, 4) };
        (0..self.get(Key::Count) * columns * rows).map(move |index| {
            start + index / (rows * columns) * stride + index / rows % columns * across + index % rows * down
        })
    }
}
