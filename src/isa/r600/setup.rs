//! What a driver sets up for a program, and the fields of an instruction that follow from its op and from that.
//!
//! Assembly does not show those fields, so the compiler and the assembler both take them from here.

use super::*;
use crate::abi::RETURN_BUFFER;
use crate::abi::shader::Linkage;
use crate::spec::{Chip, Form, OpCode, Trait};
use crate::tables::{feature, r600};

/// An indexed scratch access reaches this many elements, and a direct one twice as many.
pub const MAX_SCRATCH_ARRAY: u32 = 4096;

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
    /// Uniforms are in the constant registers: SQ_CONFIG has DX9_CONSTS.
    pub uniform_registers: bool,
    /// The f64 instructions keep denormals.
    pub double_denormals: bool,
    /// Nothing for a kernel.
    pub linkage: Option<Linkage>,
}

/// The registers that the waves of a SIMD share. Two run at a time, and each of those has four clause temporaries.
pub fn shared_registers(chip: &Chip) -> u32 {
    u32::from(chip.gprs) - 2 * 4
}

impl Resources {
    pub fn occupancy(&self, chip: &Chip) -> u32 {
        shared_registers(chip) / self.registers.max(1)
    }

    fn last_scratch_element(&self) -> u16 {
        (self.scratch_dwords / 4).clamp(1, MAX_SCRATCH_ARRAY) as u16 - 1
    }
}

impl Alu {
    pub fn new(op: OpCode) -> Alu {
        Alu { op, index_mode: if op == r600::MOVA_GPR_INT { INDEX_LOOP } else { 0 }, ..Alu::default() }
    }
}

impl Fetch {
    /// One that writes no channel yet.
    pub fn new(op: OpCode, buffer: u8, resources: &Resources) -> Fetch {
        let bare = Fetch { op, buffer, selects: [MASKED; 4], ..Fetch::default() };
        let mega_fetch_count = 4 * op.row().results.len() as u8;
        let vertex = Fetch { number_format: 1, fetch_type: 2, mega_fetch: true, mega_fetch_count, ..bare };
        match op.row().form {
            Form::Texture => bare,
            Form::Scratch => {
                let array_size = resources.last_scratch_element();
                Fetch { number_format: 1, element_size: 3, uncached: true, array_size, ..bare }
            }
            // A float format passes any bits through unchanged.
            _ if op == r600::VTX_READ_ROW => Fetch { number_format: 2, is_signed: true, ..vertex },
            _ if buffer == RETURN_BUFFER => Fetch { no_zero_clamp: true, mega_fetch_count: 15, ..vertex },
            _ => vertex,
        }
    }
}

impl Write {
    pub fn new(op: OpCode, acknowledged: bool, chip: &Chip, resources: &Resources) -> Write {
        let mark = acknowledged && !chip.has(feature::DX10_ONLY);
        let indexed = !matches!(op, r600::WRITE_SCRATCH_AT | r600::READ_SCRATCH_AT);
        let write = Write { op, indexed, acknowledged, mark, barrier: true, ..Write::default() };
        match op.row().form {
            Form::Scratch => {
                let array_size = if indexed { resources.last_scratch_element() } else { 0 };
                Write { kind: r600::MEM_SCRATCH, element_size: 3, array_size, ..write }
            }
            _ if op.row().is(Trait::Reads) => Write { kind: r600::MEM_RAT, ..write },
            _ => Write { kind: r600::MEM_RAT_CACHELESS, ..write },
        }
    }
}

impl Export {
    pub fn new(op: OpCode, kind: u8, base: u16, (register, selects): (u8, [u8; 4])) -> Export {
        Export { op, kind, base, register, selects, element_size: 3, barrier: true, ..Export::default() }
    }
}
