//! Launches a kernel, with the simulator in the driver's place too.

use super::in_flight::InFlight;
use super::wave::{Core, Wave};
use crate::isa::r600::*;
use crate::object::r600::Object;
use crate::sim::launch::points;
use crate::sim::memory::{Memory, Objects, filled};
use crate::sim::schedule::{Device, Order, Progress, run_groups};
use crate::sim::{Conditions, Launch, Report};

/// How many control-flow instructions a wave runs before the next has its turn. It is prime, so that turns end all
/// over a loop.
const TURN: u32 = 251;

/// Runs one kernel of an object.
pub fn simulate(object: &Object, kernel: &str, launch: &mut Launch, conditions: Conditions) -> Result<Report, String> {
    let kernel =
        object.kernels.iter().find(|other| other.name == kernel).ok_or(format!("there is no kernel '{kernel}'"))?;
    let (chip, resources) = (object.chip, kernel.resources);
    let program =
        Program::decode(&object.text[kernel.code.clone()], chip).map_err(|reason| format!("[encoding] {reason}"))?;
    let mut memory = Memory::for_r600(launch, 4 * resources.lds_dwords, conditions.garbage)?;
    if memory.local_end > 4 * chip.lds_dwords {
        return Err(format!("[lds-size] the launch needs {} bytes of local memory", memory.local_end));
    }
    memory.tables = Objects::single(object.text.clone());
    if resources.linkage.is_some() {
        return Err(format!("'{}' is a shader, and not a kernel", kernel.name));
    }
    let mut core = Core::new(chip, resources, conditions, memory);
    check(&program, resources, chip)
        .into_iter()
        .try_for_each(|violation| core.report(violation))
        .map_err(|fault| fault.to_string())?;

    let ids = points(launch.local_size).collect();
    run_groups(&mut Gpu { core: &mut core, program: &program, ids }, launch.group_counts(), conditions)?;
    let overrun = core.memory.finish(launch, conditions.allows_overrun)?;
    let warnings = core.warnings.values().map(Violation::to_string).chain(overrun).collect();
    Ok(Report { warnings, stats: Some(core.stats) })
}

struct Gpu<'g, 'c> {
    core: &'g mut Core<'c>,
    program: &'g Program,
    ids: Vec<[u32; 3]>,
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

    fn start(&mut self, id: [u32; 3], _: usize) -> Group {
        let chunks = self.ids.chunks(self.core.chip.wave_size.into()).zip(0..);
        let mut waves = Vec::from_iter(chunks.map(|(ids, index)| Wave::for_kernel(self.core, index, ids, id)));
        if self.core.conditions.is_reversed {
            waves.reverse();
        }
        let local = Objects::single(filled(self.core.memory.local_end, self.core.conditions.garbage));
        Group { id, waves, local, in_flight: InFlight::default(), steps: 0 }
    }

    fn advance(&mut self, group: &mut Group, order: &mut Order) -> Result<Progress, String> {
        group.swap_with(self.core);
        for wave in &mut group.waves {
            wave.run(self.core, self.program, order.turn(TURN).into()).map_err(|fault| fault.to_string())?;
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
