//! A write has not arrived until it is acknowledged and waited for.

use crate::sim::rows::lanes_of;
use crate::sim::sparse::{Sparse, pieces};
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
    /// The blocks of so many dwords from this one on, with a bit for each. Neighbouring lanes mostly share one.
    #[inline]
    fn blocks(self, count: u32) -> impl Iterator<Item = (u64, u16)> {
        let first = match self {
            Dword::Global(address) => u64::from(address / 4),
            Dword::Returned(slot) => 1 << 38 | u64::from(slot),
            Dword::Scratch { wave, lane, address } => {
                (2 + u64::from(wave)) << 38 | u64::from(address) << 6 | lane as u64
            }
        };
        pieces(first..first + u64::from(count), BLOCK as u64).map(|(key, bits)| (key, bits as u16))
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

    /// Of `count` dwords in a row.
    #[inline]
    pub fn start(&mut self, first: Dword, count: u32, wave: u32, is_acknowledged: bool) {
        for (key, bits) in first.blocks(count) {
            let index = self.writes.index(key);
            let block = &mut self.writes.blocks[index];
            match bits {
                u16::MAX => block.writes = [(wave, self.epoch); _],
                _ => lanes_of(bits.into()).for_each(|at| block.writes[at] = (wave, self.epoch)),
            }
            block.pending |= bits;
            block.acknowledged = if is_acknowledged { block.acknowledged | bits } else { block.acknowledged & !bits };
            if is_acknowledged && !std::mem::replace(&mut block.is_listed, true) {
                self.listed.push(index);
            }
        }
    }

    /// With no barrier since another wave's write, reading it is a race in the program, and no fault of the code.
    #[inline]
    pub fn is_late(&mut self, first: Dword, count: u32, wave: u32) -> bool {
        let is_late = |(writer, epoch): (u32, u32)| writer == wave || epoch < self.epoch;
        first.blocks(count).any(|(key, bits)| {
            let block = self.writes.get(key);
            block.is_some_and(|block| lanes_of((block.pending & bits).into()).any(|at| is_late(block.writes[at])))
        })
    }

    pub fn check_arrived(&mut self, dword: Dword, wave: u32) -> Result<(), Fault> {
        let reason = "this reads a write that has not been acknowledged and waited for";
        require(!self.is_late(dword, 1, wave), "missing-wait-ack", reason)
    }
}
