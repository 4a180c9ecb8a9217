//! Adds nodes to the e-graph, and applies the rules to each as it arrives.
//!
//! A node's operands are complete before it is built, so one visit is enough and the graph is never rebuilt. Rules are
//! matched before the node goes in, which keeps out those that fold or are replaced, and with them cycles like `x + 0`.

use super::book::ADDED;
use super::classes::Classes;
use super::compiled::{GUARDS, RIGHT_SIDES};
use super::matcher::{Match, Matches};
use super::node::*;
use super::{Settings, Trace};
use crate::meaning::{Domain, Fact, Facts, Known, Unfolding};
use crate::spec::{Claim, Dialect, MAX_OPERANDS, OpCode, Role, Rule, Term, Text, Trait, Widths};
use crate::tables::generic;
use egg::{Id, Language};
use hashbrown::HashMap;
use smallvec::SmallVec;
use std::ops::Range;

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
    pub classes: Classes,
    matches: Matches,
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

    #[inline]
    fn as_condition(&self, value: Operand) -> Option<bool> {
        if let Operand::Constant(value, _) = value { Some(value != 0) } else { None }
    }
}

impl<'g> Graph<'g> {
    /// With room for about `size` source ops.
    pub fn new(settings: Settings<'g>, trace: Option<&'g mut Trace>, size: usize) -> Self {
        Graph {
            classes: Classes::with_capacity(2 * size),
            matches: Matches::new(&settings),
            settings,
            trace,
            replaced: HashMap::with_capacity(size / 2),
            constants: HashMap::with_capacity(size / 8 + 16),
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

    #[inline(never)]
    fn insert(&mut self, node: &Node, info: &Info) -> Id {
        if let Some(trace) = &mut self.trace {
            trace.record_node(*node);
        }
        self.classes.insert(node, info)
    }

    pub fn leaf(&mut self, number: u32, bits: u8, known: Known, is_divergent: bool) -> Operand {
        let info = Info { known, bits, anchor: self.time, birth: self.time, is_divergent };
        Operand::Class(self.insert(&Node::leaf(number, bits), &info))
    }

    #[inline]
    pub fn class(&mut self, operand: Operand) -> Id {
        match operand {
            Operand::Class(id) => id,
            Operand::Constant(value, bits) => self.constant_class(value as u64, bits),
        }
    }

    #[inline(never)]
    fn constant_class(&mut self, value: u64, bits: u8) -> Id {
        self.constants.get(&(value, bits)).copied().unwrap_or_else(|| {
            let info = Info { known: Known::exactly(value), bits, anchor: 0, birth: self.time, is_divergent: false };
            let id = self.insert(&Node::constant(value, bits), &info);
            self.constants.insert((value, bits), id);
            id
        })
    }

    /// The value of an op. One with an effect is the source op of the current time.
    #[inline(never)]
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
        let mut node = Node::op(op, widths);
        node.freedoms = freedoms;
        let info = self.fill(&mut node, operands, known, bits);
        self.rewrite(&node, &info)
    }

    #[inline]
    fn fact(&mut self, op: OpCode, widths: Widths, operands: &[Operand]) -> Fact {
        let fact = |operand: &Operand| match *operand {
            Operand::Constant(value, _) => Fact::Constant(value),
            Operand::Class(id) => self.classes.info(id).known.into(),
        };
        if operands.len() > 3 {
            let facts = SmallVec::<[Fact; MAX_OPERANDS]>::from_iter(operands.iter().map(fact));
            return Facts(self.settings.chip).of_op(op, widths, &facts);
        }
        let mut facts = [Fact::Constant(0); 3];
        facts.iter_mut().zip(operands).for_each(|(own, operand)| *own = fact(operand));
        let work_out = || Facts(self.settings.chip).of_op(op, widths, &facts[..operands.len()]);
        if op.row().is(Trait::Primitive) || operands.iter().all(|operand| matches!(operand, Operand::Constant(..))) {
            return work_out();
        }
        *self.facts.entry((op, widths, facts)).or_insert_with(work_out)
    }

    /// Gives a node its operands and its token.
    #[inline(always)]
    fn fill(&mut self, node: &mut Node, operands: &[Operand], known: Known, bits: u8) -> Info {
        let row = node.op.row();
        node.token = if row.has_effect() { self.time } else { 0 };
        let (mut anchor, mut is_divergent, mut constants) = (node.token, row.is(Trait::Divergent), 0);
        for (index, operand) in operands.iter().enumerate() {
            let (id, is_constant) = match *operand {
                Operand::Constant(value, bits) => (self.constant_class(value as u64, bits), true),
                Operand::Class(id) => {
                    let class = self.classes.summary(id);
                    (anchor, is_divergent) = (anchor.max(class.info.anchor), is_divergent | class.info.is_divergent);
                    (class.id, class.constant().is_some())
                }
            };
            node.push(id);
            constants |= u32::from(is_constant) << index;
        }
        if row.is(Trait::Commutes) && (constants & 1, node.child(0)) > (constants >> 1 & 1, node.child(1)) {
            node.children_mut().swap(0, 1);
        }
        Info { known, bits, anchor, birth: self.time, is_divergent }
    }

    fn rewrite(&mut self, node: &Node, info: &Info) -> Operand {
        if let Some(id) = self.classes.lookup(*node) {
            return Operand::Class(id);
        }
        if node.freedoms == 0 && !self.settings.book.trie.has_patterns_for(node.op) {
            return Operand::Class(self.insert(node, info));
        }
        if let Some(&(result, is_refined)) = self.replaced.get(node) {
            self.is_refined |= is_refined;
            return result;
        }
        let matches = self.matches.find(&self.classes, &self.settings, node, info.is_divergent);
        if let Some(trace) = self.trace.take() {
            trace.record_attempt(self, node, &self.matches.found[matches.clone()]);
            self.trace = Some(trace);
        }

        let outer_is_refined = std::mem::take(&mut self.is_refined);
        let replaces = |found: &Match| found.role.replaces() && found.needs & !node.freedoms == 0 && self.holds(*found);
        let replacement = self.matches.found[matches.clone()].iter().copied().find(replaces);
        let replacement = replacement.and_then(|found| self.fire(found, node, None));
        let result = replacement.unwrap_or_else(|| self.add_with_alternatives(node, info, matches.clone()));
        self.matches.found.truncate(matches.start);
        if replacement.is_some() || node.freedoms != 0 {
            self.replaced.insert(*node, (result, self.is_refined));
        }
        self.is_refined |= outer_is_refined;
        result
    }

    /// An op with freedoms gets a class of its own, so that what they allow never reaches the users of the plain op.
    fn add_with_alternatives(&mut self, node: &Node, info: &Info, matches: Range<usize>) -> Operand {
        let freedoms = node.freedoms;
        let applies = |found: &Match| {
            !found.role.replaces() && found.needs & !freedoms == 0 && (freedoms == 0 || found.needs != 0)
        };
        let (mut node, mut info, mut plain) = (*node, *info, None);
        if freedoms != 0 {
            let mut strict = node;
            strict.freedoms = 0;
            let strict = self.rewrite(&strict, &info);
            if !self.matches.found[matches.clone()].iter().any(applies) {
                return strict;
            }
            (node.kind, info.known, plain) = (Kind::Relaxed, Known::nothing(info.bits), Some(strict));
        }
        let id = self.insert(&node, &info);
        if let Some(plain) = plain {
            self.link(id, plain, false);
        }
        for index in matches {
            let found = self.matches.found[index];
            let explores = found.role == Role::Explore;
            if !applies(&found) || explores && (self.fuel == 0 || self.is_at_depth_limit()) || !self.holds(found) {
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

    /// Puts an instruction straight into the class that it computes. That spares most nodes a class, and a union.
    #[inline(never)]
    pub(super) fn finish(&mut self, class: Option<Id>, op: OpCode, widths: Widths, operands: &[Operand]) -> Operand {
        let Some(id) = class else { return self.add(op, widths, operands, 0) };
        let (mut node, bits) = (Node::op(op, widths), op.row().result_width().resolve(widths));
        let info = self.fill(&mut node, operands, Known::nothing(bits.max(1)), bits);
        if self.is_refined || info.anchor != self.classes.info(id).anchor {
            return self.rewrite(&node, &info);
        }
        self.classes.adopt(id, &node, info.is_divergent);
        self.trace.iter_mut().for_each(|trace| trace.record_adoption(node));
        Operand::Class(id)
    }

    /// Unites the classes of an exact rule's two sides. Anything less is a one-way edge.
    fn link(&mut self, id: Id, result: Operand, is_exact: bool) {
        let other = self.class(result);
        let is_class = matches!(result, Operand::Class(_));
        if is_exact && is_class && self.classes.info(id).anchor == self.classes.info(other).anchor {
            self.classes.unite(id, other);
        } else {
            self.classes.add_edge(id, other);
        }
    }

    #[inline]
    pub fn rule(&self, found: Match) -> &'g Rule {
        &self.settings.book.rules[found.rule as usize]
    }

    /// Whether its guards are known to hold.
    #[inline]
    fn holds(&self, found: Match) -> bool {
        match self.settings.book.is_built_in() {
            true => GUARDS[usize::from(found.rule)]
                .is_none_or(|guard| guard(&self.classes, self.settings.chip, self.matches.variables(found))),
            false => self.failing_guard(found).is_none(),
        }
    }

    /// The text of the first guard that is not known to hold.
    pub fn failing_guard(&self, found: Match) -> Option<&str> {
        let rule = self.rule(found);
        if rule.guards.is_empty() {
            return None;
        }
        let variables = &self.matches.variables(found)[..rule.variables.len()];
        let facts: SmallVec<[Fact; 6]> = variables.iter().map(|&id| self.classes.info(id).known.into()).collect();
        let mut unfolding = Unfolding::new(&rule.steps, [0, 0], &facts);
        let fails = |(step, _): &&(u16, Text)| !unfolding.value(&mut Facts(self.settings.chip), *step).is_true();
        rule.guards.iter().find(fails).map(|(_, text)| &**text)
    }

    /// Builds a rule's right side, which is to join `class` if there is one.
    fn fire(&mut self, found: Match, root: &Node, class: Option<Id>) -> Option<Operand> {
        let rule = self.rule(found);
        if self.depth == MAX_DEPTH || self.firings == MAX_FIRINGS || !self.runaway.is_empty() {
            self.runaway.extend(self.runaway.is_empty().then_some(rule));
            return None;
        }
        if let Some(trace) = &mut self.trace
            && !trace.begin_firing(found.rule, root, self.time)
            && matches!(rule.role, Role::Simplify | Role::Explore)
        {
            trace.end_firing(None, &self.classes);
            return None;
        }
        (self.depth, self.firings) = (self.depth + 1, self.firings + 1);
        let result = match self.settings.book.is_built_in() {
            true => RIGHT_SIDES[usize::from(found.rule)](self, found, class),
            false => self.interpret(found, class),
        };
        self.depth -= 1;
        if !self.runaway.is_empty() {
            self.runaway.push(rule);
        }
        self.is_refined |= rule.claim != Claim::Exact;
        if let Some(trace) = &mut self.trace {
            trace.end_firing(Some(result), &self.classes);
        }
        Some(result)
    }

    #[inline]
    fn operand(&self, id: Id) -> Operand {
        let Info { known, bits, .. } = self.classes.info(id);
        known.value().map_or(Operand::Class(id), |value| Operand::Constant(value.into(), *bits))
    }

    #[inline(never)]
    pub(super) fn variables<const N: usize>(&self, found: Match) -> [Operand; N] {
        let ids = &self.matches.variables(found)[..N];
        std::array::from_fn(|index| self.operand(ids[index]))
    }

    #[inline(never)]
    fn interpret(&mut self, found: Match, class: Option<Id>) -> Operand {
        let rule = self.rule(found);
        let ids = &self.matches.variables(found)[..rule.variables.len()];
        let variables: SmallVec<[Operand; 6]> = ids.iter().map(|&id| self.operand(id)).collect();
        let mut unfolding = Unfolding::new(&rule.steps, [0, 0], &variables);
        match rule.steps[rule.to as usize].term {
            Term::Apply(op, widths, steps)
                if rule.claim == Claim::Exact && self.settings.book.trie.ends_at(op, op.row()) =>
            {
                let operands: SmallVec<[Operand; 6]> = steps.iter().map(|&step| unfolding.value(self, step)).collect();
                self.finish(class, op, widths.map(|width| width.fixed()), &operands)
            }
            _ => unfolding.value(self, rule.to),
        }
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
