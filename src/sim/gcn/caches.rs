//! The caches of the compute units, at their worst. Memory itself is the second-level cache, which all share.
//!
//! Another wave on a unit may have loaded any line. So a cache is taken to hold all of memory as it was when the cache
//! was last emptied, and only what has changed since is kept here.

use super::GlobalMemory;
use crate::sim::schedule::Order;
use crate::sim::sparse::Sparse;

const LINE: u64 = 64;
/// How many stores of lanes a unit holds back.
const QUEUE: usize = 512;

/// Each byte has a bit that says whether it is there.
struct Line {
    held: u64,
    bytes: [u8; LINE as usize],
}

impl Default for Line {
    fn default() -> Line {
        Line { held: 0, bytes: [0; _] }
    }
}

/// Some bytes, by line.
#[derive(Default)]
struct Overlay(Sparse<Line>);

impl Overlay {
    fn cover(&mut self, address: u64, bytes: &mut [u8]) {
        for (byte, at) in bytes.iter_mut().zip(address..) {
            if let Some(line) = self.0.get(at / LINE).filter(|line| line.held >> (at % LINE) & 1 != 0) {
                *byte = line.bytes[(at % LINE) as usize];
            }
        }
    }

    fn put(&mut self, address: u64, bytes: &[u8], replaces: bool) {
        for (&byte, at) in bytes.iter().zip(address..) {
            let Line { held, bytes } = self.0.entry(at / LINE);
            if replaces || *held >> (at % LINE) & 1 == 0 {
                (bytes[(at % LINE) as usize], *held) = (byte, *held | 1 << (at % LINE));
            }
        }
    }

    fn evict(&mut self, address: u64, count: u32) {
        for at in address..address + u64::from(count) {
            if let Some(line) = self.0.get(at / LINE) {
                line.held &= !(1 << (at % LINE));
            }
        }
    }
}

/// One lane's.
#[derive(Clone, Copy)]
pub struct Store {
    pub address: u64,
    pub count: u32,
    pub value: u128,
    /// The wave's number in the dispatch, and its clock.
    pub wave: u64,
    pub issued: u64,
}

impl Store {
    fn overlaps(&self, address: u64, count: u32) -> bool {
        self.address < address + u64::from(count) && address < self.address + u64::from(self.count)
    }
}

#[derive(Default)]
struct Unit {
    vector: Overlay,
    scalar: Overlay,
    /// The stores that only this unit sees so far, the oldest first.
    queue: Vec<Store>,
}

/// With no units, each access goes straight to memory.
#[derive(Default)]
pub struct Caches(Vec<Unit>);

impl Caches {
    /// Gives each of the first `units` its caches.
    pub fn extend_to(&mut self, units: usize) {
        self.0.resize_with(units.max(self.0.len()), Unit::default);
    }

    pub fn exist(&self) -> bool {
        !self.0.is_empty()
    }

    /// What a load gives where memory holds `value`.
    pub fn load(&mut self, unit: usize, is_scalar: bool, address: u64, count: u32, value: u128) -> u128 {
        let (unit, mut bytes) = (&mut self.0[unit], value.to_le_bytes());
        if is_scalar { &mut unit.scalar } else { &mut unit.vector }.cover(address, &mut bytes[..count as usize]);
        u128::from_le_bytes(bytes)
    }

    pub fn store(&mut self, unit: usize, store: Store, memory: &mut dyn GlobalMemory) {
        self.0[unit].vector.put(store.address, &store.value.to_le_bytes()[..store.count as usize], true);
        self.0[unit].queue.push(store);
        if self.0[unit].queue.len() > QUEUE {
            self.deliver_first(unit, QUEUE / 2, memory);
        }
    }

    /// Before an atomic, or a load with GLC: it follows the unit's stores to its bytes, and leaves them uncached.
    pub fn bypass(&mut self, unit: usize, address: u64, count: u32, memory: &mut dyn GlobalMemory) {
        while let Some(index) = self.0[unit].queue.iter().position(|store| store.overlaps(address, count)) {
            self.deliver(unit, index, memory);
        }
        self.0[unit].vector.evict(address, count);
    }

    /// Changes memory under the other caches.
    pub fn write_through(
        &mut self,
        unit: usize,
        Store { address, count, value, .. }: Store,
        memory: &mut dyn GlobalMemory,
    ) {
        let Some(place) = memory.bytes(address, count, true) else { return };
        for (index, other) in self.0.iter_mut().enumerate() {
            other.scalar.put(address, place, false);
            if index != unit {
                other.vector.put(address, place, false);
            }
        }
        place.copy_from_slice(&value.to_le_bytes()[..count as usize]);
    }

    /// Stores to one byte keep their order.
    fn deliver(&mut self, unit: usize, mut index: usize, memory: &mut dyn GlobalMemory) {
        let store = self.0[unit].queue[index];
        while let Some(earlier) =
            self.0[unit].queue[..index].iter().position(|other| other.overlaps(store.address, store.count))
        {
            let length = self.0[unit].queue.len();
            self.deliver(unit, earlier, memory);
            index -= length - self.0[unit].queue.len();
        }
        self.0[unit].queue.remove(index);
        self.write_through(unit, store, memory);
    }

    fn deliver_first(&mut self, unit: usize, count: usize, memory: &mut dyn GlobalMemory) {
        for store in Vec::from_iter(self.0[unit].queue.drain(..count)) {
            self.write_through(unit, store, memory);
        }
    }

    /// A wave has waited for all that it issued before this time.
    pub fn complete(&mut self, unit: usize, wave: u64, before: u64, memory: &mut dyn GlobalMemory) {
        let is_due = |store: &Store| store.wave == wave && store.issued < before;
        if let Some(last) = self.0.get(unit).and_then(|unit| unit.queue.iter().rposition(is_due)) {
            self.deliver_first(unit, last + 1, memory);
        }
    }

    /// A store that nobody waits for arrives some time, and may pass older ones.
    pub fn trickle(&mut self, order: &mut Order, memory: &mut dyn GlobalMemory) {
        let Some(unit) = order.pick(self.0.len()) else { return };
        let length = self.0[unit].queue.len();
        if let Some(index) = order.pick(2 * length) {
            self.deliver(unit, index.min(length - 1), memory);
        }
    }

    pub fn drain(&mut self, memory: &mut dyn GlobalMemory) {
        (0..self.0.len()).for_each(|unit| self.deliver_first(unit, self.0[unit].queue.len(), memory));
    }

    pub fn invalidate(&mut self, unit: usize, is_scalar: bool) {
        let Some(Unit { vector, scalar, queue }) = self.0.get_mut(unit) else { return };
        if is_scalar {
            return scalar.0.clear();
        }
        vector.0.clear();
        queue
            .iter()
            .for_each(|store| vector.put(store.address, &store.value.to_le_bytes()[..store.count as usize], true));
    }
}
