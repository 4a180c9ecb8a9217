//! A table with few of its blocks in use. Neighbouring lanes mostly ask for the same one, which then costs no hashing.

use hashbrown::HashMap;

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
