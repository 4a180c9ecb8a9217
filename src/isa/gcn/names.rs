//! LLVM's names for registers, and for the fields that are numbers in an instruction.

use super::parse::{arguments, number};
use super::*;
use crate::spec::{Chip, Features};
use crate::tables::feature;

/// The names that stand for two registers, which `_lo` and `_hi` tell apart.
pub fn register_pairs(chip: &Chip) -> impl Iterator<Item = (&'static str, u16)> {
    let mask = chip.has(feature::XNACK_MASK).then_some(("xnack_mask", 104));
    let trap = [("tba", 108), ("tma", 110)].into_iter().filter(|_| !chip.has(feature::APERTURES));
    [("vcc", VCC), ("exec", EXEC), ("flat_scratch", flat_scratch(chip))].into_iter().chain(mask).chain(trap)
}

#[rustfmt::skip]
pub const SINGLE_REGISTERS: [(&str, u16); 9] = [
    ("m0", M0), ("src_vccz", VCCZ), ("src_execz", EXECZ), ("src_scc", SCC), ("src_shared_base", SHARED_BASE),
    ("src_shared_limit", SHARED_BASE + 1), ("src_private_base", PRIVATE_BASE), ("src_private_limit", PRIVATE_BASE + 1),
    ("src_pops_exiting_wave_id", PRIVATE_BASE + 2),
];

/// The code of `ttmp0`. The trap handler's registers end before M0.
pub fn first_trap_register(chip: &Chip) -> u16 {
    if chip.has(feature::APERTURES) { 108 } else { 112 }
}

type Names = [(&'static str, u32, Features)];

#[rustfmt::skip]
const HARDWARE_REGISTERS: &Names = &[
    ("HW_REG_MODE", 1, 0), ("HW_REG_STATUS", 2, 0), ("HW_REG_TRAPSTS", 3, 0), ("HW_REG_HW_ID", 4, 0),
    ("HW_REG_GPR_ALLOC", 5, 0), ("HW_REG_LDS_ALLOC", 6, 0), ("HW_REG_IB_STS", 7, 0),
    ("HW_REG_SH_MEM_BASES", 15, feature::APERTURES), ("HW_REG_TBA_LO", 16, feature::APERTURES),
    ("HW_REG_TBA_HI", 17, feature::APERTURES), ("HW_REG_TMA_LO", 18, feature::APERTURES),
    ("HW_REG_TMA_HI", 19, feature::APERTURES),
];

/// Those that take no operation.
#[rustfmt::skip]
const MESSAGES: &Names = &[
    ("MSG_INTERRUPT", 1, 0), ("MSG_SAVEWAVE", 4, feature::GCN3_ENCODING), ("MSG_STALL_WAVE_GEN", 5, feature::APERTURES),
    ("MSG_HALT_WAVES", 6, feature::APERTURES), ("MSG_GET_DOORBELL", 10, feature::APERTURES),
];

fn name_of(names: &Names, value: u32, chip: &Chip) -> Option<&'static str> {
    names.iter().find(|&&(_, own, needs)| own == value && chip.has(needs)).map(|&(name, ..)| name)
}

/// The numbers between the brackets of `name(...)`, each of which may be one of `names`.
fn numbers(word: &str, name: &str, names: &Names) -> Option<Vec<u32>> {
    let one = |text: &str| names.iter().find(|(own, ..)| *own == text.trim()).map(|named| named.1).or(number(text));
    arguments(word, name)?.split(',').map(one).collect()
}

pub fn print_hardware_register(bits: u32, chip: &Chip) -> String {
    let name = name_of(HARDWARE_REGISTERS, bits & 63, chip).map_or((bits & 63).to_string(), str::to_owned);
    match (bits >> 6 & 31, (bits >> 11) + 1) {
        (0, 32) => format!("hwreg({name})"),
        (first, size) => format!("hwreg({name}, {first}, {size})"),
    }
}

pub fn print_message(bits: u32, chip: &Chip) -> String {
    match name_of(MESSAGES, bits, chip) {
        Some(name) => format!("sendmsg({name})"),
        None if bits & !0x37f == 0 => format!("sendmsg({}, {}, {})", bits & 15, bits >> 4 & 7, bits >> 8),
        None => bits.to_string(),
    }
}

const INDEXED: [&str; 4] = ["SRC0", "SRC1", "SRC2", "DST"];

pub fn print_indexed(bits: u32) -> String {
    let names = INDEXED.into_iter().zip(0..).filter(|(_, bit)| bits >> bit & 1 != 0).map(|(name, _)| name);
    format!("gpr_idx({})", Vec::from_iter(names).join(","))
}

/// A pattern whose name would be read back as other bits stays a number.
pub fn print_swizzle(bits: u32) -> String {
    let [and, or, xor] = [0, 5, 10].map(|shift| bits >> shift & 31);
    let letter = |bit: u32| ['0', '1', 'p', 'i'][((and & !or) >> bit << 1 & 2 | (or ^ xor) >> bit & 1) as usize];
    let fields = match (and, or, xor) {
        _ if bits >= 0x8000 => format!("QUAD_PERM,{}", quad(bits)),
        (31, 0, _) if xor.is_power_of_two() => format!("SWAP,{xor}"),
        (31, 0, 1..) if (xor + 1).is_power_of_two() => format!("REVERSE,{}", xor + 1),
        (..31, _, 0) if (32 - and).is_power_of_two() && or < 32 - and => format!("BROADCAST,{},{or}", 32 - and),
        _ => format!("BITMASK_PERM,\"{}\"", String::from_iter((0..5).rev().map(letter))),
    };
    Some(format!("swizzle({fields})")).filter(|text| immediate(text) == Some(bits)).unwrap_or(bits.to_string())
}

fn quad(bits: u32) -> String {
    [0, 2, 4, 6].map(|shift| (bits >> shift & 3).to_string()).join(",")
}

fn quad_bits(list: &str) -> Option<u32> {
    let lanes: Vec<u32> = list.split(',').map(|lane| number(lane).filter(|&lane| lane < 4)).collect::<Option<_>>()?;
    (lanes.len() == 4).then(|| lanes.iter().rfold(0, |bits, lane| bits << 2 | lane))
}

fn swizzle_bits(fields: &str) -> Option<u32> {
    let (kind, rest) = fields.split_once(',')?;
    let size = |text: &str| number(text).filter(|size| size.is_power_of_two() && *size <= 32);
    match kind.trim() {
        "QUAD_PERM" => Some(0x8000 | quad_bits(rest)?),
        "SWAP" => size(rest).filter(|&size| size < 32).map(|size| 31 | size << 10),
        "REVERSE" => Some(31 | (size(rest)? - 1) << 10),
        "BROADCAST" => {
            let (group, lane) = rest.split_once(',')?;
            let group = size(group)?;
            Some((32 - group) | number(lane).filter(|&lane| lane < group)? << 5)
        }
        "BITMASK_PERM" => {
            let letters = Some(rest.trim().trim_matches('"')).filter(|letters| letters.len() == 5)?;
            let add = |bits: u32, letter| Some(bits << 1 | [0, 1 << 5, 1, 1 | 1 << 10]["01pi".find(letter)?]);
            letters.chars().try_fold(0, add)
        }
        _ => None,
    }
}

/// A number, however it is named.
pub fn immediate(word: &str) -> Option<u32> {
    if let Some(fields) = numbers(word, "hwreg", HARDWARE_REGISTERS) {
        return match fields[..] {
            [register @ ..64] => Some(register | 31 << 11),
            [register @ ..64, first @ ..32, size @ 1..=32] => Some(register | first << 6 | (size - 1) << 11),
            _ => None,
        };
    }
    if let Some(fields) = numbers(word, "sendmsg", MESSAGES).filter(|fields| fields.len() <= 3) {
        return fields
            .into_iter()
            .zip([(0, 16), (4, 8), (8, 4)])
            .map(|(own, (at, end))| (own < end).then(|| own << at))
            .sum();
    }
    if let Some(names) = arguments(word, "gpr_idx") {
        let bit = |name: &str| INDEXED.iter().position(|own| *own == name.trim()).map(|bit| 1 << bit);
        return names.split_terminator(',').try_fold(0, |bits, name| Some(bits | bit(name)?));
    }
    arguments(word, "swizzle").map_or_else(|| number(word), swizzle_bits)
}

/// DPP's patterns, other than those within a quad: the name, the first code, and the numbers that may follow the name.
#[rustfmt::skip]
const DPP_PATTERNS: [(&str, u32, std::ops::RangeInclusive<u32>); 11] = [
    ("row_shl", 0x101, 1..=15), ("row_shr", 0x111, 1..=15), ("row_ror", 0x121, 1..=15), ("wave_shl", 0x130, 1..=1),
    ("wave_rol", 0x134, 1..=1), ("wave_shr", 0x138, 1..=1), ("wave_ror", 0x13c, 1..=1), ("row_mirror", 0x140, 0..=0),
    ("row_half_mirror", 0x141, 0..=0), ("row_bcast", 0x142, 15..=15), ("row_bcast", 0x143, 31..=31),
];

pub fn print_dpp_pattern(code: u32) -> Option<String> {
    let named = DPP_PATTERNS.into_iter().find_map(|(name, first, counts)| {
        let count = Some(code.checked_sub(first)?.checked_add(*counts.start())?).filter(|own| counts.contains(own))?;
        Some(if count == 0 { name.to_owned() } else { format!("{name}:{count}") })
    });
    named.or_else(|| (code < 0x100).then(|| format!("quad_perm:[{}]", quad(code))))
}

pub fn is_dpp_pattern(code: u32) -> bool {
    print_dpp_pattern(code).is_some()
}

pub fn dpp_pattern(name: &str, value: &str) -> Option<u32> {
    if name == "quad_perm" {
        return quad_bits(value.strip_prefix('[')?.strip_suffix(']')?);
    }
    let count = if value.is_empty() { 0 } else { number(value)? };
    let found = DPP_PATTERNS.into_iter().find(|(own, _, counts)| *own == name && counts.contains(&count));
    found.map(|(_, first, counts)| first + count - counts.start())
}
