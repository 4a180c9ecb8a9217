//! Many short lists in one vector, so that none needs an allocation of its own.

/// One list among some [`Lists`]: 0 if it is empty, or else one more than the index of its first link.
#[derive(Clone, Copy, Default)]
pub struct Head(u32);

impl Head {
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

/// Each item, with the rest of its list.
pub struct Lists<T>(Vec<(T, Head)>);

impl<T: Copy> Lists<T> {
    pub fn with_capacity(items: usize) -> Self {
        Lists(Vec::with_capacity(items))
    }

    /// Puts an item first.
    #[inline]
    pub fn push(&mut self, list: &mut Head, item: T) {
        self.0.push((item, *list));
        *list = Head(self.0.len() as u32);
    }

    /// Takes the first item off a list.
    #[inline]
    pub fn next(&self, list: &mut Head) -> Option<T> {
        let &(item, rest) = self.0.get((list.0 as usize).wrapping_sub(1))?;
        *list = rest;
        Some(item)
    }

    #[inline]
    pub fn iter(&self, mut list: Head) -> impl Iterator<Item = T> {
        std::iter::from_fn(move || self.next(&mut list))
    }
}
