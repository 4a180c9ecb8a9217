//! What the command says about itself: completions, man pages, and the lists of chips, passes and dialects.

use super::{output, spelling};
use crate::error::{Error, Result};
use crate::spec::{Action, Dialect, Pass, unknown};
use crate::tables::{CHIPS, FEATURES, chip_names};
use std::process::ExitCode;

pub fn completions(shell: clap_complete::Shell) -> Result<ExitCode> {
    let mut script = Vec::new();
    let with_chips = |command: clap::Command| {
        command.mut_args(|flag| match flag.get_id() == "mcpu" {
            true => flag.value_parser(clap::builder::PossibleValuesParser::new(chip_names())),
            false => flag,
        })
    };
    let mut command = with_chips(spelling::command()).mut_subcommands(with_chips);
    clap_complete::generate(shell, &mut command, "amdopt", &mut script);
    output::print(script)
}

pub fn man(name: Option<&str>) -> Result<ExitCode> {
    let (mut command, mut page) = (spelling::command().disable_help_subcommand(true), Vec::new());
    command.build();
    if let Some(name) = name {
        let missing = || Error::new(unknown("command", name, command.get_subcommands().map(clap::Command::get_name)));
        command = command.find_subcommand(name).ok_or_else(missing)?.clone();
    }
    clap_mangen::Man::new(command).render(&mut page).map_err(|error| Error::new(error.to_string()))?;
    output::print(page)
}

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
