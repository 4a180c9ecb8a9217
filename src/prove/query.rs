//! One question to the solver: whether a goal fails for some input.

use super::claim::{Goal, obligation, value_of};
use super::formula::Formula;
use super::name::Name;
use super::{Case, inputs};
use crate::meaning::{Domain, Unfolding};
use crate::spec::{Class, Directions, Method, Rule, StepId, Term};
use crate::tables::generic::*;

pub struct Query {
    /// Satisfiable if the goal fails for some input.
    pub text: String,
    pub variables: usize,
    /// The goal holds by the form of its terms.
    pub is_trivial: bool,
    /// Nothing stands for "any function", so a model is a real counterexample.
    pub is_precise: bool,
    pub is_worth_asking: bool,
}

impl Query {
    /// Without directions, nothing is assumed but the guards.
    pub fn new(case: Case, goal: Goal, directions: Option<&Directions>, method: Method) -> Query {
        let (rule, mut f) = (case.rule, Formula::new(method, case.flushes));
        let declared = Vec::from_iter(inputs::widths(rule).into_iter().zip(0..).map(|(bits, at)| f.variable(at, bits)));
        let mut variables = declared.clone();
        if let Some((step, branch)) = directions.and_then(|given| given.cases).zip(case.branch) {
            let term = Unfolding::new(&rule.steps, [0, 0], &variables).value(&mut f, step);
            pin(&mut f, term, branch);
            solve_guards(&mut f, rule, &mut variables);
        }
        let using = directions.map_or(&[][..], |given| &given.using);
        let mut forgets = directions.map_or(Vec::new(), |given| given.forgets.to_vec());
        if method == Method::Integers && directions.is_some_and(|given| given.by.is_none()) {
            forgets.extend(using.last().and_then(|&lemma| subject_of(rule, lemma)));
        }
        forgets.sort_unstable();
        for step in forgets {
            let term = value_of(&mut f, rule, &variables, step);
            f.forget(term);
        }
        let found = obligation(&mut f, rule, goal, using, &variables);
        let (yes, no) = (f.constant(1, 1), f.constant(0, 1));
        f.script.assert(&format!("(= {} {yes})", found.applies));
        f.script.assert(&format!("(= {} {no})", found.holds));

        let mut ending = String::from(match method {
            // Multiplying out lets equal products meet.
            Method::Integers => "(check-sat-using (then (using-params simplify :som true) smt))\n",
            Method::Significands => {
                "(check-sat-using (then simplify fpa2bv simplify propagate-values ackermannize_bv simplify bit-blast sat))\n"
            }
            _ => "(check-sat)\n",
        });
        ending.extend(declared.iter().map(|variable| format!("(eval {variable} :completion true)\n")));
        let ops =
            || rule.steps.iter().filter_map(|step| if let Term::Apply(op, ..) = step.term { Some(op) } else { None });
        let multiplies = ops().any(|op| matches!(op, MUL | UMULH | SMULH | UDIV | SDIV | UREM | SREM));
        let is_worth_asking = match method {
            _ if directions.is_some_and(|given| given.by.is_some()) => true,
            Method::Opaque => !f.is_precise,
            Method::BitVectors => !(multiplies && super::concrete::perturbations(rule).len() > 1),
            Method::Integers => multiplies,
            _ => ops().any(|op| op.row().operands.iter().any(|port| port.class == Class::Float)),
        };
        Query {
            text: f.script.finish(&ending),
            variables: declared.len(),
            is_trivial: found.holds == yes,
            is_precise: f.is_precise && method != Method::Integers,
            is_worth_asking,
        }
    }
}

/// The last temporary of the right side that a lemma speaks of. What follows needs only the lemma, and not how it is made.
fn subject_of(rule: &Rule, step: StepId) -> Option<StepId> {
    match rule.steps[step as usize].term {
        Term::Apply(..) if step <= rule.to => Some(step),
        Term::Apply(_, _, operands) => operands.iter().filter_map(|&operand| subject_of(rule, operand)).max(),
        _ => None,
    }
}

/// Makes a term the constant `branch` from here on. The last branch, past its width, is for all larger values.
fn pin(f: &mut Formula, term: Name, branch: u8) {
    let (constant, is_last) = (f.constant(branch.into(), term.bits), branch > term.bits);
    let (holds, yes) = (f.binary(if is_last { UGE } else { EQ }, term, constant), f.constant(1, 1));
    f.script.assert(&format!("(= {holds} {yes})"));
    if !is_last {
        f.script.rename(term, constant);
    }
}

/// Where a guard says that a variable equals what is now a constant, the variable becomes that constant.
fn solve_guards(f: &mut Formula, rule: &Rule, variables: &mut [Name]) {
    for &(guard, _) in rule.guards.iter() {
        if let Term::Apply(EQ, _, operands) = rule.steps[guard as usize].term
            && let Term::Input(index) = rule.steps[operands[0] as usize].term
            && let value = Unfolding::new(&rule.steps, [0, 0], variables).value(f, operands[1])
            && value.constant.is_some()
        {
            f.script.assert(&format!("(= {} {value})", std::mem::replace(&mut variables[index as usize], value)));
        }
    }
}
