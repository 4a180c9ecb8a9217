//! Folds neg and abs into the instructions that read them, and clamp into the one before it.

use crate::analysis::{Uniformity, uniformity};
use crate::ir::*;
use crate::spec::{Class, Form, Trait};
use crate::tables::gcn;
use crate::transform::dce;
use smallvec::SmallVec;

/// VOP3 has its carry where it would have abs.
fn takes_modifiers(op: &Op) -> bool {
    let row = op.code.row();
    row.form == Form::Valu && !row.is(Trait::ShortOnly) && row.instruction.row().flag.is_none()
}

pub fn fold_modifiers(f: &mut Function) {
    if !f.has_op(|op| matches!(op.code, gcn::NEG | gcn::ABS | gcn::CLAMP)) {
        return;
    }
    let (uses, mut renamed) = (f.use_counts(), Substitution::default());
    for id in f.all_ops() {
        if f.ops[id].code == gcn::CLAMP {
            let operand = f.ops[id].operands[0];
            let clamps = |op: &Op| {
                takes_modifiers(op) && op.code != gcn::V_CNDMASK_B32 && op.code.row().results[0].class == Class::Float
            };
            if let Definition::Op(producer) = f.values[operand].definition
                && uses[operand] == 1
                && clamps(&f.ops[producer])
            {
                f.ops[producer].flags |= Flags::CLAMP;
                renamed.insert(f.ops[id].result(), operand);
                continue;
            }
            (f.ops[id].code, f.ops[id].flags) = (gcn::V_MAX_F32, Flags::CLAMP);
            f.set_operands(id, &[operand; 2]);
        }
        if takes_modifiers(&f.ops[id]) {
            fold_into(f, id);
        }
    }
    f.substitute(&renamed);
    dce(f);
    if f.has_op(|op| matches!(op.code, gcn::NEG | gcn::ABS)) {
        expand_the_rest(f);
    }
}

fn fold_into(f: &mut Function, id: OpId) {
    let (mut flags, mut operands) = (f.ops[id].flags, SmallVec::<[Value; 4]>::from_slice(f.ops[id].operands));
    let ports = f.ops[id].code.row().operands.iter().zip(&mut operands).enumerate();
    for (index, (_, operand)) in ports.filter(|(_, (port, _))| port.class == Class::Float) {
        while let Some(modifier) = f.defining_op(*operand).filter(|op| matches!(op.code, gcn::NEG | gcn::ABS)) {
            match modifier.code {
                gcn::ABS => flags |= Flags::abs(index),
                _ if flags.contains(Flags::abs(index)) => {}
                _ => flags ^= Flags::neg(index),
            }
            *operand = modifier.operands[0];
        }
    }
    if operands[..] != *f.ops[id].operands {
        f.ops[id].flags = flags;
        f.set_operands(id, &operands);
    }
}

/// A modifier that something else reads changes the sign bit itself.
fn expand_the_rest(f: &mut Function) {
    let (uniformity, mut renamed) = (uniformity(f), Substitution::default());
    for block in f.all_blocks() {
        let mut b = Builder::new(f, block);
        for id in b.refill(block) {
            let op = b.f.ops[id];
            let (codes, bits) = match op.code {
                gcn::NEG => ([gcn::V_XOR_B32, gcn::S_XOR_B32], 1 << 31),
                gcn::ABS => ([gcn::V_AND_B32, gcn::S_AND_B32], u32::MAX >> 1),
                _ => {
                    b.append(id);
                    continue;
                }
            };
            b.loc = op.loc;
            let (operand, code) = (op.operands[0], codes[usize::from(uniformity[op.result()] == Uniformity::Scalar)]);
            let bits = b.f.int32(bits);
            let result = if b.f.ty(operand).bits == 64 {
                let [low, high] = [gcn::LO, gcn::HI].map(|half| b.value(half, &[operand], Type::I32));
                let high = b.binary(code, high, bits);
                b.value(gcn::PAIR, &[low, high], b.f.ty(operand))
            } else {
                b.binary(code, operand, bits)
            };
            renamed.insert(op.result(), result);
        }
    }
    f.substitute(&renamed);
}
