//! Builds the left side of each built-in rule, among all the others, until the rule fires.
//!
//! One that never does is dead: another replaces its root first, its operands never stay in the graph, or its guard
//! cannot follow from known bits. At each try, the compiled rules must build the graph that the interpreter does.

use super::graph::{Graph, Operand};
use super::node::Node;
use super::{RuleBook, Settings, Trace};
use crate::meaning::{Fact, Facts, Known, Unfolding};
use crate::prove::{samples, widths};
use crate::spec::{Chip, Rule, Term, Text};
use crate::tables::{CHIPS, feature};
use egg::Id;
use fastrand::Rng;

/// Some facts that hold of `value`, and leave it open.
fn facts_about(value: u64, bits: u8, rng: &mut Rng) -> Known {
    let (exact, any, bit) = (Known::exactly(value), Known::nothing(bits), 1 << rng.u8(..bits.min(64)));
    match rng.u8(..6) {
        0 => Known { maybe: value | bit, ones: value & !bit, ..any },
        1 => Known::at_most(value | 1),
        2 => Known { maybe: value | bit, ..any },
        3 => Known { maybe: any.maybe, ones: 0, ..exact },
        _ => any,
    }
}

/// Whether the rule has fired, and all that is in the graph then.
fn attempt(
    book: &RuleBook,
    index: usize,
    chip: &Chip,
    values: &[u128],
    rng: &mut Rng,
) -> (bool, Vec<(Id, Known, Vec<Node>)>) {
    let (rule, mut trace) = (&book.rules[index], Trace::default());
    let keep = &[chip.generation.dialect()];
    // Lowering must also do without the optional rules, and without the instructions.
    let is_machine = |rule: &Rule| {
        rule.steps.iter().any(|step| matches!(step.term, Term::Apply(op, ..) if op.row().dialect.is_machine()))
    };
    let sets = if is_machine(rule) || rng.bool() { u64::MAX } else { sets_without(&["r600", "gcn"]) };
    let mut graph = Graph::new(
        Settings { book, chip, sets, keep, optimizes: rng.u8(..4) > 0, fuel: 100, depth: 2, rounds: 1 },
        Some(&mut trace),
        0,
    );
    graph.tick();
    let variable = |(((name, &value), bits), number): (((&Text, &u128), u8), u32)| match name.starts_with('#') {
        true => Operand::Constant(value, bits),
        false => graph.leaf(number, bits, facts_about(value as u64, bits, rng), rng.u8(..4) == 0),
    };
    let variables = Vec::from_iter(rule.variables.iter().zip(values).zip(widths(rule)).zip(0..).map(variable));
    graph.tick();
    let Term::Apply(op, widths, operands) = rule.steps[rule.from as usize].term else { return (false, Vec::new()) };
    let mut unfolding = Unfolding::new(&rule.steps, [0, 0], &variables);
    let operands = Vec::from_iter(operands.iter().map(|&operand| unfolding.value(&mut graph, operand)));
    graph.add(op, widths.map(|width| width.fixed()), &operands, rule.needs);
    let class = |id: Id| (graph.classes.find(id), graph.classes.info(id).known, graph.classes.nodes(id).to_vec());
    let classes = Vec::from_iter((0..graph.classes.ids()).map(Id::from).map(class));
    (trace.has_fired(index), classes)
}

fn sets_without(folders: &[&str]) -> u64 {
    let is_kept = |name: &str| !folders.iter().any(|folder| name.starts_with(folder));
    crate::tables::RULE_SETS.iter().zip(0..).map(|(name, set)| u64::from(is_kept(name)) << set).sum()
}

#[test]
fn every_rule_can_fire() {
    let (book, mut rng, mut dead) = (RuleBook::default(), Rng::with_seed(1), Vec::new());
    let interpreted = RuleBook::interpreted();
    let flushing = CHIPS.iter().map(|chip| Chip { features: chip.features & !feature::DENORMALS, ..*chip });
    let chips = Vec::from_iter(CHIPS.iter().copied().chain(flushing));
    for (index, rule) in book.rules.iter().enumerate().filter(|(_, rule)| rule.on_source.is_none()) {
        let chips = Vec::from_iter(chips.iter().filter(|chip| rule.applies_to(chip)));
        let passes_guards = |values: &[u128]| {
            let facts = Vec::from_iter(values.iter().map(|&value| Fact::Constant(value)));
            let mut unfolding = Unfolding::new(&rule.steps, [0, 0], &facts);
            rule.guards.iter().all(|(guard, _)| unfolding.value(&mut Facts(chips[0]), *guard).is_true())
        };
        let mut candidates = samples(rule, 200_000).filter(|values| passes_guards(values)).take(3000);
        let mut fires = |values: &[u128]| {
            let chip = chips[rng.usize(..chips.len())];
            let expected = attempt(&interpreted, index, chip, values, &mut rng.clone());
            let compiled = attempt(&book, index, chip, values, &mut rng);
            assert_eq!(compiled, expected, "{} {}", rule.name, rule.instance);
            compiled.0
        };
        if chips.is_empty() || !candidates.any(|values| fires(&values)) {
            dead.push(format!("{}: {} {}", book.loc(rule), rule.name, rule.instance));
        }
    }
    assert!(dead.is_empty(), "these never fire:\n{}", dead.join("\n"));
}
