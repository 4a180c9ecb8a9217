//! Launches a kernel: from the state that a driver has set, or with the simulator in the driver's place too.

use super::alu::Workspace;
use super::code::Code;
use super::in_flight::InFlight;
use super::wave::{Core, Wave};
use crate::abi::clover;
use crate::isa::r600::*;
use crate::object::LineTable;
use crate::object::r600::Object;
use crate::sim::launch::points;
use crate::sim::memory::{Memory, Objects, filled};
use crate::sim::schedule::{Device, Order, Progress, UNITS, run_groups};
use crate::sim::{Conditions, Launch, Report};
use crate::spec::Chip;
use crate::tables::feature;

/// How many control-flow instructions a wave runs before the next has its turn. It is prime, so that turns end all
/// over a loop.
const TURN: u32 = 251;
const WAVE_SLOTS: usize = 2 * 256;

/// Runs one kernel of an object.
pub fn simulate(object: &Object, kernel: &str, launch: &mut Launch, conditions: Conditions) -> Result<Report, String> {
    let kernel =
        object.kernels.iter().find(|other| other.name == kernel).ok_or(format!("there is no kernel '{kernel}'"))?;
    let (chip, resources) = (object.chip, kernel.resources);
    let program =
        Program::decode(&object.text[kernel.code.clone()], chip).map_err(|reason| format!("[encoding] {reason}"))?;
    if resources.linkage.is_some() {
        return Err(format!("'{}' is a shader, and not a kernel", kernel.name));
    }
    let (is_clover, static_local) = (object.is_for_clover, 4 * resources.lds_dwords);
    let mut memory = Memory::for_r600(launch, if is_clover { 0 } else { static_local }, conditions.garbage)?;
    memory.tables = Objects::single(object.text.clone());
    let mut core = Core { lines: (&object.lines, kernel.code.start), ..Core::new(chip, resources, conditions, memory) };
    if is_clover {
        core.memory.local_end += static_local;
        core.memory.add_clover_scratch(resources.scratch_dwords, conditions.garbage)?;
        (core.resources.scratch_dwords, core.resources.double_denormals, core.has_return_buffer) = (0, false, false);
    }
    let limit = clover::register_limit(chip).filter(|_| is_clover);
    run(&mut core, program, limit, launch.local_size, launch.group_counts())?;
    let overrun = core.memory.finish(launch, conditions.allows_overrun)?;
    let warnings = core.warnings.values().map(Violation::to_string).chain(overrun).collect();
    Ok(Report { warnings, stats: Some(core.stats) })
}

/// What a driver has told the chip, with the memory that it has bound. There is no scratch ring and no return buffer.
pub struct Dispatch<'d> {
    pub chip: &'static Chip,
    /// From the kernel's first byte on.
    pub code: &'d [u8],
    pub resources: Resources,
    /// The stage's share of the registers, if that is limited.
    pub register_limit: Option<u32>,
    pub group_size: [u32; 3],
    pub group_counts: [u32; 3],
    pub arguments: Vec<u8>,
    pub tables: Vec<u8>,
    pub global: &'d mut [u8],
    /// With where the kernel starts in the text that they are about.
    pub lines: (&'d LineTable, usize),
}

impl Dispatch<'_> {
    /// Returns the warnings.
    pub fn run(self, conditions: Conditions) -> Result<Vec<String>, String> {
        let program = Program::decode_first(self.code, self.chip).map_err(|reason| format!("[encoding] {reason}"))?;
        let mut memory = Memory::with_pool(self.global.to_vec(), 4 * self.resources.lds_dwords);
        (memory.arguments, memory.tables) = (Objects::single(self.arguments), Objects::single(self.tables));
        let plain = Core::new(self.chip, self.resources, conditions, memory);
        let mut core = Core { has_return_buffer: false, lines: self.lines, ..plain };
        run(&mut core, program, self.register_limit, self.group_size, self.group_counts)?;
        self.global.copy_from_slice(core.memory.global.bytes(0u32, self.global.len() as u32).unwrap_or_default());
        Ok(core.warnings.values().map(Violation::to_string).collect())
    }
}

fn run(
    core: &mut Core,
    program: Program,
    register_limit: Option<u32>,
    size: [u32; 3],
    counts: [u32; 3],
) -> Result<(), String> {
    let (chip, resources, conditions) = (core.chip, core.resources, core.conditions);
    if core.memory.local_end > 4 * chip.lds_dwords {
        return Err(format!("[lds-size] the launch needs {} bytes of local memory", core.memory.local_end));
    }
    // Before Evergreen there is no barrier, so the waves of a group need not run together.
    let ids = Vec::from_iter(points(size));
    let (waves, shared) = (ids.len().div_ceil(chip.wave_size.into()), register_limit.unwrap_or(shared_registers(chip)));
    if waves as u32 * resources.registers > shared && !chip.has(feature::DX10_ONLY) {
        return Err(format!(
            "[group-registers] a work-group of {} has {waves} waves of {} registers, and a SIMD has {shared}",
            ids.len(),
            resources.registers
        ));
    }
    check(&program, resources, chip)
        .into_iter()
        .try_for_each(|violation| core.report(violation))
        .map_err(|fault| fault.to_string())?;
    run_groups(
        &mut Gpu { core, workspace: Workspace::default(), code: Code::new(program), ids, waves },
        counts,
        conditions,
    )
}

struct Gpu<'g, 'c> {
    core: &'g mut Core<'c>,
    workspace: Workspace,
    code: Code,
    ids: Vec<[u32; 3]>,
    /// In each group.
    waves: usize,
}

struct Group {
    id: [u32; 3],
    waves: Vec<Wave>,
    local: Objects,
    in_flight: InFlight,
    steps: u64,
}

impl Group {
    fn swap_with(&mut self, core: &mut Core) {
        std::mem::swap(&mut self.local, &mut core.memory.local);
        std::mem::swap(&mut self.in_flight, &mut core.in_flight);
        std::mem::swap(&mut self.steps, &mut core.steps);
    }
}

impl Device for Gpu<'_, '_> {
    type Group = Group;

    fn capacity(&self) -> usize {
        (WAVE_SLOTS / self.waves.max(1)).min(UNITS)
    }

    fn start(&mut self, id: [u32; 3], unit: usize) -> Group {
        let chunks = self.ids.chunks(self.core.chip.wave_size.into()).zip(0..);
        let mut waves = Vec::from_iter(chunks.map(|(ids, index)| Wave::for_kernel(self.core, index, ids, id)));
        waves.iter_mut().for_each(|wave| wave.slot += (unit * self.waves) as u32);
        if self.core.conditions.is_reversed {
            waves.reverse();
        }
        let local = Objects::single(filled(self.core.memory.local_end, self.core.conditions.garbage));
        Group { id, waves, local, in_flight: InFlight::default(), steps: 0 }
    }

    fn advance(&mut self, group: &mut Group, order: &mut Order) -> Result<Progress, String> {
        group.swap_with(self.core);
        for wave in &mut group.waves {
            wave.run(self.core, &mut self.workspace, &self.code, order.turn(TURN).into())
                .map_err(|fault| fault.to_string())?;
        }
        group.swap_with(self.core);
        group.waves.retain(|wave| !wave.has_ended);
        // No instruction shows that it polls, so any long run may be a wait.
        if group.waves.iter().any(|wave| !wave.waits_at_barrier) {
            return Ok(Progress::Polling);
        }
        group.waves.iter_mut().for_each(|wave| wave.waits_at_barrier = false);
        group.in_flight.pass_barrier();
        self.core.races.pass_barrier(group.id);
        Ok(if group.waves.is_empty() { Progress::Ended } else { Progress::Working })
    }
}
