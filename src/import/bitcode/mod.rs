//! Reads the bitcode of LLVM 14 to 22, into the text that `llvm/` reads. So only that reader knows what the IR means.
//!
//! The text has what that reader looks at, and nothing else. A value is called by its number, and a struct or an array
//! by that of its type. The numbers of records and blocks are those of LLVM's "Bitcode File Format".

mod attributes;
mod codes;
mod constants;
mod function;
mod instructions;
mod metadata;
mod stream;
mod types;

use attributes::Attributes;
use codes::module::*;
use constants::Definition;
use metadata::Metadata;
use std::fmt::Write;
use stream::{Bits, Block};
use types::Types;

pub const MAGIC: &[u8; 4] = b"BC\xc0\xde";
/// Constants can share their parts, which text cannot.
const MAX_TEXT_BYTES: usize = 1 << 30;

const MODULE: u32 = 8;
const CONSTANTS: u32 = 11;
const FUNCTION: u32 = 12;
const METADATA: u32 = 15;
const STRING_TABLE: u32 = 23;
const SYNC_SCOPES: u32 = 26;

type Result<T> = std::result::Result<T, String>;

fn damaged(reason: &str) -> String {
    format!("this bitcode is damaged, or from an LLVM before 14 or after 22: {reason}")
}

fn malformed(what: &str) -> String {
    damaged(&format!("{what} is malformed"))
}

/// In quotes, with LLVM's escapes.
fn quoted(bytes: impl IntoIterator<Item = u8>) -> String {
    let mut text = String::from('"');
    for byte in bytes {
        match byte {
            b' '..=b'~' if !b"\"\\".contains(&byte) => text.push(byte.into()),
            _ => _ = write!(text, "\\{byte:02X}"),
        }
    }
    text + "\""
}

fn quoted_fields(fields: &[u64]) -> String {
    quoted(fields.iter().map(|&field| field as u8))
}

/// A name that needs no quotes has none.
fn name(bytes: &[u8]) -> String {
    let is_plain = bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || b"._$-".contains(byte));
    if is_plain && !bytes.is_empty() {
        String::from_utf8_lossy(bytes).into_owned()
    } else {
        quoted(bytes.iter().copied())
    }
}

fn name_in_fields(fields: &[u64]) -> String {
    name(&Vec::from_iter(fields.iter().map(|&field| field as u8)))
}

fn alignment(exponent: u64) -> Option<u64> {
    1u64.checked_shl(u32::try_from(exponent.checked_sub(1)?).ok()?)
}

fn linkage(number: u64) -> &'static str {
    match number {
        2 => "appending ",
        3 => "internal ",
        7 => "extern_weak ",
        8 => "common ",
        9 => "private ",
        12 => "available_externally ",
        16 => "weak ",
        17 => "weak_odr ",
        18 => "linkonce ",
        19 => "linkonce_odr ",
        _ => "",
    }
}

fn visibility(number: u64) -> &'static str {
    ["", "hidden ", "protected "].get(number as usize).copied().unwrap_or("")
}

struct Module<'b> {
    types: Types,
    attributes: Attributes,
    metadata: Metadata,
    /// With its type. Those of the function at hand follow the module's.
    values: Vec<(u32, Definition<'b>)>,
    sections: Vec<String>,
    scopes: Vec<String>,
    text: String,
}

/// The reason why not, otherwise.
pub fn to_text(bytes: &[u8]) -> Result<String> {
    let blocks = Bits::new(bytes.strip_prefix(MAGIC).ok_or_else(|| damaged("it has no magic number"))?).top_level()?;
    let [block] = Vec::from_iter(blocks.iter().filter(|block| block.id == MODULE))[..] else {
        return Err("a file of bitcode holds one module".to_owned());
    };
    let names = blocks.iter().find(|block| block.id == STRING_TABLE).and_then(|table| table.records.first());
    let (names, mut text) = (names.map_or(&[][..], |record| record.blob), String::new());
    let types = Types::read(block, &mut text)?;
    let mut module = Module {
        attributes: Attributes::read(block, &types, &mut text)?,
        types,
        metadata: Metadata::new(block),
        values: Vec::new(),
        sections: Vec::new(),
        scopes: block.inner(SYNC_SCOPES).flat_map(Block::each).map(|(_, name)| quoted_fields(name)).collect(),
        text,
    };
    let symbols = module.read_symbols(block, names)?;
    block.inner(CONSTANTS).try_for_each(|constants| module.read_constants(constants))?;
    block.inner(METADATA).try_for_each(|nodes| module.read_metadata(nodes))?;
    let mut bodies = block.inner(FUNCTION);
    for (index, (code, fields)) in symbols.into_iter().enumerate() {
        match (code, fields) {
            (VARIABLE, _) => module.variable(index, fields)?,
            (ALIAS, &[ty, _, aliasee, binding, ..]) => {
                let (own, aliasee) = (module.value(index as u64)?, module.typed(aliasee)?);
                let _ =
                    writeln!(module.text, "{own} = {}alias {}, {aliasee}", linkage(binding), module.types.name(ty)?);
            }
            (PROCEDURE, [_, _, 0, ..]) => {
                module.function(index, fields, bodies.next().ok_or_else(|| damaged("a function has no body"))?)?
            }
            _ => {}
        }
        module.check_size()?;
    }
    Ok(module.text)
}

impl<'b> Module<'b> {
    fn check_size(&self) -> Result<()> {
        match self.text.len() > MAX_TEXT_BYTES {
            true => Err(format!("as text, a module has at most {} MiB", MAX_TEXT_BYTES >> 20)),
            false => Ok(()),
        }
    }

    /// Numbers the globals, and gives the code of each and what follows its name.
    fn read_symbols(&mut self, block: &'b Block, names: &[u8]) -> Result<Vec<(u32, &'b [u64])>> {
        let mut symbols = Vec::new();
        for (code, fields) in block.each() {
            match (code, fields) {
                (VERSION, [2]) => {}
                (VERSION, _) => return Err(damaged("its version is not 2")),
                (TRIPLE, _) => _ = writeln!(self.text, "target triple = {}", quoted_fields(fields)),
                (DATA_LAYOUT, _) => _ = writeln!(self.text, "target datalayout = {}", quoted_fields(fields)),
                (ASSEMBLY, [_, ..]) => return Err("assembly at the top level of a module is not supported".to_owned()),
                (SECTION_NAME, _) => self.sections.push(quoted_fields(fields)),
                (VARIABLE | PROCEDURE | ALIAS | INDIRECT_FUNCTION, &[start, length, ref rest @ ..]) => {
                    let own = names.get(start as usize..).and_then(|own| own.get(..length as usize));
                    let own = match own.ok_or_else(|| malformed("a name"))? {
                        [] => symbols.len().to_string(),
                        own => name(own),
                    };
                    let space = match code {
                        VARIABLE => rest.get(1).map(|flags| flags >> 2),
                        PROCEDURE => rest.get(16).copied(),
                        _ => rest.get(1).copied(),
                    };
                    self.values.push((self.types.pointer(space.unwrap_or(0)), Definition::Named(format!("@{own}"))));
                    symbols.push((code, rest));
                }
                _ => {}
            }
        }
        Ok(symbols)
    }

    fn variable(&mut self, index: usize, fields: &[u64]) -> Result<()> {
        let &[ty, flags, initializer, binding, align, section, ref rest @ ..] = fields else {
            return Err(malformed("a variable"));
        };
        let optional = |index: usize| rest.get(index).copied().unwrap_or(0);
        let words = [
            if initializer == 0 && binding == 0 { "external " } else { linkage(binding) },
            visibility(optional(0)),
            if optional(1) == 0 { "" } else { "thread_local " },
            &format!("addrspace({}) ", flags >> 2),
            if optional(3) == 0 { "" } else { "externally_initialized " },
            if flags & 1 == 0 { "global" } else { "constant" },
        ];
        let mut line = format!("{} = {} {}", self.value(index as u64)?, words.concat(), self.types.name(ty)?);
        if let Some(initializer) = initializer.checked_sub(1) {
            line += &format!(" {}", self.value(initializer)?);
        }
        let section = section.checked_sub(1).and_then(|section| self.sections.get(section as usize));
        line.extend(section.map(|name| format!(", section {name}")));
        line.extend(alignment(align).map(|align| format!(", align {align}")));
        let attached = self.metadata.of_global(index).iter().map(|attachment| format!(", {attachment}"));
        let _ = writeln!(self.text, "{line}{}", String::from_iter(attached));
        Ok(())
    }
}
