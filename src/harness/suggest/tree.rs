//! Short expressions of instructions.

use crate::isa::gcn::{inline_code, short_encoding};
use crate::meaning::{Env, evaluate};
use crate::spec::{Chip, Form, OpCode, Storage, Trait, Unit};
use std::fmt;

pub const MAX_VARIABLES: usize = 4;
/// What it costs to bring a literal to an instruction that has no room for one.
const LITERAL_MOVE: u32 = 3;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tree {
    /// Its number, and its width.
    Variable(u8, u8),
    Constant(u32),
    Op(OpCode, Vec<Tree>),
}

/// Whether the op is an ALU instruction that is a function of its dwords and conditions, and of nothing else.
pub fn is_plain(op: OpCode) -> bool {
    let row = op.row();
    let is_odd =
        [Trait::Special, Trait::Divergent, Trait::Tied, Trait::NeedsUniform, Trait::Neighbours, Trait::ShortOnly];
    let mut ports = row.operands.iter().chain(row.results.iter());
    (matches!(row.form, Form::Valu | Form::Alu | Form::Sop1 | Form::Sop2))
        && row.is_stated()
        && !row.has_effect()
        && !is_odd.into_iter().any(|one| row.is(one))
        && (row.results.len(), row.storage, row.rounding) == (1, Storage::Register, 0)
        && (1..=3).contains(&row.operands.len())
        && ports.all(|port| !port.immediate && !port.scalar && [1, 32].contains(&port.width.fixed()))
}

impl Tree {
    pub fn bits(&self) -> u8 {
        match self {
            Tree::Variable(_, bits) => *bits,
            Tree::Constant(_) => 32,
            Tree::Op(op, _) => op.row().result_width().fixed(),
        }
    }

    /// Itself, and all below it.
    pub fn parts(&self) -> Vec<&Tree> {
        let operands = if let Tree::Op(_, operands) = self { &operands[..] } else { &[] };
        [self].into_iter().chain(operands.iter().flat_map(Tree::parts)).collect()
    }

    pub fn size(&self) -> usize {
        self.parts().into_iter().filter(|part| matches!(part, Tree::Op(..))).count()
    }

    /// Nothing where it is unspecified.
    pub fn value(&self, env: &mut Env, inputs: &[u32; MAX_VARIABLES]) -> Option<u32> {
        match self {
            Tree::Variable(index, bits) => Some(inputs[*index as usize] & u32::MAX >> (32 - bits)),
            Tree::Constant(value) => Some(*value),
            Tree::Op(op, operands) => {
                let operands: Vec<u128> =
                    operands.iter().map(|operand| operand.value(env, inputs).map(u128::from)).collect::<Option<_>>()?;
                let (value, is_specified) = evaluate(env, *op, [0, 0], &operands);
                is_specified.then_some(value as u32)
            }
        }
    }

    pub fn cost(&self, chip: &Chip) -> u32 {
        let Tree::Op(op, operands) = self else { return 0 };
        let is_literal = |operand: &&Tree| matches!(operand, Tree::Constant(value) if inline_code((*value).into(), 32, chip).is_none());
        let moves = match op.row().form {
            Form::Alu => 0,
            form => operands
                .iter()
                .filter(is_literal)
                .count()
                .saturating_sub(usize::from(form.is_salu() || short_encoding(op.row(), chip).is_some())),
        };
        let is_narrow =
            op.row().form == Form::Alu && !matches!(op.row().unit[chip.generation], Unit::AnySlot | Unit::Vector);
        (u32::from(op.row().cost) << u32::from(is_narrow))
            + moves as u32 * LITERAL_MOVE
            + operands.iter().map(|operand| operand.cost(chip)).sum::<u32>()
    }
}

/// As a rule file has it.
impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Tree::Variable(index, _) => write!(f, "?{}", char::from(b'a' + index)),
            Tree::Constant(value) if (-16..=64).contains(&(*value as i32)) => write!(f, "{}", *value as i32),
            Tree::Constant(value) => write!(f, "{value:#x}"),
            Tree::Op(op, operands) => {
                write!(f, "({}", op.row().name)?;
                operands.iter().try_for_each(|operand| write!(f, " {operand}"))?;
                write!(f, ")")
            }
        }
    }
}
