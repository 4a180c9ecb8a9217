//! The GCN back end: from the ABI, through banks and registers, to a code object.

mod abi;
mod allocate;
mod arguments;
mod check_allocation;
mod coalesce;
mod conditions;
mod copies;
mod data;
mod divergence;
mod dots;
mod dpp;
mod encode;
mod globals;
mod hidden;
mod inline_asm;
mod launch;
mod linear;
mod liveness;
mod modifiers;
mod narrow;
mod operands;
mod pair;
mod parts;
mod schedule;
mod spill;
mod verify;

pub use abi::lower_abi;
pub use allocate::allocate;
pub use arguments::load_arguments;
pub use conditions::place_conditions;
pub use encode::encode;
pub use linear::{insert_wait_states, insert_waits, lower_exec, order_memory, relax};
pub use operands::fold_operands;
pub use pair::pair_lds;
pub use schedule::schedule;
pub use spill::spill;
pub use verify::verify;

use crate::abi::hsa::MAX_WAVES;
use crate::ir::*;
use crate::isa::gcn::dwords_of;
use crate::object::hsa::{extra_sgprs, sgprs_for_waves};
use crate::spec::{Chip, Form, Trait};
use crate::tables::{feature, gcn};
use smallvec::SmallVec;

/// With fewer, the operands of one instruction may not fit beside the registers that a wave starts with.
const LEAST_VGPRS: u32 = 8;
const LEAST_SGPRS: u32 = 20;
/// A work-item's private memory, with its spills.
const MAX_PRIVATE_BYTES: u32 = 131_056;

/// What a kernel has to fit into.
#[derive(Clone, Copy)]
pub struct Target {
    pub chip: &'static Chip,
    pub version: CodeObjectVersion,
    pub registers: u32,
    /// How many times allocation has failed.
    pub attempt: u32,
}

impl Target {
    /// The registers that values can have. A work-group's waves must fit in the four SIMDs of one compute unit.
    fn limit(&self, f: &Function, bank: Bank) -> u32 {
        let asked = |bound: Option<u32>| bound.unwrap_or(u32::MAX);
        let waves = f.bounds.min_waves.unwrap_or(1).clamp(1, MAX_WAVES);
        if bank == Bank::Vector {
            let most = (256 / launch::max_group_size(f).div_ceil(256).max(waves)) & !3;
            let most = most.min(self.registers).min(asked(f.bounds.max_vgprs));
            return most.saturating_sub(launch::lane_vgprs(f)).max(LEAST_VGPRS);
        }
        let most = if self.chip.has(feature::SGPR_INIT_BUG) { 90 } else { self.chip.sgprs.into() };
        let with_extra = sgprs_for_waves(self.chip, waves).min(asked(f.bounds.max_sgprs));
        most.min(self.registers).min(with_extra.saturating_sub(extra_sgprs(self.chip, true, true))).max(LEAST_SGPRS)
    }
}

/// Nothing for a constant, an address mode, and a value that is undefined or lives in memory.
#[inline]
fn bank(f: &Function, value: Value) -> Option<Bank> {
    f.values[value].place.bank
}

#[inline]
fn dwords(f: &Function, value: Value) -> u16 {
    dwords_of(f.ty(value).bits)
}

/// The op that gives a memory instruction's address mode.
#[inline]
fn address_mode<'f, 'a>(f: &'f Function<'a>, value: Value) -> Option<&'f Op<'a>> {
    f.defining_op(value).filter(|op| op.code.row().form == Form::Source)
}

/// The form of the accesses that can have an address mode.
fn form_of_mode(mode: crate::spec::OpCode) -> Form {
    match mode {
        gcn::LDS_ADDRESS => Form::Ds,
        gcn::SCALAR_ADDRESS => Form::Smem,
        _ => Form::Vmem,
    }
}

/// The values that an op reads from SGPRs and VGPRs. An access reads those of its address mode.
fn register_operands(f: &Function, op: &Op) -> SmallVec<[Value; 6]> {
    let mut values = SmallVec::new();
    for_each_register_operand(f, op, |value| values.push(value));
    values
}

#[inline(always)]
fn for_each_register_operand(f: &Function, op: &Op, mut visit: impl FnMut(Value)) {
    if op.code.row().form == Form::Source || is_part(op) {
        return;
    }
    let is_in_registers = |value: &&Value| matches!(bank(f, **value), Some(Bank::Scalar | Bank::Vector));
    for operand in op.operands {
        if is_in_registers(&operand) {
            visit(*operand);
        } else if let Some(mode) = address_mode(f, *operand) {
            mode.operands.iter().filter(is_in_registers).for_each(|&part| visit(part));
        }
    }
}

/// MUBUF returns an atomic's old value in the registers of its data, which is its last operand.
#[inline]
fn overwrites_data(f: &Function, op: &Op) -> bool {
    op.code.row().form == Form::Vmem
        && !op.results.is_empty()
        && op.operands.len() == 3
        && f.is_defined_by(op.operands[1], gcn::ATOMIC_ADDRESS)
}

/// Its result starts as a copy of one operand. DPP leaves that in the lanes which it does not write.
#[inline]
fn is_tied(op: &Op) -> bool {
    op.code.row().is(Trait::Tied) || op.attrs.get(Key::Dpp).is_some_and(|control| !dpp::writes_every_lane(control))
}

/// The short instruction that does the same, where the result has the register of the addend.
fn accumulating_form(code: crate::spec::OpCode, chip: &Chip) -> Option<crate::spec::OpCode> {
    match code {
        gcn::V_MAD_F32 => Some(gcn::V_MAC_F32),
        gcn::V_FMA_F32 if chip.has(feature::FMAC) => Some(gcn::V_FMAC_F32),
        _ => None,
    }
}

/// Its result is another name for a register of its operand.
#[inline]
fn is_part(op: &Op) -> bool {
    matches!(op.code, gcn::LO | gcn::HI | gcn::PART)
}

fn part_index(f: &Function, part: &Op) -> u16 {
    part.operands.get(1).map_or((part.code == gcn::HI).into(), |&index| {
        f.immediate(index).min(u32::from(dwords(f, part.operands[0])) - 1) as u16
    })
}

#[inline]
fn is_tuple(op: &Op) -> bool {
    matches!(op.code, gcn::PAIR | gcn::TRIPLE | gcn::QUAD)
}

fn tuple_of(b: &mut Builder, bank: Bank, parts: &[Value], ty: Type) -> Value {
    value_in(b, bank, [gcn::PAIR, gcn::TRIPLE, gcn::QUAD][parts.len().clamp(2, 4) - 2], parts, ty)
}

/// The lanes that an `if` lets in are a mask, unless they all go one way.
fn is_divergent_if(f: &Function, op: &Op) -> bool {
    op.code == crate::tables::generic::IF && bank(f, op.operands[0]) == Some(Bank::Scalar)
}

/// Removes the ops whose results nothing uses. Unlike `dce`, it leaves what regions carry as it is, in its bank.
fn sweep(f: &mut Function) {
    let (mut uses, mut is_dead, mut has_dead) = (f.use_counts(), f.ops.parallel(false), false);
    for id in f.all_ops().into_iter().rev() {
        let (op, row) = (&f.ops[id], f.ops[id].code.row());
        let stays = || row.is(Trait::Writes) || row.is(Trait::Terminator) || op.is_pinned();
        if op.results.iter().all(|result| uses[result] == 0) && !stays() {
            (is_dead[id], has_dead) = (true, true);
            op.operands.iter().for_each(|&operand| uses[operand] -= 1);
        }
    }
    if has_dead {
        f.all_blocks().into_iter().for_each(|block| f.blocks[block].ops.retain(|&op| !is_dead[op]));
    }
}

/// An op with one result, in this bank.
fn value_in(b: &mut Builder, bank: Bank, code: crate::spec::OpCode, operands: &[Value], ty: Type) -> Value {
    let value = b.value(code, operands, ty);
    b.f.values[value].place.bank = Some(bank);
    value
}

/// A plain move into a new register.
fn move_to(b: &mut Builder, bank: Bank, source: Value, ty: Type) -> Value {
    value_in(b, bank, if bank == Bank::Vector { gcn::V_MOV_B32 } else { gcn::S_MOV_B32 }, &[source], ty)
}
