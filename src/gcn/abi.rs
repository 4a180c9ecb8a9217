//! Gives arguments, globals and private variables their addresses, and each access its alias set.

use super::MAX_PRIVATE_BYTES;
use crate::abi::hsa::{self, Segment};
use crate::abi::{check_pointers, pack, table_contents};
use crate::error::Result;
use crate::ir::*;
use crate::spec::{Chip, Space, Trait};
use crate::tables::{amdil, feature, generic};
use crate::transform::{Origin, dce, origins};
use hashbrown::{HashMap, HashSet};

const MAX_ARGUMENT_BYTES: u32 = 1 << 20;
const MAX_TABLE_BYTES: u32 = 1 << 26;

pub fn lower_abi(module: &mut Module, chip: &Chip) -> Result<()> {
    if let Some(f) = module.functions.iter().find(|f| !f.is_kernel) {
        return f.loc.fail("'gcn-abi' takes kernels alone: run 'inline' first");
    }
    if let Some(table) = module.globals.iter().find(|global| !global.pointers.is_empty()) {
        return table.loc.fail("a constant table that holds pointers is not supported on GCN");
    }
    let is_table = |global: &Global| global.space != Space::Local;
    let (offsets, size) = pack(
        module.globals.iter().map(|global| if is_table(global) { (global.size, global.align.max(4)) } else { (0, 1) }),
    );
    if let Some(last) = module.globals.last().filter(|_| size > MAX_TABLE_BYTES) {
        return last.loc.fail(format!("constant tables take at most {MAX_TABLE_BYTES} bytes in all"));
    }
    for f in &mut module.functions {
        check_pointers(f, chip)?;
        let (entry, origins) = (f.entry(), origins(f, &module.globals));
        let ops: Vec<Op> = f.all_ops().into_iter().map(|op| f.ops[op]).collect();
        if ops.iter().any(|op| needs_hidden_arguments(op, chip)) {
            f.set_attr(Key::HiddenArguments, f.attrs.get(Key::HiddenArguments).unwrap_or(0) | 1);
        }
        let (segment, written) = (Segment::of(f, chip), written_objects(f, &ops, &origins));
        if segment.size > MAX_ARGUMENT_BYTES {
            return f.loc.fail(format!("a kernel's arguments take at most {MAX_ARGUMENT_BYTES} bytes"));
        }
        let (renamed, in_segment) = Default::default();
        let mut lowering = Lowering {
            b: Builder::new(f, entry),
            chip,
            segment,
            origins,
            written,
            tables: &offsets,
            renamed,
            in_segment,
        };
        lowering.place_variables(&ops, &module.globals)?;
        lowering.block(entry);
        lowering.load_parameters();
        lowering.b.f.substitute(&lowering.renamed);
        dce(f);
    }
    let mut data = vec![0; size.next_multiple_of(4) as usize];
    for (table, &offset) in module.globals.iter().zip(&offsets).filter(|(global, _)| is_table(global)) {
        data[offset as usize..][..table.size as usize].copy_from_slice(&table_contents(table, &offsets));
    }
    let tables = Vec::from_iter(module.globals.iter().filter(|global| is_table(global)));
    let align = tables.iter().map(|table| table.align).fold(4, u32::max);
    let all = tables.first().map(|first| Global {
        name: "tables",
        space: Space::Table,
        size: data.len() as u32,
        align,
        data,
        pointers: Vec::new(),
        loc: first.loc,
    });
    module.globals = all.into_iter().collect();
    Ok(())
}

fn needs_hidden_arguments(op: &Op, chip: &Chip) -> bool {
    let code = op.code.row().canonical;
    matches!(code, generic::IMPLICIT_ARGUMENTS | generic::NUM_GROUPS | generic::GLOBAL_SIZE | generic::LOCAL_SIZE)
        || code == amdil::APERTURE && !chip.has(feature::GLOBAL)
}

/// The objects in global memory that the kernel may write. `None` is any of them.
fn written_objects(f: &Function, ops: &[Op], origins: &Table<Value, Origin>) -> HashSet<Option<u32>> {
    let writes = ops
        .iter()
        .filter(|op| op.code.row().is(Trait::Writes) && matches!(f.space_of(op), Some(Space::Global | Space::Flat)));
    writes.filter_map(|op| Some(origins[op.operands[address_operand(op)?]].object())).collect()
}

struct Lowering<'l, 'a> {
    b: Builder<'l, 'a>,
    chip: &'l Chip,
    segment: Segment,
    origins: Table<Value, Origin>,
    written: HashSet<Option<u32>>,
    /// The offset of each global among the tables.
    tables: &'l [u32],
    renamed: Substitution,
    /// The pointers that lie at a known offset in the argument segment.
    in_segment: HashMap<Value, u32>,
}

impl Lowering<'_, '_> {
    fn place_variables(&mut self, ops: &[Op], globals: &[Global]) -> Result<()> {
        let local_of = |op: &Op| {
            op.attrs.get(Key::Global).map(|index| index as usize).filter(|&index| globals[index].space == Space::Local)
        };
        let mut shapes = vec![(0, 1); globals.len()];
        // An array of whole quads is aligned for the widest access.
        let shape =
            |global: &Global| (global.size, global.align.max(if global.size.is_multiple_of(16) { 16 } else { 4 }));
        ops.iter().filter_map(local_of).for_each(|index| shapes[index] = shape(&globals[index]));
        let ((local, local_bytes), most) = (pack(shapes), 4 * self.chip.lds_dwords);
        if local_bytes > most {
            return self
                .b
                .f
                .loc
                .fail(format!("this kernel needs {local_bytes} bytes of local memory, and there are {most}"));
        }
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
        let locals = ops.iter().filter_map(|op| Some((op, local[local_of(op)?])));
        for (op, address) in locals.chain(allocas.into_iter().zip(private)) {
            self.renamed.insert(op.result(), self.b.f.constant(self.b.f.ty(op.result()), address.into()));
        }
        for (key, amount) in [(Key::LocalBytes, local_bytes), (Key::ScratchDwords, private_bytes.div_ceil(4))] {
            if amount != 0 {
                self.b.f.set_attr(key, amount);
            }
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
            if self.chip.has(feature::ADDR64) && matches!(attrs.space(), Some(Space::Global | Space::Constant)) {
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
        let op = self.b.op(generic::LOAD, &[address], &[ty]);
        self.b.attach(op, &[(Key::Space, Space::Arguments as u32), (Key::Align, align_at(4, offset))]);
        self.b.f.ops[op].result()
    }

    fn hidden(&mut self, offset: u32, ty: Type) -> Value {
        let value = self.argument(self.segment.hidden_offset + offset, ty);
        self.b.resize(value, 32, generic::ZEXT)
    }

    fn launch_size(&mut self, code: crate::spec::OpCode, axis: u32) -> Value {
        match (code, self.b.f.attrs.get(Key::GROUP_SIZE[axis as usize])) {
            (generic::LOCAL_SIZE, Some(size)) => self.b.f.int32(size),
            (generic::LOCAL_SIZE, None) => self.hidden(hsa::GROUP_SIZES + 2 * axis, Type::int(16)),
            (generic::NUM_GROUPS, _) => self.hidden(hsa::BLOCK_COUNTS + 4 * axis, Type::I32),
            _ => {
                let [groups, size] =
                    [generic::NUM_GROUPS, generic::LOCAL_SIZE].map(|part| self.launch_size(part, axis));
                self.b.binary(generic::MUL, groups, size)
            }
        }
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
        let known = op.operands.first().and_then(|pointer| self.in_segment.get(pointer)).copied();
        let (axis, code) = (constant(0).unwrap_or(0).min(2) as u32, op.code.row().canonical);
        Some(match code {
            generic::NUM_GROUPS | generic::GLOBAL_SIZE | generic::LOCAL_SIZE => self.launch_size(code, axis),
            generic::LOCAL_ID => {
                let size = self
                    .b
                    .f
                    .attrs
                    .get(Key::GROUP_SIZE[axis as usize])
                    .unwrap_or(super::launch::max_group_size(self.b.f));
                let operands = [self.b.f.int32(axis), self.b.f.int32(size.clamp(1, 1024).next_power_of_two() - 1)];
                self.b.value(amdil::LOCAL_ID_WITHIN, &operands, Type::I32)
            }
            amdil::APERTURE if !self.chip.has(feature::GLOBAL) => self.hidden(
                if constant(0) == Some(Space::Local as u128) { hsa::SHARED_BASE } else { hsa::PRIVATE_BASE },
                Type::I32,
            ),
            generic::ADDRESS_OF if self.b.f.ty(op.result()) == Type::I64 => {
                let start = self.b.value(amdil::TABLE_POINTER, &[], Type::I64);
                self.b.offset(start, self.tables[op.attrs.get(Key::Global)? as usize])
            }
            generic::IMPLICIT_ARGUMENTS => {
                self.in_segment.insert(op.result(), self.segment.hidden_offset);
                self.pointer_into_segment(self.segment.hidden_offset)
            }
            generic::PTRADD => {
                let offset = u32::try_from(u128::from(known?) + constant(1)?).ok()?;
                self.in_segment.insert(op.result(), offset);
                return None;
            }
            generic::LOAD => {
                let ty = self.b.f.ty(op.result());
                self.argument(known.filter(|offset| offset.saturating_add(ty.bytes()) <= self.segment.size)?, ty)
            }
            _ => return None,
        })
    }

    /// Global memory that the kernel never writes is as good as constant, and the scalar cache may read it.
    fn classify(&mut self, id: OpId) {
        let (op, arena) = (self.b.f.ops[id], self.b.f.arena);
        let Some(index) = address_operand(&op) else { return };
        let object = self.origins.get(op.operands[index]).and_then(|origin| origin.object());
        let is_unwritten = self.written.is_empty()
            || object.is_some() && !self.written.contains(&object) && !self.written.contains(&None);
        let attrs = &mut self.b.f.ops[id].attrs;
        if op.code == generic::LOAD
            && attrs.space() == Some(Space::Global)
            && is_unwritten
            && !op.flags.contains(Flags::VOLATILE)
        {
            *attrs = attrs.with(arena, Key::Space, Space::Constant as u32);
        }
        if let Some(object) = object {
            *attrs = attrs.with(arena, Key::Alias, object);
        }
    }
}
