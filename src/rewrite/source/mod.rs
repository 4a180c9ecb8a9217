//! Applies the rules that match before `legalize`, where ops still have their flags, types and uses.
//!
//! Each op is visited once, after its operands, and the first rule that matches replaces it. A result is not matched
//! again as a root, so rules cannot go round.

mod build;
mod pattern;
mod view;

use super::{RuleBook, Trace};
use crate::analysis::{Uniformity, uniformity};
use crate::ir::*;
use crate::meaning::{Bounds, Domain, Facts, Ranges, Unfolding};
use crate::spec::{Chip, Dialect, OnSource, Rule, StepId, Term, Trait};
use crate::tables::generic;
use crate::transform::dce;
use hashbrown::{HashMap, HashSet};
use view::{Subject, View};

pub fn apply_to_source(f: &mut Function, book: &RuleBook, chip: &Chip, trace: Option<&mut Trace>) {
    if book.on_source.is_empty() {
        return;
    }
    let (levels, counts, entry) = (uniformity(f), f.use_counts(), f.entry());
    let results = Vec::from_iter(f.all_ops().into_iter().flat_map(|op| f.ops[op].results.iter()));
    let params = Vec::from_iter(f.all_blocks().into_iter().flat_map(|block| f.blocks[block].params.clone()));
    let values = || results.iter().chain(&params).copied();
    let mut pass = Pass {
        uniform: values().filter(|&value| levels[value] != Uniformity::Divergent).collect(),
        uses: values().map(|value| (value, counts[value])).collect(),
        b: Builder::new(f, entry),
        book,
        chip,
        trace,
        bounds: HashMap::new(),
        fresh_loads: HashSet::new(),
        replaced: Substitution::default(),
    };
    pass.block(entry);
    dce(f);
}

struct Pass<'p, 'a> {
    b: Builder<'p, 'a>,
    book: &'p RuleBook,
    chip: &'p Chip,
    trace: Option<&'p mut Trace>,
    uniform: HashSet<Value>,
    uses: HashMap<Value, u32>,
    /// Of each lane of a value.
    bounds: HashMap<Value, Bounds>,
    /// The plain loads with one use that could as well be done here: they are in this block, and nothing has written since.
    fresh_loads: HashSet<Value>,
    replaced: Substitution,
}

impl Pass<'_, '_> {
    fn block(&mut self, block: BlockId) {
        let outer = self.b.block;
        for id in self.b.refill(block) {
            self.b.f.map_operands(id, |value| self.replaced.resolve(value));
            let op = self.b.f.ops[id];
            if op.code.row().is(Trait::Writes) || op.is_pinned() {
                self.fresh_loads.clear();
            } else if op.code == generic::LOAD && self.uses.get(&op.result()) == Some(&1) {
                self.fresh_loads.insert(op.result());
            }
            self.b.append(id);
            op.regions().iter().for_each(|&region| self.block(region));
            if is_computation(&op) {
                self.bound(&op);
                self.rewrite(&op);
            }
        }
        self.fresh_loads.clear();
        self.b.block = outer;
    }

    fn bounds_of(&self, value: Value) -> Bounds {
        let bits = self.b.f.ty(value).bits;
        match view::constant_of(self.b.f, value) {
            Some(constant) => Ranges(Facts(self.chip)).constant(constant, bits),
            None => self.bounds.get(&value).copied().unwrap_or(Bounds::nothing(bits)),
        }
    }

    /// The bounds of poison mean nothing, and neither do those of what it is frozen to.
    fn bound(&mut self, op: &Op) {
        if op.code != generic::FREEZE && !op.code.row().dialect.is_machine() {
            let operands = Vec::from_iter(op.operands.iter().map(|&operand| self.bounds_of(operand)));
            let bounds = Ranges(Facts(self.chip)).apply(op.code.row().canonical, self.b.f.widths(op), &operands);
            self.bounds.insert(op.result(), bounds);
        }
    }

    fn rewrite(&mut self, op: &Op) {
        for rule in self.book.on_source.iter().map(|&index| &self.book.rules[index]) {
            let Some(demands) = &rule.on_source else { continue };
            let mut view = View::new(self.b.f, self.chip, &self.fresh_loads);
            let outcome =
                pattern::find(&mut view, rule, op.result(), &|view, bound| self.accepts(view, rule, demands, bound));
            let nodes = view.into_nodes();
            match (outcome, &mut self.trace) {
                (Ok(bound), trace) => {
                    if trace.as_mut().is_none_or(|trace| trace.record_replacement(rule, op)) {
                        self.replace(op, rule, &nodes, &bound);
                    }
                    return;
                }
                (Err(Some(obstacle)), Some(trace)) if trace.watches(rule) => {
                    trace.verdicts.push(format!("{}: '{}' did not fire: {obstacle}", op.loc, rule.name));
                }
                _ => {}
            }
        }
    }

    fn replace(&mut self, op: &Op, rule: &Rule, nodes: &[view::Node], bound: &[Option<Subject>]) {
        let (old, first) = (op.result(), self.b.f.blocks[self.b.block].ops.len());
        let new = build::right_side(&mut self.b, self.chip, op, rule, nodes, bound);
        for at in first..self.b.f.blocks[self.b.block].ops.len() {
            let made = self.b.f.ops[self.b.f.blocks[self.b.block].ops[at]];
            made.operands.iter().for_each(|&operand| *self.uses.entry(operand).or_default() += 1);
            made.operands.iter().for_each(|operand| _ = self.fresh_loads.remove(operand));
            if is_computation(&made) {
                self.bound(&made);
            }
        }
        *self.uses.entry(new).or_default() += self.uses.get(&old).copied().unwrap_or(0);
        self.fresh_loads.remove(&new);
        self.replaced.insert(old, new);
    }

    fn subject_bounds(&self, view: &View, subject: Subject) -> Bounds {
        let mut ranges = Ranges(Facts(self.chip));
        match subject {
            Subject::Value(value) => self.bounds_of(value),
            Subject::Constant(value, bits) => ranges.constant(value, bits),
            Subject::Inner(index) => {
                let node = view.node(index);
                let operands = Vec::from_iter(node.operands.iter().map(|&operand| self.subject_bounds(view, operand)));
                ranges.apply(node.op, node.widths, &operands)
            }
        }
    }

    fn is_uniform(&self, view: &View, subject: Subject) -> bool {
        match subject {
            Subject::Value(value) => self.uniform.contains(&value),
            Subject::Constant(..) => true,
            Subject::Inner(index) => view.node(index).operands.iter().all(|&operand| self.is_uniform(view, operand)),
        }
    }

    /// Fails with the first thing that a rule asks of a match, and that is not known to hold.
    fn accepts(&self, view: &View, rule: &Rule, demands: &OnSource, bound: &[Option<Subject>]) -> Result<(), String> {
        if !rule.applies_to(self.chip) {
            return Err(format!("its chip guard does not hold on {}", self.chip.name));
        }
        let holds_of = |steps: &[StepId], test: &dyn Fn(Subject) -> bool| {
            steps.iter().all(|&step| bound[step as usize].is_some_and(test))
        };
        if !holds_of(
            &demands.once,
            &|subject| !matches!(subject, Subject::Value(value) if self.uses.get(&value) != Some(&1)),
        ) {
            return Err("a value under (once ..) has other uses".to_owned());
        }
        let variables =
            Vec::from_iter((0..=rule.from).filter(|&step| matches!(rule.steps[step as usize].term, Term::Input(_))));
        let is_uniform = |subject: Subject| self.is_uniform(view, subject);
        if !holds_of(&demands.uniform, &is_uniform) || rule.is_scalar && !holds_of(&variables, &is_uniform) {
            return Err("a value that must be uniform may differ between lanes".to_owned());
        }
        let bounds_at = |&step: &StepId| bound[step as usize].map(|subject| self.subject_bounds(view, subject));
        let inputs: Option<Vec<Bounds>> = variables.iter().map(bounds_at).collect();
        let inputs = inputs.ok_or("'from' has a variable that its result does not use")?;
        let mut terms = Unfolding::new(&rule.steps, [0, 0], &inputs);
        let fails = |step: StepId| !terms.value(&mut Ranges(Facts(self.chip)), step).fact.is_true();
        match rule.guards.iter().map(|(step, _)| *step).position(fails) {
            Some(index) => Err(format!("the guard {} is not known to hold", rule.guards[index].1)),
            None => Ok(()),
        }
    }
}

fn is_computation(op: &Op) -> bool {
    let row = op.code.row();
    let has_meaning = !row.is(Trait::Structural) && !row.is(Trait::Special);
    has_meaning
        && !row.has_effect()
        && op.results.len() == 1
        && matches!(row.dialect, Dialect::Generic | Dialect::Amdil)
}
