//! The directives, with a kernel's descriptor and the metadata.

use super::words::{count, name_of, unquoted, with_addend};
use super::*;
use crate::error::{Loc, Result, Warning};
use crate::ir::{Binding, Visibility};
use crate::isa::gcn::{Instruction, Statement, integer, statements};
use crate::object::SourceLine;
use crate::object::hsa::descriptor::Directives;
use crate::tables::gcn;
use serde_json::Value;

const MAX_ALIGN_LOG2: u64 = 16;

/// They say nothing that an object of ours holds.
const IGNORED: [&str; 5] = [".ident", ".addrsig", ".addrsig_sym", ".set", ".local"];

const IGNORED_SECTIONS: [&str; 2] = [".AMDGPU.", ".note.GNU-stack"];

/// Those of `given` that say something, and that `kept` lacks.
fn lost_keys(given: &serde_norway::Value, kept: &Value) -> Vec<String> {
    let of_entry = |(key, value): (&serde_norway::Value, &serde_norway::Value)| {
        let key = key.as_str().unwrap_or_default();
        let is_nothing = value.as_u64() == Some(0)
            || value.as_bool() == Some(false)
            || value.as_sequence().is_some_and(Vec::is_empty);
        kept.get(key).map_or_else(|| Vec::from_iter((!is_nothing).then(|| key.to_owned())), |own| lost_keys(value, own))
    };
    let items = given.as_sequence().into_iter().flatten().zip(kept.as_array().into_iter().flatten());
    given
        .as_mapping()
        .into_iter()
        .flatten()
        .flat_map(of_entry)
        .chain(items.flat_map(|(given, kept)| lost_keys(given, kept)))
        .collect()
}

impl Reader {
    fn enter(&mut self, name: &str, flags: &str) -> Result<(), String> {
        let (sections, name) = (&mut self.object.sections, name_of(name)?);
        self.align = 1;
        self.section = match sections.iter().position(|section| section.name == name) {
            Some(index) => Some(Some(index)),
            None if name == ".text" || name.starts_with(".text.") => Some(None),
            None if IGNORED_SECTIONS.iter().any(|start| name.starts_with(start)) => None,
            None if Section::can_be_named(&name) => {
                sections.push(Section { is_writable: flags.contains('w'), ..Section::new(&name) });
                Some(Some(sections.len() - 1))
            }
            None => return Err(format!("a section cannot be called '{name}'")),
        };
        Ok(())
    }

    pub(super) fn directive(&mut self, word: &str, rest: &str, loc: Loc) -> Result<(), String> {
        let after_name = if rest.starts_with('"') { rest.find("\",").map(|end| end + 1) } else { rest.find(',') };
        let (first, second) = after_name.map_or((rest, ""), |comma| (&rest[..comma], rest[comma + 1..].trim()));
        match word {
            ".text" | ".rodata" | ".data" | ".bss" => self.enter(word, if word == ".rodata" { "" } else { "w" })?,
            ".section" => self.enter(first, second.split(',').next().unwrap_or(""))?,
            ".globl" | ".global" => self.symbol(rest)?.linkage.binding = Binding::Global,
            ".weak" => self.symbol(rest)?.linkage.binding = Binding::Weak,
            ".hidden" => self.symbol(rest)?.linkage.visibility = Visibility::Hidden,
            ".protected" => self.symbol(rest)?.linkage.visibility = Visibility::Protected,
            ".type" => self.symbol(first)?.is_object = second == "@object",
            ".size" => {
                let size = count(second, MAX_SECTION_BYTES).or_else(|reason| self.distance(second).ok_or(reason))?;
                self.symbol(first)?.size = Some(size);
            }
            ".p2align" if self.section != Some(None) => self.align = 1 << count(first, MAX_ALIGN_LOG2)?,
            ".p2align" => {
                let align = 1 << count(first, CODE_ALIGN.ilog2().into())?;
                self.append(&[], self.object.text.len().wrapping_neg() as u64 % align.min(4))?;
                while !(self.object.text.len() as u64).is_multiple_of(align) {
                    Instruction::scalar(gcn::S_NOP).encode(self.object.chip, &mut self.object.text);
                }
            }
            ".zero" | ".space" if second.is_empty() => _ = self.append(&[], count(first, MAX_SECTION_BYTES)?)?,
            ".ascii" | ".asciz" => {
                let bytes = unquoted(rest)?;
                self.append(&bytes, bytes.len() as u64 + u64::from(word == ".asciz"))?;
            }
            ".quad" if integer(first).is_none() => {
                let place = self.append(&[], 8)?;
                self.fix_later(place, Some(RelocationKind::Absolute), with_addend(rest), loc)?;
            }
            _ if let Some(log2) = [".byte", ".short", ".long", ".quad"].iter().position(|own| *own == word) => {
                for item in rest.split(',') {
                    let number =
                        integer(item).filter(|number| (-1 << ((8 << log2) - 1)..1 << (8 << log2)).contains(number));
                    let number = number.ok_or_else(|| format!("'{}' is no number that fits in {word}", item.trim()))?;
                    self.append(&number.to_le_bytes()[..1 << log2], 1 << log2)?;
                }
            }
            ".amdhsa_code_object_version" => self.object.version = CodeObjectVersion::new(count(rest, 99)? as u32)?,
            ".file" if !rest.starts_with('"') => self.name_file(rest)?,
            ".file" => {}
            ".loc" => self.source_line(rest, loc)?,
            ".chip" => return Err(format!("this is assembly for TeraScale, not for {}", self.object.chip.name)),
            _ if word == ".amdgcn_target" || IGNORED.contains(&word) => {}
            _ => return Err(format!("the directive '{word}' is unknown, or not supported")),
        }
        Ok(())
    }

    /// `NUMBER "FOLDER" "NAME"`, where the folder may be left out.
    fn name_file(&mut self, rest: &str) -> Result<(), String> {
        let (number, rest) = rest.split_once(char::is_whitespace).ok_or("expected a number and a path")?;
        let strings = regex_lite::Regex::new(r#""(\\.|[^"\\])*""#).expect("the pattern is right");
        let path = strings.find_iter(rest).take(2).map(|part| name_of(part.as_str()));
        let path = path.collect::<Result<std::path::PathBuf, _>>()?;
        self.files.insert(count(number, u32::MAX.into())?, path.display().to_string());
        Ok(())
    }

    /// `FILE LINE COLUMN`. Any words after those are hints for a debugger.
    fn source_line(&mut self, rest: &str, loc: Loc) -> Result<(), String> {
        let mut words = rest.split_whitespace().map(|word| count(word, u32::MAX.into()));
        let mut next = || words.next().unwrap_or_else(|| Err("expected a file's number and a line".to_owned()));
        let (file, line, column) = (next()?, next()? as u32, next().unwrap_or(0) as u32);
        let source = self.files.get(&file).map(|path| SourceLine { path, line, column });
        if source.is_none() {
            self.warnings
                .push(Warning { loc, message: format!("no '.file' has the number {file}, so this is left out") });
        }
        self.object.lines.push(self.object.text.len(), source);
        Ok(())
    }

    /// Of `end-start`, where a dot is the present place.
    fn distance(&mut self, text: &str) -> Option<u64> {
        let (end, start) = text.split_once('-')?;
        let mut place =
            |name: &str| if name.trim() == "." { self.append(&[], 0).ok() } else { self.symbol(name).ok()?.place };
        let ((section, end), (other, start)) = (place(end)?, place(start)?);
        end.checked_sub(start).filter(|_| section == other)
    }

    pub(super) fn descriptor(&mut self, name: &str, lines: &[(&str, Loc)], loc: Loc) -> Result<()> {
        let mut directives = Directives::default();
        for (statement, loc) in
            lines.iter().flat_map(|&(line, loc)| statements(line).into_iter().map(move |own| (own, loc)))
        {
            let (Statement::Code(text) | Statement::Label(text)) = statement;
            let (key, value) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
            let value = count(value, u32::MAX.into());
            value.and_then(|value| directives.set(key, value as u32)).map_err(|reason| loc.error(reason))?;
        }
        let both = name_of(name).and_then(|name| Ok((name, directives.finish(self.object.chip)?, loc)));
        self.descriptors.push(both.map_err(|reason| loc.error(reason))?);
        self.align = 1;
        Ok(())
    }

    pub(super) fn metadata(&mut self, lines: &[(&str, Loc)], loc: Loc) -> Result<()> {
        let text = String::from_iter(lines.iter().flat_map(|(line, _)| [line, "\n"]));
        let locate = |error: serde_norway::Error| {
            let place = error.location().map_or(loc, |at| Loc {
                line: loc.line + at.line() as u32,
                column: at.column() as u32,
                ..loc
            });
            place.error(format!("in the metadata: {}", error.to_string().split(" at line").next().unwrap_or_default()))
        };
        let metadata: Metadata = serde_norway::from_str(&text).map_err(locate)?;
        let (given, kept) =
            (serde_norway::from_str(&text).map_err(locate)?, serde_json::to_value(&metadata).unwrap_or_default());
        let lost = lost_keys(&given, &kept).into_iter().collect::<std::collections::BTreeSet<_>>();
        self.warnings.extend(
            lost.into_iter().map(|key| Warning { loc, message: format!("the metadata's '{key}' is left out") }),
        );
        self.metadata = Some(metadata);
        Ok(())
    }
}
