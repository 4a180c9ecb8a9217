//! An alias is another name for a function, or for a place in a variable.

use super::variables::binding_of;
use super::{MAX_DEPTH, Reader};
use crate::error::{Loc, Result};
use crate::ir::Binding;
use crate::syntax::Scanner;
use std::borrow::Cow;

impl<'t> Reader<'t, '_> {
    /// From after a global's name. False if it is a variable.
    pub fn note_alias(&mut self, name: Cow<'t, str>, loc: Loc) -> Result<bool> {
        let (mut s, mut is_exported) = (self.s, true);
        while !s.eat_word("alias") {
            if !s.on_same_line() || matches!(s.peek_word(), "global" | "constant") {
                return Ok(false);
            }
            is_exported &= binding_of(s.peek_word()) != Some(Binding::Local) && !s.peek_word().starts_with("linkonce");
            s.skip_brackets()?;
        }
        while !s.eat(b',') {
            s.skip_brackets()?;
        }
        if is_exported {
            self.warn(loc, format!("the alias '@{name}' gets no symbol in the object"));
        }
        self.aliases.insert(name, s);
        Ok(true)
    }

    pub fn aliasee(&self, name: &str) -> Option<Scanner<'t>> {
        self.aliases.get(name).copied()
    }

    /// The function at the end of a chain of aliases.
    pub fn resolved_name<'n>(&self, name: &'n str) -> Cow<'n, str>
    where
        't: 'n,
    {
        let next = |name: &Cow<'n, str>| {
            let mut s = self.aliasee(name)?;
            while s.peek() != b'@' {
                s.skip_token().ok()?;
            }
            s.name(b'@').ok()
        };
        std::iter::successors(Some(name.into()), next).take(MAX_DEPTH as usize).last().unwrap_or_default()
    }
}
