//! A decoded program. Each instruction keeps all of its fields, so that it encodes back to the same bytes.

use crate::abi::shader::units_of;
use crate::spec::{Chip, Form, Generation, OpCode, Unit};
use crate::tables::{feature, r600};
use smallvec::SmallVec;
use std::sync::LazyLock;

/// Source selectors. Those below `KCACHE` are registers.
pub mod select {
    /// The two sets of locked constants follow, with 32 selectors each.
    pub const KCACHE: u16 = 128;
    pub const KCACHE_END: u16 = 192;
    pub const LDS_QUEUE_POP: u16 = 221;
    pub const WAVE_ID: u16 = 231;
    pub const ENGINE_ID: u16 = 233;
    pub const LITERAL: u16 = 253;
    pub const PREVIOUS_VECTOR: u16 = 254;
    pub const PREVIOUS_SCALAR: u16 = 255;
    /// The 32 parameters that INTERP reads follow.
    pub const PARAMETER: u16 = 448;
    /// The 256 constant registers follow. Their selectors are encoded 256 lower, and only before Evergreen.
    pub const CONSTANT_FILE: u16 = 512;
    /// The inline constants: selector, bits and name.
    pub const INLINE: [(u16, u32, &str); 5] =
        [(248, 0, "0"), (249, 0x3f80_0000, "1.0"), (250, 1, "1"), (251, u32::MAX, "-1"), (252, 0x3f00_0000, "0.5")];
}

/// The registers from this one on are clause temporaries, which die at the end of their clause.
pub const FIRST_TEMPORARY: u8 = 124;
/// How many ordinary registers a kernel may have.
pub const MAX_REGISTERS: u32 = 123;
/// In 64-bit words, literals included.
pub const MAX_ALU_CLAUSE: usize = 128;
pub const MAX_FETCH_CLAUSE: usize = 16;
/// The index of slot t.
pub const TRANS: usize = 4;
/// A fetch's destination selector that leaves the channel alone.
pub const MASKED: u8 = 7;
/// The selectors of a swizzle that give 0.0 and 1.0.
pub const SELECT_ZERO: u8 = 4;
pub const SELECT_ONE: u8 = 5;
/// The index mode that MOVA_GPR_INT carries.
pub const INDEX_LOOP: u8 = 4;

/// For each bank swizzle, the cycles in which the three sources are read.
pub const VECTOR_CYCLES: [[u8; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 2, 0], [1, 0, 2], [2, 0, 1], [2, 1, 0]];
pub const TRANS_CYCLES: [[u8; 3]; 4] = [[2, 1, 0], [1, 2, 2], [2, 1, 2], [2, 2, 1]];

pub fn max_fetch_clause(chip: &Chip) -> usize {
    if chip.generation == Generation::R600 { MAX_FETCH_CLAUSE / 2 } else { MAX_FETCH_CLAUSE }
}

pub fn is_interpolation(op: OpCode) -> bool {
    matches!(op, r600::INTERP_XY | r600::INTERP_ZW | r600::INTERP_X | r600::INTERP_Z)
}

/// The bank swizzle of an instruction that fills four slots. INTERP needs VEC_210.
pub fn fixed_swizzle(op: OpCode) -> u8 {
    if is_interpolation(op) { 5 } else { 0 }
}

/// The first slot in which an instruction that fills four has a result.
pub fn first_result_slot(op: OpCode) -> u8 {
    if op == r600::INTERP_ZW { 2 } else { 0 }
}

/// The op of the form `Slots` that an instruction is one slot of, if the chip's unit for it is `Together`.
pub fn whole_of(instruction: OpCode) -> OpCode {
    static WHOLES: LazyLock<Vec<OpCode>> =
        LazyLock::new(|| OpCode::all().filter(|op| op.row().form == Form::Slots).collect());
    WHOLES.iter().copied().find(|op| op.row().instruction == instruction).unwrap_or_default()
}

/// PV and PS neither feed such an instruction nor hold its results.
#[inline]
pub fn is_double(op: OpCode) -> bool {
    op.row().needs & feature::FP64 != 0
}

pub fn is_gather(op: OpCode) -> bool {
    matches!(op, r600::TEX_GATHER4 | r600::TEX_GATHER4_C)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Source {
    pub select: u16,
    pub channel: u8,
    pub relative: bool,
    pub neg: bool,
    pub abs: bool,
}

impl Source {
    pub fn is_register(self) -> bool {
        self.select < select::KCACHE
    }

    pub fn is_kcache(self) -> bool {
        (select::KCACHE..select::KCACHE_END).contains(&self.select)
    }

    pub fn constant_register(self) -> Option<u16> {
        self.select.checked_sub(select::CONSTANT_FILE)
    }

    /// From a buffer, or from a constant register.
    pub fn is_uniform(self) -> bool {
        self.is_kcache() || self.constant_register().is_some()
    }

    pub fn parameter(self) -> Option<u16> {
        self.select.checked_sub(select::PARAMETER).filter(|&parameter| parameter < 32)
    }

    pub fn is_forwarded(self) -> bool {
        matches!(self.select, select::PREVIOUS_VECTOR | select::PREVIOUS_SCALAR)
    }

    pub fn inline_constant(self) -> Option<(u32, &'static str)> {
        select::INLINE.iter().find(|(select, ..)| *select == self.select).map(|&(_, bits, name)| (bits, name))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Alu {
    pub op: OpCode,
    pub sources: [Source; 3],
    pub register: u8,
    pub channel: u8,
    pub relative: bool,
    pub writes: bool,
    pub clamp: bool,
    /// 1, 2 and 3 multiply by 2, 4 and 0.5.
    pub output_modifier: u8,
    pub swizzle: u8,
    pub index_mode: u8,
    /// 2 and 3 run the lanes whose predicate is clear, and set.
    pub predicate: u8,
    pub updates_mask: bool,
    pub updates_predicate: bool,
}

impl Alu {
    pub fn operands(&self) -> &[Source] {
        &self.sources[..self.op.row().operands.len()]
    }

    pub fn kills(&self) -> bool {
        self.op.row().mnemonic().starts_with("KILL")
    }

    pub fn pops_queue(&self) -> bool {
        self.operands().iter().any(|source| source.select == select::LDS_QUEUE_POP)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Group {
    pub ops: SmallVec<[Alu; 5]>,
    /// Padded to an even count.
    pub literals: SmallVec<[u32; 4]>,
}

impl Group {
    pub fn words(&self) -> usize {
        self.ops.len() + self.literals.len() / 2
    }

    /// Slots are not encoded. An op takes that of its channel, or t if it must or that slot has gone by.
    pub fn slots(&self, chip: &Chip) -> impl Iterator<Item = (usize, &Alu)> {
        let mut next = 0;
        self.ops.iter().map(move |alu| {
            let is_trans = alu.op.row().unit[chip.generation] == Unit::Trans || usize::from(alu.channel) < next;
            let slot = if is_trans && chip.has(feature::TRANS_SLOT) { TRANS } else { alu.channel.into() };
            next = slot + 1;
            (slot, alu)
        })
    }
}

/// One or two consecutive lines of 16 vec4 constants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lock {
    pub buffer: u8,
    /// How many lines are locked.
    pub lines: u8,
    pub first_line: u8,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AluClause {
    pub op: OpCode,
    pub address: u32,
    pub locks: [Lock; 2],
    pub barrier: bool,
    pub groups: Vec<Group>,
}

impl AluClause {
    /// Where each of its instructions is.
    pub fn words(&self) -> impl Iterator<Item = usize> {
        let mut next = self.address as usize;
        self.groups.iter().flat_map(move |group| {
            let start = next;
            next += group.words();
            start..start + group.ops.len()
        })
    }
}

/// The fields that only a texture instruction has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sampling {
    /// For each coordinate, the channel of the source register that it is in.
    pub selects: [u8; 4],
    pub sampler: u8,
    /// Three signed fields of five bits, in half texels.
    pub offsets: u16,
    /// The coordinates that run from 0 to 1, a bit each.
    pub normalized: u8,
    /// From Evergreen on: the channel that a gather takes, or 1 for a load of a pixel's map of samples.
    pub modifier: u8,
}

impl Sampling {
    /// From the operand `how` of the texture ops.
    pub fn from_mode(how: u32) -> Sampling {
        let (offsets, normalized, modifier) =
            ((how >> 8) as u16 & 0x7fff, !(how >> 24) as u8 & 15, (how >> 28) as u8 & 3);
        Sampling { sampler: units_of(how).1, offsets, normalized, modifier, ..Sampling::default() }
    }

    /// That operand, without the texture and the sampler.
    pub fn mode(self) -> u32 {
        u32::from(self.offsets) << 8 | u32::from(!self.normalized & 15) << 24 | u32::from(self.modifier) << 28
    }

    pub fn half_texels(self) -> [i32; 3] {
        [0, 1, 2].map(|axis| i32::from(self.offsets) << (27 - 5 * axis) >> 27)
    }
}

/// A vertex fetch, a read of scratch memory, or a texture instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fetch {
    pub op: OpCode,
    pub buffer: u8,
    pub fetch_type: u8,
    pub source: u8,
    pub source_channel: u8,
    pub register: u8,
    /// For each channel of the register, the fetched dword that it gets.
    pub selects: [u8; 4],
    pub number_format: u8,
    pub is_signed: bool,
    pub no_zero_clamp: bool,
    /// In bytes; for scratch memory, in elements.
    pub offset: u16,
    pub mega_fetch: bool,
    pub mega_fetch_count: u8,
    pub element_size: u8,
    pub uncached: bool,
    /// The number of the last scratch element.
    pub array_size: u16,
    pub sampling: Sampling,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Export {
    /// EXPORT, or EXPORT_DONE for the last of its kind.
    pub op: OpCode,
    pub kind: u8,
    pub base: u16,
    pub register: u8,
    pub selects: [u8; 4],
    /// How many more registers go to the indices after `base`.
    pub burst: u8,
    pub element_size: u8,
    pub end_of_program: bool,
    pub barrier: bool,
}

/// A write to a RAT or to scratch memory. On R600, the bit `acknowledged` makes it a read of scratch memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Write {
    /// MEM_RAT, MEM_RAT_CACHELESS or MEM_SCRATCH.
    pub kind: OpCode,
    pub op: OpCode,
    /// The RAT, or the first scratch element.
    pub base: u16,
    pub indexed: bool,
    pub acknowledged: bool,
    pub mark: bool,
    pub data: u8,
    pub index: u8,
    pub element_size: u8,
    pub array_size: u16,
    pub channel_mask: u8,
    pub end_of_program: bool,
    pub barrier: bool,
}

/// Any other control-flow instruction, with its clause if it is TEX or VTX.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Flow {
    pub op: OpCode,
    pub address: u32,
    pub pop_count: u8,
    pub end_of_program: bool,
    pub barrier: bool,
    pub fetches: Vec<Fetch>,
}

impl Flow {
    /// Where each of its fetches is.
    pub fn words(&self) -> impl Iterator<Item = usize> {
        (0..self.fetches.len()).map(|index| self.address as usize + 2 * index)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cf {
    Alu(AluClause),
    Write(Write),
    Export(Export),
    Flow(Flow),
}

impl Cf {
    pub fn op(&self) -> OpCode {
        match self {
            Cf::Alu(clause) => clause.op,
            Cf::Write(write) => write.kind,
            Cf::Export(export) => export.op,
            Cf::Flow(flow) => flow.op,
        }
    }

    pub fn ends_program(&self) -> bool {
        match self {
            Cf::Alu(_) => false,
            Cf::Write(write) => write.end_of_program,
            Cf::Export(export) => export.end_of_program,
            Cf::Flow(flow) => flow.end_of_program || flow.op == r600::CF_END,
        }
    }
}

/// Addresses count 64-bit words from the first control-flow instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Program {
    pub cf: Vec<Cf>,
}

impl Program {
    /// Gives the clauses their addresses, after the control flow. Fetch clauses start on 16 bytes.
    pub fn lay_out(&mut self) {
        let mut next = self.cf.len() as u32;
        for cf in &mut self.cf {
            if let Cf::Flow(Flow { address, fetches, .. }) = cf
                && !fetches.is_empty()
            {
                *address = next.next_multiple_of(2);
                next = *address + 2 * fetches.len() as u32;
            }
        }
        for cf in &mut self.cf {
            if let Cf::Alu(clause) = cf {
                clause.address = next;
                next += clause.groups.iter().map(Group::words).sum::<usize>() as u32;
            }
        }
    }
}

/// The elements of the control-flow stack in use, as Mesa counts them. Four make one unit of STACK_SIZE.
pub fn stack_elements(chip: &Chip, loops: u32, pushes: u32) -> u32 {
    let extra = match chip.generation {
        Generation::CAYMAN if loops + pushes > 0 => 2,
        Generation::R600 | Generation::R700 if pushes > 0 => 2,
        _ => u32::from(pushes > 0),
    };
    loops * u32::from(chip.stack_row) + pushes + extra
}

/// Whether ALU_PUSH_BEFORE fails when it makes the stack this deep.
pub fn hits_push_bug(chip: &Chip, loops: u32, pushes: u32) -> bool {
    let crosses_row = stack_elements(chip, loops, pushes) % u32::from(chip.stack_row) <= 1;
    chip.has(feature::PUSH_BUG) && crosses_row || chip.has(feature::NESTED_PUSH_BUG) && loops > 1
}
