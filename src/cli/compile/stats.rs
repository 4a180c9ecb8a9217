//! `--stats`: each kernel's facts, as text or JSON.

use crate::object::Facts;
use crate::spec::Chip;
use crate::syntax::symbol;
use serde::Serialize;

pub fn lines(kernels: &[(String, Facts)]) -> Vec<String> {
    let line = |(name, facts): &(String, Facts)| {
        let figures = [
            (if facts.scalar_registers.is_some() { "vgprs" } else { "gprs" }, Some(facts.registers)),
            ("sgprs", facts.scalar_registers),
            ("groups", facts.groups),
            ("instructions", Some(facts.instructions)),
            ("code bytes", Some(facts.code_bytes)),
            ("occupancy", Some(facts.occupancy)),
            ("scratch bytes", Some(facts.scratch_bytes)),
            ("local bytes", Some(facts.local_bytes)),
            ("largest group", facts.largest_group),
        ];
        let figures = figures.into_iter().filter_map(|(what, figure)| Some(format!("{what} {}", figure?)));
        format!("{}: {}", symbol(name), Vec::from_iter(figures).join(", "))
    };
    kernels.iter().map(line).collect()
}

#[derive(Serialize)]
struct Kernel<'k> {
    name: &'k str,
    #[serde(flatten)]
    facts: &'k Facts,
}

/// One line, so that a batch prints a line for each file.
pub fn json(chip: &Chip, kernels: &[(String, Facts)]) -> String {
    let kernels = Vec::from_iter(kernels.iter().map(|(name, facts)| Kernel { name, facts }));
    serde_json::json!({ "version": 1, "chip": chip.name, "kernels": kernels }).to_string()
}
