//! The GCN simulator. It launches waves from a kernel's descriptor and metadata, and runs them in turns.

mod alu;
mod counters;
mod transfer;
mod wave;

use super::launch::points;
use super::memory::{Memory, Objects, filled};
use super::{Conditions, Launch, Report, Stats};
use crate::isa::Violation;
use crate::isa::gcn::*;
use crate::object::hsa::{CodeObject, Descriptor, Kernel, Setting, extra_sgprs};
use crate::spec::Chip;
use crate::tables::feature;
use hashbrown::HashSet;
use std::collections::BTreeMap;
use wave::{Decoded, State, Wave};

/// The rules that llc is known to break. A lenient run lets these pass, with a warning.
const TOLERATED: [&str; 6] = [
    "xnack-after-stores",
    "xnack-long-run",
    "early-sgpr-to-memory",
    "flat-in-order",
    "unaligned-access",
    "stale-scalar-load",
];
/// How many instructions a wave runs before the next has its turn. It is prime, so that turns end all over a loop.
const TURN: u32 = 61;
const MAX_PRIVATE_BYTES: u32 = 1 << 18;
/// The simulator's scratch memory starts this far into what a queue owns, so that leaving out an offset shows.
const SCRATCH_OFFSET: u32 = 1024;

/// A rule and the reason, for whoever knows the instruction to give it a place.
type Fault = (&'static str, String);

fn require(holds: bool, rule: &'static str, reason: &str) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err((rule, reason.to_owned())) }
}

/// What the waves of a work-group share.
struct Core<'c> {
    chip: &'c Chip,
    descriptor: Descriptor,
    conditions: Conditions,
    memory: Memory,
    program: &'c Program,
    text_address: u64,
    scratch_address: u64,
    /// The dwords that vector stores have written, which the scalar cache may not see.
    written: HashSet<u64>,
    /// A tolerated fault of the instruction at hand.
    deferred: Option<Fault>,
    warnings: BTreeMap<&'static str, Violation>,
    steps: u64,
    stats: Stats,
}

impl Core<'_> {
    /// Like [`require`], for a rule that llc may break.
    fn insist(&mut self, holds: bool, rule: &'static str, reason: &str) -> Result<(), Fault> {
        match require(holds || self.warnings.contains_key(rule), rule, reason) {
            Err(fault) if self.conditions.is_lenient => self.deferred = Some(fault),
            outcome => return outcome,
        }
        Ok(())
    }

    fn report(&mut self, violation: Violation) -> Result<(), String> {
        if !self.conditions.is_lenient || !TOLERATED.contains(&violation.rule) {
            return Err(violation.to_string());
        }
        self.warnings.entry(violation.rule).or_insert(violation);
        Ok(())
    }

    /// For each wave, in the units that the hardware allots.
    fn scratch_bytes(&self) -> u32 {
        (64 * self.descriptor.get(Setting::PrivateBytes)).next_multiple_of(1024)
    }
}

/// Runs one kernel of an object.
pub fn simulate(
    object: &CodeObject,
    name: &str,
    launch: &mut Launch,
    conditions: Conditions,
) -> Result<Report, String> {
    let kernel = object
        .kernels
        .iter()
        .find(|kernel| kernel.metadata.name == name)
        .ok_or(format!("there is no kernel '{name}'"))?;
    let (chip, descriptor, garbage) = (object.chip, kernel.descriptor, conditions.garbage);
    let mut memory = Memory::for_hsa(
        launch,
        &kernel.metadata.args,
        kernel.metadata.kernarg_segment_size,
        descriptor.get(Setting::LocalBytes),
        garbage,
    )?;
    check_launch(kernel, launch, memory.local_end, chip).map_err(|(rule, reason)| format!("[{rule}] {reason}"))?;
    let distance = object.data_distance.unwrap_or(-(1 << 20));
    let text_address = memory.global.add_far(object.data.clone()).wrapping_sub(distance as u64);
    let scratch_address = memory.global.add_far(Vec::new());
    let program =
        &Program::decode(&object.relocated_text(distance), chip).map_err(|reason| format!("[encoding] {reason}"))?;
    let (written, warnings) = Default::default();
    let mut core = Core {
        chip,
        descriptor,
        conditions,
        memory,
        program,
        text_address,
        scratch_address,
        written,
        deferred: None,
        warnings,
        steps: 0,
        stats: Stats::default(),
    };
    check(program, chip).into_iter().try_for_each(|violation| core.report(violation))?;
    let entry = program.index_at(kernel.code.start).ok_or("[encoding] the kernel starts inside an instruction")?;
    let (code, ids) = (
        Vec::from_iter(program.instructions.iter().map(|instruction| Decoded::new(instruction, &core))),
        Vec::from_iter(points(launch.local_size)),
    );
    for group in launch.groups(conditions.is_reversed) {
        (core.memory.local, core.steps) = (Objects::single(filled(core.memory.local_end, garbage)), 0);
        let mut waves =
            Vec::from_iter(ids.chunks(64).zip(0..).map(|(ids, index)| Wave::new(&core, entry, index, ids, group)));
        if conditions.is_reversed {
            waves.reverse();
        }
        while !waves.is_empty() {
            for wave in &mut waves {
                wave.run(&mut core, &code)?;
            }
            waves.retain(|wave| wave.state != State::Ended);
            if waves.iter().all(|wave| wave.state == State::AtBarrier) {
                waves.iter_mut().for_each(|wave| wave.state = State::Running);
            }
        }
    }
    let overrun = core.memory.finish(launch, conditions.allows_overrun)?;
    let warnings = core.warnings.values().map(Violation::to_string).chain(overrun).collect();
    Ok(Report { warnings, stats: Some(core.stats) })
}

fn check_launch(
    Kernel { descriptor, metadata, code }: &Kernel,
    launch: &Launch,
    local_bytes: u32,
    chip: &Chip,
) -> Result<(), Fault> {
    let (items, private) = (launch.local_size.iter().product::<u32>(), descriptor.get(Setting::PrivateBytes));
    let user = descriptor
        .inputs()
        .filter(|(setting, _)| (*setting as u8) < Setting::GroupIdX as u8)
        .map(|(_, registers)| registers.end);
    let agrees = metadata.group_segment_fixed_size == descriptor.get(Setting::LocalBytes)
        && metadata.private_segment_fixed_size == private;
    let most_sgprs = (u32::from(chip.sgprs) + extra_sgprs(chip, true, true)).next_multiple_of(8);
    require(
        local_bytes <= 4 * chip.lds_dwords,
        "lds-size",
        &format!("the launch needs {local_bytes} bytes of local memory"),
    )?;
    require(
        items <= metadata.max_flat_workgroup_size,
        "group-size",
        "the work-group is larger than the kernel allows",
    )?;
    require(
        metadata.reqd_workgroup_size.is_none_or(|size| size == launch.local_size),
        "group-size",
        "the kernel requires another size",
    )?;
    require(
        items.div_ceil(256) * descriptor.vgprs() <= 256,
        "group-size",
        "the work-group's registers do not fit in a compute unit",
    )?;
    require(
        agrees && private <= MAX_PRIVATE_BYTES,
        "descriptor",
        "its segment sizes are not those of the metadata, or are too large",
    )?;
    require(code.start % 256 == 0, "descriptor", "a kernel starts on a multiple of 256")?;
    require(
        u32::from(user.max().unwrap_or(0)) <= descriptor.get(Setting::UserSgprs).min(16),
        "descriptor",
        "it enables more user SGPRs than it counts",
    )?;
    require(descriptor.sgprs() <= most_sgprs, "descriptor", "it asks for more SGPRs than there are")?;
    require(
        !chip.has(feature::SGPR_INIT_BUG) || descriptor.sgprs() == 96,
        "descriptor",
        "this chip needs exactly 96 SGPRs",
    )?;
    let modes = [Setting::RoundF32, Setting::RoundF64, Setting::DenormalsF64, Setting::Dx10Clamp, Setting::IeeeMode];
    require(
        modes.map(|setting| descriptor.get(setting)) == [0, 0, 3, 1, 1],
        "float-mode",
        "only OpenCL's float modes are simulated",
    )
}
