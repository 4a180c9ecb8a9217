//! Gives blocks their buffers, textures and samplers their units, and loose uniforms their places.
//!
//! Each takes the number of its binding where it can, and otherwise the lowest that is free.

use super::declarations::{Declarations, Global};
use super::types::*;
use crate::abi::shader::*;
use crate::error::{Result, Warning};
use crate::ir::*;
use crate::tables::feature;
use bumpalo::Bump;
use hashbrown::HashMap;
use rspirv::spirv::{BuiltIn, StorageClass, Word};

/// The inputs that the chip does not have, and that a driver sets as uniforms.
const DRAW_PARAMETERS: [(&[BuiltIn], &str); 3] = [
    (&[BuiltIn::BaseVertex], "gl_BaseVertex"),
    (&[BuiltIn::BaseInstance, BuiltIn::InstanceIndex], "gl_BaseInstance"),
    (&[BuiltIn::DrawIndex], "gl_DrawID"),
];

/// The buffers, the textures and the samplers that are taken, 16 bits for each.
#[derive(Default)]
struct Taken(u64);

impl Taken {
    const BUFFERS: u64 = 1;
    const TEXTURES: u64 = 1 << 16;
    const SAMPLERS: u64 = 1 << 32;

    /// The first of `choices` from which `count` numbers are free, in each of `kinds`.
    fn take(&mut self, kinds: u64, count: u32, mut choices: impl Iterator<Item = u32>) -> Option<u32> {
        let mask = |first: u32| (kinds * ((1 << count) - 1)) << first;
        let first = choices.find(|&first| first.saturating_add(count) <= MAX_SAMPLERS && mask(first) & self.0 == 0)?;
        self.0 |= mask(first);
        Some(first)
    }
}

/// The kinds of numbers that a variable needs, and how many.
fn demand(global: &Global) -> Option<(u64, u32)> {
    let kinds = match global.ty.element().shape {
        _ if global.class != StorageClass::UniformConstant => return Some((Taken::BUFFERS, 1)),
        Shape::Sampler => Taken::SAMPLERS,
        Shape::Image(Image { has_sampler: false, .. }) => Taken::TEXTURES,
        _ => Taken::TEXTURES | Taken::SAMPLERS,
    };
    (global.ty.samplers > 0).then_some((kinds, global.ty.samplers))
}

impl Declarations<'_> {
    /// Old modules say so of the block's type.
    pub fn is_storage(&self, global: &Global) -> bool {
        global.class == StorageClass::StorageBuffer || global.ty.element().is_buffer_block
    }

    fn too_many<T>(&self) -> Result<T> {
        self.loc.fail(format!(
            "a shader has at most {MAX_SAMPLERS} samplers, and {MAX_UNIFORM_BUFFERS} buffers of {UNIFORM_BUFFER_BYTES} bytes for its uniforms"
        ))
    }

    /// Each variable's first number, and the buffer of the loose uniforms.
    fn number_uniforms(&mut self, has_loose: bool) -> Result<(HashMap<Word, u32>, u32)> {
        let demands = self.globals.iter().filter(|global| global.is_uniform());
        let mut demands = Vec::from_iter(
            demands.filter_map(|global| Some((global.id, demand(global)?, self.decorations(global.id)))),
        );
        demands.sort_by_key(|(.., decorations)| (decorations.binding.is_none(), decorations.set));
        let (mut taken, mut numbers) = (Taken::default(), HashMap::new());
        for (id, (kinds, count), decorations) in &demands {
            numbers.extend(taken.take(*kinds, *count, decorations.binding.into_iter()).map(|first| (*id, first)));
        }
        let Some(loose) = taken.take(Taken::BUFFERS, has_loose.into(), 0..MAX_UNIFORM_BUFFERS) else {
            return self.too_many();
        };
        demands.retain(|(id, ..)| !numbers.contains_key(id));
        for (id, (kinds, count), Decorations { name, binding, .. }) in demands {
            let Some(first) = taken.take(kinds, count, (kinds == Taken::BUFFERS).into()..MAX_SAMPLERS) else {
                return self.too_many();
            };
            numbers.insert(id, first);
            let message = |binding: u32| {
                format!("the binding {binding} of '{name}' is taken or past the last, so it has the number {first}")
            };
            self.warnings.extend(binding.map(|binding| Warning { loc: self.loc, message: message(binding) }));
        }
        Ok((numbers, loose))
    }

    pub fn place_uniforms<'a>(&mut self, arena: &'a Bump) -> Result<Vec<Variable<'a>>> {
        let builtins = Vec::from_iter(self.globals.iter().filter_map(|global| self.decorations(global.id).builtin));
        let parameters =
            Vec::from_iter(DRAW_PARAMETERS.into_iter().filter(|(own, _)| own.iter().any(|one| builtins.contains(one))));
        let is_loose = |global: &Global| global.class == StorageClass::UniformConstant && global.ty.scalars > 0;
        let (numbers, loose) = self.number_uniforms(!parameters.is_empty() || self.globals.iter().any(is_loose))?;
        // GX2 sets whole registers.
        let (least_align, mut loose_end, mut variables) =
            (if self.reading.has(feature::GX2) { 16 } else { 4 }, 0u32, Vec::new());
        let mut place_loose = |size: u32, align: u32| {
            let offset = loose_end.next_multiple_of(align.max(least_align));
            loose_end = offset + size;
            offset
        };
        for global @ Global { id, ty, class, initializer } in self.globals.iter().filter(|global| global.is_uniform()) {
            let (Decorations { name, binding, set, .. }, number) =
                (self.decorations(*id), numbers.get(id).copied().unwrap_or(0));
            let given =
                binding.map(|binding| [(Key::BindingPoint, binding), (Key::DescriptorSet, set)]).into_iter().flatten();
            let (layout, name) = match (class, &ty.shape) {
                _ if self.is_storage(global) => {
                    return self
                        .loc
                        .fail(format!("'{name}' is a storage buffer, which only a compute shader can have"));
                }
                (StorageClass::UniformConstant, _) => {
                    (Layout::new(loose, place_loose(ty.size, ty.align), number), name)
                }
                (StorageClass::Uniform | StorageClass::PushConstant, Shape::Struct { block: Some(block), .. }) => {
                    let attrs =
                        Vec::from_iter([(Key::Buffer, number), (Key::Size, ty.size)].into_iter().chain(given.clone()));
                    variables.push(Variable::new(arena, Usage::Block, block, GlslType::Block, &attrs, self.loc));
                    (Layout::new(number, 0, 0), if name.is_empty() { name } else { block.clone() })
                }
                _ => {
                    return self.loc.fail(format!(
                        "'{name}' is no uniform, block, input or output that TeraScale's shaders can have"
                    ));
                }
            };
            if layout.offset + ty.size > UNIFORM_BUFFER_BYTES {
                return self.too_many();
            }
            let (initial, first) =
                (initializer.map_or(Ok(&[][..]), |constant| self.constant(constant))?, variables.len());
            self.describe_uniform(arena, &name, (ty, layout), initial, &mut variables);
            if let [sampler @ Variable { usage: Usage::Sampler, .. }] = &mut variables[first..] {
                sampler.attrs = given.fold(sampler.attrs, |attrs, (key, value)| attrs.with(arena, key, value));
            }
            self.uniforms.insert(*id, (ty.clone(), layout));
        }
        for (builtins, name) in parameters {
            let (layout, int) =
                (Layout::new(loose, place_loose(4, 4), 0), DataType::simple(Shape::Scalar(Scalar::Int)));
            self.describe_uniform(arena, name, (&int, layout), &[0], &mut variables);
            self.draw_parameters.extend(builtins.iter().map(|&builtin| (builtin, layout)));
        }
        Ok(variables)
    }

    pub fn describe_uniform<'a>(
        &self,
        arena: &'a Bump,
        name: &str,
        (whole, layout): (&DataType, Layout),
        initial: &[u64],
        variables: &mut Vec<Variable<'a>>,
    ) {
        let Some((ty, array)) = whole.as_variable() else {
            for index in (0..whole.len()).filter(|_| whole.scalars + whole.samplers > 0) {
                let (Some((part, place)), Some((_, first, _))) = (layout.part(whole, index), whole.part(index)) else {
                    break;
                };
                let initial = initial.get(first as usize..(first + part.scalars) as usize).unwrap_or_default();
                self.describe_uniform(arena, &whole.part_name(name, index), (part, place), initial, variables);
            }
            return;
        };
        let (usage, mut attrs) = match ty {
            GlslType::Numbers { .. } => {
                (Usage::Uniform, vec![(Key::Buffer, layout.buffer), (Key::Offset, layout.offset)])
            }
            _ => (Usage::Sampler, vec![(Key::Location, layout.unit)]),
        };
        attrs.extend(array.map(|(count, _)| (Key::Count, count)));
        attrs.extend(array.filter(|_| usage == Usage::Uniform).map(|(_, stride)| (Key::Stride, stride)));
        if let GlslType::Numbers { columns: 2.., .. } = ty {
            attrs.push((Key::MatrixStride, layout.matrix_stride));
            attrs.extend(layout.is_row_major.then_some((Key::RowMajor, 1)));
        }
        let initial = initial.iter().flat_map(|&dword| (dword as u32).to_le_bytes()).collect();
        variables.push(Variable { initial, ..Variable::new(arena, usage, name, ty, &attrs, self.loc) });
    }
}
