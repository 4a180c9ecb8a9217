//! Finds the patterns that one node matches: by walking their trie, or by the Rust that the build has made of it.

use super::Settings;
use super::book::ADDED;
use super::classes::{Classes, Summary};
use super::compiled;
use super::node::Node;
use crate::spec::{Branch, MAX_OPERANDS, MAX_PATTERN_OPERANDS, Role, Siblings, Test};
use egg::{Id, Language};
use smallvec::SmallVec;
use std::ops::Range;

#[derive(Clone, Copy)]
pub struct Match {
    pub rule: u16,
    pub role: Role,
    /// As in the rule.
    pub needs: u8,
    first_variable: u32,
}

/// What a pass makes of a rule. Most rules never match, so it is worked out when one first does.
#[derive(Clone, Copy)]
enum Standing {
    Unknown,
    Off,
    On { role: Role, needs: u8, is_scalar: bool },
}

/// The matches of the nodes that are being added, those of the innermost last.
pub struct Matches {
    pub found: Vec<Match>,
    variables: Vec<Id>,
    /// By rule.
    standings: Vec<Standing>,
}

impl Matches {
    pub fn new(settings: &Settings) -> Matches {
        let standings = vec![Standing::Unknown; settings.book.rules.len()];
        Matches { found: Vec::with_capacity(64), variables: Vec::with_capacity(256), standings }
    }

    /// Others follow its own.
    #[inline]
    pub fn variables(&self, found: Match) -> &[Id] {
        &self.variables[found.first_variable as usize..]
    }

    /// Pushes the patterns that `root` matches, in the order of their rules. It need not be in the graph.
    #[inline]
    pub fn find(&mut self, classes: &Classes, settings: &Settings, root: &Node, is_divergent: bool) -> Range<usize> {
        let (first, trie) = (self.found.len(), &settings.book.trie);
        if first == 0 {
            self.variables.clear();
        }
        let mut matcher = Matcher { classes, settings, sets: settings.sets | 1 << ADDED, is_divergent, matches: self };
        if settings.book.is_built_in() {
            compiled::find_matches(&mut matcher, root);
        } else {
            let mut walker = Walker { matcher, branches: &trie.branches, root, registers: [None; _] };
            walker.load(root, 0);
            walker.run(trie.roots[root.op.index()]);
        }
        if !self.found[first..].is_sorted_by_key(|found| found.rule) {
            self.found[first..].sort_by_key(|found| found.rule);
        }
        first..self.found.len()
    }
}

pub struct Matcher<'g> {
    pub classes: &'g Classes,
    settings: &'g Settings<'g>,
    /// The rule sets of the pass, a bit each.
    pub sets: u64,
    is_divergent: bool,
    matches: &'g mut Matches,
}

impl Matcher<'_> {
    #[inline(never)]
    pub fn accept(&mut self, rule: u16, variables: impl IntoIterator<Item = Id>) {
        match self.matches.standings[usize::from(rule)] {
            Standing::Unknown => {
                self.judge(rule);
                self.accept(rule, variables);
            }
            Standing::On { role, needs, is_scalar } if !(is_scalar && self.is_divergent) => {
                self.matches.found.push(Match {
                    rule,
                    role,
                    needs,
                    first_variable: self.matches.variables.len() as u32,
                });
                self.matches.variables.extend(variables);
            }
            _ => {}
        }
    }

    #[cold]
    fn judge(&mut self, index: u16) {
        let rule = &self.settings.book.rules[usize::from(index)];
        let on = Standing::On { role: rule.role, needs: rule.needs, is_scalar: rule.is_scalar };
        self.matches.standings[usize::from(index)] = if self.settings.enables(rule) { on } else { Standing::Off };
    }
}

struct Walker<'g> {
    matcher: Matcher<'g>,
    branches: &'g [Branch],
    root: &'g Node,
    registers: [Option<&'g Summary>; MAX_PATTERN_OPERANDS + MAX_OPERANDS],
}

impl<'g> Walker<'g> {
    fn load(&mut self, node: &Node, into: u8) {
        for (register, &child) in self.registers[into as usize..].iter_mut().zip(node.children()) {
            *register = Some(self.matcher.classes.summary(child));
        }
    }

    #[inline]
    fn class(&self, register: u8) -> &'g Summary {
        self.registers[register as usize].expect("the trie tests only registers that it has filled")
    }

    fn run(&mut self, siblings: Siblings) {
        for branch in siblings.among(self.branches) {
            let passes = match branch.test {
                _ if branch.sets & self.matcher.sets == 0 => false,
                Test::Root(widths) => widths == self.root.widths,
                Test::Equals { register, value } => self.class(register).constant() == Some(value),
                Test::IsConstant { register } => self.class(register).constant().is_some(),
                Test::Same { register, other } => self.class(register).id == self.class(other).id,
                Test::Node { register, op, .. } if !self.class(register).may_have(op) => false,
                Test::Node { register, op, widths, into } => {
                    for node in self.matcher.classes.nodes(self.class(register).id) {
                        if node.is(op, widths) {
                            self.load(node, into);
                            self.run(branch.next);
                        }
                    }
                    false
                }
                Test::Accept { rule, ref variables } => {
                    let ids = SmallVec::<[Id; 8]>::from_iter(variables.iter().map(|&register| self.class(register).id));
                    self.matcher.accept(rule, ids);
                    false
                }
            };
            if passes {
                self.run(branch.next);
            }
        }
    }
}
