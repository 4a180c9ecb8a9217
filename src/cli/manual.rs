//! What the command says about itself: completions and man pages.

use super::{output, spelling};
use crate::error::{Error, Result};
use crate::spec::unknown;
use crate::tables::chip_names;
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
