//! The source as patterns see it: without shorthand or casts between floats and integers, and one lane of a vector.

use super::is_computation;
use crate::ir::*;
use crate::meaning::{Domain, Fact, Facts, unfold};
use crate::spec::{Chip, OpCode, Trait, Widths};
use crate::tables::{amdil, generic};
use hashbrown::{HashMap, HashSet};

#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    Value(Value),
    Constant(u128, u8),
    /// A step of what a shorthand stands for.
    Inner(usize),
}

#[derive(Clone)]
pub struct Node {
    pub op: OpCode,
    pub widths: Widths,
    pub operands: Vec<Subject>,
    pub flags: Flags,
}

pub struct View<'v, 'a> {
    f: &'v Function<'a>,
    pub chip: &'v Chip,
    fresh_loads: &'v HashSet<Value>,
    nodes: Vec<Node>,
    opened: HashMap<(Value, bool), Option<usize>>,
    /// Those of the op that is being opened.
    flags: Flags,
}

/// A scalar constant, or the one in all lanes of a vector.
pub fn constant_of(f: &Function, value: Value) -> Option<u128> {
    match f.defining_op(value) {
        Some(op) if op.code == generic::BUILD && op.operands.iter().all(|lane| *lane == op.operands[0]) => {
            f.as_constant(op.operands[0])
        }
        _ => f.as_constant(value),
    }
}

impl<'v, 'a> View<'v, 'a> {
    pub fn new(f: &'v Function<'a>, chip: &'v Chip, fresh_loads: &'v HashSet<Value>) -> Self {
        View { f, chip, fresh_loads, nodes: Vec::new(), opened: HashMap::new(), flags: Flags::empty() }
    }

    pub fn node(&self, index: usize) -> &Node {
        &self.nodes[index]
    }

    pub fn into_nodes(self) -> Vec<Node> {
        self.nodes
    }

    fn subject(&self, value: Value) -> Subject {
        let bits = self.f.ty(value).bits;
        match (constant_of(self.f, value), self.f.defining_op(value)) {
            (Some(constant), _) => Subject::Constant(constant, bits),
            (_, Some(op)) if op.code == generic::BITCAST && self.f.ty(op.operands[0]).bits == bits => {
                self.subject(op.operands[0])
            }
            _ => Subject::Value(value),
        }
    }

    /// The op that gives a subject, if a pattern can match it. An extension of a load is a load if that is wanted.
    pub fn open(&mut self, subject: Subject, wants_load: bool) -> Option<Node> {
        let index = match subject {
            Subject::Constant(..) => None,
            Subject::Inner(index) => Some(index),
            Subject::Value(value) => self.opened.get(&(value, wants_load)).copied().unwrap_or_else(|| {
                let index = self.expand(value, wants_load);
                *self.opened.entry((value, wants_load)).or_insert(index)
            }),
        };
        index.map(|index| self.nodes[index].clone())
    }

    fn expand(&mut self, value: Value, wants_load: bool) -> Option<usize> {
        let op = self.f.defining_op(value)?;
        self.flags = op.flags.closure();
        let expanded = match self.as_load(op).filter(|_| wants_load) {
            Some((code, load)) => {
                let (space, pointer) = (Subject::Constant(load.attrs.space()? as u128, 32), load.operands[0]);
                self.apply(code, [self.f.ty(pointer).bits, 0], &[space, self.subject(pointer)])
            }
            None if is_computation(op) => {
                let operands = Vec::from_iter(op.operands.iter().map(|&operand| self.subject(operand)));
                self.apply(op.code.row().canonical, self.f.widths(op), &operands)
            }
            None => return None,
        };
        if let Subject::Inner(index) = expanded { Some(index) } else { None }
    }

    /// A load of a dword, or of a byte or a half with its extension, as amdil names it.
    fn as_load(&self, op: &'v Op<'a>) -> Option<(OpCode, &'v Op<'a>)> {
        let load =
            if matches!(op.code, generic::ZEXT | generic::SEXT) { self.f.defining_op(op.operands[0])? } else { op };
        if load.code != generic::LOAD
            || !self.fresh_loads.contains(&load.result())
            || self.f.ty(op.result()).total_bits() != 32
        {
            return None;
        }
        let ty = Some(self.f.ty(load.result())).filter(|ty| !ty.is_vector() && load.attrs.align() >= ty.bytes())?;
        let code = match (op.code, ty.bits) {
            (generic::LOAD, _) => amdil::LOAD,
            (generic::ZEXT, 8) => amdil::LOAD_U8,
            (generic::SEXT, 8) => amdil::LOAD_S8,
            (generic::ZEXT, 16) => amdil::LOAD_U16,
            (generic::SEXT, 16) => amdil::LOAD_S16,
            _ => return None,
        };
        Some((code, load))
    }
}

impl Domain for View<'_, '_> {
    type Value = Subject;

    fn constant(&mut self, value: u128, bits: u8) -> Subject {
        Subject::Constant(value, bits)
    }

    fn apply(&mut self, op: OpCode, widths: Widths, operands: &[Subject]) -> Subject {
        if let Some(folded) = fold(self.chip, op, widths, operands) {
            return folded;
        }
        let expanded =
            (op.row().is(Trait::Shorthand) && op != generic::FREEZE).then(|| unfold(self, op, widths, operands));
        expanded.flatten().unwrap_or_else(|| {
            self.nodes.push(Node { op, widths, operands: operands.to_vec(), flags: self.flags });
            Subject::Inner(self.nodes.len() - 1)
        })
    }
}

/// The result of an op on constants.
pub fn fold(chip: &Chip, op: OpCode, widths: Widths, operands: &[Subject]) -> Option<Subject> {
    let fact =
        |operand: &Subject| if let Subject::Constant(value, _) = *operand { Some(Fact::Constant(value)) } else { None };
    let facts: Vec<Fact> = operands.iter().map(fact).collect::<Option<_>>()?;
    let Fact::Constant(value) = Facts(chip).of_op(op, widths, &facts) else { return None };
    Some(Subject::Constant(value, op.row().result_width().resolve(widths)))
}
