//! What all table files share: the format version, and located errors.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::fmt;

/// The format version of dialect, rule and pass files.
pub const FORMAT_VERSION: u32 = 1;

/// The known name that `name` may be a slip for.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let distance = |other: &&str| strsim::damerau_levenshtein(&name.to_lowercase(), &other.to_lowercase());
    known.into_iter().min_by_key(distance).filter(|nearest| distance(nearest) <= name.len().div_ceil(3))
}

/// "unknown op 'ad'; did you mean 'add'?"
pub fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    match nearest(name, known) {
        Some(nearest) => format!("unknown {kind} '{name}'; did you mean '{nearest}'?"),
        None => format!("unknown {kind} '{name}'"),
    }
}

/// A fault in a table file.
#[derive(Debug)]
pub struct TableError {
    pub path: String,
    pub line: u32,
    pub column: u32,
    pub message: String,
}

impl fmt::Display for TableError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}: error: {}", self.path, self.line, self.column, self.message)
    }
}

/// A fault in one row, with the word to point at.
pub struct RowError {
    pub word: String,
    pub message: String,
}

impl RowError {
    pub fn new(word: &str, message: impl Into<String>) -> Self {
        RowError { word: word.to_owned(), message: message.into() }
    }
}

/// The text of a table file.
#[derive(Clone, Copy)]
pub struct TableFile<'a> {
    pub path: &'a str,
    pub text: &'a str,
}

impl TableFile<'_> {
    /// Checks the version first, so that a newer file is not blamed for its new fields.
    pub(super) fn parse<T: DeserializeOwned>(&self) -> Result<T, TableError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let Versioned { version } = self.deserialize()?;
        if version != FORMAT_VERSION {
            let message = format!("unknown format version {version}; this release reads version {FORMAT_VERSION}");
            return Err(self.error_at(self.text.find("version:").unwrap_or(0), message));
        }
        self.deserialize()
    }

    fn deserialize<T: DeserializeOwned>(&self) -> Result<T, TableError> {
        use ron::extensions::Extensions;
        let options = ron::Options::default().with_default_extension(Extensions::IMPLICIT_SOME);
        options.from_str(self.text).map_err(|error| TableError {
            path: self.path.to_owned(),
            line: error.span.start.line as u32,
            column: error.span.start.col as u32,
            message: error.code.to_string(),
        })
    }

    /// The offset of the row whose key field is `name`, at or after `from`.
    pub(super) fn find_row(&self, from: usize, key: &str, name: &str) -> usize {
        let follows_key =
            |at: &usize| self.text[..*at].trim_end().strip_suffix(':').is_some_and(|t| t.trim_end().ends_with(key));
        let quoted = format!("\"{name}\"");
        self.text[from..].match_indices(&quoted).map(|(at, _)| from + at).find(follows_key).unwrap_or(from)
    }

    fn find_word(&self, from: usize, word: &str) -> Option<usize> {
        let inside_word = |c: char| c.is_alphanumeric() || "_-.".contains(c);
        self.text[from..].match_indices(word).map(|(at, _)| from + at).find(|&at| {
            !self.text[..at].ends_with(inside_word) && !self.text[at + word.len()..].starts_with(inside_word)
        })
    }

    pub(super) fn line_of(&self, offset: usize) -> u32 {
        self.text[..offset].matches('\n').count() as u32 + 1
    }

    pub(super) fn locate(&self, row: usize, error: RowError) -> TableError {
        self.error_at(self.find_word(row, &error.word).unwrap_or(row), error.message)
    }

    fn error_at(&self, offset: usize, message: String) -> TableError {
        let column = self.text[..offset].chars().rev().take_while(|&c| c != '\n').count() as u32 + 1;
        TableError { path: self.path.to_owned(), line: self.line_of(offset), column, message }
    }
}
