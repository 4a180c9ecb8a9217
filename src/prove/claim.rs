//! What a rule claims, built once for both the solver and the interpreter.

use crate::meaning::{Domain, Unfolding};
use crate::spec::{Claim, Class, Freedom, OpCode, Rule, StepId, Term, Widths};
use crate::tables::generic::*;

/// A domain in which ops are total, and which can say more than their values.
pub trait Logic: Domain {
    /// What an op gives where its result is unspecified: anything, but the same for the same operands.
    fn unspecified(&mut self, op: OpCode, widths: Widths, operands: &[Self::Value]) -> Self::Value;
    /// Makes `poison` this value or, given none, an unknown one.
    fn set_poison(&mut self, value: Option<Self::Value>);
    /// What the ops since the last call have done to memory and to the wave, as one 64-bit value.
    fn take_effects(&mut self) -> Self::Value;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    Claim,
    Lemma(StepId),
    /// That the guards hold for no input.
    NeverApplies,
}

/// One side of a rule.
#[derive(Clone, Copy)]
pub struct Side<V> {
    pub value: V,
    pub is_specified: V,
    pub effects: V,
}

pub struct Obligation<V> {
    pub applies: V,
    pub holds: V,
    pub sides: [Side<V>; 2],
}

/// Honours each op's `defined`.
struct Partial<'l, L: Logic> {
    logic: &'l mut L,
    /// The op that was applied last: its operands, and whether its result is specified.
    last: Option<(Vec<L::Value>, L::Value)>,
}

impl<L: Logic> Domain for Partial<'_, L> {
    type Value = L::Value;

    fn constant(&mut self, value: u128, bits: u8) -> L::Value {
        self.logic.constant(value, bits)
    }

    fn apply(&mut self, op: OpCode, widths: Widths, operands: &[L::Value]) -> L::Value {
        let (row, value) = (op.row(), self.logic.apply(op, widths, operands));
        let is_specified = row.defined.map(|step| Unfolding::new(&row.steps, widths, operands).value(self.logic, step));
        self.last = Some((operands.to_vec(), is_specified.unwrap_or_else(|| self.logic.constant(1, 1))));
        let Some(is_specified) = is_specified.filter(|_| op != POISON) else { return value };
        let other = self.logic.unspecified(op, widths, operands);
        self.logic.apply(SELECT, [row.result_width().resolve(widths), 0], &[is_specified, value, other])
    }
}

pub fn value_of<L: Logic>(logic: &mut L, rule: &Rule, inputs: &[L::Value], step: StepId) -> L::Value {
    Unfolding::new(&rule.steps, [0, 0], inputs).value(&mut Partial { logic, last: None }, step)
}

fn side<L: Logic>(logic: &mut L, rule: &Rule, inputs: &[L::Value], root: StepId) -> (Side<L::Value>, Vec<L::Value>) {
    let mut partial = Partial { logic, last: None };
    let value = Unfolding::new(&rule.steps, [0, 0], inputs).value(&mut partial, root);
    let (operands, is_specified) = partial.last.take().unwrap_or_else(|| (Vec::new(), logic.constant(1, 1)));
    (Side { value, is_specified, effects: logic.take_effects() }, operands)
}

fn all<L: Logic>(logic: &mut L, conditions: impl IntoIterator<Item = L::Value>) -> L::Value {
    let start = logic.constant(1, 1);
    conditions.into_iter().fold(start, |all, one| logic.apply(AND, [1, 0], &[all, one]))
}

fn implies<L: Logic>(logic: &mut L, premise: L::Value, conclusion: L::Value) -> L::Value {
    let holds = logic.constant(1, 1);
    logic.apply(SELECT, [1, 0], &[premise, conclusion, holds])
}

pub fn needs(rule: &Rule, freedom: Freedom) -> bool {
    rule.needs >> freedom as u8 & 1 != 0
}

pub fn obligation<L: Logic>(
    logic: &mut L,
    rule: &Rule,
    goal: Goal,
    assumed: &[StepId],
    inputs: &[L::Value],
) -> Obligation<L::Value> {
    // Guards take ops as total, as the engine does. Lemmas speak of the right side's own temporaries.
    let mut total = Unfolding::new(&rule.steps, [0, 0], inputs);
    let mut conditions: Vec<L::Value> = rule.guards.iter().map(|&(guard, _)| total.value(logic, guard)).collect();
    conditions.extend(assumed.iter().map(|&lemma| value_of(logic, rule, inputs, lemma)));
    let applies = all(logic, conditions);
    let lemma = if let Goal::Lemma(step) = goal { Some(value_of(logic, rule, inputs, step)) } else { None };
    logic.take_effects();
    let (mut left, operands) = side(logic, rule, inputs, rule.from);
    left.is_specified = within_freedoms(logic, rule, &operands, left);
    let (right, _) = side(logic, rule, inputs, rule.to);
    let holds = match (goal, lemma) {
        (Goal::NeverApplies, _) => logic.constant(0, 1),
        (_, Some(lemma)) => implies(logic, left.is_specified, lemma),
        _ => claim(logic, rule, inputs, [left, right]),
    };
    Obligation { applies, holds, sides: [left, right] }
}

/// With `nnan` or `ninf`, a NaN or an infinity among the root's floats leaves its result unspecified.
fn within_freedoms<L: Logic>(logic: &mut L, rule: &Rule, operands: &[L::Value], left: Side<L::Value>) -> L::Value {
    let Term::Apply(op, widths, _) = rule.steps[rule.from as usize].term else { return left.is_specified };
    let (row, mut conditions) = (op.row(), vec![left.is_specified]);
    let values = row.operands.iter().zip(operands).chain(row.results.iter().zip([&left.value]));
    for (port, &value) in values.filter(|(port, _)| port.class == Class::Float) {
        let float = [port.width.resolve(widths.map(|width| width.resolve([0, 0]))), 0];
        conditions.extend(needs(rule, Freedom::Nnan).then(|| logic.apply(FOEQ, float, &[value, value])));
        if needs(rule, Freedom::Ninf) {
            // Only an infinity, of all that is no NaN, differs from itself by a NaN.
            let difference = logic.apply(FSUB, float, &[value, value]);
            let [is_number, is_finite] = [value, difference].map(|value| logic.apply(FOEQ, float, &[value, value]));
            conditions.push(implies(logic, is_number, is_finite));
        }
    }
    all(logic, conditions)
}

fn claim<L: Logic>(logic: &mut L, rule: &Rule, inputs: &[L::Value], [left, right]: [Side<L::Value>; 2]) -> L::Value {
    let bits = rule.steps[rule.from as usize].width.resolve([0, 0]);
    let mut matches = logic.constant((bits == 0).into(), 1);
    for allowed in allowed_values(logic, rule, inputs, left.value).into_iter().filter(|_| bits > 0) {
        let mut is_equal = logic.apply(EQ, [bits, 0], &[allowed, right.value]);
        if needs(rule, Freedom::Nsz) && [16, 32, 64].contains(&bits) {
            let (either, zero) = (logic.apply(OR, [bits, 0], &[allowed, right.value]), logic.constant(0, bits));
            let magnitude = logic.apply(FABS, [bits, 0], &[either]);
            let are_zeros = logic.apply(EQ, [bits, 0], &[magnitude, zero]);
            is_equal = logic.apply(OR, [1, 0], &[is_equal, are_zeros]);
        }
        matches = logic.apply(OR, [1, 0], &[matches, is_equal]);
    }
    let same_effects = logic.apply(EQ, [64, 0], &[left.effects, right.effects]);
    let agrees = all(logic, [matches, same_effects, right.is_specified]);
    let refines = implies(logic, left.is_specified, agrees);
    let is_as_open = (rule.claim == Claim::Exact).then(|| implies(logic, right.is_specified, left.is_specified));
    all(logic, is_as_open.into_iter().chain([refines]))
}

/// The left side's value and, for a refinement, some others that it allows. Leaving one out can only reject a rule.
fn allowed_values<L: Logic>(logic: &mut L, rule: &Rule, inputs: &[L::Value], value: L::Value) -> Vec<L::Value> {
    let (mut values, step) = (vec![value], |step: StepId| rule.steps[step as usize]);
    let bits = step(rule.from).width.resolve([0, 0]);
    let Term::Apply(op, _, operands) = step(rule.from).term else { return values };
    if rule.claim != Claim::Exact && rule.steps[..=rule.from as usize].iter().any(|step| can_be_poison(step.term)) {
        let alike = rule.steps.iter().filter(|other| other.width == step(rule.from).width);
        let variables = alike
            .filter_map(|other| if let Term::Input(index) = other.term { Some(inputs[index as usize]) } else { None });
        for witness in Vec::from_iter(variables.chain([logic.constant(0, bits)])) {
            logic.set_poison(Some(witness));
            values.push(side(logic, rule, inputs, rule.from).0.value);
        }
        logic.set_poison(None);
    }
    let (mut terms, float) = (Unfolding::new(&rule.steps, [0, 0], inputs), [bits, 0]);
    if op == FDIV && needs(rule, Freedom::Arcp) {
        let ([a, b], one) = ([0, 1].map(|index| terms.value(logic, operands[index])), logic.constant(1, 32));
        let one = logic.apply(SITOFP, [32, bits], &[one]);
        let reciprocal = logic.apply(FDIV, float, &[one, b]);
        values.push(logic.apply(FMUL, float, &[a, reciprocal]));
    }
    if op == FMULADD && needs(rule, Freedom::Contract) {
        let fused = [0, 1, 2].map(|index| terms.value(logic, operands[index]));
        values.push(logic.apply(FMA, float, &fused));
    }
    for index in (0..2).filter(|_| op == FADD && needs(rule, Freedom::Contract)) {
        if let Term::Apply(FMUL, _, factors) = step(operands[index]).term {
            let fused = [factors[0], factors[1], operands[1 - index]].map(|operand| terms.value(logic, operand));
            values.push(logic.apply(FMA, float, &fused));
        }
    }
    values
}

fn can_be_poison(term: Term) -> bool {
    matches!(term, Term::Apply(op, ..) if op == POISON || op.row().steps.iter().any(|step| can_be_poison(step.term)))
}
