//! The kernel that stands for a compute shader. docs/compute.md has its arguments.

use super::buffers::Pointer;
use super::declarations::{Declarations, Global as Declared};
use super::function::{Body, Instances, Item};
use super::malformed;
use super::memory::Place;
use super::types::*;
use crate::abi::{MAX_GROUP_SIZE, argument_offsets, pack, parameter_shapes};
use crate::error::Result;
use crate::ir::*;
use crate::spec::Space;
use crate::tables::{amdil, generic::*};
use bumpalo::Bump;
use rspirv::spirv::{BuiltIn, ExecutionMode, StorageClass, Word};
use std::collections::BTreeMap;
use std::rc::Rc;

/// That of each buffer, and of each variable in shared memory.
const ALIGN: u32 = 16;
const MAX_BUFFERS: usize = 1024;
pub const WAVE_SIZE: u32 = 64;

/// Where a variable of the module is.
#[derive(Clone, Copy)]
pub enum Home {
    /// Its pointer and its size are among the values that every function is handed, from this one on. An array has several.
    Bound {
        first: usize,
        space: Space,
    },
    /// At an offset from such a value.
    Pushed {
        index: usize,
        offset: u32,
    },
    Shared {
        global: u32,
    },
}

/// A set, a binding, and which of OpenGL's three ranges of bindings is meant.
type Slot = (u32, u32, u32);

impl Declarations<'_> {
    pub fn group_size(&self) -> Result<[u32; 3]> {
        let is_it =
            |id: &&Word| self.decorations_of(**id).is_some_and(|own| own.builtin == Some(BuiltIn::WorkgroupSize));
        let by_ids = |ids: Vec<Word>| {
            ids.into_iter().map(|id| self.constant(id).ok()?.first().copied()).collect::<Option<Vec<u64>>>()
        };
        let sizes = self.constants.keys().filter(is_it).min().map(|id| self.constants[id].1.clone());
        let sizes = sizes.or_else(|| by_ids(self.mode_operands(ExecutionMode::LocalSizeId).next()?));
        let sizes = sizes.or_else(|| {
            Some(self.mode_operands(ExecutionMode::LocalSize).next()?.into_iter().map(u64::from).collect())
        });
        match sizes.as_deref().ok_or_else(|| malformed(self.loc))? {
            &[x, y, z] if (1..=MAX_GROUP_SIZE.into()).contains(&x.saturating_mul(y).saturating_mul(z)) => {
                Ok([x, y, z].map(|size| size as u32))
            }
            sizes => {
                self.loc.fail(format!("a work-group has 1 to {MAX_GROUP_SIZE} invocations, and this one has {sizes:?}"))
            }
        }
    }

    /// Several variables may be views of one buffer.
    fn slots(&self) -> BTreeMap<Slot, Vec<&Declared>> {
        let (mut slots, is_opengl) =
            (BTreeMap::<Slot, Vec<_>>::new(), self.reading.glsl.is_some_and(|origin| !origin.is_for_vulkan));
        // A buffer without a binding gets the lowest that is free.
        let (bound, unbound): (Vec<_>, Vec<_>) =
            self.globals.iter().partition(|global| self.decorations(global.id).binding.is_some());
        for global in bound.into_iter().chain(unbound) {
            let range = match global.class {
                StorageClass::AtomicCounter => 2,
                StorageClass::Uniform | StorageClass::StorageBuffer => u32::from(is_opengl && !self.is_storage(global)),
                _ => continue,
            };
            let decorations = self.decorations(global.id);
            let free = || (0..).find(|&binding| !slots.contains_key(&(decorations.set, binding, range)));
            slots
                .entry((decorations.set, decorations.binding.or_else(free).unwrap_or(0), range))
                .or_default()
                .push(global);
        }
        slots
    }

    fn is_read_only(&self, global: &Declared) -> bool {
        let are_all = |wanted: fn(&Decorations) -> bool| match &global.ty.element().shape {
            _ if wanted(&self.decorations(global.id)) => true,
            Shape::Struct { members, .. } => members.iter().all(|member| wanted(&member.decorations)),
            _ => false,
        };
        let is_writable =
            global.class == StorageClass::AtomicCounter || self.is_storage(global) && !are_all(|own| own.is_read_only);
        !is_writable && !are_all(|own| !own.access.is_empty())
    }
}

fn is_array_of_buffers(global: &Declared) -> bool {
    matches!(global.ty.shape, Shape::List { .. }) && global.class != StorageClass::AtomicCounter
}

/// How many buffers a variable stands for. It is 0 for an array without a length, or with several.
fn buffer_count(global: &Declared) -> u32 {
    match global.ty.part(0).filter(|_| is_array_of_buffers(global)) {
        Some((block, ..)) => {
            if matches!(block.shape, Shape::Struct { .. }) {
                global.ty.len()
            } else {
                0
            }
        }
        None => 1,
    }
}

impl<'s, 'a> Body<'s, 'a> {
    pub fn kernel(
        arena: &'a Bump,
        declarations: &'s Declarations<'s>,
        instances: &'s mut Instances,
        module: &mut Module<'a>,
        name: &'a str,
        entry: Word,
    ) -> Result<(Function<'a>, Vec<Variable<'a>>)> {
        let (mut f, size) = (Function::new(arena, name, declarations.loc, 0), declarations.group_size()?);
        (f.bounds.group_size, f.bounds.max_group_size) = (size.map(Some), Some(size.iter().product()));
        f.bounds.has_uniform_groups = true;
        f.set_attr(Key::Compute, 1);
        f.mode.flushes_denormals = declarations.mode_operands(ExecutionMode::DenormPreserve).all(|bits| bits != [32]);
        let mut body = Body::new(f, declarations, instances);
        body.check_float_modes()?;
        let mut variables = body.bind_buffers(module)?;
        variables.extend(body.push_constants(module)?);
        body.instances.handed = body.f.types_of(body.globals.iter().copied());
        body.locate_arguments(&mut variables);
        for global in &declarations.globals {
            match global.class {
                StorageClass::Workgroup => body.share(module, global),
                StorageClass::Private | StorageClass::Input => body.own_variable(global, size)?,
                _ if body.instances.homes.contains_key(&global.id) => {}
                class => {
                    return body.loc.fail(format!("a compute shader cannot have a variable of the class {class:?}"));
                }
            }
        }
        body.instances.first_table = module.globals.len() as u32;
        body.clear_shared(size)?;
        body.call(entry, &[], &[])?;
        body.b().op(RETURN, &[], &[]);
        Ok((body.f, variables))
    }

    fn check_float_modes(&self) -> Result<()> {
        let has = |mode: ExecutionMode, is_single: bool| {
            self.declarations.mode_operands(mode).any(|bits| (bits == [32]) == is_single)
        };
        match () {
            _ if has(ExecutionMode::DenormFlushToZero, false) => {
                self.loc.fail("only the denormals of 32 bits can be flushed")
            }
            _ if has(ExecutionMode::DenormPreserve, true) && !self.declarations.reading.is_gcn() => {
                self.loc.fail("TeraScale cannot keep the denormals of 32 bits")
            }
            _ => Ok(()),
        }
    }

    fn parameter(&mut self, module: &mut Module<'a>, ty: Type, name: &str, attrs: &[(Key, u32)]) {
        let (arena, entry) = (self.f.arena, self.f.entry());
        let name = module.add_text(arena, name);
        self.globals.push(self.f.add_param(entry, ty));
        self.f.param_attrs.push(Attrs(arena.alloc_slice_copy(attrs)).with(arena, Key::Name, name));
    }

    /// Each block has the index of its first parameter as its location.
    fn bind_buffers(&mut self, module: &mut Module<'a>) -> Result<Vec<Variable<'a>>> {
        let (declarations, mut blocks) = (self.declarations, Vec::new());
        for ((set, binding, range), views) in declarations.slots() {
            let (first, count) = (self.globals.len(), views.iter().map(|view| buffer_count(view)).max().unwrap_or(1));
            if views.iter().any(|view| buffer_count(view) == 0)
                || first / 2 + count as usize > MAX_BUFFERS
                || set.max(binding) > 0xffff
            {
                return self.loc.fail(format!("a compute shader has at most {MAX_BUFFERS} buffers, with bindings below 65536, in arrays of one fixed length"));
            }
            let space =
                if views.iter().all(|view| declarations.is_read_only(view)) { Space::Constant } else { Space::Global };
            let name = match &views[0].ty.element().shape {
                Shape::Struct { block: Some(name), .. } if !name.is_empty() => name.clone(),
                _ => format!("{}{binding}", if range == 2 { "counters" } else { "binding" }),
            };
            let is_restrict = views.iter().all(|view| declarations.decorations(view.id).is_restrict);
            let attrs = [(Key::Space, space as u32), (Key::Align, ALIGN), (Key::NoAlias, 1)];
            for _ in 0..count {
                self.parameter(module, self.pointer_type(space), &name, &attrs[..2 + usize::from(is_restrict)]);
                self.parameter(module, Type::I32, &format!("{name}.size"), &[(Key::BufferSize, 1)]);
            }
            self.instances.homes.extend(views.iter().map(|view| (view.id, Home::Bound { first, space })));
            let kind = module.add_text(
                self.f.arena,
                if range == 2 {
                    "counters"
                } else if declarations.is_storage(views[0]) {
                    "storage"
                } else {
                    "uniform"
                },
            );
            let attrs = [
                (Key::DescriptorSet, set),
                (Key::BindingPoint, binding),
                (Key::Count, count),
                (Key::Location, first as u32),
                (Key::Kind, kind),
            ];
            blocks.push(Variable::new(self.f.arena, Usage::Block, &name, GlslType::Block, &attrs, self.loc));
        }
        Ok(blocks)
    }

    /// OpenGL's loose uniforms count as push constants.
    fn push_constants(&mut self, module: &mut Module<'a>) -> Result<Vec<Variable<'a>>> {
        let (declarations, index, mut variables, mut end) = (self.declarations, self.globals.len(), Vec::new(), 0u32);
        for global in declarations
            .globals
            .iter()
            .filter(|global| matches!(global.class, StorageClass::PushConstant | StorageClass::UniformConstant))
        {
            let is_loose = global.class == StorageClass::UniformConstant;
            let (offset, mut offsets) = (if is_loose { end.next_multiple_of(global.ty.align) } else { 0 }, Vec::new());
            if global.ty.size.saturating_add(offset) >= 1 << 15 || global.ty.scalars > MAX_SCALARS {
                return self.loc.fail("the push constants take less than 32 KiB");
            }
            let (layout, name) = (
                Layout::new(0, offset, 0),
                if is_loose { declarations.decorations(global.id).name } else { String::new() },
            );
            layout.scalar_offsets(&global.ty, &mut offsets);
            end = offsets
                .into_iter()
                .zip(global.ty.scalar_types())
                .map(|(offset, ty)| offset + self.stored_type(ty).bytes())
                .fold(end, u32::max);
            let initial = global.initializer.map_or(Ok(&[][..]), |constant| declarations.constant(constant))?;
            declarations.describe_uniform(self.f.arena, &name, (&global.ty, layout), initial, &mut variables);
            self.instances.homes.insert(global.id, Home::Pushed { index, offset });
        }
        if self.instances.homes.values().any(|home| matches!(home, Home::Pushed { .. })) {
            let (size, name) = (end.max(1).next_multiple_of(4), "push_constants");
            self.parameter(module, self.pointer_type(Space::Constant), name, &[(Key::ByValue, size), (Key::Align, 8)]);
            let attrs = [(Key::Location, index as u32), (Key::Size, size)];
            variables.push(Variable::new(self.f.arena, Usage::Block, name, GlslType::Block, &attrs, self.loc));
        }
        Ok(variables)
    }

    fn locate_arguments(&self, variables: &mut [Variable<'a>]) {
        let shapes = parameter_shapes(&self.f);
        let (offsets, _) = if self.declarations.reading.is_gcn() { pack(shapes) } else { argument_offsets(shapes) };
        for block in variables.iter_mut().filter(|variable| variable.usage == Usage::Block) {
            block.attrs = block.attrs.with(self.f.arena, Key::Offset, offsets[block.get(Key::Location) as usize]);
        }
    }

    fn share(&mut self, module: &mut Module<'a>, global: &Declared) {
        let number = module.globals.len() as u32;
        let name = self.f.arena.alloc_str(&format!("{}.{number}", self.declarations.decorations(global.id).name));
        let align = if global.ty.packed_size >= ALIGN { ALIGN } else { global.ty.packed_align.max(4) };
        module.globals.push(Global::new(name, Space::Local, global.ty.packed_size, align, self.loc));
        self.instances.homes.insert(global.id, Home::Shared { global: number });
    }

    /// A variable with an initializer starts as zeros.
    fn clear_shared(&mut self, size: [u32; 3]) -> Result<()> {
        let cleared = Vec::from_iter(
            self.declarations
                .globals
                .iter()
                .filter(|global| global.class == StorageClass::Workgroup && global.initializer.is_some()),
        );
        for global in &cleared {
            let (_, Place::Memory(pointer)) = self.place(global.id)? else { return Err(malformed(self.loc)) };
            let (first, unit) = (self.local_index(size), global.ty.packed_align.min(4));
            self.repeat(&[first], |this, state| {
                let offset = this.b().with_constant(MUL, state[0], unit.into());
                let is_done = this.b().compare_constant(UGE, offset, global.ty.packed_size.into());
                this.b().break_if(is_done, state);
                let address = this.b().binary(PTRADD, pointer.base, offset);
                let zero = this.f.constant(Type::int(8 * unit as u8), 0);
                this.b().store(address, Space::Local, unit, zero);
                vec![this.b().with_constant(ADD, state[0], size.iter().product::<u32>().into())]
            });
        }
        if !cleared.is_empty() {
            self.barrier(Flags::WORKGROUP);
        }
        Ok(())
    }

    fn own_variable(&mut self, global: &Declared, size: [u32; 3]) -> Result<()> {
        let address = self.variable(global.id, global.ty.clone(), global.initializer)?;
        self.globals.push(address);
        if global.class == StorageClass::Input {
            let values = self
                .built_in(self.declarations.decorations(global.id).builtin.ok_or_else(|| malformed(self.loc))?, size)?;
            let values = self
                .reinterpreted(&values, &global.ty.scalar_types())
                .or_else(|| self.reinterpreted(values.get(..2)?, &global.ty.scalar_types()));
            self.store_private(address, &global.ty, &values.ok_or_else(|| malformed(self.loc))?);
        }
        Ok(())
    }

    fn along_axes(&mut self, code: crate::spec::OpCode) -> [Value; 3] {
        [0, 1, 2].map(|axis| {
            let axis = self.f.int32(axis);
            self.b().value(code, &[axis], Type::I32)
        })
    }

    fn local_index(&mut self, size: [u32; 3]) -> Value {
        let [x, y, z] = self.along_axes(LOCAL_ID);
        [(y, size[1]), (x, size[0])].into_iter().fold(z, |outer, (inner, size)| self.scaled_sum(outer, size, inner))
    }

    fn scaled_sum(&mut self, outer: Value, size: u32, inner: Value) -> Value {
        let first = self.b().with_constant(MUL, outer, size.into());
        self.b().binary(ADD, first, inner)
    }

    fn built_in(&mut self, builtin: BuiltIn, size: [u32; 3]) -> Result<Vec<Value>> {
        Ok(match builtin {
            BuiltIn::LocalInvocationId => self.along_axes(LOCAL_ID).into(),
            BuiltIn::WorkgroupId => self.along_axes(GROUP_ID).into(),
            BuiltIn::NumWorkgroups => self.along_axes(NUM_GROUPS).into(),
            BuiltIn::WorkgroupSize => size.map(|size| self.f.int32(size)).into(),
            BuiltIn::LocalInvocationIndex => vec![self.local_index(size)],
            BuiltIn::GlobalInvocationId => {
                let (groups, ids) = (self.along_axes(GROUP_ID), self.along_axes(LOCAL_ID));
                (0..3).map(|axis| self.scaled_sum(groups[axis], size[axis], ids[axis])).collect()
            }
            BuiltIn::DeviceIndex => vec![self.f.int32(0)],
            _ if !self.declarations.reading.is_gcn() => {
                return self.loc.fail(format!("the built-in input {builtin:?} is not supported on TeraScale"));
            }
            BuiltIn::SubgroupSize => vec![self.f.int32(WAVE_SIZE)],
            BuiltIn::NumSubgroups => vec![self.f.int32(size.iter().product::<u32>().div_ceil(WAVE_SIZE))],
            BuiltIn::SubgroupLocalInvocationId => vec![self.lane()],
            BuiltIn::SubgroupId => {
                let index = self.local_index(size);
                let own = self.b().with_constant(UDIV, index, WAVE_SIZE.into());
                vec![if size.iter().product::<u32>() > WAVE_SIZE {
                    self.b().value(amdil::FIRST_LANE, &[own], Type::I32)
                } else {
                    own
                }]
            }
            _ => self
                .lane_mask(builtin)
                .ok_or_else(|| self.loc.error(format!("the built-in input {builtin:?} is not supported")))?,
        })
    }

    /// A variable that is in memory.
    pub fn at_home(&mut self, global: &Declared, home: Home) -> Item {
        let decorations = self.declarations.decorations_of(global.id);
        let mut pointer = match home {
            Home::Bound { .. } if is_array_of_buffers(global) => {
                return Item::Place(global.ty.clone(), Place::Bindings(global.id));
            }
            Home::Bound { first, space } => {
                Pointer { size: Some(self.globals[first + 1]), ..Pointer::new(space, self.globals[first], ALIGN) }
            }
            Home::Pushed { index, offset } => {
                Pointer { layout: Layout::new(0, offset, 0), ..Pointer::new(Space::Constant, self.globals[index], 8) }
            }
            Home::Shared { global: number } => {
                let align = if global.ty.packed_size >= ALIGN { ALIGN } else { global.ty.packed_align };
                Pointer::new(Space::Local, self.address_of(number, Space::Local), align)
            }
        };
        if global.class == StorageClass::AtomicCounter {
            (pointer.is_packed, pointer.layout.offset) = (true, decorations.and_then(|own| own.offset).unwrap_or(0));
        }
        pointer.flags = decorations.map_or(Flags::empty(), |own| own.access);
        Item::Place(global.ty.clone(), Place::Memory(pointer))
    }

    /// One of an array of buffers.
    pub fn binding_at(&mut self, array: &DataType, variable: Word, index: Value) -> Result<(Rc<DataType>, Place)> {
        let (Some(&Home::Bound { first, space }), Some((block, ..))) =
            (self.instances.homes.get(&variable), array.part(0))
        else {
            return Err(malformed(self.loc));
        };
        let index = self.resized(index, 32, ZEXT);
        let [base, size] = [0, 1].map(|part| {
            let all =
                Vec::from_iter(self.globals[first + part..].iter().copied().step_by(2).take(array.len() as usize));
            self.pick(&all, index)
        });
        let flags = self.declarations.decorations(variable).access;
        Ok((block.clone(), Place::Memory(Pointer { size: Some(size), flags, ..Pointer::new(space, base, ALIGN) })))
    }
}
