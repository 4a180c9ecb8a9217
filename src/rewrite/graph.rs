//! Adds nodes to the e-graph, and applies the rules to each as it arrives.
//!
//! A node's operands are complete before it is built, so one visit is enough and the graph is never rebuilt. Rules are
//! matched before the node goes in, which keeps out those that fold or are replaced, and with them cycles like `x + 0`.

use super::book::ADDED;
use super::matcher::{Match, Matches, find_matches};
use super::node::*;
use super::{Settings, Trace};
use crate::meaning::{Domain, Fact, Facts, Known, Unfolding};
use crate::spec::{Claim, Dialect, MAX_OPERANDS, OpCode, Role, Rule, Term, Text, Trait, Widths};
use crate::tables::generic;
use egg::Id;
use hashbrown::HashMap;
use smallvec::SmallVec;

/// Past these, for one source op, some rule must be feeding itself.
const MAX_DEPTH: u32 = 100;
const MAX_FIRINGS: u32 = 100_000;

/// A constant gets a class only once a node needs it, so the wide arithmetic in rules leaves no trace.
#[derive(Clone, Copy)]
pub enum Operand {
    Constant(u128, u8),
    Class(Id),
}

pub struct Graph<'g> {
    pub egraph: EGraph,
    pub settings: Settings<'g>,
    pub trace: Option<&'g mut Trace>,
    /// What replaced each node that stayed out, and whether that only refines it.
    replaced: HashMap<Node, (Operand, bool)>,
    constants: HashMap<(u64, u8), Id>,
    /// What the meaning of an op says, for operands about which the same is known. Most are alike.
    facts: HashMap<(OpCode, Widths, [Fact; 3]), Fact>,
    /// The time of the source op being added, and what is left of its budgets.
    time: Time,
    fuel: u32,
    firings: u32,
    depth: u32,
    explore_depth: u32,
    /// Whether the term being built has had a part replaced by a refinement.
    is_refined: bool,
    /// The rules that were firing when rewriting did not come to an end, the innermost first.
    pub runaway: Vec<&'g Rule>,
}

impl Domain for Graph<'_> {
    type Value = Operand;

    fn constant(&mut self, value: u128, bits: u8) -> Operand {
        Operand::Constant(value, bits)
    }

    fn apply(&mut self, op: OpCode, widths: Widths, operands: &[Operand]) -> Operand {
        // No poison spreads in the graph.
        if op == generic::FREEZE { operands[0] } else { self.add(op, widths, operands, 0) }
    }

    fn as_condition(&self, value: Operand) -> Option<bool> {
        if let Operand::Constant(value, _) = value { Some(value != 0) } else { None }
    }
}

impl<'g> Graph<'g> {
    pub fn new(settings: Settings<'g>, trace: Option<&'g mut Trace>) -> Self {
        Graph {
            egraph: EGraph::new(Analyzer {
                next: Info { known: Known::nothing(1), bits: 0, anchor: 0, birth: 0, is_divergent: false },
            }),
            settings,
            trace,
            replaced: HashMap::new(),
            constants: HashMap::new(),
            facts: HashMap::new(),
            time: 0,
            fuel: 0,
            firings: 0,
            depth: 0,
            explore_depth: 0,
            is_refined: false,
            runaway: Vec::new(),
        }
    }

    pub fn time(&self) -> Time {
        self.time
    }

    pub fn is_at_depth_limit(&self) -> bool {
        self.explore_depth == self.settings.depth
    }

    /// Moves on to the next source op, with fresh budgets.
    pub fn tick(&mut self) -> Time {
        (self.time, self.fuel, self.firings) = (self.time + 1, self.settings.fuel, 0);
        self.time
    }

    fn insert(&mut self, node: Node, info: Info) -> Id {
        self.egraph.analysis.next = info;
        let id = self.egraph.add_uncanonical(node);
        if let Some(trace) = &mut self.trace {
            trace.record_node(node);
        }
        id
    }

    pub fn leaf(&mut self, number: u32, bits: u8, known: Known, is_divergent: bool) -> Operand {
        Operand::Class(
            self.insert(
                Node::leaf(number, bits),
                Info { known, bits, anchor: self.time, birth: self.time, is_divergent },
            ),
        )
    }

    #[inline]
    pub fn class(&mut self, operand: Operand) -> Id {
        let (value, bits) = match operand {
            Operand::Class(id) => return id,
            Operand::Constant(value, bits) => (value as u64, bits),
        };
        self.constants.get(&(value, bits)).copied().unwrap_or_else(|| {
            let id = self.insert(
                Node::constant(value, bits),
                Info { known: Known::exactly(value), bits, anchor: 0, birth: self.time, is_divergent: false },
            );
            self.constants.insert((value, bits), id);
            id
        })
    }

    /// The value of an op. One with an effect is the source op of the current time.
    pub fn add(&mut self, op: OpCode, widths: Widths, operands: &[Operand], freedoms: u8) -> Operand {
        let bits = op.row().result_width().resolve(widths);
        // A machine op joins a class whose facts are known already.
        let known = match op.row().dialect {
            Dialect::R600 | Dialect::Gcn => Known::nothing(bits.max(1)),
            _ => match self.fact(op, widths, operands) {
                Fact::Constant(value) => return Operand::Constant(value, bits),
                Fact::Bits(known) => known,
            },
        };
        let (mut node, info) = self.node(op, widths, operands, known);
        node.freedoms = freedoms;
        self.rewrite(node, info)
    }

    fn fact(&mut self, op: OpCode, widths: Widths, operands: &[Operand]) -> Fact {
        let mut facts = [Fact::Constant(0); MAX_OPERANDS];
        for (fact, &operand) in facts.iter_mut().zip(operands) {
            *fact = match operand {
                Operand::Constant(value, _) => Fact::Constant(value),
                Operand::Class(id) => self.egraph[id].data.known.into(),
            };
        }
        let work_out = || Facts(self.settings.chip).of_op(op, widths, &facts[..operands.len()]);
        match op.row().is(Trait::Primitive) || operands.len() > 3 {
            true => work_out(),
            false => *self.facts.entry((op, widths, [facts[0], facts[1], facts[2]])).or_insert_with(work_out),
        }
    }

    #[inline]
    fn node(&mut self, op: OpCode, widths: Widths, operands: &[Operand], known: Known) -> (Node, Info) {
        let row = op.row();
        let (bits, token) = (row.result_width().resolve(widths), if row.has_effect() { self.time } else { 0 });
        let mut info = Info { known, bits, anchor: token, birth: self.time, is_divergent: row.is(Trait::Divergent) };
        let (mut children, mut is_constant) = ([Id::from(0); MAX_OPERANDS], [true; MAX_OPERANDS]);
        for (index, &operand) in operands.iter().enumerate() {
            let Operand::Class(id) = operand else {
                children[index] = self.class(operand);
                continue;
            };
            let class = &self.egraph[id];
            (children[index], is_constant[index]) = (class.id, class.data.known.value().is_some());
            (info.anchor, info.is_divergent) =
                (info.anchor.max(class.data.anchor), info.is_divergent | class.data.is_divergent);
        }
        if row.is(Trait::Commutes) && (is_constant[0], children[0]) > (is_constant[1], children[1]) {
            children.swap(0, 1);
        }
        let mut node = Node::op(op, widths, &children[..operands.len()]);
        node.token = token;
        (node, info)
    }

    fn rewrite(&mut self, node: Node, info: Info) -> Operand {
        if let Some(id) = self.egraph.lookup(node) {
            return Operand::Class(id);
        }
        if let Some(&(result, is_refined)) = self.replaced.get(&node) {
            self.is_refined |= is_refined;
            return result;
        }
        let settings = self.settings;
        let is_enabled = |rule: u16| {
            let rule = &settings.book.rules[rule as usize];
            settings.enables(rule) && !(rule.is_scalar && info.is_divergent)
        };
        let mut matches =
            find_matches(&self.egraph, &settings.book.trie, &node, settings.sets | 1 << ADDED, is_enabled);
        if let Some(trace) = self.trace.take() {
            trace.record_attempt(self, &node, &matches);
            self.trace = Some(trace);
        }
        matches.retain(|found| self.rule(found).needs & !node.freedoms == 0);

        let outer_is_refined = std::mem::take(&mut self.is_refined);
        let replacement =
            matches.iter().find(|found| self.rule(found).role.replaces() && self.failing_guard(found).is_none());
        let replacement = replacement.and_then(|found| self.fire(found, &node, None));
        let result = replacement.unwrap_or_else(|| self.add_with_alternatives(node, info, matches));
        if replacement.is_some() || node.freedoms != 0 {
            self.replaced.insert(node, (result, self.is_refined));
        }
        self.is_refined |= outer_is_refined;
        result
    }

    /// An op with freedoms gets a class of its own, so that what they allow never reaches the users of the plain op.
    fn add_with_alternatives(&mut self, mut node: Node, info: Info, mut matches: Matches) -> Operand {
        matches
            .retain(|found| !self.rule(found).role.replaces() && (node.freedoms == 0 || self.rule(found).needs != 0));
        let mut known = info.known;
        let mut plain = None;
        if node.freedoms != 0 {
            let mut strict = node;
            strict.freedoms = 0;
            let strict = self.rewrite(strict, info);
            if matches.is_empty() {
                return strict;
            }
            (node.kind, known, plain) = (Kind::Relaxed, Known::nothing(info.bits), Some(strict));
        }
        let id = self.insert(node, Info { known, ..info });
        if let Some(plain) = plain {
            self.link(id, plain, false);
        }
        for found in &matches {
            let explores = self.rule(found).role == Role::Explore;
            if explores && (self.fuel == 0 || self.is_at_depth_limit()) || self.failing_guard(found).is_some() {
                continue;
            }
            (self.fuel, self.explore_depth) =
                (self.fuel - u32::from(explores), self.explore_depth + u32::from(explores));
            self.is_refined = false;
            if let Some(result) = self.fire(found, &node, Some(id))
                && !matches!(result, Operand::Class(own) if own == id)
            {
                self.link(id, result, !self.is_refined);
            }
            self.explore_depth -= u32::from(explores);
        }
        self.is_refined = false;
        Operand::Class(id)
    }

    /// Whether it is a plain instruction that no rule goes on from.
    fn is_final(&self, op: OpCode) -> bool {
        let row = op.row();
        row.dialect.is_machine() && row.form.is_encoded() && !self.settings.book.trie.has_patterns_for(op)
    }

    /// Puts an instruction straight into the class that it computes. That spares most nodes a class, and a union.
    fn adopt(&mut self, id: Id, op: OpCode, widths: Widths, operands: &[Operand]) -> Operand {
        let (node, info) =
            self.node(op, widths, operands, Known::nothing(op.row().result_width().resolve(widths).max(1)));
        let class = &mut self.egraph[id];
        if self.is_refined || info.anchor != class.data.anchor {
            return self.rewrite(node, info);
        }
        class.data.is_divergent &= info.is_divergent;
        if !class.nodes.contains(&node) {
            class.nodes.push(node);
        }
        self.trace.iter_mut().for_each(|trace| trace.record_adoption(node));
        Operand::Class(id)
    }

    /// Unites the classes of an exact rule's two sides. Anything less is a one-way edge.
    fn link(&mut self, id: Id, result: Operand, is_exact: bool) {
        let other = self.class(result);
        let is_class = matches!(result, Operand::Class(_));
        if is_exact && is_class && self.egraph[id].data.anchor == self.egraph[other].data.anchor {
            self.egraph.union(id, other);
        } else {
            self.egraph[id].nodes.push(Node::edge(other));
        }
    }

    pub fn rule(&self, found: &Match) -> &'g Rule {
        &self.settings.book.rules[found.rule as usize]
    }

    /// The text of the first guard that is not known to hold.
    pub fn failing_guard(&self, found: &Match) -> Option<&str> {
        let rule = self.rule(found);
        if rule.guards.is_empty() {
            return None;
        }
        let facts: SmallVec<[Fact; 6]> = found.variables.iter().map(|&id| self.egraph[id].data.known.into()).collect();
        let mut unfolding = Unfolding::new(&rule.steps, [0, 0], &facts);
        let fails = |(step, _): &&(u16, Text)| !unfolding.value(&mut Facts(self.settings.chip), *step).is_true();
        rule.guards.iter().find(fails).map(|(_, text)| &**text)
    }

    /// Builds a rule's right side, which is to join `class` if there is one.
    fn fire(&mut self, found: &Match, root: &Node, class: Option<Id>) -> Option<Operand> {
        let rule = self.rule(found);
        if self.depth == MAX_DEPTH || self.firings == MAX_FIRINGS || !self.runaway.is_empty() {
            self.runaway.extend(self.runaway.is_empty().then_some(rule));
            return None;
        }
        if let Some(trace) = &mut self.trace
            && !trace.begin_firing(found.rule, root, self.time)
            && matches!(rule.role, Role::Simplify | Role::Explore)
        {
            trace.end_firing(None, &self.egraph);
            return None;
        }
        let operand = |&id: &Id| {
            let Info { known, bits, .. } = self.egraph[id].data;
            known.value().map_or(Operand::Class(id), |value| Operand::Constant(value.into(), bits))
        };
        let variables: SmallVec<[Operand; 6]> = found.variables.iter().map(operand).collect();
        (self.depth, self.firings) = (self.depth + 1, self.firings + 1);
        let mut unfolding = Unfolding::new(&rule.steps, [0, 0], &variables);
        let result = match (rule.steps[rule.to as usize].term, class) {
            (Term::Apply(op, widths, steps), Some(class)) if rule.claim == Claim::Exact && self.is_final(op) => {
                let mut operands = [Operand::Class(class); MAX_OPERANDS];
                operands
                    .iter_mut()
                    .zip(steps.iter())
                    .for_each(|(operand, &step)| *operand = unfolding.value(self, step));
                self.adopt(class, op, widths.map(|width| width.resolve([0, 0])), &operands[..steps.len()])
            }
            _ => unfolding.value(self, rule.to),
        };
        self.depth -= 1;
        if !self.runaway.is_empty() {
            self.runaway.push(rule);
        }
        self.is_refined |= rule.claim != Claim::Exact;
        if let Some(trace) = &mut self.trace {
            trace.end_firing(Some(result), &self.egraph);
        }
        Some(result)
    }
}

impl Settings<'_> {
    #[inline]
    pub(super) fn enables(&self, rule: &Rule) -> bool {
        let is_in_pass = match rule.set {
            ADDED => self.keep.iter().any(|dialect| dialect.is_machine()) || !mentions_machine_ops(rule),
            set => self.sets >> set & 1 != 0,
        };
        is_in_pass && rule.applies_to(self.chip) && (self.optimizes || matches!(rule.role, Role::Lower | Role::Select))
    }
}

fn mentions_machine_ops(rule: &Rule) -> bool {
    rule.steps.iter().any(|step| matches!(step.term, Term::Apply(op, ..) if op.row().dialect.is_machine()))
}
