//! Machine code: its encodings, its assembly, and the rules that it must obey.

pub mod gcn;
pub mod r600;

use std::fmt;

#[derive(Clone, Debug)]
pub struct Violation {
    /// The rule's short name.
    pub rule: &'static str,
    pub reason: String,
    /// That of the instruction, in the order of the assembly; 0 where only a run on TeraScale has found it.
    pub number: usize,
    /// The instruction, and where it is.
    pub place: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "[{}] {}, at {}", self.rule, self.reason, self.place)
    }
}

/// The comment that `-show-mc-encoding` puts after an instruction.
pub fn encoding_comment<'b>(bytes: impl IntoIterator<Item = &'b u8>) -> String {
    format!(" ; encoding: [{}]", Vec::from_iter(bytes.into_iter().map(|byte| format!("{byte:#04x}"))).join(","))
}
