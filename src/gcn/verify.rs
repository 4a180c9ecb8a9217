//! What each of GCN's stages demands, beyond what all IR must hold.

use super::check_allocation::check_allocation;
use super::divergence::divergent_regions;
use super::encode::program_of;

use super::{address_mode, bank, is_part, is_tuple, launch};
use crate::error::Result;
use crate::ir::*;
use crate::isa::gcn::{VCC, check, check_instruction, check_waits};
use crate::spec::{Chip, Form, Port, Trait};
use crate::tables::{gcn, generic};
use hashbrown::HashSet;

pub fn verify(f: &Function, chip: &Chip) -> Result<()> {
    if matches!(f.stage, Stage::Coalesced | Stage::Bundled) {
        return f.loc.fail(format!("'{}' is a stage of TeraScale's", f.stage.name()));
    }
    if f.stage >= Stage::Folded {
        f.all_ops().into_iter().try_for_each(|op| verify_op(f, &f.ops[op], chip))?;
        f.region_edges().iter().try_for_each(|edge| verify_edge(f, edge))?;
    }
    if f.stage >= Stage::Allocated {
        verify_masks(f, chip)?;
        check_allocation(f, chip)?;
    }
    if f.stage >= Stage::Linear { verify_lines(f, chip) } else { Ok(()) }
}

/// The banks that a result can be in. `None` is for one that is in no register.
fn result_banks(f: &Function, op: &Op, index: usize) -> &'static [Option<Bank>] {
    let (row, is_flag) = (op.code.row(), index == op.code.row().results.len());
    match row.form {
        _ if op.code == generic::INLINE_ASM => &[Some(Bank::Scalar), Some(Bank::Vector)],
        // What a region carries may have been spilled.
        Form::Abstract => &[Some(Bank::Scalar), Some(Bank::Vector), None],
        Form::Source => &[None],
        _ if op.code == gcn::UNDEFINED => &[None],
        _ if is_tuple(op) => &[Some(Bank::Scalar), Some(Bank::Vector)],
        _ if is_part(op) && bank(f, op.operands[0]) == Some(Bank::Vector) => &[Some(Bank::Vector)],
        _ if op.code == gcn::LOCAL_ID => &[Some(Bank::Vector)],
        Form::Pseudo | Form::Smem => &[Some(Bank::Scalar)],
        Form::Mask if op.code != gcn::SCC_OF_MASK => &[Some(Bank::Scalar)],
        form if form.is_vector() && !(is_flag || row.results[index].scalar || row.results[index].is_condition()) => {
            &[Some(Bank::Vector)]
        }
        form if !form.is_vector() && (is_flag || row.results[index].is_condition()) => &[Some(Bank::Scc)],
        _ => &[Some(Bank::Scalar)],
    }
}

/// The banks that an operand can be in, and whether it can be a constant instead.
fn operand_banks(f: &Function, op: &Op, port: &Port) -> (&'static [Bank], bool) {
    match op.code.row().form {
        _ if is_tuple(op) && bank(f, op.result()) == Some(Bank::Vector) => (&[Bank::Scalar, Bank::Vector], true),
        _ if is_part(op) => (&[Bank::Scalar, Bank::Vector], false),
        Form::Source if port.scalar => (&[Bank::Scalar], port.name == "offset"),
        Form::Source => (&[Bank::Vector], op.code == gcn::PRIVATE_ADDRESS),
        Form::Ds | Form::Vmem => (&[Bank::Vector], false),
        Form::Valu if !port.scalar && (op.code.row().is_wave_op() || op.attrs.has(Key::Dpp)) => {
            (&[Bank::Vector], false)
        }
        form if form.is_valu() && (port.scalar || port.is_condition()) => (&[Bank::Scalar], true),
        form if form.is_valu() => (&[Bank::Scalar, Bank::Vector], true),
        form if port.is_condition() && (form != Form::Mask || op.code == gcn::MASK_OF_SCC) => {
            (&[Bank::Scc], op.code == gcn::MASK_OF_SCC)
        }
        _ => (&[Bank::Scalar], op.code != gcn::SPILL_SGPR),
    }
}

fn bank_names(banks: impl Iterator<Item = Option<Bank>>) -> String {
    let name =
        |bank: Option<Bank>| bank.map_or("no bank".to_owned(), |bank| format!("<{}>", BANK_NAMES[bank as usize].1));
    Vec::from_iter(banks.map(name)).join(" or ")
}

fn verify_op(f: &Function, op: &Op, chip: &Chip) -> Result<()> {
    let (row, fail) = (op.code.row(), |reason: String| op.loc.fail(format!("'{}' {reason}", op.name())));
    let is_left_over = matches!(op.code, gcn::NEG | gcn::ABS | gcn::CLAMP | gcn::ARGUMENT)
        || row.form == Form::Abstract && !row.is(Trait::Structural)
        || row.instruction.row().flag == Some(op.code)
        || row.is(Trait::SavesExec)
        || row.is(Trait::Special) && row.form != Form::Smem
        || f.stage >= Stage::Linear && !launch::is_input(op) && op.code != generic::RETURN;
    if is_left_over || !row.exists_on(chip) {
        return fail(format!("cannot stand at the stage '{}', on {}", f.stage.name(), chip.name));
    }
    let params = op.regions().iter().flat_map(|&region| f.blocks[region].params.iter().map(|&param| (0, param)));
    for (index, value) in op.results.iter().enumerate().chain(params) {
        let (place, banks) = (f.values[value].place, result_banks(f, op, index));
        if !banks.contains(&place.bank) || place.channel.is_some() {
            return fail(format!("gives its result in {}", bank_names(banks.iter().copied())));
        }
        if place.register.is_some() && f.stage < Stage::Allocated {
            return fail("has a register, which needs the stage 'allocated'".to_owned());
        }
    }
    for (port, &operand) in row.operands.iter().zip(op.operands).filter(|(port, _)| !port.immediate) {
        let (banks, takes_constants) = operand_banks(f, op, port);
        match (address_mode(f, operand), f.as_constant(operand)) {
            (mode, _) if port.name == "at" => {
                let form = mode.map(|mode| super::form_of_mode(mode.code));
                if form != Some(row.form) {
                    return fail("needs an address mode of its own kind".to_owned());
                }
            }
            (_, Some(constant)) if takes_constants && (constant == 0 || op.code != gcn::PRIVATE_ADDRESS) => {}
            _ if (is_tuple(op) || op.code == gcn::MOV_DPP && port.name == "old")
                && f.is_defined_by(operand, gcn::UNDEFINED) => {}
            _ if bank(f, operand).is_some_and(|bank| banks.contains(&bank)) => {}
            _ => return fail(format!("needs '{}' in {}", port.name, bank_names(banks.iter().copied().map(Some)))),
        }
    }
    let is_held = |&value: &Value| matches!(bank(f, value), Some(Bank::Scalar | Bank::Vector));
    if op.code == generic::INLINE_ASM && !op.operands.iter().all(is_held) {
        return fail("needs its operands in <s> or <v>".to_owned());
    }
    if op.attrs.has(Key::Dpp) && !super::dpp::can_read_other_lanes(op, chip) {
        return fail("cannot have DPP".to_owned());
    }
    let is_testable = |value: Value| matches!(bank(f, value), Some(Bank::Scalar | Bank::Scc));
    if op.code == generic::IF && !is_testable(op.operands[0]) {
        return fail("needs its condition in <s> or <scc>".to_owned());
    }
    Ok(())
}

fn verify_edge(f: &Function, edge: &RegionEdge) -> Result<()> {
    let fits = |(&source, &target): (&Value, &Value)| match (bank(f, source), bank(f, target)) {
        (None, _) => f.as_constant(source).is_some() || f.is_defined_by(source, gcn::UNDEFINED),
        (Some(from), to) => to == Some(Bank::Vector) && from != Bank::Scc || to == Some(from),
    };
    match f.ops[edge.op].operands.iter().zip(&edge.targets).position(|pair| !fits(pair)) {
        Some(index) => {
            f.ops[edge.op].loc.fail(format!("operand {} cannot go from its bank to its target's", index + 1))
        }
        None => Ok(()),
    }
}

/// A region has a mask if, and only if, its lanes may part.
fn verify_masks(f: &Function, chip: &Chip) -> Result<()> {
    let mut wanted = f.ops.parallel([false; 2]);
    divergent_regions(f).into_iter().for_each(|region| wanted[region.op] = [true, region.continues_early]);
    let is_sound = |place: u32| match place.checked_sub(SPILLED_MASK) {
        Some(lane) => lane.saturating_add(2) <= f.frame.spilled_sgprs,
        None => place.is_multiple_of(2) && (place + 2 <= chip.sgprs.into() || place == u32::from(VCC)),
    };
    for id in f.all_ops() {
        let places = [Key::Mask, Key::ContinueMask].map(|key| f.ops[id].attrs.get(key));
        if places.map(|place| place.is_some()) != wanted[id] || !places.into_iter().flatten().all(is_sound) {
            return f.ops[id].loc.fail(
                "a region whose lanes may part has its masks in aligned pairs of SGPRs, and no other op has any",
            );
        }
    }
    Ok(())
}

fn verify_lines(f: &Function, chip: &Chip) -> Result<()> {
    let mut labels = HashSet::new();
    if let Some(label) = f.lines.iter().filter_map(Line::label).find(|&label| !labels.insert(label)) {
        return f.loc.fail(format!("'.L{label}' is defined twice"));
    }
    let mut locs = Vec::new();
    for line in &f.lines {
        let Line::Code(instruction, Note { loc, .. }) = line else { continue };
        if let Some(label) = line.target().filter(|label| !labels.contains(label)) {
            return loc.fail(format!("'.L{label}' is not defined"));
        } else if instruction.op == gcn::FENCE && f.stage >= Stage::Ordered {
            return loc.fail("a fence is not allowed here: run 'gcn-memory-model' first");
        } else if let Some((rule, reason)) = check_instruction(instruction, chip) {
            return loc.fail(format!("[{rule}] {reason}"));
        }
        locs.push(*loc);
    }
    if f.lines.last().and_then(Line::instruction).is_none_or(|last| last.falls_through()) {
        return f.loc.fail("the code runs past its end");
    }
    if f.stage < Stage::Relaxed {
        return Ok(());
    }
    let program = program_of(f, chip)?;
    match check(&program, chip).into_iter().next().or(check_waits(&program, chip).err()) {
        Some(violation) => locs[violation.number].fail(format!("the code breaks a rule: {violation}")),
        None => Ok(()),
    }
}
