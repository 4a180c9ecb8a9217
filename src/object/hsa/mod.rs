//! HSA code objects, version 5: code, constant data, and a descriptor and metadata for each kernel.

mod descriptor;
mod disassemble;
mod metadata;
mod read;
mod write;

pub use descriptor::*;
pub use disassemble::disassemble;
pub use metadata::*;

use crate::spec::Chip;

/// Kernels start on multiples of this.
pub const CODE_ALIGN: usize = 256;
const R_AMDGPU_REL64: u32 = 5;
const R_AMDGPU_REL32_LO: u32 = 10;
const R_AMDGPU_REL32_HI: u32 = 11;
const NT_AMDGPU_METADATA: u32 = 32;
/// What the ELF header calls version 5.
const ABI_VERSION: u8 = 3;

#[derive(Clone)]
pub struct Kernel {
    /// Its place in the text.
    pub code: std::ops::Range<usize>,
    pub descriptor: Descriptor,
    pub metadata: KernelMetadata,
}

/// A dword of the text that is half of the distance from itself to a place in the data.
#[derive(Clone, Copy)]
pub struct Reference {
    pub offset: usize,
    pub is_high: bool,
    pub addend: i64,
}

#[derive(Clone)]
pub struct CodeObject {
    pub chip: &'static Chip,
    pub text: Vec<u8>,
    pub data: Vec<u8>,
    pub data_align: u64,
    pub references: Vec<Reference>,
    /// In a linked object, how far the data is from the text. Otherwise it can go anywhere.
    pub data_distance: Option<i64>,
    pub kernels: Vec<Kernel>,
}

impl CodeObject {
    pub fn target(&self) -> String {
        format!("amdgcn-amd-amdhsa--{}", self.chip.name)
    }

    /// The text, for data that is this far from it.
    pub fn relocated_text(&self, distance: i64) -> Vec<u8> {
        let mut text = self.text.clone();
        for &Reference { offset, is_high, addend } in &self.references {
            let value = distance.wrapping_add(addend).wrapping_sub(offset as i64) >> if is_high { 32 } else { 0 };
            text[offset..offset + 4].copy_from_slice(&(value as u32).to_le_bytes());
        }
        text
    }

    /// Pads the text to where a kernel can start, and returns that.
    pub fn align_text(&mut self) -> usize {
        while !self.text.len().is_multiple_of(CODE_ALIGN) {
            crate::isa::gcn::Instruction::scalar(crate::tables::gcn::S_NOP)
                .encode(self.chip.generation, &mut self.text);
        }
        self.text.len()
    }
}
