//! From allocated IR to a code object: regions become masks and branches, and then waits and wait states go in.

mod branches;
mod control;
mod data;
mod hazards;
mod instructions;
mod moves;
mod waits;

use super::launch;
use crate::error::Result;
use crate::ir::{Function, Linkage, Module};
use crate::isa::gcn::*;
use crate::object::hsa::{CodeObject, Kernel, Relocation, RelocationKind, Target};
use crate::spec::Chip;
use crate::tables::gcn;

type Label = u32;

/// Until the code is laid out, a branch has a label in place of its offset.
#[derive(Clone, Copy)]
enum Line {
    Code(Instruction),
    Label(Label),
    /// Stands for what may or may not be needed there.
    Nothing,
}

/// What some pass knows at a place in the code, about all paths that lead there.
trait Flow: Clone {
    /// Returns whether it has learnt anything.
    fn merge(&mut self, other: &Self) -> bool;
    /// Appends an instruction, after whatever it needs.
    fn step(&mut self, instruction: Instruction, out: &mut Vec<Line>);
}

/// Goes over the code until every loop's start knows what its end does.
fn follow<F: Flow>(lines: &[Line], start: F) -> Vec<Line> {
    let labels =
        lines.iter().filter_map(|line| if let Line::Label(label) = line { Some(*label as usize + 1) } else { None });
    let mut at_labels: Vec<Option<F>> = vec![None; labels.max().unwrap_or(0)];
    loop {
        let (mut out, mut state, mut is_stale) =
            (Vec::with_capacity(lines.len() + lines.len() / 4), Some(start.clone()), false);
        let mut is_passed = vec![false; at_labels.len()];
        for &line in lines {
            match line {
                Line::Label(label) => {
                    if let Some(state) = &state {
                        at_labels[label as usize].get_or_insert_with(|| state.clone()).merge(state);
                    }
                    (state, is_passed[label as usize]) = (at_labels[label as usize].clone(), true);
                    out.push(line);
                }
                Line::Code(instruction) => {
                    let current = state.get_or_insert_with(|| start.clone());
                    current.step(instruction, &mut out);
                    if instruction.is_branch() {
                        let target = instruction[Field::Offset] as usize;
                        let is_new = at_labels[target].is_none();
                        is_stale |= (at_labels[target].get_or_insert_with(|| current.clone()).merge(current) || is_new)
                            && is_passed[target];
                    }
                    state = state.filter(|_| instruction.falls_through());
                }
                Line::Nothing => {}
            }
        }
        if !is_stale {
            return out;
        }
    }
}

pub fn emit(module: &Module, chip: &'static Chip, verifies: bool) -> Result<CodeObject> {
    let mut object = CodeObject::new(chip, module.version());
    object.printf_formats =
        module.printf_formats.iter().map(|format| String::from_utf8_lossy(format).into_owned()).collect();
    data::add_globals(&mut object, module)?;
    for f in &module.functions {
        object.align_text();
        add_kernel(&mut object, module, f, verifies)?;
    }
    Ok(object)
}

fn add_kernel(object: &mut CodeObject, module: &Module, f: &Function, verifies: bool) -> Result<()> {
    let (chip, start) = (object.chip, object.text.len());
    let mut descriptor = launch::describe(f, chip);
    let (lines, counts) = control::linearize(f, chip, &descriptor)?;
    let lines = waits::insert_waits(&branches::tidy(lines), chip, launch::follows_flat_pointers(f));
    let program = branches::lay_out(hazards::insert_wait_states(&lines, chip), chip);
    if verifies && let Some(violation) = check(&program, chip).into_iter().next().or(check_waits(&program, chip).err())
    {
        return f.loc.fail(format!("the code breaks a rule: {violation}"));
    }
    // The two additions after `s_getpc_b64` each end in a literal, and add to the address of the first.
    for index in (0..program.instructions.len()).filter(|&index| program.instructions[index].op == gcn::S_GETPC_B64) {
        let target = match program.instructions[index][Field::Literal].checked_sub(1) {
            None => Target::Section(CodeObject::RODATA),
            Some(global) => {
                data::target_of(module, global).ok_or_else(|| f.loc.error(format!("there is no global {global}")))?
            }
        };
        let halves = [(RelocationKind::RelativeLow, 4), (RelocationKind::RelativeHigh, 12)];
        let offset = (start + program.offsets[index + 1]) as u64;
        object.references.extend(halves.map(|(kind, addend)| Relocation {
            offset: offset + addend as u64,
            kind,
            target,
            addend,
        }));
    }
    program.encode(chip, &mut object.text);
    let (metadata, linkage) =
        (launch::finish(module, f, chip, &mut descriptor, counts), Linkage::EXPORTED.overridden_by(f.attrs));
    object.kernels.push(Kernel { code: start..object.text.len(), descriptor, metadata, linkage });
    Ok(())
}
