//! Machine code: its encodings, its assembly, and the rules that it must obey.

pub mod gcn;
pub mod r600;

use std::fmt;

#[derive(Clone, Debug)]
pub struct Violation {
    /// The rule's short name.
    pub rule: &'static str,
    pub reason: String,
    /// The instruction, and where it is.
    pub place: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "[{}] {}, at {}", self.rule, self.reason, self.place)
    }
}
