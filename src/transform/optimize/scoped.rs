//! A map that can forget all that it has been told since some point.

use hashbrown::HashMap;
use std::hash::Hash;

pub struct Scoped<K, V> {
    entries: HashMap<K, V>,
    /// Each key that was set, with what it had before.
    journal: Vec<(K, Option<V>)>,
}

impl<K, V> Default for Scoped<K, V> {
    fn default() -> Self {
        Scoped { entries: HashMap::new(), journal: Vec::new() }
    }
}

impl<K: Copy + Eq + Hash, V: Copy> Scoped<K, V> {
    pub fn get(&self, key: &K) -> Option<V> {
        self.entries.get(key).copied()
    }

    pub fn insert(&mut self, key: K, value: V) {
        self.journal.push((key, self.entries.insert(key, value)));
    }

    pub fn mark(&self) -> usize {
        self.journal.len()
    }

    pub fn forget(&mut self, mark: usize) {
        for (key, old) in self.journal.drain(mark..).rev() {
            match old {
                Some(value) => self.entries.insert(key, value),
                None => self.entries.remove(&key),
            };
        }
    }
}
