//! Finds a plain load of what another work-item has stored, with no barrier between.
//!
//! A load *before* the other's store shows up when the work-items run in the opposite order.

use crate::spec::Space;
use hashbrown::HashMap;

/// A local id, and a group's id.
pub type Ids = [[u32; 3]; 2];

#[derive(Default)]
pub struct Races {
    /// For each byte: who stored it last, and after how many barriers.
    writers: HashMap<(Space, u64), (Ids, u32)>,
    barriers: u32,
}

impl Races {
    pub fn pass_barrier(&mut self) {
        self.barriers += 1;
    }

    pub fn is_race(&mut self, space: Space, address: u64, count: u32, stores: bool, ids: Ids) -> bool {
        let mut bytes = (0..count).map(|offset| (space, address.wrapping_add(offset.into())));
        if stores && matches!(space, Space::Global | Space::Local) {
            self.writers.extend(bytes.by_ref().map(|byte| (byte, (ids, self.barriers))));
        }
        // A barrier orders the work-items of one group, and each group has its own local memory.
        let is_unordered = |&(writer, barriers): &(Ids, u32)| match writer[1] == ids[1] {
            true => writer != ids && barriers == self.barriers,
            false => space == Space::Global,
        };
        bytes.any(|byte| self.writers.get(&byte).is_some_and(is_unordered))
    }
}
