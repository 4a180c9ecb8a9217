//! Proves rules from the meanings of their ops.
//!
//! Each instance is tried on edge and random inputs. Then each lemma, and the claim, goes to the solver by one method
//! after another, or by the one that the rule names. What none can decide is tested further. A counterexample counts
//! only once the interpreter's arithmetic has confirmed it.

mod accuracy;
mod bit_vectors;
mod cache;
mod claim;
mod concrete;
mod exhaust;
mod formula;
mod inputs;
mod integers;
mod mutate;
mod name;
mod poison;
mod query;
mod reals;
mod rounding;
mod script;
mod significands;
mod solver;
#[cfg(test)]
mod tests;
mod word;

pub use cache::Cache;
pub use inputs::interesting;
pub use inputs::{samples, widths};
pub use mutate::mutants;
pub use solver::Solver;

use crate::error::Result;
use crate::meaning::Perturbation;
use crate::spec::{Chip, Directions, Freedom, Method, Rule, StepId, Term, Trait};
use crate::tables::{CHIPS, feature};
use claim::Goal;
use concrete::{Concrete, Trial};
use exhaust::{Outcome, exhaust};
use hashbrown::HashMap;
use poison::Spreading;
use query::Query;
use solver::Answer;

/// Random inputs before the solver is asked, and after it has given up.
const QUICK_SAMPLES: usize = 2_000;
const THOROUGH_SAMPLES: usize = 100_000;
/// A goal on this many bits is always tried in full, and one on the second number where its rule asks for that.
/// `--exhaustive` goes up to 32.
const SMALL_INPUTS: u32 = 16;
const SIGNIFICAND_INPUTS: u32 = 26;
/// A goal that names its method has only that one, and gets this many times the limit for it.
const DIRECTED_EFFORT: u32 = 25;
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

/// By the text of the query. Most are the same in both denormal modes.
type Answers = HashMap<String, Answer>;

enum Attempt {
    Proved,
    Refuted(String),
    /// The solver and the interpreter disagree.
    Doubtful,
    Undecided,
}

impl Prover {
    pub fn prove(&self, rule: &Rule) -> Result<Finding> {
        let (mut findings, mut answers) = (Vec::new(), Answers::new());
        for case in cases(rule) {
            let (statement, effort) = (statement(case), format!("{} {}", self.is_exhaustive, self.solver.seconds));
            let key = format!("{effort} {statement}");
            // A rule that is false or unknown is looked at again each time.
            let finding = match self.cache.get(&key).filter(|(verdict, _)| *verdict < Verdict::Unknown) {
                Some(finding) => finding,
                None => self.decide(case, &mut answers).inspect(|finding| {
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

    fn decide(&self, case: Case, answers: &mut Answers) -> Result<Finding> {
        if case.rule.is_approximate() {
            return Ok(accuracy::measure(case, self.is_exhaustive));
        }
        let quick = Trial::run(case, Goal::Claim, inputs::samples(case.rule, QUICK_SAMPLES));
        if let Some(counterexample) = quick.counterexample {
            let hint = if case.rule.needs(Freedom::Reassoc) { reals::LIMITS } else { "" };
            return reals::judge(case, &self.solver).unwrap_or(Ok((Verdict::False, counterexample + hint)));
        }
        if quick.passed == 0
            && self.solver.ask(&Query::new(case, Goal::NeverApplies, None, Method::BitVectors).text, 0, 1)?
                == Answer::Unsatisfiable
        {
            return Ok((Verdict::False, "its guards can never hold".to_owned()));
        }
        let mut worst = (Verdict::Rename, String::new());
        for lemma in case.rule.lemmas.iter() {
            let (verdict, detail) = self.establish(case, Goal::Lemma(lemma.shows), &lemma.directions, answers)?;
            if verdict > worst.0 {
                worst = (verdict, if detail.is_empty() { detail } else { format!("lemma {}: {detail}", lemma.name) });
            }
        }
        if let Some(finding @ Ok((Verdict::Proved, _))) = reals::judge(case, &self.solver) {
            return finding;
        }
        Ok(worst.max(self.establish(case, Goal::Claim, &case.rule.directions, answers)?))
    }

    /// A method that succeeds moves to the front, for the next branch.
    fn solve(
        &self,
        (case, goal, directions): (Case, Goal, &Directions),
        methods: &mut [Method],
        answers: &mut Answers,
    ) -> Result<Attempt> {
        let (mut attempt, effort) = (Attempt::Undecided, if directions.by.is_some() { DIRECTED_EFFORT } else { 1 });
        for index in 0..methods.len() {
            let query = Query::new(case, goal, Some(directions), methods[index]);
            if query.is_worth_asking && !answers.contains_key(&query.text) {
                answers.insert(query.text.clone(), self.solver.ask(&query.text, query.variables, effort)?);
            }
            match answers.get(&query.text) {
                Some(Answer::Unsatisfiable) => {
                    methods[..=index].rotate_right(1);
                    return Ok(Attempt::Proved);
                }
                Some(Answer::Satisfiable(values)) => match Trial::confirm(case, goal, values.clone()) {
                    Some(counterexample) => return Ok(Attempt::Refuted(counterexample)),
                    None if query.is_precise => attempt = Attempt::Doubtful,
                    None => {}
                },
                _ => {}
            }
        }
        Ok(attempt)
    }

    fn establish(&self, case: Case, goal: Goal, directions: &Directions, answers: &mut Answers) -> Result<Finding> {
        if Query::new(case, goal, None, Method::BitVectors).is_trivial {
            return Ok((if is_rename(case.rule) { Verdict::Rename } else { Verdict::Proved }, String::new()));
        }
        let branches = directions
            .cases
            .map_or(vec![None], |step| (0..=case.rule.steps[step as usize].width.fixed() + 1).map(Some).collect());
        let (mut methods, most_bits) = match directions.by {
            None => (vec![Method::Opaque, Method::BitVectors, Method::Integers, Method::Significands], SMALL_INPUTS),
            Some(Method::Exhaustion) => (Vec::new(), SIGNIFICAND_INPUTS),
            Some(method) => (vec![method], SMALL_INPUTS),
        };
        let solve = |branch| self.solve((Case { branch, ..case }, goal, directions), &mut methods, answers);
        let failure = branches.into_iter().map(solve).find(|attempt| !matches!(attempt, Ok(Attempt::Proved)));
        let is_doubtful = match failure.transpose()? {
            None => return Ok((Verdict::Proved, String::new())),
            Some(Attempt::Refuted(counterexample)) => return Ok((Verdict::False, counterexample)),
            Some(attempt) => matches!(attempt, Attempt::Doubtful),
        };

        match exhaust(case, goal, &directions.forgets, if self.is_exhaustive { 32 } else { most_bits }) {
            Some(Outcome::Holds(count)) if !is_doubtful => return Ok((Verdict::Exhausted, format!("{count} inputs"))),
            Some(Outcome::FailsAt(values)) if let Some(counterexample) = Trial::confirm(case, goal, values.clone()) => {
                return Ok((Verdict::False, counterexample));
            }
            _ => {}
        }
        let narrowed = inputs::Space::of(case.rule);
        let trial =
            Trial::run(case, goal, inputs::samples(case.rule, THOROUGH_SAMPLES).chain(narrowed.narrowed(SMALL_INPUTS)));
        Ok(match trial.counterexample {
            Some(counterexample) => (Verdict::False, counterexample),
            None if is_doubtful => {
                (Verdict::Unknown, "the solver has a counterexample that the interpreter does not confirm".to_owned())
            }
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
    let whole = Query::new(case, Goal::Claim, None, Method::BitVectors).text;
    let goals = case.rule.lemmas.iter().map(|lemma| Goal::Lemma(lemma.shows)).chain([Goal::Claim]);
    let query = |(goal, directions): (Goal, &Directions)| {
        let query = Query::new(Case { branch: Some(0), ..case }, goal, Some(directions), Method::BitVectors);
        format!("{:?} {}", directions.by, query.text)
    };
    let queries: String = goals.zip(case.rule.proof()).map(query).collect();
    let (Rule { claim, needs, steps, over, on_source, .. }, version) = (case.rule, env!("CARGO_PKG_VERSION"));
    let measured =
        (case.rule.is_approximate() || case.rule.needs(Freedom::Reassoc)).then_some((steps, over, on_source));
    format!("{version} {claim:?} {needs} {} {} {measured:?} {whole} {queries}", case.flushes, is_rename(case.rule))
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
