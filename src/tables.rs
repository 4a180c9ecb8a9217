//! The built-in tables, which the build script makes from `dialects/`, `rewrites/` and `passes/`.

use crate::spec::{Chip, Op, OpCode, TargetSetting, unknown};

#[allow(clippy::all, reason = "generated")]
mod generated {
    use crate::spec::{Action::*, Claim::*, Class::*, Form::*, Role::*, Storage::*, Term::*, Test::*, Unit::*};
    use crate::spec::{Branch, Chip, Few, Invocation, List, Op, OpCode, Pass, Port, Rule, Step, TargetSetting};
    use crate::spec::{ByGeneration, Dialect::*, Directions, Generation, Implicit::*, Lemma, Method::*, Width::*};
    #[allow(unused_imports, reason = "a built-in rule may be one on the source")]
    use crate::spec::{OnSource, Shared::BuiltIn, Siblings, Trie};
    include!(concat!(env!("OUT_DIR"), "/tables.rs"));
}

mod timing {
    use crate::spec::{Cause::*, CountedEvent, Counter::*, Encoding::*, Guarded::*, Hazard, List, OpCode, Touch::*};
    include!(concat!(env!("OUT_DIR"), "/timing.rs"));
}

#[allow(dead_code, reason = "most ops are named in the tables alone")]
mod names {
    include!(concat!(env!("OUT_DIR"), "/names.rs"));
}

pub use generated::{
    CHIP_VARIANTS, CHIPS, FEATURES, OPS, PASSES, RULE_SETS, RULES, SOURCE_RULES, TARGET_SETTINGS, TRIE,
};
pub use names::{amdil, feature, gcn, generic, r600};
pub use timing::{EVENTS, HAZARDS};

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

/// Finds a chip by its name or an alias, in any letter case. Settings may follow, as in `gfx906:xnack-`.
pub fn find_chip(id: &str) -> Result<&'static Chip, String> {
    let (name, settings) = id.split_once(':').map_or((id, None), |(name, settings)| (name, Some(settings)));
    let wanted = name.trim();
    let found = CHIPS.iter().find(|chip| names_of(chip).any(|other| other.eq_ignore_ascii_case(wanted)));
    let chip = found.ok_or_else(|| unknown("chip", name, chip_names()) + " (--mcpu=help lists the chips)")?;
    settings.into_iter().flat_map(|settings| settings.split(':')).map(str::trim).try_fold(chip, |chip, word| {
        let name = word.strip_suffix(['+', '-']).ok_or_else(|| format!("a setting ends in + or -, as in '{word}-'"))?;
        let names = || TARGET_SETTINGS.iter().map(|setting| setting.name);
        let setting = find_setting(name).ok_or_else(|| unknown("setting", name, names()))?;
        chip.with_setting(setting, word.ends_with('+'))
    })
}

pub fn find_setting(name: &str) -> Option<TargetSetting> {
    TARGET_SETTINGS.iter().copied().find(|setting| setting.name.eq_ignore_ascii_case(name))
}

/// The GCN chip that an object's `e_flags` name.
pub fn chip_of_flags(elf_flags: u32) -> Option<&'static Chip> {
    let exact = CHIP_VARIANTS.iter().find(|chip| chip.elf_flags == elf_flags);
    exact.or_else(|| CHIPS.iter().find(|chip| chip.is_gcn() && chip.elf_flags as u8 == elf_flags as u8))
}

impl Chip {
    /// What a chip lacks is off already.
    pub fn with_setting(&'static self, setting: TargetSetting, is_on: bool) -> Result<&'static Chip, String> {
        match (setting.is_supported_by(self), setting.value(self)) {
            (false, _) if is_on => Err(format!("{} has no {}", self.name, setting.name)),
            (_, Some(other)) if other != is_on => Err(format!("{} is both on and off for {}", setting.name, self.name)),
            (false, _) => Ok(self),
            _ => Ok(chip_of_flags(setting.elf_flags(self, is_on)).unwrap_or(self)),
        }
    }

    /// Takes from another the settings that this chip leaves open.
    pub fn completed_by(&'static self, other: &Chip) -> &'static Chip {
        let fixed = TARGET_SETTINGS.iter().filter_map(|&setting| Some((setting, setting.value(other)?)));
        fixed.fold(self, |chip, (setting, is_on)| chip.with_setting(setting, is_on).unwrap_or(chip))
    }
}
