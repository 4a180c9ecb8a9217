//! Runs a kernel after every pass and at the end, and names the first pass, and rule, that changes what it computes.

use super::inputs::find_launches;
use crate::error::Result;
use crate::ir::Module;
use crate::pipeline::{Compiler, Observer};
use crate::prove::refute;
use crate::rewrite::Trace;
use crate::sim::{Argument, Conditions, Launch, interpret, simulate};
use crate::spec::{Action, Chip, Claim, Invocation, List, Pass, Rule};
use std::collections::BTreeSet;

#[derive(Debug, PartialEq)]
pub enum Conclusion {
    Agrees,
    /// With the reason. This is no pass.
    NotExercised(String),
    Differs(String),
}

/// A launch, and the arguments as it should leave them.
pub struct Trial {
    pub launch: Launch,
    pub expected: Vec<Argument>,
}

/// Lowered code takes more steps than the source that the inputs were chosen on.
const CONDITIONS: Conditions = Conditions { max_steps: 1 << 30, ..Conditions::STRICT };

pub struct Checker<'c> {
    pub compiler: &'c Compiler,
    pub pipeline: Option<&'c [Invocation]>,
    pub seed: u64,
    /// How many inputs to try for each kernel, in search of two that exercise it.
    pub attempts: usize,
    /// Goes pass by pass only if the simulator differs at the end.
    pub is_quick: bool,
}

/// The module after each pass.
struct Snapshots<'a>(Vec<(Pass, Module<'a>)>);

impl<'a> Observer<'a> for Snapshots<'a> {
    fn after_pass(&mut self, pass: &Pass, module: &Module<'a>) {
        self.0.push((*pass, module.clone()));
    }
}

impl Observer<'_> for Trace {
    fn trace(&mut self) -> Option<&mut Trace> {
        Some(self)
    }
}

impl Checker<'_> {
    /// Each kernel's name and conclusion.
    pub fn check(&self, source: &Module) -> Result<Vec<(String, Conclusion)>> {
        let (chip, mut module, mut snapshots) =
            (self.compiler.chip_for(source)?, source.clone(), Snapshots(Vec::new()));
        let own = self.compiler.default_pipeline(source)?;
        self.compiler.run(&mut module, self.pipeline.unwrap_or(&own), &mut snapshots)?;
        let object = self.pipeline.is_none().then(|| self.compiler.emit(&module)).transpose()?;
        let conclude = |kernel: &crate::ir::Function| {
            let mut subject = match find_launches(source, kernel, chip, self.seed, self.attempts) {
                Ok(trials) => {
                    Subject { compiler: self.compiler, chip: &kernel.chip_in_mode(chip), kernel: kernel.name, trials }
                }
                Err(reason) => return Conclusion::NotExercised(reason),
            };
            let on_simulator = |subject: &Subject| {
                let object = object.as_ref()?;
                subject.difference(|launch| simulate(object, kernel.name, launch, CONDITIONS))
            };
            if self.is_quick && object.is_some() && on_simulator(&subject).is_none() {
                return Conclusion::Agrees;
            }
            match (subject.follow(source, &snapshots.0), on_simulator(&subject)) {
                (Conclusion::Differs(reason), _) => Conclusion::Differs(reason),
                (_, Some(difference)) => {
                    Conclusion::Differs(format!("the machine code differs from the IR: {difference}"))
                }
                (conclusion, None) => conclusion,
            }
        };
        Ok(source.functions.iter().filter(|f| f.is_kernel).map(|f| (f.name.to_owned(), conclude(f))).collect())
    }
}

struct Subject<'s> {
    compiler: &'s Compiler,
    chip: &'s Chip,
    kernel: &'s str,
    trials: Vec<Trial>,
}

fn approximates(rule: &Rule) -> bool {
    rule.needs != 0 || matches!(rule.claim, Claim::Ulps(_) | Claim::Absolute(_))
}

impl Subject<'_> {
    fn difference(&self, run: impl Fn(&mut Launch) -> Result<Vec<String>, String>) -> Option<String> {
        self.trials.iter().find_map(|Trial { launch, expected }| {
            let mut launch = launch.clone();
            run(&mut launch).map_or_else(Some, |_| first_difference(expected, &launch.arguments))
        })
    }

    fn differs(&self, module: &Module) -> Option<String> {
        self.difference(|launch| interpret(module, self.kernel, self.chip, launch, CONDITIONS))
    }

    fn follow(&mut self, source: &Module, snapshots: &[(Pass, Module)]) -> Conclusion {
        let (mut conclusion, mut before) = (Conclusion::Agrees, source);
        for (pass, after) in snapshots {
            if let Some(difference) = self.differs(after) {
                let blame = if matches!(pass.action, Action::Rewrite { .. }) {
                    self.blame(pass, before)
                } else {
                    Ok(String::new())
                };
                match blame {
                    Ok(culprit) => {
                        return Conclusion::Differs(format!(
                            "pass '{}' changes a result{culprit}: {difference}",
                            pass.name
                        ));
                    }
                    Err(rule) => {
                        conclusion = Conclusion::NotExercised(format!(
                            "an approximate result, from rule '{rule}'; the other passes agree"
                        ))
                    }
                }
                // The later passes must keep the approximation as it is.
                for trial in &mut self.trials {
                    let mut launch = trial.launch.clone();
                    if let Err(fault) = interpret(after, self.kernel, self.chip, &mut launch, CONDITIONS) {
                        return Conclusion::NotExercised(format!("an approximate result leads to a fault: {fault}"));
                    }
                    trial.expected = launch.arguments;
                }
            }
            before = after;
        }
        conclusion
    }

    /// Runs one pass again. Returns whether the result is wrong, and the rules that fired.
    fn rerun(&self, compiler: &Compiler, pass: &Pass, before: &Module, limit: Option<usize>) -> (Option<bool>, Trace) {
        let (mut module, mut trace) = (before.clone(), Trace::default());
        trace.limit = limit;
        let outcome = compiler.run(&mut module, &[Invocation { pass: pass.name, options: List(&[]) }], &mut trace);
        (outcome.ok().map(|()| self.differs(&module).is_some()), trace)
    }

    /// Names the rule at fault, or fails with one that is allowed to change a result.
    fn blame(&self, pass: &Pass, before: &Module) -> Result<String, &'static str> {
        let (_, trace) = self.rerun(self.compiler, pass, before, None);
        let fired = BTreeSet::from_iter(trace.history.iter().map(|(name, _)| *name));
        let rules =
            || self.compiler.rules.rules.iter().filter(|rule| fired.contains(rule.name) && rule.applies_to(self.chip));
        let is_wrong_at = |limit: usize| self.rerun(self.compiler, pass, before, Some(limit)).0 == Some(true);

        // Without the optional rules it is right, so some one firing of theirs makes it wrong.
        if !is_wrong_at(0) {
            let limits = Vec::from_iter(1..=trace.history.len());
            let first_wrong = trace.history.get(limits.partition_point(|&limit| !is_wrong_at(limit)));
            if let Some((name, loc)) = first_wrong.filter(|_| !rules().any(approximates)) {
                return Ok(format!(", by rule '{name}' at {loc}"));
            }
        }
        if let Some((rule, counterexample)) = rules().find_map(|rule| Some((rule, refute(rule, self.chip)?))) {
            return Ok(format!(", by rule '{}', which is false {counterexample}", rule.name));
        }
        if let Some(rule) = rules().find(|rule| approximates(rule)) {
            return Err(rule.name);
        }
        let is_right_without = |name: &&&str| {
            let compiler =
                self.compiler.rules.clone().without(name).map(|rules| Compiler { rules, ..self.compiler.clone() });
            compiler.is_ok_and(|compiler| self.rerun(&compiler, pass, before, None).0 == Some(false))
        };
        Ok(fired.iter().find(is_right_without).map_or(String::new(), |name| format!(", by rule '{name}'")))
    }
}

pub fn first_difference(expected: &[Argument], actual: &[Argument]) -> Option<String> {
    expected.iter().zip(actual).enumerate().find_map(|(index, pair)| {
        let (Argument::Buffer(expected), Argument::Buffer(actual)) = pair else { return None };
        let mut dwords = expected.as_chunks().0.iter().zip(actual.as_chunks().0).enumerate();
        let (at, (&expected, &actual)) = dwords.find(|(_, (expected, actual))| expected != actual)?;
        let [expected, actual] = [expected, actual].map(u32::from_le_bytes);
        Some(format!("buffer {index}, dword {at}: expected {expected:#x}, actual {actual:#x}"))
    })
}
