//! The ELF objects of the r600 target: code in `.text`, and each kernel's register values in `.AMDGPU.config`.

mod config;
mod read;
mod write;

use crate::abi::shader::Linkage;
use crate::spec::Chip;

/// Kernels start on multiples of this.
pub const CODE_ALIGN: usize = 256;

const CONFIG_SECTION: &str = ".AMDGPU.config";

/// What a driver must set up for a kernel or a shader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    pub registers: u32,
    /// In units of four elements.
    pub stack_size: u32,
    /// Clamping turns a NaN into 0.
    pub dx10_clamp: bool,
    pub kills: bool,
    pub lds_dwords: u32,
    /// For each work-item.
    pub scratch_dwords: u32,
    /// Nothing for a kernel.
    pub linkage: Option<Linkage>,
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
}

impl Object {
    pub fn add(&mut self, name: String, code: &[u8], resources: Resources) {
        let start = self.text.len().next_multiple_of(CODE_ALIGN);
        self.text.resize(start, 0);
        self.text.extend(code);
        self.kernels.push(Kernel { name, code: start..self.text.len(), resources });
    }
}
