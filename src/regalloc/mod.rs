//! What the two allocators share. Liveness and assignment stay with each family: a lane of TeraScale has its own
//! control flow and gets its channels while bundling, where GCN has tuples, and SGPRs that live through both arms of an `if`.

mod spill_slots;
mod track;

pub use spill_slots::SpillSlots;
pub use track::{Segment, Track};

/// A place in a function's text. An instruction reads at an even one, and writes at the next.
pub type Point = u32;
