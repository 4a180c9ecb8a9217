//! `--verify-diagnostics`: holds errors and warnings against the comments that expect them, as MLIR does.

use crate::error::{Error, Loc, Result, Warning};
use crate::import::Source;
use regex_lite::{Captures, Regex, escape};

const COMMENT: &str =
    r"expected-(error|warning|note|remark)(-re)? *(?:@([+-]\d+|above|below|unknown))? *\{\{(.*)\}\}\s*$";

struct Expectation<'t> {
    /// That of the comment.
    loc: Loc,
    kind: &'t str,
    /// Where the message must point; 0 for no line.
    line: u32,
    text: &'t str,
    pattern: Regex,
}

/// Returns an error for each message that no comment expects, and for each comment that no message meets.
pub fn compare(source: &Source, error: Option<&Error>, warnings: &[Warning]) -> Vec<Error> {
    let mut expected = match expectations(source) {
        Ok(expected) => expected,
        Err(error) => return vec![error],
    };
    let warnings = warnings.iter().map(|warning| ("warning", warning.loc, warning.message.as_str()));
    let mut surprises = Vec::new();
    for (kind, loc, message) in warnings.chain(error.map(|error| ("error", error.loc(), error.message()))) {
        let meets =
            |wanted: &Expectation| wanted.kind == kind && wanted.line == loc.line && wanted.pattern.is_match(message);
        match expected.iter().position(meets) {
            Some(index) => drop(expected.remove(index)),
            None => surprises.push(loc.error(format!("unexpected {kind}: {message}"))),
        }
    }
    let unmet = |wanted: &Expectation| {
        wanted.loc.error(format!("expected {} \"{}\" was not produced", wanted.kind, wanted.text))
    };
    surprises.extend(expected.iter().map(unmet));
    surprises
}

fn expectations(source: &Source) -> Result<Vec<Expectation<'_>>> {
    let (comment, file) = (Regex::new(COMMENT).expect("it is a constant"), Loc::of_file(&source.path));
    let lines = Vec::from_iter(source.text.lines().map(|line| comment.captures(line)));
    let is_code = |index: &usize| lines[*index].is_none();
    let mut found = Vec::new();
    for (index, parts) in lines.iter().enumerate().filter_map(|(index, parts)| Some((index, parts.as_ref()?))) {
        let loc = Loc { line: index as u32 + 1, column: parts.get(0).map_or(0, |all| all.start() as u32) + 1, ..file };
        let target = match part(parts, 3) {
            "" => Some(index),
            "above" => (0..index).rfind(is_code),
            "below" => (index..lines.len()).find(is_code),
            offset => offset.parse().ok().and_then(|offset| index.checked_add_signed(offset)),
        };
        let text = part(parts, 4);
        let pattern = Regex::new(&if part(parts, 2).is_empty() { escape(text) } else { with_regexes(text) });
        let pattern = pattern.map_err(|error| loc.error(format!("this is no regular expression: {error}")))?;
        let line = target.map_or(0, |index| u32::try_from(index + 1).unwrap_or(u32::MAX));
        found.push(Expectation { loc, kind: part(parts, 1), line, text, pattern });
    }
    Ok(found)
}

fn part<'t>(parts: &Captures<'t>, number: usize) -> &'t str {
    parts.get(number).map_or("", |part| part.as_str())
}

/// Plain text, with regular expressions between `{{` and `}}`.
fn with_regexes(text: &str) -> String {
    let piece = |(index, piece): (usize, &str)| match piece.rsplit_once("}}").filter(|_| index > 0) {
        Some((regex, plain)) => format!("(?:{regex}){}", escape(plain)),
        None => escape(piece),
    };
    text.split("{{").enumerate().map(piece).collect()
}
