//! The names of a query's terms.

/// A term, by its number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name {
    pub id: usize,
    pub bits: u8,
    pub constant: Option<u128>,
}

impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "t{}", self.id)
    }
}
