//! Chooses one node for each class that the skeleton needs.
//!
//! The first choice is the cheapest if whatever earlier source ops led to is free; tree costs would overflow on shared
//! values. Then each live class tries its other nodes, and counts exactly the classes that come alive or die.
//! Each further round starts from costs that are shared out among the users that the last one found.
//!
//! Any choice is right, since each node of a class computes its value or refines it. A node is a candidate only if its
//! children were solved before its class, so no choice makes a cycle.

use super::Settings;
use super::banks::{self, Home};
use super::graph::Graph;
use super::node::{Info, Kind, Node, Time};
use super::skeleton::Skeleton;
use crate::analysis::Uniformity;
use crate::error::{Error, Result};
use crate::ir::{Function, frequency};
use crate::spec::{Dialect, Form, OpCode, Unit};
use crate::tables::amdil;
use egg::{EClass, Id, Language};
use std::ops::Range;

/// How many nodes read a popular constant. Each op of the source leads to one or two.
const POPULAR: usize = 8;

/// A legal node, with its op in the dialect to keep and its children as indices of [`Extraction::classes`].
#[derive(Clone, Copy)]
pub struct Candidate {
    pub node: Node,
    cost: u32,
    /// The longest chain of ops that ends in it.
    depth: u32,
    home: Home,
}

/// A class that can be extracted.
pub struct Class {
    pub id: Id,
    pub info: Info,
    candidates: Range<usize>,
    chosen: usize,
    /// With the classes that were born with it.
    cost: u64,
    pub references: u32,
}

pub struct Extraction {
    /// Each comes after the children of all of its candidates.
    pub classes: Vec<Class>,
    candidates: Vec<Candidate>,
    /// By e-graph id.
    states: Vec<State>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    New,
    Visiting,
    Impossible,
    Solved(u32),
}

impl Extraction {
    #[inline]
    pub fn node(&self, class: usize) -> &Node {
        &self.candidates[self.classes[class].chosen].node
    }

    pub fn index(&self, id: Id) -> Option<usize> {
        if let State::Solved(index) = self.states[usize::from(id)] { Some(index as usize) } else { None }
    }

    /// Counts one more, or one fewer, use of some classes. Returns the cost of those that come alive, or die.
    fn count(&mut self, classes: &[Id], change: i32, work: &mut Vec<Id>) -> u64 {
        let mut cost = 0;
        classes.iter().for_each(|&class| work.push(class));
        while let Some(index) = work.pop() {
            let class = &mut self.classes[usize::from(index)];
            let before = class.references;
            class.references = before.wrapping_add_signed(change);
            if before == 0 || class.references == 0 {
                let chosen = &self.candidates[class.chosen];
                cost += u64::from(chosen.cost);
                chosen.node.children().iter().for_each(|&child| work.push(child));
            }
        }
        cost
    }

    /// Chooses again from the bottom up, with each class's cost shared out among the users that it has now.
    fn share_costs(&mut self) {
        let mut shares = Vec::<f32>::with_capacity(self.classes.len());
        for class in &mut self.classes {
            let home = self.candidates[class.chosen].home;
            let total = |index: usize| {
                let Candidate { node, cost, depth, .. } = &self.candidates[index];
                (node.children().iter().fold(*cost as f32, |sum, &child| sum + shares[usize::from(child)]), *depth)
            };
            let (first, mut best) = (class.chosen, total(class.chosen));
            for other in class.candidates.clone().filter(|&other| other != first && self.candidates[other].home == home)
            {
                if total(other) < best {
                    (class.chosen, best) = (other, total(other));
                }
            }
            shares.push(best.0 / std::mem::take(&mut class.references).max(1) as f32);
        }
    }

    fn improve(&mut self, class: usize, work: &mut Vec<Id>) {
        for other in self.classes[class].candidates.clone() {
            let current = self.classes[class].chosen;
            // Its users were chosen for the home that it has.
            if other == current || self.candidates[other].home != self.candidates[current].home {
                continue;
            }
            let (old, new) = (self.candidates[current], self.candidates[other]);
            let gained = u64::from(new.cost) + self.count(new.node.children(), 1, work);
            let freed = u64::from(old.cost) + self.count(old.node.children(), -1, work);
            if (gained, new.depth) < (freed, old.depth) {
                self.classes[class].chosen = other;
            } else {
                self.count(old.node.children(), 1, work);
                self.count(new.node.children(), -1, work);
            }
        }
    }
}

pub fn extract(graph: &Graph, skeleton: &Skeleton, f: &Function) -> Result<Extraction> {
    let count = graph.classes.ids();
    let (classes, candidates) = (Vec::with_capacity(count), Vec::with_capacity(count + count / 2));
    let extraction = Extraction { classes, candidates, states: vec![State::New; count] };
    let mut sources = vec![None; count];
    graph.classes.iter().for_each(|class| sources[usize::from(class.id)] = Some(class));
    let has_banks = graph.settings.keep.contains(&Dialect::Gcn);
    let mut solver = Solver { graph, sources, skeleton, has_banks, extraction, pending: Vec::new() };
    // In the order of creation, which keeps the recursion as shallow as one rule's right side.
    for id in (0..count).map(Id::from) {
        solver.extraction.states[usize::from(id)] = solver.solve(id);
    }
    let (mut extraction, mut work) = (solver.extraction, Vec::new());
    let roots = skeleton.scopes.iter().flat_map(|scope| &scope.items).flat_map(|item| &item.roots);
    let roots = roots
        .map(|&root| extraction.index(root).map(Id::from).ok_or_else(|| blame(graph, skeleton, &extraction, root, f)));
    let roots = roots.collect::<Result<Vec<Id>>>()?;
    for round in 0..graph.settings.rounds.max(1) {
        if round > 0 {
            extraction.share_costs();
        }
        extraction.count(&roots, 1, &mut work);
        for class in (0..extraction.classes.len()).rev() {
            if extraction.classes[class].references > 0 {
                extraction.improve(class, &mut work);
            }
        }
    }
    Ok(extraction)
}

struct Solver<'s, 'g> {
    graph: &'s Graph<'g>,
    /// By canonical id.
    sources: Vec<Option<&'s EClass<Node, ()>>>,
    skeleton: &'s Skeleton,
    has_banks: bool,
    extraction: Extraction,
    /// The candidates of the classes being visited, with their total costs.
    pending: Vec<(Candidate, u64)>,
}

impl Solver<'_, '_> {
    #[inline]
    fn solve(&mut self, id: Id) -> State {
        let id = self.graph.classes.find(id);
        match (self.extraction.states[usize::from(id)], self.sources[usize::from(id)]) {
            (State::New, Some(class)) => self.visit(class),
            (state, _) => state,
        }
    }

    fn visit(&mut self, class: &EClass<Node, ()>) -> State {
        let (id, info) = (class.id, self.graph.classes.info(class.id));
        self.extraction.states[usize::from(id)] = State::Visiting;
        // A class is computed in the loops that its anchor is in.
        let weight = frequency(self.skeleton.scopes[self.skeleton.timeline[info.anchor as usize].1].loops);
        let (first, mut met_cycle) = (self.pending.len(), false);
        for node in &class.nodes {
            if let Err(state) = self.offer(class, node, info.birth, weight) {
                met_cycle |= state != State::Impossible;
            }
        }
        let Extraction { classes, candidates, states } = &mut self.extraction;
        let best = self.pending[first..]
            .iter()
            .enumerate()
            .min_by_key(|(_, (candidate, cost))| (*cost, candidate.home.level, candidate.depth));
        states[usize::from(id)] = match best.map(|(index, (_, cost))| (index, *cost)) {
            // The class that closed the cycle may yet be solved in another way.
            None if met_cycle => State::New,
            None => State::Impossible,
            Some((best, cost)) => {
                let start = candidates.len();
                candidates.extend(self.pending[first..].iter().map(|(candidate, _)| candidate));
                self.pending.truncate(first);
                let range = start..candidates.len();
                classes.push(Class { id, info: *info, candidates: range, chosen: start + best, cost, references: 0 });
                State::Solved(classes.len() as u32 - 1)
            }
        };
        states[usize::from(id)]
    }

    /// Makes a node a candidate, if it can be one.
    #[inline]
    fn offer(&mut self, class: &EClass<Node, ()>, node: &Node, birth: Time, weight: u32) -> Result<(), State> {
        let (op, cost) = match node.kind {
            Kind::Op => self.graph.settings.price(node).ok_or(State::Impossible)?,
            Kind::Relaxed => return Err(State::Impossible),
            Kind::Constant | Kind::Leaf | Kind::Edge => (node.op, 0),
        };
        let (mut candidate, mut total) =
            (Candidate { node: *node, cost: cost * weight, depth: 0, home: Home::SCALAR }, u64::from(cost * weight));
        candidate.node.op = op;
        for child in candidate.node.children_mut() {
            let index = match self.solve(*child) {
                State::Solved(index) => index as usize,
                unsolved => return Err(unsolved),
            };
            let class = &self.extraction.classes[index];
            total = total.saturating_add(if class.info.birth >= birth { class.cost } else { 0 });
            candidate.depth = candidate.depth.max(self.extraction.candidates[class.chosen].depth);
            *child = index.into();
        }
        candidate.depth += u32::from(cost > 1);
        if self.has_banks {
            let (home, copies) = self.home(class, &candidate.node).ok_or(State::Impossible)?;
            (candidate.home, candidate.cost, total) =
                (home, (cost + copies) * weight, total.saturating_add((copies * weight).into()));
        }
        self.pending.push((candidate, total));
        Ok(())
    }

    #[inline]
    fn home(&self, class: &EClass<Node, ()>, node: &Node) -> Option<(Home, u32)> {
        let chosen = |class: usize| &self.extraction.candidates[self.extraction.classes[class].chosen];
        let operand = |child: Id| (&chosen(child.into()).node, chosen(child.into()).home);
        Some(match node.kind {
            Kind::Op => banks::place(node, operand, self.graph.settings.chip)?,
            Kind::Edge => (operand(node.child(0)).1, 0),
            Kind::Leaf => {
                let (guess, effect) = self.skeleton.leaf_sources[node.token as usize];
                let performed =
                    effect.and_then(|root| self.extraction.index(root)).filter(|_| guess != Uniformity::Divergent);
                (Home { level: performed.map_or(guess, |class| chosen(class).home.level), ..Home::SCALAR }, 0)
            }
            Kind::Constant => (Home { is_popular: class.parents().len() >= POPULAR, ..Home::SCALAR }, 0),
            Kind::Relaxed => (Home::SCALAR, 0),
        })
    }
}

impl Settings<'_> {
    /// The op under which a node may stay, and its cost.
    #[inline]
    fn price(&self, node: &Node) -> Option<(OpCode, u32)> {
        let row = node.op.row();
        let op = self.keep.iter().find_map(|&dialect| match dialect {
            _ if dialect == row.dialect => Some(node.op),
            Dialect::Amdil => row.twin,
            _ => None,
        });
        // An intrinsic is its instruction from the start, and a rule on the source may have chosen one too.
        let is_given = || {
            !row.instruction.row().intrinsic.is_empty() || row.dialect.is_machine() && !self.book.on_source.is_empty()
        };
        let op = op.or_else(|| is_given().then_some(node.op))?;
        let widths = row.operands.iter().chain(row.results.iter()).map(|port| port.width.resolve(node.widths));
        let is_legal =
            |bits: u8| self.chip.widths.contains(&bits) || bits <= 64 && self.keep.contains(&Dialect::Generic);
        if !row.exists_on(self.chip) || !row.dialect.is_machine() && !widths.into_iter().all(is_legal) {
            return None;
        }
        // A group has four vector slots, and one t slot at most.
        let slots = match (row.form, row.unit[self.chip.generation]) {
            (Form::Alu, Unit::Trans) => 2,
            (Form::Alu, Unit::ThreeSlots) => 3,
            (Form::Alu, Unit::FourSlots) => 4,
            _ => 1,
        };
        Some((op, u32::from(row.cost) * slots))
    }
}

/// Names the first source op that could not be lowered. On TeraScale an i64 is lowered once it is a pair.
fn blame(graph: &Graph, skeleton: &Skeleton, extraction: &Extraction, root: Id, f: &Function) -> Error {
    let is_stuck = |id: Id| match graph.classes.info(id).bits {
        64 if !graph.settings.chip.is_gcn() => graph.classes.nodes(id).iter().all(|node| node.op != amdil::PAIR),
        _ => extraction.index(id).is_none(),
    };
    let stuck = skeleton.timeline.iter().find(|(_, _, class)| class.is_some_and(is_stuck));
    let op = &f.ops[stuck.unwrap_or(&skeleton.timeline[graph.classes.info(root).birth as usize]).0];
    let typed = op.results.iter().chain(op.operands.iter().copied()).next();
    let on_type = typed.map_or(String::new(), |value| format!(" on {}", f.ty(value)));
    op.loc.error(format!("no rule lowers '{}'{on_type} for {}", op.name(), graph.settings.chip.name))
}
