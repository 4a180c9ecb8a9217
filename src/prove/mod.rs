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
mod solver;

pub use cache::Cache;
pub use inputs::interesting;
#[cfg(test)]
pub use inputs::{samples, widths};
pub use mutate::mutants;
pub use solver::Solver;

use crate::error::Result;
use crate::spec::{Chip, Claim, Rule, StepId, Term, Trait};
use crate::tables::{CHIPS, feature};
use claim::Goal;
use concrete::Trial;
use formula::{Query, Theory};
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
        let mut modes: Vec<bool> = CHIPS
            .iter()
            .flat_map(in_each_mode)
            .filter(|chip| rule.applies_to(chip))
            .map(|chip| !chip.has(feature::DENORMALS))
            .collect();
        modes.sort_unstable();
        modes.dedup();
        let mut worst = None;
        for flushes in modes {
            let case = Case { rule, flushes, branch: None };
            let key = self.key(case);
            let finding = match self.cache.get(&key) {
                Some(finding) => finding,
                None => self.decide(case).inspect(|finding| self.cache.put(&key, finding))?,
            };
            worst = worst.max(Some(finding));
        }
        Ok(worst.unwrap_or((Verdict::False, "its guards can never hold: no chip has these features".to_owned())))
    }

    /// All that a verdict depends on. The queries hold the meanings of the ops.
    fn key(&self, case: Case) -> String {
        let whole = Query::new(case, Goal::Claim, &[], Theory::BitVectors).text;
        let goals = case.rule.lemmas.iter().map(|&lemma| Goal::Lemma(lemma)).chain([Goal::Claim]);
        let queries: String = goals
            .map(|goal| Query::new(Case { branch: Some(0), ..case }, goal, &[], Theory::BitVectors).text)
            .collect();
        let (Rule { claim, needs, .. }, version) = (case.rule, env!("CARGO_PKG_VERSION"));
        format!("{version} {claim:?} {needs} {} {} {whole} {queries}", self.is_exhaustive, self.solver.seconds)
    }

    fn decide(&self, case: Case) -> Result<Finding> {
        if let Claim::Ulps(_) | Claim::Absolute(_) = case.rule.claim {
            return Ok(accuracy::measure(case, self.is_exhaustive));
        }
        let quick = Trial::run(case, Goal::Claim, inputs::samples(case.rule, QUICK_SAMPLES));
        if let Some(counterexample) = quick.counterexample {
            return Ok((Verdict::False, counterexample));
        }
        if quick.passed == 0
            && self.solver.ask(&Query::new(case, Goal::NeverApplies, &[], Theory::BitVectors))? == Answer::Unsatisfiable
        {
            return Ok((Verdict::False, "its guards can never hold".to_owned()));
        }
        let mut worst = (Verdict::Rename, String::new());
        for (index, &lemma) in case.rule.lemmas.iter().enumerate() {
            let (verdict, detail) = self.establish(case, Goal::Lemma(lemma), &case.rule.lemmas[..index])?;
            worst =
                worst.max((verdict, if detail.is_empty() { detail } else { format!("lemma {}: {detail}", index + 1) }));
        }
        Ok(worst.max(self.establish(case, Goal::Claim, &case.rule.lemmas)?))
    }

    /// A theory that succeeds moves to the front, for the next branch.
    fn solve(&self, case: Case, goal: Goal, assumed: &[StepId], theories: &mut [Theory]) -> Result<Attempt> {
        let mut attempt = Attempt::Undecided;
        for index in 0..theories.len() {
            let query = Query::new(case, goal, assumed, theories[index]);
            match if query.is_worth_asking { self.solver.ask(&query)? } else { Answer::Unknown } {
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
        let is_whole = free.bits() <= if self.is_exhaustive { 32 } else { SMALL_INPUTS };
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

fn in_each_mode(chip: &Chip) -> [Chip; 2] {
    [*chip, Chip { features: chip.features & !feature::DENORMALS, ..*chip }]
}

/// A counterexample that testing alone can find.
pub fn refute(rule: &Rule, chip: &Chip) -> Option<String> {
    let case = Case { rule, flushes: !chip.has(feature::DENORMALS), branch: None };
    let is_exact = matches!(rule.claim, Claim::Exact | Claim::Refines);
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
