//! HSA code objects: code, variables, and a descriptor and metadata for each kernel.

mod assemble;
mod descriptor;
mod disassemble;
mod image;
mod link;
mod metadata;
mod read;
mod write;

pub use assemble::{assemble, target_of};
pub use descriptor::*;
pub use disassemble::disassemble;
pub use image::LoadedKernels;
pub use metadata::*;

use super::{LineTable, PRODUCER};
use crate::ir::{CodeObjectVersion, Linkage};
use crate::spec::Chip;

/// Kernels start on multiples of this.
pub const CODE_ALIGN: usize = 256;
const R_AMDGPU_ABS64: u32 = 3;
const R_AMDGPU_REL64: u32 = 5;
const R_AMDGPU_ABS32: u32 = 6;
const R_AMDGPU_GOTPCREL32_LO: u32 = 8;
const R_AMDGPU_GOTPCREL32_HI: u32 = 9;
const R_AMDGPU_REL32_LO: u32 = 10;
const R_AMDGPU_REL32_HI: u32 = 11;
const R_AMDGPU_RELATIVE64: u32 = 13;
const NT_AMDGPU_METADATA: u32 = 32;
/// The ELF header's ABI version is this much less than the code object's.
const ABI_VERSION_BIAS: u8 = 2;

#[derive(Clone)]
pub struct Kernel {
    /// Its place in the text.
    pub code: std::ops::Range<usize>,
    /// How many it has, where that is known without decoding them.
    pub instructions: Option<u32>,
    pub descriptor: Descriptor,
    pub metadata: KernelMetadata,
    pub linkage: Linkage,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub linkage: Linkage,
    /// A section and an offset, unless another object defines it.
    pub place: Option<(usize, u64)>,
    pub size: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Target {
    Text,
    Section(usize),
    Variable(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum RelocationKind {
    /// A dword that is half of the distance from itself to the target.
    RelativeLow,
    RelativeHigh,
    /// The target's address, in 8 bytes.
    Absolute,
}

#[derive(Clone, Copy)]
pub struct Relocation {
    pub offset: u64,
    pub kind: RelocationKind,
    pub target: Target,
    pub addend: i64,
}

/// A section of data.
#[derive(Clone, Default)]
pub struct Section {
    pub name: String,
    pub is_writable: bool,
    /// Those past the end are zero.
    pub bytes: Vec<u8>,
    pub size: u64,
    pub align: u64,
    pub relocations: Vec<Relocation>,
    /// In a linked object, how far it is from the text. Otherwise it can go anywhere.
    pub distance: Option<i64>,
}

impl Section {
    pub fn new(name: &str) -> Section {
        Section { name: name.to_owned(), align: 1, ..Section::default() }
    }

    /// Loaders and linkers know the object's other sections by name.
    pub fn can_be_named(name: &str) -> bool {
        const TAKEN: [&str; 10] =
            [".text", ".note", ".comment", ".symtab", ".strtab", ".shstrtab", ".dyn", ".rela", ".hash", ".gnu.hash"];
        !name.is_empty() && !name.contains('\0') && !TAKEN.iter().any(|taken| name.starts_with(taken))
    }

    /// Returns the offset of a new piece that starts with these bytes.
    pub fn append(&mut self, bytes: &[u8], size: u32, align: u32) -> u64 {
        let offset = self.size.next_multiple_of(align.into());
        if bytes.iter().any(|&byte| byte != 0) {
            self.bytes.resize(offset as usize, 0);
            self.bytes.extend(bytes);
        }
        (self.size, self.align) = (offset + u64::from(size), self.align.max(align.into()));
        offset
    }

    /// It takes no room in a file.
    fn is_zero_filled(&self) -> bool {
        self.name.starts_with(".bss") && self.is_writable && self.bytes.is_empty() && self.relocations.is_empty()
    }

    fn contents(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.size as usize];
        bytes[..self.bytes.len()].copy_from_slice(&self.bytes);
        bytes
    }
}

#[derive(Clone)]
pub struct CodeObject {
    pub chip: &'static Chip,
    pub version: CodeObjectVersion,
    pub text: Vec<u8>,
    /// The relocations of the text.
    pub references: Vec<Relocation>,
    pub sections: Vec<Section>,
    pub variables: Vec<Variable>,
    pub kernels: Vec<Kernel>,
    pub printf_formats: Vec<String>,
    pub lines: LineTable,
    /// It has been read from a linked file.
    pub is_linked: bool,
}

impl CodeObject {
    /// The section that every object has. In a file, the descriptors follow its contents.
    pub const RODATA: usize = 0;

    pub fn new(chip: &'static Chip, version: CodeObjectVersion) -> CodeObject {
        let (text, references, variables, kernels, printf_formats, lines) = Default::default();
        CodeObject {
            chip,
            version,
            text,
            references,
            sections: vec![Section::new(".rodata")],
            variables,
            kernels,
            printf_formats,
            lines,
            is_linked: false,
        }
    }

    pub fn target(&self) -> String {
        format!("amdgcn-amd-amdhsa--{}", self.chip.id)
    }

    /// Pads the text to where a kernel can start, and returns that.
    pub fn align_text(&mut self) -> usize {
        while !self.text.len().is_multiple_of(CODE_ALIGN) {
            crate::isa::gcn::Instruction::scalar(crate::tables::gcn::S_NOP).encode(self.chip, &mut self.text);
        }
        self.text.len()
    }

    fn metadata(&self) -> Metadata {
        Metadata {
            kernels: self.kernels.iter().map(|kernel| kernel.metadata.clone()).collect(),
            printf: self.printf_formats.clone(),
            target: self.target(),
            version: [1, if self.version == CodeObjectVersion::V4 { 1 } else { 2 }],
        }
    }
}
