//! What a rule claims, built once for both the solver and the interpreter.

use super::poison::{Spreading, float_promises};
use crate::meaning::{Domain, Unfolding};
use crate::spec::{Claim, Class, Freedom, OpCode, Rule, Space, StepId, Term, Trait, Widths, sign_bit};
use crate::tables::generic::*;
use std::sync::LazyLock;

/// A domain in which ops are total, and which can say more than their values.
pub trait Logic: Domain {
    /// What an op gives where its result is unspecified: anything, but the same for the same operands.
    fn unspecified(&mut self, op: OpCode, widths: Widths, operands: &[Self::Value]) -> Self::Value;
    /// Makes `poison` this value or, given none, an unknown one.
    fn set_poison(&mut self, value: Option<Self::Value>);
    /// What the ops since the last call have done.
    fn take_effects(&mut self) -> Effects<Self::Value>;
}

#[derive(Clone, Copy, PartialEq)]
pub struct Effects<V> {
    /// What has become of memory and of the wave, in 64 bits.
    pub state: V,
    /// Whether some one byte, the same for both sides, was read, and whether it was written.
    pub is_read: V,
    pub is_written: V,
}

/// The spaces that only describe the launch. No one can tell that they are read.
pub const LAUNCH_SPACES: [Space; 3] = [Space::Dispatch, Space::Arguments, Space::Parameters];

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
    pub effects: Effects<V>,
}

pub struct Obligation<V> {
    pub applies: V,
    pub holds: V,
    pub sides: [Side<V>; 2],
    pub has_same_effects: V,
    /// For each variable: if it alone is poison, the right side is poison only where the left is.
    pub keeps_poison_in: Vec<V>,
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
    if rule.on_source.is_some() {
        let (value, is_specified) = Spreading::new(rule, inputs, None).outcome(logic, root);
        return (Side { value, is_specified, effects: logic.take_effects() }, Vec::new());
    }
    let mut partial = Partial { logic, last: None };
    let value = Unfolding::new(&rule.steps, [0, 0], inputs).value(&mut partial, root);
    let (operands, is_specified) = partial.last.take().unwrap_or_else(|| (Vec::new(), logic.constant(1, 1)));
    (Side { value, is_specified, effects: logic.take_effects() }, operands)
}

pub fn all<L: Logic>(logic: &mut L, conditions: impl IntoIterator<Item = L::Value>) -> L::Value {
    let start = logic.constant(1, 1);
    conditions.into_iter().fold(start, |all, one| logic.apply(AND, [1, 0], &[all, one]))
}

pub fn implies<L: Logic>(logic: &mut L, premise: L::Value, conclusion: L::Value) -> L::Value {
    let holds = logic.constant(1, 1);
    logic.apply(SELECT, [1, 0], &[premise, conclusion, holds])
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
    let lemmas = Vec::from_iter(assumed.iter().map(|&lemma| value_of(logic, rule, inputs, lemma)));
    let lemma = if let Goal::Lemma(step) = goal { Some(value_of(logic, rule, inputs, step)) } else { None };
    logic.take_effects();
    let (mut left, operands) = side(logic, rule, inputs, rule.from);
    if let (Term::Apply(op, widths, _), None) = (rule.steps[rule.from as usize].term, &rule.on_source) {
        let widths = widths.map(|width| width.fixed());
        let is_kept = float_promises(logic, rule.needs.into(), op, widths, &operands, left.value);
        left.is_specified = all(logic, [left.is_specified, is_kept]);
    }
    // A lemma is proved only where the left side is specified.
    conditions.extend(lemmas.into_iter().map(|lemma| implies(logic, left.is_specified, lemma)));
    let applies = all(logic, conditions);
    let (right, _) = side(logic, rule, inputs, rule.to);
    let has_same_effects = same_effects(logic, rule, left.effects, right.effects);
    let keeps = |(variable, name): (u8, &crate::spec::Text)| {
        let poisoned = Some(variable).filter(|_| name.starts_with('?'));
        let [left, right] =
            [rule.from, rule.to].map(|root| Spreading::new(rule, inputs, poisoned).outcome(logic, root));
        // Only a freeze turns poison into a value, and no guard says anything of that value.
        let freezes = rule.steps.iter().any(|step| matches!(step.term, Term::Apply(FREEZE, ..)));
        let bits = rule.steps[rule.from as usize].width.fixed();
        let is_equal = freezes.then(|| logic.apply(EQ, [bits, 0], &[left.0, right.0]));
        let is_kept = all(logic, is_equal.into_iter().chain([right.1]));
        implies(logic, left.1, is_kept)
    };
    let keeps_poison_in =
        Vec::from_iter((0..).zip(rule.variables.iter()).filter(|_| rule.on_source.is_some()).map(keeps));
    let holds = match (goal, lemma) {
        (Goal::NeverApplies, _) => logic.constant(0, 1),
        (_, Some(lemma)) => implies(logic, left.is_specified, lemma),
        _ => {
            let agrees = claim(logic, rule, inputs, [left, right], has_same_effects);
            all(logic, keeps_poison_in.iter().copied().chain([agrees]))
        }
    };
    Obligation { applies, holds, sides: [left, right], has_same_effects, keeps_poison_in }
}

/// Whether the op reads and writes as one indivisible step.
fn is_atomic(op: OpCode) -> bool {
    let row = op.row();
    op == EXCHANGE
        || row.is(Trait::Writes)
            && row.steps.iter().any(|step| matches!(step.term, Term::Apply(inner, ..) if is_atomic(inner)))
}

/// The new op takes over the ordering, scope and volatility of the old one, and those mean the same only for the same
/// kind of access to the same bytes. An atomic may stand for a store, since it loses no write to the bytes beside it.
/// A load below the root is neither atomic nor volatile, so less of it may be read.
fn same_effects<L: Logic>(logic: &mut L, rule: &Rule, left: Effects<L::Value>, right: Effects<L::Value>) -> L::Value {
    let same_state = logic.apply(EQ, [64, 0], &[left.state, right.state]);
    let Term::Apply(root, ..) = rule.steps[rule.from as usize].term else { return same_state };
    let stays_atomic = root.row().is(Trait::Writes) && rule.ops_of(rule.to).iter().any(|&(_, op)| is_atomic(op));
    let mut conditions = vec![same_state, logic.constant((stays_atomic || !is_atomic(root)).into(), 1)];
    for (left, right) in [(left.is_read, right.is_read), (left.is_written, right.is_written)] {
        conditions.push(match stays_atomic && !is_atomic(root) {
            _ if rule.on_source.is_some() => implies(logic, right, left),
            true => implies(logic, left, right),
            false => logic.apply(EQ, [1, 0], &[left, right]),
        });
    }
    all(logic, conditions)
}

fn claim<L: Logic>(
    logic: &mut L,
    rule: &Rule,
    inputs: &[L::Value],
    [left, right]: [Side<L::Value>; 2],
    same_effects: L::Value,
) -> L::Value {
    let bits = rule.steps[rule.from as usize].width.fixed();
    let mut matches = logic.constant((bits == 0).into(), 1);
    for allowed in allowed_values(logic, rule, inputs, left.value).into_iter().filter(|_| bits > 0) {
        let mut is_equal = logic.apply(EQ, [bits, 0], &[allowed, right.value]);
        if rule.needs(Freedom::Nsz) && gives_float(rule) && [16, 32, 64].contains(&bits) {
            let (either, zero) = (logic.apply(OR, [bits, 0], &[allowed, right.value]), logic.constant(0, bits));
            let magnitude = logic.apply(FABS, [bits, 0], &[either]);
            let are_zeros = logic.apply(EQ, [bits, 0], &[magnitude, zero]);
            is_equal = logic.apply(OR, [1, 0], &[is_equal, are_zeros]);
        }
        matches = logic.apply(OR, [1, 0], &[matches, is_equal]);
    }
    let agrees = all(logic, [matches, same_effects, right.is_specified]);
    let refines = implies(logic, left.is_specified, agrees);
    let is_as_open = (rule.claim == Claim::Exact).then(|| implies(logic, right.is_specified, left.is_specified));
    all(logic, is_as_open.into_iter().chain([refines]))
}

/// `nsz` says nothing of a result that is an integer.
fn gives_float(rule: &Rule) -> bool {
    let is_float = |op: OpCode| op == SELECT || op.row().results.iter().any(|port| port.class != Class::Integer);
    matches!(rule.steps[rule.from as usize].term, Term::Apply(op, ..) if is_float(op))
}

/// The left side's value and, for a refinement, some others that it allows. Leaving one out can only reject a rule.
fn allowed_values<L: Logic>(logic: &mut L, rule: &Rule, inputs: &[L::Value], value: L::Value) -> Vec<L::Value> {
    let (mut values, step) = (vec![value], |step: StepId| rule.steps[step as usize]);
    let bits = step(rule.from).width.fixed();
    let Term::Apply(op, _, operands) = step(rule.from).term else { return values };
    if rule.claim != Claim::Exact
        && rule.on_source.is_none()
        && rule.steps[..=rule.from as usize]
            .iter()
            .any(|step| matches!(step.term, Term::Apply(op, ..) if can_be_poison(op)))
    {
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
    if op == FDIV && rule.needs(Freedom::Arcp) {
        let ([a, b], one) = ([0, 1].map(|index| terms.value(logic, operands[index])), logic.constant(1, 32));
        let one = logic.apply(SITOFP, [32, bits], &[one]);
        let reciprocal = logic.apply(FDIV, float, &[one, b]);
        values.push(logic.apply(FMUL, float, &[a, reciprocal]));
    }
    if op == FMULADD && rule.needs(Freedom::Contract) {
        let fused = [0, 1, 2].map(|index| terms.value(logic, operands[index]));
        values.push(logic.apply(FMA, float, &fused));
    }
    for index in (0..2).filter(|_| op == FADD && rule.needs(Freedom::Contract)) {
        let sign = sign_bit(bits);
        let (product, flip) = match step(operands[index]).term {
            Term::Apply(XOR, _, negated) if step(negated[1]).term == Term::Literal(sign) => (negated[0], sign),
            _ => (operands[index], 0),
        };
        if let Term::Apply(FMUL, _, factors) = step(product).term {
            let mut fused = [factors[0], factors[1], operands[1 - index]].map(|operand| terms.value(logic, operand));
            let flip = logic.constant(flip, bits);
            fused[0] = logic.apply(XOR, float, &[fused[0], flip]);
            values.push(logic.apply(FMA, float, &fused));
        }
    }
    values
}

/// By op: whether its meaning leads to a primitive of some kind. A meaning uses only earlier ops.
fn leading_to(is_wanted: impl Fn(OpCode) -> bool) -> Vec<bool> {
    OpCode::all().fold(Vec::new(), |mut earlier, op| {
        let uses_one =
            op.row().steps.iter().any(|step| matches!(step.term, Term::Apply(inner, ..) if earlier[inner.index()]));
        earlier.push(is_wanted(op) || uses_one);
        earlier
    })
}

pub fn can_be_poison(op: OpCode) -> bool {
    static BY_OP: LazyLock<Vec<bool>> = LazyLock::new(|| leading_to(|op| op == POISON));
    BY_OP[op.index()]
}

/// Whether its variables are all that a rule depends on, so that trying each of their values proves it.
pub fn is_closed(rule: &Rule) -> bool {
    let is_open = leading_to(|op| op == POISON || op == FREEZE || op.row().has_effect());
    !rule.steps.iter().any(|step| matches!(step.term, Term::Apply(op, ..) if is_open[op.index()]))
}
