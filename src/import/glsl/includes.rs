//! Puts the text of each `#include` in its place, so that it is put in glslang's words too.
//!
//! A file that cannot be included becomes an `#error`, which counts only if the preprocessor gets to it. So does a file
//! that includes itself, which a guard then skips.

use super::{ESCAPE, pattern};
use crate::import::Source;
use regex_lite::{Captures, Regex};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// Files that each include the next twice would double with each one.
const MAX_INCLUDES: usize = 10_000;

static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"//[^\n]*|/\*(?s:.*?)\*/"));
static INCLUDE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^\s*#\s*include\s*["<]([^">]+)[">]\s*$"#));
static ONCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^[ \t]*#[ \t]*pragma[ \t]+once\b"));
static REQUEST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*#\s*extension\s+GL_(GOOGLE_include_directive|ARB_shading_language_include)\b"));

/// Each line keeps its number.
pub fn without_comments(text: &str) -> String {
    COMMENT
        .replace_all(text, |comment: &Captures| format!(" {}", "\n".repeat(comment[0].matches('\n').count())))
        .into_owned()
}

pub struct Includes<'i> {
    folders: &'i [PathBuf],
    /// `#line` calls each by its index.
    pub files: Vec<String>,
    open: Vec<PathBuf>,
    count: usize,
}

impl<'i> Includes<'i> {
    pub fn new(path: &str, folders: &'i [PathBuf]) -> Self {
        Includes { folders, files: vec![path.to_owned()], open: Vec::new(), count: 0 }
    }

    /// `text` is that of the file with this index, from the line `first` on.
    pub fn expand(&mut self, text: &str, file: usize, first: usize) -> String {
        let mut whole = format!("#line {first} \"{file}\"\n");
        for (line, number) in text.lines().zip(first..) {
            match line.contains("include").then(|| INCLUDE.captures(line)).flatten() {
                Some(found) => {
                    let included = self.include(&found[1], file);
                    whole += &format!("{included}\n#line {} \"{file}\"\n", number + 1);
                }
                None if line.contains("include") && REQUEST.is_match(line) => whole.push('\n'),
                // An include that is skipped takes its `#line` with it.
                None if self.count > 0
                    && ["#endif", "#else", "#elif"].iter().any(|word| line.trim_start().starts_with(word)) =>
                {
                    whole += &format!("{line}\n#line {} \"{file}\"\n", number + 1);
                }
                None => whole.extend([line, "\n"]),
            }
        }
        whole
    }

    fn include(&mut self, name: &str, from: usize) -> String {
        let beside = Path::new(&self.files[from]).with_file_name(name);
        let mut places = [beside].into_iter().chain(self.folders.iter().map(|folder| folder.join(name)));
        let Some((path, real)) = places.find_map(|path| Some((path.clone(), path.canonicalize().ok()?))) else {
            return format!("#error cannot find the include file \"{name}\"");
        };
        self.count += 1;
        let source = match Source::read(&path) {
            Ok(source) if self.count <= MAX_INCLUDES => source,
            Ok(_) => return format!("#error there are more than {MAX_INCLUDES} includes"),
            Err(_) => return format!("#error cannot read the include file \"{name}\""),
        };
        let text = without_comments(&source.text);
        let same = self.files.iter().position(|other| Path::new(other).canonicalize().is_ok_and(|other| other == real));
        let index = same.unwrap_or(self.files.len());
        self.files.extend(same.is_none().then_some(source.path));
        let inner = if self.open.iter().filter(|other| **other == real).count() > 1 {
            format!("#error \"{name}\" includes itself")
        } else {
            self.open.push(real);
            let inner = self.expand(&ONCE.replace_all(&text, ""), index, 1);
            self.open.pop();
            inner
        };
        match ONCE.is_match(&text) {
            true => format!("#ifndef {ESCAPE}once{index}\n#define {ESCAPE}once{index}\n{inner}\n#endif"),
            false => inner,
        }
    }
}
