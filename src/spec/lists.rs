//! What tables are made of. The `Debug` form of each is the Rust expression that rebuilds it in a static.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

/// A slice that lives as long as the program: for ops, chips and passes, which a process loads at most once.
#[derive(PartialEq, Eq)]
pub struct List<T: 'static>(pub &'static [T]);

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for List<T> {}

impl<T> Deref for List<T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        self.0
    }
}

impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        List(Vec::from_iter(items).leak())
    }
}

impl<T: fmt::Debug> fmt::Debug for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "List(&{:?})", self.0)
    }
}

/// Gives a name the lifetime of a [`List`].
pub fn intern(text: impl Into<String>) -> &'static str {
    text.into().leak()
}

/// A part of a rule, which a host may load any number of times.
pub enum Shared<T: ?Sized + 'static> {
    BuiltIn(&'static T),
    Loaded(Arc<T>),
}

pub type Text = Shared<str>;

impl<T: ?Sized> Clone for Shared<T> {
    fn clone(&self) -> Self {
        match self {
            Shared::BuiltIn(part) => Shared::BuiltIn(part),
            Shared::Loaded(part) => Shared::Loaded(part.clone()),
        }
    }
}

impl<T: ?Sized> Deref for Shared<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        match self {
            Shared::BuiltIn(part) => part,
            Shared::Loaded(part) => part,
        }
    }
}

impl<T> FromIterator<T> for Shared<[T]> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Shared::Loaded(items.into_iter().collect())
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Shared::Loaded(text.into())
    }
}

impl<T: PartialEq + ?Sized> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "BuiltIn({:?})", &**self)
    }
}

impl<T: fmt::Debug> fmt::Debug for Shared<[T]> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "BuiltIn(&{:?})", &**self)
    }
}

/// A length, and room for `N` items in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Few<T, const N: usize>(pub u8, pub [T; N]);

impl<T, const N: usize> Deref for Few<T, N> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.1[..self.0.into()]
    }
}

impl<T: Copy + Default, const N: usize> FromIterator<T> for Few<T, N> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        items.into_iter().fold(Few(0, [T::default(); N]), |Few(len, mut all), item| {
            all[usize::from(len)] = item;
            Few(len + 1, all)
        })
    }
}
