//! The GCN simulator. It launches waves from a dispatch packet and a kernel's descriptor, and runs them in turns.

mod address;
mod alu;
mod caches;
mod code;
mod counters;
mod float_mode;
mod grid_barrier;
mod groups;
mod lanes;
mod mode;
mod object;
mod scalar_transfer;
mod special;
mod transfer;
mod vector;
mod wave;
mod whole_transfer;
mod written;

pub use code::Code;
pub use object::simulate;

use super::memory::GlobalMemory;
use super::races::Races;
use super::schedule::run_groups;
use super::{Conditions, Fault, Report, Stats, require};
use crate::isa::Violation;
use crate::object::LineTable;
use crate::object::hsa::{CODE_ALIGN, Descriptor, KernelMetadata, Setting, extra_sgprs};
use crate::spec::Chip;
use crate::tables::feature;
use caches::Caches;
use grid_barrier::{GridBarrier, RESOURCES};
use groups::Gpu;
use std::collections::BTreeMap;
use vector::Spare;
use written::Written;

/// The rules that llc is known to break. A lenient run lets these pass, with a warning.
const TOLERATED: [&str; 8] = [
    "xnack-load-then-store",
    "xnack-own-address",
    "xnack-after-stores",
    "xnack-long-run",
    "early-sgpr-to-memory",
    "flat-in-order",
    "unaligned-access",
    "stale-scalar-load",
];
const MAX_PRIVATE_BYTES: u32 = 1 << 18;
/// The simulator's scratch memory starts this far into what a queue owns, so that leaving out an offset shows.
const SCRATCH_OFFSET: u32 = 1024;

/// No memory is there: each wave has its own. It is just below a multiple of 4 GiB, so that a lost carry shows.
const SCRATCH_ADDRESS: u64 = (0x7fff << 32) - 256;

/// A kernel in memory.
pub struct LoadedKernel<'k> {
    pub chip: &'static Chip,
    pub descriptor: Descriptor,
    pub entry: u64,
    /// What the addresses of instructions count from, in messages.
    pub base: u64,
    /// ROCr's own kernels have none.
    pub metadata: Option<&'k KernelMetadata>,
    /// With the address of the text that they are about.
    pub lines: (&'k LineTable, u64),
}

impl LoadedKernel<'_> {
    /// Names the source of the instruction at this offset from the base, if that is known.
    fn source_note(&self, offset: usize) -> String {
        let (lines, text) = self.lines;
        (self.base + offset as u64).checked_sub(text).map_or(String::new(), |offset| lines.note(offset as usize))
    }
}

/// What an AQL dispatch packet says, and where it is.
#[derive(Clone, Copy)]
pub struct Packet {
    pub address: u64,
    pub queue: u64,
    pub index: u64,
    /// In work-items. The last group along an axis may be partial.
    pub grid_size: [u32; 3],
    pub group_size: [u32; 3],
    pub local_bytes: u32,
    /// Where this is more than the descriptor says, the rest is a stack.
    pub private_bytes: u32,
    pub kernarg: u64,
}

/// What the waves of a dispatch share. `unit`, `local` and `steps` are those of the group whose turn it is.
struct Core<'c> {
    chip: &'c Chip,
    descriptor: Descriptor,
    kernel: &'c LoadedKernel<'c>,
    packet: Packet,
    private_bytes: u32,
    conditions: Conditions,
    global: &'c mut dyn GlobalMemory,
    caches: Caches,
    /// An access's site is its instruction's offset.
    races: Races<usize>,
    /// How many have started.
    waves: u64,
    has_polled: bool,
    grid_barriers: [GridBarrier; RESOURCES],
    unit: usize,
    local: Vec<u8>,
    /// What vector stores have written, which the scalar cache may not see.
    written: Written,
    /// The lane whose access is at hand, if there is one.
    lane: Option<usize>,
    /// A tolerated fault of the instruction at hand.
    deferred: Option<Fault>,
    warnings: BTreeMap<&'static str, Violation>,
    steps: u64,
    stats: Stats,
    spare: Spare,
}

fn not_modelled() -> Result<(), Fault> {
    require(false, "not-modelled", "the simulator does not run this instruction")
}

impl Core<'_> {
    /// Like [`require`], for a rule that llc may break.
    #[inline]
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

    /// How many waves of this dispatch one SIMD holds, by their registers and their local memory.
    fn resident_waves(&self) -> u64 {
        let in_group = self.packet.group_size.iter().product::<u32>().div_ceil(64);
        let groups = 4 * self.chip.lds_dwords / self.packet.local_bytes.max(1);
        self.descriptor.occupancy(self.chip).min((groups * in_group).div_ceil(4)).max(1).into()
    }

    /// For each wave, in the units that the hardware allots.
    fn scratch_bytes(&self) -> u32 {
        (64 * self.private_bytes).next_multiple_of(1024)
    }

    /// Decodes what is new there, and holds it to the rules that need no run.
    fn find(&mut self, code: &mut Code, address: u64) -> Result<usize, String> {
        let known = code.violations.len();
        let index =
            code.find(address, self.kernel, self.global).map_err(|reason| format!("[branch-target] {reason}"))?;
        code.violations[known..].iter().try_for_each(|violation| self.report(violation.clone()))?;
        Ok(index)
    }
}

/// Runs every work-group of a packet.
pub fn dispatch(
    kernel: &LoadedKernel,
    packet: &Packet,
    global: &mut dyn GlobalMemory,
    code: &mut Code,
    conditions: Conditions,
) -> Result<Report, String> {
    let private_bytes = packet.private_bytes.max(kernel.descriptor.get(Setting::PrivateBytes));
    check_launch(kernel, packet, private_bytes).map_err(|(rule, reason)| format!("[{rule}] {reason}"))?;
    code.revalidate(kernel, global);
    let (caches, waves, has_polled, unit) = Default::default();
    let (local, written, lane, deferred, warnings, steps, stats) = Default::default();
    let (chip, descriptor, packet) = (kernel.chip, kernel.descriptor, *packet);
    let mut core = Core {
        chip,
        descriptor,
        kernel,
        packet,
        private_bytes,
        conditions,
        global,
        caches,
        races: Races::new(),
        waves,
        has_polled,
        grid_barriers: [GridBarrier::default(); RESOURCES],
        unit,
        local,
        written,
        lane,
        deferred,
        warnings,
        steps,
        stats,
        spare: Spare::default(),
    };
    code.violations.iter().try_for_each(|violation| core.report(violation.clone()))?;
    let entry = core.find(code, kernel.entry)?;
    let counts = [0, 1, 2].map(|axis| packet.grid_size[axis].div_ceil(packet.group_size[axis]));
    run_groups(&mut Gpu::new(&mut core, code, entry), counts, conditions)?;
    core.caches.drain(core.global);
    Ok(Report { warnings: core.warnings.values().map(Violation::to_string).collect(), stats: Some(core.stats) })
}

fn check_launch(kernel: &LoadedKernel, packet: &Packet, private_bytes: u32) -> Result<(), Fault> {
    let (LoadedKernel { chip, descriptor, .. }, local_bytes) = (kernel, packet.local_bytes);
    let items = packet.group_size.into_iter().fold(1, u32::saturating_mul);
    let user = descriptor.inputs().filter(|(setting, _)| (*setting as u8) < Setting::GroupIdX as u8);
    let user = user.map(|(_, registers)| u32::from(registers.end)).max().unwrap_or(0);
    let most_sgprs = (u32::from(chip.sgprs) + extra_sgprs(chip, true, true)).next_multiple_of(8);
    let [fixed_local, fixed_private] = [Setting::LocalBytes, Setting::PrivateBytes].map(|size| descriptor.get(size));
    let says = |holds: &dyn Fn(&KernelMetadata) -> bool| kernel.metadata.is_none_or(holds);
    let agrees =
        says(&|own| (own.group_segment_fixed_size, own.private_segment_fixed_size) == (fixed_local, fixed_private));
    if !(fixed_local..=4 * chip.lds_dwords).contains(&local_bytes) {
        return Err(("lds-size", format!("the launch needs {} bytes of local memory", local_bytes.max(fixed_local))));
    }
    let rules = [
        ((1..=1024).contains(&items), "group-size", "a work-group has 1 to 1,024 work-items"),
        (
            says(&|own| items <= own.max_flat_workgroup_size),
            "group-size",
            "the work-group is larger than the kernel allows",
        ),
        (
            says(&|own| own.reqd_workgroup_size.is_none_or(|size| size == packet.group_size)),
            "group-size",
            "the kernel requires another size",
        ),
        (
            items.div_ceil(256) * descriptor.vgprs() <= 256,
            "group-size",
            "the work-group's registers do not fit in a compute unit",
        ),
        (
            agrees && private_bytes <= MAX_PRIVATE_BYTES,
            "descriptor",
            "its segment sizes are not those of the metadata, or are too large",
        ),
        (kernel.entry.is_multiple_of(CODE_ALIGN as u64), "descriptor", "a kernel starts on a multiple of 256"),
        (user <= descriptor.get(Setting::UserSgprs).min(16), "descriptor", "it enables more user SGPRs than it counts"),
        (descriptor.sgprs() <= most_sgprs, "descriptor", "it asks for more SGPRs than there are"),
        (
            !chip.has(feature::SGPR_INIT_BUG) || descriptor.sgprs() == 96,
            "descriptor",
            "this chip needs exactly 96 SGPRs",
        ),
    ];
    rules.into_iter().try_for_each(|(holds, rule, reason)| require(holds, rule, reason))
}
