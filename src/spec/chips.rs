//! The chip table, `dialects/chips.ron`.

use super::{Dialect, List, RowError, TableError, TableFile, intern, unknown};
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub enum Generation {
    R600,
    R700,
    Evergreen,
    Cayman,
    Gfx6,
    Gfx7,
    Gfx8,
    Gfx9,
}

impl Generation {
    /// How many each family has.
    pub const COUNT: usize = 4;
    pub const TERASCALE: [Generation; Self::COUNT] = [Self::R600, Self::R700, Self::Evergreen, Self::Cayman];
    pub const GCN: [Generation; Self::COUNT] = [Self::Gfx6, Self::Gfx7, Self::Gfx8, Self::Gfx9];

    /// Its place in its family, by which an op's row lists opcodes.
    pub fn column(self) -> usize {
        self as usize % Self::COUNT
    }

    pub fn dialect(self) -> Dialect {
        if self >= Self::Gfx6 { Dialect::Gcn } else { Dialect::R600 }
    }
}

/// A set of chip features, a bit each.
pub type Features = u32;

#[derive(Clone, Copy, Debug)]
pub struct Chip {
    pub name: &'static str,
    pub aliases: List<&'static str>,
    pub generation: Generation,
    pub features: Features,
    /// `e_flags` of its objects.
    pub elf_flags: u32,
    pub wave_size: u8,
    /// Elements in a row of the control-flow stack.
    pub stack_row: u8,
    pub lds_dwords: u32,
    /// The vector registers of a lane, which the waves of a SIMD share.
    pub gprs: u16,
    /// The scalar registers that code can name.
    pub sgprs: u8,
    /// The widths that `amdil` values may have.
    pub widths: List<u8>,
    pub pipeline: &'static str,
}

impl Chip {
    pub fn is_gcn(&self) -> bool {
        self.generation.dialect() == Dialect::Gcn
    }

    #[inline]
    pub fn has(&self, features: Features) -> bool {
        self.features & features == features
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ChipFile {
    #[serde(rename = "version")]
    _version: u32,
    features: Vec<String>,
    families: Vec<Family>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Family {
    generation: Generation,
    has: Vec<String>,
    lds_dwords: u32,
    #[serde(default)]
    sgprs: u8,
    widths: Vec<u8>,
    pipeline: String,
    chips: Vec<Row>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    chip: String,
    #[serde(default)]
    aliases: Vec<String>,
    elf_flags: u32,
    wave_size: u8,
    #[serde(default)]
    stack_row: u8,
    gprs: Option<u16>,
    has: Vec<String>,
}

pub(super) fn parse_features(names: &[String], known: &[&str]) -> Result<Features, RowError> {
    names.iter().try_fold(0, |all, name| match known.iter().position(|feature| feature == name) {
        Some(bit) => Ok(all | 1 << bit),
        None => Err(RowError::new(name, unknown("feature", name, known.iter().copied()))),
    })
}

/// The names of the features, and the chips.
pub fn load_chips(file: TableFile) -> Result<(List<&'static str>, List<Chip>), TableError> {
    let parsed: ChipFile = file.parse()?;
    let features: List<&str> = parsed.features.into_iter().map(intern).collect();
    let mut chips = Vec::new();
    for family in &parsed.families {
        let common = parse_features(&family.has, &features).map_err(|error| file.locate(0, error))?;
        for row in &family.chips {
            let locate = |error| file.locate(file.find_row(0, "chip", &row.chip), error);
            let is_sound = match family.generation.dialect() {
                Dialect::Gcn => row.wave_size == 64,
                _ => [16, 32, 64].contains(&row.wave_size) && [4, 8].contains(&row.stack_row),
            };
            if !is_sound {
                return Err(locate(RowError::new(
                    "wave_size",
                    "a wave has 64 lanes, or 16 or 32 on TeraScale, where a row has 4 or 8 elements",
                )));
            }
            chips.push(Chip {
                name: intern(&row.chip),
                aliases: row.aliases.iter().map(intern).collect(),
                generation: family.generation,
                features: common | parse_features(&row.has, &features).map_err(locate)?,
                elf_flags: row.elf_flags,
                wave_size: row.wave_size,
                stack_row: row.stack_row,
                lds_dwords: family.lds_dwords,
                gprs: row.gprs.unwrap_or(256),
                sgprs: family.sgprs,
                widths: family.widths.iter().copied().collect(),
                pipeline: intern(&family.pipeline),
            });
        }
    }
    Ok((features, chips.into_iter().collect()))
}
