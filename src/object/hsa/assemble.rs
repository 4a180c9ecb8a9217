//! Reads a whole file of assembly in LLVM's syntax: what `dis` writes, and what llc does for kernels without calls.

use super::descriptor::Directives;
use super::*;
use crate::error::{FileId, Loc, Result, Warning};
use crate::ir::{Binding, Visibility};
use crate::isa::gcn::{Assembler, Instruction, Statement, check_instruction, integer, is_branch_mnemonic, statements};
use crate::object::SourceLine;
use crate::syntax::Scanner;
use crate::tables::{find_chip, gcn};
use hashbrown::HashMap;
use serde_json::Value;

const MAX_SECTION_BYTES: u64 = 1 << 32;
const MAX_STORED_BYTES: u64 = 1 << 28;
const MAX_ALIGN_LOG2: u64 = 16;
/// They say nothing that an object of ours holds.
const IGNORED: [&str; 5] = [".ident", ".addrsig", ".addrsig_sym", ".set", ".local"];
const IGNORED_SECTIONS: [&str; 2] = [".AMDGPU.", ".note.GNU-stack"];

/// `None` is the text.
type Place = (Option<usize>, u64);

struct Symbol {
    place: Option<Place>,
    linkage: Linkage,
    size: Option<u64>,
    is_object: bool,
}

/// Bytes that depend on a symbol, which may be defined later.
struct Fixup {
    place: Place,
    /// `None` is a branch's offset.
    kind: Option<RelocationKind>,
    symbol: String,
    addend: i64,
    loc: Loc,
}

struct Reader {
    object: CodeObject,
    assembler: Assembler<'static>,
    /// The current one, unless it is ignored.
    section: Option<Option<usize>>,
    /// Data are aligned only once something follows, so that the descriptors' alignment adds nothing.
    align: u64,
    symbols: HashMap<String, Symbol>,
    /// In the order of their first mention.
    names: Vec<String>,
    fixups: Vec<Fixup>,
    descriptors: Vec<(String, Descriptor, Loc)>,
    metadata: Option<Metadata>,
    /// The paths of `.file`, by their numbers.
    files: HashMap<u64, String>,
    warnings: Vec<Warning>,
}

/// The bytes of a string in quotes, or of a bare word.
fn unquoted(text: &str) -> Result<Vec<u8>, String> {
    let Some(mut rest) = text.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map(str::as_bytes)
    else {
        return Ok(text.trim().into());
    };
    let mut bytes = Vec::new();
    while let Some(&byte) = rest.split_off_first() {
        let digits = rest.iter().take(3).take_while(|digit| (b'0'..=b'7').contains(digit)).count();
        bytes.push(match byte {
            b'\\' if digits > 0 => {
                rest.split_off(..digits).unwrap_or_default().iter().fold(0, |all: u8, digit| all << 3 | digit & 7)
            }
            b'\\' => {
                let letter =
                    rest.split_off_first().and_then(|letter| b"\\\"ntrbf".iter().position(|own| own == letter));
                b"\\\"\n\t\r\x08\x0c"[letter.ok_or("this string has an unknown escape")?]
            }
            _ => byte,
        });
    }
    Ok(bytes)
}

fn name_of(text: &str) -> Result<String, String> {
    String::from_utf8(unquoted(text)?).map_err(|_| "a name is not UTF-8".to_owned())
}

fn count(text: &str, most: u64) -> Result<u64, String> {
    let number = integer(text).and_then(|number| u64::try_from(number).ok()).filter(|&number| number <= most);
    number.ok_or_else(|| format!("expected a number up to {most}, and found '{}'", text.trim()))
}

/// A symbol, and what is added to it.
fn with_addend(text: &str) -> (&str, i64) {
    let addend = |at: usize| Some((&text[..at], integer(text[at..].trim_start_matches('+'))? as i64));
    text.rfind(['+', '-']).and_then(addend).unwrap_or((text, 0))
}

/// The object, and what it has no place for.
pub fn assemble(text: &str, file: FileId, chip: &'static Chip) -> Result<(CodeObject, Vec<Warning>)> {
    let (symbols, names, fixups, descriptors, metadata, files, warnings) = Default::default();
    let (object, assembler) = (CodeObject::new(chip, CodeObjectVersion::default()), Assembler::new(chip));
    let mut reader = Reader {
        object,
        assembler,
        section: Some(None),
        align: 1,
        symbols,
        names,
        fixups,
        descriptors,
        metadata,
        files,
        warnings,
    };
    let mut lines = text
        .lines()
        .zip(1..)
        .map(|(text, line)| (text, Loc { file, line, column: (text.len() - text.trim_start().len()) as u32 + 1 }));
    while let Some((line, loc)) = lines.next() {
        for statement in statements(line) {
            let mut until = |end: &str| {
                let mut is_closed = false;
                let inner = Vec::from_iter(lines.by_ref().take_while(|(line, _)| {
                    is_closed = line.trim_start().starts_with(end);
                    !is_closed
                }));
                if is_closed { Ok(inner) } else { loc.fail(format!("'{end}' is missing")) }
            };
            let (word, rest) = match statement {
                Statement::Label(name) => (":", name),
                Statement::Code(text) => text.split_once(char::is_whitespace).unwrap_or((text, "")),
            };
            let outcome = match word {
                ".amdhsa_kernel" => Ok(reader.descriptor(rest, &until(".end_amdhsa_kernel")?, loc)?),
                ".amdgpu_metadata" => Ok(reader.metadata(&until(".end_amdgpu_metadata")?, loc)?),
                ":" => reader.define(rest),
                _ if word.starts_with('.') => reader.directive(word, rest.trim(), loc),
                _ => reader.instruction(word, rest.trim(), loc),
            };
            outcome.map_err(|reason| loc.error(reason))?;
        }
    }
    reader.finish(Loc { file, line: 0, column: 0 })
}

/// The chip that `.amdgcn_target` names, if the text has that.
pub fn target_of(text: &str, file: FileId) -> Result<Option<&'static Chip>> {
    let named =
        text.lines().zip(1..).find_map(|(text, line)| Some((text.trim().strip_prefix(".amdgcn_target")?, line)));
    let chip = |(rest, line): (&str, u32)| {
        let target =
            Scanner::new(rest, file, b';').string().map(|target| String::from_utf8_lossy(&target).into_owned());
        let id = target
            .ok()
            .and_then(|target| Some(target.strip_prefix("amdgcn-amd-amdhsa-")?.split_once('-')?.1.to_owned()));
        let chip = id
            .ok_or_else(|| "expected a target such as \"amdgcn-amd-amdhsa--gfx900\"".to_owned())
            .and_then(|id| find_chip(&id));
        chip.map_err(|reason| Loc { file, line, column: 1 }.error(reason))
    };
    named.map(chip).transpose()
}

impl Reader {
    fn symbol(&mut self, name: &str) -> Result<&mut Symbol, String> {
        Ok(self.symbols.entry(name_of(name)?).or_insert_with_key(|name| {
            self.names.push(name.clone());
            let linkage = Linkage { binding: Binding::Local, visibility: Visibility::Default };
            Symbol { place: None, linkage, size: None, is_object: false }
        }))
    }

    /// Appends bytes and then zeros, up to `size`, and gives where they start.
    fn append(&mut self, bytes: &[u8], size: u64) -> Result<Place, String> {
        let Some(index) = self.section.ok_or("this section can hold nothing")? else {
            let start = self.object.text.len() as u64;
            if start + size > MAX_STORED_BYTES {
                return Err("the text is too large".to_owned());
            }
            self.object.text.extend(bytes);
            self.object.text.resize((start + size) as usize, 0);
            return Ok((None, start));
        };
        let section = &mut self.object.sections[index];
        let most = if section.is_zero_filled() && bytes.iter().all(|&byte| byte == 0) {
            MAX_SECTION_BYTES
        } else {
            MAX_STORED_BYTES
        };
        match section.size + size < most {
            true => Ok((Some(index), section.append(bytes, size as u32, std::mem::replace(&mut self.align, 1) as u32))),
            false => Err("this section is too large".to_owned()),
        }
    }

    fn define(&mut self, name: &str) -> Result<(), String> {
        let place = self.append(&[], 0)?;
        match self.symbol(name)?.place.replace(place) {
            Some(_) => Err(format!("'{name}' is defined twice")),
            None => Ok(()),
        }
    }

    fn fix_later(
        &mut self,
        place: Place,
        kind: Option<RelocationKind>,
        (symbol, addend): (&str, i64),
        loc: Loc,
    ) -> Result<(), String> {
        self.symbol(symbol)?;
        self.fixups.push(Fixup { place, kind, symbol: name_of(symbol)?, addend, loc });
        Ok(())
    }

    fn instruction(&mut self, mnemonic: &str, operands: &str, loc: Loc) -> Result<(), String> {
        let halves = [("@rel32@lo", RelocationKind::RelativeLow), ("@rel32@hi", RelocationKind::RelativeHigh)];
        let reference = halves.into_iter().find_map(|(suffix, kind)| {
            let (before, addend) = operands.split_once(suffix)?;
            let start = before.find('"').unwrap_or_else(|| before.rfind(',').map_or(0, |comma| comma + 1));
            Some((format!("{}lit(0)", &before[..start]), Some(kind), (&before[start..], with_addend(addend).1)))
        });
        let branch = is_branch_mnemonic(mnemonic).then(|| (".L0".to_owned(), None, (operands, 0)));
        let fixup = reference.or(branch);
        let instruction =
            self.assembler.parse(&format!("{mnemonic} {}", fixup.as_ref().map_or(operands, |own| &own.0)))?;
        let broken = check_instruction(&instruction, self.object.chip).filter(|(rule, _)| *rule != "operand");
        if let Some((rule, reason)) =
            broken.or((instruction.op == gcn::FENCE).then_some(("instruction", "a fence is none")))
        {
            return Err(format!("[{rule}] {reason}"));
        }
        if self.section != Some(None) || !self.object.text.len().is_multiple_of(4) {
            return Err("an instruction stands in .text, at a multiple of 4 bytes".to_owned());
        }
        instruction.encode(self.object.chip, &mut self.object.text);
        let last = (None, self.object.text.len() as u64 - 4);
        fixup.map_or(Ok(()), |(_, kind, target)| self.fix_later(last, kind, target, loc))
    }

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

    fn directive(&mut self, word: &str, rest: &str, loc: Loc) -> Result<(), String> {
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

    fn descriptor(&mut self, name: &str, lines: &[(&str, Loc)], loc: Loc) -> Result<()> {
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

    fn metadata(&mut self, lines: &[(&str, Loc)], loc: Loc) -> Result<()> {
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

    fn finish(mut self, file: Loc) -> Result<(CodeObject, Vec<Warning>)> {
        let (object, mut variables) = (&mut self.object, HashMap::new());
        let is_kernel = |name: &str| self.descriptors.iter().any(|(own, ..)| own == name);
        for name in self.names.iter().filter(|name| !name.starts_with(".L") && !is_kernel(name)) {
            let Symbol { place, mut linkage, size, is_object } = self.symbols[name];
            let place = match place {
                Some((Some(section), offset)) if is_object || linkage.binding != Binding::Local => {
                    Some((section, offset))
                }
                Some((None, _)) if linkage.binding != Binding::Local => {
                    self.warnings
                        .push(Warning { loc: file, message: format!("'{name}' is no kernel, and gets no symbol") });
                    continue;
                }
                Some(_) => continue,
                None => None,
            };
            if place.is_none() && linkage.binding == Binding::Local {
                linkage.binding = Binding::Global;
            }
            variables.insert(name, object.variables.len());
            object.variables.push(Variable { name: name.clone(), linkage, place, size: size.unwrap_or(0) });
        }
        for Fixup { place: (section, offset), kind, symbol, addend, loc } in self.fixups {
            let (target, start) = match (variables.get(&symbol), self.symbols[&symbol].place) {
                (Some(&index), _) if kind.is_some() => (Target::Variable(index), 0),
                (_, Some((own, start))) => (own.map_or(Target::Text, Target::Section), start as i64),
                _ => return loc.fail(format!("'{symbol}' is not defined")),
            };
            let Some(kind) = kind else {
                let dwords = i16::try_from((start - offset as i64 - 4) / 4).ok().filter(|_| target == Target::Text);
                let dwords = dwords.ok_or_else(|| loc.error(format!("this branch cannot reach '{symbol}'")))?;
                object.text[offset as usize..][..2].copy_from_slice(&dwords.to_le_bytes());
                continue;
            };
            let relocation = Relocation { offset, kind, target, addend: start.wrapping_add(addend) };
            match (section, kind) {
                (Some(index), _) => object.sections[index].relocations.push(relocation),
                (None, RelocationKind::Absolute) => return loc.fail("the text cannot hold an address"),
                (None, _) => object.references.push(relocation),
            }
        }
        let mut described = self.metadata.as_mut().map(|all| std::mem::take(&mut all.kernels)).unwrap_or_default();
        for (name, descriptor, loc) in self.descriptors {
            let found = self
                .symbols
                .get(&name)
                .and_then(|symbol| Some((symbol, symbol.place.filter(|own| own.0.is_none())?.1 as usize)));
            let found = found.filter(|(_, start)| start.is_multiple_of(CODE_ALIGN) && *start < object.text.len());
            let (symbol, start) =
                found.ok_or_else(|| loc.error(format!("'{name}' must be a label of code, after '.p2align 8'")))?;
            let own = described.iter().position(|kernel| kernel.symbol == format!("{name}.kd"));
            let metadata = described
                .remove(own.ok_or_else(|| loc.error(format!("no kernel of the metadata has the symbol '{name}.kd'")))?);
            if metadata.name != name {
                return loc
                    .fail(format!("the metadata calls '{name}' '{}', and must use the label's name", metadata.name));
            }
            let end = symbol.size.map_or(object.text.len(), |size| object.text.len().min(start + size as usize));
            object.kernels.push(Kernel {
                code: start..end,
                instructions: None,
                descriptor,
                metadata,
                linkage: symbol.linkage,
            });
        }
        if let Some(kernel) = described.first() {
            return file.fail(format!("'{}' has metadata, and no '.amdhsa_kernel'", kernel.name));
        }
        object.printf_formats = self.metadata.map(|metadata| metadata.printf).unwrap_or_default();
        Ok((self.object, self.warnings))
    }
}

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
