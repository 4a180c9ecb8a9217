//! Finds rules that we lack: it harvests short expressions, searches for cheaper ones, and proves them.

mod harvest;
mod search;
mod tree;

pub use harvest::Harvest;
pub use tree::Tree;

use crate::error::Result;
use crate::prove::{Prover, Verdict};
use crate::rewrite::RuleBook;
use crate::spec::{Chip, TableFile};

/// Candidates that pass all samples and still fail are mostly alike.
const MAX_PROOFS: usize = 3;

/// A row of a rule file, without its name.
pub struct Suggestion {
    from: String,
    to: String,
}

impl Suggestion {
    /// The cheapest replacement that can be proved.
    pub fn find(tree: &Tree, chip: &Chip, prover: &Prover) -> Result<Option<Suggestion>> {
        for candidate in search::cheaper(tree, chip).into_iter().take(MAX_PROOFS) {
            let suggestion = Suggestion { from: tree.to_string(), to: candidate.to_string() };
            if prover.prove(&suggestion.added_to(RuleBook::empty())?.rules[0])?.0 <= Verdict::Exhausted {
                return Ok(Some(suggestion));
            }
        }
        Ok(None)
    }

    pub fn row(&self, name: &str) -> String {
        format!("(name: {name:?}, from: {:?}, to: {:?})", self.from, self.to)
    }

    /// An earlier suggestion stays, since this one's name is its pattern.
    pub fn added_to(&self, book: RuleBook) -> Result<RuleBook> {
        book.add(TableFile { path: "<suggestion>", text: &format!("(version: 1, rules: [{}])", self.row(&self.from)) })
    }
}
