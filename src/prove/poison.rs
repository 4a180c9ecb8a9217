//! Poison as LLVM has it: it spreads through every op but `freeze`, and the arm that a `select` does not take.

use super::claim::{Logic, all, implies};
use crate::meaning::Unfolding;
use crate::spec::{Class, Freedom, OpCode, Rule, StepId, Term, Widths};
use crate::tables::generic::*;

/// Evaluates the steps of a rule, each to its value and to whether that is specified.
pub struct Spreading<'r, V> {
    rule: &'r Rule,
    inputs: &'r [V],
    /// The variable that is poison. One is enough: a result that is poison has it from some one place.
    poisoned: Option<u8>,
    outcomes: Vec<Option<(V, V)>>,
}

impl<'r, V: Copy> Spreading<'r, V> {
    pub fn new(rule: &'r Rule, inputs: &'r [V], poisoned: Option<u8>) -> Self {
        Spreading { rule, inputs, poisoned, outcomes: vec![None; rule.steps.len()] }
    }

    pub fn outcome<L: Logic<Value = V>>(&mut self, logic: &mut L, step: StepId) -> (V, V) {
        if let Some(outcome) = self.outcomes[step as usize] {
            return outcome;
        }
        let outcome = match self.rule.steps[step as usize].term {
            Term::Apply(op, widths, operands) => {
                self.apply(logic, step, op, widths.map(|width| width.fixed()), &operands)
            }
            term => {
                let is_poison = matches!(term, Term::Input(index) if self.poisoned == Some(index));
                (
                    Unfolding::new(&self.rule.steps, [0, 0], self.inputs).value(logic, step),
                    logic.constant((!is_poison).into(), 1),
                )
            }
        };
        *self.outcomes[step as usize].insert(outcome)
    }

    fn apply<L: Logic<Value = V>>(
        &mut self,
        logic: &mut L,
        step: StepId,
        op: OpCode,
        widths: Widths,
        operands: &[StepId],
    ) -> (V, V) {
        let (values, mut conditions): (Vec<V>, Vec<V>) =
            operands.iter().map(|&operand| self.outcome(logic, operand)).unzip();
        if op == FREEZE {
            let any = logic.unspecified(op, widths, &values);
            return (logic.apply(SELECT, widths, &[conditions[0], values[0], any]), logic.constant(1, 1));
        }
        if op == SELECT {
            conditions = vec![conditions[0], logic.apply(SELECT, [1, 0], &[values[0], conditions[1], conditions[2]])];
        }
        let (row, value) = (op.row(), logic.apply(op, widths, &values));
        conditions.extend(row.defined.map(|defined| Unfolding::new(&row.steps, widths, &values).value(logic, defined)));
        if let Some(source) = &self.rule.on_source {
            let promises = source.promises.iter().filter(|(at, _)| *at == step);
            conditions.extend(promises.map(|&(_, promise)| logic.apply(promise, widths, &values)));
            conditions.push(float_promises(logic, source.flags_at(step), op, widths, &values, value));
        }
        (value, all(logic, conditions))
    }
}

/// With `nnan` or `ninf`, a NaN or an infinity among an op's floats leaves its result unspecified. Of a `select`, only
/// the result counts.
pub fn float_promises<L: Logic>(
    logic: &mut L,
    flags: u16,
    op: OpCode,
    widths: Widths,
    operands: &[L::Value],
    result: L::Value,
) -> L::Value {
    let (row, mut conditions) = (op.row(), Vec::new());
    let results = row.results.iter().filter(|port| port.class == Class::Float || op == SELECT).zip([&result]);
    for (port, &value) in
        row.operands.iter().zip(operands).filter(|(port, _)| port.class == Class::Float).chain(results)
    {
        let float = [port.width.resolve(widths), 0];
        if ![16, 32, 64].contains(&float[0]) {
            continue;
        }
        conditions.extend((flags & Freedom::Nnan.bit() != 0).then(|| logic.apply(FOEQ, float, &[value, value])));
        if flags & Freedom::Ninf.bit() != 0 {
            // Only an infinity, of all that is no NaN, differs from itself by a NaN.
            let difference = logic.apply(FSUB, float, &[value, value]);
            let [is_number, is_finite] = [value, difference].map(|value| logic.apply(FOEQ, float, &[value, value]));
            conditions.push(implies(logic, is_number, is_finite));
        }
    }
    all(logic, conditions)
}
