//! Where in the source each instruction comes from.

use crate::error::Loc;
use std::fmt;
use std::ops::Range;

/// A place in a source file. Unlike a [`Loc`], it outlasts its compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLine<'t> {
    pub path: &'t str,
    pub line: u32,
    /// 0 if it is not known.
    pub column: u32,
}

impl fmt::Display for SourceLine<'_> {
    /// It stays on one line, since it may end up in a comment.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.path.replace(char::is_control, "?"), self.line)?;
        if self.column == 0 { Ok(()) } else { write!(f, ":{}", self.column) }
    }
}

/// The index of a file, a line and a column.
type Position = [u32; 3];

#[derive(Clone, Debug, Default)]
pub struct LineTable {
    files: Vec<String>,
    /// By offset in the text. Each holds until the next.
    rows: Vec<(usize, Option<Position>)>,
}

impl LineTable {
    pub const EMPTY: &LineTable = &LineTable { files: Vec::new(), rows: Vec::new() };

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn files(&self) -> &[String] {
        &self.files
    }

    /// Says where the code from `offset` on comes from, in place of what has been said of it.
    pub fn push(&mut self, offset: usize, source: Option<SourceLine>) {
        let source = source.filter(|own| own.line != 0 && !own.path.is_empty() && !own.path.contains('\0'));
        let position = source.map(|SourceLine { path, line, column }| {
            let file = self.files.iter().position(|other| other == path).unwrap_or_else(|| {
                self.files.push(path.to_owned());
                self.files.len() - 1
            });
            [file as u32, line, column]
        });
        self.rows.truncate(self.rows.partition_point(|row| row.0 < offset));
        if self.rows.last().and_then(|row| row.1) != position {
            self.rows.push((offset, position));
        }
    }

    /// For a kernel at `start`, with its instructions by their offsets in it. One with no line, such as a wait, goes with
    /// the one before.
    pub fn add_kernel(&mut self, start: usize, kernel: Loc, instructions: impl IntoIterator<Item = (usize, Loc)>) {
        self.push(start, None);
        let mut last = Loc::default();
        for (offset, loc) in [(0, kernel)].into_iter().chain(instructions).filter(|(_, loc)| loc.line != 0) {
            if std::mem::replace(&mut last, loc) != loc {
                let source = SourceLine { path: &loc.file.path(), line: loc.line, column: loc.column };
                self.push(start + offset, Some(source));
            }
        }
    }

    /// For a piece of another text that has moved to `start`.
    pub fn adopt(&mut self, other: &LineTable, piece: Range<usize>, start: usize) {
        self.push(start, other.at(piece.start));
        let [first, end] = [piece.start, piece.end].map(|bound| other.rows.partition_point(|row| row.0 < bound));
        for &(offset, position) in &other.rows[first..end] {
            self.push(start + offset - piece.start, other.resolve(position));
        }
    }

    fn resolve(&self, position: Option<Position>) -> Option<SourceLine<'_>> {
        position.map(|[file, line, column]| SourceLine { path: &self.files[file as usize], line, column })
    }

    /// Each offset where the source changes.
    pub fn rows(&self) -> impl Iterator<Item = (usize, Option<SourceLine<'_>>)> {
        self.rows.iter().map(|&(offset, position)| (offset, self.resolve(position)))
    }

    pub fn at(&self, offset: usize) -> Option<SourceLine<'_>> {
        self.resolve(self.rows[..self.rows.partition_point(|row| row.0 <= offset)].last()?.1)
    }

    /// What a message says after it has named the instruction at `offset`.
    pub fn note(&self, offset: usize) -> String {
        self.at(offset).map_or(String::new(), |source| format!(", from {source}"))
    }
}
