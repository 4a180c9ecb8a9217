//! The names of a function's values and blocks. Most are small numbers, which need no hashing.

use crate::error::Result;
use crate::syntax::Scanner;
use hashbrown::HashMap;
use std::borrow::Cow;
use std::fmt;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Name<'t> {
    Number(u32),
    /// Never what a number prints as.
    Text(Cow<'t, str>),
}

impl<'t> Name<'t> {
    pub fn new(text: Cow<'t, str>) -> Self {
        let is_plain = matches!(text.as_bytes(), [b'0'] | [b'1'..=b'9', ..]);
        is_plain.then(|| text.parse().ok()).flatten().map_or(Name::Text(text), Name::Number)
    }

    /// Reads `%name`.
    #[inline]
    pub fn read(s: &mut Scanner<'t>) -> Result<Self> {
        match s.eat_numbered(b'%') {
            Some(number) => Ok(Name::Number(number)),
            None => s.name(b'%').map(Name::new),
        }
    }

    /// That of `%7`, and of `%007` too.
    #[inline]
    pub fn number(&self) -> Option<u32> {
        match self {
            Name::Number(number) => Some(*number),
            Name::Text(text) => text.parse().ok(),
        }
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Name::Number(number) => number.fmt(f),
            Name::Text(text) => text.fmt(f),
        }
    }
}

pub struct NameMap<'t, T> {
    numbered: Vec<Option<T>>,
    others: HashMap<Name<'t>, Option<T>>,
}

impl<'t, T: Copy> NameMap<'t, T> {
    /// It is fastest for the numbers below `count`.
    pub fn new(count: usize) -> Self {
        NameMap { numbered: vec![None; count], others: HashMap::new() }
    }

    #[inline]
    pub fn entry(&mut self, name: &Name<'t>) -> &mut Option<T> {
        match *name {
            Name::Number(number) if (number as usize) < self.numbered.len() => &mut self.numbered[number as usize],
            _ => self.hashed_entry(name),
        }
    }

    #[inline(never)]
    fn hashed_entry(&mut self, name: &Name<'t>) -> &mut Option<T> {
        self.others.entry(name.clone()).or_default()
    }
}
