//! The dwords of global memory that a dispatch has stored to.

use crate::sim::sparse::Sparse;

/// The dwords that one block stands for.
const BLOCK: u64 = 1024;

#[derive(Default)]
pub struct Written(Sparse<[u64; BLOCK as usize / 64]>);

impl Written {
    #[inline]
    pub fn insert(&mut self, address: u64, count: u32) {
        for dword in address / 4..(address.saturating_add(count.into())).div_ceil(4) {
            self.0.entry(dword / BLOCK)[(dword % BLOCK / 64) as usize] |= 1 << (dword % 64);
        }
    }

    #[inline]
    pub fn contains(&mut self, address: u64) -> bool {
        let dword = address / 4;
        self.0.get(dword / BLOCK).is_some_and(|block| block[(dword % BLOCK / 64) as usize] >> (dword % 64) & 1 != 0)
    }
}
