//! The few pieces of metadata that matter. The rest are hints, which are safe to ignore.

use super::{Locations, Reader};
use crate::error::{FileId, Loc, Result};
use crate::ir::CodeObjectVersion;
use crate::syntax::Scanner;
use smallvec::SmallVec;
use std::borrow::Cow;

/// As `split_once`, whose preparation costs more than the search in a text as short as these are.
#[inline]
pub fn split_at_key<'t>(text: &'t str, key: &str) -> Option<(&'t str, &'t str)> {
    let (bytes, key) = (text.as_bytes(), key.as_bytes());
    let at = (0..bytes.len()).find(|&at| bytes[at] == key[0] && bytes[at..].starts_with(key))?;
    Some((&text[..at], &text[at + key.len()..]))
}

fn first_word(text: &str) -> &str {
    let text = text.trim_ascii_start();
    let text = &text[text.bytes().take_while(|byte| matches!(byte, b'!' | b'=' | b'"')).count()..];
    let is_end = |byte| matches!(byte, b'"' | b' ' | b'\t' | b'\r' | b')' | b'}' | b',');
    &text[..text.bytes().position(is_end).unwrap_or(text.len())]
}

/// The word after `key`, as in `!fpmath !4` or `line: 12`.
fn after<'t>(text: &'t str, key: &str) -> Option<&'t str> {
    Some(first_word(split_at_key(text, key)?.1))
}

/// What is attached to a load or a store.
#[derive(Default)]
pub struct AccessNotes<'t> {
    pub is_nontemporal: bool,
    pub is_invariant: bool,
    pub has_range: bool,
    /// The name of its `!tbaa` node.
    pub alias_tag: Option<&'t str>,
}

impl<'t> AccessNotes<'t> {
    pub fn new(attachments: &'t str) -> Self {
        let mut notes = AccessNotes::default();
        for at in memchr::memchr_iter(b'!', attachments.as_bytes()) {
            let rest = &attachments[at + 1..];
            notes.is_nontemporal |= rest.starts_with("nontemporal");
            notes.is_invariant |= rest.starts_with("invariant.load");
            notes.has_range |= rest.starts_with("range");
            notes.alias_tag = notes.alias_tag.or_else(|| rest.strip_prefix("tbaa ").map(first_word));
        }
        notes
    }
}

/// The value of `"key"="value"` among a function's attributes.
pub fn string_attribute<'t>(attributes: &'t str, key: &str) -> Option<&'t str> {
    attributes.split_once(&format!("\"{key}\"=\""))?.1.split('"').next()
}

/// Those of a node such as `!{i32 1, i32 2}`.
pub fn integers(node: &str) -> Vec<u32> {
    node.split(',').filter_map(|item| after(item, "i32").or_else(|| after(item, "i64"))?.parse().ok()).collect()
}

impl<'t> Reader<'t, '_> {
    /// Those of a node such as `!{!"a", !"b"}`.
    pub fn strings(&self, node: &'t str) -> Result<Vec<Cow<'t, [u8]>>> {
        let (mut s, mut strings) = (Scanner::new(node, self.file, b';'), Vec::new());
        while !s.at_end() {
            if s.peek() == b'"' { strings.push(s.string()?) } else { s.skip_token()? }
        }
        Ok(strings)
    }

    /// The nodes that a name such as `!llvm.ident` lists.
    pub fn named_nodes(&self, name: &str) -> Vec<&'t str> {
        let ids = self.metadata.get(name).into_iter().flat_map(|list| list.split(['!', ',', '{', '}']));
        ids.filter_map(|id| self.metadata.get(id.trim()).copied()).collect()
    }

    /// The text of the node that `line` attaches under `key`.
    pub fn attachment(&self, line: &str, key: &str) -> Option<&'t str> {
        self.metadata.get(after(line, key)?).copied()
    }

    /// Whether `!fpmath` allows the 2.5 ulp of OpenCL's division.
    pub fn is_inexact(&self, line: &str) -> bool {
        let ulps = self.attachment(line, "!fpmath").and_then(|node| after(node, "float"));
        let bits = ulps.and_then(|ulps| super::constants::number(ulps, crate::ir::Type::F32));
        bits.is_some_and(|bits| f32::from_bits(bits as u32) >= 2.5)
    }

    pub fn is_from_clang_before(&self, major: u32) -> bool {
        let mut versions = self.named_nodes("llvm.ident").into_iter().filter_map(|node| after(node, "clang version"));
        versions.any(|version| {
            version.split('.').next().and_then(|own| own.parse().ok()).is_some_and(|own: u32| own < major)
        })
    }

    pub fn read_module_metadata(&mut self) -> Result<()> {
        let (flags, file) = (self.named_nodes("llvm.module.flags"), Loc { file: self.file, line: 0, column: 0 });
        let stated = flags.iter().find_map(|node| after(node, "_code_object_version\", i32")?.parse::<u32>().ok());
        // clang 14 does not say which it has compiled for.
        self.module.code_object_version = match stated.map(|version| version / 100) {
            None if self.is_from_clang_before(15) => Some(CodeObjectVersion::V4),
            None | Some(0) => None,
            Some(old @ 1..4) => {
                self.warn(file, format!("code object version {old} becomes 4, which has the same hidden arguments"));
                Some(CodeObjectVersion::V4)
            }
            Some(version) => Some(CodeObjectVersion::new(version).map_err(|reason| file.error(reason))?),
        };
        for node in self.named_nodes("llvm.printf.fmts") {
            for format in self.strings(node)? {
                if str::from_utf8(&format).is_err() {
                    self.warn(file, "a format of printf is not UTF-8, and loses the bytes that are not".to_owned());
                }
                self.module.printf_formats.push(self.arena.alloc_slice_copy(&format));
            }
        }
        Ok(())
    }

    /// The location for what is defined on the current line.
    #[inline]
    pub fn locate_line(&mut self) -> Loc {
        match self.locations {
            Locations::InText => self.s.loc(),
            Locations::Debug => self.debug_location().unwrap_or(Loc { file: self.file, line: 0, column: 0 }),
        }
    }

    fn debug_location(&mut self) -> Option<Loc> {
        let innermost = self.attachment(self.s.rest_of_code(), "!dbg")?;
        // What a library or a header has put there belongs to the line of the function's own file that called it.
        let callers = std::iter::successors(Some(innermost), |node| self.attachment(node, "inlinedAt:"));
        let callers = SmallVec::<[_; 8]>::from_iter(callers.take(super::MAX_DEPTH as usize));
        let calls = SmallVec::<[_; 8]>::from_iter(callers.into_iter().filter_map(|node| self.location_of(node)));
        let in_file = |file: FileId| calls.iter().find(|call| call.file == file).copied();
        in_file(self.file).or_else(|| in_file(calls.last()?.file))
    }

    /// From a node such as `!DIFile(filename: "a.c", directory: "/b")`.
    fn path_of(&self, node: &'t str) -> Option<String> {
        let part = |key: &str| {
            let bytes = Scanner::new(split_at_key(node, key)?.1, self.file, b';').string().ok()?;
            Some(String::from_utf8_lossy(&bytes).into_owned())
        };
        let folder = part("directory:").filter(|folder| folder != ".").unwrap_or_default();
        Some(std::path::Path::new(&folder).join(part("filename:")?).display().to_string())
    }

    fn file_named(&mut self, name: &'t str) -> Option<FileId> {
        if !self.debug_files.contains_key(name) {
            self.debug_files.insert(name, FileId::new(&self.path_of(self.metadata.get(name)?)?));
        }
        Some(self.debug_files[name])
    }

    fn location_of(&mut self, node: &'t str) -> Option<Loc> {
        let number = |key| after(node, key).and_then(|number| number.parse().ok());
        let scope = if node.contains("file:") { node } else { self.attachment(node, "scope:")? };
        Some(Loc {
            file: self.file_named(after(scope, "file:")?)?,
            line: number(" line:").or_else(|| number("(line:"))?,
            column: number("column:").unwrap_or(1),
        })
    }
}
