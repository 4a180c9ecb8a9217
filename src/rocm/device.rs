//! The simulated GPU of this process.

use super::address_space::AddressSpace;
use super::events::Events;
use super::queues::Queues;
use crate::preload::{Settings, Simulation, stop};
use crate::spec::Chip;
use crate::tables::find_chip;
use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

pub struct Device {
    pub chip: &'static Chip,
    pub simulation: &'static Simulation,
    pub memory: AddressSpace,
    pub events: Events,
    pub queues: Queues,
    /// The page that the runtime writes to, to flush the host data path.
    pub registers: u64,
    /// The runtime has reached us through the thunk.
    pub is_opened: AtomicBool,
    start: Instant,
}

impl Device {
    pub const CLOCK_HZ: u64 = 1_000_000_000;

    /// Nothing unless the GPU is simulated.
    pub fn get() -> Option<&'static Device> {
        static DEVICE: LazyLock<Option<Device>> = LazyLock::new(|| {
            let simulation = Settings::current()?.simulation.as_ref()?;
            Some(Device::new(simulation).unwrap_or_else(|reason| stop(&reason)))
        });
        DEVICE.as_ref()
    }

    fn new(simulation: &'static Simulation) -> Result<Device, String> {
        let memory = AddressSpace::default();
        let exhausted = || "there is no memory for the simulated GPU".to_owned();
        Ok(Device {
            chip: find_chip(&simulation.chip)?,
            simulation,
            events: Events::new(&memory).ok_or_else(exhausted)?,
            queues: Queues::default(),
            registers: memory.allocate_for_driver(4096).ok_or_else(exhausted)?.start,
            memory,
            is_opened: AtomicBool::new(false),
            start: Instant::now(),
        })
    }

    /// The runtime takes 0 for no time at all.
    pub fn clock(&self) -> u64 {
        Device::CLOCK_HZ + self.start.elapsed().as_nanos() as u64
    }
}
