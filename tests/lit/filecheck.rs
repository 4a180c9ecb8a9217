//! LLVM's FileCheck: `CHECK`, `-NEXT`, `-SAME`, `-NOT`, `-DAG` and `-LABEL`, with `{{regex}}`, `[[NAME:regex]]`,
//! `[[NAME]]`, `[[@LINE+n]]` and `--check-prefixes`.

use regex::Regex;
use std::collections::HashMap;
use std::ops::Range;

struct Directive {
    line: usize,
    kind: String,
    pattern: String,
}

pub fn prefixes(arguments: &[String]) -> Vec<String> {
    let given = arguments
        .iter()
        .filter_map(|word| word.strip_prefix("--check-prefix=").or(word.strip_prefix("--check-prefixes=")));
    let prefixes: Vec<String> = given.flat_map(|list| list.split(',')).map(str::to_owned).collect();
    if prefixes.is_empty() { vec!["CHECK".to_owned()] } else { prefixes }
}

pub fn run(arguments: &[String], input: &str) -> Result<(), String> {
    let text = std::fs::read_to_string(&arguments[0]).map_err(|error| error.to_string())?;
    check(&text, &Vec::from_iter(prefixes(arguments).iter().map(String::as_str)), input)
        .map_err(|reason| format!("{reason}\n--- input:\n{input}"))
}

fn collapse_blanks(text: &str) -> String {
    Regex::new("[ \t]+").unwrap().replace_all(text, " ").into_owned()
}

fn directives(text: &str, prefixes: &[&str]) -> Result<Vec<Directive>, String> {
    let syntax = Regex::new(&format!(r"(?:^|[^\w-])({})(-[A-Z]+)?:(.*)", prefixes.join("|"))).unwrap();
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.contains("RUN:"));
    let found: Vec<_> = lines.filter_map(|(text, line)| Some((syntax.captures(text)?, line))).collect();
    if let Some(unused) = prefixes.iter().find(|&&prefix| found.iter().all(|(parts, _)| &parts[1] != prefix)) {
        return Err(format!("no directive has the prefix {unused}"));
    }
    let directive = |(parts, line): (regex::Captures, usize)| match (
        parts.get(2).map_or("", |kind| kind.as_str()),
        parts[3].trim(),
    ) {
        (kind @ ("" | "-NEXT" | "-SAME" | "-NOT" | "-DAG" | "-LABEL"), pattern) if !pattern.is_empty() => {
            Ok(Directive { line, kind: kind.to_owned(), pattern: collapse_blanks(pattern) })
        }
        _ => Err(format!("line {line}: an unknown or empty directive")),
    };
    found.into_iter().map(directive).collect()
}

struct Matcher<'i> {
    input: &'i str,
    variables: HashMap<String, String>,
}

impl Matcher<'_> {
    fn regex(&self, directive: &Directive) -> Result<Regex, String> {
        let special =
            Regex::new(r"\{\{(.+?\}*)\}\}|\[\[(\w+):(.+?\]?)\]\]|\[\[(\w+)\]\]|\[\[@LINE([+-]\d+)?\]\]").unwrap();
        let (mut source, mut done) = ("(?m)".to_owned(), 0);
        for parts in special.captures_iter(&directive.pattern) {
            source += &regex::escape(&directive.pattern[done..parts.get_match().start()]);
            done = parts.get_match().end();
            source += &match [1, 2, 3, 4, 5].map(|index| parts.get(index).map(|part| part.as_str())) {
                [Some(regex), ..] => format!("(?:{regex})"),
                [_, Some(name), Some(regex), ..] => format!("(?P<{name}>{regex})"),
                [.., Some(name), _] => regex::escape(
                    self.variables.get(name).ok_or(format!("line {}: {name} is undefined", directive.line))?,
                ),
                [.., offset] => {
                    (directive.line as isize + offset.map_or(0, |offset| offset.parse().unwrap())).to_string()
                }
            };
        }
        Regex::new(&(source + &regex::escape(&directive.pattern[done..]))).map_err(|error| error.to_string())
    }

    /// The first match in a range that overlaps none of `taken`. It defines its variables.
    fn find(
        &mut self,
        directive: &Directive,
        within: Range<usize>,
        taken: &[Range<usize>],
    ) -> Result<Option<Range<usize>>, String> {
        let (regex, mut from) = (self.regex(directive)?, within.start);
        while let Some(found) = regex.captures_at(&self.input[..within.end], from) {
            let range = found.get_match().range();
            if let Some(other) = taken.iter().find(|other| other.start < range.end && range.start < other.end) {
                from = other.end;
                continue;
            }
            self.variables
                .extend(regex.capture_names().flatten().map(|name| (name.to_owned(), found[name].to_owned())));
            return Ok(Some(range));
        }
        Ok(None)
    }

    fn require(
        &mut self,
        directive: &Directive,
        within: Range<usize>,
        taken: &[Range<usize>],
    ) -> Result<Range<usize>, String> {
        self.find(directive, within, taken)?
            .ok_or(format!("line {}: '{}' is not found", directive.line, directive.pattern))
    }

    fn forbid(&mut self, directives: &[Directive], within: Range<usize>) -> Result<(), String> {
        directives.iter().try_for_each(|directive| match self.find(directive, within.clone(), &[])? {
            Some(_) => Err(format!("line {}: '{}' is found, and must not be", directive.line, directive.pattern)),
            None => Ok(()),
        })
    }

    /// The directives between two labels.
    fn block(&mut self, directives: &[Directive], Range { start: mut at, end }: Range<usize>) -> Result<(), String> {
        let mut forbidden: &[Directive] = &[];
        for group in directives.chunk_by(|a, b| a.kind == b.kind && matches!(a.kind.as_str(), "-DAG" | "-NOT")) {
            if group[0].kind == "-NOT" {
                forbidden = group;
                continue;
            }
            let mut taken = Vec::new();
            for directive in group {
                taken.push(self.require(directive, at..end, &taken)?);
            }
            let first = taken.iter().map(|range| range.start).min().unwrap();
            match (group[0].kind.as_str(), self.input[at..first].matches('\n').count()) {
                ("-NEXT", 0 | 2..) | ("-SAME", 1..) => {
                    return Err(format!("line {}: '{}' is on another line", group[0].line, group[0].pattern));
                }
                _ => self.forbid(std::mem::take(&mut forbidden), at..first)?,
            }
            at = taken.iter().map(|range| range.end).max().unwrap();
        }
        self.forbid(forbidden, at..end)
    }
}

fn check(text: &str, prefixes: &[&str], input: &str) -> Result<(), String> {
    let (directives, input) = (directives(text, prefixes)?, collapse_blanks(input));
    if input.is_empty() {
        return Err("the input is empty".to_owned());
    }
    let (mut matcher, mut start) = (Matcher { input: &input, variables: HashMap::new() }, 0);
    for block in directives.split_inclusive(|directive| directive.kind == "-LABEL") {
        let label = block.last().filter(|directive| directive.kind == "-LABEL");
        let end = label
            .map_or(Ok(input.len()), |label| matcher.require(label, start..input.len(), &[]).map(|range| range.end))?;
        matcher.block(block, start..end)?;
        start = end;
    }
    Ok(())
}

pub fn test_itself() -> Result<(), String> {
    let cases = [
        ("C: a\nC: c", true),
        ("C: c\nC: a", false),
        ("C: a\nC-SAME: 1\nC-NEXT: b", true),
        ("C: a\nC-NEXT: c", false),
        ("C: a\nC-SAME: b", false),
        ("C: a\nC-NOT: b\nC: c", false),
        ("C: b\nC-NOT: a", true),
        ("C-DAG: c\nC-DAG: a", true),
        ("C-DAG: b\nC-DAG: b", false),
        ("C-DAG: c\nC-DAG: a\nC: b", false),
        ("C: a [[N:[0-9]]]\nC: c [[N]]", true),
        ("C: a [[N:[0-9]]]\nC: b [[N]]", false),
        ("C-LABEL: a\nC: c\nC-LABEL: b", false),
        ("C: {{^}}b    {{[0-9]+$}}", true),
        ("\nC: b [[@LINE]]", true),
        ("D: a", false),
    ];
    match cases.iter().find(|(text, passes)| check(text, &["C"], "a 1\nb\t2\nc 1\n").is_ok() != *passes) {
        Some((text, _)) => Err(format!("the wrong verdict on {text:?}")),
        None => Ok(()),
    }
}
