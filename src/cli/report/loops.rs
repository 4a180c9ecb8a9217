//! What one round of each loop holds, counted in the machine code. An inner loop counts once.

use crate::isa::{gcn, r600};
use crate::object::{Binary, LineTable, hsa};
use crate::tables;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Serialize)]
pub struct Loop {
    kernel: String,
    /// Where it starts, as the assembly says it.
    label: String,
    instructions: usize,
    /// On TeraScale, clauses of fetches and waits for writes.
    waits: usize,
    /// How many it names.
    registers: String,
    /// The places in the source that its instructions come from.
    sources: BTreeSet<String>,
}

pub fn loops(binary: &Binary) -> Result<Vec<Loop>, String> {
    let mut all = Vec::new();
    match binary {
        Binary::Gcn(object) => object.kernels.iter().try_for_each(|kernel| of_gcn(object, kernel, &mut all))?,
        Binary::TeraScale(object) => {
            object.kernels.iter().try_for_each(|kernel| of_terascale(object, kernel, &mut all))?
        }
    }
    Ok(all)
}

fn sources(lines: &LineTable, offsets: impl Iterator<Item = usize>) -> BTreeSet<String> {
    offsets.filter_map(|offset| Some(lines.at(offset)?.to_string())).collect()
}

fn of_gcn(object: &hsa::CodeObject, kernel: &hsa::Kernel, all: &mut Vec<Loop>) -> Result<(), String> {
    let program = gcn::Program::decode(&object.text[kernel.code.clone()], object.chip)?;
    // Of the branches back to one place, the last ends the loop.
    let back_edge = |index: usize| Some((program.target(index).filter(|&target| target <= index)?, index));
    for (first, last) in BTreeMap::from_iter((0..program.instructions.len()).filter_map(back_edge)) {
        let (body, offset) = (&program.instructions[first..=last], |index| kernel.code.start + program.offsets[index]);
        let mut named = BTreeSet::new();
        for instruction in body {
            named.extend(instruction.reads().iter().chain(&instruction.writes()).flat_map(|own| own.registers()));
        }
        let (vgprs, sgprs) =
            (named.range(usize::from(gcn::FIRST_VGPR)..), named.range(..usize::from(object.chip.sgprs)));
        all.push(Loop {
            kernel: kernel.metadata.name.clone(),
            label: format!(".L{:x}", offset(first)),
            instructions: body.len(),
            waits: body.iter().filter(|instruction| instruction.op == tables::gcn::S_WAITCNT).count(),
            registers: format!("{} VGPRs, {} SGPRs", vgprs.count(), sgprs.count()),
            sources: sources(&object.lines, (first..=last).map(offset)),
        });
    }
    Ok(())
}

fn of_terascale(
    object: &crate::object::r600::Object,
    kernel: &crate::object::r600::Kernel,
    all: &mut Vec<Loop>,
) -> Result<(), String> {
    let program = r600::Program::decode(&object.text[kernel.code.clone()], object.chip)?;
    for (start, cf) in program.cf.iter().enumerate() {
        let r600::Cf::Flow(r600::Flow { op: tables::r600::LOOP_START_DX10, address, .. }) = cf else { continue };
        let (mut words, mut waits, mut named) = (Vec::new(), 0, BTreeSet::new());
        for (at, cf) in program.cf.iter().enumerate().take(*address as usize).skip(start + 1) {
            words.push(at);
            match cf {
                r600::Cf::Alu(clause) => {
                    words.extend(clause.words());
                    for alu in clause.groups.iter().flat_map(|group| &group.ops) {
                        let read = alu.operands().iter().filter(|source| source.is_register());
                        named.extend(read.map(|source| source.select as u8).chain(alu.writes.then_some(alu.register)));
                    }
                }
                r600::Cf::Flow(flow) => {
                    words.extend(flow.words());
                    waits += usize::from(!flow.fetches.is_empty() || flow.op == tables::r600::WAIT_ACK);
                    named.extend(flow.fetches.iter().flat_map(|fetch| [fetch.source, fetch.register]));
                }
                r600::Cf::Write(write) => named.extend([write.data, write.index]),
                r600::Cf::Export(export) => _ = named.insert(export.register),
            }
        }
        all.push(Loop {
            kernel: kernel.name.clone(),
            label: format!("CF {start}"),
            instructions: words.len(),
            waits,
            registers: format!("{} GPRs", named.range(..r600::FIRST_TEMPORARY).count()),
            sources: sources(&object.lines, words.into_iter().map(|word| kernel.code.start + 8 * word)),
        });
    }
    Ok(())
}
