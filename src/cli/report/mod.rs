//! `--report`: one page that follows a module from its source to its assembly.
//!
//! The page is fixed text around one JSON value, and its script shows the value's strings as text alone.

mod difference;
mod loops;
mod schedule;

use crate::error::Loc;
use crate::import::Source;
use crate::ir::{Module, Stage, is_grouping};
use crate::object::Binary;
use crate::rewrite::Trace;
use crate::syntax::{PrintOptions, Printed, print_with_places};
use difference::Difference;
use schedule::Schedule;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

struct Listing {
    pass: &'static str,
    /// Nothing if the pass has left the text as it was.
    text: Option<String>,
    /// The number of each line that starts an op, and where that op comes from.
    origins: Vec<(usize, Loc)>,
    difference: Option<Difference>,
}

#[derive(Default)]
pub struct Report {
    listings: Vec<Listing>,
    chip: String,
    schedules: Vec<Schedule>,
    summary: Vec<String>,
    /// Each line, with the place in the source that it comes from.
    assembly: Vec<(String, Option<String>)>,
    loops: Vec<loops::Loop>,
}

impl Report {
    pub fn add_pass(&mut self, pass: &'static str, module: &Module) {
        // The page follows values, and a line of instructions has none.
        if module.functions.iter().any(|f| f.stage > Stage::Allocated) {
            return;
        }
        let Printed { text, starts } = print_with_places(module, PrintOptions::default());
        let (line_of, mut origins) = (line_numbers(&text), Vec::new());
        let functions = module.functions.iter().zip(&starts);
        self.schedules = functions.map(|(f, starts)| Schedule::of(f, &|op| starts[op].map(&line_of))).collect();
        let before = self.listings.iter().rev().find_map(|listing| listing.text.as_ref());
        if before == Some(&text) {
            return self.listings.push(Listing { pass, text: None, origins: Vec::new(), difference: None });
        }
        let difference = before.and_then(|before| Difference::between(before, &text));
        for (f, starts) in module.functions.iter().zip(&starts) {
            let ops = f.all_ops().into_iter().filter(|&op| !is_grouping(f.ops[op].code));
            origins.extend(ops.filter_map(|op| Some((line_of(starts[op]?), f.ops[op].loc))));
        }
        self.listings.push(Listing { pass, text: Some(text), origins, difference });
    }

    /// The assembly names each new place in the source in a comment, and indents the instructions that follow.
    pub fn add_code(&mut self, object: &Binary) -> Result<(), String> {
        let mut source = None;
        for line in object.disassemble(false)?.lines() {
            let is_instruction = line.starts_with([' ', '\t']) && !line.trim_start().starts_with(['.', '-']);
            match line.strip_prefix("\t.loc ").or(line.starts_with(';').then_some(line)) {
                Some(marker) => source = marker.split_once("; ").map(|(_, place)| place),
                None => self.assembly.push((line.to_owned(), source.filter(|_| is_instruction).map(str::to_owned))),
            }
        }
        self.loops = loops::loops(object)?;
        Ok(())
    }

    pub fn add_result(&mut self, module: &Module, summary: Vec<String>) {
        (self.chip, self.summary) = (module.cpu.unwrap_or_default().to_owned(), summary);
    }

    pub fn page(&self, source: &Source, trace: &Trace, times: &[(String, usize, Duration)]) -> String {
        // A place in a header, or in a library, is no line of the source.
        let file = Loc::of_file(&source.path).file;
        let origin = |loc: &Loc| (loc.line > 0 && loc.file == file).then(|| format!("{}:{}", loc.line, loc.column));
        let listing = |listing: &Listing| {
            let origins =
                BTreeMap::from_iter(listing.origins.iter().filter_map(|(line, loc)| Some((line, origin(loc)?))));
            json!({ "pass": listing.pass, "text": listing.text, "origins": origins, "difference": listing.difference })
        };
        let mut fired_at: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
        trace.history.iter().for_each(|(rule, loc)| fired_at.entry(rule).or_default().extend(origin(loc)));
        let rule = |(name, (matched, extracted)): (&String, &(u32, u32))| json!({ "name": name, "matched": matched, "extracted": extracted, "origins": fired_at.get(name.as_str()) });
        let time = |(name, depth, time): &(String, usize, Duration)| json!({ "name": name, "depth": depth, "ms": time.as_secs_f64() * 1e3 });
        let data = json!({
            "path": source.path,
            "chip": self.chip,
            "source": source.text,
            "summary": self.summary,
            "listings": Value::from_iter(self.listings.iter().map(listing)),
            "rules": Value::from_iter(trace.counts.iter().map(rule)),
            "schedules": self.schedules,
            "assembly": self.assembly,
            "loops": self.loops,
            "times": Value::from_iter(times.iter().map(time)),
        });
        format!(
            include_str!("page.html"),
            style = include_str!("page.css"),
            script = include_str!("page.js"),
            // Only `<` can end the element that holds the data.
            data = data.to_string().replace('<', "\\u003c"),
        )
    }
}

/// From the offset of a byte to the number of its line, counted from 0.
fn line_numbers(text: &str) -> impl Fn(usize) -> usize + use<> {
    let ends = Vec::from_iter(memchr::memchr_iter(b'\n', text.as_bytes()));
    move |offset| ends.partition_point(|&end| end < offset)
}
