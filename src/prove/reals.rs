//! Judges a rule that needs `reassoc`, which lets floats be taken for real numbers.
//!
//! The sides must be one function wherever the left divides by no zero. That flag gives no leave to lose the sign of a
//! zero, to trade a division for a product, or to turn a NaN into a constant: those need `nsz`, `arcp` and `nnan`.

use super::concrete::{Concrete, describe};
use super::solver::Answer;
use super::{Case, Finding, Solver, Verdict};
use crate::error::Result;
use crate::meaning::{Domain, Fact, Facts, Known, Perturbation, Unfolding, to_f64};
use crate::spec::{Freedom, Rule, StepId, Term, sign_bit};
use crate::tables::{CHIPS, generic::*};
use std::fmt::Write;

/// Sums and products of a few of these are exact.
const SMALL: [f32; 10] = [0.0, -0.0, 1.0, -1.0, 2.0, -2.0, 3.0, -3.0, 0.5, -0.5];
const SAMPLES: u64 = 5_000;
/// Why a rule was judged bit for bit all the same.
pub const LIMITS: &str = "; only sums, products, quotients, roots, signs and finite constants are taken as real";

struct Writer<'r> {
    rule: &'r Rule,
    text: String,
    is_written: Vec<bool>,
    divisors: Vec<StepId>,
    radicands: Vec<StepId>,
}

impl Writer<'_> {
    fn constant(&self, step: StepId) -> Option<u128> {
        let unknown = vec![Fact::Bits(Known::nothing(64)); self.rule.variables.len()];
        let is_float_op = matches!(self.rule.steps[step as usize].term, Term::Apply(op, ..) if Freedom::Reassoc.fits(op, &crate::tables::OPS));
        match Unfolding::new(&self.rule.steps, [0, 0], &unknown).value(&mut Facts(&CHIPS[0]), step) {
            Fact::Constant(value) if !is_float_op => Some(value),
            _ => None,
        }
    }

    /// Defines `t{step}`. Nothing if the term is no arithmetic on real numbers.
    fn define(&mut self, step: StepId) -> Option<()> {
        if std::mem::replace(&mut self.is_written[step as usize], true) {
            return Some(());
        }
        let (term, bits) = (self.rule.steps[step as usize].term, self.rule.steps[step as usize].width.fixed());
        let text = match (self.constant(step), term) {
            _ if bits != self.rule.steps[self.rule.from as usize].width.fixed() => return None,
            (Some(constant), _) => {
                // No float has more decimal places.
                let value = Some(to_f64(constant, bits)).filter(|value| value.is_finite())?;
                let digits = format!("{:.1074}", value.abs());
                format!("({} 0.0 {}0)", if value < 0.0 { '-' } else { '+' }, digits.trim_end_matches('0'))
            }
            (_, Term::Input(index)) => format!("v{index}"),
            (_, Term::Apply(op @ (XOR | AND), _, operands)) => {
                let (a, mask) = (operands[0], self.constant(operands[1])?);
                self.define(a)?;
                match op {
                    XOR if mask == sign_bit(bits) => format!("(- t{a})"),
                    AND if mask == sign_bit(bits) - 1 => format!("(abs t{a})"),
                    _ => return None,
                }
            }
            (_, Term::Apply(op, _, operands)) => {
                operands.iter().try_for_each(|&operand| self.define(operand))?;
                match (op, &operands[..]) {
                    (FADD, [a, b]) => format!("(+ t{a} t{b})"),
                    (FMUL, [a, b]) => format!("(* t{a} t{b})"),
                    (FMA | FMULADD, [a, b, c]) => format!("(+ (* t{a} t{b}) t{c})"),
                    (SQRT, &[a]) => {
                        self.radicands.push(a);
                        let is_root = format!("(and (>= r{step} 0.0) (= (* r{step} r{step}) t{a}))");
                        writeln!(self.text, "(declare-const r{step} Real)\n(assert (=> (>= t{a} 0.0) {is_root}))")
                            .ok()?;
                        format!("r{step}")
                    }
                    (FDIV, &[a, b]) => {
                        self.divisors.push(b);
                        format!("(/ t{a} t{b})")
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        writeln!(self.text, "(define-fun t{step} () Real {text})").ok()
    }
}

/// Nothing if the rule is not of this kind.
pub fn judge(case: Case, solver: &Solver) -> Option<Result<Finding>> {
    let rule = case.rule;
    let bits = rule.steps[rule.from as usize].width.fixed();
    if !rule.needs(Freedom::Reassoc) || rule.on_source.is_none() || ![16, 32, 64].contains(&bits) {
        return None;
    }
    let text = (0..rule.variables.len()).map(|index| format!("(declare-const v{index} Real)\n")).collect();
    let mut writer =
        Writer { rule, text, is_written: vec![false; rule.steps.len()], divisors: Vec::new(), radicands: Vec::new() };
    writer.define(rule.from)?;
    let divides = writer.divisors.iter().map(|step| format!("(assert (distinct t{step} 0.0))\n"));
    // The root of a negative number is a NaN, which only `nnan` rules out.
    let roots = writer
        .radicands
        .iter()
        .filter(|_| rule.needs(Freedom::Nnan))
        .map(|step| format!("(assert (>= t{step} 0.0))\n"));
    let premises: String = divides.chain(roots).collect();
    writer.define(rule.to)?;
    let false_because = |reason: String| Some(Ok((Verdict::False, reason)));
    if let Some(counterexample) = counterexample(case, bits) {
        return false_because(counterexample);
    }
    if !writer.divisors.is_empty() && !rule.needs(Freedom::Arcp) {
        return false_because("moving a division needs 'arcp' too".to_owned());
    }
    if writer.constant(rule.to).is_some() && !rule.needs(Freedom::Nnan) {
        return false_because("the left side may be a NaN, so a constant needs 'nnan' too".to_owned());
    }
    if rule.on_source.iter().flat_map(|source| source.flags.iter()).any(|&(step, _)| step > rule.from) {
        return false_because("the real numbers say nothing of the flags on its right side".to_owned());
    }
    let query = format!("{}{premises}(assert (distinct t{} t{}))\n(check-sat)\n", writer.text, rule.from, rule.to);
    Some(solver.ask(&query, 0, 1).map(|answer| match answer {
        Answer::Unsatisfiable => (Verdict::Proved, "over the reals".to_owned()),
        Answer::Satisfiable(_) if !writer.radicands.is_empty() && !rule.needs(Freedom::Nnan) => {
            (Verdict::Unknown, "no proof over the reals, where a root needs 'nnan' too".to_owned())
        }
        Answer::Satisfiable(_) if rule.guards.is_empty() => {
            (Verdict::False, "its sides differ over the reals".to_owned())
        }
        _ => (Verdict::Unknown, "no proof over the reals, where guards on bits say nothing".to_owned()),
    }))
}

fn counterexample(case: Case, bits: u8) -> Option<String> {
    let (rule, mut rng, concrete) =
        (case.rule, fastrand::Rng::with_seed(1), &mut Concrete::new(case, Perturbation::None, 0));
    (0..SAMPLES).find_map(|_| {
        let small = |_| concrete.apply(FCONVERT, [32, bits], &[SMALL[rng.usize(..SMALL.len())].to_bits().into()]);
        let inputs = Vec::from_iter(rule.variables.iter().map(small));
        let mut terms = Unfolding::new(&rule.steps, [0, 0], &inputs);
        let sides = [rule.from, rule.to].map(|root| terms.value(concrete, root));
        let is_finite = |(step, _): (StepId, _)| to_f64(terms.value(concrete, step), bits).is_finite();
        let divides_by_zero = !rule.ops_of(rule.from).into_iter().filter(|(_, op)| *op == FDIV).all(is_finite);
        let [left, right] = sides.map(|side| to_f64(side, bits));
        let loses_sign = left == 0.0 && right == 0.0 && sides[0] != sides[1] && !rule.needs(Freedom::Nsz);
        let differs = (left - right).abs() > 0.01 * left.abs().max(1.0) || left.is_finite() != right.is_finite();
        let is_ruled_out = divides_by_zero || left.is_nan() && rule.needs(Freedom::Nnan);
        let applies = !is_ruled_out && rule.guards.iter().all(|&(guard, _)| terms.value(concrete, guard) != 0);
        let hint = if loses_sign { "; the sign of a zero needs 'nsz' too" } else { "" };
        (applies && (differs || loses_sign))
            .then(|| format!("at {}: left {:#x}, right {:#x}{hint}", describe(rule, &inputs), sides[0], sides[1]))
    })
}
