//! The simulator's ALU clauses. Each op runs across the lanes; a group reads all its sources before it writes.

use super::code::{Clause, Input, Step, Together, Work, is_unsure_move, unconfirmed_use};
use super::wave::{Core, Wave};
use crate::abi::shader::{UNIFORM_BUFFER_BYTES, UNIFORM_REGISTERS};
use crate::isa::r600::*;
use crate::meaning::{Env, Sources, evaluate};
use crate::sim::memory::access;
use crate::sim::rows::{self, Row, change_signs, lanes_of, lanes_through, to_mask};
use crate::sim::stats::{Stats, cycles};
use crate::sim::{Conditions, Fault, require};
use crate::spec::{Form, MAX_OPERANDS, Space, Storage};
use crate::tables::r600;
use std::collections::VecDeque;

/// The rows that clauses work in. Nothing in them passes from one clause to the next.
#[repr(C, align(64))]
pub struct Workspace {
    /// Those of the even groups and of the odd ones, which are each other's PV.x to PV.w, and PS.
    results: [[Row; 5]; 2],
    sources: [Row; MAX_OPERANDS],
    queue: VecDeque<Row>,
}

impl Default for Workspace {
    fn default() -> Workspace {
        Workspace { results: [[[0; 64]; 5]; 2], sources: [[0; 64]; _], queue: VecDeque::new() }
    }
}

/// What lives as long as one clause.
struct ClauseState<'w> {
    env: Env<'static>,
    /// No lane from this one on was active at the start.
    lanes: usize,
    previous: &'w mut [Row; 5],
    /// Garbage until it is set.
    address: Option<Row>,
    queue: &'w mut VecDeque<Row>,
}

impl ClauseState<'_> {
    fn address(&self, lane: usize) -> u32 {
        self.address.as_ref().map_or(self.env.garbage as u32, |row| row[lane])
    }
}

impl Core<'_> {
    fn uniform(&mut self, address: u32) -> Result<u32, Fault> {
        let value = access(self.memory.arguments.bytes(address, 4), Space::Arguments, address, 4, None);
        value.map(|value| value as u32).map_err(|reason| ("out-of-bounds", reason))
    }
}

impl Wave {
    #[inline(always)]
    pub(super) fn alu_clause(
        &mut self,
        core: &mut Core,
        Workspace { results: both, sources, queue }: &mut Workspace,
        clause: &AluClause,
        decoded: &Clause,
        at: usize,
    ) -> Result<(), Violation> {
        let (chip, Conditions { perturbation, garbage, takes_shortcuts, .. }) = (core.chip, core.conditions);
        for (results, unwritten) in both.iter_mut().zip(if takes_shortcuts { decoded.unwritten } else { [31; 2] }) {
            lanes_of(unwritten.into()).for_each(|slot| results[slot].fill(garbage as u32));
        }
        queue.clear();
        let (env, lanes) = (
            Env { perturbation, garbage, ..Env::new(chip) },
            if takes_shortcuts { lanes_through(self.active) } else { 64 },
        );
        let [even, odd] = both;
        let (mut results, mut state) = (even, ClauseState { env, lanes, previous: odd, address: None, queue });
        let (issued, mut rest) = (clause.groups.len() as u64, &decoded.steps[..]);
        core.steps += issued;
        let lane_ops = rest.len() as u64 * u64::from(self.active.count_ones());
        core.stats += Stats { issued, lane_ops, cycles: issued * cycles::ALU_GROUP, ..Stats::default() };
        let mut first_word = clause.address as usize;
        for (index, group) in clause.groups.iter().enumerate() {
            let (mut masks, steps) = ([0; 5], rest.split_off(..group.ops.len()).unwrap_or_default());
            for (position, (step, alu)) in steps.iter().zip(&group.ops).enumerate() {
                let mask = self.active & [u64::MAX, u64::MAX, !self.predicate, self.predicate][alu.predicate as usize];
                (masks[step.slot], core.word) = (mask, first_word + position);
                let instruction = Instruction { clause, group, alu, mask };
                let outcome = self.compute(core, &mut state, sources, instruction, step, results);
                core.judge(outcome, || clause.place(at, index, position, chip))?;
            }
            for (position, (step, alu)) in steps.iter().zip(&group.ops).enumerate() {
                let (mask, result) = (masks[step.slot], &results[step.slot]);
                if step.storage != Storage::Register || alu.relative {
                    core.word = first_word + position;
                    let outcome = self.commit(core, &mut state, alu, mask, result);
                    core.judge(outcome, || clause.place(at, index, position, chip))?;
                } else if alu.writes {
                    self.write_register(alu, mask, result);
                }
            }
            first_word += group.words();
            std::mem::swap(&mut state.previous, &mut results);
        }
        Ok(())
    }

    /// The register that one lane names through AR.
    fn indexed(core: &Core, state: &ClauseState, base: u16, lane: usize) -> Result<u8, Fault> {
        let register = state.address(lane).wrapping_add(base.into());
        require(register < core.resources.registers, "out-of-bounds", "an indexed register is past the kernel's count")
            .map(|()| register as u8)
    }

    #[inline(always)]
    fn read(
        &self,
        core: &mut Core,
        state: &mut ClauseState,
        instruction: Instruction,
        source: Source,
        row: &mut Row,
    ) -> Result<(), Fault> {
        match source.select {
            _ if source.is_register() && source.relative => {
                row.fill(0);
                for lane in lanes_of(instruction.mask) {
                    row[lane] = self.row(Wave::indexed(core, state, source.select, lane)?, source.channel)[lane];
                }
            }
            _ if source.is_register() => *row = *self.row(source.select as u8, source.channel),
            _ if source.is_kcache() => {
                let lock = instruction.clause.locks[usize::from(source.select - select::KCACHE) / 32];
                let address = UNIFORM_BUFFER_BYTES * u32::from(lock.buffer)
                    + 256 * u32::from(lock.first_line)
                    + 16 * u32::from(source.select % 32)
                    + 4 * u32::from(source.channel);
                row.fill(core.uniform(address)?);
            }
            _ if let Some(register) = source.constant_register() => {
                row.fill(0);
                for lane in lanes_of(instruction.mask) {
                    let register =
                        u32::from(register).wrapping_add(if source.relative { state.address(lane) } else { 0 });
                    require(register < UNIFORM_REGISTERS, "out-of-bounds", "there is no such constant register")?;
                    row[lane] = core.uniform(16 * register + 4 * u32::from(source.channel))?;
                }
            }
            _ if let Some(parameter) = source.parameter() => {
                row.fill(4 * u32::from(parameter) + u32::from(source.channel))
            }
            select::LITERAL => row.fill(instruction.group.literals[source.channel as usize]),
            select::PREVIOUS_VECTOR => *row = state.previous[source.channel as usize],
            select::PREVIOUS_SCALAR => *row = state.previous[TRANS],
            select::LDS_QUEUE_POP => {
                *row = state.queue.pop_front().ok_or_else(|| ("lds-queue", "the queue is empty".to_owned()))?
            }
            select::WAVE_ID => row.fill(self.slot % 256),
            select::ENGINE_ID => row.fill(1 - self.slot / 256 % 2),
            _ => row.fill(source.inline_constant().map_or(0, |(bits, _)| bits)),
        }
        if source.abs || source.neg {
            change_signs(row, u32::from(source.abs) << 31, u32::from(source.neg) << 31);
        }
        Ok(())
    }

    #[inline(always)]
    fn compute(
        &mut self,
        core: &mut Core,
        state: &mut ClauseState,
        spare: &mut [Row; MAX_OPERANDS],
        instruction @ Instruction { mask, .. }: Instruction,
        step: &Step,
        results: &mut [Row; 5],
    ) -> Result<(), Fault> {
        let result = &mut results[step.slot];
        match step.work {
            Work::Lanes(function, needs_more) => {
                let (env, lanes) = (state.env.detached(), state.lanes);
                let sources = self.sources(core, state, spare, instruction, step)?;
                function(&env, &sources, std::slice::from_mut(result), lanes);
                if needs_more && let Some(fault) = finish(core, env, instruction, &sources, &mut result[..lanes]) {
                    self.deferred.get_or_insert(fault);
                }
                if self.deferred.is_none() { Ok(()) } else { self.deferred.take().map_or(Ok(()), Err) }
            }
            Work::Together(ref together) => self.compute_together(core, state, spare, instruction, together, results),
            Work::Follows => Ok(()),
            Work::Effect => self.act(core, state, spare, instruction, result),
            Work::Barrier => {
                self.waits_at_barrier = true;
                require(mask == self.alive, "divergent-barrier", "some lanes of the wave are not active at a barrier")
            }
            Work::NotModelled => {
                self.read_all(core, state, spare, instruction)?;
                require(false, "not-modelled", "the simulator does not run this instruction")
            }
        }
    }

    #[inline(never)]
    fn read_all(
        &self,
        core: &mut Core,
        state: &mut ClauseState,
        spare: &mut [Row],
        instruction: Instruction,
    ) -> Result<(), Fault> {
        let mut sources = instruction.alu.operands().iter().zip(spare);
        sources.try_for_each(|(&source, row)| self.read(core, state, instruction, source, row))
    }

    /// Registers and earlier results are read where they are, and the rest goes into the spare rows.
    #[inline(always)]
    fn sources<'r>(
        &'r self,
        core: &mut Core,
        state: &'r mut ClauseState,
        spare: &'r mut [Row; MAX_OPERANDS],
        instruction: Instruction,
        step: &Step,
    ) -> Result<Sources<'r>, Fault> {
        if !core.conditions.takes_shortcuts {
            self.read_all(core, state, spare, instruction)?;
            return Ok(spare.each_ref());
        }
        for ((&input, &source), row) in step.inputs.iter().zip(&instruction.alu.sources).zip(&mut *spare) {
            match input {
                Input::Constant(value) => *row = [value; 64],
                Input::Other => self.read(core, state, instruction, source, row)?,
                _ => {}
            }
        }
        let mut sources = spare.each_ref();
        for (&input, source) in step.inputs.iter().zip(&mut sources) {
            match input {
                Input::Register(register, channel) => *source = self.row(register, channel),
                Input::Previous(slot) => *source = &state.previous[usize::from(slot)],
                _ => {}
            }
        }
        Ok(sources)
    }

    /// Runs an instruction that reaches outside the ALU.
    #[inline(never)]
    fn act(
        &mut self,
        core: &mut Core,
        state: &mut ClauseState,
        spare: &mut [Row; MAX_OPERANDS],
        instruction @ Instruction { alu, mask, .. }: Instruction,
        result: &mut Row,
    ) -> Result<(), Fault> {
        self.read_all(core, state, spare, instruction)?;
        if core.whole_local_transfer(alu.op, &spare.each_ref(), mask, result).is_some() {
            return Ok(());
        }
        for lane in lanes_of(mask) {
            let operands = [0, 1, 2].map(|index| spare[index][lane].into());
            let address = (alu.op.row().form == Form::Lds).then_some(operands[0] as u32);
            result[lane] = self.perform(core, lane, alu.op, &operands, address, false)? as u32;
        }
        Ok(())
    }

    #[inline(never)]
    fn compute_together(
        &mut self,
        core: &mut Core,
        state: &mut ClauseState,
        operands: &mut [Row; MAX_OPERANDS],
        first: Instruction,
        together @ &Together { whole, slots, .. }: &Together,
        results: &mut [Row; 5],
    ) -> Result<(), Fault> {
        let (row, env, mut values) = (whole.row(), Env::new(core.chip), [[0; 64]; 4]);
        let used = &mut operands[..row.operands.len()];
        for (_, unread) in
            used.iter_mut().enumerate().filter(|(index, _)| together.reads.iter().all(|read| read.1 != *index))
        {
            unread.fill(0);
        }
        for &(source, index) in &together.reads {
            self.read(core, state, first, source, &mut used[index])?;
        }
        require(
            together.agrees,
            "four-slots",
            "the slots do not have their sources in the pattern that this op needs",
        )?;
        let (count, flushes) = (row.results.len(), is_double(whole) && !core.resources.double_denormals);
        if flushes && whole != r600::FLT32_TO_FLT64_SLOTS {
            used.as_chunks_mut().0.iter_mut().for_each(flush_doubles);
        }
        if let Some(function) = together.function.filter(|_| core.conditions.takes_shortcuts) {
            function(&env, &operands.each_ref(), &mut values, state.lanes);
        } else {
            for lane in lanes_of(first.mask) {
                let dwords = operands.each_ref().map(|row| u128::from(row[lane]));
                let value = self.perform(core, lane, whole, &dwords, None, false)?;
                (0..4).for_each(|dword| values[dword][lane] = (value >> (32 * dword)) as u32);
            }
        }
        if flushes && count > 1 {
            flush_doubles(&mut values.as_chunks_mut().0[0]);
        }
        let first_slot = usize::from(first_result_slot(first.alu.op));
        for ((slot, alu), result) in first.group.ops.iter().take(slots).enumerate().zip(results) {
            let index = if count == 1 && !is_double(whole) { 0 } else { slot.wrapping_sub(first_slot) };
            let mut bits = if index < count { values[index] } else { [core.conditions.garbage as u32; 64] };
            modify_output(&env, alu, &mut bits, core.resources.dx10_clamp);
            rows::write(result, &bits, first.mask);
        }
        Ok(())
    }

    #[inline(always)]
    fn write_register(&mut self, alu: &Alu, mask: u64, values: &Row) {
        // The lanes that the wave does not have may hold anything.
        let absent = u64::MAX.unbounded_shl(self.lanes as u32);
        rows::write(self.row_mut(alu.register, alu.channel), values, mask | absent);
    }

    fn commit(
        &mut self,
        core: &Core,
        state: &mut ClauseState,
        alu: &Alu,
        mask: u64,
        result: &Row,
    ) -> Result<(), Fault> {
        let mut written = result;
        let as_float;
        match alu.op.row().storage {
            Storage::LdsQueue => state.queue.push_back(*result),
            Storage::AddressRegister => {
                rows::write(state.address.get_or_insert([state.env.garbage as u32; 64]), result, mask)
            }
            Storage::Predicate => {
                let holds = to_mask(result) & mask;
                self.predicate = if alu.updates_predicate { self.predicate & !mask | holds } else { self.predicate };
                self.active &= if alu.updates_mask { holds | !mask } else { u64::MAX };
                if alu.writes {
                    as_float = result.map(|holds| if holds != 0 { 0 } else { 1f32.to_bits() });
                    written = &as_float;
                }
            }
            Storage::Register | Storage::ReturnBuffer => {}
        }
        if alu.writes && alu.relative {
            for lane in lanes_of(mask) {
                self.row_mut(Wave::indexed(core, state, alu.register.into(), lane)?, alu.channel)[lane] = written[lane];
            }
        } else if alu.writes {
            self.write_register(alu, mask, written);
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Instruction<'i> {
    clause: &'i AluClause,
    group: &'i Group,
    alu: &'i Alu,
    mask: u64,
}

/// What follows the arithmetic of some instructions. It gives a fault that is tolerated.
#[inline(never)]
fn finish(
    core: &Core,
    mut env: Env,
    Instruction { alu, mask, .. }: Instruction,
    sources: &Sources,
    result: &mut [u32],
) -> Option<Fault> {
    let (garbage, mut fault) = (env.garbage as u32, None);
    if let Some(rule) = unconfirmed_use(alu.op).filter(|rule| core.tolerates(rule)) {
        for lane in lanes_of(mask) {
            if result[lane] != garbage {
                continue;
            }
            let (value, is_specified) = evaluate(&mut env, alu.op, [0, 0], &sources.map(|row| row[lane].into()));
            result[lane] = value as u32;
            if !is_specified {
                fault.get_or_insert_with(|| (rule, "the result is unconfirmed for these operands".to_owned()));
            }
        }
    }
    if is_unsure_move(alu) && !core.conditions.is_lenient {
        result
            .iter_mut()
            .for_each(|value| *value = if f32::from_bits(*value).is_subnormal() { garbage } else { *value });
    }
    modify_output(&env, alu, result, core.resources.dx10_clamp);
    fault
}

fn flush_doubles([low, high]: &mut [Row; 2]) {
    for (low, high) in low.iter_mut().zip(high) {
        let kept = if *high & 0x7ff0_0000 == 0 { 0 } else { u32::MAX };
        (*low, *high) = (*low & kept, *high & (kept | 1 << 31));
    }
}

fn modify_output(env: &Env, alu: &Alu, lanes: &mut [u32], dx10_clamp: bool) {
    if alu.output_modifier == 0 && !alu.clamp {
        return;
    }
    for bits in lanes {
        let value = env.float((*bits).into(), 32) * [1.0, 2.0, 4.0, 0.5][alu.output_modifier as usize];
        let clamped = if value > 0.0 { value.min(1.0) } else { 0.0 };
        *bits = env.round(if alu.clamp && (dx10_clamp || !value.is_nan()) { clamped } else { value }, 32) as u32;
    }
}
