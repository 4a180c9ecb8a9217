//! What the flags of `amdopt exec` ask of each module that a program builds.

use super::{Settings, stop, warn};
use crate::error::Error;
use crate::import::{FrontEnds, Source};
use crate::pipeline::{Compiler, add_rule_files};
use crate::spec::Chip;
use std::fmt::Write;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::OnceLock;

impl Settings {
    /// LLVM IR, under a name of its own.
    pub fn kept_source(&self, text: String) -> Source {
        let name = format!("module-{:016x}.ll", BuildHasherDefault::<DefaultHasher>::new().hash_one(&text));
        let path = self.keep.as_ref().map_or(name.clone(), |folder| folder.join(&name).display().to_string());
        self.keep(&path, text.as_bytes());
        Source::new(path, text)
    }

    /// Logs a refusal, and says whether the runtime's compiler is to take over.
    pub fn gives_way(&self, source: &Source, error: &Error, log: &mut String) -> bool {
        let line = source.text.lines().nth((error.loc().line as usize).wrapping_sub(1));
        let line = line.filter(|_| error.loc().file.path() == source.path);
        let _ = writeln!(log, "{error}\n{}", line.unwrap_or_default());
        match self.falls_back {
            true => {
                warn(&format!("the runtime's compiler takes over a module that amdopt refuses: {}", error.message()))
            }
            false => {
                *log +=
                    "note: amdopt is the code generator; with `amdopt exec --fallback` the runtime's own takes over\n"
            }
        }
        self.falls_back
    }

    pub fn keep(&self, path: &str, bytes: &[u8]) {
        let Some(folder) = &self.keep else { return };
        let draft = tempfile::Builder::new().make_in(folder, |draft| std::fs::write(draft, bytes));
        if let Err(error) = draft.and_then(|draft| Ok(draft.persist(path)?)) {
            stop(&format!("cannot write {path}: {error}"));
        }
    }

    /// A module that comes with debug information gets a line table.
    pub fn compiler_for(&self, source: &Source, chip: &'static Chip) -> (Compiler, FrontEnds) {
        let has_lines = source.has_debug_lines();
        let compiler = Compiler { chip: Some(chip), has_lines, ..self.compiler().clone() };
        (compiler, FrontEnds { follows_debug_lines: has_lines, ..FrontEnds::default() })
    }

    fn compiler(&self) -> &'static Compiler {
        static COMPILER: OnceLock<Compiler> = OnceLock::new();
        COMPILER.get_or_init(|| {
            let plain = Compiler { level: self.level, verifies: self.verifies, ..Compiler::default() };
            let rules = add_rule_files(plain.rules.clone(), &self.rules);
            Compiler {
                rules: rules.unwrap_or_else(|error| stop(&format!("{}: {}", error.loc(), error.message()))),
                ..plain
            }
        })
    }
}
