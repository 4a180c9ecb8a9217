//! Runs z3, or a program that takes its flags.

use crate::error::{Error, Result};
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::Command;

pub struct Solver {
    pub program: PathBuf,
    /// For each query. It is turned into a count of the solver's steps, so that no verdict depends on the machine's load.
    pub seconds: u32,
}

/// About what z3 counts in a second of one core.
const STEPS_PER_SECOND: u64 = 3_000_000;
/// Some of z3's loops count no steps. One that takes this many times as long as its steps should is given up.
const PATIENCE: u64 = 20;

#[derive(Clone, PartialEq)]
pub enum Answer {
    Unsatisfiable,
    /// With a value for each variable.
    Satisfiable(Vec<u128>),
    Unknown,
}

impl Solver {
    fn run(&self, script: &str, effort: u32) -> Result<String> {
        let run = || {
            let mut input = tempfile::tempfile()?;
            input.write_all(script.as_bytes())?;
            input.rewind()?;
            let seconds = u64::from(self.seconds) * u64::from(effort);
            let steps = (seconds * STEPS_PER_SECOND).min(u32::MAX.into());
            let limits = [format!("rlimit={steps}"), format!("-T:{}", (seconds * PATIENCE).min(1_000_000))];
            Command::new(&self.program).args(["-in", "-smt2"]).args(limits).stdin(input).output()
        };
        let output = run().map_err(|error| {
            let program = self.program.display();
            Error::new(format!(
                "cannot run {program}: {error}. Install z3 (pip install z3-solver), or name another with --solver"
            ))
        })?;
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// Fails unless the solver can be run, and tells truth from falsehood.
    pub fn check(&self) -> Result<()> {
        match self.run("(check-sat)(assert false)(check-sat)", 1)?.split_whitespace().eq(["sat", "unsat"]) {
            true => Ok(()),
            false => Err(Error::new(format!("{} does not answer as z3 does", self.program.display()))),
        }
    }

    /// The query ends by asking for the value of each variable. `effort` multiplies the limit.
    pub(super) fn ask(&self, query: &str, variables: usize, effort: u32) -> Result<Answer> {
        let reply = self.run(query, effort)?;
        let number = |word: &str| match word.split_at_checked(2) {
            Some(("#x", digits)) => u128::from_str_radix(digits, 16).ok(),
            Some(("#b", digits)) => u128::from_str_radix(digits, 2).ok(),
            _ => word.parse().ok(),
        };
        let mut lines = reply.lines().map(str::trim);
        match lines.next() {
            Some("unsat") => Ok(Answer::Unsatisfiable),
            Some("sat") => {
                let values: Vec<u128> = lines.map_while(number).collect();
                Ok(if values.len() >= variables { Answer::Satisfiable(values) } else { Answer::Unknown })
            }
            Some(complaint)
                if complaint.starts_with("(error")
                    && !complaint.contains("limit")
                    && !complaint.contains("canceled") =>
            {
                Err(Error::new(format!("the solver rejects a query: {complaint}")))
            }
            _ => Ok(Answer::Unknown),
        }
    }
}
