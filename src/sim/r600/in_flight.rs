//! A write has not arrived until it is acknowledged and waited for.

use crate::sim::{Fault, require};
use hashbrown::HashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Dword {
    Global(u32),
    /// A wave, and an address in its scratch memory.
    Scratch(u32, u32),
    Returned(u32),
}

struct PendingWrite {
    wave: u32,
    is_acknowledged: bool,
    /// How many barriers had been passed.
    epoch: u32,
}

#[derive(Default)]
pub(super) struct InFlight {
    writes: HashMap<Dword, PendingWrite>,
    /// The return buffer: each slot's value, and the wave and lane that it is for.
    pub returned: HashMap<u32, (u32, (u32, usize))>,
    epoch: u32,
}

impl InFlight {
    pub fn pass_barrier(&mut self) {
        self.epoch += 1;
    }

    pub fn acknowledge(&mut self, wave: u32) {
        self.writes.retain(|_, write| write.wave != wave || !write.is_acknowledged);
    }

    pub fn start(&mut self, dword: Dword, wave: u32, is_acknowledged: bool) {
        self.writes.insert(dword, PendingWrite { wave, is_acknowledged, epoch: self.epoch });
    }

    /// With no barrier since another wave's write, reading it is a race in the program, and no fault of the code.
    pub fn check_arrived(&self, dword: Dword, wave: u32) -> Result<(), Fault> {
        let is_late = self.writes.get(&dword).is_some_and(|write| write.wave == wave || write.epoch < self.epoch);
        require(!is_late, "missing-wait-ack", "this reads a write that has not been acknowledged and waited for")
    }
}
