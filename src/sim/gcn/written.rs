//! The dwords of global memory that a dispatch has stored to.

use hashbrown::HashMap;

/// The dwords that one entry of the map stands for.
const BLOCK: u64 = 1024;

#[derive(Default)]
pub struct Written {
    blocks: Vec<[u64; BLOCK as usize / 64]>,
    indices: HashMap<u64, usize>,
    /// The block of the last store, and its index.
    last: Option<(u64, usize)>,
}

impl Written {
    #[inline]
    pub fn insert(&mut self, address: u64, count: u32) {
        for dword in address / 4..(address.saturating_add(count.into())).div_ceil(4) {
            let index = match self.last {
                Some((block, index)) if block == dword / BLOCK => index,
                _ => *self.indices.entry(dword / BLOCK).or_insert_with(|| {
                    self.blocks.push([0; _]);
                    self.blocks.len() - 1
                }),
            };
            self.last = Some((dword / BLOCK, index));
            self.blocks[index][(dword % BLOCK / 64) as usize] |= 1 << (dword % 64);
        }
    }

    pub fn contains(&self, address: u64) -> bool {
        let dword = address / 4;
        let block = self.indices.get(&(dword / BLOCK));
        block.is_some_and(|&index| self.blocks[index][(dword % BLOCK / 64) as usize] >> (dword % 64) & 1 != 0)
    }
}
