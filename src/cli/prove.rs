//! `amdopt prove`.

use super::arguments::ProveOptions;
use super::{message, output};
use crate::error::{Result, Warning};
use crate::pipeline::add_rule_files;
use crate::prove::{Cache, Prover, Solver, Verdict, mutants};
use crate::rewrite::RuleBook;
use crate::spec::Rule;
use rayon::prelude::*;
use std::process::ExitCode;

/// No rule is false, but some could not be decided.
const UNDECIDED: u8 = 2;

pub fn usual_cache() -> Cache {
    Cache(super::user_cache().map(|folder| folder.join("proofs")))
}

fn sentence(rule: &Rule, verdict: Verdict, detail: &str) -> String {
    let instance = if rule.instance.is_empty() { String::new() } else { format!(" [{}]", rule.instance) };
    let separator = match detail {
        "" => "",
        _ if detail.starts_with("at ") || detail.starts_with("over ") => " ",
        _ => ": ",
    };
    let article = if verdict == Verdict::Rename { "a " } else { "" };
    format!("'{}'{instance} is {article}{}{separator}{detail}", rule.name, verdict.name())
}

/// For the added rules that an earlier `amdopt prove` has refuted.
pub fn warn_of_false_rules(book: &RuleBook) {
    let cache = usual_cache();
    for rule in book.added() {
        if let Some(detail) = cache.refutation(rule) {
            output::note(&message::warning(&Warning {
                loc: book.loc(rule),
                message: sentence(rule, Verdict::False, &detail),
            }));
        }
    }
}

pub fn prove(options: ProveOptions) -> Result<ExitCode> {
    let mut books = Vec::from_iter(options.files.is_empty().then(RuleBook::default));
    for path in &options.files {
        books.push(add_rule_files(RuleBook::empty(), std::slice::from_ref(path))?);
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

    let cache = Cache(options.cache.or_else(|| usual_cache().0).filter(|_| !options.no_cache));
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
        report += &format!("{}: {}\n", book.loc(rule), sentence(rule, *verdict, detail));
    }
    let count = |wanted: Verdict| findings.iter().filter(|(verdict, _)| *verdict == wanted).count();
    let counts =
        Vec::from_iter(Verdict::NAMES[1..].iter().map(|&(verdict, name)| format!("{} {name}", count(verdict))));
    report += &format!("{}; {} renames\n", counts.join(", "), count(Verdict::Rename));
    output::write(None, report.as_bytes())?;
    Ok(ExitCode::from(match findings.iter().map(|(verdict, _)| *verdict).max().filter(|_| options.mutants.is_none()) {
        Some(Verdict::False) => 1,
        Some(Verdict::Unknown) => UNDECIDED,
        Some(Verdict::Tested | Verdict::Approximate) if !options.files.is_empty() && !options.accept_tested => {
            output::note(
                "samples are no proof: try 'lemmas', 'cases', a 'proof', --timeout or --exhaustive, or pass --accept-tested",
            );
            UNDECIDED
        }
        _ => 0,
    }))
}
