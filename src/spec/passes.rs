//! The pass files in `passes/`, and the syntax of pipelines.

use super::{Dialect, List, RowError, TableError, TableFile, intern, unknown};
use serde::Deserialize;
use std::collections::BTreeMap;

/// One use of a pass in a pipeline, with the options that it sets.
#[derive(Clone, Copy, Debug)]
pub struct Invocation {
    pub pass: &'static str,
    pub options: List<(&'static str, u32)>,
}

#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// Written in Rust, and found by the pass's name.
    Native,
    /// Runs rule sets in one e-graph, and extracts ops of the dialects to keep.
    Rewrite {
        sets: u64,
        keep: List<Dialect>,
    },
    Sequence(List<Invocation>),
    /// Runs the passes again, on the same input and with more spilling, for as long as registers run out.
    Retry(List<Invocation>),
    /// Tries each of the passes on the same input, and runs the one whose result is cheapest.
    Best(List<Invocation>),
}

#[derive(Clone, Copy, Debug)]
pub struct Pass {
    pub name: &'static str,
    pub summary: &'static str,
    pub action: Action,
    /// Each option with its default.
    pub options: List<(&'static str, u32)>,
    /// Sequences skip the pass below this `-O` level.
    pub level: u8,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PassFile {
    #[serde(rename = "version")]
    _version: u32,
    passes: Vec<Row>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    pass: String,
    summary: String,
    run: Run,
    #[serde(default)]
    options: BTreeMap<String, u32>,
    #[serde(default)]
    level: u8,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
enum Run {
    Native,
    Rewrite { rules: Vec<String>, keep: Vec<Dialect>, fuel: u32 },
    Sequence(String),
    Retry(String),
    Best(String),
}

/// How deep `Explore` rules apply to each other's results, unless the option `depth` says otherwise.
const EXPLORE_DEPTH: u32 = 2;

/// Appends the passes of one file. A sequence may name any pass before it, so none can recurse.
pub fn load_passes(file: TableFile, rule_sets: &[&str], passes: &mut Vec<Pass>) -> Result<(), TableError> {
    let parsed: PassFile = file.parse()?;
    let mut offset = 0;
    for row in &parsed.passes {
        offset = file.find_row(offset + 1, "pass", &row.pass);
        passes.push(load_row(row, rule_sets, passes).map_err(|error| file.locate(offset, error))?);
    }
    Ok(())
}

fn load_row(row: &Row, rule_sets: &[&str], passes: &[Pass]) -> Result<Pass, RowError> {
    if passes.iter().any(|pass| pass.name == row.pass) {
        return Err(RowError::new(&row.pass, format!("pass '{}' is defined twice", row.pass)));
    }
    let mut options: Vec<_> = row.options.iter().map(|(name, &value)| (intern(name), value)).collect();
    let action = match &row.run {
        Run::Native => Action::Native,
        Run::Sequence(text) => Action::Sequence(parse_pipeline(text, passes)?),
        Run::Retry(text) => Action::Retry(parse_pipeline(text, passes)?),
        Run::Best(text) => Action::Best(parse_pipeline(text, passes)?),
        Run::Rewrite { rules, keep, fuel } => {
            options.extend([("fuel", *fuel), ("depth", EXPLORE_DEPTH)]);
            let sets = rules.iter().try_fold(0, |all, name| Ok(all | sets_named(name, rule_sets)?))?;
            Action::Rewrite { sets, keep: keep.iter().copied().collect() }
        }
    };
    let options = options.into_iter().collect();
    Ok(Pass { name: intern(&row.pass), summary: intern(&row.summary), action, options, level: row.level })
}

/// A name is that of a rule file without `.ron`, or of a folder of them.
fn sets_named(name: &str, rule_sets: &[&str]) -> Result<u64, RowError> {
    let is_named = |set: &str| set.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
    match rule_sets.iter().enumerate().fold(0, |all, (index, set)| all | u64::from(is_named(set)) << index) {
        0 => Err(RowError::new(name, unknown("rule set", name, rule_sets.iter().copied()))),
        sets => Ok(sets),
    }
}

/// What MLIR would nest a pass under. Each of our passes knows for itself whether it takes a module or a function.
const ANCHORS: [&str; 5] = ["builtin.module", "any", "generic.kernel", "generic.func", "func.func"];

/// Parses `a,b{option=1 other=2}`, with or without anchors such as `builtin.module(...)`.
pub fn parse_pipeline(text: &str, passes: &[Pass]) -> Result<List<Invocation>, RowError> {
    let (mut invocations, mut braces, mut anchors) = (Vec::new(), 0, 0);
    let between_passes = |c: char| {
        braces += i32::from(c == '{') - i32::from(c == '}');
        matches!(c, ',' | '(' | ')') && braces == 0
    };
    for piece in text.split_inclusive(between_passes) {
        let item = piece.strip_suffix([',', '(', ')']).unwrap_or(piece).trim();
        anchors += i32::from(piece.ends_with('(')) - i32::from(piece.ends_with(')'));
        match piece.ends_with('(') {
            _ if anchors < 0 => return Err(RowError::new(item, "the pipeline has a ')' too many".to_owned())),
            true if !ANCHORS.contains(&item) => return Err(RowError::new(item, unknown("anchor", item, ANCHORS))),
            false if !item.is_empty() => invocations.push(parse_invocation(item, passes)?),
            _ => {}
        }
    }
    match anchors {
        0 => Ok(invocations.into_iter().collect()),
        _ => Err(RowError::new(text, "the pipeline lacks a ')'".to_owned())),
    }
}

fn parse_invocation(item: &str, passes: &[Pass]) -> Result<Invocation, RowError> {
    let (name, options) = item.split_once('{').map_or((item, "}"), |(name, options)| (name.trim_end(), options));
    let fail = |message: String| RowError::new(name, message);
    let pass = passes.iter().find(|pass| pass.name == name);
    let pass = pass.ok_or_else(|| fail(unknown("pass", name, passes.iter().map(|pass| pass.name))))?;
    let options = options.strip_suffix('}').ok_or_else(|| fail(format!("the options of '{name}' lack a '}}'")))?;
    let parse_option = |option: &str| {
        let (key, value) = option.split_once('=').unwrap_or((option, "1"));
        let mut known = pass.options.iter().map(|(name, _)| *name);
        let unknown_option = fail(format!("pass '{name}': {}", unknown("option", key, known.clone())));
        let key = known.find(|other| *other == key).ok_or(unknown_option)?;
        Ok((key, value.parse().map_err(|_| fail(format!("option '{key}' takes a whole number, not '{value}'")))?))
    };
    let options = options.split([' ', ',']).filter(|option| !option.is_empty()).map(parse_option);
    Ok(Invocation { pass: pass.name, options: options.collect::<Result<_, RowError>>()? })
}
