//! The ELF objects of the r600 target: code in `.text`, and each kernel's register values in `.AMDGPU.config`.

mod read;
mod write;

use crate::spec::Chip;

/// Kernels start on multiples of this.
pub const CODE_ALIGN: usize = 256;

const CONFIG_SECTION: &str = ".AMDGPU.config";
const SQ_PGM_RESOURCES_LS: u32 = 0x288d4;
const DB_SHADER_CONTROL: u32 = 0x2880c;
const SQ_LDS_ALLOC: u32 = 0x288e8;
const SQ_LSTMP_RING_ITEMSIZE: u32 = 0x28830;
const DX10_CLAMP: u32 = 21;
const KILL_ENABLE: u32 = 6;

/// What a driver must set up for a kernel.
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
}

impl Resources {
    /// Pairs of a register and its value. The one for scratch memory is left out where llc would have none.
    fn config(&self) -> Vec<(u32, u32)> {
        let program = self.registers | self.stack_size << 8 | u32::from(self.dx10_clamp) << DX10_CLAMP;
        let always = [
            (SQ_PGM_RESOURCES_LS, program),
            (DB_SHADER_CONTROL, u32::from(self.kills) << KILL_ENABLE),
            (SQ_LDS_ALLOC, self.lds_dwords),
        ];
        always
            .into_iter()
            .chain((self.scratch_dwords != 0).then_some((SQ_LSTMP_RING_ITEMSIZE, self.scratch_dwords)))
            .collect()
    }

    fn set(&mut self, register: u32, value: u32) {
        match register {
            SQ_PGM_RESOURCES_LS => {
                (self.registers, self.stack_size, self.dx10_clamp) =
                    (value & 255, value >> 8 & 255, value >> DX10_CLAMP & 1 != 0);
            }
            DB_SHADER_CONTROL => self.kills = value >> KILL_ENABLE & 1 != 0,
            SQ_LDS_ALLOC => self.lds_dwords = value & 0x3fff,
            SQ_LSTMP_RING_ITEMSIZE => self.scratch_dwords = value & 0x7fff,
            _ => {}
        }
    }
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
