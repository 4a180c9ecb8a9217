//! Gives arguments, globals and private variables their addresses, and each access its alias set.

use super::MAX_PRIVATE_BYTES;
use super::globals::{self, Home};
use super::hidden;
use crate::abi::hsa::{self, Segment};
use crate::abi::{check_pointers, pack};
use crate::analysis::{Clobber, Origin, Uniformity, origins, unclobbered_loads, uniformity};
use crate::error::Result;
use crate::ir::*;
use crate::spec::{Chip, OpCode, Space};
use crate::tables::{amdil, feature, generic};
use crate::transform::dce;
use hashbrown::HashMap;

const MAX_ARGUMENT_BYTES: u32 = 1 << 20;

pub fn lower_abi(module: &mut Module, chip: &Chip) -> Result<()> {
    if let Some(f) = module.functions.iter().find(|f| !f.is_entry_point()) {
        return f.loc.fail("'gcn-abi' takes kernels alone: run 'inline' first");
    }
    let ((homes, kept), version) = (globals::place(module)?, module.version());
    for f in &mut module.functions {
        check_pointers(f, chip)?;
        let (entry, origins) = (f.entry(), origins(f, &module.globals));
        let mut ops = Vec::new();
        f.for_each_op(|_, op| ops.extend((op.code == generic::ALLOCA || op.attrs.has(Key::Global)).then_some(*op)));
        let mut wanted = f.bounds.hidden_arguments.unwrap_or(0);
        if f.has_op(|op| needs_hidden_arguments(op, chip, version)) {
            wanted |= hsa::ANY;
        } else if wanted & hsa::ONLY_IF_READ != 0 {
            wanted = 0;
        }
        if wanted != 0 {
            let read = hidden::arguments_read(f, version);
            wanted = read & hsa::DYNAMIC_LOCAL | if wanted & hsa::ONLY_IF_READ != 0 { wanted & read } else { wanted };
        }
        let (segment, constant_loads) = (Segment::with_hidden(f, chip, version, wanted), constant_loads(f, &origins));
        if segment.size > MAX_ARGUMENT_BYTES {
            return f.loc.fail(format!("a kernel's arguments take at most {MAX_ARGUMENT_BYTES} bytes"));
        }
        let (renamed, in_segment) = Default::default();
        let mut lowering = Lowering {
            b: Builder::new(f, entry),
            chip,
            version,
            segment,
            origins,
            constant_loads,
            homes: &homes,
            renamed,
            in_segment,
        };
        lowering.place_local_variables(&ops, &module.globals)?;
        lowering.place_private_variables(&ops)?;
        lowering.block(entry);
        lowering.load_parameters();
        lowering.b.f.substitute(&lowering.renamed);
        dce(lowering.b.f);
        super::inline_asm::run_for_each_value(lowering.b.f);
        if wanted != 0 || f.bounds.hidden_arguments.is_some() {
            f.bounds.hidden_arguments =
                Some(if module.printf_formats.is_empty() { wanted } else { wanted | hsa::PRINTF });
        }
    }
    module.globals = kept;
    Ok(())
}

fn needs_hidden_arguments(op: &Op, chip: &Chip, version: CodeObjectVersion) -> bool {
    match op.code.row().canonical {
        generic::IMPLICIT_ARGUMENTS => true,
        _ if version == CodeObjectVersion::V4 => false,
        generic::NUM_GROUPS | generic::GLOBAL_SIZE | generic::LOCAL_SIZE => true,
        code => code == amdil::APERTURE && !chip.has(feature::GLOBAL),
    }
}

/// The loads that the scalar cache may serve. One that must keep its place among the stores is of use only if it is uniform.
fn constant_loads(f: &Function, origins: &Table<Value, Origin>) -> HashMap<OpId, Clobber> {
    let (mut loads, mut levels) = (unclobbered_loads(f, origins), None);
    loads.retain(|&load, &mut clobber| {
        clobber == Clobber::Never
            || levels.get_or_insert_with(|| uniformity(f))[f.ops[load].operands[0]] != Uniformity::Divergent
    });
    loads
}

struct Lowering<'l, 'a> {
    b: Builder<'l, 'a>,
    chip: &'l Chip,
    version: CodeObjectVersion,
    segment: Segment,
    origins: Table<Value, Origin>,
    constant_loads: HashMap<OpId, Clobber>,
    homes: &'l [Home],
    renamed: Substitution,
    /// The pointers that lie at a known offset in the argument segment.
    in_segment: HashMap<Value, u32>,
}

impl Lowering<'_, '_> {
    /// The launch adds the dynamic part after all the rest.
    fn place_local_variables(&mut self, ops: &[Op], globals: &[Global]) -> Result<()> {
        let local_of = |op: &Op| {
            op.attrs.get(Key::Global).map(|index| index as usize).filter(|&index| globals[index].space == Space::Local)
        };
        let (mut shapes, mut reserved) = (vec![(0, 1); globals.len()], self.b.f.frame.local_bytes);
        let mut dynamic_align = None;
        for index in ops.iter().filter_map(local_of) {
            let Global { size, align, attrs, .. } = globals[index];
            match attrs.get(Key::Offset) {
                _ if globals[index].is_dynamic_local() => dynamic_align = dynamic_align.max(Some(align)),
                Some(offset) => reserved = reserved.max(offset.saturating_add(size)),
                // An array of whole quads is aligned for the widest access.
                None => shapes[index] = (size, align.max(if size.is_multiple_of(16) { 16 } else { 4 })),
            }
        }
        let (offsets, bytes) = pack([(reserved, 1)].into_iter().chain(shapes).chain([(0, dynamic_align.unwrap_or(1))]));
        let most = 4 * self.chip.lds_dwords;
        if bytes > most {
            return self.b.f.loc.fail(format!("this kernel needs {bytes} bytes of local memory, and there are {most}"));
        }
        for (op, index) in ops.iter().filter_map(|op| Some((op, local_of(op)?))) {
            let fixed =
                if globals[index].is_dynamic_local() { Some(bytes) } else { globals[index].attrs.get(Key::Offset) };
            self.give_address(op, fixed.unwrap_or(offsets[1 + index]));
        }
        self.b.f.frame.local_bytes = bytes;
        Ok(())
    }

    fn give_address(&mut self, op: &Op, address: u32) {
        self.renamed.insert(op.result(), self.b.f.constant(self.b.f.ty(op.result()), address.into()));
    }

    fn place_private_variables(&mut self, ops: &[Op]) -> Result<()> {
        let mut allocas = Vec::from_iter(ops.iter().filter(|op| op.code == generic::ALLOCA));
        // The small ones come first, where an instruction's offset reaches them.
        let shape = |op: &&Op| (op.attrs.get(Key::Size).unwrap_or(0), op.attrs.align().max(4));
        allocas.sort_by_key(shape);
        let (private, private_bytes) = pack(allocas.iter().map(shape));
        if let Some(largest) = allocas.last().filter(|_| private_bytes > MAX_PRIVATE_BYTES) {
            return largest.loc.fail(format!(
                "private variables take {private_bytes} bytes, and scratch memory holds {MAX_PRIVATE_BYTES}"
            ));
        }
        allocas.into_iter().zip(private).for_each(|(op, address)| self.give_address(op, address));
        if private_bytes != 0 {
            self.b.f.frame.scratch_dwords = private_bytes.div_ceil(4);
        }
        let by_value = self.b.f.params().iter().zip(&self.b.f.param_attrs).zip(&self.segment.arguments);
        self.in_segment.extend(
            by_value
                .filter(|((_, attrs), _)| attrs.get(Key::ByValue).is_some())
                .map(|((&param, _), argument)| (param, argument.offset)),
        );
        Ok(())
    }

    fn load_parameters(&mut self) {
        let entry = self.b.f.entry();
        let (ops, params) = (self.b.refill(entry), self.b.f.params().to_vec());
        self.b.loc = self.b.f.loc;
        for (index, param) in params.into_iter().enumerate() {
            let (attrs, offset, ty) =
                (self.b.f.param_attrs[index], self.segment.arguments[index].offset, self.b.f.ty(param));
            let mut value = if attrs.get(Key::ByValue).is_some() {
                self.pointer_into_segment(offset)
            } else {
                self.argument(offset, ty)
            };
            if !self.chip.has(feature::FLAT) && matches!(attrs.space(), Some(Space::Global | Space::Constant)) {
                value = self.b.value(amdil::BASE, &[value], ty);
            }
            self.renamed.insert(param, value);
        }
        self.b.f.blocks[entry].ops.extend(ops);
    }

    fn pointer_into_segment(&mut self, offset: u32) -> Value {
        let start = self.b.value(amdil::KERNARG_POINTER, &[], Type::I64);
        self.b.offset(start, offset)
    }

    fn argument(&mut self, offset: u32, ty: Type) -> Value {
        let address = self.b.f.int32(offset);
        self.b.load(address, Space::Arguments, align_at(4, offset), ty)
    }

    fn hidden(&mut self, offset: u32, ty: Type) -> Value {
        let value = self.argument(self.segment.hidden_offset + offset, ty);
        self.b.resize(value, 32, generic::ZEXT)
    }

    /// Loads from what `pointer` gives, which the kernel cannot change.
    fn load_through(&mut self, pointer: OpCode, operands: &[Value], offset: u32, ty: Type) -> Value {
        let start = self.b.value(pointer, operands, Type::I64);
        let address = self.b.offset(start, offset);
        let value = self.b.load(address, Space::Constant, align_at(4, offset), ty);
        self.b.resize(value, ty.bits.max(32), generic::ZEXT)
    }

    /// The local size is that of a whole group, and the number of groups includes a partial one.
    fn launch_size(&mut self, code: OpCode, axis: u32) -> Value {
        let (packet, half, is_old) = (amdil::DISPATCH_POINTER, Type::int(16), self.version == CodeObjectVersion::V4);
        match (code, self.b.f.bounds.group_size[axis as usize]) {
            (generic::LOCAL_SIZE, Some(size)) => self.b.f.int32(size),
            (generic::LOCAL_SIZE, _) if is_old => {
                self.load_through(packet, &[], hsa::PACKET_GROUP_SIZES + 2 * axis, half)
            }
            (generic::LOCAL_SIZE, _) => self.hidden(hsa::GROUP_SIZES + 2 * axis, half),
            (generic::GLOBAL_SIZE, _) if is_old => {
                self.load_through(packet, &[], hsa::PACKET_GRID_SIZES + 4 * axis, Type::I32)
            }
            _ if is_old => {
                let [items, size] =
                    [generic::GLOBAL_SIZE, generic::LOCAL_SIZE].map(|part| self.launch_size(part, axis));
                let last_item = self.b.with_constant(generic::SUB, items, 1);
                let last_group = self.b.binary(generic::UDIV, last_item, size);
                self.b.with_constant(generic::ADD, last_group, 1)
            }
            _ => {
                let mut whole = self.hidden(hsa::BLOCK_COUNTS + 4 * axis, Type::I32);
                let mut rest = self.hidden(hsa::REMAINDERS + 2 * axis, half);
                if code == generic::GLOBAL_SIZE {
                    let size = self.launch_size(generic::LOCAL_SIZE, axis);
                    whole = self.b.binary(generic::MUL, whole, size);
                } else {
                    rest = self.b.with_constant(generic::UMIN, rest, 1);
                }
                if self.b.f.bounds.has_uniform_groups { whole } else { self.b.binary(generic::ADD, whole, rest) }
            }
        }
    }

    /// For a chip that has it in no register.
    fn aperture(&mut self, is_local: bool) -> Value {
        if self.version == CodeObjectVersion::V4 {
            let offset = if is_local { hsa::QUEUE_SHARED_BASE } else { hsa::QUEUE_PRIVATE_BASE };
            return self.load_through(amdil::QUEUE_POINTER, &[], offset, Type::I32);
        }
        self.hidden(if is_local { hsa::SHARED_BASE } else { hsa::PRIVATE_BASE }, Type::I32)
    }

    fn address_of(&mut self, global: u32) -> Option<Value> {
        Some(match self.homes[global as usize] {
            Home::Local => return None,
            Home::Table(offset) => {
                let start = self.b.value(amdil::TABLE_POINTER, &[], Type::I64);
                self.b.offset(start, offset)
            }
            Home::Symbol(index) => {
                let index = self.b.f.int32(index);
                self.b.value(amdil::SYMBOL_ADDRESS, &[index], Type::I64)
            }
            Home::Slot(index) => {
                let index = self.b.f.int32(index);
                self.load_through(amdil::SYMBOL_ADDRESS, &[index], 0, Type::I64)
            }
        })
    }

    fn block(&mut self, block: BlockId) {
        for id in self.b.refill(block) {
            let op = self.b.f.ops[id];
            op.regions().iter().for_each(|&region| self.block(region));
            (self.b.block, self.b.loc) = (block, op.loc);
            match self.lowered(&op) {
                Some(value) => self.renamed.insert(op.result(), value),
                None => {
                    self.classify(id);
                    self.b.append(id);
                }
            }
        }
    }

    /// What stands for an op that asks about the launch.
    fn lowered(&mut self, op: &Op) -> Option<Value> {
        let constant = |index: usize| self.b.f.as_constant(*op.operands.get(index)?);
        let known = || self.in_segment.get(op.operands.first()?).copied();
        let (axis, code) = (|| constant(0).unwrap_or(0).min(2) as u32, op.code.row().canonical);
        Some(match code {
            generic::NUM_GROUPS | generic::GLOBAL_SIZE | generic::LOCAL_SIZE => self.launch_size(code, axis()),
            generic::LOCAL_ID => {
                let axis = axis();
                let size = self.b.f.bounds.group_size[axis as usize].unwrap_or(super::launch::max_group_size(self.b.f));
                let operands = [self.b.f.int32(axis), self.b.f.int32(size.clamp(1, 1024).next_power_of_two() - 1)];
                self.b.value(amdil::LOCAL_ID_WITHIN, &operands, Type::I32)
            }
            amdil::APERTURE if !self.chip.has(feature::GLOBAL) => {
                self.aperture(constant(0) == Some(Space::Local as u128))
            }
            generic::ADDRESS_OF if self.b.f.ty(op.result()) == Type::I64 => {
                self.address_of(op.attrs.get(Key::Global)?)?
            }
            generic::IMPLICIT_ARGUMENTS => {
                self.in_segment.insert(op.result(), self.segment.hidden_offset);
                self.pointer_into_segment(self.segment.hidden_offset)
            }
            generic::PTRADD => {
                let offset = u32::try_from(u128::from(known()?) + constant(1)?).ok()?;
                self.in_segment.insert(op.result(), offset);
                return None;
            }
            generic::LOAD => {
                let ty = self.b.f.ty(op.result());
                let offset = known().filter(|offset| offset.saturating_add(ty.bytes()) <= self.segment.size)?;
                self.argument(offset, ty)
            }
            _ => return None,
        })
    }

    /// Global memory that the kernel has not written is as good as constant.
    fn classify(&mut self, id: OpId) {
        let (op, arena) = (self.b.f.ops[id], self.b.f.arena);
        let Some(index) = address_operand(&op) else { return };
        let object = self.origins.get(op.operands[index]).and_then(|origin| origin.object());
        let Op { attrs, flags, .. } = &mut self.b.f.ops[id];
        if let Some(&clobber) = self.constant_loads.get(&id) {
            *attrs = attrs.with(arena, Key::Space, Space::Constant as u32);
            flags.set(Flags::OVERWRITABLE, clobber == Clobber::Later);
        }
        if let Some(object) = object {
            *attrs = attrs.with(arena, Key::Alias, object);
        }
    }
}
