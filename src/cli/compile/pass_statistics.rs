//! `--mlir-pass-statistics`: the ops that each pass adds and removes.

use crate::ir::{Line, Module};
use std::collections::BTreeMap;
use std::fmt::Write;

/// By the op's name.
type Counts = BTreeMap<&'static str, i64>;

#[derive(Default)]
pub struct PassStatistics {
    before: Counts,
    rows: String,
}

fn count(module: &Module) -> Counts {
    let mut counts = Counts::new();
    for f in &module.functions {
        f.for_each_op(|_, op| *counts.entry(op.name()).or_default() += 1);
        f.lines.iter().filter_map(Line::instruction).for_each(|own| *counts.entry(own.row().name).or_default() += 1);
    }
    counts
}

impl PassStatistics {
    pub fn before_pass(&mut self, module: &Module) {
        self.before = count(module);
    }

    pub fn after_pass(&mut self, pass: &str, module: &Module) {
        let mut changes = count(module);
        let (before, after) = (self.before.values().sum::<i64>(), changes.values().sum::<i64>());
        self.before.iter().for_each(|(name, count)| *changes.entry(name).or_default() -= count);
        let _ = write!(self.rows, "\n{pass}: {before} ops to {after}");
        for (name, change) in changes.into_iter().filter(|(_, change)| *change != 0) {
            let _ = write!(self.rows, "\n  (S) {change:>+5} {name}");
        }
    }

    pub fn table(&self) -> String {
        format!("... Pass statistics report ...{}", self.rows)
    }
}
