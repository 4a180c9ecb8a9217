//! The command line.

mod arguments;
mod compile;
mod output;
mod run;
mod timing;

use crate::error::{Error, Loc, Result};
use crate::import::read_bytes;
use crate::isa::{Program, disassemble};
use crate::object::Object;
use arguments::{Arguments, Command};
use std::path::Path;
use std::process::ExitCode;

/// Runs the `amdopt` command.
pub fn main() -> ExitCode {
    let outcome = match Arguments::from_environment() {
        Err(message) => {
            let _ = message.print();
            return ExitCode::from(u8::from(message.use_stderr()));
        }
        Ok(Arguments { command: None, compile }) => compile::compile(compile),
        Ok(Arguments { command: Some(command), .. }) => match command {
            Command::Run(options) => run::run(options),
            Command::Dis { input, output, reencode } => dis(&input, output.as_deref(), reencode),
        },
    };
    outcome.unwrap_or_else(|error| {
        report(&error, None);
        ExitCode::FAILURE
    })
}

/// Prints an error with its line, from `text` if it is in standard input and otherwise from its file.
fn report(error: &Error, text: Option<&str>) {
    let file = || std::fs::read(error.loc().file.path()).map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned());
    output::note(&error.render(&file().unwrap_or_else(|_| text.unwrap_or_default().to_owned())));
}

fn read_object(path: &Path) -> Result<(Loc, Object)> {
    let (name, bytes) = read_bytes(path)?;
    let loc = Loc::of_file(&name);
    Ok((loc, Object::read(&bytes).map_err(|reason| loc.error(reason))?))
}

fn dis(input: &Path, output: Option<&Path>, reencode: bool) -> Result<ExitCode> {
    let (loc, object) = read_object(input)?;
    let text = disassemble(&object).map_err(|reason| loc.error(reason))?;
    for kernel in object.kernels.iter().filter(|_| reencode) {
        let original = &object.text[kernel.code.clone()];
        let mut again = Program::decode(original, object.chip).map_err(|reason| loc.error(reason))?.encode(object.chip);
        again.resize(again.len().max(original.len()), 0);
        if let Some(offset) = again.iter().zip(original).position(|(a, b)| a != b) {
            return loc.fail(format!("'{}' encodes back differently at byte {offset}", kernel.name));
        }
    }
    output::write(output, text.as_bytes()).map(|()| ExitCode::SUCCESS)
}
