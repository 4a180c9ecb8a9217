//! Matches the left side of a rule against the source, trying both orders of each op that commutes.

use super::view::{Subject, View, fold};
use crate::ir::{Flags, Value};
use crate::spec::{Rule, StepId, Term, Trait};

/// The orders of a large pattern are too many to try them all.
const MAX_ATTEMPTS: u32 = 10_000;

/// By step, what it has matched.
type Bound = Vec<Option<Subject>>;
type Test<'t> = &'t dyn Fn(&View, &[Option<Subject>]) -> Result<(), String>;

struct Search<'s, 'v, 'a> {
    view: &'s mut View<'v, 'a>,
    rule: &'s Rule,
    accepts: Test<'s>,
    attempts: u32,
    /// What stopped the attempt that got furthest, and how many steps it had matched.
    obstacle: (usize, Option<String>),
}

/// Fails with the obstacle, or with none if the root itself is another op.
pub fn find(view: &mut View, rule: &Rule, root: Value, accepts: Test) -> Result<Bound, Option<String>> {
    let mut search = Search { view, rule, accepts, attempts: 0, obstacle: (0, None) };
    search.run(vec![(rule.from, Subject::Value(root))], vec![None; rule.from as usize + 1]).ok_or(search.obstacle.1)
}

impl Search<'_, '_, '_> {
    fn fail(&mut self, bound: &Bound, reason: impl FnOnce() -> String) -> Option<Bound> {
        let progress = bound.iter().flatten().count();
        if progress > self.obstacle.0 {
            self.obstacle = (progress, Some(reason()));
        }
        None
    }

    fn literal(&self, step: StepId) -> Option<Subject> {
        let own = self.rule.steps[step as usize];
        match own.term {
            Term::Literal(value) => Some(Subject::Constant(value, own.width.fixed())),
            Term::Apply(op, widths, operands) => {
                let operands: Vec<Subject> =
                    operands.iter().map(|&operand| self.literal(operand)).collect::<Option<_>>()?;
                fold(self.view.chip, op, widths.map(|width| width.fixed()), &operands)
            }
            _ => None,
        }
    }

    fn run(&mut self, mut work: Vec<(StepId, Subject)>, mut bound: Bound) -> Option<Bound> {
        self.attempts += 1;
        while let Some((step, subject)) = work.pop() {
            match (bound[step as usize], self.literal(step), self.rule.steps[step as usize].term) {
                (Some(earlier), ..) if earlier == subject => {}
                (Some(_), ..) => {
                    return self.fail(&bound, || "operands that the pattern needs to be the same differ".to_owned());
                }
                (_, Some(literal @ Subject::Constant(value, _)), _) if literal != subject => {
                    return self.fail(&bound, || format!("an operand is not {value:#x}"));
                }
                (_, None, Term::Input(index))
                    if self.rule.variables[index as usize].starts_with('#')
                        && !matches!(subject, Subject::Constant(..)) =>
                {
                    let name = &self.rule.variables[index as usize];
                    return self.fail(&bound, || format!("{name} is not a constant"));
                }
                (_, None, Term::Apply(op, widths, steps)) => {
                    let (widths, opened) =
                        (widths.map(|width| width.fixed()), self.view.open(subject, op.row().has_effect()));
                    let Some(mut node) = opened.clone().filter(|node| node.op == op && node.widths == widths) else {
                        let found = match opened {
                            _ if op.row().has_effect() => "no plain load with one use and no write since",
                            Some(node) if node.op == op => "of another width",
                            Some(node) => node.op.row().name,
                            None => "a constant, an argument or the result of an effect",
                        };
                        return self.fail(&bound, || format!("an operand that should be {} is {found}", op.row().name));
                    };
                    bound[step as usize] = Some(subject);
                    let wanted = self.rule.on_source.as_ref().map_or(0, |source| source.flags_at(step));
                    let missing = Flags::from_bits_truncate(wanted.into()) - node.flags;
                    if !missing.is_empty() {
                        let names = missing.names();
                        return self.fail(&bound, || format!("{} lacks the flags {}", op.row().name, names.join(", ")));
                    }
                    let pairs = |operands: &[Subject]| {
                        Vec::from_iter(steps.iter().copied().zip(operands.iter().copied()).rev())
                    };
                    if op.row().is(Trait::Commutes) && self.attempts < MAX_ATTEMPTS {
                        if let found @ Some(_) = self.run([work.clone(), pairs(&node.operands)].concat(), bound.clone())
                        {
                            return found;
                        }
                        node.operands.swap(0, 1);
                    }
                    work.extend(pairs(&node.operands));
                }
                _ => bound[step as usize] = Some(subject),
            }
        }
        match (self.accepts)(self.view, &bound) {
            Ok(()) => Some(bound),
            Err(reason) => {
                self.obstacle = (usize::MAX, Some(reason));
                None
            }
        }
    }
}
