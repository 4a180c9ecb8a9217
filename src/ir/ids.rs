//! Dense ids, and the tables that they index.

use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

pub trait Id: Copy {
    fn index(self) -> usize;
    fn from_index(index: usize) -> Self;
}

macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl Id for $name {
            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }

            #[inline]
            fn from_index(index: usize) -> Self {
                $name(index as u32)
            }
        }
    )*};
}

ids!(Value, OpId, BlockId);

/// A vector that only one kind of id indexes.
#[derive(Clone, Debug)]
pub struct Table<K, V>(Vec<V>, PhantomData<K>);

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Table(Vec::new(), PhantomData)
    }
}

impl<K: Id, V> Table<K, V> {
    pub fn with_capacity(capacity: usize) -> Self {
        Table(Vec::with_capacity(capacity), PhantomData)
    }

    #[inline]
    pub fn push(&mut self, item: V) -> K {
        self.0.push(item);
        K::from_index(self.0.len() - 1)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn get(&self, id: K) -> Option<&V> {
        self.0.get(id.index())
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = K> + use<K, V> {
        (0..self.0.len()).map(K::from_index)
    }

    /// A table with an entry for each of this one's.
    pub fn parallel<W: Clone>(&self, fill: W) -> Table<K, W> {
        Table(vec![fill; self.0.len()], PhantomData)
    }
}

impl<K: Id, V: Clone + Default> Table<K, V> {
    /// The entry for an id that may be newer than the table.
    #[inline]
    pub fn entry(&mut self, id: K) -> &mut V {
        if id.index() >= self.0.len() {
            self.grow(id);
        }
        &mut self.0[id.index()]
    }

    #[cold]
    fn grow(&mut self, id: K) {
        self.0.resize(id.index() + 1, V::default());
    }
}

impl<K, V> FromIterator<V> for Table<K, V> {
    fn from_iter<I: IntoIterator<Item = V>>(items: I) -> Self {
        Table(Vec::from_iter(items), PhantomData)
    }
}

impl<K: Id, V> Index<K> for Table<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, id: K) -> &V {
        &self.0[id.index()]
    }
}

impl<K: Id, V> IndexMut<K> for Table<K, V> {
    #[inline]
    fn index_mut(&mut self, id: K) -> &mut V {
        &mut self.0[id.index()]
    }
}

/// The results of an op, which have consecutive ids.
#[derive(Clone, Copy, Debug, Default)]
pub struct Results {
    pub(super) first: u32,
    pub(super) count: u32,
}

impl Results {
    /// The first few.
    pub fn take(self, count: usize) -> Results {
        Results { count: self.count.min(count as u32), ..self }
    }

    pub fn len(self) -> usize {
        self.count as usize
    }

    pub fn is_empty(self) -> bool {
        self.count == 0
    }

    pub fn at(self, index: usize) -> Value {
        debug_assert!(index < self.len());
        Value(self.first + index as u32)
    }

    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + Clone {
        (self.first..self.first + self.count).map(Value)
    }
}

/// Values that stand for others. A replacement may itself be replaced.
#[derive(Default)]
pub struct Substitution(
    /// With the bits of each inverted, so that an empty table is all zeros.
    Table<Value, Option<NonZeroU32>>,
);

impl Substitution {
    pub fn insert(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if old != new {
            *self.0.entry(old) = NonZeroU32::new(!new.0);
        }
    }

    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(&Some(next)) = self.0.get(value) {
            value = Value(!next.get());
        }
        value
    }

    pub fn is_empty(&self) -> bool {
        self.0.len() == 0
    }
}

/// A set of values, as a bit for each from its least to its greatest.
pub struct ValueSet {
    least: u32,
    words: Vec<u64>,
}

impl ValueSet {
    #[inline]
    pub fn contains(&self, value: &Value) -> bool {
        let index = value.0.wrapping_sub(self.least);
        self.words.get(index as usize / 64).is_some_and(|word| word >> (index % 64) & 1 != 0)
    }
}

impl FromIterator<Value> for ValueSet {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        let mut numbers = Vec::new();
        values.into_iter().for_each(|value| numbers.push(value.0));
        let [least, greatest] = [numbers.iter().min(), numbers.iter().max()].map(|end| end.copied().unwrap_or(0));
        let mut words = vec![0; (greatest - least) as usize / 64 + 1];
        numbers.iter().map(|number| number - least).for_each(|index| words[index as usize / 64] |= 1 << (index % 64));
        ValueSet { least, words }
    }
}
