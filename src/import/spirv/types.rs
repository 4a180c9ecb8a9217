//! SPIR-V's types and decorations, and where the parts of a uniform lie.

use crate::ir::{Flags, GlslType, Scalar, TEXTURE_TARGETS, Type};
use rspirv::spirv::{BuiltIn, StorageClass, Word};
use std::rc::Rc;

/// The most scalars in one value or variable, and how deep types may nest.
pub const MAX_SCALARS: u32 = 1 << 14;
pub const MAX_DEPTH: u32 = 64;
/// For one type.
pub const MAX_BYTES: u32 = 1 << 30;
const ROW_BYTES: u32 = 16;

#[derive(Clone, Default)]
pub struct Decorations {
    pub name: String,
    pub builtin: Option<BuiltIn>,
    pub location: Option<u32>,
    pub component: u32,
    /// As for `generic.varying`, with all the bits that were given.
    pub mode: u32,
    pub offset: Option<u32>,
    pub array_stride: Option<u32>,
    pub matrix_stride: Option<u32>,
    pub is_row_major: bool,
    pub is_precise: bool,
    pub is_block: bool,
    pub binding: Option<u32>,
    pub set: u32,
    pub spec_id: Option<u32>,
    pub is_buffer_block: bool,
    pub is_read_only: bool,
    pub is_restrict: bool,
    /// What `coherent` and `volatile` ask of each access.
    pub access: Flags,
    /// As for `generic.fma_rounded`.
    pub rounding: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ListKind {
    Vector,
    /// Of columns.
    Matrix,
    Array,
}

#[derive(Clone, Copy)]
pub struct Image {
    pub scalar: Scalar,
    /// As the ops that sample have it.
    pub target: u32,
    pub has_sampler: bool,
}

pub struct Member {
    pub ty: Rc<DataType>,
    pub decorations: Decorations,
    pub offset: u32,
    pub packed_offset: u32,
}

pub enum Shape {
    /// Void, or a function.
    Empty,
    /// Without an image.
    Sampler,
    Scalar(Scalar),
    Image(Image),
    Pointer(Rc<DataType>, StorageClass),
    /// A pointer that is data: an address of 64 bits. Its type may be declared later, so this is the id of its own.
    Address(Word),
    /// An array that ends with its buffer has the length 0.
    List {
        kind: ListKind,
        element: Rc<DataType>,
        length: u32,
        stride: u32,
    },
    /// With its name, if it is an interface block.
    Struct {
        block: Option<String>,
        members: Vec<Member>,
    },
}

/// A value is its scalars, in order. `size` and `align` are those that the module gives, or else std140's.
pub struct DataType {
    pub shape: Shape,
    pub scalars: u32,
    pub samplers: u32,
    pub size: u32,
    pub align: u32,
    /// In a variable of the shader's own, each scalar follows the last at its own alignment.
    pub packed_size: u32,
    pub packed_align: u32,
    pub is_buffer_block: bool,
    pub depth: u32,
}

impl DataType {
    pub fn simple(shape: Shape) -> DataType {
        let size = match shape {
            Shape::Scalar(scalar) => scalar.bytes(),
            Shape::Address(_) => 8,
            _ => 0,
        };
        let (scalars, samplers) = ((size != 0).into(), matches!(shape, Shape::Image(_) | Shape::Sampler).into());
        let depth = if let Shape::Pointer(target, _) = &shape { target.depth + 1 } else { 0 };
        DataType {
            shape,
            scalars,
            samplers,
            size,
            align: size.max(4),
            packed_size: size,
            packed_align: size.max(1),
            is_buffer_block: false,
            depth,
        }
    }

    pub fn list(kind: ListKind, element: Rc<DataType>, length: u32, stride: Option<u32>) -> DataType {
        let (natural, align) = match kind {
            ListKind::Vector => (element.size, element.size * length.next_power_of_two()),
            _ => (element.size.min(1 << 31).next_multiple_of(ROW_BYTES), element.align.max(ROW_BYTES)),
        };
        let stride = stride.unwrap_or(natural);
        let [scalars, samplers, size, packed_size] =
            [element.scalars, element.samplers, stride, element.packed_size].map(|each| each.saturating_mul(length));
        DataType {
            scalars,
            samplers,
            size,
            align,
            packed_size,
            packed_align: element.packed_align,
            is_buffer_block: false,
            depth: element.depth + 1,
            shape: Shape::List { kind, element, length, stride },
        }
    }

    pub fn structure(block: Option<String>, parts: Vec<(Rc<DataType>, Decorations)>) -> DataType {
        let mut whole = DataType { align: ROW_BYTES, ..DataType::simple(Shape::Empty) };
        let place = |(ty, decorations): (Rc<DataType>, Decorations)| {
            let offset = decorations.offset.unwrap_or(whole.size.next_multiple_of(ty.align));
            // Rows that are longer than columns take more room, and the strides of a block say how much.
            let size = match (&ty.shape, decorations.matrix_stride) {
                (Shape::List { kind: ListKind::Matrix, .. }, Some(stride)) => stride.saturating_mul(4),
                _ => ty.size,
            };
            let packed_offset = whole.packed_size.next_multiple_of(ty.packed_align);
            whole.size = whole.size.max(offset.saturating_add(size)).min(MAX_BYTES + 1);
            whole.packed_size = packed_offset.saturating_add(ty.packed_size).min(MAX_BYTES + 1);
            (whole.scalars, whole.samplers) = (whole.scalars.saturating_add(ty.scalars), whole.samplers + ty.samplers);
            (whole.depth, whole.packed_align) =
                (whole.depth.max(ty.depth + 1), whole.packed_align.max(ty.packed_align));
            Member { ty, decorations, offset, packed_offset }
        };
        let members = parts.into_iter().map(place).collect();
        let (size, packed_size) =
            (whole.size.next_multiple_of(ROW_BYTES), whole.packed_size.next_multiple_of(whole.packed_align));
        DataType { shape: Shape::Struct { block, members }, size, packed_size, ..whole }
    }

    pub fn len(&self) -> u32 {
        match &self.shape {
            Shape::List { length, .. } => *length,
            Shape::Struct { members, .. } => members.len() as u32,
            _ => 0,
        }
    }

    /// What is left without its arrays.
    pub fn element(&self) -> &DataType {
        if let Shape::List { kind: ListKind::Array, element, .. } = &self.shape { element.element() } else { self }
    }

    /// How many it takes as an input.
    pub fn locations(&self) -> u32 {
        match &self.shape {
            Shape::List { kind: ListKind::Matrix | ListKind::Array, element, length, .. } => {
                element.locations().saturating_mul(*length)
            }
            Shape::Struct { members, .. } => members.iter().map(|member| member.ty.locations()).sum(),
            _ => self.scalars.min(1),
        }
    }

    /// A part's type, and how many scalars and samplers come before it.
    pub fn part(&self, index: u32) -> Option<(&Rc<DataType>, u32, u32)> {
        match &self.shape {
            Shape::List { element, length, .. } if index < *length || *length == 0 => {
                Some((element, index.saturating_mul(element.scalars), index.saturating_mul(element.samplers)))
            }
            Shape::Struct { members, .. } => {
                let before = || members.iter().take(index as usize).map(|member| &member.ty);
                Some((
                    &members.get(index as usize)?.ty,
                    before().fold(0u32, |sum, ty| sum.saturating_add(ty.scalars)),
                    before().map(|ty| ty.samplers).sum(),
                ))
            }
            _ => None,
        }
    }

    pub fn scalar_types(&self) -> Vec<Type> {
        match &self.shape {
            Shape::Scalar(scalar) => vec![scalar.ty()],
            Shape::Address(_) => vec![Type::I64],
            Shape::List { element, length, .. } => element.scalar_types().repeat(*length as usize),
            Shape::Struct { members, .. } => members.iter().flat_map(|member| member.ty.scalar_types()).collect(),
            _ => Vec::new(),
        }
    }

    /// Each scalar's offset in a variable of the shader's own.
    pub fn packed_offsets(&self, start: u32, offsets: &mut Vec<u32>) {
        match &self.shape {
            Shape::Scalar(_) | Shape::Address(_) => offsets.push(start),
            Shape::List { element, length, .. } if self.scalars > 0 => {
                (0..*length).for_each(|index| element.packed_offsets(start + index * element.packed_size, offsets))
            }
            Shape::Struct { members, .. } => {
                members.iter().for_each(|member| member.ty.packed_offsets(start + member.packed_offset, offsets))
            }
            _ => {}
        }
    }

    pub fn packed_offset(&self, index: u32) -> u32 {
        match &self.shape {
            Shape::Struct { members, .. } => members[index as usize].packed_offset,
            Shape::List { element, .. } => index.wrapping_mul(element.packed_size),
            _ => 0,
        }
    }

    pub fn basic(&self) -> Option<GlslType> {
        match &self.shape {
            &Shape::Scalar(scalar) => Some(GlslType::Numbers { scalar, rows: 1, columns: 1 }),
            Shape::Image(Image { scalar, target, has_sampler }) => {
                let (_, name) = TEXTURE_TARGETS.into_iter().find(|(other, _)| other == target)?;
                Some(if *has_sampler { GlslType::Sampler(*scalar, name) } else { GlslType::Texture(*scalar, name) })
            }
            Shape::Sampler => Some(GlslType::SamplerState),
            Shape::Address(_) => Some(GlslType::Numbers { scalar: Scalar::Uint64, rows: 1, columns: 1 }),
            Shape::List { kind, element, length, .. } => match (kind, element.basic()?) {
                (ListKind::Vector, GlslType::Numbers { scalar, .. }) => {
                    Some(GlslType::Numbers { scalar, rows: *length, columns: 1 })
                }
                (ListKind::Matrix, GlslType::Numbers { scalar, rows, .. }) => {
                    Some(GlslType::Numbers { scalar, rows, columns: *length })
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// A basic type or an array of one, with the array's length and stride.
    pub fn as_variable(&self) -> Option<(GlslType, Option<(u32, u32)>)> {
        match &self.shape {
            Shape::List { kind: ListKind::Array, element, length, stride } => {
                Some((element.basic()?, Some((*length, *stride))))
            }
            _ => Some((self.basic()?, None)),
        }
    }

    /// The name of a part of the variable `name`, as OpenGL spells it.
    pub fn part_name(&self, name: &str, index: u32) -> String {
        match &self.shape {
            Shape::Struct { members, .. } if name.is_empty() => members[index as usize].decorations.name.clone(),
            Shape::Struct { members, .. } => format!("{name}.{}", members[index as usize].decorations.name),
            _ => format!("{name}[{index}]"),
        }
    }
}

/// Where a uniform, or a part of one, lies.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Layout {
    pub buffer: u32,
    pub offset: u32,
    pub matrix_stride: u32,
    pub is_row_major: bool,
    /// That of a column in a matrix of rows.
    component_stride: Option<u32>,
    /// That of its first sampler.
    pub unit: u32,
}

impl Layout {
    pub fn new(buffer: u32, offset: u32, unit: u32) -> Layout {
        Layout { buffer, offset, matrix_stride: ROW_BYTES, is_row_major: false, component_stride: None, unit }
    }

    /// The distance between the parts of a list.
    pub fn stride(&self, ty: &DataType) -> u32 {
        match ty.shape {
            Shape::List { kind: ListKind::Vector, stride, .. } => self.component_stride.unwrap_or(stride),
            Shape::List { kind: ListKind::Matrix, .. } if self.is_row_major => ty.packed_align,
            Shape::List { kind: ListKind::Matrix, .. } => self.matrix_stride,
            Shape::List { stride, .. } => stride,
            _ => 0,
        }
    }

    pub fn part(self, ty: &DataType, index: u32) -> Option<(&Rc<DataType>, Layout)> {
        let (part, _, samplers) = ty.part(index)?;
        let moved = |by: u32| Layout {
            offset: self.offset.saturating_add(by),
            unit: self.unit.saturating_add(samplers),
            ..self
        };
        let layout = match &ty.shape {
            Shape::Struct { members, .. } => {
                let Member { offset, decorations, .. } = &members[index as usize];
                Layout {
                    matrix_stride: decorations.matrix_stride.unwrap_or(ROW_BYTES),
                    is_row_major: decorations.is_row_major,
                    ..moved(*offset)
                }
            }
            Shape::List { kind: ListKind::Matrix, .. } if self.is_row_major => {
                Layout { component_stride: Some(self.matrix_stride), ..moved(ty.packed_align.saturating_mul(index)) }
            }
            _ => moved(self.stride(ty).saturating_mul(index)),
        };
        Some((part, layout))
    }

    pub fn scalar_offsets(self, ty: &DataType, offsets: &mut Vec<u32>) {
        offsets.extend(matches!(ty.shape, Shape::Scalar(_) | Shape::Address(_)).then_some(self.offset));
        let parts = (0..ty.len()).filter(|_| ty.scalars > 0).filter_map(|index| self.part(ty, index));
        parts.for_each(|(part, layout)| layout.scalar_offsets(part, offsets));
    }
}
