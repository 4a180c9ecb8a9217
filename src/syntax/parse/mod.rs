//! Parses what the printer prints, and what MLIR's tools make of it. Each op may be in either form.

mod assembly;
mod attributes;
mod body;
mod generic_form;

use super::{ASSEMBLY, Scanner};
use crate::error::{FileId, Loc, Result};
use crate::ir::*;
use crate::spec::{OpCode, Space, unknown};
use crate::tables::generic;
use attributes::Dictionary;
use body::BodyParser;
use bumpalo::Bump;
use hashbrown::HashMap;
use std::borrow::Cow;

pub fn parse<'a>(arena: &'a Bump, text: &str, file: FileId) -> Result<Module<'a>> {
    let s = Scanner::new(text, file, b'/');
    let ops = OpCode::all().map(|code| (code.row().name, code)).collect();
    let (symbols, aliases, assembly, module) = Default::default();
    let mut parser = Parser { arena, s, ops, symbols, aliases, assembly, module };
    parser.look_ahead()?;
    parser.module()?;
    parser.assemble()?;
    verify_module(&parser.module)?;
    Ok(parser.module)
}

struct Parser<'t, 'a> {
    arena: &'a Bump,
    s: Scanner<'t>,
    ops: HashMap<&'static str, OpCode>,
    /// Each function and global, with its index.
    symbols: HashMap<Cow<'t, str>, (Key, u32)>,
    /// MLIR prints locations apart, as `#loc1 = loc(...)`.
    aliases: HashMap<Cow<'t, str>, Option<Loc>>,
    assembly: Vec<assembly::Unassembled>,
    module: Module<'a>,
}

impl<'t, 'a> Parser<'t, 'a> {
    /// Finds the symbols and aliases, since one may be used before it is defined.
    fn look_ahead(&mut self) -> Result<()> {
        let (start, mut counts, mut unnamed) = (self.s, [0, 0], None);
        while !self.s.at_end() {
            let (before, is_quoted) = (self.s, self.s.peek() == b'"');
            if let Some(name) = self.alias_name() {
                let loc = self.location()?;
                self.aliases.insert(name, loc);
                continue;
            }
            self.s.skip_token()?;
            let mut declare = |key: Key| {
                counts[usize::from(key == Key::Global)] += 1;
                Some((key, counts[usize::from(key == Key::Global)] - 1))
            };
            match before.peek_name() {
                _ if is_quoted && self.s.peek() != b'(' => continue,
                "generic.kernel" | "generic.func" => unnamed = declare(Key::Callee),
                "generic.global" => unnamed = declare(Key::Global),
                "sym_name" => {}
                _ => continue,
            }
            if let Some(symbol) = unnamed.take_if(|_| self.s.eat(b'@') || self.s.eat(b'='))
                && let loc = self.s.loc()
                && self.symbols.insert(self.s.bare_name()?, symbol).is_some()
            {
                return loc.fail("this symbol is defined twice");
            }
        }
        self.s = start;
        Ok(())
    }

    /// Moves past `#name =`, if that comes next.
    fn alias_name(&mut self) -> Option<Cow<'t, str>> {
        let mut s = self.s;
        let name = (s.eat(b'#').then(|| s.word())).filter(|_| s.eat(b'=') && s.peek_word() == "loc")?;
        self.s = s;
        Some(name.into())
    }

    fn skip_aliases(&mut self) -> Result<()> {
        while self.alias_name().is_some() {
            self.location()?;
        }
        Ok(())
    }

    fn module(&mut self) -> Result<()> {
        self.skip_aliases()?;
        if self.s.peek_name() == "builtin.module" && self.s.peek() == b'"' {
            self.generic_module()?;
        } else if self.s.eat_word("module") || self.s.eat_word("builtin.module") {
            if self.s.eat_word("attributes") {
                self.module_attributes()?;
            }
            self.s.expect(b'{')?;
            self.declarations(|s| s.eat(b'}'))?;
        } else {
            self.declarations(|s| s.at_end())?;
        }
        self.location()?;
        self.skip_aliases()?;
        if self.s.at_end() { Ok(()) } else { Err(self.s.expected("the end of the input")) }
    }

    fn module_attributes(&mut self) -> Result<()> {
        const KEYS: [(usize, &str); 3] =
            [(0, "generic.cpu"), (1, "generic.code_object_version"), (2, "generic.printf")];
        let attribute = |p: &mut Self| {
            let key = p.keyword("module attribute", &KEYS)?;
            p.s.expect(b'=')?;
            let loc = p.s.loc();
            match key {
                0 => p.module.cpu = Some(p.arena.alloc_str(&p.s.bare_name()?)),
                1 => {
                    let version = CodeObjectVersion::new(p.integer()?).map_err(|reason| loc.error(reason))?;
                    p.module.code_object_version = Some(version);
                }
                _ => p.module.printf_formats = p.list(*b"[]", |p| Ok(&*p.arena.alloc_slice_copy(&p.s.string()?)))?,
            }
            Ok(())
        };
        self.list(*b"{}", attribute).map(drop)
    }

    fn declarations(&mut self, is_done: impl Fn(&mut Scanner) -> bool) -> Result<()> {
        while !is_done(&mut self.s) {
            let (loc, is_generic, word) = (self.s.loc(), self.s.peek() == b'"', self.s.peek_name());
            let usage = Usage::KEYWORDS.iter().find(|(_, keyword)| *keyword == word).map(|(usage, _)| *usage);
            let others = ["generic.kernel", "generic.func", "generic.global"];
            if word.is_empty() {
                return Err(self.s.expected("'generic.kernel', 'generic.func' or 'generic.global'"));
            } else if usage.is_none() && !others.contains(&word) {
                return loc.fail(unknown(
                    "declaration",
                    word,
                    others.into_iter().chain(Usage::KEYWORDS.map(|(_, name)| name)),
                ));
            }
            self.s.skip_token()?;
            match (usage, word, is_generic) {
                (Some(usage), _, false) => self.variable(usage, loc)?,
                (Some(usage), _, true) => self.generic_variable(usage, loc)?,
                (_, "generic.global", false) => self.global(loc)?,
                (_, "generic.global", true) => self.generic_global(loc)?,
                _ => self.function(word == "generic.kernel", is_generic, loc)?,
            }
        }
        Ok(())
    }

    fn global(&mut self, loc: Loc) -> Result<()> {
        let name = self.s.name(b'@')?;
        let attrs = self.dictionary()?.attrs;
        let data = if self.s.eat(b'=') { self.s.string()?.into_owned() } else { Vec::new() };
        let mut pointers = Vec::new();
        while self.s.eat(b',') {
            let target = self.symbol(Key::Global)?;
            self.s.expect_word("at")?;
            pointers.push((self.s.number()?, target));
        }
        self.add_global(&name, attrs, data, pointers, loc)
    }

    fn add_global(
        &mut self,
        name: &str,
        attrs: Attrs,
        data: Vec<u8>,
        pointers: Vec<(u32, u32)>,
        loc: Loc,
    ) -> Result<()> {
        let (Some(space), Some(size)) = (attrs.space(), attrs.get(Key::Size)) else {
            return loc.fail("a global needs a 'space' and a 'size'");
        };
        let (name, loc) = (self.arena.alloc_str(name), self.location()?.unwrap_or(loc));
        let rest = attrs.0.iter().copied().filter(|(key, _)| !matches!(key, Key::Space | Key::Size | Key::Align));
        let (align, attrs) = (attrs.align(), Attrs(self.arena.alloc_slice_copy(&Vec::from_iter(rest))));
        self.module.globals.push(Global { name, space, size, align, data, pointers, attrs, loc });
        Ok(())
    }

    fn variable(&mut self, usage: Usage, loc: Loc) -> Result<()> {
        let name = self.arena.alloc_str(&self.s.name(b'@')?);
        self.s.expect(b':')?;
        let (ty, attrs) = (self.glsl_type()?, self.dictionary()?.attrs);
        let initial = if self.s.eat(b'=') { self.s.string()?.into_owned() } else { Vec::new() };
        let loc = self.location()?.unwrap_or(loc);
        self.module.interface.push(Variable { usage, name, ty, attrs, initial, loc });
        Ok(())
    }

    fn function(&mut self, is_kernel: bool, is_generic: bool, loc: Loc) -> Result<()> {
        let mut f = Function::new(self.arena, "", loc, 0);
        f.kind = if is_kernel { FunctionKind::Kernel } else { FunctionKind::Helper };
        let mut body = BodyParser::new(self, f);
        if is_generic { body.generic_function() } else { body.function() }?;
        let mut f = body.finish()?;
        f.loc = self.location()?.unwrap_or(loc);
        self.module.has_machine_text |=
            f.stage >= Stage::Selected || f.ops.ids().any(|op| f.ops[op].code.row().dialect.is_machine());
        self.module.functions.push(f);
        Ok(())
    }
}
