//! A table with few of its blocks in use. Neighbouring lanes mostly ask for the same one, which then costs no hashing.

use hashbrown::HashMap;
use std::ops::Range;

/// Cuts a range of numbers at the multiples of `size`, which is at most 64. Each piece is its multiple's number, and a
/// bit for each of its members.
#[inline]
pub fn pieces(Range { mut start, end }: Range<u64>, size: u64) -> impl Iterator<Item = (u64, u64)> {
    std::iter::from_fn(move || {
        let (first, length) = (start, (size - start % size).min(end - start));
        start += length;
        (length > 0).then(|| (first / size, u64::MAX >> (64 - length) << (first % size)))
    })
}

#[derive(Default)]
pub struct Sparse<Block> {
    pub blocks: Vec<Block>,
    indices: HashMap<u64, usize>,
    /// The last key that was asked for, and the index of its block.
    last: Option<(u64, Option<usize>)>,
}

impl<Block: Default> Sparse<Block> {
    #[inline]
    fn find(&mut self, key: u64) -> Option<usize> {
        match self.last {
            Some((last, index)) if last == key => index,
            _ => self.last.insert((key, self.indices.get(&key).copied())).1,
        }
    }

    #[inline]
    pub fn get(&mut self, key: u64) -> Option<&mut Block> {
        self.find(key).map(|index| &mut self.blocks[index])
    }

    /// The index of a block, which is added if it is new.
    #[inline]
    pub fn index(&mut self, key: u64) -> usize {
        match self.last {
            Some((last, Some(index))) if last == key => index,
            _ => self.look_up(key),
        }
    }

    #[inline]
    pub fn entry(&mut self, key: u64) -> &mut Block {
        let index = self.index(key);
        &mut self.blocks[index]
    }

    fn look_up(&mut self, key: u64) -> usize {
        let index = *self.indices.entry(key).or_insert_with(|| {
            self.blocks.push(Block::default());
            self.blocks.len() - 1
        });
        self.last = Some((key, Some(index)));
        index
    }

    pub fn clear(&mut self) {
        self.blocks.clear();
        self.indices.clear();
        self.last = None;
    }
}
