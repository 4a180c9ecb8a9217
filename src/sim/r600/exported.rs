//! What a shader leaves behind.

/// Four dwords, of any type.
pub type Vector = [u32; 4];

/// What one vertex or pixel has exported. A channel that was masked holds garbage.
#[derive(Clone, Default)]
pub struct Exported {
    values: Vec<((u8, u16), Vector)>,
    pub is_killed: bool,
}

impl Exported {
    pub fn get(&self, kind: u8, index: u16) -> Option<Vector> {
        self.values.iter().find(|(target, _)| *target == (kind, index)).map(|(_, value)| *value)
    }

    pub(super) fn set(&mut self, kind: u8, index: u16, value: Vector) {
        self.values.push(((kind, index), value));
    }
}
