//! What Mesa's Clover sets up for a kernel, and what stands in for the rest. See docs/clover.md.

use crate::spec::{Chip, Generation};

pub const MAX_GROUP_SIZE: u32 = 256;
/// From the implicit arguments to the pointer to the buffer that stands in for scratch memory.
pub const SCRATCH_POINTER: u32 = 16;
/// The buffer has room for each lane of each of 256 waves, on each of two shader engines.
pub const SCRATCH_LANES: u32 = 2 * 256 * 64;
/// For each work-item. The buffer then has 128 MiB, which is the most that OpenCL promises for one.
pub const MAX_SCRATCH_DWORDS: u32 = 1024;

/// On Evergreen, Mesa limits each stage's share of the registers.
pub fn register_limit(chip: &Chip) -> Option<u32> {
    (chip.generation == Generation::EVERGREEN).then_some(240)
}
