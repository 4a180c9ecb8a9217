//! The reader of textual LLVM IR.
//!
//! A first sweep notes where each type, global, function and piece of metadata is. Then the kernels are read, and
//! whatever they refer to. Pointers become integers, and a struct or array becomes a list of values.

mod aliases;
mod amdgcn;
mod atomics;
mod attributes;
mod bfloat;
mod buffers;
mod calls;
mod casts;
mod constants;
mod control;
mod copies;
mod function;
mod inline_asm;
mod instructions;
mod intrinsics;
mod limbs;
mod math;
mod memory;
mod metadata;
mod names;
mod operands;
mod pieces;
mod ranges;
mod rounding;
mod switch;
mod type_aliasing;
mod types;
mod variables;
mod vectors;
mod wave;

use crate::abi::pointer_type;
use crate::error::{Error, FileId, Loc, Result, Warning};
use crate::ir::{self, Module, Type};
use crate::spec::{Chip, Features, Space};
use crate::syntax::Scanner;
use crate::tables::find_chip;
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

pub fn read<'a>(
    arena: &'a Bump,
    text: &str,
    file: FileId,
    chip: Option<&Chip>,
    locations: Locations,
) -> Result<Module<'a>> {
    let mut reader = Reader {
        arena,
        s: Scanner::new(text, file, b';'),
        file,
        locations,
        module: Module::default(),
        types: HashMap::new(),
        symbols: HashMap::new(),
        attribute_groups: HashMap::new(),
        metadata: HashMap::with_capacity(48),
        debug_files: HashMap::new(),
        functions: Vec::new(),
        depth: 0,
        is_gcn: false,
        chip: None,
        aliases: HashMap::new(),
        alias_types: Default::default(),
        refusals: Vec::new(),
        variables: Vec::new(),
    };
    let mut triple = None;
    let mut definitions = reader.sweep(&mut triple)?;
    let named = || {
        reader
            .attribute_groups
            .values()
            .find_map(|group| find_chip(metadata::string_attribute(group, "target-cpu")?).ok())
    };
    let chip = chip.or_else(named);
    (reader.is_gcn, reader.chip) = (family(triple, chip)?, chip.copied());
    if reader.is_gcn {
        reader.read_module_metadata()?;
    }
    if definitions.iter().any(|(_, is_kernel)| *is_kernel) {
        definitions.retain(|(_, is_kernel)| *is_kernel);
    }
    for (name, _) in definitions {
        reader.function_index(&name);
    }
    while let Some(&(start, lines)) = reader.functions.get(reader.module.functions.len()) {
        reader.s = start;
        let loc = reader.locate_line();
        let function = function::read(&mut reader, lines).unwrap_or_else(|error| {
            reader.refuse(error, loc);
            ir::Function::new(arena, "", loc, 0)
        });
        reader.module.functions.push(function);
    }
    if let Some(all) = std::mem::take(&mut reader.refusals).into_iter().reduce(Error::and) {
        return Err(all);
    }
    if reader.is_gcn {
        reader.read_unreferenced_variables();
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
    /// With the number of its lines.
    Function(Lazy<'t, u32>, u32),
}

/// How deep types and constants may nest.
const MAX_DEPTH: u32 = 200;
const MAX_REFUSALS: usize = 20;
/// The largest variable, in bytes, unless it is in global memory and starts as zero.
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
    /// By the name of their `!DIFile` node.
    debug_files: HashMap<&'t str, FileId>,
    /// Where the functions start that have been given an index, and how many lines they have.
    functions: Vec<(Scanner<'t>, u32)>,
    depth: u32,
    is_gcn: bool,
    /// If it is known.
    chip: Option<Chip>,
    /// Where each alias says what it stands for.
    aliases: HashMap<Cow<'t, str>, Scanner<'t>>,
    alias_types: type_aliasing::AliasTypes<'t>,
    /// The instructions that could not be read. Reading goes on after each, so that one run reports them all.
    refusals: Vec<Error>,
    /// Each global, in the order of the text.
    variables: Vec<(Cow<'t, str>, Scanner<'t>)>,
}

impl<'t> Reader<'t, '_> {
    /// Returns each function's name, and whether it is a kernel.
    fn sweep(&mut self, triple: &mut Option<(&'t str, Loc)>) -> Result<Vec<(Cow<'t, str>, bool)>> {
        let mut definitions = Vec::new();
        while !self.s.at_end() {
            let (start, line) = (self.s, self.s.rest_of_line());
            match (self.s.peek(), self.s.peek_word()) {
                (b'!', _) => {
                    if let Some((id, node)) = metadata::split_at_key(&line[1..], "=") {
                        self.metadata.insert(id.trim_ascii(), node.trim_ascii());
                    }
                }
                (b'%', _) => {
                    let name = self.s.name(b'%')?;
                    self.s.expect(b'=')?;
                    self.s.expect_word("type")?;
                    self.types.insert(name, Lazy::Unread(self.s));
                }
                (b'@', _) => {
                    let name = self.s.name(b'@')?;
                    if matches!(&*name, "llvm.global_ctors" | "llvm.global_dtors") {
                        return start.loc().fail("global constructors and destructors are not supported");
                    }
                    if self.note_alias(name.clone(), start.loc())? {
                        self.s = start;
                        self.skip_entity()?;
                        continue;
                    }
                    self.variables.push((name.clone(), start));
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
                (_, "target") if line.contains("triple") => {
                    *triple = line.split('"').nth(1).filter(|name| !name.is_empty()).zip(Some(start.loc()))
                }
                (_, "target") if line.contains("\"E") => return start.loc().fail("these chips are little-endian"),
                (_, "target" | "declare" | "source_filename") | (b'$', _) => {}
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
        let (start, line) = (self.s, self.s.rest_of_line());
        let mut is_kernel = false;
        while self.s.peek() != b'@' {
            is_kernel |= is_kernel_convention(self.s.peek_word());
            self.s.skip_token()?;
        }
        let name = self.s.name(b'@')?;
        let is_one_line = line.trim_end().ends_with('}');
        self.s.skip_line();
        let has_end = is_one_line || self.s.skip_to_line_with(b'}');
        let lines = self.s.loc().line - start.loc().line;
        self.define(name.clone(), Symbol::Function(Lazy::Unread(start), lines), start.loc())?;
        if !has_end {
            return start.loc().fail(format!("the input ends inside '@{name}': its '}}' is missing"));
        }
        if !is_one_line {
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
        let name = self.resolved_name(name);
        let Symbol::Function(function, lines) = self.symbols.get_mut(&*name)? else { return None };
        let index = match *function {
            Lazy::Read(index) => index,
            Lazy::Unread(start) => {
                self.functions.push((start, *lines));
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

#[cold]
fn unknown_space(number: u32, loc: Loc) -> Error {
    loc.error(format!(
        "address space {number} is not supported; use 1 (global), 3 (local), 4 (constant) or 5 (private)"
    ))
}

fn is_kernel_convention(word: &str) -> bool {
    matches!(word, "amdgpu_kernel" | "spir_kernel")
}

/// Whether the IR is for GCN.
fn family(triple: Option<(&str, Loc)>, chip: Option<&Chip>) -> Result<bool> {
    const TRIPLES: [&str; 2] = ["r600--", "amdgcn-amd-amdhsa"];
    let wanted = chip.map(Chip::is_gcn);
    let Some((triple, loc)) = triple else { return Ok(wanted == Some(true)) };
    let is_gcn = triple.starts_with("amdgcn") && triple.contains("amdhsa");
    if (is_gcn || triple.starts_with("r600")) && wanted != Some(!is_gcn) {
        return Ok(is_gcn);
    }
    let advice =
        chip.map_or(TRIPLES.join(" or "), |chip| format!("{} for {}", TRIPLES[usize::from(chip.is_gcn())], chip.name));
    loc.fail(format!("this IR is for '{triple}', which lays data out differently: compile with --target={advice}"))
}

impl Reader<'_, '_> {
    fn has(&self, features: Features) -> bool {
        self.chip.is_some_and(|chip| chip.has(features))
    }

    /// Keeps the first error of each kind. One in what clang has made moves to `source`, in the text that the user wrote.
    fn refuse(&mut self, error: Error, source: Loc) {
        if self.refusals.len() < MAX_REFUSALS && self.refusals.iter().all(|other| other.message() != error.message()) {
            self.refusals.push(if self.locations == Locations::Debug { source.error(error.message()) } else { error });
        }
    }

    /// Says each thing once.
    fn warn(&mut self, loc: Loc, message: String) {
        if self.module.warnings.iter().all(|other| other.message != message) {
            self.module.warnings.push(Warning { loc, message });
        }
    }

    #[inline]
    fn space(&self, number: u32, loc: Loc) -> Result<Space> {
        match number {
            0 if self.is_gcn => Ok(Space::Flat),
            1 => Ok(Space::Global),
            3 => Ok(Space::Local),
            4 => Ok(Space::Constant),
            5 => Ok(Space::Private),
            7 if !self.is_gcn => Ok(Space::Arguments),
            _ => Err(unknown_space(number, loc)),
        }
    }

    fn pointer_to(&self, number: u32) -> Ty<'static> {
        if number == types::BUFFER_RESOURCE && self.is_gcn {
            return Ty::Pointer(Type::int(128), number);
        }
        Ty::Pointer(
            self.space(number, Loc::default()).map_or(Type::I32, |space| pointer_type(space, self.is_gcn)),
            number,
        )
    }
}
