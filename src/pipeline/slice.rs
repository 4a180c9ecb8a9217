//! The part of a pipeline between two of its passes, for `-start-after` and `-stop-after`.

use super::compiler::Compiler;
use crate::error::{Error, Result};
use crate::spec::{Action, Invocation, unknown};

type Halves = (Vec<Invocation>, Vec<Invocation>);

impl Compiler {
    pub fn slice(&self, pipeline: &[Invocation], start: Option<&str>, stop: Option<&str>) -> Result<Vec<Invocation>> {
        let split = |pipeline: &[Invocation], name: &str| {
            self.split_after(pipeline, name).ok_or_else(|| match self.passes.iter().any(|pass| pass.name == name) {
                true => Error::new(format!("'{name}' is not among the passes that would run")),
                false => Error::new(unknown("pass", name, self.passes.iter().map(|pass| pass.name))),
            })
        };
        let tail = start.map_or_else(|| Ok(pipeline.to_vec()), |name| split(pipeline, name).map(|halves| halves.1))?;
        match stop {
            Some(name) => split(&tail, name).map(|halves| halves.0),
            None => Ok(tail),
        }
    }

    pub(super) fn split_after(&self, pipeline: &[Invocation], name: &str) -> Option<Halves> {
        let within = |steps: &[Invocation]| self.split_after(&Vec::from_iter(self.at_level(steps).copied()), name);
        pipeline.iter().enumerate().find_map(|(index, step)| {
            let (head, tail) = match self.pass(step).action {
                _ if step.pass == name => (vec![*step], Vec::new()),
                Action::Sequence(steps) => within(&steps)?,
                Action::Best(ways) => ways.iter().find_map(|way| self.split_after(&[*way], name))?,
                // The tail may have to retry too. Its passes skip what is past their stage.
                Action::Retry(steps) => (within(&steps)?.0, vec![*step]),
                _ => return None,
            };
            Some(([&pipeline[..index], &head].concat(), [&tail, &pipeline[index + 1..]].concat()))
        })
    }
}
