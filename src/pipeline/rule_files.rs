//! The rule files that users name.

use crate::error::Result;
use crate::import::Source;
use crate::rewrite::RuleBook;
use crate::spec::TableFile;
use std::path::PathBuf;

pub fn add_rule_files(rules: RuleBook, paths: &[PathBuf]) -> Result<RuleBook> {
    paths.iter().try_fold(rules, |rules, path| {
        let Source { path, text, .. } = Source::read(path)?;
        rules.add(TableFile { path: &path, text: &text })
    })
}
