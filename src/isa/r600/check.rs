//! The rules of the hardware that can be checked without running a program.
//!
//! This sees only decoded bytes and shares no code with the bundler, so it is that pass's checker as well as the
//! first half of the simulator. What depends on values or on the path taken is left to the other half.

use super::checker::Checker;
use super::graphics_rules::{check_export, check_sample, check_stage};
use super::group_rules::check_group;
use super::*;
use crate::abi::shader::Linkage;
use crate::ir::ShaderStage;
use crate::spec::{Chip, Form, Storage};
use crate::tables::{feature, r600};

impl Cf {
    pub fn place(&self, at: usize) -> String {
        format!("CF {at} `{}`", self.describe())
    }
}

impl AluClause {
    pub fn place(&self, at: usize, group: usize, index: usize, chip: &Chip) -> String {
        let ops = &self.groups[group];
        let text = ops.slots(chip).nth(index).map(|(slot, alu)| alu.describe(slot, ops, self));
        format!("CF {at}, group {group} `{}`", text.unwrap_or_default())
    }
}

pub fn check(program: &Program, resources: Resources, chip: &Chip) -> Vec<Violation> {
    let (mut c, mut violations) = (Checker { chip, resources, broken: Vec::new(), index: 0 }, Vec::new());
    c.require(resources.registers <= MAX_REGISTERS, "register-count", "a kernel has at most 123 registers");
    c.require(resources.occupancy(chip) > 0, "register-count", "the chip has fewer registers");
    check_stage(&mut c, program);
    let (mut loops, mut next) = (Vec::new(), 0);
    for (at, cf) in program.cf.iter().enumerate() {
        let barrier = match cf {
            Cf::Alu(clause) => clause.barrier,
            Cf::Write(write) => {
                check_write(&mut c, write);
                write.barrier
            }
            Cf::Export(export) => {
                check_export(&mut c, export, &program.cf[at + 1..]);
                export.barrier
            }
            Cf::Flow(flow) => {
                check_flow(&mut c, program, at, flow, &mut loops);
                flow.barrier
            }
        };
        c.require(barrier, "barrier-bit", "without BARRIER, clauses may overlap");
        c.report(&mut violations, next, |_| cf.place(at));
        next += 1;
        match cf {
            Cf::Alu(clause) => {
                let mut state = ClauseState::default();
                for index in 0..clause.groups.len() {
                    check_group(&mut c, clause, index);
                    state.advance(&mut c, clause, index);
                    c.report(&mut violations, next, |slot| clause.place(at, index, slot, chip));
                    next += clause.groups[index].ops.len();
                }
            }
            Cf::Flow(flow) => {
                check_fetches(&mut c, flow);
                c.report(&mut violations, next, |index| format!("CF {at} `{}`", flow.fetches[index].describe()));
                next += flow.fetches.len();
            }
            Cf::Write(_) | Cf::Export(_) => {}
        }
    }
    violations
}

/// For code that comes without its register values: all the rules but the one that holds its exports against those.
pub fn check_clauses(program: &Program, chip: &Chip) -> Vec<Violation> {
    let linkage = Some(Linkage::empty(ShaderStage::Fragment));
    let clauses = program.cf.iter().filter_map(|cf| if let Cf::Alu(clause) = cf { Some(&clause.groups) } else { None });
    let mut sources = clauses.flatten().flat_map(|group| &group.ops).flat_map(Alu::operands);
    let uniform_registers = sources.any(|source| source.constant_register().is_some());
    let registers = MAX_REGISTERS.min(shared_registers(chip));
    let resources = Resources { registers, kills: true, uniform_registers, linkage, ..Resources::default() };
    let mut violations = check(program, resources, chip);
    violations.retain(|violation| violation.rule != "export-set");
    violations
}

fn check_write(c: &mut Checker, write: &Write) {
    c.register(write.data, false);
    c.register(write.index, false);
    c.require(
        write.acknowledged == write.mark || c.chip.has(feature::DX10_ONLY),
        "ack-mark",
        "a write that is acknowledged has both ACK and MARK",
    );
    if write.kind == r600::MEM_SCRATCH {
        c.require(
            write.element_size == 3 && write.channel_mask == 1,
            "scratch-element",
            "scratch elements have four dwords, and we model x alone",
        );
        return;
    }
    c.require(write.base == 0 && write.indexed, "rat-id", "only RAT 0 is bound, and it takes an index");
    let returns = write.op.row().storage == Storage::ReturnBuffer;
    c.require(
        !returns || write.acknowledged,
        "returning-atomic-without-ack",
        "a returning atomic writes the return buffer, unacknowledged",
    );
}

/// `loops` holds the open loops' starts.
fn check_flow(c: &mut Checker, program: &Program, at: usize, flow: &Flow, loops: &mut Vec<usize>) {
    let target = flow.address as usize;
    let past_end = |start: Option<&usize>| match &program.cf[*start?] {
        Cf::Flow(start) => Some(start.address as usize),
        _ => None,
    };
    let is_right = match flow.op {
        r600::LOOP_START_DX10 => {
            loops.push(at);
            program.cf.get(target.wrapping_sub(1)).is_some_and(|end| end.op() == r600::LOOP_END)
        }
        r600::LOOP_END => past_end(loops.last()) == Some(at + 1) && loops.pop() == target.checked_sub(1),
        r600::LOOP_BREAK | r600::LOOP_CONTINUE => past_end(loops.last()) == Some(target + 1),
        r600::JUMP | r600::ELSE => (at + 1..program.cf.len()).contains(&target),
        _ => true,
    };
    c.require(is_right, "jump-target", "the target is not where the structure of the program needs it");
    let may_end = !matches!(flow.op, r600::LOOP_END | r600::POP | r600::CALL_FS) && loops.is_empty();
    c.require(
        may_end || !program.cf[at].ends_program(),
        "end-of-program",
        "the program cannot end on LOOP_END, POP or CALL_FS, or in a loop",
    );
    c.require(
        flow.op != r600::VTX || c.chip.has(feature::VERTEX_CACHE) || c.chip.has(feature::DX10_ONLY),
        "vertex-cache",
        "this chip has no vertex cache",
    );
    c.require(
        flow.fetches.len() <= max_fetch_clause(c.chip),
        "fetch-clause-size",
        "a fetch clause holds at most 16 instructions, and 8 on R600",
    );
    c.require(
        flow.fetches.is_empty() || target.is_multiple_of(2),
        "fetch-clause-alignment",
        "a fetch clause starts on 16 bytes",
    );
}

fn check_fetches(c: &mut Checker, clause: &Flow) {
    for (index, fetch) in clause.fetches.iter().enumerate() {
        c.index = index;
        c.register(fetch.register, false);
        c.register(fetch.source, false);
        let is_sample = fetch.op.row().form == Form::Texture;
        let is_at_home =
            if is_sample { clause.op == r600::TEX } else { clause.op == r600::VTX || !c.chip.has(feature::DX10_ONLY) };
        c.require(
            is_at_home,
            "fetch-clause-kind",
            "a sample needs a TEX clause, and before Evergreen a fetch needs a VTX clause",
        );
        let channels = if is_sample { &fetch.sampling.selects[..] } else { &[fetch.source_channel] };
        let writes_address = |earlier: &Fetch| {
            let writes = |&channel: &u8| earlier.selects.get(channel as usize).is_some_and(|&select| select != MASKED);
            earlier.register == fetch.source && channels.iter().any(writes)
        };
        let is_dependent = fetch.op != r600::READ_SCRATCH_AT && clause.fetches[..index].iter().any(writes_address);
        c.require(!is_dependent, "fetch-address", "an earlier fetch of the clause writes this one's address");
        if is_sample {
            check_sample(c, &clause.fetches, index);
            continue;
        }
        c.require(
            !c.resources.uniform_registers || fetch.op != r600::VTX_READ_ROW,
            "uniform-mode",
            "with uniforms in registers there are no buffers",
        );
        let format = if fetch.op == r600::VTX_READ_ROW { (2, true) } else { (1, false) };
        let is_plain = match fetch.op.row().form {
            Form::Scratch => fetch.uncached && fetch.element_size == 3,
            _ => fetch.fetch_type == 2,
        };
        c.require(
            is_plain && (fetch.number_format, fetch.is_signed) == format,
            "fetch-format",
            "a load fetches unsigned integers, or a row of floats, with no index offset",
        );
    }
}

/// What lasts from one group of a clause to the next.
#[derive(Default)]
struct ClauseState {
    has_address: bool,
    queued: usize,
    /// The channels of the clause temporaries that have been written, a bit each.
    temporaries: u16,
}

impl ClauseState {
    fn advance(&mut self, c: &mut Checker, clause: &AluClause, index: usize) {
        let (group, is_last) = (&clause.groups[index], index + 1 == clause.groups.len());
        let temporary = |register: u16, channel: u8| {
            register.checked_sub(FIRST_TEMPORARY.into()).map_or(0, |number| 1 << (4 * number + u16::from(channel)))
        };
        let is_mova = |alu: &Alu| alu.op.row().storage == Storage::AddressRegister;
        let moves_address = group.ops.iter().any(is_mova);
        // Mesa loads AR in slot t of that group.
        let is_idle = |(slot, alu): (usize, &Alu)| alu.op == r600::NOP || slot == TRANS && alu.op == r600::MOVA_GPR_INT;
        let is_pause =
            |index: usize| clause.groups.get(index).is_some_and(|group| group.ops.iter().enumerate().all(is_idle));
        for (at, alu) in group.ops.iter().enumerate() {
            c.index = at;
            if alu.relative || alu.operands().iter().any(|source| source.relative) {
                let is_loaded = self.has_address && !moves_address && alu.index_mode == 0;
                c.require(
                    is_loaded,
                    "address-register",
                    "AR needs a MOVA in an earlier group of the clause, and none in this one",
                );
            }
            let reads_relative = alu.operands().iter().any(|source| source.relative);
            let is_safe = alu.op != r600::MOVA_INT && (!reads_relative || is_pause(index.wrapping_sub(1)));
            c.require(
                is_safe || !c.chip.has(feature::ADDRESS_BUG),
                "address-bug",
                "this chip needs MOVA_GPR_INT, and a NOP group before a relative read",
            );
            let is_safe = !alu.relative || is_pause(index + 1);
            c.require(
                is_safe || !c.chip.has(feature::RELATIVE_WRITE_BUG),
                "relative-write-bug",
                "this chip needs a NOP group after a relative write",
            );
            for source in alu.operands().iter().filter(|source| source.is_register()) {
                let is_dead = temporary(source.select, source.channel) & !self.temporaries != 0;
                c.require(!is_dead, "clause-temporary", "this clause has not written the temporary");
            }
            c.require(
                !alu.pops_queue() || self.queued > 0,
                "lds-queue",
                "no earlier group of the clause has filled the queue",
            );
            let kills = alu.kills();
            let must_end = kills || alu.updates_mask || alu.op == r600::GROUP_BARRIER;
            c.require(
                is_last || !must_end,
                "ends-clause",
                "a kill, a barrier or an update of the mask ends its clause",
            );
            c.require(!is_last || !is_mova(alu), "address-register", "MOVA cannot end a clause");
            c.require(!kills || c.resources.kills, "kill-enable", "a kill needs KILL_ENABLE");
        }
        self.has_address |= moves_address;
        self.queued = self.queued.saturating_sub(group.ops.iter().filter(|alu| alu.pops_queue()).count());
        self.queued += group.ops.iter().filter(|alu| alu.op.row().storage == Storage::LdsQueue).count();
        self.temporaries |= group
            .ops
            .iter()
            .filter(|alu| alu.writes)
            .fold(0, |all, alu| all | temporary(alu.register.into(), alu.channel));
        c.require(!is_last || self.queued == 0, "lds-queue", "the queue must be empty when its clause ends");
    }
}
