//! Runs the trie of patterns on one node.

use super::node::{EGraph, Info, Kind, Node};
use crate::spec::{Branch, MAX_OPERANDS, MAX_PATTERN_OPERANDS, Siblings, Test, Trie};
use egg::{EClass, Id, Language};
use smallvec::SmallVec;

pub struct Match {
    pub rule: u16,
    pub variables: SmallVec<[Id; 6]>,
}

pub type Matches = SmallVec<[Match; 4]>;

struct Matcher<'g, F> {
    egraph: &'g EGraph,
    branches: &'g [Branch],
    root: &'g Node,
    sets: u64,
    is_enabled: F,
    registers: [Option<&'g EClass<Node, Info>>; MAX_PATTERN_OPERANDS + MAX_OPERANDS],
    matches: Matches,
}

/// The patterns that `root` matches, in the order of their rules. It need not be in the graph.
pub fn find_matches(egraph: &EGraph, trie: &Trie, root: &Node, sets: u64, is_enabled: impl Fn(u16) -> bool) -> Matches {
    if !trie.has_patterns_for(root.op) {
        return Matches::new();
    }
    let mut matcher = Matcher {
        egraph,
        branches: &trie.branches,
        root,
        sets,
        is_enabled,
        registers: [None; _],
        matches: Matches::new(),
    };
    matcher.load(root, 0);
    matcher.run(trie.roots[root.op.index()]);
    matcher.matches.sort_by_key(|found| found.rule);
    matcher.matches
}

impl<'g, F: Fn(u16) -> bool> Matcher<'g, F> {
    fn load(&mut self, node: &Node, into: u8) {
        for (register, &child) in self.registers[into as usize..].iter_mut().zip(node.children()) {
            *register = Some(&self.egraph[child]);
        }
    }

    #[inline]
    fn class(&self, register: u8) -> &'g EClass<Node, Info> {
        self.registers[register as usize].expect("the trie tests only registers that it has filled")
    }

    fn run(&mut self, siblings: Siblings) {
        for branch in siblings.among(self.branches) {
            let passes = match branch.test {
                _ if branch.sets & self.sets == 0 => false,
                Test::Root(widths) => widths == self.root.widths,
                Test::Equals { register, value } => self.class(register).data.known.value() == Some(value),
                Test::IsConstant { register } => self.class(register).data.known.value().is_some(),
                Test::Same { register, other } => self.class(register).id == self.class(other).id,
                Test::Node { register, op, widths, into } => {
                    for node in &self.class(register).nodes {
                        if node.op == op && node.widths == widths && node.kind == Kind::Op {
                            self.load(node, into);
                            self.run(branch.next);
                        }
                    }
                    false
                }
                Test::Accept { rule, ref variables } => {
                    if (self.is_enabled)(rule) {
                        let variables = variables.iter().map(|&register| self.class(register).id).collect();
                        self.matches.push(Match { rule, variables });
                    }
                    false
                }
            };
            if passes {
                self.run(branch.next);
            }
        }
    }
}
