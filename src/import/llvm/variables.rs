//! Global variables: their linkage, and their initial contents.

use super::constants::Constant;
use super::types::Ty;
use super::{Lazy, MAX_VARIABLE, Reader, Symbol};
use crate::error::{Loc, Result};
use crate::ir::{Attrs, Binding, Global, Key, Linkage, Type, Visibility};
use crate::spec::Space;
use crate::syntax::Scanner;

/// What stands between a variable's name and its type.
struct Prefix {
    linkage: Linkage,
    address_space: u32,
    is_declared: bool,
    is_constant: bool,
    /// Every module that refers to it has a definition of its own.
    is_discardable: bool,
}

pub fn binding_of(word: &str) -> Option<Binding> {
    match word {
        "private" | "internal" | "available_externally" => Some(Binding::Local),
        "weak" | "weak_odr" | "linkonce" | "linkonce_odr" | "common" | "extern_weak" => Some(Binding::Weak),
        _ => None,
    }
}

impl<'t> Reader<'t, '_> {
    /// The index of the global that is named next.
    pub fn global(&mut self) -> Result<u32> {
        let (loc, name) = (self.s.loc(), self.s.name(b'@')?);
        self.global_named(&name, loc)
    }

    fn global_named(&mut self, name: &str, loc: Loc) -> Result<u32> {
        match self.symbols.get_mut(name) {
            Some(Symbol::Global(Lazy::Read(index))) => Ok(*index),
            Some(Symbol::Global(global @ Lazy::Unread(_))) => {
                let index = self.module.globals.len() as u32;
                if let Lazy::Unread(place) = std::mem::replace(global, Lazy::Read(index)) {
                    self.visit(place, Self::global_definition)
                        .inspect_err(|_| self.forget_globals_from(index as usize))?;
                }
                Ok(index)
            }
            Some(Symbol::Function(..)) => loc.fail("pointers to functions are not supported"),
            None => loc.fail(format!("'@{name}' is not defined")),
        }
    }

    /// The host, or another module, may use a variable that no kernel does.
    pub fn read_unreferenced_variables(&mut self) {
        let (variables, mut used) = (self.variables.clone(), Vec::new());
        for (_, start) in variables.iter().filter(|(name, _)| matches!(&**name, "llvm.used" | "llvm.compiler.used")) {
            used.extend(names_in_line(*start).skip(1));
        }
        for (name, start) in variables.iter().filter(|(name, _)| !name.starts_with("llvm.")) {
            let (is_used, known) = (used.contains(name), self.module.globals.len());
            self.s = *start;
            let is_unneeded = self.s.name(b'@').and_then(|_| self.prefix()).is_ok_and(|prefix| {
                let is_private = prefix.linkage.binding == Binding::Local || prefix.is_discardable;
                prefix.is_declared || prefix.address_space == 3 || is_private && !is_used
            });
            match if is_unneeded { continue } else { self.global_named(name, start.loc()) } {
                Ok(index) => {
                    let global = &mut self.module.globals[index as usize];
                    if global.linkage().binding == Binding::Local {
                        global.attrs = global.attrs.with(self.arena, Key::Used, 1);
                    }
                }
                Err(error) => {
                    self.forget_globals_from(known);
                    self.warn(error.loc(), format!("'@{name}' is left out, as no kernel uses it: {}", error.message()));
                }
            }
        }
    }

    fn forget_globals_from(&mut self, first: usize) {
        self.module.globals.truncate(first);
        for (name, start) in &self.variables {
            if let Some(Symbol::Global(global)) = self.symbols.get_mut(name)
                && matches!(*global, Lazy::Read(index) if index as usize >= first)
            {
                *global = Lazy::Unread(*start);
            }
        }
    }

    fn prefix(&mut self) -> Result<Prefix> {
        let linkage = Linkage { binding: Binding::Global, visibility: Visibility::Default };
        let mut prefix =
            Prefix { linkage, address_space: 0, is_declared: false, is_constant: false, is_discardable: false };
        loop {
            let word = self.s.peek_word();
            prefix.linkage.binding = binding_of(word).unwrap_or(prefix.linkage.binding);
            match word {
                "global" | "constant" => return Ok(Prefix { is_constant: self.s.word() == "constant", ..prefix }),
                "addrspace" => {
                    prefix.address_space = self.address_space()?;
                    continue;
                }
                "ifunc" | "thread_local" => return self.s.loc().fail(format!("'{word}' is not supported")),
                "external" | "extern_weak" => prefix.is_declared = true,
                "linkonce" | "linkonce_odr" => prefix.is_discardable = true,
                "hidden" => prefix.linkage.visibility = Visibility::Hidden,
                "protected" => prefix.linkage.visibility = Visibility::Protected,
                _ if self.s.on_same_line() => {}
                _ => return self.s.loc().fail("expected a variable: 'global' or 'constant'"),
            }
            self.s.skip_token()?;
        }
    }

    fn global_definition(&mut self) -> Result<()> {
        let loc = self.locate_line();
        let (name, prefix) = (self.arena.alloc_str(&self.s.name(b'@')?), self.prefix()?);
        let space = match self.space(prefix.address_space, loc)? {
            Space::Local => Space::Local,
            Space::Constant if !self.is_gcn && !prefix.is_declared => Space::Constant,
            // The host may write what is in the constant address space, unless it is `constant` too.
            Space::Global | Space::Constant | Space::Flat if self.is_gcn => {
                if prefix.is_constant {
                    Space::Constant
                } else {
                    Space::Global
                }
            }
            _ if self.is_gcn => return loc.fail(format!("'@{name}' is in neither local nor global memory")),
            _ => return loc.fail(format!("'@{name}' is neither in local memory nor a constant with a value")),
        };
        let ty = self.ty()?;
        let is_zero_filled = prefix.is_declared || matches!(self.s.peek_word(), "zeroinitializer" | "undef" | "poison");
        let most = if is_zero_filled && space == Space::Global { u64::from(u32::MAX) - 1 } else { MAX_VARIABLE };
        if ty.size() > most {
            return loc.fail(format!("a variable has at most {most} bytes"));
        }
        let index = self.module.globals.len();
        self.module.globals.push(Global::new(name, space, ty.size() as u32, ty.align() as u32, loc));
        let initial = if prefix.is_declared { Constant::Poison } else { self.constant(ty)? };
        if space == Space::Local && !matches!(initial, Constant::Poison) {
            return loc.fail("a variable in local memory cannot have an initial value");
        }
        let mut attrs = Vec::new();
        if self.is_gcn {
            attrs.extend(prefix.linkage.attrs(Linkage::INTERNAL).filter(|_| space != Space::Local));
            attrs.extend(
                (prefix.is_declared && (space != Space::Local || ty.size() == 0)).then_some((Key::Declared, 1)),
            );
            let address =
                self.attachment(self.s.rest_of_statement(), "!absolute_symbol").map(super::metadata::integers);
            attrs.extend(
                address.and_then(|range| Some((Key::Offset, *range.first()?))).filter(|_| space == Space::Local),
            );
        }
        while self.s.on_same_line() {
            if self.s.eat_word("align") {
                self.module.globals[index].align = self.s.number()?;
            } else if self.is_gcn && self.s.eat_word("section") {
                attrs.push((Key::Section, self.module.add_text(self.arena, &self.s.bare_name()?)));
            } else {
                self.s.skip_brackets()?;
            }
        }
        let (global, pointer) = (&mut self.module.globals[index], if self.is_gcn { Type::I64 } else { Type::I32 });
        global.attrs = Attrs(self.arena.alloc_slice_copy(&attrs));
        lay_out(&initial, ty, 0, pointer, global)
    }
}

fn names_in_line<'t>(mut s: Scanner<'t>) -> impl Iterator<Item = std::borrow::Cow<'t, str>> {
    let line = s.loc().line;
    std::iter::from_fn(move || {
        while s.loc().line == line && s.peek() != b'@' {
            s.skip_token().ok()?;
        }
        (s.loc().line == line).then(|| s.name(b'@').ok())?
    })
}

fn lay_out(constant: &Constant, ty: Ty, offset: usize, pointer: Type, global: &mut Global) -> Result<()> {
    let bytes = ty.as_type().map_or(0, Type::bytes) as usize;
    let bits = match *constant {
        Constant::Poison | Constant::Zero => return Ok(()),
        Constant::Bits(bits) => bits,
        Constant::Flat(..) => return global.loc.fail("a table cannot hold a generic pointer to local memory"),
        Constant::Combined(..) => return global.loc.fail("a table cannot hold a sum or a difference of addresses"),
        Constant::Address(..) if bytes < pointer.bytes() as usize => {
            return global.loc.fail("a table cannot hold a part of an address, or a pointer to local memory");
        }
        Constant::Address(target, at) => {
            global.pointers.push((offset as u32, target));
            at.into()
        }
        Constant::Members(_) if ty.as_type().is_some_and(|ty| ty.bits % 8 != 0) => {
            return global.loc.fail("a table cannot hold vectors whose lanes are not whole bytes");
        }
        Constant::Members(ref members) => {
            let mut members = members.iter().zip((0..).map_while(|index| ty.member(index)));
            return members
                .try_for_each(|(member, (ty, at))| lay_out(member, ty, offset + at as usize, pointer, global));
        }
    };
    global.data.resize(global.data.len().max(offset + bytes), 0);
    global.data[offset..offset + bytes].copy_from_slice(&bits.to_le_bytes()[..bytes]);
    Ok(())
}
