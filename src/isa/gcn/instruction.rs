//! One instruction, and the registers that it reads and writes.

use super::*;
use crate::spec::{Chip, Class, Form, Implicit, Op, OpCode, Trait};
use crate::tables::{feature, gcn};
use smallvec::SmallVec;
use std::ops::{Index, IndexMut};

/// A field that names a register holds its operand code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Dst,
    /// Where VOP3 puts a carry, and SDWA a comparison.
    FlagDst,
    Src0,
    Src1,
    Src2,
    Literal,
    /// Also the 16 bits of SOPK and SOPP.
    Offset,
    /// These four have a bit for each source. In `OpSel`, bit 3 is the result's.
    Neg,
    Abs,
    OpSel,
    OpSelHi,
    Clamp,
    Omod,
    Address,
    /// SGPRs with an address, or with a resource descriptor.
    Base,
    ScalarOffset,
    Data0,
    Data1,
    /// A scalar load's `Offset` is a number, not an SGPR; and it has a `ScalarOffset` too.
    IsImmediate,
    HasScalarOffset,
    Offen,
    Idxen,
    Addr64,
    /// The access is to the global data share; a buffer's load goes to local memory.
    Gds,
    Lds,
    Glc,
    Slc,
    /// [`WRITES_EXEC`] and [`SIGNALS`], for a comparison.
    Variant,
    /// As the `control` of `amdil.dpp`.
    Dpp,
    /// SDWA's selections count the four bytes, the two halves and the dword.
    DstSel,
    DstUnused,
    Sel0,
    Sel1,
    Sext,
}

pub const SOURCES: [Field; 3] = [Field::Src0, Field::Src1, Field::Src2];
/// A `Base` that says that a GLOBAL instruction has none.
pub const NO_BASE: u16 = 0x7f;
pub const WRITES_EXEC: u32 = 1;
pub const SIGNALS: u32 = 2;
/// In `Dpp`: a lane that has no source reads 0; all rows and banks are written.
pub const BOUND_CTRL: u32 = 1 << 11;
pub const ALL_BANKS_AND_ROWS: u32 = 0xff << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub op: OpCode,
    pub encoding: Encoding,
    pub is_sdwa: bool,
    pub is_dpp: bool,
    fields: [u32; Field::Sext as usize + 1],
}

impl Index<Field> for Instruction {
    type Output = u32;

    #[inline]
    fn index(&self, field: Field) -> &u32 {
        &self.fields[field as usize]
    }
}

impl IndexMut<Field> for Instruction {
    #[inline]
    fn index_mut(&mut self, field: Field) -> &mut u32 {
        &mut self.fields[field as usize]
    }
}

pub type Operands = SmallVec<[Operand; 6]>;

/// The most events of each kind that `s_waitcnt` leaves outstanding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counts {
    pub vm: u8,
    pub exp: u8,
    pub lgkm: u8,
}

impl Counts {
    /// The counts that wait for nothing.
    pub fn most(chip: &Chip) -> Counts {
        Counts { vm: if chip.has(feature::WIDE_VMCNT) { 63 } else { 15 }, exp: 7, lgkm: 15 }
    }

    pub fn decode(bits: u32) -> Counts {
        Counts { vm: (bits & 15 | bits >> 10 & 48) as u8, exp: (bits >> 4 & 7) as u8, lgkm: (bits >> 8 & 15) as u8 }
    }

    pub fn encode(self) -> u32 {
        let [vm, exp, lgkm] = [self.vm, self.exp, self.lgkm].map(u32::from);
        vm & 15 | exp << 4 | lgkm << 8 | (vm & 48) << 10
    }
}

impl Instruction {
    #[inline]
    pub fn new(op: OpCode, encoding: Encoding) -> Instruction {
        Instruction { op, encoding, is_sdwa: false, is_dpp: false, fields: [0; _] }
    }

    /// An instruction whose form has one encoding.
    pub fn scalar(op: OpCode) -> Instruction {
        let encoding = match op.row().form {
            Form::Sop1 => Encoding::Sop1,
            Form::Sop2 => Encoding::Sop2,
            Form::Sopk => Encoding::Sopk,
            Form::Sopc => Encoding::Sopc,
            Form::Smem => Encoding::Smem,
            _ => Encoding::Sopp,
        };
        Instruction::new(op, encoding)
    }

    #[inline]
    pub fn with(mut self, field: Field, value: impl Into<u32>) -> Instruction {
        self[field] = value.into();
        self
    }

    #[inline]
    pub fn row(&self) -> &'static Op {
        self.op.row()
    }

    #[inline]
    pub fn operand(&self, field: Field, dwords: u16) -> Operand {
        Operand::new(self[field] as u16, dwords)
    }

    #[inline]
    pub fn is_short(&self) -> bool {
        matches!(self.encoding, Encoding::Vop1 | Encoding::Vop2 | Encoding::Vopc)
    }

    #[inline]
    pub fn is_memory(&self) -> bool {
        let row = self.row();
        matches!(row.form, Form::Smem | Form::Ds | Form::Vmem)
            && !(row.operands.is_empty() && row.results.is_empty() && row.reads.is_empty())
    }

    /// Each source has two halves, with modifiers of their own. The other instructions of VOP3P convert a half.
    pub fn is_packed(&self) -> bool {
        self.encoding == Encoding::Vop3p && self.row().operands[0].class != Class::Float
    }

    #[inline]
    pub fn is_branch(&self) -> bool {
        self.encoding == Encoding::Sopp && self.row().operands.first().is_some_and(|port| port.name == "target")
    }

    #[inline]
    pub fn falls_through(&self) -> bool {
        !matches!(self.op, gcn::S_BRANCH | gcn::S_ENDPGM | gcn::S_ENDPGM_SAVED | gcn::S_SETPC_B64)
    }

    /// An ALU instruction's operands, in the order of its row, with the implicit ones.
    #[inline]
    pub fn sources(&self) -> Operands {
        let (row, mut fields) = (self.row(), SOURCES.into_iter());
        let (is_scalar, last) = (!row.form.is_valu(), row.operands.len().wrapping_sub(1));
        let mut sources = Operands::new();
        for (index, port) in row.operands.iter().enumerate() {
            let bits = port.width.fixed();
            sources.push(match bits {
                _ if port.immediate => {
                    Operand::new(if is_scalar && port.name != "literal" { IMMEDIATE } else { LITERAL }, 1)
                }
                1 if is_scalar => Operand::new(SCC, 1),
                1 if self.is_short() || index == 3 => Operand::new(VCC, 2),
                _ if row.is(Trait::SavesExec) && index == last => Operand::new(EXEC, 2),
                _ if row.form == Form::Sopk || row.is(Trait::Tied) && index == if is_scalar { 0 } else { last } => {
                    self.operand(Field::Dst, dwords_of(bits))
                }
                _ => self.operand(fields.next().unwrap_or(Field::Src2), dwords_of(bits)),
            });
        }
        sources
    }

    #[inline]
    pub fn result(&self) -> Option<Operand> {
        let row = self.row();
        let dwords = row.results.iter().map(|port| dwords_of(port.width.fixed())).sum();
        Some(match self.encoding {
            _ if dwords == 0 => return None,
            Encoding::Sopc | Encoding::Sopk if row.results[0].width.fixed() == 1 => Operand::new(SCC, 1),
            Encoding::Mubuf if self[Field::Lds] != 0 => return None,
            Encoding::Vopc if self[Field::FlagDst] >= 128 => Operand::new(self[Field::FlagDst] as u16 - 128, 2),
            Encoding::Vopc => Operand::new(VCC, 2),
            Encoding::Mubuf => self.operand(Field::Data0, dwords),
            _ => self.operand(Field::Dst, dwords),
        })
    }

    #[inline]
    pub fn flag(&self) -> Option<Operand> {
        self.row().flag.map(|_| match self.encoding {
            Encoding::Vop2 => Operand::new(VCC, 2),
            Encoding::Vop3 => self.operand(Field::FlagDst, 2),
            _ => Operand::new(SCC, 1),
        })
    }

    /// The registers that make a memory instruction's address: its VGPRs, its base, and its scalar offset.
    pub fn address(&self) -> [Option<Operand>; 3] {
        let (vector, base) =
            (|dwords| Some(self.operand(Field::Address, dwords)), |dwords| Some(self.operand(Field::Base, dwords)));
        let offset = Some(self.operand(Field::ScalarOffset, 1));
        let scalar_base = || base(if self.row().is(Trait::TakesResource) { 4 } else { 2 });
        let has_base = self[Field::Base] != u32::from(NO_BASE);
        match self.encoding {
            Encoding::Smem | Encoding::Ds if self.row().operands.first().is_none_or(|port| port.name != "at") => {
                [None; 3]
            }
            Encoding::Smem if self[Field::IsImmediate] == 0 => {
                [None, scalar_base(), Some(self.operand(Field::Offset, 1))]
            }
            Encoding::Smem => [None, scalar_base(), offset.filter(|_| self[Field::HasScalarOffset] != 0)],
            Encoding::Mubuf => match 2 * self[Field::Addr64] + self[Field::Idxen] + self[Field::Offen] {
                0 => [None, base(4), offset],
                dwords => [vector(dwords.min(2) as u16), base(4), offset],
            },
            Encoding::Global if has_base => [vector(1), base(2), None],
            Encoding::Scratch if has_base => [None, base(1), None],
            Encoding::Ds | Encoding::Scratch => [vector(1), None, None],
            _ => [vector(2), None, None],
        }
    }

    /// The registers that a memory instruction takes values from, in the order of its row.
    pub fn data(&self) -> Operands {
        let row = self.row();
        let ports = row.operands.iter().filter(|port| !port.immediate && port.name != "at");
        match row.is(Trait::Tied) {
            true => self.result().into_iter().collect(),
            false => {
                let fields = ports.zip([if row.form == Form::Smem { Field::Dst } else { Field::Data0 }, Field::Data1]);
                fields.map(|(port, field)| self.operand(field, dwords_of(port.width.fixed()))).collect()
            }
        }
    }

    /// Leaves out the EXEC that every vector instruction reads.
    pub fn reads(&self) -> Operands {
        let row = self.row();
        let implicit = || row.reads.iter().map(|&register| Operand::from(register));
        let keeps_part = row.is(Trait::KeepsHigh)
            || row.form == Form::Packed && row.operands[0].class == Class::Float && row.results[0].class == Class::Half
            || self.is_sdwa && self[Field::DstUnused] == 2
            || self.op == gcn::V_SWAP_B32;
        match self.op {
            // The memory pipeline merges the half that a load keeps, in order with earlier loads.
            _ if self.is_memory() => {
                let data = self.data().into_iter().filter(|_| !row.is(Trait::Tied));
                self.address().into_iter().flatten().chain(data).chain(implicit()).collect()
            }
            _ if self.encoding == Encoding::Sopp => implicit().collect(),
            _ if keeps_part => self.sources().into_iter().chain(self.result()).collect(),
            _ => self.sources(),
        }
    }

    pub fn writes(&self) -> Operands {
        let other = match self.op {
            _ if self.row().is(Trait::SavesExec) || self[Field::Variant] & WRITES_EXEC != 0 => {
                Some(Operand::new(EXEC, 2))
            }
            gcn::V_SWAP_B32 => Some(self.operand(Field::Src0, 1)),
            _ => None,
        };
        let mut writes = Operands::new();
        [self.result(), self.flag(), other].into_iter().flatten().for_each(|operand| writes.push(operand));
        writes
    }

    /// For an ALU instruction: a quick test, which holds whenever it reads or writes some of these registers.
    #[inline]
    pub fn may_name(&self, registers: Operand) -> bool {
        /// Of any operand of the ALU.
        const MOST_DWORDS: u32 = 4;
        let (first, end) = (u32::from(registers.code), u32::from(registers.code + registers.dwords));
        let is_near = |field: Field| self[field] < end && first < self[field] + MOST_DWORDS;
        let is_implicit = end > VCC.into() && first < FIRST_VGPR.into();
        let may_be_flag = self.encoding != Encoding::Vop2
            && self[Field::FlagDst] % 128 < end
            && first < self[Field::FlagDst] % 128 + 2;
        first < end && (is_near(Field::Dst) || SOURCES.into_iter().any(is_near) || is_implicit || may_be_flag)
    }

    pub fn has_literal(&self) -> bool {
        let is_literal = |field: Field| self[field] == u32::from(LITERAL);
        match self.row().form {
            Form::Smem => self[Field::IsImmediate] == 0 && self[Field::Offset] == u32::from(LITERAL),
            Form::Ds | Form::Vmem | Form::Sopp => false,
            _ if !SOURCES.into_iter().any(is_literal) && self.row().operands.iter().all(|port| !port.immediate) => {
                false
            }
            _ => self.sources().iter().any(|source| source.code == LITERAL),
        }
    }

    /// How many wait states it stands for.
    pub fn wait_states(&self) -> u32 {
        if self.op == gcn::S_NOP { (self[Field::Offset] & 15) + 1 } else { 1 }
    }
}

impl From<Implicit> for Operand {
    fn from(register: Implicit) -> Operand {
        match register {
            Implicit::Vcc => Operand::new(VCC, 2),
            Implicit::Scc => Operand::new(SCC, 1),
            Implicit::M0 => Operand::new(M0, 1),
        }
    }
}
