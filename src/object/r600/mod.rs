//! The ELF objects of the r600 target: code in `.text`, and each kernel's register values in `.AMDGPU.config`.

mod assemble;
pub mod clover;
mod config;
mod disassemble;
pub mod gsh;
mod read;
mod write;

use super::LineTable;
use crate::isa::r600::Resources;
use crate::spec::Chip;

/// Kernels start on multiples of this.
pub const CODE_ALIGN: usize = 256;

const CONFIG_SECTION: &str = ".AMDGPU.config";

/// What a kernel gets from the values of these registers, of which SQ_PGM_RESOURCES_LS is the first.
pub fn kernel_resources(registers: &[(u32, u32)], chip: &Chip) -> Resources {
    Resources::from_config(registers, chip).pop().unwrap_or_default()
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: String,
    /// Its place in `.text`.
    pub code: std::ops::Range<usize>,
    pub resources: Resources,
}

#[derive(Clone, Debug)]
pub struct Object {
    pub chip: &'static Chip,
    /// Code and constant tables, with any relocations applied for a load at address 0.
    pub text: Vec<u8>,
    pub kernels: Vec<Kernel>,
    pub lines: LineTable,
    /// It has been read from Clover's container, and so is launched as Clover would.
    pub is_for_clover: bool,
}

impl Object {
    /// With no kernel yet.
    pub fn new(chip: &'static Chip, tables: Vec<u8>) -> Object {
        Object { chip, text: tables, kernels: Vec::new(), lines: LineTable::default(), is_for_clover: false }
    }

    /// What comes before the first kernel.
    pub fn tables(&self) -> &[u8] {
        &self.text[..self.kernels.first().map_or(0, |kernel| kernel.code.start)]
    }

    /// Takes in a kernel of an object with the same tables.
    pub fn adopt(&mut self, other: &Object, kernel: &Kernel) {
        let start = self.add(kernel.name.clone(), &other.text[kernel.code.clone()], kernel.resources);
        self.lines.adopt(&other.lines, kernel.code.clone(), start);
    }

    /// Returns where it starts.
    pub fn add(&mut self, name: String, code: &[u8], resources: Resources) -> usize {
        let start = self.text.len().next_multiple_of(CODE_ALIGN);
        self.text.resize(start, 0);
        self.text.extend(code);
        self.kernels.push(Kernel { name, code: start..self.text.len(), resources });
        start
    }
}
