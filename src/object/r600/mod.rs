//! The ELF objects of the r600 target: code in `.text`, and each kernel's register values in `.AMDGPU.config`.

mod assemble;
mod config;
mod disassemble;
mod read;
mod write;

use crate::isa::r600::Resources;
use crate::spec::Chip;

/// Kernels start on multiples of this.
pub const CODE_ALIGN: usize = 256;

const CONFIG_SECTION: &str = ".AMDGPU.config";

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
}

impl Object {
    pub fn add(&mut self, name: String, code: &[u8], resources: Resources) {
        let start = self.text.len().next_multiple_of(CODE_ALIGN);
        self.text.resize(start, 0);
        self.text.extend(code);
        self.kernels.push(Kernel { name, code: start..self.text.len(), resources });
    }
}
