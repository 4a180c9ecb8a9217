//! A run of instructions with their offsets, and the ways that control takes through it.

use super::{Decoder, Instruction, print};
use crate::isa::Violation;
use crate::spec::Chip;
use crate::tables::gcn;
use smallvec::SmallVec;
use std::collections::btree_map::{BTreeMap, Entry};

/// Decoded code.
#[derive(Clone)]
pub struct Program {
    pub instructions: Vec<Instruction>,
    /// The offset of each, and of the end. A gap can only follow one that does not fall through.
    pub offsets: Vec<usize>,
}

impl Program {
    pub fn new(instructions: Vec<Instruction>, chip: &Chip) -> Program {
        let ends = instructions.iter().scan(0, |end, instruction| {
            *end += instruction.bytes(chip);
            Some(*end)
        });
        Program { offsets: [0].into_iter().chain(ends).collect(), instructions }
    }

    pub fn decode(text: &[u8], chip: &Chip) -> Result<Program, String> {
        let (decoder, mut instructions, mut at) = (Decoder::new(chip), Vec::new(), 0);
        while at < text.len() {
            let unknown = || {
                format!(
                    "the bytes {:02x?} at {at:#x} are no instruction that amdopt knows",
                    &text[at..text.len().min(at + 8)]
                )
            };
            let instruction = decoder.decode(&text[at..]).ok_or_else(unknown)?;
            at += instruction.bytes(chip);
            instructions.push(instruction);
        }
        Ok(Program::new(instructions, chip))
    }

    /// What control can reach from `entry`, but for calls. `fetch` gives the first bytes at an offset, if any are there.
    ///
    /// Bytes that are no known instruction may never run. `s_endpgm` stands for them, and their offsets are returned.
    pub fn reachable(
        entry: usize,
        chip: &Chip,
        mut fetch: impl FnMut(usize) -> SmallVec<[u8; 12]>,
    ) -> Result<(Program, Vec<usize>), String> {
        let (decoder, mut found, mut unknown, mut work) =
            (Decoder::new(chip), BTreeMap::new(), Vec::new(), vec![entry]);
        while let Some(at) = work.pop() {
            let Entry::Vacant(place) = found.entry(at) else { continue };
            let instruction = *place.insert(decoder.decode(&fetch(at)).unwrap_or_else(|| {
                unknown.push(at);
                Instruction::scalar(gcn::S_ENDPGM)
            }));
            work.extend(instruction.branch_target(at));
            work.extend(instruction.falls_through().then(|| at + instruction.bytes(chip)));
        }
        let (mut offsets, mut end) = (Vec::from_iter(found.keys().copied()), 0);
        for (&at, instruction) in &found {
            if at < std::mem::replace(&mut end, at + instruction.bytes(chip)) {
                return Err(format!("a branch goes to {at:#x}, inside an instruction"));
            }
        }
        offsets.push(end);
        Ok((Program { instructions: found.into_values().collect(), offsets }, unknown))
    }

    pub fn encode(&self, chip: &Chip, out: &mut Vec<u8>) {
        self.instructions.iter().for_each(|instruction| instruction.encode(chip, out));
    }

    pub fn index_at(&self, offset: usize) -> Option<usize> {
        self.offsets.binary_search(&offset).ok().filter(|&index| index < self.instructions.len())
    }

    /// Where a branch goes, if that is the start of an instruction.
    pub fn target(&self, index: usize) -> Option<usize> {
        self.index_at(self.instructions[index].branch_target(self.offsets[index])?)
    }

    pub fn successors(&self, index: usize) -> impl Iterator<Item = usize> {
        let falls = self.instructions[index].falls_through() && index + 1 < self.instructions.len();
        falls.then_some(index + 1).into_iter().chain(self.target(index))
    }

    pub fn violation(&self, index: usize, chip: &Chip, rule: &'static str, reason: impl Into<String>) -> Violation {
        let place = format!("{:#x} `{}`", self.offsets[index], print(&self.instructions[index], chip, None));
        Violation { rule, reason: reason.into(), number: index, place }
    }
}
