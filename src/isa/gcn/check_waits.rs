//! Checks `s_waitcnt`, and shares nothing with the code that inserts it.
//!
//! Each memory instruction is followed along every path until a wait covers it. Until then nothing may touch its
//! result, and no barrier may come. A wait for n covers it once n later instructions of its kind have been issued,
//! if those return in order; a path is followed again only when it gets somewhere with fewer of them.

use super::*;
use crate::isa::Violation;
use crate::spec::{Chip, Form};
use crate::tables::{feature, gcn};
use hashbrown::HashMap;

#[derive(Clone, Copy, PartialEq)]
enum Counter {
    Vm,
    Lgkm,
    Exp,
}

/// The counters that an instruction raises. On gfx6, a store holds its data until `expcnt` falls.
fn counters(instruction: &Instruction, chip: &Chip) -> &'static [Counter] {
    match instruction.encoding {
        _ if !instruction.is_memory() => &[],
        Encoding::Smem | Encoding::Ds => &[Counter::Lgkm],
        Encoding::Flat => &[Counter::Vm, Counter::Lgkm],
        _ if chip.has(feature::LATE_STORE_DATA) && !instruction.data().is_empty() => &[Counter::Vm, Counter::Exp],
        _ => &[Counter::Vm],
    }
}

pub fn check_waits(program: &Program, chip: &Chip) -> Result<(), Violation> {
    let accesses: Vec<_> =
        program.instructions.iter().map(|instruction| (instruction.reads(), instruction.writes())).collect();
    for (start, access) in program.instructions.iter().enumerate() {
        for &counter in counters(access, chip) {
            // A FLAT access is not followed on `lgkmcnt` unless it may be to LDS, which only a run can tell.
            if access.encoding != Encoding::Flat || counter == Counter::Vm {
                follow(program, chip, &accesses, start, counter)?;
            }
        }
    }
    Ok(())
}

fn follow(
    program: &Program,
    chip: &Chip,
    accesses: &[(Operands, Operands)],
    start: usize,
    counter: Counter,
) -> Result<(), Violation> {
    let access = &program.instructions[start];
    let guarded = if counter == Counter::Exp { access.data() } else { access.writes() };
    let is_ordered = !matches!(access.encoding, Encoding::Smem | Encoding::Flat);
    let touches =
        |operands: &Operands| operands.iter().any(|operand| guarded.iter().any(|other| other.overlaps(*operand)));
    let (mut fewest, mut paths) = (HashMap::new(), Vec::from_iter(program.successors(start).map(|next| (next, 0u8))));
    while let Some((index, later)) = paths.pop() {
        if fewest.get(&index).is_some_and(|&known| known <= later) {
            continue;
        }
        fewest.insert(index, later);
        let (instruction, (reads, writes)) = (&program.instructions[index], &accesses[index]);
        if instruction.op == gcn::S_WAITCNT {
            let (counts, most) = (Counts::decode(instruction[Field::Offset]), Counts::most(chip));
            let (count, most) =
                [(counts.vm, most.vm), (counts.lgkm, most.lgkm), (counts.exp, most.exp)][counter as usize];
            if count < most && count <= later {
                continue;
            }
        }
        let is_alike =
            is_ordered && instruction.encoding != Encoding::Flat && instruction.row().form == access.row().form;
        let reason = match instruction.op {
            gcn::S_BARRIER if counter != Counter::Exp && access.row().form != Form::Smem => {
                Some("a barrier waits for no memory")
            }
            _ if counter != Counter::Exp && touches(reads) => Some("this reads a register that has not arrived"),
            _ if touches(writes) && (!is_alike || counter == Counter::Exp) => {
                Some("this overwrites a register that is in flight")
            }
            _ => None,
        };
        if let Some(reason) = reason {
            return Err(program.violation(
                index,
                chip,
                "waitcnt",
                format!("{reason}: `{}` needs a wait", print(access, chip, None)),
            ));
        }
        let later = later.saturating_add(u8::from(is_alike && counters(instruction, chip).contains(&counter)));
        paths.extend(program.successors(index).map(|next| (next, later)));
    }
    Ok(())
}
