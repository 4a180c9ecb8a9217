//! Reads a whole file of assembly in LLVM's syntax: what `dis` writes, and what llc does for kernels without calls.

mod directives;
mod finish;
mod words;

use super::*;
use crate::error::{FileId, Loc, Result, Warning};
use crate::ir::{Binding, Visibility};
use crate::isa::gcn::{Assembler, Statement, check_instruction, is_branch_mnemonic, statements};
use crate::syntax::Scanner;
use crate::tables::{find_chip, gcn};
use hashbrown::HashMap;
use words::{name_of, with_addend};

const MAX_SECTION_BYTES: u64 = 1 << 32;
const MAX_STORED_BYTES: u64 = 1 << 28;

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
}
