//! What the GPU can reach of the program's memory. An address is the same for both.

use super::ffi::HostMemory;
use crate::preload::lock;
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// After each allocation, so that an access well past one does not land in the next. It takes addresses alone.
const GAP: u64 = 16 << 20;
const ALIGN: u64 = 2 << 20;
/// How many freed allocations keep their addresses, so that a stale pointer does not land in a new one.
const QUARANTINED: usize = 256;

/// An allocation, or memory of the program that it has registered.
pub struct Region {
    pub start: u64,
    pub size: u64,
    /// What the runtime has asked for, before ROCr rounded it up to pages.
    pub requested: AtomicU64,
    pub is_registered: bool,
    pub is_mapped: AtomicBool,
    pub node: u32,
    pub flags: u32,
    pub user_data: AtomicU64,
    pub memory: HostMemory,
}

impl Region {
    fn new(start: u64, size: u64, node: u32, flags: u32, memory: HostMemory) -> Region {
        let (is_mapped, user_data) = Default::default();
        Region { start, size, requested: size.into(), is_registered: false, is_mapped, node, flags, user_data, memory }
    }

    #[inline]
    pub fn holds(&self, address: u64, count: u64) -> bool {
        address.checked_sub(self.start).is_some_and(|offset| offset.saturating_add(count) <= self.size)
    }
}

#[derive(Default)]
struct Regions {
    allocated: BTreeMap<u64, Arc<Region>>,
    /// These may overlap. Each has the number of its registrations.
    registered: BTreeMap<u64, (Arc<Region>, u32)>,
    freed: VecDeque<HostMemory>,
}

#[derive(Default)]
pub struct AddressSpace(Mutex<Regions>);

impl AddressSpace {
    pub fn allocate(&self, size: u64, node: u32, flags: u32) -> Option<Arc<Region>> {
        let memory = HostMemory::new(size.checked_add(ALIGN + GAP)?)?;
        let region = Arc::new(Region::new(memory.start().next_multiple_of(ALIGN), size, node, flags, memory));
        lock(&self.0).allocated.insert(region.start, region.clone());
        Some(region)
    }

    pub fn allocate_for_driver(&self, size: u64) -> Option<Arc<Region>> {
        self.allocate(size, 0, 0).inspect(|region| region.is_mapped.store(true, Relaxed))
    }

    pub fn free(&self, start: u64) -> bool {
        let mut regions = lock(&self.0);
        let Some(region) = regions.allocated.remove(&start) else { return false };
        if let Some(Region { mut memory, .. }) = Arc::into_inner(region) {
            memory.discard();
            regions.freed.truncate(QUARANTINED - 1);
            regions.freed.push_front(memory);
        }
        true
    }

    /// Registrations with one start are undone in any order, so the largest lasts as long as any.
    pub fn register(&self, memory: HostMemory, flags: u32) {
        let (start, size) = (memory.start(), memory.size());
        let region = Arc::new(Region { is_registered: true, ..Region::new(start, size, 0, flags, memory) });
        region.is_mapped.store(true, Relaxed);
        let mut regions = lock(&self.0);
        let (kept, count) = regions.registered.entry(start).or_insert((region.clone(), 0));
        *count += 1;
        if size > kept.size {
            *kept = region;
        }
    }

    pub fn deregister(&self, start: u64) {
        let registered = &mut lock(&self.0).registered;
        if registered.get_mut(&start).is_some_and(|(_, count)| std::mem::replace(count, *count - 1) == 1) {
            registered.remove(&start);
        }
    }

    pub fn find(&self, address: u64, count: u64) -> Option<Arc<Region>> {
        let regions = lock(&self.0);
        let allocated = regions.allocated.range(..=address).next_back().map(|(_, region)| region);
        let registered = regions.registered.range(..=address).rev().map(|(_, (region, _))| region);
        allocated.into_iter().chain(registered).find(|region| region.holds(address, count)).cloned()
    }

    /// Acts on a word of a queue or a signal, which the program's threads use at the same time.
    pub fn word<T>(&self, address: u64, act: impl FnOnce(&AtomicU64) -> T) -> Result<T, String> {
        let region = self.find(address, 8);
        let word = region.as_ref().and_then(|region| region.memory.word(address));
        word.map(act).ok_or_else(|| format!("a queue or a signal at {address:#x} is in no memory that the GPU has"))
    }

    /// Where an address that the GPU cannot reach lies.
    pub fn describe(&self, address: u64) -> String {
        let regions = lock(&self.0);
        let all = regions.allocated.values().chain(regions.registered.values().map(|(region, _)| region));
        let end = |region: &Region| region.start + region.requested.load(Relaxed);
        let distance = |region: &Region| region.start.saturating_sub(address).max(address.saturating_sub(end(region)));
        let Some(region) = all.min_by_key(|region| distance(region)).filter(|region| distance(region) < GAP) else {
            return "that is near no allocation: it may have been freed, or be memory of the host".to_owned();
        };
        let place = match distance(region) {
            bytes if address < region.start => format!("{bytes} bytes before"),
            bytes if address >= end(region) => format!("{bytes} bytes past the end of"),
            _ if !region.is_mapped.load(Relaxed) => "not mapped for the GPU, in".to_owned(),
            _ => "across the end of".to_owned(),
        };
        format!("that is {place} the allocation of {} bytes at {:#x}", end(region) - region.start, region.start)
    }
}

#[test]
fn a_freed_address_is_not_soon_given_out_again() {
    let space = AddressSpace::default();
    let allocate = || space.allocate(4096, 0, 0).unwrap().start;
    let stale = allocate();
    assert!(space.free(stale) && !space.free(stale));
    assert!((0..8).all(|_| allocate() != stale) && space.find(stale, 4).is_none());
}
