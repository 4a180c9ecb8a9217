//! Runs a kernel after every pass and at the end, and names the first pass, and rule, that changes what it computes.

use super::execute::execute;
use super::inputs::{Trial, find_launches, find_race_by_turns, first_difference};
use crate::error::Result;
use crate::ir::Module;
use crate::object::Binary;
use crate::pipeline::{Compiler, Observer};
use crate::prove::refute;
use crate::rewrite::Trace;
use crate::sim::{Conditions, Launch, Report, Stats, simulate};
use crate::spec::{Action, Chip, Invocation, List, Pass, Rule};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Debug, PartialEq)]
pub enum Conclusion {
    Agrees,
    /// With the reason. This is no pass.
    NotExercised(String),
    Differs(String),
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
    /// Another compiler's, to check in place of our own.
    pub object: Option<&'c Binary>,
}

pub struct Finding {
    pub kernel: String,
    pub conclusion: Conclusion,
    /// Over all inputs, if the machine code ran on them without a fault.
    pub stats: Option<Stats>,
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
    /// How often each rule fires, and how often its result stays.
    pub fn firings(&self, source: &Module) -> Result<BTreeMap<String, (u32, u32)>> {
        let mut trace = Trace::default();
        self.compiler.lower(&mut source.clone(), self.pipeline, &mut trace)?;
        Ok(trace.counts)
    }

    pub fn check(&self, source: &Module) -> Result<Vec<Finding>> {
        let (chip, mut module, mut snapshots) =
            (self.compiler.chip_for(source)?, source.clone(), Snapshots(Vec::new()));
        let mut own_object = None;
        if self.object.is_none() {
            self.compiler.lower(&mut module, self.pipeline, &mut snapshots)?;
            own_object = self.pipeline.is_none().then(|| self.compiler.emit(&module)).transpose()?;
        }
        let object = self.object.or(own_object.as_ref());
        let conditions = Conditions { is_lenient: self.object.is_some(), ..CONDITIONS };
        let conclude = |kernel: &crate::ir::Function| {
            let mut subject = match find_launches(source, kernel, chip, self.seed, self.attempts) {
                Ok(trials) => {
                    Subject { compiler: self.compiler, chip: &kernel.chip_in_mode(chip), kernel: kernel.name, trials }
                }
                Err(reason) => return (Conclusion::NotExercised(reason), None),
            };
            let on_simulator = |subject: &Subject| {
                object.map_or((None, None), |object| {
                    subject.run(|launch| simulate(object, kernel.name, launch, conditions))
                })
            };
            if self.is_quick
                && let (None, stats @ Some(_)) = on_simulator(&subject)
            {
                return (Conclusion::Agrees, stats);
            }
            let (conclusion, (difference, stats)) = (subject.follow(source, &snapshots.0), on_simulator(&subject));
            let conclusion = match (conclusion, difference) {
                (conclusion @ Conclusion::Differs(_), _) | (conclusion, None) => conclusion,
                (_, Some(difference)) => {
                    Conclusion::Differs(format!("the machine code differs from the IR: {difference}"))
                }
            };
            match conclusion {
                Conclusion::Differs(_)
                    if let Some(race) = find_race_by_turns(source, kernel.name, chip, &subject.trials) =>
                {
                    (Conclusion::NotExercised(race), stats)
                }
                conclusion => (conclusion, stats),
            }
        };
        let finding = |f: &crate::ir::Function| {
            let (conclusion, stats) = conclude(f);
            Finding { kernel: f.name.to_owned(), conclusion, stats }
        };
        Ok(source.functions.iter().filter(|f| f.is_entry_point()).map(finding).collect())
    }
}

struct Subject<'s> {
    compiler: &'s Compiler,
    chip: &'s Chip,
    kernel: &'s str,
    trials: Vec<Trial>,
}

fn approximates(rule: &Rule) -> bool {
    rule.needs != 0 || rule.is_approximate()
}

impl Subject<'_> {
    /// Runs each trial. Returns the first fault or difference, and what was counted.
    fn run(&self, run: impl Fn(&mut Launch) -> Result<Report, String>) -> (Option<String>, Option<Stats>) {
        let (mut difference, mut total) = (None, Stats::default());
        for Trial { launch, expected } in &self.trials {
            let mut launch = launch.clone();
            match run(&mut launch) {
                Ok(report) => total += report.stats.unwrap_or_default(),
                Err(fault) => return (Some(fault), None),
            }
            difference = difference.or_else(|| first_difference(expected, &launch.arguments));
        }
        (difference, Some(total))
    }

    fn differs(&self, module: &Module) -> Option<String> {
        self.run(|launch| execute(self.compiler, module, self.kernel, self.chip, launch, CONDITIONS)).0
    }

    fn follow(&mut self, source: &Module, snapshots: &[(Pass, Module)]) -> Conclusion {
        let (mut conclusion, mut before) = (Conclusion::Agrees, source);
        for (pass, after) in snapshots {
            if let Some(difference) = self.differs(after) {
                let blame = if matches!(pass.action, Action::Rewrite { .. }) || pass.name == "source-rules" {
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
                    if let Err(fault) = execute(self.compiler, after, self.kernel, self.chip, &mut launch, CONDITIONS) {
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
    fn blame(&self, pass: &Pass, before: &Module) -> Result<String, &str> {
        let (_, trace) = self.rerun(self.compiler, pass, before, None);
        let fired = BTreeSet::from_iter(trace.history.iter().map(|(name, _)| name.as_str()));
        let rules = || {
            self.compiler.rules.rules.iter().filter(|rule| fired.contains(&*rule.name) && rule.applies_to(self.chip))
        };
        let is_wrong_at = |limit: usize| self.rerun(self.compiler, pass, before, Some(limit)).0 == Some(true);

        let refuted = rules().find_map(|rule| Some((rule, refute(rule, self.chip)?)));
        // Without the optional rules it is right, so some one firing of theirs makes it wrong.
        if !is_wrong_at(0) {
            let limits = Vec::from_iter(1..=trace.history.len());
            let first_wrong = trace.history.get(limits.partition_point(|&limit| !is_wrong_at(limit)));
            // A true rule may only have made a false one's result the cheapest.
            let first_wrong =
                first_wrong.filter(|(name, _)| refuted.as_ref().is_none_or(|(rule, _)| *rule.name == **name));
            if let Some((name, loc)) = first_wrong.filter(|_| !rules().any(approximates)) {
                return Ok(format!(", by rule '{name}' at {loc}"));
            }
        }
        if let Some((rule, counterexample)) = refuted {
            return Ok(format!(", by rule '{}', which is false {counterexample}", rule.name));
        }
        if let Some(rule) = rules().find(|rule| approximates(rule)) {
            return Err(&rule.name);
        }
        let is_right_without = |name: &&&str| {
            let compiler =
                self.compiler.rules.clone().without(name).map(|rules| Compiler { rules, ..self.compiler.clone() });
            compiler.is_ok_and(|compiler| self.rerun(&compiler, pass, before, None).0 == Some(false))
        };
        Ok(fired.iter().find(is_right_without).map_or(String::new(), |name| format!(", by rule '{name}'")))
    }
}
