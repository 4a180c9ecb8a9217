//! The reader of textual LLVM IR.
//!
//! A first sweep notes where each type, global, function and piece of metadata is. Then the kernels are read, and
//! whatever they refer to. Pointers become integers, and a struct or array becomes a list of values.

mod calls;
mod constants;
mod function;
mod instructions;
mod memory;
mod metadata;
mod types;

use crate::error::{FileId, Loc, Result};
use crate::ir::{self, Module};
use crate::spec::Space;
use crate::syntax::Scanner;
use bumpalo::Bump;
use hashbrown::HashMap;
use std::borrow::Cow;
use types::Ty;

/// What the ops' locations point at.
#[derive(Clone, Copy, PartialEq)]
pub enum Locations {
    InText,
    /// The source that `!dbg` names.
    Debug,
}

pub fn read<'a>(arena: &'a Bump, text: &str, file: FileId, locations: Locations) -> Result<Module<'a>> {
    let mut reader = Reader {
        arena,
        s: Scanner::new(text, file, b';'),
        file,
        locations,
        module: Module::default(),
        types: HashMap::new(),
        symbols: HashMap::new(),
        attribute_groups: HashMap::new(),
        metadata: HashMap::new(),
        functions: Vec::new(),
        depth: 0,
    };
    let mut definitions = reader.sweep()?;
    if definitions.iter().any(|(_, is_kernel)| *is_kernel) {
        definitions.retain(|(_, is_kernel)| *is_kernel);
    }
    for (name, _) in definitions {
        reader.function_index(&name);
    }
    while let Some(&start) = reader.functions.get(reader.module.functions.len()) {
        reader.s = start;
        let function = function::read(&mut reader)?;
        reader.module.functions.push(function);
    }
    ir::verify_module(&reader.module)?;
    Ok(reader.module)
}

/// Something defined at the top level: where its text is, until it has been read.
#[derive(Clone, Copy)]
enum Lazy<'t, T> {
    Unread(Scanner<'t>),
    Read(T),
}

#[derive(Clone, Copy)]
enum Symbol<'t> {
    Global(Lazy<'t, u32>),
    Function(Lazy<'t, u32>),
}

/// How deep types and constants may nest.
const MAX_DEPTH: u32 = 200;
/// The largest global or private variable, in bytes.
const MAX_VARIABLE: u64 = 1 << 24;

struct Reader<'t, 'a> {
    arena: &'a Bump,
    s: Scanner<'t>,
    file: FileId,
    locations: Locations,
    module: Module<'a>,
    types: HashMap<Cow<'t, str>, Lazy<'t, Ty<'a>>>,
    symbols: HashMap<Cow<'t, str>, Symbol<'t>>,
    attribute_groups: HashMap<&'t str, &'t str>,
    metadata: HashMap<&'t str, &'t str>,
    /// Where the functions start that have been given an index.
    functions: Vec<Scanner<'t>>,
    depth: u32,
}

impl<'t> Reader<'t, '_> {
    /// Returns each function's name, and whether it is a kernel.
    fn sweep(&mut self) -> Result<Vec<(Cow<'t, str>, bool)>> {
        let mut definitions = Vec::new();
        while !self.s.at_end() {
            let (start, line) = (self.s, self.s.rest_of_line());
            match (self.s.peek(), self.s.peek_word()) {
                (b'!', _) => self.metadata.extend(line[1..].split_once('=').map(|(id, node)| (id.trim(), node.trim()))),
                (b'%', _) => {
                    let name = self.s.name(b'%')?;
                    self.s.expect(b'=')?;
                    self.s.expect_word("type")?;
                    self.types.insert(name, Lazy::Unread(self.s));
                }
                (b'@', _) => {
                    let name = self.s.name(b'@')?;
                    self.define(name, Symbol::Global(Lazy::Unread(start)), start.loc())?;
                }
                (_, "define") => {
                    definitions.push(self.sweep_function()?);
                    continue;
                }
                (_, "attributes") => {
                    let group = line.split_once('#').and_then(|(_, group)| group.split_once('='));
                    self.attribute_groups.extend(group.map(|(id, attributes)| (id.trim(), attributes)));
                }
                (_, "target") => check_target(line).map_err(|message| start.loc().error(message))?,
                (_, "declare" | "source_filename") | (b'$', _) => {}
                _ => return Err(self.s.expected("a definition, a declaration or metadata of LLVM IR")),
            }
            self.s = start;
            self.skip_entity()?;
        }
        Ok(definitions)
    }

    /// Skips a line, and those after it that an open bracket joins to it.
    fn skip_entity(&mut self) -> Result<()> {
        if self.s.peek() == b'!' || self.s.peek().is_ascii_alphabetic() {
            self.s.skip_line();
            return Ok(());
        }
        self.s.skip_token()?;
        while self.s.on_same_line() {
            self.s.skip_brackets()?;
        }
        Ok(())
    }

    fn sweep_function(&mut self) -> Result<(Cow<'t, str>, bool)> {
        let (start, mut line) = (self.s, self.s.rest_of_line());
        let mut is_kernel = false;
        while self.s.peek() != b'@' {
            is_kernel |= matches!(self.s.peek_word(), "amdgpu_kernel" | "spir_kernel");
            self.s.skip_token()?;
        }
        let name = self.s.name(b'@')?;
        self.define(name.clone(), Symbol::Function(Lazy::Unread(start)), start.loc())?;
        let is_one_line = line.trim_end().ends_with('}');
        self.s.skip_line();
        while !is_one_line && !line.starts_with('}') {
            if self.s.at_end() {
                return start.loc().fail(format!("the input ends inside '@{name}': its '}}' is missing"));
            }
            line = self.s.rest_of_line();
            self.s.skip_line();
        }
        Ok((name, is_kernel))
    }

    fn define(&mut self, name: Cow<'t, str>, symbol: Symbol<'t>, loc: Loc) -> Result<()> {
        match self.symbols.insert(name.clone(), symbol) {
            Some(_) => loc.fail(format!("'@{name}' is defined twice")),
            None => Ok(()),
        }
    }

    /// Queues a function to be read, if it is defined.
    fn function_index(&mut self, name: &str) -> Option<u32> {
        let Symbol::Function(function) = self.symbols.get_mut(name)? else { return None };
        let index = match *function {
            Lazy::Read(index) => index,
            Lazy::Unread(start) => {
                self.functions.push(start);
                self.functions.len() as u32 - 1
            }
        };
        *function = Lazy::Read(index);
        Some(index)
    }

    /// Reads something that is defined elsewhere in the text.
    fn visit<T>(&mut self, place: Scanner<'t>, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let here = std::mem::replace(&mut self.s, place);
        let result = self.nested(read)?;
        self.s = here;
        Ok(result)
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return self.s.loc().fail(format!("types and constants nest at most {MAX_DEPTH} deep"));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }
}

fn check_target(line: &str) -> Result<(), String> {
    match line.split('"').nth(1) {
        Some(triple) if line.contains("triple") && !triple.is_empty() && !triple.starts_with("r600") => {
            Err(format!("this IR is for '{triple}', which lays data out differently: compile with --target=r600--"))
        }
        _ => Ok(()),
    }
}

/// The address spaces of the r600 target.
fn space(number: u32, loc: Loc) -> Result<Space> {
    match number {
        1 => Ok(Space::Global),
        3 => Ok(Space::Local),
        4 => Ok(Space::Constant),
        5 => Ok(Space::Private),
        7 => Ok(Space::Arguments),
        _ => loc.fail(format!(
            "address space {number} is not supported; use 1 (global), 3 (local), 4 (constant) or 5 (private)"
        )),
    }
}
