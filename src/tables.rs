//! The built-in tables, which the build script makes from `dialects/`, `rewrites/` and `passes/`.

use crate::spec::{Chip, Op, OpCode, unknown};

#[allow(clippy::all, reason = "generated")]
mod generated {
    use crate::spec::{Action::*, Claim::*, Class::*, Form::*, Role::*, Storage::*, Term::*, Test::*, Unit::*};
    use crate::spec::{Branch, Chip, Invocation, List, Op, OpCode, Pass, Port, Rule, Step};
    use crate::spec::{
        Dialect::*,
        Generation::{self, Cayman, Evergreen, Gfx6, Gfx7, Gfx8, Gfx9, R700},
        Width::*,
    };
    include!(concat!(env!("OUT_DIR"), "/tables.rs"));
}

#[allow(dead_code, reason = "most ops are named in the tables alone")]
mod names {
    include!(concat!(env!("OUT_DIR"), "/names.rs"));
}

pub use generated::{CHIPS, FEATURES, OPS, PASSES, RULE_SETS, RULES, TRIE};
pub use names::{amdil, feature, gcn, generic, r600};

impl OpCode {
    #[inline]
    pub fn row(self) -> &'static Op {
        &OPS[self.index()]
    }

    pub fn all() -> impl Iterator<Item = OpCode> + Clone {
        (0..OPS.len() as u16).map(OpCode)
    }
}

fn names_of(chip: &'static Chip) -> impl Iterator<Item = &'static str> {
    chip.aliases.0.iter().copied().chain([chip.name])
}

pub fn chip_names() -> impl Iterator<Item = &'static str> {
    CHIPS.iter().flat_map(names_of)
}

/// Finds a chip by its name or an alias, in any letter case.
pub fn find_chip(name: &str) -> Result<&'static Chip, String> {
    let found = CHIPS.iter().find(|chip| names_of(chip).any(|other| other.eq_ignore_ascii_case(name.trim())));
    found.ok_or_else(|| unknown("chip", name, chip_names()) + " (--mcpu=help lists the chips)")
}
