//! An op across the lanes of a wave.

use super::Env;
use crate::spec::MAX_OPERANDS;

/// A dword for each lane.
pub type Row = [u32; 64];

/// The dwords of an op's operands, in order. A condition is the lowest bit of its row.
pub type Sources<'s> = [&'s Row; MAX_OPERANDS];

/// Fills a row for each dword of the result, in at least so many of the first lanes. An unspecified result is garbage.
pub type LaneFunction = fn(&Env, &Sources, &mut [Row], usize);

/// A count of lanes that leaves no remainder to a vectorized loop.
#[inline(always)]
pub fn whole_vectors(lanes: usize) -> usize {
    lanes.div_ceil(8).min(8) * 8
}

impl Env<'_> {
    /// A copy without the machine, which a loop can keep in registers.
    #[inline(always)]
    pub fn detached(&self) -> Env<'static> {
        Env { machine: None, ..*self }
    }
}
