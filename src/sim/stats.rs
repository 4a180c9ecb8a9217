//! What a run has executed, summed over its waves.

use std::fmt;

/// The model behind `cycles`: each wave runs alone, and every access misses. It is no time on silicon.
pub(super) mod cycles {
    pub const MEMORY: u64 = 320;
    /// LDS, and the scalar cache.
    pub const NEAR_MEMORY: u64 = 64;
    pub const GCN_INSTRUCTION: u64 = 4;
    pub const ALU_GROUP: u64 = 8;
    pub const CONTROL_FLOW: u64 = 40;
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stats {
    /// ALU groups on TeraScale, and instructions on GCN.
    pub issued: u64,
    /// Operations of the ALUs, for each active lane.
    pub lane_ops: u64,
    /// Reads of memory other than LDS.
    pub fetches: u64,
    pub cycles: u64,
    /// On GCN: each wave's share of a SIMD that holds as many as fit. Those take turns at the vector unit and at the
    /// rest, and wait side by side, so the share is the largest of these three times.
    pub shared_cycles: u64,
}

impl std::ops::AddAssign for Stats {
    fn add_assign(&mut self, other: Stats) {
        self.issued += other.issued;
        self.lane_ops += other.lane_ops;
        self.fetches += other.fetches;
        self.cycles += other.cycles;
        self.shared_cycles += other.shared_cycles;
    }
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Stats { issued, lane_ops, fetches, cycles, shared_cycles } = self;
        write!(f, "[issued={issued} lane_ops={lane_ops} fetches={fetches} cycles={cycles}]")?;
        if *shared_cycles > 0 { write!(f, " [shared_cycles={shared_cycles}]") } else { Ok(()) }
    }
}
