//! A kernel's code, decoded from its entry as far as control can go, and further at each call.

use super::counters::Kind;
use super::{GlobalMemory, LoadedKernel};
use crate::isa::Violation;
use crate::isa::gcn::*;
use crate::object::hsa::Descriptor;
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
    /// The VGPR that a VALU instruction writes, if it has no modifier and only dwords.
    pub plain_result: Option<Operand>,
    pub reads: Operands,
    pub writes: Operands,
    pub kind: Option<Kind>,
    pub is_within_allocation: bool,
    /// It does arithmetic on floats, and so obeys the MODE register.
    pub obeys_mode: bool,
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
        let (row, modifiers) = (instruction.row(), [Field::Neg, Field::Abs, Field::OpSel, Field::Clamp, Field::Omod]);
        let ports = || row.operands.iter().chain(row.results.iter());
        let is_plain = row.form == Form::Valu
            && !(instruction.is_sdwa || instruction.is_dpp || row.flag.is_some() || row.is(Trait::KeepsHigh))
            && modifiers.into_iter().all(|field| instruction[field] == 0)
            && ports().all(|port| port.width.resolve([0, 0]) == 32);
        Decoded {
            instruction,
            offset: 0,
            bytes: instruction.bytes(chip),
            target: 0,
            is_known: true,
            sources: instruction.sources(),
            plain_result: instruction.result().filter(|result| is_plain && result.is_vector()),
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
    let dword = |index: u64| memory.bytes(address.wrapping_add(4 * index), 4, false)?.first_chunk::<4>().copied();
    (0..3).map_while(dword).flatten().collect()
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
        self.violations.extend(check(&program, kernel.chip));
        let first = self.instructions.len();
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
