//! The e-graph, with a dense table of what is known about each class.
//!
//! egg keeps its classes in a hash map. Most questions are about a class's facts, or are answered with "it has no such
//! op", and the table answers those without it.

use super::node::{Info, Kind, Node};
use crate::spec::OpCode;
use egg::{EClass, EGraph, Id};

pub struct Summary {
    pub id: Id,
    pub info: Info,
    /// A Bloom filter of its nodes' ops.
    ops: u64,
}

const fn bit_of(op: OpCode) -> u64 {
    1 << (op.0 % 64)
}

impl Summary {
    #[inline(always)]
    pub fn may_have(&self, op: OpCode) -> bool {
        self.ops & bit_of(op) != 0
    }

    #[inline(always)]
    pub fn constant(&self) -> Option<u64> {
        self.info.known.value()
    }
}

pub struct Classes {
    egraph: EGraph<Node, ()>,
    /// By id. Only a canonical id's entry is up to date; another has the id of a class that took its nodes.
    summaries: Vec<Summary>,
}

impl Classes {
    pub fn with_capacity(capacity: usize) -> Classes {
        Classes { egraph: EGraph::new(()), summaries: Vec::with_capacity(capacity) }
    }

    /// How many ids have been given out.
    pub fn ids(&self) -> usize {
        self.summaries.len()
    }

    #[inline]
    pub fn summary(&self, id: Id) -> &Summary {
        let summary = &self.summaries[usize::from(id)];
        if summary.id == id { summary } else { self.merged_summary(id) }
    }

    #[inline(never)]
    fn merged_summary(&self, id: Id) -> &Summary {
        &self.summaries[usize::from(self.egraph.find(id))]
    }

    #[inline]
    pub fn find(&self, id: Id) -> Id {
        self.summary(id).id
    }

    #[inline]
    pub fn info(&self, id: Id) -> &Info {
        &self.summary(id).info
    }

    pub fn info_mut(&mut self, id: Id) -> &mut Info {
        let id = self.find(id);
        &mut self.summaries[usize::from(id)].info
    }

    #[inline(never)]
    pub fn nodes(&self, id: Id) -> &[Node] {
        &self.egraph[id].nodes
    }

    pub fn iter(&self) -> impl Iterator<Item = &EClass<Node, ()>> {
        self.egraph.classes()
    }

    #[inline]
    pub fn lookup(&self, mut node: Node) -> Option<Id> {
        self.egraph.lookup(&mut node)
    }

    #[inline]
    pub fn insert(&mut self, node: &Node, info: &Info) -> Id {
        let id = self.egraph.add_uncanonical(*node);
        if usize::from(id) == self.summaries.len() {
            self.summaries.push(Summary {
                id,
                info: *info,
                ops: if node.kind == Kind::Op { bit_of(node.op) } else { 0 },
            });
        }
        id
    }

    /// Adds an instruction to a class. No lookup finds it there.
    #[inline]
    pub fn adopt(&mut self, id: Id, node: &Node, is_divergent: bool) {
        let class = &mut self.egraph[id];
        let summary = &mut self.summaries[usize::from(class.id)];
        summary.info.is_divergent &= is_divergent;
        if !summary.may_have(node.op) || !class.nodes.contains(node) {
            class.nodes.push(*node);
            summary.ops |= bit_of(node.op);
        }
    }

    pub fn add_edge(&mut self, from: Id, to: Id) {
        self.egraph[from].nodes.push(Node::edge(to));
    }

    /// No user is told of the new facts: nodes are visited once, bottom up, so there are none yet.
    pub fn unite(&mut self, a: Id, b: Id) {
        let (a, b) = (self.find(a), self.find(b));
        if !self.egraph.union(a, b) {
            return;
        }
        let id = self.egraph.find(a);
        let merged = &mut self.summaries[usize::from(if id == a { b } else { a })];
        merged.id = id;
        let (from, ops) = (merged.info, merged.ops);
        let summary = &mut self.summaries[usize::from(id)];
        let to = &mut summary.info;
        (to.known, to.birth) = (to.known.both(from.known), to.birth.min(from.birth));
        to.is_divergent &= from.is_divergent;
        summary.ops |= ops;
    }
}
