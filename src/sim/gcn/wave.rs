//! A wave's registers, and its control flow.

use super::counters::{Counters, Kind};
use super::{Core, Fault, SCRATCH_OFFSET, TURN, require};
use crate::isa::gcn::*;
use crate::object::hsa::{Setting, extra_sgprs};
use crate::sim::memory::filled;
use crate::sim::runtime::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::sim::stats::{Stats, cycles};
use crate::spec::{Form, Generation, Trait};
use crate::tables::gcn;

/// A dword for each lane.
pub type Row = [u32; 64];

/// A swizzled descriptor that adds the lane's number, with elements of 4 bytes in rows of 64.
pub const SWIZZLE: u32 = 1 << 31;
pub const SCRATCH_FORMAT: u32 = 1 << 23 | 3 << 21 | 1 << 19;

const HW_REG_MODE: u32 = 1;
const HW_REG_SH_MEM_BASES: u32 = 15;

/// An instruction, with what would otherwise be worked out each time that it runs.
pub struct Decoded {
    pub instruction: Instruction,
    pub sources: Operands,
    /// The VGPR that a VALU instruction writes, if it has no modifier and only dwords.
    pub plain_result: Option<Operand>,
    reads: Operands,
    writes: Operands,
    kind: Option<Kind>,
    is_within_allocation: bool,
}

impl Decoded {
    pub fn new(instruction: &Instruction, core: &Core) -> Decoded {
        let (reads, writes, descriptor) = (instruction.reads(), instruction.writes(), core.descriptor);
        let is_allocated = |operand: &Operand| {
            let end = operand.registers().end as u32;
            match operand.code {
                FIRST_VGPR.. => end - u32::from(FIRST_VGPR) <= descriptor.vgprs(),
                code if code < core.chip.sgprs.into() => end <= descriptor.sgprs(),
                _ => true,
            }
        };
        let kind = instruction.is_memory().then_some(match instruction.encoding {
            Encoding::Smem => Kind::Scalar,
            Encoding::Ds => Kind::Lds,
            Encoding::Flat => Kind::Flat { reached_lds: false },
            _ => Kind::Vector,
        });
        let is_within_allocation = reads.iter().chain(&writes).all(is_allocated);
        let (row, modifiers) = (instruction.row(), [Field::Neg, Field::Abs, Field::OpSel, Field::Clamp, Field::Omod]);
        let is_plain = row.form == Form::Valu
            && !(instruction.is_sdwa || row.flag.is_some() || row.is(Trait::KeepsHigh))
            && modifiers.into_iter().all(|field| instruction[field] == 0)
            && row.operands.iter().chain(row.results.iter()).all(|port| port.width.resolve([0, 0]) == 32);
        let plain_result = instruction.result().filter(|result| is_plain && result.is_vector());
        Decoded {
            instruction: *instruction,
            sources: instruction.sources(),
            plain_result,
            reads,
            writes,
            kind,
            is_within_allocation,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Running,
    AtBarrier,
    Ended,
}

pub struct Wave {
    pub state: State,
    /// With VCC, M0 and EXEC, by their operand codes.
    pub sgprs: [u32; 128],
    pub vgprs: Vec<Row>,
    pub scc: bool,
    /// The float modes, as in the descriptor.
    pub mode: u32,
    pub counters: Counters,
    /// VCCZ does not follow VCC after a scalar load on gfx6 and gfx7, or a write to half of it.
    pub is_vccz_stale: bool,
    pub scratch: Vec<u8>,
    /// From the start of the queue's scratch memory.
    pub scratch_offset: u32,
    /// One more than the highest SGPR written, and whether VCC and FLAT_SCRATCH have been.
    used: (u16, bool, bool),
    next: usize,
}

impl Wave {
    pub fn new(core: &Core, entry: usize, index: u32, ids: &[[u32; 3]], group: [u32; 3]) -> Wave {
        let (descriptor, garbage, dispatch) =
            (core.descriptor, core.conditions.garbage, core.memory.dispatch.unwrap_or_default());
        let mut wave = Wave {
            state: State::Running,
            sgprs: [garbage as u32; 128],
            vgprs: vec![[garbage as u32; 64]; descriptor.vgprs() as usize],
            scc: garbage & 1 != 0,
            mode: descriptor.get(Setting::DenormalsF32) << 4 | 3 << 6,
            counters: Counters::default(),
            is_vccz_stale: false,
            scratch: filled(core.scratch_bytes(), garbage),
            scratch_offset: SCRATCH_OFFSET + index * core.scratch_bytes(),
            used: (0, false, false),
            next: entry,
        };
        wave.set_scalar(Operand::new(EXEC, 2), u64::MAX >> (64 - ids.len()));
        let private = descriptor.get(Setting::PrivateBytes);
        for (setting, registers) in descriptor.inputs() {
            let value = match setting {
                Setting::ScratchResource => {
                    wave.set_scalar(
                        Operand::new(registers.start + 2, 2),
                        u64::from(SCRATCH_FORMAT) << 32 | u64::from(u32::MAX),
                    );
                    core.scratch_address | u64::from(SWIZZLE) << 32
                }
                Setting::DispatchPointer => dispatch.packet,
                Setting::KernargPointer => dispatch.kernarg,
                Setting::FlatScratchInit if core.chip.generation == Generation::Gfx9 => core.scratch_address,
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
            ids.iter().enumerate().for_each(|(lane, id)| wave.vgprs[axis][lane] = id[axis]);
        }
        wave
    }

    pub fn exec(&self) -> u64 {
        self.pair(EXEC)
    }

    pub fn pair(&self, code: u16) -> u64 {
        u64::from(self.sgprs[usize::from(code)]) | u64::from(self.sgprs[usize::from(code) + 1]) << 32
    }

    pub fn row(&self, code: u16) -> &Row {
        &self.vgprs[usize::from(code - FIRST_VGPR)]
    }

    pub fn row_mut(&mut self, code: u16) -> &mut Row {
        &mut self.vgprs[usize::from(code - FIRST_VGPR)]
    }

    /// An operand that is the same in all lanes. A constant is read as a number of `bits` bits.
    #[inline]
    pub fn scalar(&self, instruction: &Instruction, Operand { code, dwords }: Operand, bits: u8) -> u64 {
        match code {
            ..ZERO if dwords == 1 => self.sgprs[usize::from(code)].into(),
            ..ZERO => self.pair(code),
            SCC => self.scc.into(),
            VCCZ => (self.pair(VCC) == 0).into(),
            EXECZ => (self.exec() == 0).into(),
            IMMEDIATE => instruction[Field::Offset].into(),
            LITERAL => instruction[Field::Literal].into(),
            SHARED_BASE | PRIVATE_BASE if dwords == 1 => 0,
            SHARED_BASE => u64::from(SHARED_APERTURE) << 32,
            PRIVATE_BASE => u64::from(PRIVATE_APERTURE) << 32,
            _ => inline_value(code, bits).unwrap_or(0),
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

    /// Runs for one turn, or to a barrier or the end.
    pub fn run(&mut self, core: &mut Core, code: &[Decoded]) -> Result<(), String> {
        for _ in 0..TURN {
            if self.state != State::Running {
                break;
            }
            let at = self.next;
            let decoded = code.get(at).ok_or("[end-of-program] the wave runs past the end of the code")?;
            (self.next, core.steps) = (at + 1, core.steps + 1);
            if let Some((rule, reason)) = self.step(core, decoded, at).err().or(core.deferred.take()) {
                core.report(core.program.violation(at, core.chip, rule, reason))?;
            }
        }
        Ok(())
    }

    fn step(&mut self, core: &mut Core, decoded: &Decoded, at: usize) -> Result<(), Fault> {
        let instruction = &decoded.instruction;
        if core.steps > core.conditions.max_steps {
            return Err(("endless-loop", format!("the work-group has run {} instructions", core.conditions.max_steps)));
        }
        self.count(core, decoded);
        require(
            decoded.is_within_allocation && self.has_room(core, &decoded.writes),
            "register-count",
            "the descriptor allots too few registers",
        )?;
        self.counters.check(core, &decoded.reads, &decoded.writes, decoded.kind)?;
        match instruction.row().form {
            _ if instruction.is_memory() => self.transfer(core, instruction),
            Form::Sopp => self.control(core, instruction, at),
            _ if instruction.row().is(Trait::Special) || instruction.op == gcn::V_READFIRSTLANE_B32 => {
                self.special(core, decoded, at)
            }
            Form::Valu | Form::Packed => {
                self.vector_alu(core, decoded);
                Ok(())
            }
            _ => {
                self.scalar_alu(core, decoded);
                Ok(())
            }
        }
    }

    fn count(&mut self, core: &mut Core, decoded: &Decoded) {
        let row = decoded.instruction.row();
        // A row's cost is 4 at full rate.
        let rate = if row.form.is_valu() { u64::from(row.cost / 4).max(1) } else { 1 };
        self.counters.now += rate * cycles::GCN_INSTRUCTION;
        core.stats += Stats {
            issued: 1,
            lane_ops: if row.form.is_valu() { self.exec().count_ones().into() } else { 0 },
            fetches: (decoded.kind.is_some_and(|kind| kind != Kind::Lds) && row.is(Trait::Reads)).into(),
            cycles: if decoded.instruction.op == gcn::S_ENDPGM { self.counters.now } else { 0 },
        };
    }

    /// VCC and FLAT_SCRATCH are the highest of the SGPRs that a wave is given, so numbered ones must stay below.
    fn has_room(&mut self, core: &Core, writes: &[Operand]) -> bool {
        for operand in writes.iter().filter(|operand| operand.is_scalar()) {
            match operand.code & !1 {
                VCC => self.used.1 = true,
                code if code == flat_scratch(core.chip) => self.used.2 = true,
                ..VCC => self.used.0 = self.used.0.max(operand.code + operand.dwords),
                _ => {}
            }
        }
        u32::from(self.used.0) + extra_sgprs(core.chip, self.used.1, self.used.2) <= core.descriptor.sgprs()
    }

    fn control(&mut self, core: &Core, instruction: &Instruction, at: usize) -> Result<(), Fault> {
        let mut is_taken = false;
        match instruction.op {
            gcn::S_BRANCH => is_taken = true,
            gcn::S_CBRANCH_SCC0 | gcn::S_CBRANCH_SCC1 => is_taken = self.scc == (instruction.op == gcn::S_CBRANCH_SCC1),
            gcn::S_CBRANCH_EXECZ | gcn::S_CBRANCH_EXECNZ => {
                is_taken = (self.exec() == 0) == (instruction.op == gcn::S_CBRANCH_EXECZ)
            }
            gcn::S_CBRANCH_VCCZ | gcn::S_CBRANCH_VCCNZ => {
                let may_be_corrupted = core.chip.generation < Generation::Gfx8 && self.counters.has(Kind::Scalar);
                require(!self.is_vccz_stale && !may_be_corrupted, "vccz", "VCCZ may be stale: write all of VCC first")?;
                is_taken = (self.pair(VCC) == 0) == (instruction.op == gcn::S_CBRANCH_VCCZ);
            }
            gcn::S_WAITCNT => {
                self.counters.wait(Counts::decode(instruction[Field::Offset]), Counts::most(core.chip.generation))
            }
            gcn::S_BARRIER => {
                require(self.exec() != 0, "empty-exec", "a barrier must be branched around when no lane is active")?;
                self.counters.check_barrier()?;
                self.state = State::AtBarrier;
            }
            gcn::S_ENDPGM => self.state = State::Ended,
            gcn::S_NOP => {}
            _ => require(false, "message", "there is no host to send a message to")?,
        }
        if let Some(target) = core.program.target(at).filter(|_| is_taken) {
            self.next = target;
        }
        Ok(())
    }

    /// The instructions that act on the wave as a whole, or across its lanes.
    fn special(&mut self, core: &Core, Decoded { instruction, sources, .. }: &Decoded, at: usize) -> Result<(), Fault> {
        let scalar = |index: usize| self.scalar(instruction, sources[index], 32 * sources[index].dwords as u8);
        let lane_of =
            |lane: usize| if sources[0].is_vector() { self.row(sources[0].code)[lane].into() } else { scalar(0) };
        let (result, pc) =
            (instruction.result().unwrap_or_default(), core.text_address + core.program.offsets[at + 1] as u64);
        let immediate = instruction[Field::Offset];
        let (register, shift, field) = (immediate & 63, immediate >> 6 & 31, u32::MAX >> (31 - (immediate >> 11 & 31)));
        match instruction.op {
            gcn::S_GETPC_B64 => self.set_scalar(result, pc),
            gcn::S_SETPC_B64 | gcn::S_SWAPPC_B64 => {
                let target = core.program.index_at(scalar(0).wrapping_sub(core.text_address) as usize);
                self.next = target.ok_or(("branch-target", "no instruction starts there".to_owned()))?;
                instruction.result().into_iter().for_each(|link| self.set_scalar(link, pc));
            }
            gcn::S_GETREG_B32 => {
                let has_bases = register == HW_REG_SH_MEM_BASES && core.chip.generation == Generation::Gfx9;
                require(has_bases || register == HW_REG_MODE, "hardware-register", "this register is not simulated")?;
                let value = if has_bases { SHARED_APERTURE | PRIVATE_APERTURE >> 16 } else { self.mode };
                self.set_scalar(result, (value >> shift & field).into());
            }
            gcn::S_SETREG_B32 | gcn::S_SETREG_IMM32_B32 => {
                let value = scalar(usize::from(instruction.op == gcn::S_SETREG_IMM32_B32)) as u32;
                self.mode = self.mode & !(field << shift) | (value & field) << shift;
                require(
                    register == HW_REG_MODE && self.mode & 0xcf == 0xc0,
                    "float-mode",
                    "only the f32 denormal mode may change",
                )?;
            }
            gcn::V_READFIRSTLANE_B32 => self.set_scalar(result, lane_of(self.exec().trailing_zeros() as usize % 64)),
            gcn::V_READLANE_B32 => self.set_scalar(result, lane_of(scalar(1) as usize % 64)),
            gcn::V_WRITELANE_B32 => {
                let (value, lane) = (scalar(0) as u32, scalar(1) as usize % 64);
                self.row_mut(result.code)[lane] = value;
            }
            gcn::V_MBCNT_LO_U32_B32 | gcn::V_MBCNT_HI_U32_B32 => {
                let half = if instruction.op == gcn::V_MBCNT_HI_U32_B32 { 32 } else { 0 };
                let [masks, counts] = [0, 1].map(|index| self.lanes(instruction, sources[index], 32));
                self.write_lanes(
                    result,
                    &std::array::from_fn(|lane| {
                        counts[lane] + u64::from((masks[lane] << half & !(u64::MAX << lane)).count_ones())
                    }),
                );
            }
            gcn::V_MOVRELS_B32 | gcn::V_MOVRELD_B32 => {
                let (mut from, mut to) = (sources[0], result);
                let moved = if instruction.op == gcn::V_MOVRELS_B32 { &mut from } else { &mut to };
                moved.code = moved.code.saturating_add(self.sgprs[usize::from(M0)].min(256) as u16);
                let is_allotted = moved.is_vector() && usize::from(moved.code - FIRST_VGPR) < self.vgprs.len();
                require(is_allotted, "register-count", "M0 points past the VGPRs")?;
                self.write_lanes(to, &self.lanes(instruction, from, 32));
            }
            // The caches that the others empty are not simulated.
            _ => {}
        }
        Ok(())
    }
}
