//! From finished lines to a code object.

use super::{data, launch, linear};
use crate::error::Result;
use crate::ir::{Flags, Function, Line, Linkage, Module, Note};
use crate::isa::gcn::*;
use crate::object::hsa::{CodeObject, Kernel, Relocation, RelocationKind, Target};
use crate::spec::Chip;
use crate::tables::gcn;

pub fn encode(module: &Module, chip: &'static Chip, has_lines: bool) -> Result<CodeObject> {
    let mut object = CodeObject::new(chip, module.version());
    object.printf_formats =
        module.printf_formats.iter().map(|format| String::from_utf8_lossy(format).into_owned()).collect();
    data::add_globals(&mut object, module)?;
    for f in &module.functions {
        let (start, program) = (object.align_text(), program_of(f, chip)?);
        add_references(&mut object, module, f, &program)?;
        program.encode(chip, &mut object.text);
        if has_lines {
            object.lines.add_kernel(start, f.loc, program.offsets.iter().copied().zip(notes(f).map(|note| note.loc)));
        }
        let (mut descriptor, counts) = (launch::describe(f, chip), register_counts(&program, chip));
        if !launch::has_room(f, counts[1]) {
            return f.loc.fail(format!("a work-group of this size cannot have {} VGPRs", counts[1]));
        }
        let metadata = launch::finish(module, f, chip, &mut descriptor, counts);
        let linkage = Linkage::EXPORTED.overridden_by(f.attrs);
        let instructions = Some(program.instructions.len() as u32);
        object.kernels.push(Kernel { code: start..object.text.len(), instructions, descriptor, metadata, linkage });
    }
    Ok(object)
}

fn notes<'f>(f: &'f Function) -> impl Iterator<Item = &'f Note> {
    f.lines.iter().filter_map(|line| if let Line::Code(_, note) = line { Some(note) } else { None })
}

/// With offsets in place of labels.
pub(super) fn program_of(f: &Function, chip: &Chip) -> Result<Program> {
    let (offsets, labels) = linear::offsets(&f.lines, chip);
    let mut program = Program { instructions: Vec::with_capacity(offsets.len()), offsets: Vec::new() };
    for (line, from) in f.lines.iter().zip(offsets) {
        let Line::Code(mut instruction, note) = *line else { continue };
        if let Some(label) = line.target() {
            let dwords = i16::try_from((labels[&label] as i64 - from as i64 - 4) / 4);
            let dwords = dwords.map_err(|_| note.loc.error("this branch cannot reach its label: run 'gcn-relax'"))?;
            instruction[Field::Offset] = (dwords as u16).into();
        }
        program.instructions.push(instruction);
        program.offsets.push(from);
    }
    let end = program.offsets.last().zip(program.instructions.last()).map(|(start, last)| start + last.bytes(chip));
    program.offsets.extend(end);
    Ok(program)
}

/// How many SGPRs and VGPRs it names.
fn register_counts(program: &Program, chip: &Chip) -> [u32; 2] {
    let mut counts = [0; 2];
    for instruction in &program.instructions {
        let (writes, reads) = (instruction.writes(), instruction.reads());
        writes.iter().chain(&reads).for_each(|&Operand { code, dwords }| match code.checked_sub(FIRST_VGPR) {
            Some(first) => counts[1] = counts[1].max(first + dwords),
            None if code < chip.sgprs.into() => counts[0] = counts[0].max(code + dwords),
            None => {}
        });
    }
    counts.map(u32::from)
}

/// The two additions after `s_getpc_b64` each end in a literal, and add to the address of the first.
fn add_references(object: &mut CodeObject, module: &Module, f: &Function, program: &Program) -> Result<()> {
    let is_ours = |&(index, note): &(usize, &Note)| {
        program.instructions[index].op == gcn::S_GETPC_B64 && !note.flags.contains(Flags::VERBATIM)
    };
    for (index, note) in notes(f).enumerate().filter(is_ours) {
        if !program.instructions.get(index + 1..index + 3).is_some_and(|sums| sums.iter().all(Instruction::has_literal))
        {
            return note.loc.fail("two additions of a literal must follow 's_getpc_b64'");
        }
        let target = match note.global {
            None => Target::Section(CodeObject::RODATA),
            Some(global) => {
                data::target_of(module, global).ok_or_else(|| note.loc.error(format!("there is no global {global}")))?
            }
        };
        let offset = (object.text.len() + program.offsets[index + 1]) as u64;
        let halves = [(RelocationKind::RelativeLow, 4), (RelocationKind::RelativeHigh, 12)];
        let reference = |(kind, addend)| Relocation { offset: offset + addend as u64, kind, target, addend };
        object.references.extend(halves.map(reference));
    }
    Ok(())
}
