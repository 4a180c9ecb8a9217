//! What stays beside the e-graph: the regions, and the order of effects in them.

use super::graph::{Graph, Operand};
use super::node::Time;
use crate::analysis::{Uniformity, uniformity};
use crate::error::Result;
use crate::ir::*;
use crate::meaning::Known;
use crate::spec::{Dialect, Rule};
use crate::tables::generic;
use egg::Id;
use smallvec::SmallVec;
use std::ops::{Range, RangeInclusive};

/// An effect or a control op.
pub struct Item {
    pub source: OpId,
    /// The classes of a control op's operands, or the one class that performs an effect.
    pub roots: SmallVec<[Id; 2]>,
    pub regions: SmallVec<[usize; 2]>,
    /// The numbers of the leaves that stand for its results.
    pub leaves: Range<u32>,
    /// When its last region ends.
    pub end: Time,
}

/// A region. Scope 0 is the function's body.
pub struct Scope {
    pub parent: usize,
    pub depth: u32,
    /// The body of the innermost loop that it is, or is in.
    pub in_loop: Option<usize>,
    /// How many loops it is, or is in.
    pub loops: u32,
    pub start: Time,
    pub params: Range<u32>,
    pub items: Vec<Item>,
}

#[derive(Default)]
pub struct Skeleton {
    pub scopes: Vec<Scope>,
    pub leaf_types: Vec<Type>,
    /// For each leaf: its uniformity in the source, and the class of the effect that gives it.
    pub leaf_sources: Vec<(Uniformity, Option<Id>)>,
    /// For each time: the source op, its scope, and its class if it has one.
    pub timeline: Vec<(OpId, usize, Option<Id>)>,
}

impl Skeleton {
    /// Adds a function to the graph.
    pub fn build(f: &Function, graph: &mut Graph) -> Result<Skeleton> {
        let mut skeleton = Skeleton { timeline: Vec::with_capacity(f.ops.len()), ..Skeleton::default() };
        skeleton.timeline.push((f.terminator(f.entry()), 0, None));
        skeleton.scopes.push(Scope {
            parent: 0,
            depth: 0,
            in_loop: None,
            loops: 0,
            start: 0,
            params: 0..0,
            items: Vec::new(),
        });
        let uniformity = graph.settings.keep.contains(&Dialect::Gcn).then(|| uniformity(f));
        let mut walker =
            Walker { f, uniformity, graph, skeleton, operands: f.values.parallel(Operand::Constant(0, 0)) };
        walker.block(f.entry(), 0, None)?;
        Ok(walker.skeleton)
    }
}

struct Walker<'w, 'g, 'a> {
    f: &'w Function<'a>,
    graph: &'w mut Graph<'g>,
    skeleton: Skeleton,
    uniformity: Option<Table<Value, Uniformity>>,
    operands: Table<Value, Operand>,
}

impl Walker<'_, '_, '_> {
    #[inline]
    fn operand(&self, value: Value) -> Operand {
        self.f.as_constant(value).map_or(self.operands[value], |bits| Operand::Constant(bits, self.f.ty(value).bits))
    }

    fn tick(&mut self, op: OpId, scope: usize) -> Time {
        self.skeleton.timeline.push((op, scope, None));
        self.graph.tick()
    }

    fn leaves(&mut self, values: impl Iterator<Item = Value>, effect: Option<Id>) -> Range<u32> {
        let first = self.skeleton.leaf_types.len() as u32;
        for (value, number) in values.zip(first..) {
            self.skeleton.leaf_types.push(self.f.ty(value));
            let (bits, level) = (
                self.f.ty(value).bits,
                self.uniformity.as_ref().map_or(Uniformity::Scalar, |uniformity| uniformity[value]),
            );
            let whole = effect.map(|root| *self.graph.classes.info(root)).filter(|info| info.bits == bits);
            self.skeleton.leaf_sources.push((level, effect));
            self.operands[value] = self.graph.leaf(
                number,
                bits,
                whole.map_or(Known::nothing(bits), |info| info.known),
                level == Uniformity::Divergent,
            );
        }
        first..self.skeleton.leaf_types.len() as u32
    }

    /// Adds a block's ops to a scope. If the block is the taken arm of an `if` on a constant, `results` are that
    /// `if`'s. Returns whether control goes on after it.
    fn block(&mut self, block: BlockId, scope: usize, results: Option<Results>) -> Result<bool> {
        let f = self.f;
        let mut operands = Vec::new();
        for &id in &f.blocks[block].ops {
            let op = &f.ops[id];
            operands.clear();
            operands.extend(op.operands.iter().map(|&value| self.operand(value)));
            match (op.code, &operands[..], results) {
                (generic::YIELD, _, Some(results)) => {
                    results.iter().zip(&operands).for_each(|(result, &operand)| self.operands[result] = operand);
                    return Ok(true);
                }
                (generic::IF, &[Operand::Constant(condition, _)], _) => {
                    if !self.block(op.blocks[usize::from(condition == 0)], scope, Some(op.results))? {
                        return Ok(false);
                    }
                }
                (generic::SURELY_WITHIN, &[value, Operand::Constant(low, _), Operand::Constant(high, _)], _) => {
                    self.narrow(value, scope, low..=high);
                    self.operands[op.result()] = value;
                }
                _ if op.code.row().is(crate::spec::Trait::Structural) => self.control(id, scope, &operands)?,
                _ => self.computation(id, scope, &operands)?,
            }
        }
        Ok(false)
    }

    /// A promise becomes a fact about the whole class, so it must be made wherever the class can be computed.
    fn narrow(&mut self, value: Operand, scope: usize, range: RangeInclusive<u128>) {
        let Operand::Class(id) = value else { return };
        let info = self.graph.classes.info_mut(id);
        let mut since = self.skeleton.scopes[scope].items.iter().rev().take_while(|item| item.end >= info.anchor);
        let is_certain =
            self.skeleton.timeline[info.anchor as usize].1 == scope && since.all(|item| item.regions.is_empty());
        let known = info.known.both(Known::at_most(*range.end() as u64));
        if is_certain && !range.is_empty() && known.ones & !known.maybe == 0 && known.value().is_none() {
            info.known = known;
        }
    }

    fn control(&mut self, id: OpId, scope: usize, operands: &[Operand]) -> Result<()> {
        let (f, op) = (self.f, &self.f.ops[id]);
        self.tick(id, scope);
        let roots = operands.iter().map(|&operand| self.graph.class(operand)).collect();
        let mut regions = SmallVec::new();
        for &region in op.blocks {
            let (inner, Scope { depth, in_loop, loops, .. }) =
                (self.skeleton.scopes.len(), &self.skeleton.scopes[scope]);
            let (depth, in_loop) = (depth + 1, if op.code == generic::LOOP { Some(inner) } else { *in_loop });
            let loops = loops + u32::from(op.code == generic::LOOP);
            let start = self.tick(id, inner);
            let params = self.leaves(f.blocks[region].params.iter().copied(), None);
            self.skeleton.scopes.push(Scope { parent: scope, depth, in_loop, loops, start, params, items: Vec::new() });
            self.block(region, inner, None)?;
            regions.push(inner);
        }
        let end = self.tick(id, scope) - 1;
        let leaves = self.leaves(op.results.iter(), None);
        self.skeleton.scopes[scope].items.push(Item { source: id, roots, regions, leaves, end });
        Ok(())
    }

    fn computation(&mut self, id: OpId, scope: usize, operands: &[Operand]) -> Result<()> {
        let (op, time) = (&self.f.ops[id], self.tick(id, scope));
        let flags = op.flags.closure();
        let result = self.graph.add(op.code.row().canonical, self.f.widths(op), operands, flags.freedoms());
        if !self.graph.runaway.is_empty() {
            return op.loc.fail(format!(
                "rewriting '{}' does not end: {}",
                op.name(),
                blame_runaway(&self.graph.runaway)
            ));
        }
        let class = if let Operand::Class(class) = result { Some(class) } else { None };
        self.skeleton.timeline[time as usize].2 = class;
        // An effect's users see only leaves, so nothing else can reach its token and extract it a second time.
        match class.filter(|&class| self.graph.classes.info(class).anchor == time) {
            Some(root) => {
                self.tick(id, scope);
                let leaves = self.leaves(op.results.iter(), Some(root));
                let item = Item {
                    source: id,
                    roots: SmallVec::from_elem(root, 1),
                    regions: SmallVec::new(),
                    leaves,
                    end: time,
                };
                self.skeleton.scopes[scope].items.push(item);
            }
            None => op.results.iter().for_each(|value| self.operands[value] = result),
        }
        Ok(())
    }
}

/// The rules that go round are those that were firing more than once at a time.
fn blame_runaway(firing: &[&Rule]) -> String {
    let repeats = |rule: &&&Rule| firing.iter().filter(|other| other.name == rule.name).count() > 1;
    let names =
        std::collections::BTreeSet::from_iter(firing.iter().filter(repeats).map(|rule| format!("'{}'", rule.name)));
    match Vec::from_iter(names).split_last() {
        Some((last, [])) => format!("rule {last} keeps firing"),
        Some((last, others)) => format!("rules {} and {last} keep undoing or feeding each other", others.join(", ")),
        None => format!("rule '{}' keeps firing", firing[0].name),
    }
}
