//! Gives spilled values their slots, by a linear scan.

use super::Point;
use std::collections::BTreeSet;

pub struct SpillSlots {
    /// Each slot's size, when it is free again, and its first dword.
    slots: BTreeSet<(u32, Point, u32)>,
    /// The dword after the last slot.
    pub end: u32,
}

impl SpillSlots {
    pub fn after(end: u32) -> Self {
        SpillSlots { slots: BTreeSet::new(), end }
    }

    /// The slot of this size that has been free the longest, or else a new one.
    pub fn take(&mut self, dwords: u32, start: Point, end: Point) -> u32 {
        let free = self.slots.extract_if((dwords, 0, 0)..(dwords, start, 0), |_| true).next();
        let slot = free.map_or_else(|| self.reserve(dwords), |(.., slot)| slot);
        self.slots.insert((dwords, end, slot));
        slot
    }

    /// A slot that nothing shares.
    pub fn reserve(&mut self, dwords: u32) -> u32 {
        self.end += dwords;
        self.end - dwords
    }
}
