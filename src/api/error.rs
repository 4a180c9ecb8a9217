//! What can go wrong, as the library's users see it.

use crate::error::{Cause, Loc};
use crate::spec::unknown;
use crate::tables::chip_names;
use std::fmt;

/// A message, and the place in a text that it is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// What is wrong, in one sentence.
    pub message: String,
    /// The input's name, as [`Input::File`](super::Input::File) gives it, or that of a header or a source which it names.
    pub file: Option<String>,
    /// Counted from 1. There is none for a binary, or for the text as a whole.
    pub line: Option<u32>,
    /// Counted from 1, in bytes.
    pub column: Option<u32>,
}

impl Diagnostic {
    pub(super) fn new(loc: Loc, message: &str) -> Diagnostic {
        let line = (loc.line > 0).then_some(loc.line);
        let file = Some(loc.file.path()).filter(|path| !path.is_empty());
        Diagnostic { message: message.to_owned(), file, line, column: line.map(|_| loc.column.max(1)) }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.line.zip(self.column).map_or(Ok(()), |(line, column)| write!(f, "{line}:{column}: "))?;
        f.write_str(&self.message)
    }
}

/// Why a call has failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// No chip has this name.
    UnknownChip(String),
    /// The rule file is wrong.
    Rules(Diagnostic),
    /// The module is wrong, or needs what the chip or amdopt lacks.
    Input(Diagnostic),
    /// The launch does not fit the kernel, or the simulator has stopped it, as for an access out of bounds.
    Launch(String),
    /// A fault in amdopt, not in its input.
    Fault(String),
}

impl Error {
    pub(super) fn of(error: &crate::error::Error, kind: fn(Diagnostic) -> Error) -> Error {
        match error.cause() {
            Cause::Fault => Error::Fault(error.message().to_owned()),
            _ => kind(Diagnostic::new(error.loc(), error.message())),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::UnknownChip(name) => f.write_str(&unknown("chip", name, chip_names())),
            Error::Rules(diagnostic) | Error::Input(diagnostic) => diagnostic.fmt(f),
            Error::Launch(reason) => f.write_str(reason),
            Error::Fault(reason) => write!(f, "a fault in amdopt, not in its input: {reason}"),
        }
    }
}

impl std::error::Error for Error {}
