//! What a pass has changed in the IR's text.

use regex_lite::Regex;
use serde::Serialize;
use similar::{Algorithm, DiffTag, capture_diff_slices};
use std::collections::BTreeMap;

/// Comparing takes time in the square of the lines that differ.
const MAX_LINES: usize = 20_000;

#[derive(Default, Serialize)]
pub struct Difference {
    added: Vec<usize>,
    /// By the new line that they stood before.
    removed: BTreeMap<usize, Vec<String>>,
}

impl Difference {
    /// Values and blocks are numbered afresh in each text, so their numbers do not count. Nothing if the texts are too long.
    pub fn between(old: &str, new: &str) -> Option<Difference> {
        (old.lines().count() + new.lines().count() <= MAX_LINES).then_some(())?;
        let numbers = Regex::new(r"(%|\^bb)\d+").expect("the pattern is right");
        let [before, after] =
            [old, new].map(|text| Vec::from_iter(text.lines().map(|line| numbers.replace_all(line.trim(), "$1"))));
        let (old, mut difference) = (Vec::from_iter(old.lines()), Difference::default());
        for change in capture_diff_slices(Algorithm::Myers, &before, &after) {
            let (tag, removed, added) = change.as_tag_tuple();
            if tag != DiffTag::Equal {
                difference
                    .removed
                    .entry(added.start)
                    .or_default()
                    .extend(old[removed].iter().map(|&line| line.to_owned()));
                difference.added.extend(added);
            }
        }
        Some(difference)
    }
}
