//! The simulator's ALU clauses. Each op runs across the lanes; a group reads all its sources before it writes.

use super::wave::{Core, Row, Wave};
use crate::abi::shader::{UNIFORM_BUFFER_BYTES, UNIFORM_REGISTERS};
use crate::isa::r600::*;
use crate::meaning::{Env, evaluate, evaluate_lanes};
use crate::sim::lanes_of;
use crate::sim::memory::access;
use crate::sim::stats::{Stats, cycles};
use crate::sim::{Fault, require};
use crate::spec::{Form, MAX_OPERANDS, OpCode, Space, Storage, Trait, Unit};
use crate::tables::r600;
use std::collections::VecDeque;

/// What lives as long as one clause.
struct ClauseState {
    /// PV.x to PV.w, and PS.
    previous: [Row; 5],
    address: Row,
    queue: VecDeque<Row>,
}

impl Core<'_> {
    fn uniform(&mut self, address: u32) -> Result<u32, Fault> {
        let value = access(self.memory.arguments.bytes(address, 4), Space::Arguments, address, 4, None);
        value.map(|value| value as u32).map_err(|reason| ("out-of-bounds", reason))
    }
}

impl Wave {
    pub(super) fn alu_clause(&mut self, core: &mut Core, clause: &AluClause, at: usize) -> Result<(), Violation> {
        if self.active == 0 {
            return Ok(());
        }
        let (chip, garbage) = (core.chip, [core.conditions.garbage as u32; 64]);
        let mut state = ClauseState { previous: [garbage; 5], address: garbage, queue: VecDeque::new() };
        let mut results = [garbage; 5];
        let (issued, ops) =
            (clause.groups.len() as u64, clause.groups.iter().map(|group| group.ops.len() as u64).sum::<u64>());
        core.steps += issued;
        let lane_ops = ops * u64::from(self.active.count_ones());
        core.stats += Stats { issued, lane_ops, cycles: issued * cycles::ALU_GROUP, ..Stats::default() };
        for (index, group) in clause.groups.iter().enumerate() {
            let mut masks = [0; 5];
            for (position, (slot, alu)) in group.slots(chip).enumerate() {
                masks[slot] =
                    self.active & [u64::MAX, u64::MAX, !self.predicate, self.predicate][alu.predicate as usize];
                let instruction = Instruction { clause, group, alu, mask: masks[slot] };
                let outcome = match alu.op.row().unit[chip.generation] {
                    Unit::Together if slot == 0 => self.compute_together(core, &mut state, instruction, &mut results),
                    Unit::Together => Ok(()),
                    _ => self.compute(core, &mut state, instruction, &mut results[slot]),
                };
                core.judge(outcome, || clause.place(at, index, position, chip))?;
            }
            for (position, (slot, alu)) in group.slots(chip).enumerate() {
                let outcome = self.commit(core, &mut state, alu, masks[slot], &results[slot]);
                core.judge(outcome, || clause.place(at, index, position, chip))?;
            }
            std::mem::swap(&mut state.previous, &mut results);
        }
        Ok(())
    }

    /// The register that one lane names through AR.
    fn indexed(core: &Core, state: &ClauseState, base: u16, lane: usize) -> Result<u8, Fault> {
        let register = state.address[lane].wrapping_add(base.into());
        require(register < core.resources.registers, "out-of-bounds", "an indexed register is past the kernel's count")
            .map(|()| register as u8)
    }

    #[inline]
    fn read(
        &self,
        core: &mut Core,
        state: &mut ClauseState,
        instruction: Instruction,
        source: Source,
        row: &mut Row,
    ) -> Result<(), Fault> {
        let lanes = self.lanes;
        match source.select {
            _ if source.is_register() && source.relative => {
                for lane in lanes_of(instruction.mask) {
                    row[lane] = self.row(Wave::indexed(core, state, source.select, lane)?, source.channel)[lane];
                }
            }
            _ if source.is_register() => {
                row[..lanes].copy_from_slice(&self.row(source.select as u8, source.channel)[..lanes])
            }
            _ if source.is_kcache() => {
                let lock = instruction.clause.locks[usize::from(source.select - select::KCACHE) / 32];
                let address = UNIFORM_BUFFER_BYTES * u32::from(lock.buffer)
                    + 256 * u32::from(lock.first_line)
                    + 16 * u32::from(source.select % 32)
                    + 4 * u32::from(source.channel);
                row[..lanes].fill(core.uniform(address)?);
            }
            _ if let Some(register) = source.constant_register() => {
                for lane in lanes_of(instruction.mask) {
                    let register =
                        u32::from(register).wrapping_add(if source.relative { state.address[lane] } else { 0 });
                    require(register < UNIFORM_REGISTERS, "out-of-bounds", "there is no such constant register")?;
                    row[lane] = core.uniform(16 * register + 4 * u32::from(source.channel))?;
                }
            }
            _ if let Some(parameter) = source.parameter() => {
                row[..lanes].fill(4 * u32::from(parameter) + u32::from(source.channel))
            }
            select::LITERAL => row[..lanes].fill(instruction.group.literals[source.channel as usize]),
            select::PREVIOUS_VECTOR => row[..lanes].copy_from_slice(&state.previous[source.channel as usize][..lanes]),
            select::PREVIOUS_SCALAR => row[..lanes].copy_from_slice(&state.previous[TRANS][..lanes]),
            select::LDS_QUEUE_POP => {
                *row = state.queue.pop_front().ok_or(("lds-queue", "the queue is empty".to_owned()))?
            }
            select::WAVE_ID => row[..lanes].fill(self.slot % 256),
            select::ENGINE_ID => row[..lanes].fill(1 - self.slot / 256 % 2),
            _ => row[..lanes].fill(source.inline_constant().map_or(0, |(bits, _)| bits)),
        }
        if source.abs || source.neg {
            let (cleared, flipped) = (u32::from(source.abs) << 31, u32::from(source.neg) << 31);
            row[..lanes].iter_mut().for_each(|value| *value = *value & !cleared ^ flipped);
        }
        Ok(())
    }

    fn compute(
        &mut self,
        core: &mut Core,
        state: &mut ClauseState,
        instruction: Instruction,
        result: &mut Row,
    ) -> Result<(), Fault> {
        let (alu, lanes, mut sources) = (instruction.alu, self.lanes, [[0; 64]; 3]);
        for (&source, row) in alu.operands().iter().zip(&mut sources) {
            self.read(core, state, instruction, source, row)?;
        }
        if alu.op == r600::GROUP_BARRIER {
            self.waits_at_barrier = true;
            return require(
                instruction.mask == self.alive,
                "divergent-barrier",
                "some lanes of the wave are not active at a barrier",
            );
        }
        require(!alu.op.row().is(Trait::Special), "not-modelled", "the simulator does not run this instruction")?;
        if alu.op.row().has_effect() || alu.op == r600::INTERP_LOAD_P0 {
            for lane in lanes_of(instruction.mask) {
                let operands = sources.each_ref().map(|row| row[lane].into());
                let address = (alu.op.row().form == Form::Lds).then_some(operands[0] as u32);
                result[lane] = self.perform(core, lane, alu.op, &operands, address, false)? as u32;
            }
            return Ok(());
        }
        let mut env =
            Env { perturbation: core.conditions.perturbation, garbage: core.conditions.garbage, ..Env::new(core.chip) };
        evaluate_lanes(&mut env, alu.op, sources.each_ref().map(|row| &row[..lanes]), &mut result[..lanes]);
        if let Some(rule) = unconfirmed_use(alu.op).filter(|rule| core.tolerates(rule)) {
            for lane in lanes_of(instruction.mask) {
                let (value, is_specified) =
                    evaluate(&mut env, alu.op, [0, 0], &sources.each_ref().map(|row| row[lane].into()));
                result[lane] = value as u32;
                self.deferred = self
                    .deferred
                    .take()
                    .or((!is_specified).then(|| (rule, "the result is unconfirmed for these operands".to_owned())));
            }
        }
        // Whether a MOV with modifiers flushes a denormal is unconfirmed.
        let is_unsure = alu.op == r600::MOV && (alu.sources[0].neg || alu.sources[0].abs);
        if is_unsure && !core.conditions.is_lenient {
            result
                .iter_mut()
                .filter(|value| f32::from_bits(**value).is_subnormal())
                .for_each(|value| *value = env.garbage as u32);
        }
        if alu.output_modifier != 0 || alu.clamp {
            result[..lanes]
                .iter_mut()
                .for_each(|value| *value = modify_output(&env, alu, *value, core.resources.dx10_clamp));
        }
        self.deferred.take().map_or(Ok(()), Err)
    }

    /// Runs vector slots as the op of the form `Slots` that they make up.
    fn compute_together(
        &mut self,
        core: &mut Core,
        state: &mut ClauseState,
        first: Instruction,
        results: &mut [Row; 5],
    ) -> Result<(), Fault> {
        let whole = whole_of(first.alu.op);
        let (mut operands, mut sources) = ([[0; 64]; MAX_OPERANDS], [None; MAX_OPERANDS]);
        for (alu, indices) in first.group.ops.iter().zip(whole.row().slot_operands(core.chip.generation)) {
            for (&source, index) in alu.sources.iter().zip(indices) {
                let source = if source.parameter().is_some() { Source { channel: 0, ..source } } else { source };
                let agrees = *sources[index].get_or_insert(source) == source;
                require(agrees, "four-slots", "the slots do not have their sources in the pattern that this op needs")?;
                self.read(core, state, first, source, &mut operands[index])?;
            }
        }
        let (count, first_slot) = (whole.row().results.len(), usize::from(first_result_slot(first.alu.op)));
        let (env, garbage) = (Env::new(core.chip), core.conditions.garbage);
        let slots = whole.row().slot_operands(core.chip.generation).count();
        let flushes = is_double(whole) && !core.resources.double_denormals;
        for lane in lanes_of(first.mask) {
            let mut dwords = operands.each_ref().map(|row| u128::from(row[lane]));
            if flushes && whole != r600::FLT32_TO_FLT64_SLOTS {
                for [low, high] in dwords.as_chunks_mut().0 {
                    let flushed = flush_double(*high << 32 | *low);
                    (*low, *high) = (flushed & 0xffff_ffff, flushed >> 32);
                }
            }
            let value = self.perform(core, lane, whole, &dwords, None, false)?;
            let value = if flushes && count > 1 { flush_double(value) } else { value };
            for (slot, alu) in first.group.ops.iter().take(slots).enumerate() {
                let index = if count == 1 && !is_double(whole) { 0 } else { slot.wrapping_sub(first_slot) };
                let bits = if index < count { value >> (32 * index) } else { garbage } as u32;
                let is_modified = alu.clamp || alu.output_modifier != 0;
                results[slot][lane] =
                    if is_modified { modify_output(&env, alu, bits, core.resources.dx10_clamp) } else { bits };
            }
        }
        Ok(())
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
            Storage::AddressRegister => lanes_of(mask).for_each(|lane| state.address[lane] = result[lane]),
            Storage::Predicate => {
                let holds = lanes_of(mask).fold(0, |all, lane| all | u64::from(result[lane] & 1) << lane);
                self.predicate = if alu.updates_predicate { self.predicate & !mask | holds } else { self.predicate };
                self.active &= if alu.updates_mask { holds | !mask } else { u64::MAX };
                as_float = result.map(|holds| if holds != 0 { 0 } else { 1f32.to_bits() });
                written = &as_float;
            }
            Storage::Register | Storage::ReturnBuffer => {}
        }
        if alu.writes && alu.relative {
            for lane in lanes_of(mask) {
                self.row_mut(Wave::indexed(core, state, alu.register.into(), lane)?, alu.channel)[lane] = written[lane];
            }
        } else if alu.writes && mask.count_ones() as usize == self.lanes {
            *self.row_mut(alu.register, alu.channel) = *written;
        } else if alu.writes {
            let row = self.row_mut(alu.register, alu.channel);
            lanes_of(mask).for_each(|lane| row[lane] = written[lane]);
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

/// The f64 is in the low 64 bits.
fn flush_double(bits: u128) -> u128 {
    if f64::from_bits(bits as u64).is_subnormal() { bits >> 52 << 52 } else { bits }
}

fn modify_output(env: &Env, alu: &Alu, bits: u32, dx10_clamp: bool) -> u32 {
    let value = env.float(bits.into(), 32) * [1.0, 2.0, 4.0, 0.5][alu.output_modifier as usize];
    let clamped = if value > 0.0 { value.min(1.0) } else { 0.0 };
    env.round(if alu.clamp && (dx10_clamp || !value.is_nan()) { clamped } else { value }, 32) as u32
}

/// The ops whose unspecified results llc relies on, with the name of that fault.
fn unconfirmed_use(op: OpCode) -> Option<&'static str> {
    match op {
        r600::CNDE | r600::CNDGT | r600::CNDGE => Some("float-select-of-bits"),
        r600::FLT_TO_INT | r600::FLT_TO_UINT => Some("conversion-without-trunc"),
        _ => None,
    }
}
