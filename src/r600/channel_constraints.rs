//! The channels in which an instruction needs its operands, and leaves its results.

use super::*;
use crate::isa::r600::{MASKED, SELECT_ONE, SELECT_ZERO, first_result_slot};
use crate::spec::Generation;
use smallvec::SmallVec;

pub type ChannelConstraints = SmallVec<[(Value, u8); 4]>;

/// The operands that an export or a texture instruction picks from one register, in any order.
pub fn swizzled_operands<'a>(op: &Op<'a>) -> Option<&'a [Value]> {
    match (op.code, op.code.row().form) {
        (r600::EXPORT, _) => Some(&op.operands[2..]),
        (_, Form::Texture) => Some(&op.operands[1..]),
        _ => None,
    }
}

/// The select that gives a swizzled operand without a register. Only an export can mask a channel.
pub fn constant_select(f: &Function, op: &Op, value: Value) -> Option<u8> {
    match f.as_constant(value) {
        Some(0) => Some(SELECT_ZERO),
        Some(bits) if bits == 1f32.to_bits().into() => Some(SELECT_ONE),
        _ if location(f, value) != Location::Undefined => None,
        _ => Some(if op.code == r600::EXPORT { MASKED } else { SELECT_ZERO }),
    }
}

/// The operands that must share one register, each with its channel.
pub fn data_operands(f: &Function, op: &Op, chip: &Chip) -> ChannelConstraints {
    let Some(operands) = swizzled_operands(op) else {
        let letters = if engine(op) == Engine::ControlFlow { op.code.row().channels[chip.generation] } else { "" };
        let channels = letters.bytes().map(|letter| b"xyzw".iter().position(|&own| own == letter).unwrap_or(0) as u8);
        return op.operands.iter().skip(1).copied().zip(channels).collect();
    };
    let mut constraints = ChannelConstraints::new();
    // A value that is born in some channel has the first claim to it.
    for is_claiming in [true, false] {
        for (&value, position) in
            operands.iter().zip(0..).filter(|&(&value, _)| constant_select(f, op, value).is_none())
        {
            let mut choices = birth_channel(f, value, chip).into_iter().chain([position, 0, 1, 2, 3]);
            let is_free = |channel: &u8| constraints.iter().all(|constraint| constraint.1 != *channel);
            let channel =
                if is_claiming { birth_channel(f, value, chip).filter(is_free) } else { choices.find(is_free) };
            if constraints.iter().all(|constraint| constraint.0 != value) {
                constraints.extend(channel.map(|channel| (value, channel)));
            }
        }
    }
    constraints
}

/// It looks through copies, so that the constraints stay the same as `r600-coalesce` removes those.
fn birth_channel(f: &Function, value: Value, chip: &Chip) -> Option<u8> {
    match f.defining_op(value)? {
        op if op.code == r600::MOV => birth_channel(f, op.operands[0], chip),
        op if is_input(op) => Some(f.immediate(op.operands[1]) as u8),
        op => Some(first_result_channel(f, op, chip)? + (value.0 - op.result().0) as u8),
    }
}

/// Where an op has no choice. Any further results are in the channels after it.
pub fn first_result_channel(f: &Function, op: &Op, chip: &Chip) -> Option<u8> {
    match engine(op) {
        _ if op.code == r600::INTERP_LOAD_P0 => Some(f.immediate(op.operands[0]) as u8 % 4),
        Engine::Alu if op.results.len() > 1 || is_double(op.code) => Some(first_result_slot(op.code.row().instruction)),
        Engine::Fetch if op.results.len() > 1 || is_read_by_export(op, chip) => Some(0),
        _ => None,
    }
}

/// R600 reads scratch memory with the instruction that writes it, which cannot choose channels.
pub fn is_read_by_export(op: &Op, chip: &Chip) -> bool {
    chip.generation == Generation::R600 && matches!(op.code, r600::READ_SCRATCH | r600::READ_SCRATCH_AT)
}

/// An f64 is in x and y, as its instructions leave it.
pub fn channel_period(op: &Op) -> u8 {
    if is_double(op.code) { 2 } else { 4 }
}

/// The channel that an operand needs by itself. Those of an op that fills several slots go by their position, so that
/// there are always enough read ports.
pub fn operand_channel(op: &Op, index: usize, chip: &Chip) -> Option<u8> {
    match op.code.row().form {
        Form::Slots => Some(index as u8 % channel_period(op)),
        _ if register_address(op) != Some(index) => None,
        _ => (engine(op) == Engine::ControlFlow || is_read_by_export(op, chip)).then_some(0),
    }
}
