//! The lists of chips, passes and dialects.

use crate::spec::{Action, Dialect, Pass};
use crate::tables::{CHIPS, FEATURES};

pub fn dialects() -> String {
    format!("Available Dialects: {}\n", Dialect::ALL.map(Dialect::name).join(","))
}

pub fn chips() -> String {
    let rows = CHIPS.iter().map(|chip| {
        let features = FEATURES.iter().enumerate().filter(|(bit, _)| chip.has(1 << bit)).map(|(_, name)| *name);
        let (generation, features) = (chip.generation.name(), Vec::from_iter(features).join(" "));
        format!("{:<9}{:<36}{generation:<11}{:<6}{features}\n", chip.name, chip.aliases.join(" "), chip.wave_size)
    });
    format!("{:<9}{:<36}{:<11}{:<6}features\n{}", "chip", "aliases", "generation", "wave", rows.collect::<String>())
}

pub fn passes(passes: &[Pass]) -> String {
    let row = |pass: &Pass| {
        let options: String = pass.options.iter().map(|(name, default)| format!("{{{name}={default}}}")).collect();
        let steps = match pass.action {
            Action::Sequence(steps) | Action::Retry(steps) | Action::Best(steps) => {
                format!(": {}", Vec::from_iter(steps.iter().map(|step| step.pass)).join(", "))
            }
            _ => String::new(),
        };
        format!("{:<26}{}{steps}\n", format!("{}{options}", pass.name), pass.summary)
    };
    passes.iter().map(row).collect()
}
