//! Errors and warnings as a terminal shows them.

use crate::error::{Error, Loc, Warning};
use crate::import::{read_bytes, text_of};
use annotate_snippets::renderer::{DEFAULT_ERROR_STYLE, DEFAULT_WARNING_STYLE, Style};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use std::path::Path;

/// An error with its line and a caret. The line is from `stdin` if the error is in no file.
pub fn error(error: &Error, stdin: &str) -> String {
    let one = |error: &Error| {
        let headline = labelled(error.headline(), "error:", DEFAULT_ERROR_STYLE);
        excerpt(error.loc(), stdin).map_or_else(|| headline.clone(), |excerpt| format!("{headline}\n{excerpt}"))
    };
    Vec::from_iter([error].into_iter().chain(error.others()).map(one)).join("\n")
}

pub fn warning(warning: &Warning) -> String {
    labelled(warning.to_string(), "warning:", DEFAULT_WARNING_STYLE)
}

/// Follows the terminal, `NO_COLOR` and `CLICOLOR_FORCE`.
fn has_colour() -> bool {
    anstream::AutoStream::choice(&std::io::stderr()) != anstream::ColorChoice::Never
}

fn labelled(text: String, label: &str, style: Style) -> String {
    if has_colour() { text.replacen(label, &format!("{style}{label}{style:#}"), 1) } else { text }
}

fn excerpt(loc: Loc, stdin: &str) -> Option<String> {
    let (index, path) = ((loc.line as usize).checked_sub(1)?, loc.file.path());
    let file = Path::new(&path).is_file().then(|| read_bytes(Path::new(&path)).ok()).flatten();
    let file = file.map(|(_, bytes)| text_of(&bytes));
    let line = file.as_deref().unwrap_or(stdin).lines().nth(index)?;
    let at = line.floor_char_boundary(loc.column.saturating_sub(1) as usize);
    let snippet = Snippet::source(line).line_start(index + 1).annotation(AnnotationKind::Primary.span(at..at));
    let renderer = if has_colour() { Renderer::styled() } else { Renderer::plain() };
    Some(renderer.render(&[Group::with_level(Level::ERROR).element(snippet)]))
}
