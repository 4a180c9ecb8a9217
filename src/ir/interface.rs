//! What a shader shares with its driver: inputs, outputs, uniforms and samplers, under their names in GLSL.

use super::{Attrs, Key, Type};
use crate::error::Loc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    /// A texture, a sampler, or both in one.
    Sampler,
    /// A buffer of uniforms.
    Block,
}

impl Usage {
    pub const KEYWORDS: [(Usage, &str); 5] = [
        (Usage::Input, "generic.input"),
        (Usage::Output, "generic.output"),
        (Usage::Uniform, "generic.uniform"),
        (Usage::Sampler, "generic.sampler"),
        (Usage::Block, "generic.block"),
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Float,
    Int,
    Uint,
    /// A dword that is true unless it is 0.
    Bool,
    // Only compute shaders have the rest.
    Double,
    Half,
    Int64,
    Uint64,
    Int16,
    Uint16,
    Int8,
    Uint8,
}

impl Scalar {
    /// Each with its name, the prefix of its vectors and samplers, and its type.
    const ROWS: [(Scalar, &str, &str, Type); 12] = [
        (Scalar::Float, "float", "", Type::F32),
        (Scalar::Int, "int", "i", Type::I32),
        (Scalar::Uint, "uint", "u", Type::I32),
        (Scalar::Bool, "bool", "b", Type::I1),
        (Scalar::Double, "double", "d", Type::float(64)),
        (Scalar::Half, "float16_t", "f16", Type::float(16)),
        (Scalar::Int64, "int64_t", "i64", Type::I64),
        (Scalar::Uint64, "uint64_t", "u64", Type::I64),
        (Scalar::Int16, "int16_t", "i16", Type::int(16)),
        (Scalar::Uint16, "uint16_t", "u16", Type::int(16)),
        (Scalar::Int8, "int8_t", "i8", Type::I8),
        (Scalar::Uint8, "uint8_t", "u8", Type::I8),
    ];

    pub fn of(ty: Type, is_signed: bool) -> Option<Scalar> {
        let fits = |&(_, name, _, own): &(Scalar, &str, &str, Type)| {
            own == ty && (ty.is_float || name.starts_with("int") == is_signed)
        };
        Scalar::ROWS.into_iter().find(fits).map(|row| row.0)
    }

    pub fn ty(self) -> Type {
        Scalar::ROWS[self as usize].3
    }

    /// In memory.
    pub fn bytes(self) -> u32 {
        if self == Scalar::Bool { 4 } else { self.ty().bytes() }
    }

    /// Hex gives the bits, of a float too.
    pub fn parse(self, text: &str) -> Result<u64, String> {
        let (bits, number) = (8 * self.bytes(), || text.parse::<f64>().ok());
        let integer = |whole: i128| {
            (-(1 << (bits - 1))..1 << bits).contains(&whole).then_some(whole as u64 & u64::MAX >> (64 - bits))
        };
        let hex = |digits: &str| u64::from_str_radix(digits, 16).ok().map(i128::from);
        let parsed = match (text.strip_prefix("0x"), self) {
            (Some(digits), _) => hex(digits).and_then(integer),
            _ if let Some(digits) = text.strip_prefix("-0x") => {
                hex(digits).map(|whole| -whole & ((1 << bits) - 1)).and_then(integer)
            }
            (_, Scalar::Float) => text.parse().ok().map(|number: f32| number.to_bits().into()),
            (_, Scalar::Double) => number().map(f64::to_bits),
            (_, Scalar::Half) => number().map(|number| half::f16::from_f64(number).to_bits().into()),
            (_, Scalar::Bool) => {
                text.to_lowercase().parse().ok().or(number().map(|number| number != 0.0)).map(u64::from)
            }
            _ => text.parse().ok().and_then(integer),
        };
        parsed.ok_or_else(|| format!("'{text}' is no {}", Scalar::ROWS[self as usize].1))
    }
}

/// For a scalar of 32 bits.
pub fn parse_scalar(text: &str, scalar: Scalar) -> Result<u32, String> {
    scalar.parse(text).map(|bits| bits as u32)
}

/// The kinds of texture. Their numbers are the `target` of the ops that sample.
pub const TEXTURE_TARGETS: [(u32, &str); 17] = [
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
    (14, "2DMS"),
    (15, "2DMSArray"),
    (16, "CubeArray"),
    (17, "CubeArrayShadow"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlslType {
    /// A scalar, a vector or a matrix.
    Numbers {
        scalar: Scalar,
        rows: u32,
        columns: u32,
    },
    /// With its name in [`TEXTURE_TARGETS`].
    Sampler(Scalar, &'static str),
    /// A texture that is sampled through a [`GlslType::SamplerState`].
    Texture(Scalar, &'static str),
    SamplerState,
    Block,
}

impl GlslType {
    pub fn name(self) -> String {
        let names = |scalar: Scalar| Scalar::ROWS[scalar as usize];
        match self {
            GlslType::Numbers { scalar, rows: 1, .. } => names(scalar).1.to_owned(),
            GlslType::Numbers { scalar, rows, columns: 1 } => format!("{}vec{rows}", names(scalar).2),
            GlslType::Numbers { scalar, rows, columns } if rows == columns => format!("{}mat{rows}", names(scalar).2),
            GlslType::Numbers { scalar, rows, columns } => format!("{}mat{columns}x{rows}", names(scalar).2),
            GlslType::Sampler(scalar, target) => format!("{}sampler{target}", names(scalar).2),
            GlslType::Texture(scalar, target) => format!("{}texture{target}", names(scalar).2),
            GlslType::SamplerState => "sampler".to_owned(),
            GlslType::Block => "block".to_owned(),
        }
    }

    pub fn named(name: &str) -> Option<GlslType> {
        let of_scalar = |(scalar, ..): (Scalar, &str, &str, Type)| {
            let shapes = (1..=4).flat_map(|columns| (1..=4).map(move |rows| (rows, columns)));
            let numbers = shapes.map(move |(rows, columns)| GlslType::Numbers { scalar, rows, columns });
            let images = TEXTURE_TARGETS
                .map(|(_, target)| [GlslType::Sampler(scalar, target), GlslType::Texture(scalar, target)]);
            numbers.chain(images.into_iter().flatten()).chain([GlslType::SamplerState, GlslType::Block])
        };
        let name = if matches!(name, "mat2x2" | "mat3x3" | "mat4x4") { &name[..4] } else { name };
        Scalar::ROWS.into_iter().flat_map(of_scalar).find(|ty| ty.name() == name)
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

impl<'a> Variable<'a> {
    pub fn new(
        arena: &'a bumpalo::Bump,
        usage: Usage,
        name: &str,
        ty: GlslType,
        attrs: &[(Key, u32)],
        loc: Loc,
    ) -> Self {
        let (name, attrs) = (arena.alloc_str(name), Attrs(arena.alloc_slice_copy(attrs)));
        Variable { usage, name, ty, attrs, initial: Vec::new(), loc }
    }

    pub fn locations(&self) -> std::ops::Range<u32> {
        self.get(Key::Location)..self.get(Key::Location).saturating_add(self.location_count())
    }

    pub fn get(&self, key: Key) -> u32 {
        self.attrs.get(key).unwrap_or(u32::from(key == Key::Count))
    }

    pub fn location_count(&self) -> u32 {
        self.get(Key::Count).saturating_mul(if let GlslType::Numbers { columns, .. } = self.ty { columns } else { 1 })
    }

    /// The first byte of its buffer after a uniform.
    pub fn end(&self) -> u32 {
        let before_last = self.get(Key::Count).saturating_sub(1).saturating_mul(self.get(Key::Stride));
        let each = if let GlslType::Numbers { rows, columns, .. } = self.ty { rows * columns } else { 0 };
        self.scalar_offsets()
            .take(each as usize)
            .max()
            .map_or(0, |offset| offset.saturating_add(before_last).saturating_add(4))
    }

    /// The place in its buffer of each of a uniform's scalars: by element, then column, then row.
    pub fn scalar_offsets(&self) -> impl Iterator<Item = u32> + use<> {
        let (bytes, rows, columns) = if let GlslType::Numbers { scalar, rows, columns } = self.ty {
            (scalar.bytes(), rows, columns)
        } else {
            (0, 0, 0)
        };
        let [start, stride, matrix_stride] = [Key::Offset, Key::Stride, Key::MatrixStride].map(|key| self.get(key));
        let (across, down) = if self.get(Key::RowMajor) != 0 { (bytes, matrix_stride) } else { (matrix_stride, bytes) };
        (0..self.get(Key::Count) * columns * rows).map(move |index| {
            start + index / (rows * columns) * stride + index / rows % columns * across + index % rows * down
        })
    }
}

/// A buffer of uniforms.
pub struct UniformBlock<'v> {
    pub name: &'v str,
    pub buffer: u32,
    pub size: u32,
    /// Nothing for the loose uniforms.
    pub declared: Option<&'v Variable<'v>>,
}

/// In the order of their buffers. That of the loose uniforms is called `default`, which no block of GLSL can be.
pub fn uniform_blocks<'v>(interface: &'v [Variable<'v>]) -> Vec<UniformBlock<'v>> {
    let mut blocks = std::collections::BTreeMap::new();
    for variable in interface.iter().filter(|variable| matches!(variable.usage, Usage::Uniform | Usage::Block)) {
        let buffer = variable.get(Key::Buffer);
        let block = blocks.entry(buffer).or_insert(UniformBlock { name: "default", buffer, size: 0, declared: None });
        block.size = block.size.max(variable.get(Key::Size)).max(variable.end().div_ceil(16).saturating_mul(16));
        if variable.usage == Usage::Block {
            (block.name, block.declared) = (variable.name, Some(variable));
        }
    }
    blocks.into_values().collect()
}

/// The input at a location, and how far into it that is.
pub fn input_at<'v, 'a>(interface: &'v [Variable<'a>], location: u32) -> Option<(&'v Variable<'a>, u32)> {
    let found = interface.iter().find(|input| input.usage == Usage::Input && input.locations().contains(&location))?;
    Some((found, location - found.get(Key::Location)))
}

/// The output of a vertex shader that feeds an input of a fragment shader, as OpenGL matches them: by the locations that
/// the source has given both, and otherwise by name.
pub fn output_for<'v, 'a>(vertex: &'v [Variable<'a>], input: &Variable, is_front: bool) -> Option<&'v Variable<'a>> {
    let outputs = || vertex.iter().filter(|output| output.usage == Usage::Output);
    let is_fixed = |variable: &Variable| variable.attrs.has(Key::FixedLocation);
    let placed = outputs().find(|output| is_fixed(output) && output.get(Key::Location) == input.get(Key::Location));
    let named = |name: &str| outputs().find(|output| output.name == name && !name.is_empty());
    let sided = |side: &str| named(&format!("gl_{side}{}", input.name.strip_prefix("gl_")?));
    let by_name =
        || named(input.name).or_else(|| sided(if is_front { "Front" } else { "Back" })).or_else(|| sided("Front"));
    placed.filter(|_| is_fixed(input) || input.name.is_empty()).or_else(by_name)
}
