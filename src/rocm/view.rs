//! What the simulator reaches during one dispatch: memory, which the host's threads use meanwhile, and interrupts.

use super::address_space::{AddressSpace, Region};
use super::events::Events;
use super::topology::COMPUTE_UNITS;
use crate::abi::hsa::MAX_WAVES;
use crate::sim::{GRANULE, GlobalMemory};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

/// The address space as one dispatch sees it. What it has touched stays alive until it ends.
pub struct View<'v> {
    space: &'v AddressSpace,
    events: &'v Events,
    /// The last to be used comes first.
    touched: Vec<Arc<Region>>,
    /// Lets a read just past the end of an allocation pass.
    allows_overrun: bool,
    pub overrun: Option<u64>,
    pub refused: Option<u64>,
}

impl<'v> View<'v> {
    pub fn new(space: &'v AddressSpace, events: &'v Events, allows_overrun: bool) -> Self {
        View { space, events, touched: Vec::new(), allows_overrun, overrun: None, refused: None }
    }

    #[cold]
    fn bring_forward(&mut self, address: u64, count: u64) -> Option<()> {
        let known = self.touched.iter().position(|region| region.holds(address, count));
        if known.is_none() {
            self.touched.push(self.space.find(address, count).filter(|region| region.is_mapped.load(Relaxed))?);
        }
        let last = known.unwrap_or(self.touched.len() - 1);
        self.touched[..=last].rotate_right(1);
        Some(())
    }

    #[inline]
    fn allows(&mut self, address: u64, count: u64, writes: bool) -> Option<()> {
        if self.touched.first().is_none_or(|region| !region.holds(address, count)) {
            self.bring_forward(address, count)?;
        }
        let (end, requested) = (address + count - self.touched[0].start, self.touched[0].requested.load(Relaxed));
        // A compiler may read the whole dword around a byte.
        if end > if writes { requested } else { requested.next_multiple_of(4) } {
            (!writes && self.allows_overrun && end <= requested.next_multiple_of(GRANULE.into())).then_some(())?;
            self.overrun.get_or_insert(address);
        }
        Some(())
    }
}

impl GlobalMemory for View<'_> {
    fn compare_exchange(&mut self, address: u64, count: u32, old: u64, new: u64) -> Option<bool> {
        self.bytes(address, count, true)?;
        let (word, shift) = (self.touched[0].memory.word(address & !7)?, 8 * (address % 8));
        let field = u64::MAX >> (64 - 8 * count) << shift;
        let change = |all: u64| (all & field == old << shift).then_some(all & !field | new << shift);
        Some(word.fetch_update(SeqCst, SeqCst, change).is_ok())
    }

    fn wave_slots(&self) -> Option<u32> {
        Some(4 * COMPUTE_UNITS * MAX_WAVES)
    }

    fn clock(&self) -> Option<u64> {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        Some(START.elapsed().as_nanos() as u64)
    }

    fn interrupt(&mut self) -> bool {
        self.events.read_mailboxes();
        true
    }

    #[inline]
    fn bytes(&mut self, address: u64, count: u32, writes: bool) -> Option<&mut [u8]> {
        self.refused = self.allows(address, count.into(), writes).is_none().then_some(address);
        self.touched.first().filter(|_| self.refused.is_none())?.memory.bytes(address, count as usize)
    }

    fn span(&mut self, address: u64, count: u32, writes: bool) -> Option<&mut [u8]> {
        let noted = self.overrun.take();
        let is_allowed = self.allows(address, count.into(), writes).is_some();
        let has_overrun = std::mem::replace(&mut self.overrun, noted).is_some();
        if is_allowed && !has_overrun { self.bytes(address, count, writes) } else { None }
    }
}
