//! Source locations, and the errors that point at them.

use std::cell::RefCell;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

/// The paths that one piece of work has met. They are freed with it, so a host can compile for ever.
#[derive(Clone, Default)]
pub struct FileNames(Arc<Mutex<Vec<String>>>);

thread_local! {
    static CURRENT: RefCell<FileNames> = RefCell::default();
}

impl FileNames {
    /// For a thread that takes a share of this one's work.
    pub fn current() -> FileNames {
        CURRENT.with_borrow(FileNames::clone)
    }

    /// A [`FileId`] means something only among the names that it was made with.
    pub fn enter<T>(self, work: impl FnOnce() -> T) -> T {
        let _outer = scopeguard::guard(CURRENT.replace(self), |outer| CURRENT.set(outer));
        work()
    }

    fn with<T>(work: impl FnOnce(&mut Vec<String>) -> T) -> T {
        CURRENT.with_borrow(|names| work(&mut names.0.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

/// A path among the current [`FileNames`], so that a location stays small.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FileId(u32);

impl FileId {
    pub fn new(path: &str) -> Self {
        FileNames::with(|paths| {
            let index = paths.iter().position(|other| other == path).unwrap_or_else(|| {
                paths.push(path.to_owned());
                paths.len() - 1
            });
            FileId(index as u32 + 1)
        })
    }

    pub fn path(self) -> String {
        FileNames::with(|paths| paths.get((self.0 as usize).wrapping_sub(1)).cloned().unwrap_or_default())
    }
}

/// Lines and columns count from 1; 0 means unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Loc {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
}

impl Loc {
    /// A whole file, with no place in it.
    pub fn of_file(path: &str) -> Self {
        Loc { file: FileId::new(path), line: 0, column: 0 }
    }

    pub fn of_path(path: &std::path::Path) -> Self {
        Loc::of_file(&path.display().to_string())
    }

    pub fn error(self, message: impl Into<String>) -> Error {
        Error(Box::new(Details { loc: self, message: message.into(), cause: Cause::Input, others: Vec::new() }))
    }

    pub fn fail<T>(self, message: impl Into<String>) -> Result<T> {
        Err(self.error(message))
    }
}

impl fmt::Display for Loc {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.file.0, self.line) {
            (0, _) => write!(f, "amdopt"),
            (_, 0) => write!(f, "{}", self.file.path()),
            _ => write!(f, "{}:{}:{}", self.file.path(), self.line, self.column.max(1)),
        }
    }
}

#[derive(Debug)]
struct Details {
    loc: Loc,
    message: String,
    cause: Cause,
    others: Vec<Error>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Input,
    /// More spilling can cure it.
    Registers,
    /// One of our own.
    Fault,
}

/// Why an input could not be compiled.
#[derive(Debug)]
pub struct Error(Box<Details>);

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error with no place.
    pub fn new(message: impl Into<String>) -> Self {
        Loc::default().error(message)
    }

    pub fn loc(&self) -> Loc {
        self.0.loc
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// With one more that the same input has.
    pub fn and(mut self, other: Error) -> Self {
        self.0.others.push(other);
        self
    }

    pub fn others(&self) -> &[Error] {
        &self.0.others
    }

    /// Its own line, without those of the others.
    pub fn headline(&self) -> String {
        let blame = if self.0.cause == Cause::Fault { "a fault in amdopt, not in its input: " } else { "" };
        format!("{}: error: {blame}{}", self.0.loc, self.0.message)
    }

    pub fn because(mut self, cause: Cause) -> Self {
        self.0.cause = cause;
        self
    }

    pub fn cause(&self) -> Cause {
        self.0.cause
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.headline())?;
        self.others().iter().try_for_each(|other| write!(f, "\n{other}"))
    }
}

impl std::error::Error for Error {}

impl From<crate::spec::TableError> for Error {
    fn from(error: crate::spec::TableError) -> Self {
        Loc { file: FileId::new(&error.path), line: error.line, column: error.column }.error(error.message)
    }
}

/// Something that compiles, and may still not run.
#[derive(Clone, Debug)]
pub struct Warning {
    pub loc: Loc,
    pub message: String,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: warning: {}", self.loc, self.message)
    }
}
