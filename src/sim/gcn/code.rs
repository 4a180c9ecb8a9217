//! A kernel's code, decoded from its entry as far as control can go, and further at each call.

use super::address::Access;
use super::counters::{Kind, Registers};
use super::lanes::crosses_lanes;
use super::vector::Vector;
use super::{GlobalMemory, LoadedKernel};
use crate::isa::Violation;
use crate::isa::gcn::*;
use crate::object::hsa::{Descriptor, extra_sgprs};
use crate::sim::stats::cycles;
use crate::spec::{Chip, Class, Form, Trait};
use hashbrown::HashMap;
use smallvec::SmallVec;

/// An instruction, with what would otherwise be worked out each time that it runs.
pub struct Decoded {
    pub instruction: Instruction,
    /// From the kernel's base.
    pub offset: usize,
    pub bytes: usize,
    /// The index of a branch's target.
    pub target: usize,
    /// Otherwise its bytes are no instruction that we know.
    pub is_known: bool,
    pub sources: Operands,
    pub result: Option<Operand>,
    pub flag: Option<Operand>,
    pub unit: Unit,
    pub reads: Operands,
    pub writes: Operands,
    pub touched: Registers,
    pub claims: Claims,
    /// For how long it holds its unit.
    pub cycles: u64,
    pub is_valu: bool,
    pub is_fetch: bool,
    pub kind: Option<Kind>,
    pub is_within_allocation: bool,
    /// It does arithmetic on floats, and so obeys the MODE register.
    pub obeys_mode: bool,
}

/// The part of the simulator that runs an instruction.
pub enum Unit {
    AcrossLanes,
    Control,
    Special,
    ScalarMemory(Access),
    Memory(Access),
    Vector(Vector),
    Scalar,
}

/// The SGPRs that have been written, or that an instruction writes.
#[derive(Clone, Copy, Default)]
pub struct Claims {
    /// One more than the highest of the numbered ones.
    end: u16,
    vcc: bool,
    flat_scratch: bool,
}

impl Claims {
    fn of(writes: &[Operand], chip: &Chip) -> Claims {
        let mut claims = Claims::default();
        for operand in writes.iter().filter(|operand| operand.is_scalar()) {
            match operand.code & !1 {
                VCC => claims.vcc = true,
                code if code == flat_scratch(chip) => claims.flat_scratch = true,
                ..VCC => claims.end = claims.end.max(operand.code + operand.dwords),
                _ => {}
            }
        }
        claims
    }

    /// Says whether there is still room. VCC and FLAT_SCRATCH are the highest of the SGPRs that a wave is given, so
    /// numbered ones must stay below.
    #[inline]
    pub fn add(&mut self, other: Claims, chip: &Chip, descriptor: &Descriptor) -> bool {
        if (other.end <= self.end) & (other.vcc <= self.vcc) & (other.flat_scratch <= self.flat_scratch) {
            return true;
        }
        self.end = self.end.max(other.end);
        self.vcc |= other.vcc;
        self.flat_scratch |= other.flat_scratch;
        u32::from(self.end) + extra_sgprs(chip, self.vcc, self.flat_scratch) <= descriptor.sgprs()
    }
}

impl Decoded {
    pub fn new(instruction: Instruction, chip: &Chip, descriptor: &Descriptor) -> Decoded {
        let (reads, writes) = (instruction.reads(), instruction.writes());
        let is_allocated = |operand: &Operand| {
            let end = operand.registers().end as u32;
            match operand.code {
                FIRST_VGPR.. => end - u32::from(FIRST_VGPR) <= descriptor.vgprs(),
                code if code < chip.sgprs.into() => end <= descriptor.sgprs(),
                _ => true,
            }
        };
        let kind = instruction.is_memory().then_some(match instruction.encoding {
            Encoding::Smem => Kind::Scalar,
            Encoding::Ds => Kind::Lds,
            Encoding::Flat => Kind::Flat { reached_lds: false },
            _ => Kind::Vector,
        });
        let (row, sources) = (instruction.row(), instruction.sources());
        let ports = || row.operands.iter().chain(row.results.iter());
        let unit = match row.form {
            _ if crosses_lanes(&instruction) => Unit::AcrossLanes,
            Form::Sopp => Unit::Control,
            _ if row.is(Trait::Special) && !row.is(Trait::Reads) => Unit::Special,
            Form::Smem => Unit::ScalarMemory(Access::of(&instruction)),
            _ if kind.is_some() => Unit::Memory(Access::of(&instruction)),
            Form::Valu | Form::Packed => Unit::Vector(Vector::of(&instruction, &sources)),
            _ => Unit::Scalar,
        };
        // A row's cost is 4 at full rate.
        let rate = if row.form.is_valu() { u64::from(row.cost / 4).max(1) } else { 1 };
        Decoded {
            instruction,
            offset: 0,
            bytes: instruction.bytes(chip),
            target: 0,
            is_known: true,
            sources,
            result: instruction.result(),
            flag: instruction.flag(),
            unit,
            touched: Registers::of(reads.iter().chain(&writes).copied()),
            claims: Claims::of(&writes, chip),
            cycles: rate * cycles::GCN_INSTRUCTION,
            is_valu: row.form.is_valu(),
            is_fetch: kind.is_some_and(|kind| kind != Kind::Lds) && row.is(Trait::Reads),
            is_within_allocation: reads.iter().chain(&writes).all(is_allocated),
            reads,
            writes,
            kind,
            obeys_mode: instruction.op != crate::tables::gcn::V_CNDMASK_B32
                && ports().any(|port| matches!(port.class, Class::Float | Class::Half)),
        }
    }

    pub fn violation(&self, chip: &Chip, rule: &'static str, reason: String) -> Violation {
        let text = if self.is_known { format!(" `{}`", print(&self.instruction, chip, None)) } else { String::new() };
        Violation { rule, reason, number: 0, place: format!("{:#x}{text}", self.offset) }
    }
}

/// It can be kept from one dispatch of a kernel to the next.
#[derive(Default)]
pub struct Code {
    /// Each that falls through is followed by the next to run.
    pub(super) instructions: Vec<Decoded>,
    /// What the rules that need no run have found.
    pub(super) violations: Vec<Violation>,
    indices: HashMap<u64, usize>,
    /// The runs of bytes that have been decoded, by address.
    sources: Vec<(u64, Vec<u8>)>,
    owner: Option<(&'static str, [u8; 64], u64)>,
}

/// As many as an instruction can have, or as there are.
pub(super) fn fetch(memory: &mut dyn GlobalMemory, address: u64) -> SmallVec<[u8; 12]> {
    let mut bytes = SmallVec::new();
    for offset in [0, 4, 8] {
        let Some(dword) = memory.bytes(address.wrapping_add(offset), 4, false) else { break };
        bytes.extend_from_slice(dword);
    }
    bytes
}

impl Code {
    /// Forgets what it holds unless that is still this kernel's code: a runtime uses its memory again.
    pub(super) fn revalidate(&mut self, kernel: &LoadedKernel, memory: &mut dyn GlobalMemory) {
        let owner = Some((kernel.chip.id, kernel.descriptor.0, kernel.base));
        let is_there = |(address, bytes): &(u64, Vec<u8>)| {
            memory.bytes(*address, bytes.len() as u32, false).is_some_and(|now| now == bytes)
        };
        if self.owner != owner || !self.sources.iter().all(is_there) {
            *self = Code { owner, ..Code::default() };
        }
    }

    /// The index of the instruction at an address.
    pub(super) fn find(
        &mut self,
        address: u64,
        kernel: &LoadedKernel,
        memory: &mut dyn GlobalMemory,
    ) -> Result<usize, String> {
        if let Some(&index) = self.indices.get(&address) {
            return Ok(index);
        }
        if !address.is_multiple_of(4) || address < kernel.base || fetch(memory, address).is_empty() {
            return Err(format!("there is no code at {address:#x}"));
        }
        let absolute = |offset: usize| kernel.base + offset as u64;
        let (program, unknown) =
            Program::reachable((address - kernel.base) as usize, kernel.chip, |at| fetch(memory, absolute(at)))?;
        for mut violation in check(&program, kernel.chip) {
            violation.place += &kernel.source_note(program.offsets[violation.number]);
            self.violations.push(violation);
        }
        let first = self.instructions.len();
        self.instructions.reserve(program.instructions.len());
        self.indices.reserve(program.instructions.len());
        for (index, (&instruction, &offset)) in program.instructions.iter().zip(&program.offsets).enumerate() {
            let (target, is_known) = (first + program.target(index).unwrap_or(index), !unknown.contains(&offset));
            let decoded =
                Decoded { offset, target, is_known, ..Decoded::new(instruction, kernel.chip, &kernel.descriptor) };
            let bytes = memory.bytes(absolute(offset), decoded.bytes as u32, false).unwrap_or_default();
            match self.sources.last_mut() {
                Some((start, run)) if *start + run.len() as u64 == absolute(offset) => run.extend_from_slice(bytes),
                _ => self.sources.push((absolute(offset), bytes.to_vec())),
            }
            self.indices.insert(absolute(offset), first + index);
            self.instructions.push(decoded);
        }
        Ok(self.indices[&address])
    }
}
