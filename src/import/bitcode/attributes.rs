//! The attributes of functions and of their parameters.

use super::stream::Block;
use super::types::Types;
use super::{Result, malformed, quoted_fields};
use hashbrown::HashMap;
use std::fmt::Write;

const LISTS: u32 = 9;
const GROUPS: u32 = 10;
/// The place of a function's own. A result has 0, and parameters count from 1.
pub const OF_FUNCTION: u64 = 0xffff_ffff;

/// Those with a number for a name that the reader of text looks at.
const KEYS: [(u64, &str); 9] = [
    (1, "align"),
    (3, "byval"),
    (9, "noalias"),
    (20, "readnone"),
    (21, "readonly"),
    (52, "writeonly"),
    (68, "noundef"),
    (69, "byref"),
    (92, "range"),
];

pub struct Attributes {
    /// For each group: its place, and what stands there in the text.
    groups: HashMap<u64, (u64, String)>,
    lists: Vec<Vec<u64>>,
}

impl Attributes {
    /// Writes the groups of functions.
    pub fn read(module: &Block, types: &Types, text: &mut String) -> Result<Attributes> {
        let mut groups = HashMap::new();
        for (_, fields) in module.inner(GROUPS).flat_map(Block::each) {
            let &[id, place, ref fields @ ..] = fields else { return Err(malformed("an attribute")) };
            let words = group(fields, types).ok_or_else(|| malformed("an attribute"))?;
            if place == OF_FUNCTION {
                let _ = writeln!(text, "attributes #{id} = {{ {words}}}");
            }
            groups.insert(id, (place, if place == OF_FUNCTION { format!("#{id} ") } else { words }));
        }
        Ok(Attributes {
            groups,
            lists: module.inner(LISTS).flat_map(Block::each).map(|(_, ids)| ids.to_vec()).collect(),
        })
    }

    /// With a space after each. Lists count from 1.
    pub fn at(&self, list: u64, place: u64) -> &str {
        let ids = self.lists.get((list as usize).wrapping_sub(1)).into_iter().flatten();
        ids.filter_map(|id| self.groups.get(id)).find(|(own, _)| *own == place).map_or("", |(_, words)| words)
    }
}

fn group(mut fields: &[u64], types: &Types) -> Option<String> {
    let mut words = String::new();
    let next = |fields: &mut &[u64]| fields.split_off_first().copied();
    let string = |fields: &mut &[u64]| {
        let text = quoted_fields(fields.split_off(..fields.iter().position(|&byte| byte == 0)?)?);
        next(fields).map(|_| text)
    };
    while let Some(kind) = next(&mut fields) {
        if let 3 | 4 = kind {
            let key = string(&mut fields)?;
            words += &if kind == 4 { format!("{key}={} ", string(&mut fields)?) } else { key + " " };
            continue;
        }
        let key = next(&mut fields)?;
        let value = match kind {
            0 | 5 => String::new(),
            1 => format!(" {}", next(&mut fields)?),
            6 => format!("({})", types.name(next(&mut fields)?).ok()?),
            // One range of values, or several. A wide one says how many words its ends have.
            7 if fields.first().is_some_and(|&bits| bits <= 64) => {
                let bits = next(&mut fields)?;
                let mut end = || next(&mut fields).map(super::constants::signed);
                format!("(i{bits} {}, {})", end()?, end()?)
            }
            7 | 8 => {
                let (count, bits) = (if kind == 8 { next(&mut fields)? } else { 1 }, next(&mut fields)?);
                for _ in 0..count {
                    let length =
                        if bits > 64 { next(&mut fields).map(|both| (both >> 32) + (both & 0xffff_ffff))? } else { 2 };
                    fields.split_off(..length as usize)?;
                }
                continue;
            }
            _ => return None,
        };
        words.extend(KEYS.iter().find(|(own, _)| *own == key).map(|(_, name)| format!("{name}{value} ")));
    }
    Some(words)
}
