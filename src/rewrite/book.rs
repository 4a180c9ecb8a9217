//! The rules in use: the built-in ones, as a user has added to them or cut them down.

use crate::error::{Error, Loc, Result};
use crate::spec::{Rule, Shared, TableFile, Text, Trie, build_trie, load_rules, unknown};
use crate::tables::{FEATURES, OPS, RULE_SETS, RULES, SOURCE_RULES, TRIE};

/// The set of a rule that a user has added. Every rewrite pass uses it.
pub(super) const ADDED: u8 = 63;

#[derive(Clone)]
pub struct RuleBook {
    /// Of two rules that replace an op, the earlier one wins.
    pub rules: Shared<[Rule]>,
    pub(super) trie: Trie,
    /// The indices of the rules that match before `legalize`.
    pub(super) on_source: Vec<usize>,
    /// The files of the rules that are not built in, by rule name.
    files: Vec<(Text, Text)>,
}

impl Default for RuleBook {
    fn default() -> Self {
        RuleBook {
            rules: Shared::BuiltIn(RULES),
            trie: TRIE.clone(),
            on_source: SOURCE_RULES.to_vec(),
            files: Vec::new(),
        }
    }
}

impl RuleBook {
    pub fn empty() -> Self {
        RuleBook::default().with_rules(Vec::new())
    }

    /// The same rules, for the interpreter.
    #[cfg(test)]
    pub fn interpreted() -> Self {
        RuleBook::default().with_rules(RULES.to_vec())
    }

    /// Whether its rules are those that the build has compiled.
    #[inline]
    pub(super) fn is_built_in(&self) -> bool {
        matches!(self.rules, Shared::BuiltIn(_))
    }

    fn with_rules(self, rules: Vec<Rule>) -> Self {
        let on_source = (0..rules.len()).filter(|&index| rules[index].on_source.is_some()).collect();
        RuleBook { trie: build_trie(&rules, &OPS), on_source, rules: Shared::Loaded(rules.into()), files: self.files }
    }

    /// A rule with a known name takes that rule's place. The others come first.
    pub fn add(mut self, file: TableFile) -> Result<Self> {
        let (mut loaded, mut rules) = (load_rules(file, ADDED, &OPS, FEATURES)?, Vec::new());
        let path = Text::from(file.path);
        self.files.splice(0..0, loaded.iter().map(|rule| (rule.name.clone(), path.clone())));
        for instances in self.rules.chunk_by(|a, b| a.name == b.name) {
            let old = &instances[0];
            let new: Vec<Rule> =
                loaded.extract_if(.., |new| new.name == old.name).map(|new| Rule { set: old.set, ..new }).collect();
            rules.extend_from_slice(if new.is_empty() { instances } else { &new });
        }
        if loaded.len() + rules.len() > u16::MAX.into() {
            return Loc::of_file(&path)
                .fail(format!("there can be at most {} rules, counting each instance", u16::MAX));
        }
        Ok(self.with_rules([loaded, rules].concat()))
    }

    /// The rules that came from a user's files.
    pub fn added(&self) -> impl Iterator<Item = &Rule> {
        self.rules.iter().filter(|rule| self.files.iter().any(|(name, _)| *name == rule.name))
    }

    pub fn check_name(&self, name: &str) -> Result<()> {
        match self.rules.iter().any(|rule| *rule.name == *name) {
            true => Ok(()),
            false => Err(Error::new(unknown("rule", name, self.rules.iter().map(|rule| &*rule.name)))),
        }
    }

    pub fn without(self, name: &str) -> Result<Self> {
        self.check_name(name)?;
        let rules = self.rules.iter().filter(|rule| *rule.name != *name).cloned().collect();
        Ok(self.with_rules(rules))
    }

    /// Where a rule is written.
    pub fn loc(&self, rule: &Rule) -> Loc {
        let added = self.files.iter().find(|(name, _)| *name == rule.name).map(|(_, path)| path.to_string());
        let path = added.unwrap_or_else(|| format!("rewrites/{}.ron", RULE_SETS[rule.set as usize]));
        Loc { line: rule.line, column: 1, ..Loc::of_file(&path) }
    }
}
