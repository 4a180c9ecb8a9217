//! The driver's events, on which the runtime's threads sleep until a signal changes.

use super::address_space::{AddressSpace, Region};
use crate::preload::lock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

/// The real driver's limit. Past it, the runtime polls.
const MAX_EVENTS: u64 = 4096;
/// Each event is an `HsaEvent`, and then its mailbox. Its id and its type share the first word.
const RECORD_BYTES: u64 = 64;
const MAILBOX_POINTER: u64 = 36;
const MAILBOX: u64 = 56;

#[derive(Clone, Copy)]
struct Event {
    is_set: bool,
    /// Otherwise waking a thread clears it.
    stays_set: bool,
}

pub struct Events {
    records: Arc<Region>,
    /// By id. The id 0 is none.
    states: Mutex<Vec<Option<Event>>>,
    changed: Condvar,
}

impl Events {
    pub fn new(memory: &AddressSpace) -> Option<Events> {
        let records = memory.allocate_for_driver(MAX_EVENTS * RECORD_BYTES)?;
        Some(Events { records, states: Mutex::new(vec![None; MAX_EVENTS as usize]), changed: Condvar::new() })
    }

    /// Returns its address.
    pub fn create(&self, kind: u32, stays_set: bool, is_set: bool) -> Option<u64> {
        let mut states = lock(&self.states);
        let id = (1..states.len()).find(|&id| states[id].is_none())?;
        states[id] = Some(Event { is_set, stays_set });
        let (address, memory) = (self.records.start + id as u64 * RECORD_BYTES, &self.records.memory);
        memory.word(address)?.store(id as u64 | u64::from(kind) << 32, Relaxed);
        memory.bytes(address + MAILBOX_POINTER, 8)?.copy_from_slice(&(address + MAILBOX).to_le_bytes());
        Some(address)
    }

    pub fn id_at(&self, address: u64) -> usize {
        (address.wrapping_sub(self.records.start) / RECORD_BYTES) as usize
    }

    pub fn set(&self, id: usize) -> bool {
        self.change(id, |state| *state = state.map(|event| Event { is_set: true, ..event }))
    }

    /// A wave writes an event's id to its mailbox, and then sends an interrupt.
    pub fn read_mailboxes(&self) {
        for id in 1..MAX_EVENTS {
            let mailbox = self.records.memory.word(self.records.start + id * RECORD_BYTES + MAILBOX);
            if mailbox.is_some_and(|mailbox| mailbox.load(Relaxed) != 0 && mailbox.swap(0, Relaxed) != 0) {
                self.set(id as usize);
            }
        }
    }

    pub fn destroy(&self, id: usize) -> bool {
        self.change(id, |state| *state = None)
    }

    fn change(&self, id: usize, change: impl FnOnce(&mut Option<Event>)) -> bool {
        let exists = lock(&self.states).get_mut(id).filter(|state| state.is_some()).map(change).is_some();
        self.changed.notify_all();
        exists
    }

    /// Whether the wait has ended in time. An event that is destroyed ends it too.
    pub fn wait(&self, ids: &[usize], needs_all: bool, time: Duration) -> bool {
        let must_wait = |states: &mut Vec<Option<Event>>| {
            let is_due = |&id: &usize| states.get(id).copied().flatten().is_none_or(|event| event.is_set);
            !if needs_all { ids.iter().all(is_due) } else { ids.iter().any(is_due) }
        };
        let waited = self.changed.wait_timeout_while(lock(&self.states), time, must_wait);
        let (mut states, outcome) = waited.unwrap_or_else(PoisonError::into_inner);
        for &id in ids.iter().filter(|_| !outcome.timed_out()) {
            states.get_mut(id).into_iter().flatten().for_each(|event| event.is_set &= event.stays_set);
        }
        !outcome.timed_out()
    }
}
