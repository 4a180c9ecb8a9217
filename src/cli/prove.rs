//! `amdopt prove`.

use super::arguments::ProveOptions;
use super::output;
use crate::error::Result;
use crate::import::Source;
use crate::prove::{Cache, Prover, Solver, Verdict, mutants};
use crate::rewrite::RuleBook;
use crate::spec::{Rule, TableFile};
use rayon::prelude::*;
use std::process::ExitCode;

/// No rule is false, but some could not be decided.
const UNDECIDED: u8 = 2;

pub fn prove(options: ProveOptions) -> Result<ExitCode> {
    let mut books = Vec::from_iter(options.files.is_empty().then(RuleBook::default));
    for path in &options.files {
        let Source { path, text, .. } = Source::read(path)?;
        books.push(RuleBook::empty().add(TableFile { path: &path, text: &text })?);
    }
    for name in options.only.iter().filter(|name| books.iter().all(|book| book.check_name(name).is_err())) {
        books[0].check_name(name)?;
    }
    let mut rules: Vec<(&RuleBook, Rule)> = Vec::new();
    for book in &books {
        let picked: Vec<Rule> = book
            .rules
            .iter()
            .filter(|rule| options.only.is_empty() || options.only.iter().any(|name| *name == *rule.name))
            .cloned()
            .collect();
        let picked = match options.mutants {
            Some(count) => mutants(&picked, count, options.seed),
            None => picked,
        };
        rules.extend(picked.into_iter().map(|rule| (book, rule)));
    }

    let cache =
        Cache(options.cache.or_else(|| Some(super::user_cache()?.join("proofs"))).filter(|_| !options.no_cache));
    let prover = Prover {
        solver: Solver { program: options.solver, seconds: options.timeout },
        cache,
        is_exhaustive: options.exhaustive,
    };
    prover.solver.check()?;
    let findings: Vec<_> =
        rules.par_iter().with_max_len(1).map(|(_, rule)| prover.prove(rule)).collect::<Result<_>>()?;

    let mut report = String::new();
    for ((book, rule), (verdict, detail)) in rules.iter().zip(&findings) {
        let instance = if rule.instance.is_empty() { String::new() } else { format!(" [{}]", rule.instance) };
        let separator = if detail.is_empty() {
            ""
        } else if detail.starts_with("at ") {
            " "
        } else {
            ": "
        };
        let article = if *verdict == Verdict::Rename { "a " } else { "" };
        report += &format!(
            "{}: '{}'{instance} is {article}{}{separator}{detail}\n",
            book.loc(rule),
            rule.name,
            verdict.name()
        );
    }
    let count = |wanted: Verdict| findings.iter().filter(|(verdict, _)| *verdict == wanted).count();
    let counts =
        Vec::from_iter(Verdict::NAMES[1..].iter().map(|&(verdict, name)| format!("{} {name}", count(verdict))));
    report += &format!("{}; {} renames\n", counts.join(", "), count(Verdict::Rename));
    output::write(None, report.as_bytes())?;
    Ok(ExitCode::from(match findings.iter().map(|(verdict, _)| *verdict).max().filter(|_| options.mutants.is_none()) {
        Some(Verdict::False) => 1,
        Some(Verdict::Unknown) => UNDECIDED,
        _ => 0,
    }))
}
