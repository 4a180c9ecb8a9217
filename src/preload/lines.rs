//! The line tables of the objects that the program has loaded. A driver loads only the code, so that is how one is found.

use super::lock;
use crate::object::LineTable;
use std::sync::{Arc, Mutex};

pub struct KnownText {
    pub text: Vec<u8>,
    /// Each kernel's name, and where it starts.
    pub kernels: Vec<(String, usize)>,
    pub lines: LineTable,
}

static KNOWN: Mutex<Vec<Arc<KnownText>>> = Mutex::new(Vec::new());

impl KnownText {
    /// It takes the place of any with the same code.
    pub fn remember(self) {
        let mut known = lock(&KNOWN);
        known.retain(|other| other.text != self.text || other.kernels != self.kernels);
        known.extend((!self.lines.is_empty()).then(|| Arc::new(self)));
    }

    pub fn latest_first() -> Vec<Arc<KnownText>> {
        lock(&KNOWN).iter().rev().cloned().collect()
    }
}
