//! A wave's registers, and its control flow.

use super::caches::Store;
use super::code::{Claims, Decoded, Unit, fetch};
use super::counters::{Counters, Kind};
use super::mode::Mode;
use super::{Core, Fault, SCRATCH_ADDRESS, SCRATCH_OFFSET, not_modelled, require};
use crate::isa::gcn::*;
use crate::meaning::vectorized;
use crate::object::hsa::Setting;
use crate::sim::memory::filled;
use crate::sim::races::{Actor, work_item};
use crate::sim::rows::Row;
use crate::sim::runtime::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::tables::{feature, gcn};

/// A swizzled descriptor that adds the lane's number, with elements of 4 bytes in rows of 64.
pub const SWIZZLE: u32 = 1 << 31;
pub const SCRATCH_FORMAT: u32 = 1 << 23 | 3 << 21 | 1 << 19;

const MSG_INTERRUPT: u32 = 1;

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Running,
    AtBarrier,
    /// At a barrier of the global wave sync: its resource, and how often that had opened before.
    AtGridBarrier(usize, u64),
    /// To this address, which may not have been decoded yet.
    Jumping(u64),
    Ended,
}

pub struct Wave {
    pub state: State,
    /// With VCC, M0 and EXEC, by their operand codes.
    pub sgprs: [u32; 128],
    pub vgprs: Vec<Row>,
    pub scc: bool,
    pub mode: Mode,
    /// M0 is added to the numbers of some VGPR operands.
    pub is_indexing: bool,
    pub counters: Counters,
    /// VCCZ does not follow VCC after a scalar load on gfx6 and gfx7, or a write to half of it.
    pub is_vccz_stale: bool,
    pub scratch: Vec<u8>,
    /// From the start of the queue's scratch memory.
    pub scratch_offset: u32,
    used: Claims,
    next: usize,
    /// The cycles for which it has held the other units, and the vector unit.
    busy: [u64; 2],
    pub actor: Actor,
    /// Its number in the dispatch.
    pub number: u64,
    /// The local id of each lane.
    pub ids: Vec<[u32; 3]>,
    /// Its last write to local memory, while that has not arrived.
    pub late_local: Vec<Store>,
}

/// An operand that is in no register, as a number of `bits` bits.
#[inline]
pub fn constant(instruction: &Instruction, Operand { code, dwords }: Operand, bits: u8) -> u64 {
    match code {
        ZERO..MINUS_ONE => (code - ZERO).into(),
        IMMEDIATE => instruction[Field::Offset].into(),
        LITERAL => instruction[Field::Literal].into(),
        SHARED_BASE | PRIVATE_BASE if dwords == 1 => 0,
        SHARED_BASE => u64::from(SHARED_APERTURE) << 32,
        PRIVATE_BASE => u64::from(PRIVATE_APERTURE) << 32,
        _ => inline_value(code, bits).unwrap_or(0),
    }
}

impl Wave {
    pub fn new(core: &Core, entry: usize, index: u32, ids: &[[u32; 3]], group: [u32; 3]) -> Wave {
        let (descriptor, garbage, packet) = (core.descriptor, core.conditions.garbage, core.packet);
        let mut wave = Wave {
            state: State::Running,
            sgprs: [garbage as u32; 128],
            vgprs: vec![[garbage as u32; 64]; descriptor.vgprs() as usize],
            scc: garbage & 1 != 0,
            mode: Mode::of(&descriptor),
            is_indexing: false,
            counters: Counters::default(),
            busy: [0; 2],
            is_vccz_stale: false,
            scratch: filled(core.scratch_bytes(), garbage),
            scratch_offset: SCRATCH_OFFSET + index * core.scratch_bytes(),
            used: Claims::default(),
            next: entry,
            actor: Actor { group, index },
            number: core.waves + u64::from(index),
            ids: ids.to_vec(),
            late_local: Vec::new(),
        };
        wave.set_scalar(Operand::new(EXEC, 2), u64::MAX >> (64 - ids.len()));
        let private = core.private_bytes;
        for (setting, registers) in descriptor.inputs() {
            let value = match setting {
                Setting::ScratchResource => {
                    wave.set_scalar(
                        Operand::new(registers.start + 2, 2),
                        u64::from(SCRATCH_FORMAT) << 32 | u64::from(u32::MAX),
                    );
                    SCRATCH_ADDRESS | u64::from(SWIZZLE) << 32
                }
                Setting::DispatchPointer => packet.address,
                Setting::QueuePointer => packet.queue,
                Setting::KernargPointer => packet.kernarg,
                Setting::DispatchId => packet.index,
                Setting::FlatScratchInit if core.chip.has(feature::SCRATCH_ADDRESS) => SCRATCH_ADDRESS,
                Setting::FlatScratchInit => u64::from(private) << 32,
                Setting::PrivateSize => private.into(),
                Setting::GroupIdX | Setting::GroupIdY | Setting::GroupIdZ => {
                    group[setting as usize - Setting::GroupIdX as usize].into()
                }
                Setting::WaveOffset => wave.scratch_offset.into(),
                _ => continue,
            };
            wave.set_scalar(Operand::new(registers.start, registers.len().min(2) as u16), value);
        }
        for axis in 0..=descriptor.get(Setting::LastLocalId).min(2) as usize {
            wave.vgprs[axis].iter_mut().zip(ids).for_each(|(lane, id)| *lane = id[axis]);
        }
        wave
    }

    #[inline]
    pub fn exec(&self) -> u64 {
        self.pair(EXEC)
    }

    #[inline]
    pub fn pair(&self, code: u16) -> u64 {
        u64::from(self.sgprs[usize::from(code)]) | u64::from(self.sgprs[usize::from(code) + 1]) << 32
    }

    #[inline]
    pub fn row(&self, code: u16) -> &Row {
        &self.vgprs[usize::from(code - FIRST_VGPR)]
    }

    #[inline]
    pub fn row_mut(&mut self, code: u16) -> &mut Row {
        &mut self.vgprs[usize::from(code - FIRST_VGPR)]
    }

    #[inline]
    pub fn wide(&self, operand: Operand, lane: usize) -> u128 {
        (0..operand.dwords).map(|dword| u128::from(self.row(operand.code + dword)[lane]) << (32 * dword)).sum()
    }

    #[inline]
    pub fn set_wide(&mut self, operand: Operand, lane: usize, value: u128) {
        (0..operand.dwords).for_each(|dword| self.row_mut(operand.code + dword)[lane] = (value >> (32 * dword)) as u32);
    }

    /// An operand that is the same in all lanes. A constant is read as a number of `bits` bits.
    #[inline]
    pub fn scalar(&self, instruction: &Instruction, operand @ Operand { code, dwords }: Operand, bits: u8) -> u64 {
        match code {
            ..ZERO if dwords == 1 => self.sgprs[usize::from(code)].into(),
            ..ZERO => self.pair(code),
            SCC => self.scc.into(),
            VCCZ => (self.pair(VCC) == 0).into(),
            EXECZ => (self.exec() == 0).into(),
            _ => constant(instruction, operand, bits),
        }
    }

    #[inline]
    pub fn set_scalar(&mut self, Operand { code, dwords }: Operand, value: u64) {
        if code == SCC {
            self.scc = value != 0;
            return;
        }
        self.sgprs[usize::from(code)] = value as u32;
        if dwords == 2 {
            self.sgprs[usize::from(code) + 1] = (value >> 32) as u32;
        }
        if code & !1 == VCC {
            self.is_vccz_stale = dwords != 2;
        }
    }

    pub fn resume_at(&mut self, index: usize) {
        (self.state, self.next) = (State::Running, index);
    }

    /// Runs for one turn, or to a barrier, a call or the end.
    pub fn run(&mut self, core: &mut Core, code: &[Decoded], turn: u32) -> Result<(), String> {
        if let State::AtGridBarrier(resource, round) = self.state {
            core.has_polled = true;
            core.steps += 1;
            if core.grid_barriers[resource].round > round || core.steps > core.conditions.max_steps {
                self.state = State::Running;
            }
        }
        vectorized(
            #[inline(always)]
            || self.take_steps(core, code, turn),
        )
    }

    #[inline(always)]
    fn take_steps(&mut self, core: &mut Core, code: &[Decoded], turn: u32) -> Result<(), String> {
        for _ in 0..turn {
            if self.state != State::Running {
                break;
            }
            let decoded = &code[self.next];
            (self.next, core.steps, core.lane) = (self.next + 1, core.steps + 1, None);
            let outcome = self.step(core, decoded);
            if outcome.is_err() || core.deferred.is_some() {
                self.report(core, decoded, outcome)?;
            }
        }
        Ok(())
    }

    #[cold]
    fn report(&self, core: &mut Core, decoded: &Decoded, outcome: Result<(), Fault>) -> Result<(), String> {
        let Some((rule, reason)) = outcome.err().or(core.deferred.take()) else { return Ok(()) };
        let mut violation = decoded.violation(core.chip, rule, reason);
        let id = self.ids.get(core.lane.unwrap_or(self.exec().trailing_zeros() as usize));
        violation.place += &format!(", in {}", work_item(*id.unwrap_or(&self.ids[0]), self.actor.group));
        violation.place += &core.kernel.source_note(decoded.offset);
        core.report(violation)
    }

    #[inline(always)]
    fn step(&mut self, core: &mut Core, decoded: &Decoded) -> Result<(), Fault> {
        let is_unusual = (core.steps > core.conditions.max_steps) | !decoded.is_known | self.is_indexing;
        if is_unusual { self.unusual_step(core, decoded) } else { self.execute(core, decoded) }
    }

    #[cold]
    fn unusual_step(&mut self, core: &mut Core, decoded: &Decoded) -> Result<(), Fault> {
        if core.steps > core.conditions.max_steps {
            return Err(("endless-loop", format!("the work-group has run {} instructions", core.conditions.max_steps)));
        }
        if !decoded.is_known {
            let bytes = fetch(core.global, core.kernel.base + decoded.offset as u64);
            require(!bytes.is_empty(), "end-of-program", "the wave runs past the end of the code")?;
            return Err((
                "encoding",
                format!("the bytes {:02x?} are no instruction that amdopt knows", &bytes[..bytes.len().min(8)]),
            ));
        }
        let indexed = decoded.is_valu.then(|| self.indexed(core, decoded));
        self.execute(core, indexed.as_ref().unwrap_or(decoded))
    }

    #[inline(always)]
    fn execute(&mut self, core: &mut Core, decoded: &Decoded) -> Result<(), Fault> {
        self.count(core, decoded);
        require(
            decoded.is_within_allocation && self.used.add(decoded.claims, core.chip, &core.descriptor),
            "register-count",
            "the descriptor allots too few registers",
        )?;
        if self.counters.may_guard(&decoded.touched) {
            self.counters.check(core, &decoded.reads, &decoded.writes, decoded.kind)?;
        }
        match &decoded.unit {
            Unit::AcrossLanes => return self.across_lanes(decoded),
            Unit::Control => return self.control(core, decoded),
            Unit::Special => return self.special(core, decoded),
            Unit::ScalarMemory(access) => return self.scalar_transfer(core, decoded, access),
            Unit::Memory(access) => return self.transfer(core, decoded, access),
            Unit::Vector(vector) if !self.mode.is_usual() && decoded.obeys_mode => {
                return self.in_unusual_mode(core, decoded, vector);
            }
            Unit::Vector(vector) => self.vector_alu(core, decoded, vector),
            Unit::Scalar => self.scalar_alu(core, decoded),
        }
        Ok(())
    }

    #[inline(always)]
    fn count(&mut self, core: &mut Core, decoded: &Decoded) {
        self.counters.now += decoded.cycles;
        self.busy[usize::from(decoded.is_valu)] += decoded.cycles;
        core.stats.issued += 1;
        core.stats.fetches += u64::from(decoded.is_fetch);
        if decoded.is_valu {
            core.stats.lane_ops += u64::from(self.exec().count_ones());
        }
    }

    fn end(&mut self, core: &mut Core) {
        let now = self.counters.now;
        core.stats.cycles += now;
        core.stats.shared_cycles += now.div_ceil(core.resident_waves()).max(self.busy[0]).max(self.busy[1]);
        self.state = State::Ended;
    }

    fn control(&mut self, core: &mut Core, Decoded { instruction, target, .. }: &Decoded) -> Result<(), Fault> {
        let mut is_taken = false;
        match instruction.op {
            gcn::S_BRANCH => is_taken = true,
            gcn::S_CBRANCH_SCC0 | gcn::S_CBRANCH_SCC1 => is_taken = self.scc == (instruction.op == gcn::S_CBRANCH_SCC1),
            gcn::S_CBRANCH_EXECZ | gcn::S_CBRANCH_EXECNZ => {
                is_taken = (self.exec() == 0) == (instruction.op == gcn::S_CBRANCH_EXECZ)
            }
            gcn::S_CBRANCH_VCCZ | gcn::S_CBRANCH_VCCNZ => {
                let may_be_corrupted = core.chip.has(feature::VCCZ_BUG) && self.counters.has(Kind::Scalar);
                require(!self.is_vccz_stale && !may_be_corrupted, "vccz", "VCCZ may be stale: write all of VCC first")?;
                is_taken = (self.pair(VCC) == 0) == (instruction.op == gcn::S_CBRANCH_VCCZ);
            }
            gcn::S_WAITCNT => {
                self.counters.wait(Counts::decode(instruction[Field::Offset]), Counts::most(core.chip));
                let oldest = self.counters.oldest_vector_access().unwrap_or(u64::MAX);
                core.caches.complete(core.unit, self.number, oldest, core.global);
                if !self.late_local.is_empty() && !self.counters.has(Kind::Lds) {
                    self.settle_local(core);
                }
            }
            gcn::S_BARRIER => {
                require(self.exec() != 0, "empty-exec", "a barrier must be branched around when no lane is active")?;
                self.counters.check_barrier()?;
                self.state = State::AtBarrier;
            }
            gcn::S_ENDPGM => self.end(core),
            gcn::S_SLEEP => {
                self.counters.now += 64 * u64::from(instruction[Field::Offset] & 127);
                core.has_polled = true;
                // It may wait for a thread of the host.
                std::thread::yield_now();
            }
            gcn::S_NOP | gcn::S_SETPRIO | gcn::S_ICACHE_INV | gcn::S_WAKEUP | gcn::S_TTRACEDATA => {}
            gcn::S_INCPERFLEVEL | gcn::S_DECPERFLEVEL => {}
            gcn::S_SET_GPR_IDX_MODE => {
                let m0 = &mut self.sgprs[usize::from(M0)];
                *m0 = *m0 & !0xf000 | (instruction[Field::Offset] & 15) << 12;
            }
            gcn::S_SET_GPR_IDX_OFF => self.is_indexing = false,
            gcn::S_TRAP => require(false, "trap", "the kernel has stopped itself, as after a failed assertion")?,
            gcn::S_SENDMSG => {
                let is_interrupt = instruction[Field::Offset] == MSG_INTERRUPT;
                let is_heard = is_interrupt && core.global.interrupt();
                require(is_heard, "message", "there is no host to send this message to")?;
            }
            _ => not_modelled()?,
        }
        if is_taken {
            self.next = *target;
        }
        Ok(())
    }
}
