//! The TeraScale back end: from the ABI, through bundles and registers, to an object.

mod abi;
mod allocate;
mod bundle;
mod cells;
mod channel_constraints;
mod check_allocation;
mod clover;
mod coalesce;
mod emit;
mod liveness;
mod memory_model;
mod occupancy;
mod operands;
mod shader_abi;
mod spill;
mod verify;
mod waits;

pub use abi::{Driver, lower_abi};
pub use allocate::allocate;
pub use bundle::bundle;
pub use clover::adapt_to_clover;
pub use coalesce::coalesce;
pub use emit::emit;
pub use operands::fold_operands;
pub use spill::spill;
pub use verify::verify;
pub use waits::insert_waits;

use crate::abi::clover::register_limit;
use crate::abi::shader::Linkage;
use crate::abi::{DEFAULT_GROUP_SIZE, MAX_GROUP_SIZE};
use crate::ir::{Definition, Function, Key, Op, ShaderStage, Value, extent};
use crate::isa::r600::{is_double, select, shared_registers};
use crate::spec::{Chip, Form, OpCode, Storage};
use crate::tables::{feature, r600};

/// What a kernel has to fit into.
#[derive(Clone, Copy)]
pub struct Target<'t> {
    pub chip: &'t Chip,
    pub registers: u32,
    /// How many times allocation has failed.
    pub attempt: u32,
}

impl Target<'_> {
    /// The waves of a work-group may meet at a barrier, so one SIMD holds them all. Two stages share it too.
    pub fn narrowed_to(self, f: &Function) -> Self {
        let (chip, shared) = (self.chip, shared_registers(self.chip));
        let budget = match f.shader_stage() {
            Some(ShaderStage::Vertex) => chip.stage_gprs.0.into(),
            Some(ShaderStage::Fragment) => chip.stage_gprs.1.into(),
            None if chip.has(feature::DX10_ONLY) => shared,
            None => {
                let limit = register_limit(chip).filter(|_| f.attrs.has(Key::CloverScratch));
                limit.unwrap_or(shared) / group_size(f).div_ceil(chip.wave_size.into())
            }
        };
        Target { registers: self.registers.min(budget), ..self }
    }
}

/// The largest that a kernel is launched with.
fn group_size(f: &Function) -> u32 {
    let required = extent(f.bounds.group_size).map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul));
    required.or(f.bounds.max_group_size).unwrap_or(DEFAULT_GROUP_SIZE).clamp(1, MAX_GROUP_SIZE)
}

/// Indexed private memory takes this channel of the first registers. The launch leaves it free in T0 and T1.
const INDEXED_CHANNEL: u8 = 3;

/// In a shader, the registers that the launch fills come first.
fn first_indexed(f: &Function, chip: &Chip) -> u32 {
    Linkage::of(f).map_or(0, |linkage| linkage.preloaded_registers(chip))
}

fn indexed_registers(f: &Function, chip: &Chip) -> std::ops::Range<u32> {
    first_indexed(f, chip)..f.frame.indexed_dwords.min(128)
}

/// Whether an op stands for a register that the launch fills. Its operands are the register and the channel.
#[inline]
fn is_input(op: &Op) -> bool {
    matches!(op.code, r600::INPUT | r600::PRELOADED)
}

/// Whether an op stands for one result of an op that fills several slots.
#[inline]
fn is_part(code: OpCode) -> bool {
    code == r600::INTERP_PART || code.row().form == Form::Source && code.row().instruction != code
}

/// Where an instruction finds an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Location {
    Register,
    /// An inline constant, or a selector of hardware state.
    Selector(u16),
    Literal(u32),
    /// A dword of the constant buffers, which follow each other.
    Kcache(u32),
    Undefined,
    Special(Storage),
}

#[inline(always)]
fn location(f: &Function, value: Value) -> Location {
    match f.values[value].definition {
        Definition::Param => Location::Register,
        Definition::Constant(_) => constant_location(f.immediate(value)),
        Definition::Op(op) if writes_register(f.ops[op].code) => Location::Register,
        Definition::Op(op) => match f.ops[op] {
            Op { code: r600::KCACHE, operands, .. } => Location::Kcache(f.immediate(operands[0]) / 4),
            Op { code: r600::HARDWARE, operands, .. } => Location::Selector(f.immediate(operands[0]) as u16),
            Op { code: r600::UNDEFINED, .. } => Location::Undefined,
            Op { code, .. } => Location::Special(code.row().storage),
        },
    }
}

#[inline]
fn constant_location(bits: u32) -> Location {
    let inline = select::INLINE.iter().find(|inline| inline.1 == bits);
    inline.map_or(Location::Literal(bits), |inline| Location::Selector(inline.0))
}

#[inline(always)]
fn writes_register(code: OpCode) -> bool {
    code.row().storage == Storage::Register && !matches!(code, r600::KCACHE | r600::HARDWARE | r600::UNDEFINED)
}

#[inline(always)]
fn is_in_register(f: &Function, value: Value) -> bool {
    match f.values[value].definition {
        Definition::Param => true,
        Definition::Constant(_) => false,
        Definition::Op(op) => writes_register(f.ops[op].code),
    }
}

/// Whether `reader` takes a result of the group before it from PV or PS.
#[inline]
fn is_forwarded(f: &Function, value: Value, reader: &Op) -> bool {
    !is_double(reader.code) && f.defining_op(value).is_none_or(|writer| !is_double(writer.code))
}

/// Which part of the hardware runs an op.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Engine {
    /// Sources, and structured control flow.
    None,
    Alu,
    Fetch,
    /// An export, a write to memory, or a wait for one.
    ControlFlow,
}

#[inline]
fn engine(op: &Op) -> Engine {
    match (op.code, op.code.row().form) {
        (r600::INDEXED_READ | r600::INDEXED_WRITE, _) | (_, Form::Alu | Form::Slots | Form::Lds) => Engine::Alu,
        (r600::READ_SCRATCH | r600::READ_SCRATCH_AT, _) | (_, Form::Fetch | Form::Texture) => Engine::Fetch,
        (_, Form::Rat | Form::Scratch | Form::ControlFlow) => Engine::ControlFlow,
        _ => Engine::None,
    }
}

/// The operands that an ALU instruction has as sources.
#[inline]
fn alu_sources<'a>(op: &Op<'a>) -> &'a [Value] {
    match op.code {
        r600::INDEXED_READ | r600::INTERP_LOAD_P0 | r600::CONSTANT_ROW => &[],
        r600::INDEXED_WRITE => &op.operands[2..],
        _ => op.operands,
    }
}

/// The index of the operand that a fetch or a write takes its address from, in a register.
fn register_address(op: &Op) -> Option<usize> {
    match (op.code, op.code.row().form) {
        (r600::READ_SCRATCH_AT | r600::WRITE_SCRATCH_AT, _) => None,
        (_, Form::Fetch) => Some(1),
        (_, Form::Rat | Form::Scratch) => Some(0),
        _ => None,
    }
}
