//! The chip table, `dialects/chips.ron`.

use super::{Dialect, Generation, List, RowError, TableError, TableFile, intern, unknown};
use serde::Deserialize;

/// A set of chip features, a bit each.
pub type Features = u128;

/// Something that a target id can turn on or off.
#[derive(Clone, Copy, Debug)]
pub struct TargetSetting {
    pub name: &'static str,
    /// Of its two bits in `elf_flags`.
    pub shift: u8,
    /// On the cards as they are sold.
    pub is_usually_on: bool,
}

impl TargetSetting {
    const UNSUPPORTED: u32 = 0;
    const ANY: u32 = 1;
    const OFF: u32 = 2;

    fn bits(self, chip: &Chip) -> u32 {
        if chip.is_gcn() { chip.elf_flags >> self.shift & 3 } else { Self::UNSUPPORTED }
    }

    pub fn is_supported_by(self, chip: &Chip) -> bool {
        self.bits(chip) != Self::UNSUPPORTED
    }

    /// Nothing if the chip's code suits both ways.
    pub fn value(self, chip: &Chip) -> Option<bool> {
        (self.bits(chip) > Self::ANY).then(|| self.bits(chip) != Self::OFF)
    }

    pub fn elf_flags(self, chip: &Chip, is_on: bool) -> u32 {
        chip.elf_flags & !(3 << self.shift) | (Self::OFF + u32::from(is_on)) << self.shift
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Chip {
    pub name: &'static str,
    /// The name with the settings that are fixed, as in `gfx906:xnack-`.
    pub id: &'static str,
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
    /// The most of those that a vertex shader, and a fragment shader, may have.
    pub stage_gprs: (u16, u16),
    /// The scalar registers that code can name.
    pub sgprs: u8,
    /// Those of a SIMD, and how many it allots at a time.
    pub sgpr_file: (u32, u32),
    /// As in the kernel's `amdgpu_drm.h`.
    pub driver_family: u32,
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
    #[serde(default)]
    settings: Vec<SettingRow>,
    families: Vec<Family>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SettingRow {
    setting: String,
    shift: u8,
    off_toggles: Vec<String>,
    #[serde(default)]
    usually_on: bool,
}

pub struct ChipTable {
    pub features: List<&'static str>,
    pub settings: List<TargetSetting>,
    pub chips: List<Chip>,
    /// The chips again, with each choice of settings.
    pub variants: List<Chip>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Family {
    generation: Generation,
    has: Vec<String>,
    lds_dwords: u32,
    #[serde(default)]
    sgprs: u8,
    sgpr_file: Option<(u32, u32)>,
    #[serde(default)]
    driver_family: u32,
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
    stage_gprs: Option<(u16, u16)>,
    has: Vec<String>,
}

pub(super) fn parse_features(names: &[String], known: &[&str]) -> Result<Features, RowError> {
    names.iter().try_fold(0, |all, name| match known.iter().position(|feature| feature == name) {
        Some(bit) => Ok(all | 1 << bit),
        None => Err(RowError::new(name, unknown("feature", name, known.iter().copied()))),
    })
}

pub fn load_chips(file: TableFile) -> Result<ChipTable, TableError> {
    let parsed: ChipFile = file.parse()?;
    if let Some(extra) = parsed.features.get(Features::BITS as usize) {
        return Err(file.locate(0, RowError::new(extra, format!("there are at most {} features", Features::BITS))));
    }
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
                id: intern(&row.chip),
                aliases: row.aliases.iter().map(intern).collect(),
                generation: family.generation,
                features: common | parse_features(&row.has, &features).map_err(locate)?,
                elf_flags: row.elf_flags,
                wave_size: row.wave_size,
                stack_row: row.stack_row,
                lds_dwords: family.lds_dwords,
                gprs: row.gprs.unwrap_or(256),
                stage_gprs: row.stage_gprs.unwrap_or((124, 124)),
                sgprs: family.sgprs,
                sgpr_file: family.sgpr_file.unwrap_or((512, 8)),
                driver_family: family.driver_family,
                widths: family.widths.iter().copied().collect(),
                pipeline: intern(&family.pipeline),
            });
        }
    }
    let (plain, mut settings) = (chips.len(), Vec::new());
    for row in &parsed.settings {
        let setting = TargetSetting { name: intern(&row.setting), shift: row.shift, is_usually_on: row.usually_on };
        let toggled = parse_features(&row.off_toggles, &features).map_err(|error| file.locate(0, error))?;
        let fixed = |chip: &Chip, is_on: bool| Chip {
            id: intern(format!("{}:{}{}", chip.id, setting.name, if is_on { '+' } else { '-' })),
            elf_flags: setting.elf_flags(chip, is_on),
            features: if is_on { chip.features } else { chip.features ^ toggled },
            ..*chip
        };
        let supporting = chips.iter().filter(|chip| setting.is_supported_by(chip));
        chips.extend(Vec::from_iter(supporting.flat_map(|chip| [fixed(chip, false), fixed(chip, true)])));
        settings.push(setting);
    }
    let variants = chips.split_off(plain).into_iter().collect();
    Ok(ChipTable { features, settings: settings.into_iter().collect(), chips: chips.into_iter().collect(), variants })
}
