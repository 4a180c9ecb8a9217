//! Runs kernels without a GPU: IR on the reference interpreter, and machine code on a strict simulator.

mod driver;
mod gcn;
mod interpret;
mod launch;
mod memory;
mod r600;
mod races;
mod rows;
mod runtime;
mod schedule;
mod sparse;
mod spread;
mod stats;
pub mod texture;

pub use gcn::{Code, LoadedKernel, Packet, dispatch};
pub use interpret::{NO_ASSEMBLY, interpret, is_wave_op};
pub use launch::{Argument, Conditions, Launch, MAX_GROUP_SIZE};
pub use memory::{GRANULE, GlobalMemory};
pub use r600::{Bindings, Dispatch, Exported, Pixel, Shader, Vector};
pub use runtime::{PRIVATE_APERTURE, SHARED_APERTURE};
pub use stats::Stats;

use crate::object::Binary;

/// What a run that has not faulted has to say.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// The first violation of each tolerated rule.
    pub warnings: Vec<String>,
    /// Only the simulator counts.
    pub stats: Option<Stats>,
}

/// Runs one kernel of an object.
pub fn simulate(binary: &Binary, kernel: &str, launch: &mut Launch, conditions: Conditions) -> Result<Report, String> {
    match binary {
        Binary::TeraScale(object) => r600::simulate(object, kernel, launch, conditions),
        Binary::Gcn(object) => gcn::simulate(object, kernel, launch, conditions),
    }
}

/// A rule and the reason, for whoever knows the instruction to give it a place.
type Fault = (&'static str, String);

#[inline]
fn require(holds: bool, rule: &'static str, reason: &str) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(fault(rule, reason)) }
}

#[cold]
fn fault(rule: &'static str, reason: &str) -> Fault {
    (rule, reason.to_owned())
}
