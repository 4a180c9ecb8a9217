//! GCN's code once its regions are gone: instructions with their registers, and labels.

use super::Flags;
use crate::error::Loc;
use crate::isa::gcn::{Encoding, Field, Instruction};
use crate::spec::Space;

pub type Label = u32;

/// What an instruction's encoding does not say.
#[derive(Clone, Copy, Debug, Default)]
pub struct Note {
    pub loc: Loc,
    /// Those of an access or a fence.
    pub flags: Flags,
    /// Of a vector memory instruction.
    pub space: Option<Space>,
    /// For `s_getpc_b64`: the global whose distance the next two instructions add. Without one it is the table.
    pub global: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub enum Line {
    /// A branch has a label in place of its offset.
    Code(Instruction, Note),
    Label(Label),
}

impl Line {
    pub fn at(instruction: Instruction, loc: Loc) -> Line {
        Line::Code(instruction, Note { loc, ..Note::default() })
    }

    #[inline]
    pub fn instruction(&self) -> Option<&Instruction> {
        if let Line::Code(instruction, _) = self { Some(instruction) } else { None }
    }

    pub fn is_verbatim(&self) -> bool {
        matches!(self, Line::Code(_, note) if note.flags.contains(Flags::VERBATIM))
    }

    pub fn label(&self) -> Option<Label> {
        if let Line::Label(label) = self { Some(*label) } else { None }
    }

    #[inline]
    pub fn target(&self) -> Option<Label> {
        self.instruction().filter(|instruction| instruction.is_branch()).map(|branch| branch[Field::Offset])
    }

    /// The memory that it accesses. Without a note, that is the most that its encoding can reach.
    pub fn space(&self) -> Option<Space> {
        let Line::Code(instruction, note) = self else { return None };
        instruction.is_memory().then(|| match instruction.encoding {
            Encoding::Ds => Space::Local,
            Encoding::Smem => Space::Constant,
            Encoding::Flat => note.space.unwrap_or(Space::Flat),
            _ => note.space.unwrap_or(Space::Global),
        })
    }
}
