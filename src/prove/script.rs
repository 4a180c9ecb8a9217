//! The text of a query. Its names are all our own, so no text of a rule reaches the solver.

use super::name::Name;
use hashbrown::HashMap;
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Script {
    declarations: BTreeSet<String>,
    by_text: HashMap<String, Name>,
    /// By term: its definition, and what is asserted wherever it is used.
    terms: Vec<(String, Vec<String>)>,
    assertions: Vec<String>,
}

impl Script {
    pub fn declare(&mut self, function: &str, operands: &str, sort: &str) {
        self.declarations.insert(format!("(declare-fun {function} ({operands}) {sort})\n"));
    }

    /// Equal texts get one name.
    pub fn define(&mut self, text: &str, sort: &str, bits: u8, constant: Option<u128>) -> Name {
        let name = Name { id: self.terms.len(), bits, constant };
        *self.by_text.entry(format!("{bits} {text}")).or_insert_with(|| {
            self.terms.push((format!("(define-fun {name} () {sort} {text})\n"), Vec::new()));
            name
        })
    }

    /// From here on, what would be `old` is `new`.
    pub fn rename(&mut self, old: Name, new: Name) {
        self.by_text.values_mut().filter(|name| **name == old).for_each(|name| *name = new);
    }

    pub fn assert(&mut self, condition: &str) {
        self.assertions.push(format!("(assert {condition})\n"));
    }

    /// Something that is true of a term for all inputs.
    pub fn state(&mut self, subject: Name, fact: &str) {
        let (facts, fact) = (&mut self.terms[subject.id].1, format!("(assert {fact})\n"));
        if !facts.contains(&fact) {
            facts.push(fact);
        }
    }

    /// Leaves out the terms that neither an assertion nor the `ending` needs: their facts would only distract.
    pub fn finish(&self, ending: &str) -> String {
        let mut is_needed = vec![false; self.terms.len()];
        let mut work = Vec::from_iter(self.assertions.iter().map(String::as_str).chain([ending]));
        while let Some(text) = work.pop() {
            for id in text.split([' ', '(', ')']).filter_map(|word| word.strip_prefix('t')?.parse::<usize>().ok()) {
                if !std::mem::replace(&mut is_needed[id], true) {
                    let (definition, facts) = &self.terms[id];
                    work.extend(facts.iter().chain([definition]).map(String::as_str));
                }
            }
        }
        let needed = || self.terms.iter().zip(&is_needed).filter(|(_, is_needed)| **is_needed).map(|(term, _)| term);
        let (definitions, facts) = (needed().map(|term| &term.0), needed().flat_map(|term| &term.1));
        let lines = self.declarations.iter().chain(definitions).chain(facts).chain(&self.assertions);
        lines.map(String::as_str).chain([ending]).collect()
    }
}
