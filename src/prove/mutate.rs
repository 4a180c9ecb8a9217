//! Makes small, plausible mistakes in rules, to test the prover with.

use crate::spec::{OpCode, Rule, Step, Term, Text, Trait, mask};
use crate::tables::{amdil, generic::*, r600};
use fastrand::Rng;

const SIGNEDNESS: [(OpCode, OpCode); 14] = [
    (ULT, SLT),
    (LSHR, ASHR),
    (ZEXT, SEXT),
    (UMIN, SMIN),
    (UMAX, SMAX),
    (UMULH, SMULH),
    (UDIV, SDIV),
    (UITOFP, SITOFP),
    (FPTOUI, FPTOSI),
    (amdil::BFE_U, amdil::BFE_S),
    (r600::LSHR, r600::ASHR),
    (r600::SETGT_UINT, r600::SETGT_INT),
    (r600::SETGE_UINT, r600::SETGE_INT),
    (r600::MAX_UINT, r600::MAX_INT),
];

/// Each says in its `instance` what was changed.
pub fn mutants(rules: &[Rule], count: usize, seed: u64) -> Vec<Rule> {
    let mut rng = Rng::with_seed(seed);
    let tries = (0..1000 * count).filter_map(|_| mutate(rng.choice(rules)?, &mut rng));
    tries.take(count).collect()
}

fn mutate(rule: &Rule, rng: &mut Rng) -> Option<Rule> {
    let named = |change: String| Text::from(format!("{} {change}", rule.instance).trim());
    let (kind, at, mut steps) = (rng.u8(..4), rng.usize(..rule.steps.len()), rule.steps.to_vec());
    if kind == 0 {
        let (dropped, text) = rng.choice(rule.guards.iter())?;
        let guards = rule.guards.iter().filter(|(guard, _)| guard != dropped).cloned().collect();
        return Some(Rule { guards, instance: named(format!("without {text}")), ..rule.clone() });
    }
    let Step { term, width } = &mut steps[at];
    let change = match (kind, term) {
        (1, Term::Literal(value)) => {
            *value = value.wrapping_add(if rng.bool() { 1 } else { u128::MAX }) & mask(width.fixed());
            format!("with {value:#x}")
        }
        (2, Term::Apply(op, _, operands)) if !op.row().is(Trait::Commutes) && operands.len() > 1 => {
            let (mut swapped, first) = (operands.to_vec(), rng.usize(..operands.len() - 1));
            let [a, b] = [first, first + 1].map(|index| rule.steps[operands[index] as usize].width);
            swapped.swap(first, first + 1);
            *operands = (a == b && swapped[..] != operands[..]).then(|| swapped.into_iter().collect())?;
            format!("with operands of {} swapped", op.row().mnemonic())
        }
        (3, Term::Apply(op, ..)) => {
            *op = SIGNEDNESS.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).find(|(from, _)| from == op)?.1;
            format!("with {}", op.row().mnemonic())
        }
        _ => return None,
    };
    Some(Rule { steps: steps.into_iter().collect(), instance: named(format!("{change} at step {at}")), ..rule.clone() })
}
