//! The dwords of global memory that a dispatch has stored to.

use crate::sim::sparse::{Sparse, pieces};

/// Each word of a block has a bit for each of 64 dwords.
const WORDS: u64 = 16;

#[derive(Default)]
pub struct Written(Sparse<[u64; WORDS as usize]>);

impl Written {
    #[inline]
    pub fn insert(&mut self, address: u64, count: u32) {
        for (word, bits) in pieces(address / 4..address.saturating_add(count.into()).div_ceil(4), 64) {
            self.0.entry(word / WORDS)[(word % WORDS) as usize] |= bits;
        }
    }

    /// Whether it has any of so many dwords.
    #[inline]
    pub fn meets(&mut self, address: u64, dwords: u16) -> bool {
        pieces(address / 4..address / 4 + u64::from(dwords), 64).any(|(word, bits)| {
            self.0.get(word / WORDS).is_some_and(|block| block[(word % WORDS) as usize] & bits != 0)
        })
    }
}
