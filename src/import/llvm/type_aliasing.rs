//! `!tbaa`, as far as it tells scalar types apart: `int` from `float`, but neither from `char`, nor one field from another.

use super::Reader;
use hashbrown::HashMap;

/// No real hierarchy is deeper, and a broken one may have a cycle.
const MAX_DEPTH: usize = 16;

#[derive(Default)]
pub struct AliasTypes<'t> {
    by_tag: HashMap<&'t str, u32>,
    /// Of roots and types, from 1 in the order of their first use.
    numbers: HashMap<&'t str, u32>,
}

impl<'t> Reader<'t, '_> {
    /// The [`crate::ir::Key::AliasType`] of an access whose `!tbaa` node has this name.
    pub fn alias_type(&mut self, name: &'t str) -> u32 {
        if let Some(&known) = self.alias_types.by_tag.get(name) {
            return known;
        }
        let Some(&tag) = self.metadata.get(name) else { return 0 };
        // A tag has its type second, and a type its parent.
        let second = |node: &&'t str| {
            let fields = node.rsplit_once('"').map_or(*node, |(_, rest)| rest);
            self.metadata
                .get(fields.split(',').nth(1)?.trim_matches(|c: char| c.is_whitespace() || "!}".contains(c)))
                .copied()
        };
        let ancestors = Vec::from_iter(std::iter::successors(second(&tag), second).take(MAX_DEPTH));
        let numbers = &mut self.alias_types.numbers;
        let mut number = |node: &'t str| {
            let next = numbers.len() as u32 + 1;
            *numbers.entry(node).or_insert(next)
        };
        let ty = match ancestors[..] {
            [.., ty, _, root] if ancestors.len() < MAX_DEPTH && !root.contains(',') => Some([number(root), number(ty)]),
            _ => None,
        };
        let ty = ty.filter(|numbers| numbers.iter().all(|&own| own < 1 << 16)).map_or(0, |[root, ty]| root << 16 | ty);
        self.alias_types.by_tag.insert(name, ty);
        ty
    }
}
