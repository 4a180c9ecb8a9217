//! A kernel's launch: its sizes, its arguments, and the conditions that it runs under.

use crate::abi::Shape;
use crate::meaning::{GARBAGE, Perturbation};

#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    /// Global memory, which the run updates.
    Buffer(Vec<u8>),
    Null,
    /// This many bytes of local memory.
    Local(u32),
    Value(Vec<u8>),
}

#[derive(Clone, Debug)]
pub struct Launch {
    pub dimensions: u32,
    pub global_size: [u32; 3],
    pub local_size: [u32; 3],
    pub global_offset: [u32; 3],
    pub arguments: Vec<Argument>,
    /// The parameters' shapes, where the IR gave them. Otherwise each argument is aligned to its size.
    pub shapes: Option<Vec<Shape>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Conditions {
    pub perturbation: Perturbation,
    /// What unspecified values and uninitialized memory hold.
    pub garbage: u128,
    /// Runs work-items, waves and groups last to first, which shows up a race.
    pub is_reversed: bool,
    /// Picks how groups overlap, how waves take turns and when writes arrive. With 0 no cache is ever stale.
    pub seed: u64,
    /// Makes a data race a fault.
    pub detects_races: bool,
    /// The most ops, or ALU groups and control-flow instructions, that one work-group may run.
    pub max_steps: u64,
    /// Lets the known faults of llc pass, with a warning.
    pub is_lenient: bool,
    /// Lets an access to the slack after a buffer pass, with a warning.
    pub allows_overrun: bool,
    /// Without them each access goes lane by lane, and each operand the general way. Nothing else may differ.
    pub takes_shortcuts: bool,
}

impl Conditions {
    pub const STRICT: Conditions = Conditions {
        perturbation: Perturbation::None,
        garbage: GARBAGE,
        is_reversed: false,
        seed: 0,
        detects_races: false,
        max_steps: 20_000_000,
        is_lenient: false,
        allows_overrun: false,
        takes_shortcuts: true,
    };
}

pub const MAX_GROUP_SIZE: u64 = crate::abi::MAX_GROUP_SIZE as u64;
const MAX_WORK_ITEMS: u128 = 1 << 28;

/// Every point of a box, with x changing fastest.
pub(super) fn points([x, y, z]: [u32; 3]) -> impl DoubleEndedIterator<Item = [u32; 3]> {
    // Once optimized, nested `flat_map`s branch on an absent value, which valgrind reports in a host's program.
    let [x, y, z] = [x, y, z].map(u64::from);
    (0..(x * y).saturating_mul(z)).map(move |at| [at % x, at / x % y, at / x / y].map(|part| part as u32))
}

impl Launch {
    pub(super) fn validate(&self) -> Result<(), String> {
        let volume = |size: [u32; 3]| size.into_iter().map(u128::from).product::<u128>();
        if !(1..=MAX_GROUP_SIZE.into()).contains(&volume(self.local_size)) {
            return Err(format!("a work-group has at least one and at most {MAX_GROUP_SIZE} work-items"));
        }
        if volume(self.global_size) > MAX_WORK_ITEMS {
            return Err(format!("a launch has at most {MAX_WORK_ITEMS} work-items"));
        }
        Ok(())
    }

    /// With the partial one at the end of each axis, which only HSA allows.
    pub(super) fn group_counts(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.global_size[axis].div_ceil(self.local_size[axis]))
    }

    pub(super) fn size_of_group(&self, group: [u32; 3]) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.local_size[axis].min(self.global_size[axis] - group[axis] * self.local_size[axis]))
    }
}
