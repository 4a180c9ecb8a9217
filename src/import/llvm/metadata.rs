//! The few attributes and pieces of metadata that matter. The rest are hints, which are safe to ignore.

use super::{Locations, Reader};
use crate::error::{FileId, Loc};

/// The word after `key`, as in `!fpmath !4` or `line: 12`.
fn after<'t>(text: &'t str, key: &str) -> Option<&'t str> {
    let rest = text.split_once(key)?.1.trim_start().trim_start_matches(['!', '=', '"']);
    rest.split(['"', ' ', '\t', '\r', ')', '}', ',']).next()
}

/// The value of `"key"="value"` among a function's attributes.
pub fn string_attribute<'t>(attributes: &'t str, key: &str) -> Option<&'t str> {
    attributes.split_once(&format!("\"{key}\"=\""))?.1.split('"').next()
}

impl<'t> Reader<'t, '_> {
    /// The text of the node that `line` attaches under `key`.
    pub fn attachment(&self, line: &str, key: &str) -> Option<&'t str> {
        self.metadata.get(after(line, key)?).copied()
    }

    /// Whether `!fpmath` allows the 2.5 ulp of OpenCL's division.
    pub fn is_inexact(&self, line: &str) -> bool {
        let ulps = self.attachment(line, "!fpmath").and_then(|node| after(node, "float"));
        let bits = ulps.and_then(|ulps| super::constants::number(ulps, crate::ir::Type::F32));
        bits.is_some_and(|bits| f32::from_bits(bits as u32) >= 2.5)
    }

    /// Whether the IR expects the hidden arguments of a code object before version 5. clang 14 does not say which.
    pub fn has_old_hidden_arguments(&self) -> bool {
        let version = self.metadata.values().find_map(|node| after(node, "_code_object_version\", i32"));
        let is_from_old_clang = || {
            let mut majors = self.metadata.values().filter_map(|node| after(node, "clang version")?.split('.').next());
            majors.any(|major| major.parse().is_ok_and(|major: u32| major < 15))
        };
        version.map_or_else(is_from_old_clang, |version| {
            version.parse().is_ok_and(|version: u32| (1..500).contains(&version))
        })
    }

    pub fn required_group_size(&self, header: &str) -> Option<Vec<u32>> {
        let node = self.attachment(header, "!reqd_work_group_size")?;
        node.split(',').map(|size| after(size, "i32")?.parse().ok()).collect()
    }

    /// The location for what is defined on the current line.
    #[inline]
    pub fn locate_line(&self) -> Loc {
        match self.locations {
            Locations::InText => self.s.loc(),
            Locations::Debug => self.debug_location().unwrap_or(Loc { file: self.file, line: 0, column: 0 }),
        }
    }

    fn debug_location(&self) -> Option<Loc> {
        let node = self.attachment(self.s.rest_of_line(), "!dbg")?;
        let number = |key| after(node, key).and_then(|number| number.parse().ok());
        let scope = if node.contains("file:") { node } else { self.attachment(node, "scope:")? };
        let path = self.attachment(scope, "file:")?.split('"').nth(1)?;
        Some(Loc {
            file: FileId::new(path),
            line: number(" line:").or(number("(line:"))?,
            column: number("column:").unwrap_or(1),
        })
    }
}
