//! The rules within one ALU group: slots, read ports, constants and forwarding.

use super::checker::Checker;
use super::*;
use crate::spec::{Class, Form, Generation, Storage, Unit};
use crate::tables::r600;

pub(super) fn check_group(c: &mut Checker, clause: &AluClause, index: usize) {
    let (group, chip) = (&clause.groups[index], c.chip);
    let slots: Vec<(usize, &Alu)> = group.slots(chip).collect();
    let previous: Vec<(usize, &Alu)> =
        index.checked_sub(1).into_iter().flat_map(|index| clause.groups[index].slots(chip)).collect();
    let mut ports = [[None; 4]; 3];
    for (at, &(slot, alu)) in slots.iter().enumerate() {
        c.index = at;
        check_slot(c, &slots, at);
        check_ports(c, alu, slot, &mut ports);
        for (&source, port) in alu.operands().iter().zip(alu.op.row().operands.iter()) {
            check_source(c, source, clause, alu, &previous);
            let takes_modifiers = port.class == Class::Float || alu.op == r600::MOV;
            c.require(
                takes_modifiers || !source.neg && !source.abs,
                "integer-modifier",
                "neg and abs are for float operands",
            );
        }
        let gives_float = alu.op == r600::MOV || alu.op.row().results.iter().any(|port| port.class == Class::Float);
        c.require(
            gives_float || !alu.clamp && alu.output_modifier == 0,
            "integer-modifier",
            "output modifiers are for float results",
        );
        c.require(alu.op != r600::RECIP_UINT, "recip-uint", "how RECIP_UINT rounds is unconfirmed");
        if alu.writes {
            c.register(alu.register, true);
            let is_same = |other: &Alu| other.writes && (other.register, other.channel) == (alu.register, alu.channel);
            c.require(!group.ops[..at].iter().any(is_same), "same-destination", "two slots write one register channel");
        }
    }

    let sources = group.ops.iter().flat_map(Alu::operands);
    let (width, most) = if chip.generation == Generation::R600 { (1, 4) } else { (2, 2) };
    let mut constants = Vec::from_iter(
        sources.filter(|source| source.is_uniform()).map(|source| (source.select, source.channel / width)),
    );
    constants.sort_unstable();
    constants.dedup();
    c.require(
        constants.len() <= most,
        "constant-ports",
        "a group reads at most two halves, xy or zw, of constants; on R600, four scalars",
    );
    let count = |counts: fn(&Alu) -> bool| group.ops.iter().filter(|alu| counts(alu)).count();
    let lds_uses = count(|alu| alu.op.row().form == Form::Lds) + count(Alu::pops_queue);
    c.require(lds_uses <= 1, "lds-per-group", "a group has one LDS access or one read of the queue");
    let predicates = count(|alu| alu.op.row().storage == Storage::Predicate || alu.kills());
    c.require(predicates <= 1, "one-predicate", "a group has one PRED_SET or KILL");
    c.require(
        count(|alu| alu.op == r600::GROUP_BARRIER) == 0 || group.ops.len() == 1,
        "barrier-alone",
        "a barrier is alone in its group",
    );
}

fn check_slot(c: &mut Checker, slots: &[(usize, &Alu)], at: usize) {
    let (slot, alu) = slots[at];
    let unit = alu.op.row().unit[c.chip.generation];
    c.require(at == 0 || slots[at - 1].0 < slot, "slot-order", "slots go in the order x, y, z, w, t, each once");
    let is_taken = slots.iter().any(|&(other, _)| other == usize::from(alu.channel));
    c.require(
        slot != TRANS || unit == Unit::Trans || is_taken,
        "slot-order",
        "an op goes to t only if its channel's slot is taken",
    );
    let fills = |count: usize| {
        let is_copy = |(slot, (other_slot, other)): (usize, &(usize, &Alu))| {
            slot == *other_slot && (other.op, other.sources) == (alu.op, alu.sources)
        };
        slots.iter().enumerate().take_while(|&entry| is_copy(entry)).count() >= count.max(slot + 1)
    };
    match unit {
        Unit::Vector if alu.op == r600::FLT_TO_INT => {
            c.require(slot != TRANS, "flt-to-int-in-t", "FLT_TO_INT needs a vector slot")
        }
        Unit::Vector => c.require(slot != TRANS, "vector-only", "this op needs a vector slot"),
        Unit::SlotX => c.require(slot == 0, "slot-x", "this op needs slot x"),
        Unit::ThreeSlots => {
            c.require(fills(3), "replicated", "this op is repeated in x, y and z, and in w if it writes that")
        }
        Unit::FourSlots => c.require(fills(4), "replicated", "this op is repeated in x, y, z and w"),
        Unit::Together => {
            let wanted = whole_of(alu.op).row().slot_operands(c.chip.generation).count();
            let count = slots.iter().filter(|(slot, other)| *slot < wanted && other.op == alu.op).count();
            let (rule, reason) = match wanted {
                2 => ("two-slots", "this op fills x and y"),
                _ => ("four-slots", "this op fills x, y, z and w"),
            };
            c.require(count == wanted && slot < wanted, rule, reason);
        }
        Unit::AnySlot | Unit::Trans | Unit::Absent => {}
    }
    c.require(
        !is_interpolation(alu.op) || alu.swizzle == fixed_swizzle(alu.op),
        "bank-swizzle",
        "INTERP needs VEC_210",
    );
}

/// `ports` holds the register that each channel reads in each cycle.
fn check_ports(c: &mut Checker, alu: &Alu, slot: usize, ports: &mut [[Option<(u16, bool)>; 4]; 3]) {
    let table = if slot == TRANS { &TRANS_CYCLES[..] } else { &VECTOR_CYCLES[..] };
    let Some(cycles) = table.get(alu.swizzle as usize) else {
        return c.require(false, "bank-swizzle", "there is no such bank swizzle");
    };
    let is_constant = |source: &&Source| {
        source.is_uniform() || source.select == select::LITERAL || source.inline_constant().is_some()
    };
    let constants = if slot == TRANS { alu.operands().iter().filter(is_constant).count() } else { 0 };
    c.require(constants <= 2, "trans-constants", "slot t takes at most two constants");
    for (index, (source, &cycle)) in alu.operands().iter().zip(cycles).enumerate() {
        if source.is_register() || source.is_forwarded() {
            c.require(
                usize::from(cycle) >= constants,
                "trans-constants",
                "slot t reads its constants in the first cycles",
            );
        }
        c.require(
            source.select != select::LDS_QUEUE_POP || cycle == 0,
            "lds-queue",
            "the queue is readable in cycle 0 only",
        );
        let first = alu.sources[0];
        let repeats_first = slot != TRANS
            && index == 1
            && (first.select, first.channel, first.relative) == (source.select, source.channel, source.relative);
        if source.is_register() && !repeats_first {
            let read = (source.select, source.relative);
            let port = ports[cycle as usize][source.channel as usize].get_or_insert(read);
            c.require(*port == read, "read-ports", "each cycle reads one register for each channel");
        }
    }
}

fn check_source(c: &mut Checker, source: Source, clause: &AluClause, alu: &Alu, previous: &[(usize, &Alu)]) {
    if source.is_register() {
        c.register(source.select as u8, true);
    } else if source.is_kcache() {
        let lock = clause.locks[usize::from(source.select - select::KCACHE) / 32];
        let is_locked = source.select % 32 < 16 * u16::from(lock.lines)
            && lock.lines <= 2
            && (lock.buffer == 0 || c.resources.linkage.is_some())
            && !source.relative;
        c.require(
            is_locked,
            "kcache-lock",
            "the clause has not locked this line of constants; a kernel has buffer 0 alone",
        );
        c.require(!c.resources.uniform_registers, "uniform-mode", "with uniforms in registers there are no buffers");
    } else if source.constant_register().is_some() {
        c.require(
            c.resources.uniform_registers,
            "uniform-mode",
            "with uniforms in buffers there are no constant registers",
        );
    } else if source.is_forwarded() {
        c.require(!is_double(alu.op), "forwarding", "nothing is forwarded to an f64 instruction");
        let slot = if source.select == select::PREVIOUS_SCALAR { TRANS } else { source.channel.into() };
        let forwards = |&(other, from): &(usize, &Alu)| {
            let gives_value = from.op.row().storage == Storage::Register && !from.op.row().results.is_empty();
            let is_sum = matches!(from.op, r600::DOT4 | r600::DOT4_IEEE);
            other == slot
                && gives_value
                && (!is_sum || slot == 0)
                && !from.relative
                && !is_double(from.op)
                && from.predicate == alu.predicate
        };
        c.require(
            previous.iter().any(forwards),
            "forwarding",
            "the previous group of this clause has no result in that slot to forward",
        );
    } else if source.parameter().is_some() {
        c.require(
            is_interpolation(alu.op) || alu.op == r600::INTERP_LOAD_P0,
            "selector",
            "only INTERP reads a parameter",
        );
    } else {
        let is_known =
            matches!(source.select, select::LITERAL | select::LDS_QUEUE_POP | select::WAVE_ID | select::ENGINE_ID);
        c.require(is_known || source.inline_constant().is_some(), "selector", "this source selector is unknown");
    }
}
