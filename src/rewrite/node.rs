//! The e-graph's nodes, and what it knows about each class.

use crate::meaning::Known;
use crate::spec::{MAX_OPERANDS, OpCode, Widths};
use crate::tables::generic;
use egg::{Id, Language};
use std::hash::{Hash, Hasher};

/// A point in the source function. Times grow in the order of the text.
pub type Time = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Op,
    Constant,
    /// A value that an effect or a region gives.
    Leaf,
    /// An op with float freedoms. No rule looks into it, since it may turn out to be any of its refinements.
    Relaxed,
    /// A one-way edge to a class that refines this one. Only extraction follows it.
    Edge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node {
    pub kind: Kind,
    pub op: OpCode,
    pub widths: Widths,
    pub freedoms: u8,
    arity: u8,
    /// A constant keeps its value in the first two.
    children: [Id; MAX_OPERANDS],
    /// An effect's time, which sets it apart from any other, or a leaf's number.
    pub token: u32,
}

impl Node {
    /// With no operands yet.
    #[inline]
    pub fn op(op: OpCode, widths: Widths) -> Node {
        Node { kind: Kind::Op, op, widths, freedoms: 0, arity: 0, children: [Id::from(0); MAX_OPERANDS], token: 0 }
    }

    #[inline]
    pub fn push(&mut self, child: Id) {
        self.children[usize::from(self.arity)] = child;
        self.arity += 1;
    }

    /// For one who knows the op's arity.
    #[inline(always)]
    pub fn child(&self, index: usize) -> Id {
        self.children[index]
    }

    /// Whether a pattern that wants this op matches it.
    #[inline(always)]
    pub fn is(&self, op: OpCode, widths: Widths) -> bool {
        self.op == op && self.widths == widths && self.kind == Kind::Op
    }

    pub fn constant(value: u64, bits: u8) -> Node {
        let mut node = Node { kind: Kind::Constant, ..Node::op(generic::CONST, [bits, 0]) };
        (node.children[0], node.children[1]) = (Id::from(value as u32 as usize), Id::from((value >> 32) as usize));
        node
    }

    pub fn leaf(number: u32, bits: u8) -> Node {
        Node { kind: Kind::Leaf, token: number, ..Node::op(generic::CONST, [bits, 0]) }
    }

    pub fn edge(to: Id) -> Node {
        let mut node = Node { kind: Kind::Edge, ..Node::op(generic::FREEZE, [0, 0]) };
        node.push(to);
        node
    }

    #[inline]
    pub fn constant_value(&self) -> u64 {
        usize::from(self.children[0]) as u64 | (usize::from(self.children[1]) as u64) << 32
    }
}

impl Hash for Node {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(u64::from(self.op.0) << 48 | u64::from(self.widths[0]) << 32 | u64::from(self.token));
        state.write_u64(self.constant_value());
        self.children[2..self.arity.max(2) as usize].iter().for_each(|child| child.hash(state));
    }
}

impl Language for Node {
    type Discriminant = OpCode;

    fn discriminant(&self) -> OpCode {
        self.op
    }

    fn matches(&self, other: &Self) -> bool {
        (self.kind, self.op, self.widths, self.token) == (other.kind, other.op, other.widths, other.token)
    }

    #[inline]
    fn children(&self) -> &[Id] {
        &self.children[..self.arity as usize]
    }

    #[inline]
    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.children[..self.arity as usize]
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Info {
    pub known: Known,
    pub bits: u8,
    /// The time of the latest leaf or effect that the class depends on.
    ///
    /// Only classes with one anchor are united. Every other leaf below them is in scope at that one, so wherever the
    /// class is in scope, all of its nodes are.
    pub anchor: Time,
    /// The time of the source op that first led to it.
    pub birth: Time,
    /// No way to compute it has uniform operands alone. Only GCN tells.
    pub is_divergent: bool,
}
