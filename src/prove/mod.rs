//! Proves rules from the meanings of their ops.
//!
//! Each instance is tried on edge and random inputs, then given to the solver in bit vectors and, if that does not
//! finish, in integers. What neither can decide is tested further. A counterexample counts only once the
//! interpreter's arithmetic has confirmed it.

mod accuracy;
mod bit_vectors;
mod cache;
mod claim;
mod concrete;
mod formula;
mod inputs;
mod integers;
mod mutate;
mod name;
mod poison;
mod reals;
mod solver;

pub use cache::Cache;
pub use inputs::interesting;
pub use inputs::{samples, widths};
pub use mutate::mutants;
pub use solver::Solver;

use crate::error::Result;
use crate::meaning::Perturbation;
use crate::spec::{Chip, Freedom, Rule, StepId, Term, Trait};
use crate::tables::{CHIPS, feature};
use claim::Goal;
use concrete::{Concrete, Trial};
use formula::{Query, Theory};
use poison::Spreading;
use solver::Answer;

/// Random inputs before the solver is asked, and after it has given up.
const QUICK_SAMPLES: usize = 2_000;
const THOROUGH_SAMPLES: usize = 100_000;
/// Inputs of this many bits in all are always tried in full. `--exhaustive` goes up to 32.
const SMALL_INPUTS: u32 = 16;
/// With fewer inputs that pass the guards, testing says nothing.
const ENOUGH_SAMPLES: u64 = 1_000;

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// Both sides are one op with the same meaning.
    Rename,
    Proved,
    Exhausted,
    Approximate,
    Tested,
    Unknown,
    False,
}

impl Verdict {
    pub const NAMES: [(Verdict, &str); 7] = [
        (Verdict::Rename, "rename"),
        (Verdict::Proved, "proved"),
        (Verdict::Exhausted, "exhausted"),
        (Verdict::Approximate, "approximate"),
        (Verdict::Tested, "tested"),
        (Verdict::Unknown, "unknown"),
        (Verdict::False, "false"),
    ];

    pub fn name(self) -> &'static str {
        Verdict::NAMES[self as usize].1
    }
}

/// A verdict, with what there is to say about it.
pub type Finding = (Verdict, String);

pub struct Prover {
    pub solver: Solver,
    pub cache: Cache,
    /// Tries all inputs of up to 32 bits where the solver cannot finish.
    pub is_exhaustive: bool,
}

/// A rule on the chips with one treatment of denormals, which is all of a chip that meanings depend on.
#[derive(Clone, Copy)]
struct Case<'r> {
    rule: &'r Rule,
    flushes: bool,
    /// The value of the rule's `cases`, where the solver is asked about one.
    branch: Option<u8>,
}

enum Attempt {
    Proved,
    Refuted(String),
    /// The solver and the interpreter disagree.
    Doubtful,
    Undecided,
}

impl Prover {
    pub fn prove(&self, rule: &Rule) -> Result<Finding> {
        let mut findings = Vec::new();
        for case in cases(rule) {
            let (statement, effort) = (statement(case), format!("{} {}", self.is_exhaustive, self.solver.seconds));
            let key = format!("{effort} {statement}");
            // A rule that is false or unknown is looked at again each time.
            let finding = match self.cache.get(&key).filter(|(verdict, _)| *verdict < Verdict::Unknown) {
                Some(finding) => finding,
                None => self.decide(case).inspect(|finding| {
                    self.cache.put(if finding.0 == Verdict::False { &statement } else { &key }, finding);
                })?,
            };
            findings.push(finding);
        }
        match &mut findings[..] {
            [(Verdict::False, _), (Verdict::False, _)] => {}
            [(Verdict::False, detail), _] => *detail += "; only where denormals are kept",
            [_, (Verdict::False, detail)] => *detail += "; only where denormals are flushed",
            _ => {}
        }
        let worst = findings.into_iter().max();
        Ok(worst.unwrap_or((Verdict::False, "its guards can never hold: no chip has these features".to_owned())))
    }

    fn decide(&self, case: Case) -> Result<Finding> {
        if case.rule.is_approximate() {
            return Ok(accuracy::measure(case, self.is_exhaustive));
        }
        let quick = Trial::run(case, Goal::Claim, inputs::samples(case.rule, QUICK_SAMPLES));
        if let Some(counterexample) = quick.counterexample {
            let hint = if case.rule.needs(Freedom::Reassoc) { reals::LIMITS } else { "" };
            return reals::judge(case, &self.solver).unwrap_or(Ok((Verdict::False, counterexample + hint)));
        }
        if quick.passed == 0
            && self.solver.ask(&Query::new(case, Goal::NeverApplies, &[], Theory::BitVectors).text, 0)?
                == Answer::Unsatisfiable
        {
            return Ok((Verdict::False, "its guards can never hold".to_owned()));
        }
        let mut worst = (Verdict::Rename, String::new());
        for (index, &lemma) in case.rule.lemmas.iter().enumerate() {
            let (verdict, detail) = self.establish(case, Goal::Lemma(lemma), &case.rule.lemmas[..index])?;
            worst =
                worst.max((verdict, if detail.is_empty() { detail } else { format!("lemma {}: {detail}", index + 1) }));
        }
        if let Some(finding @ Ok((Verdict::Proved, _))) = reals::judge(case, &self.solver) {
            return finding;
        }
        Ok(worst.max(self.establish(case, Goal::Claim, &case.rule.lemmas)?))
    }

    /// A theory that succeeds moves to the front, for the next branch.
    fn solve(&self, case: Case, goal: Goal, assumed: &[StepId], theories: &mut [Theory]) -> Result<Attempt> {
        let mut attempt = Attempt::Undecided;
        for index in 0..theories.len() {
            let query = Query::new(case, goal, assumed, theories[index]);
            match if query.is_worth_asking { self.solver.ask(&query.text, query.variables)? } else { Answer::Unknown } {
                Answer::Unsatisfiable => {
                    theories[..=index].rotate_right(1);
                    return Ok(Attempt::Proved);
                }
                Answer::Satisfiable(values) => match Trial::confirm(case, goal, values) {
                    Some(counterexample) => return Ok(Attempt::Refuted(counterexample)),
                    None if query.is_precise => attempt = Attempt::Doubtful,
                    None => {}
                },
                Answer::Unknown => {}
            }
        }
        Ok(attempt)
    }

    fn establish(&self, case: Case, goal: Goal, assumed: &[StepId]) -> Result<Finding> {
        if Query::new(case, goal, assumed, Theory::BitVectors).is_trivial {
            return Ok((if is_rename(case.rule) { Verdict::Rename } else { Verdict::Proved }, String::new()));
        }
        let branches = case.rule.cases.map_or(vec![None], |step| {
            (0..=case.rule.steps[step as usize].width.resolve([0, 0]) + 1).map(Some).collect()
        });
        let mut theories = [Theory::Abstract, Theory::BitVectors, Theory::Integers];
        let mut attempts =
            branches.into_iter().map(|branch| self.solve(Case { branch, ..case }, goal, assumed, &mut theories));
        let is_doubtful = match attempts.find(|attempt| !matches!(attempt, Ok(Attempt::Proved))).transpose()? {
            None => return Ok((Verdict::Proved, String::new())),
            Some(Attempt::Refuted(counterexample)) => return Ok((Verdict::False, counterexample)),
            Some(attempt) => matches!(attempt, Attempt::Doubtful),
        };

        let free = inputs::Space::of(case.rule, goal);
        let is_whole = claim::is_closed(case.rule) && free.bits() <= if self.is_exhaustive { 32 } else { SMALL_INPUTS };
        let trial = match is_whole {
            true => free.exhaust(|inputs| Trial::run(case, goal, inputs), Trial::join),
            false => {
                Trial::run(case, goal, inputs::samples(case.rule, THOROUGH_SAMPLES).chain(free.narrowed(SMALL_INPUTS)))
            }
        };
        Ok(match trial.counterexample {
            Some(counterexample) => (Verdict::False, counterexample),
            None if is_doubtful => {
                (Verdict::Unknown, "the solver has a counterexample that the interpreter does not confirm".to_owned())
            }
            None if is_whole => (Verdict::Exhausted, format!("{} inputs", trial.passed)),
            None if trial.passed < ENOUGH_SAMPLES => {
                (Verdict::Unknown, format!("no proof, and only {} inputs pass the guards", trial.passed))
            }
            None => (
                Verdict::Tested,
                format!("no proof at full width; {} inputs, with all those of a small width", trial.passed),
            ),
        })
    }
}

/// One for each denormal mode that the rule applies in.
fn cases(rule: &Rule) -> impl Iterator<Item = Case<'_>> {
    let applies = |&flushes: &bool| {
        let in_mode =
            |chip: &Chip| Chip { features: chip.features & !(if flushes { feature::DENORMALS } else { 0 }), ..*chip };
        CHIPS.iter().map(in_mode).any(|chip| chip.has(feature::DENORMALS) != flushes && rule.applies_to(&chip))
    };
    [false, true].into_iter().filter(applies).map(move |flushes| Case { rule, flushes, branch: None })
}

/// All that the truth of a rule depends on. The queries hold the meanings of the ops.
fn statement(case: Case) -> String {
    let whole = Query::new(case, Goal::Claim, &[], Theory::BitVectors).text;
    let goals = case.rule.lemmas.iter().map(|&lemma| Goal::Lemma(lemma)).chain([Goal::Claim]);
    let queries: String =
        goals.map(|goal| Query::new(Case { branch: Some(0), ..case }, goal, &[], Theory::BitVectors).text).collect();
    let (Rule { claim, needs, steps, over, on_source, .. }, version) = (case.rule, env!("CARGO_PKG_VERSION"));
    let measured =
        (case.rule.is_approximate() || case.rule.needs(Freedom::Reassoc)).then_some((steps, over, on_source));
    format!("{version} {claim:?} {needs} {} {measured:?} {whole} {queries}", case.flushes)
}

impl Cache {
    /// Why the rule is false, if an earlier run has found that.
    pub fn refutation(&self, rule: &Rule) -> Option<String> {
        cases(rule).find_map(|case| self.get(&statement(case))).map(|(_, detail)| detail)
    }
}

/// Whether the guards hold for these values, and the left side is specified.
pub fn is_exercised_by(rule: &Rule, chip: &Chip, inputs: &[u128]) -> bool {
    let concrete =
        &mut Concrete::new(Case { rule, flushes: !chip.has(feature::DENORMALS), branch: None }, Perturbation::None, 0);
    let found = claim::obligation(concrete, rule, Goal::NeverApplies, &[], inputs);
    found.applies != 0
        && found.sides[0].is_specified != 0
        && Spreading::new(rule, inputs, None).outcome(concrete, rule.from).1 != 0
}

/// Whether the rule is false for these values.
pub fn fails_on(rule: &Rule, chip: &Chip, inputs: &[u128]) -> bool {
    let case = Case { rule, flushes: !chip.has(feature::DENORMALS), branch: None };
    Trial::run(case, Goal::Claim, std::iter::once(inputs.into())).counterexample.is_some()
}

/// A counterexample that testing alone can find.
pub fn refute(rule: &Rule, chip: &Chip) -> Option<String> {
    let case = Case { rule, flushes: !chip.has(feature::DENORMALS), branch: None };
    let is_exact = !rule.is_approximate() && !rule.needs(Freedom::Reassoc);
    is_exact.then(|| Trial::run(case, Goal::Claim, inputs::samples(rule, QUICK_SAMPLES)).counterexample).flatten()
}

fn is_rename(rule: &Rule) -> bool {
    let operands = |root: StepId| match rule.steps[root as usize].term {
        Term::Apply(op, _, operands) if !op.row().is(Trait::Shorthand) => Some(operands),
        _ => None,
    };
    let variables = |root: StepId| {
        let is_leaf = |step: &&StepId| !matches!(rule.steps[**step as usize].term, Term::Literal(_));
        operands(root)
            .map(|operands| Vec::from_iter(operands.iter().filter(is_leaf).map(|&step| rule.steps[step as usize].term)))
    };
    rule.guards.is_empty()
        && variables(rule.from)
            .zip(variables(rule.to))
            .is_some_and(|(left, right)| left.iter().chain(&right).all(|term| matches!(term, Term::Input(_))))
}
