//! Gives arguments, globals and private variables their addresses, and each access its real space and alias set.

use super::memory_model::order_memory;
use super::shader_abi::{check_interface, check_ops, lower_interface, use_uniform_registers};
use super::{Target, first_indexed};
use crate::abi::*;
use crate::analysis::{ARGUMENTS, BUFFERS, Origin, TABLES, origins};
use crate::error::Result;
use crate::ir::*;
use crate::isa::r600::MAX_SCRATCH_ARRAY;
use crate::spec::Space;
use crate::tables::generic;
use crate::transform::dce;

/// Constant buffer 0 holds 4,096 vec4s.
const MAX_ARGUMENT_BYTES: u32 = 65536;
/// All of the local data share. A chip's `lds_dwords` is the part that its driver can hand out.
const LDS_BYTES: u32 = 32768;

/// What the code must suit, besides the chip.
#[derive(Clone, Copy, Default)]
pub struct Driver {
    /// Kernels get only what Mesa's Clover sets up.
    pub is_clover: bool,
    /// Blocks unless it is given.
    pub uniform_mode: Option<shader::UniformMode>,
}

pub fn lower_abi(module: &mut Module, target: Target, indexed_dwords: u32, driver: Driver) -> Result<()> {
    if let Some(f) = module.functions.iter().find(|f| !f.is_entry_point()) {
        return f.loc.fail("'r600-abi' takes kernels alone: run 'inline' first");
    }
    if driver.uniform_mode == Some(shader::UniformMode::Registers) {
        use_uniform_registers(module, target.chip)?;
    }
    for f in &mut module.functions {
        check_pointers(f, target.chip)?;
        check_ops(f, target.chip)?;
        lower_interface(f, target.chip)?;
        order_memory(f);
        if driver.is_clover {
            super::clover::prepare(f, target.chip)?;
        }
    }
    check_interface(&module.interface, target.chip)?;
    if let Some(global) = module.globals.iter().find(|global| global.space == Space::Global || global.is_declared()) {
        return global.loc.fail(format!("'@{}' is neither in local memory nor a constant with a value", global.name));
    }
    let all_origins: Vec<_> = module.functions.iter().map(|f| origins(f, &module.globals)).collect();
    let is_tagged = module.functions.iter().zip(&all_origins).any(|(f, origins)| {
        let is_unclear = |op: &Op| {
            op.attrs.space() == Some(Space::Constant) && !matches!(origins[op.operands[0]], Origin::Object(_))
        };
        f.has_op(|op| op.code == generic::LOAD && is_unclear(op))
    });

    let table_shape =
        |global: &Global| if global.space == Space::Local { (0, 1) } else { (global.size, global.align.max(4)) };
    let (offsets, size) = pack(module.globals.iter().map(table_shape));
    if let Some(last) = module.globals.last().filter(|_| size > MAX_TABLE_BYTES) {
        return last.loc.fail(format!("constant tables take at most {MAX_TABLE_BYTES} bytes in all"));
    }
    let addresses: Vec<u32> = offsets.iter().map(|offset| offset + if is_tagged { TABLE_TAG } else { 0 }).collect();
    for (f, origins) in module.functions.iter_mut().zip(all_origins) {
        let (entry, target) = (f.entry(), target.narrowed_to(f));
        let mut lowering = Lowering {
            b: Builder::new(f, entry),
            origins,
            is_tagged,
            renamed: Substitution::default(),
            indexed: Vec::new(),
        };
        lowering.place_variables(&module.globals, &addresses, target, indexed_dwords)?;
        let implicit_offset = lowering.load_parameters()?;
        lowering.block(entry, implicit_offset);
        lowering.b.f.substitute(&lowering.renamed);
        dce(f);
    }

    let mut data = vec![0; size.next_multiple_of(4) as usize];
    for (table, offset) in module.globals.iter().zip(offsets).filter(|(global, _)| global.space != Space::Local) {
        data[offset as usize..][..table.size as usize].copy_from_slice(&table_contents(table, &addresses, Type::I32));
    }
    let first_table = module.globals.iter().find(|global| global.space != Space::Local);
    let size = data.len() as u32;
    let tables = first_table.map(|first| Global { data, ..Global::new("tables", Space::Table, size, 256, first.loc) });
    module.globals = tables.into_iter().collect();
    Ok(())
}

/// The space and the address of an access.
fn accessed(f: &Function, op: &Op) -> Option<(Space, Value)> {
    Some((f.space_of(op)?, op.operands[address_operand(op)?]))
}

struct Lowering<'l, 'a> {
    b: Builder<'l, 'a>,
    origins: Table<Value, Origin>,
    /// Whether `constant` pointers say in their top bits what they point to.
    is_tagged: bool,
    renamed: Substitution,
    /// The private variables that are kept in registers.
    indexed: Vec<Origin>,
}

impl Lowering<'_, '_> {
    fn replace(&mut self, value: Value, constant: u32) {
        self.renamed.insert(value, self.b.f.int32(constant));
    }

    fn place_variables(
        &mut self,
        globals: &[Global],
        tables: &[u32],
        target: Target,
        indexed_dwords: u32,
    ) -> Result<()> {
        let mut ops = Vec::new();
        self.b.f.for_each_op(|_, op| {
            if matches!(op.code, generic::ADDRESS_OF | generic::ALLOCA) {
                ops.push(*op);
            }
        });
        let global_of =
            |op: &Op| op.attrs.get(Key::Global).filter(|_| op.code == generic::ADDRESS_OF).map(|index| index as usize);
        let mut shapes = vec![(0, 1); globals.len()];
        for index in ops.iter().filter_map(global_of).filter(|&index| globals[index].space == Space::Local) {
            shapes[index] = (globals[index].size, globals[index].align.max(4));
        }
        let (local, local_bytes) = pack(shapes);
        if local_bytes > LDS_BYTES {
            return self
                .b
                .f
                .loc
                .fail(format!("this kernel needs {local_bytes} bytes of local memory, and there are {LDS_BYTES}"));
        }
        self.b.f.frame.local_bytes = self.b.f.frame.local_bytes.max(local_bytes);
        for (op, index) in ops.iter().filter_map(|op| Some((op, global_of(op)?))) {
            self.replace(op.result(), if globals[index].space == Space::Local { local[index] } else { tables[index] });
        }
        // A register for each dword, and some left whole for four-channel loads and stores.
        // A shader takes twice as many, since few drivers give it scratch memory.
        let first = first_indexed(self.b.f, target.chip);
        let wanted = indexed_dwords.saturating_mul(1 + u32::from(self.b.f.shader_stage().is_some()));
        self.place_allocas(&ops, first, first.saturating_add(wanted).min(target.registers.saturating_sub(6)))
    }

    /// The smallest variables go in registers. If some access could be to any of them, they stay together.
    fn place_allocas(&mut self, ops: &[Op], first_register: u32, budget: u32) -> Result<()> {
        let shape = |op: &&Op| (op.attrs.get(Key::Size).unwrap_or(0), op.attrs.align().max(4));
        let mut allocas: Vec<&Op> = ops.iter().filter(|op| op.code == generic::ALLOCA).collect();
        allocas.sort_by_key(shape);
        let place = |allocas: &[&Op]| {
            let (offsets, end) = pack([(4 * first_register, 4)].into_iter().chain(allocas.iter().map(shape)));
            (offsets[1..].to_vec(), end)
        };
        let (offsets, end) = place(&allocas);
        let fits = |&(op, &offset): &(&&Op, &u32)| offset.saturating_add(shape(op).0) <= 4 * budget;
        let mut in_registers = allocas.iter().zip(&offsets).take_while(fits).count();
        let is_unclear = |(space, pointer): (Space, Value)| {
            space == Space::Private && !matches!(self.origins[pointer], Origin::Object(_))
        };
        if in_registers == allocas.len() && in_registers > 0 {
            self.indexed.extend([Origin::Unknown, Origin::Nothing]);
        } else if in_registers > 0 && self.b.f.has_op(|op| accessed(self.b.f, op).is_some_and(is_unclear)) {
            in_registers = 0;
        }
        self.indexed.extend(allocas[..in_registers].iter().map(|op| self.origins[op.result()]));

        // Two variables never share an address, so that comparing pointers works across the two kinds.
        let indexed_end = if in_registers > 0 { place(&allocas[..in_registers]).1 } else { 0 };
        if let Some(largest) = allocas.last().filter(|_| end > 4 * MAX_SCRATCH_ARRAY) {
            return largest.loc.fail(format!(
                "private variables take {end} bytes, and scratch memory holds {}",
                4 * MAX_SCRATCH_ARRAY
            ));
        }
        allocas.iter().zip(offsets).for_each(|(op, offset)| self.replace(op.result(), offset));
        let frame = &mut self.b.f.frame;
        frame.indexed_dwords = frame.indexed_dwords.max(indexed_end.div_ceil(4));
        if in_registers < allocas.len() {
            frame.scratch_dwords = end.div_ceil(4);
        }
        Ok(())
    }

    /// Returns the offset of the implicit arguments.
    fn load_parameters(&mut self) -> Result<u32> {
        let (offsets, implicit_offset) = argument_offsets(parameter_shapes(self.b.f));
        if implicit_offset > MAX_ARGUMENT_BYTES - 16 {
            return self.b.f.loc.fail(format!("a kernel's arguments take at most {MAX_ARGUMENT_BYTES} bytes"));
        }
        let entry = self.b.f.entry();
        let (params, attrs) =
            (std::mem::take(&mut self.b.f.blocks[entry].params), std::mem::take(&mut self.b.f.param_attrs));
        let (ops, bias) = (self.b.refill(entry), self.local_bias(&attrs, &offsets));
        for ((param, attrs), offset) in params.into_iter().zip(attrs).zip(offsets) {
            if attrs.get(Key::ByValue).is_some() {
                self.replace(param, offset + if self.is_tagged { ARGUMENT_TAG } else { 0 });
            } else {
                let address = self.b.f.int32(offset);
                let value = self.load(Space::Arguments, address, align_at(4, offset), self.b.f.ty(param));
                let bias = bias.filter(|_| attrs.space() == Some(Space::Local));
                self.renamed.insert(param, bias.map_or(value, |bias| self.b.binary(generic::PTRADD, value, bias)));
            }
        }
        self.b.f.blocks[entry].ops.extend(ops);
        Ok(implicit_offset)
    }

    /// What moves the `local` arguments past the static variables. Clover counts them from 0, so the first is 0 there. It is
    /// at least the static size with a driver that has moved them itself.
    fn local_bias(&mut self, params: &[Attrs], offsets: &[u32]) -> Option<Value> {
        let locals = || params.iter().zip(offsets).filter(|(attrs, _)| attrs.space() == Some(Space::Local));
        let (align, &first) = (locals().map(|(&attrs, _)| local_alignment(attrs)).max()?, locals().next()?.1);
        let size = self.b.f.frame.local_bytes.next_multiple_of(align);
        // Mesa rounds the arguments' share down to dwords.
        let may_lose_bytes = self.b.f.attrs.has(Key::CloverScratch) && locals().any(|(attrs, _)| attrs.align() < 4);
        self.b.f.frame.local_bytes = size + 4 * u32::from(may_lose_bytes);
        (size > 0).then(|| {
            let address = self.b.f.int32(first);
            let given = self.load(Space::Arguments, address, 4, Type::I32);
            let moved = self.b.with_constant(generic::UMAX, given, size.into());
            self.b.binary(generic::SUB, moved, given)
        })
    }

    fn load(&mut self, space: Space, address: Value, align: u32, ty: Type) -> Value {
        let op = self.b.op(generic::LOAD, &[address], &[ty]);
        self.b.attach(op, &[(Key::Space, space as u32), (Key::Align, align), (Key::Alias, u32::MAX)]);
        self.b.f.ops[op].result()
    }

    fn block(&mut self, block: BlockId, implicit_offset: u32) {
        for id in self.b.refill(block) {
            let op = self.b.f.ops[id];
            op.regions().iter().for_each(|&region| self.block(region, implicit_offset));
            (self.b.block, self.b.loc) = (block, op.loc);
            let required_size = || *self.b.f.bounds.group_size.get(self.b.f.immediate(op.operands[0]) as usize)?;
            match (op.code, accessed(self.b.f, &op)) {
                (generic::IMPLICIT_ARGUMENTS, _) => self.replace(op.result(), implicit_offset),
                (generic::LOCAL_SIZE, _) if let Some(size) = required_size() => self.replace(op.result(), size),
                (generic::LOCAL_ID, _) if required_size() == Some(1) => self.replace(op.result(), 0),
                (generic::LOAD, Some((Space::Constant, pointer))) => {
                    let value = self.load_constant(&op, pointer, self.origins[pointer]);
                    self.renamed.insert(op.result(), value);
                }
                (_, access) => {
                    access.into_iter().for_each(|(space, pointer)| self.classify(id, space, pointer));
                    self.b.append(id);
                }
            }
        }
    }

    fn classify(&mut self, id: OpId, space: Space, pointer: Value) {
        let (origin, arena) = (self.origins.get(pointer).copied().unwrap_or(Origin::Unknown), self.b.f.arena);
        let attrs = &mut self.b.f.ops[id].attrs;
        if space == Space::Private && self.indexed.contains(&origin) {
            *attrs = attrs.with(arena, Key::Space, Space::Indexed as u32);
        }
        if let Origin::Object(object) = origin {
            *attrs = attrs.with(arena, Key::Alias, object);
        }
    }

    /// A pointer of unknown origin is tested when the kernel runs.
    fn load_constant(&mut self, op: &Op, pointer: Value, origin: Origin) -> Value {
        let (ty, align) = (self.b.f.ty(op.result()), op.attrs.align());
        let (space, tag) = match origin {
            Origin::Object(TABLES) => (Space::Table, TABLE_TAG),
            Origin::Object(ARGUMENTS) => (Space::Arguments, ARGUMENT_TAG),
            Origin::Object(_) => (Space::Global, 0),
            Origin::Nothing | Origin::Unknown => {
                return self.load_any_constant(op, pointer, &[(ARGUMENTS, ARGUMENT_TAG), (TABLES, TABLE_TAG)]);
            }
        };
        let address = self.b.offset(pointer, if self.is_tagged { tag.wrapping_neg() } else { 0 });
        self.load(space, address, align, ty)
    }

    fn load_any_constant(&mut self, op: &Op, pointer: Value, kinds: &[(u32, u32)]) -> Value {
        let Some((&(object, tag), others)) = kinds.split_first() else {
            return self.load_constant(op, pointer, Origin::Object(BUFFERS));
        };
        let is_tagged = self.b.compare_constant(generic::UGE, pointer, tag.into());
        let (outer, (choice, arms)) = (self.b.block, self.b.empty_if(is_tagged, &[self.b.f.ty(op.result())]));
        for arm in arms {
            self.b.block = arm;
            let value = if arm == arms[0] {
                self.load_constant(op, pointer, Origin::Object(object))
            } else {
                self.load_any_constant(op, pointer, others)
            };
            self.b.op(generic::YIELD, &[value], &[]);
        }
        self.b.block = outer;
        self.b.f.ops[choice].result()
    }
}
