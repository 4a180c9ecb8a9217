//! Measures an approximation's error against the real function, with its approximate ops at both ends of their bounds.

use super::claim::{Goal, obligation};
use super::concrete::{Concrete, describe, perturbations};
use super::inputs::{Inputs, Space, samples};
use super::{Case, ENOUGH_SAMPLES, Finding, SMALL_INPUTS, THOROUGH_SAMPLES, Verdict};
use crate::meaning::{Perturbation, Unfolding, exact_value, to_f64};
use crate::spec::{Claim, Freedom, Op, Rule, StepId, Term};
use crate::tables::generic;

/// What `!fpmath` has promised an op with the flag `inexact`.
const INEXACT_ULPS: f64 = 2.5;

#[derive(Default)]
struct Worst {
    error: f64,
    at: String,
    count: u64,
}

impl Worst {
    fn join(self, other: Worst) -> Worst {
        Worst { count: self.count + other.count, ..if other.error > self.error { other } else { self } }
    }
}

pub fn measure(case: Case, is_exhaustive: bool) -> Finding {
    let rule = case.rule;
    let (bound, unit) = match rule.claim {
        Claim::Ulps(bound) => (bound, " ulp"),
        Claim::Absolute(bound) => (bound, ""),
        Claim::Exact | Claim::Refines => (0.0, " ulp"),
    };
    let root = rule.steps[rule.from as usize];
    let promised = promise(rule).map(|(op, _)| op.within);
    let is_allowed = match (rule.claim, promised) {
        _ if rule.needs(Freedom::Afn) => true,
        (Claim::Ulps(..=INEXACT_ULPS), _) if rule.needs(Freedom::Inexact) => true,
        (Claim::Ulps(own), Some(Claim::Ulps(most))) | (Claim::Absolute(own), Some(Claim::Absolute(most))) => {
            own <= most
        }
        _ => false,
    };
    if !is_allowed || root.width.fixed() != 32 {
        let own = promised.map_or(String::new(), |most| format!(", or stays within the {most:?} of its op"));
        return (
            Verdict::False,
            format!("an approximation gives an f32, and needs 'afn', or 'inexact' with at most 2.5 ulp{own}"),
        );
    }
    let space = Space::of(rule);
    let is_whole = is_exhaustive && space.bits() <= 32;
    let worst = match is_whole {
        true => space.exhaust(|inputs| worst_of(case, inputs), Worst::join),
        false => worst_of(case, &mut samples(rule, 2 * THOROUGH_SAMPLES).chain(space.narrowed(SMALL_INPUTS))),
    };
    let summary = format!(
        "error {:.digits$}{unit}, bound {bound}{unit}",
        worst.error,
        digits = if unit.is_empty() { 8 } else { 3 }
    );
    match worst.count {
        _ if worst.error > bound => (Verdict::False, format!("at {}; {summary}", worst.at)),
        0..ENOUGH_SAMPLES => (Verdict::Unknown, format!("only {} inputs pass the guards", worst.count)),
        count if is_whole => (Verdict::Exhausted, format!("{summary}, on all {count} inputs")),
        count => (Verdict::Approximate, format!("{summary}, on {count} inputs")),
    }
}

/// The root and its operands, if its row says how far it may err.
fn promise(rule: &Rule) -> Option<(&'static Op, Vec<StepId>)> {
    let Term::Apply(op, _, operands) = rule.steps[rule.from as usize].term else { return None };
    (op.row().within != Claim::Exact).then(|| (op.row(), operands.to_vec()))
}

fn worst_of(case: Case, inputs: &mut dyn Iterator<Item = Inputs>) -> Worst {
    let (rule, mut worst) = (case.rule, Worst::default());
    for inputs in inputs {
        let exact = &mut Concrete::new(case, Perturbation::None, 0);
        let mut terms = Unfolding::new(&rule.steps, [0, 0], &inputs);
        let is_promised = promise(rule).is_none_or(|(op, operands)| {
            let operands = Vec::from_iter(operands.iter().map(|&operand| terms.value(exact, operand)));
            op.over.is_none_or(|over| Unfolding::new(&op.steps, [32, 0], &operands).value(exact, over) != 0)
        });
        if !is_promised || rule.over.is_some_and(|over| terms.value(exact, over) == 0) {
            continue;
        }
        let real = real_value(case, &inputs, rule.from);
        for &perturbation in perturbations(rule) {
            let found = obligation(&mut Concrete::new(case, perturbation, 0), rule, Goal::NeverApplies, &[], &inputs);
            let [left, right] = found.sides;
            if found.applies == 0 || left.is_specified == 0 {
                break;
            }
            worst.count += u64::from(perturbation == Perturbation::None);
            let error = if right.is_specified != 0 && found.keeps_poison_in.iter().all(|&keeps| keeps != 0) {
                distance(case, real, to_f64(right.value, 32))
            } else {
                f64::INFINITY
            };
            if error > worst.error {
                let values = format!("left {:#x}, right {:#x}", (real as f32).to_bits(), right.value);
                worst = Worst { error, at: format!("{}: {values}", describe(rule, &inputs)), ..worst };
            }
        }
    }
    worst
}

/// The left side without rounding, as far as its ops are real functions.
fn real_value(case: Case, inputs: &[u128], step: StepId) -> f64 {
    let real = match case.rule.steps[step as usize].term {
        Term::Apply(op, _, operands) => {
            exact_value(op, &Vec::from_iter(operands.iter().map(|&operand| real_value(case, inputs, operand))))
        }
        _ => None,
    };
    real.unwrap_or_else(|| {
        let concrete = &mut Concrete::new(case, Perturbation::None, 0);
        let bits = Unfolding::new(&case.rule.steps, [0, 0], inputs).value(concrete, step);
        to_f64(crate::meaning::Domain::apply(concrete, generic::CANONICALIZE, [32, 0], &[bits]), 32)
    })
}

/// An infinity counts as the next float past the largest, and a zero as any denormal that it may be flushed from.
fn distance(case: Case, real: f64, result: f64) -> f64 {
    let (smallest, limit) = (f64::from(f32::MIN_POSITIVE), 2f64.powi(128));
    if real.is_nan() || result.is_nan() {
        return if real.is_nan() && result.is_nan() { 0.0 } else { f64::INFINITY };
    }
    let real = real.clamp(-limit, limit);
    let result =
        if result == 0.0 && case.flushes { real.clamp(-smallest, smallest) } else { result.clamp(-limit, limit) };
    let ulp = libm::ldexp(1.0, libm::ilogb(real.abs().clamp(smallest, f32::MAX.into())) - 23);
    (result - real).abs() / if matches!(case.rule.claim, Claim::Absolute(_)) { 1.0 } else { ulp }
}
