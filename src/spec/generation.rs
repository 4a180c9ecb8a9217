//! The generations of chips, and what a row says about each.

use super::{Dialect, List, unknown};
use serde::de::{Deserialize, Deserializer, Error, Visitor};
use std::collections::BTreeMap;
use std::fmt;

/// TeraScale's four, and then GCN's. Any `Gfx` with a number names one, so that a table can add the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Generation(pub u8);

const TERASCALE: [&str; 4] = ["R600", "R700", "Evergreen", "Cayman"];
const FIRST_GFX: u8 = 6;

impl Generation {
    pub const R600: Generation = Generation(0);
    pub const R700: Generation = Generation(1);
    pub const EVERGREEN: Generation = Generation(2);
    pub const CAYMAN: Generation = Generation(3);
    const FIRST_GCN: Generation = Generation(TERASCALE.len() as u8);

    /// As many as a rule has bits for.
    pub fn all() -> impl Iterator<Item = Generation> {
        (0..u16::BITS as u8).map(Generation)
    }

    pub fn first_of(dialect: Dialect) -> Generation {
        if dialect == Dialect::Gcn { Self::FIRST_GCN } else { Self::R600 }
    }

    #[inline]
    pub fn dialect(self) -> Dialect {
        if self >= Self::FIRST_GCN { Dialect::Gcn } else { Dialect::R600 }
    }

    #[inline]
    fn place_in_family(self) -> usize {
        self.0.checked_sub(Self::FIRST_GCN.0).unwrap_or(self.0).into()
    }

    pub fn name(self) -> String {
        let gfx = || format!("Gfx{}", self.0 - Self::FIRST_GCN.0 + FIRST_GFX);
        TERASCALE.get(usize::from(self.0)).map_or_else(gfx, |&name| name.to_owned())
    }
}

impl<'de> Deserialize<'de> for Generation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Name;
        impl Visitor<'_> for Name {
            type Value = Generation;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a generation, such as Evergreen or Gfx9")
            }

            fn visit_str<E: Error>(self, name: &str) -> Result<Generation, E> {
                let found = Generation::all().find(|generation| generation.name() == name);
                found.ok_or_else(|| E::custom(unknown("generation", name, TERASCALE.into_iter().chain(["Gfx9"]))))
            }
        }
        deserializer.deserialize_identifier(Name)
    }
}

/// A value for each generation of one family. The last holds for all later ones.
#[derive(Clone, Copy, Debug)]
pub struct ByGeneration<T: 'static>(pub List<T>);

impl<T> ByGeneration<T> {
    /// Each of `changes` holds until the next, and none holds after `last`.
    pub(super) fn new<C>(
        dialect: Dialect,
        changes: &BTreeMap<Generation, C>,
        last: Option<Generation>,
        value: impl Fn(Option<&C>) -> T,
    ) -> Self {
        let first = Generation::first_of(dialect).0;
        let end = changes.keys().map(|since| since.0).chain(last.map(|last| last.0 + 1)).fold(first, u8::max);
        let at = |generation: Generation| {
            let latest = changes.range(..=generation).next_back().map(|(_, change)| change);
            value(latest.filter(|_| last.is_none_or(|last| generation <= last)))
        };
        ByGeneration((first..=end).map(Generation).map(at).collect())
    }
}

impl<T> std::ops::Index<Generation> for ByGeneration<T> {
    type Output = T;

    #[inline]
    fn index(&self, generation: Generation) -> &T {
        &self.0[generation.place_in_family().min(self.0.len() - 1)]
    }
}
