//! Copies between registers, which are made as if all at once.

use super::writer::{Writer, scalar};
use crate::gcn::bank;
use crate::ir::*;
use crate::isa::gcn::{Field::*, *};
use crate::spec::OpCode;
use crate::tables::gcn;

#[derive(Clone, Copy)]
struct Move {
    to: u16,
    from: u16,
    literal: u32,
}

impl Writer<'_, '_> {
    pub fn hand_over(&mut self, op: &Op, targets: impl Iterator<Item = Value>) {
        let f = self.f;
        let pairs = op.operands.iter().zip(targets).filter(|(_, target)| bank(f, *target).is_some());
        self.copy_all(Vec::from_iter(pairs.map(|(&source, target)| (self.operand(target, 32).0, source))));
    }

    /// Gives each register its dword.
    pub fn copy_all(&mut self, wanted: Vec<(u16, Value)>) {
        let is_defined =
            |&(_, source): &(u16, Value)| bank(self.f, source).is_some() || self.f.as_constant(source).is_some();
        let moves = wanted.into_iter().filter(is_defined).map(|(to, source)| {
            let (from, literal) = self.operand(source, 32);
            Move { to, from, literal }
        });
        self.make(moves.collect());
    }

    /// Each pair is a destination and its source.
    pub fn copy_registers(&mut self, pairs: impl Iterator<Item = (u16, u16)>) {
        self.make(pairs.map(|(to, from)| Move { to, from, literal: 0 }).collect());
    }

    fn make(&mut self, mut moves: Vec<Move>) {
        moves.retain(|step| step.to != step.from);
        while !moves.is_empty() {
            let is_free = |step: &Move| moves.iter().all(|other| other.from != step.to);
            let Some(index) = moves.iter().position(is_free) else {
                // Only cycles are left, each within one bank.
                let Move { to, from, .. } = moves.remove(0);
                self.swap(to, from);
                moves.iter_mut().filter(|step| step.from == to).for_each(|step| step.from = from);
                moves.retain(|step| step.to != step.from);
                continue;
            };
            let step = moves[index];
            match moves.get(index + 1).filter(|next| is_free(next) && are_one_move(step, **next)) {
                Some(_) => {
                    self.push(scalar(gcn::S_MOV_B64, step.to, &[step.from]));
                    moves.drain(index..index + 2);
                }
                None => {
                    self.copy(step.to, step.from, step.literal);
                    moves.remove(index);
                }
            }
        }
    }

    pub fn copy(&mut self, to: u16, from: u16, literal: u32) {
        self.push(match to {
            FIRST_VGPR.. => {
                Instruction::new(gcn::V_MOV_B32, Encoding::Vop1).with(Dst, to).with(Src0, from).with(Literal, literal)
            }
            _ if from == LITERAL && i16::try_from(literal as i32).is_ok() => {
                scalar(gcn::S_MOVK_I32, to, &[]).with(Offset, literal & 0xffff)
            }
            _ => scalar(gcn::S_MOV_B32, to, &[from]).with(Literal, literal),
        });
    }

    fn swap(&mut self, a: u16, b: u16) {
        for (to, other) in [(a, b), (b, a), (a, b)] {
            self.push(match to {
                FIRST_VGPR.. => {
                    Instruction::new(gcn::V_XOR_B32, Encoding::Vop2).with(Dst, to).with(Src0, to).with(Src1, other)
                }
                _ => scalar(gcn::S_XOR_B32, to, &[to, other]),
            });
        }
    }

    /// Moves SGPRs to, or from, the lanes from `slot` on.
    pub fn move_lanes(&mut self, op: OpCode, sgprs: Operand, slot: u32) {
        let encoding = short_encoding(op.row(), self.chip).unwrap_or(Encoding::Vop3);
        for (sgpr, slot) in sgprs.registers().zip(slot..) {
            let (sgpr, vgpr) = (sgpr as u16, self.first_lanes + (slot / 64) as u16);
            let (to, from) = if op == gcn::V_READLANE_B32 { (sgpr, vgpr) } else { (vgpr, sgpr) };
            self.push(
                Instruction::new(op, encoding).with(Dst, to).with(Src0, from).with(Src1, ZERO + (slot % 64) as u16),
            );
        }
    }
}

/// An aligned pair of SGPRs from another, or from an integer that is inline at 64 bits too.
fn are_one_move(low: Move, high: Move) -> bool {
    let follows = match low.from {
        ..ZERO => low.from.is_multiple_of(2) && high.from == low.from + 1,
        ZERO..MINUS_ONE => high.from == ZERO,
        MINUS_ONE..=208 => high.from == MINUS_ONE,
        _ => false,
    };
    low.to < FIRST_VGPR && low.to.is_multiple_of(2) && high.to == low.to + 1 && follows
}
