//! A write has not arrived until it is acknowledged and waited for.

use crate::sim::sparse::Sparse;
use crate::sim::{Fault, require};
use hashbrown::HashMap;

/// The dwords of a block.
const BLOCK: usize = 16;

#[derive(Clone, Copy)]
pub enum Dword {
    Global(u32),
    Scratch { wave: u32, lane: usize, address: u32 },
    Returned(u32),
}

impl Dword {
    /// Its block, and its place there. Those of neighbouring lanes are mostly neighbours.
    #[inline]
    fn position(self) -> (u64, usize) {
        let number = match self {
            Dword::Global(address) => u64::from(address / 4),
            Dword::Returned(slot) => 1 << 38 | u64::from(slot),
            Dword::Scratch { wave, lane, address } => {
                (2 + u64::from(wave)) << 38 | u64::from(address) << 6 | lane as u64
            }
        };
        (number / BLOCK as u64, number as usize % BLOCK)
    }
}

#[derive(Default)]
struct Block {
    /// These two have a bit for each dword.
    pending: u16,
    acknowledged: u16,
    is_listed: bool,
    /// The wave of each write, and how many barriers had been passed.
    writes: [(u32, u32); BLOCK],
}

#[derive(Default)]
pub(super) struct InFlight {
    writes: Sparse<Block>,
    /// The indices of the blocks in which a wait may find something.
    listed: Vec<usize>,
    /// The return buffer: each slot's value, and the wave and lane that it is for.
    pub returned: HashMap<u32, (u32, (u32, usize))>,
    epoch: u32,
}

impl InFlight {
    pub fn is_unused(&self) -> bool {
        self.writes.blocks.is_empty()
    }

    pub fn pass_barrier(&mut self) {
        self.epoch += 1;
    }

    pub fn acknowledge(&mut self, wave: u32) {
        self.listed.retain(|&index| {
            let block = &mut self.writes.blocks[index];
            let own = block.writes.iter().rfold(0, |own, write| own << 1 | u16::from(write.0 == wave));
            block.pending &= !(own & block.acknowledged);
            block.acknowledged &= !own;
            block.is_listed = block.acknowledged != 0;
            block.is_listed
        });
    }

    #[inline]
    pub fn start(&mut self, dword: Dword, wave: u32, is_acknowledged: bool) {
        let (key, at) = dword.position();
        let index = self.writes.index(key);
        let block = &mut self.writes.blocks[index];
        block.writes[at] = (wave, self.epoch);
        block.pending |= 1 << at;
        block.acknowledged = block.acknowledged & !(1 << at) | u16::from(is_acknowledged) << at;
        if is_acknowledged && !std::mem::replace(&mut block.is_listed, true) {
            self.listed.push(index);
        }
    }

    /// With no barrier since another wave's write, reading it is a race in the program, and no fault of the code.
    #[inline]
    pub fn is_late(&mut self, dword: Dword, wave: u32) -> bool {
        let (key, at) = dword.position();
        let block = self.writes.get(key).filter(|block| block.pending >> at & 1 != 0);
        block.is_some_and(|block| block.writes[at].0 == wave || block.writes[at].1 < self.epoch)
    }

    pub fn check_arrived(&mut self, dword: Dword, wave: u32) -> Result<(), Fault> {
        let reason = "this reads a write that has not been acknowledged and waited for";
        require(!self.is_late(dword, wave), "missing-wait-ack", reason)
    }
}
