//! The command processor: one thread that takes the AQL packets of all queues in turn.
//!
//! Packets and signals are laid out as in HSA's Platform System Architecture Specification, section 2.9, and in ROCr's
//! `amd_hsa_queue.h` and `amd_hsa_signal.h`.

use super::device::Device;
use super::kernels::Kernels;
use crate::pipeline::{STACK_BYTES, catch_fault};
use crate::preload::{lock, stop};
use crate::sim::Packet;
use crate::tables::feature;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::{Mutex, Once};
use std::time::Duration;

// Offsets in an `amd_queue_t`.
const RING: u64 = 8;
const RING_PACKETS: u64 = 24;
const READ_INDEX: u64 = 128;
// Offsets in an `amd_signal_t`.
const VALUE: u64 = 8;
const MAILBOX_POINTER: u64 = 16;
const EVENT_ID: u64 = 24;
const START_TIME: u64 = 32;
const END_TIME: u64 = 40;
// The types of packets.
const VENDOR: u8 = 0;
const INVALID: u8 = 1;
const DISPATCH: u8 = 2;
const BARRIER_AND: u8 = 3;
const BARRIER_OR: u8 = 5;
/// The vendor's packet that holds PM4 commands. ROCr sends it to flush caches.
const PM4_FORMAT: u8 = 1;

const LONGEST_NAP: Duration = Duration::from_millis(1);

pub struct Queues {
    /// The address of each `amd_queue_t` that is not suspended.
    active: Mutex<Vec<u64>>,
    processor: Once,
}

impl Default for Queues {
    fn default() -> Self {
        Queues { active: Mutex::default(), processor: Once::new() }
    }
}

impl Queues {
    /// Returns the queue's id.
    pub fn create(device: &'static Device, read_index: u64) -> u64 {
        device.queues.processor.call_once(|| {
            let serve = move || match catch_fault(|| Ok(Processor { device, kernels: Kernels::default() }.serve())) {
                Ok(reason) => stop(&reason),
                Err(fault) => stop(&format!("a fault in amdopt, not in the program: {}", fault.message())),
            };
            if let Err(error) = std::thread::Builder::new().name("amdopt".into()).stack_size(STACK_BYTES).spawn(serve) {
                stop(&format!("cannot start a thread: {error}"));
            }
        });
        let id = read_index.wrapping_sub(READ_INDEX);
        device.queues.set_active(id, true);
        id
    }

    pub fn set_active(&self, id: u64, is_active: bool) {
        let mut active = lock(&self.active);
        active.retain(|&other| other != id);
        active.extend(is_active.then_some(id));
    }
}

struct Processor {
    device: &'static Device,
    kernels: Kernels,
}

impl Processor {
    /// Returns only after a fault.
    fn serve(mut self) -> String {
        let mut nap = Duration::ZERO;
        loop {
            let (queues, mut is_idle) = (lock(&self.device.queues.active).clone(), true);
            for queue in queues {
                match self.advance(queue) {
                    Ok(has_advanced) => is_idle &= !has_advanced,
                    // A queue may be destroyed, and its memory freed, at any time.
                    Err(_) if !lock(&self.device.queues.active).contains(&queue) => {}
                    Err(reason) => return reason,
                }
            }
            // A doorbell is a plain store here, which wakes nobody.
            nap = if is_idle { (nap + nap / 8 + Duration::from_micros(2)).min(LONGEST_NAP) } else { Duration::ZERO };
            std::thread::sleep(nap);
        }
    }

    fn load(&self, address: u64) -> Result<u64, String> {
        self.device.memory.word(address, |word| word.load(Acquire))
    }

    fn store(&self, address: u64, value: u64) -> Result<(), String> {
        self.device.memory.word(address, |word| word.store(value, Release))
    }

    /// Carries out the queue's next packet, if there is one that need not wait.
    fn advance(&mut self, queue: u64) -> Result<bool, String> {
        let (index, packets) = (self.load(queue + READ_INDEX)?, self.load(queue + RING_PACKETS)? as u32);
        let address = self.load(queue + RING)?.wrapping_add(64 * (index % u64::from(packets.max(1))));
        let (mut words, start) = ([self.load(address)?; 8], self.device.clock());
        let [kind, _, format, ..] = words[0].to_le_bytes();
        if kind == INVALID {
            return Ok(false);
        }
        for (word, at) in words.iter_mut().zip((address..).step_by(8)) {
            *word = self.load(at)?;
        }
        match kind {
            DISPATCH => self.kernels.launch(self.device, words[4], &dispatch_packet(words, address, queue, index))?,
            BARRIER_AND | BARRIER_OR => {
                let signals = words[1..6].iter().filter(|&&signal| signal != 0);
                let values: Vec<u64> = signals.map(|signal| self.load(signal + VALUE)).collect::<Result<_, _>>()?;
                if if kind == BARRIER_AND { values.iter().any(|&value| value != 0) } else { !values.contains(&0) } {
                    return Ok(false);
                }
            }
            // Before gfx9 the commands are in the packet itself.
            VENDOR if format == PM4_FORMAT || !self.device.chip.has(feature::GLOBAL) => {}
            _ => return Err(format!("the simulator does not know packets of the type {kind} and format {format}")),
        }
        self.store(address, words[0] & !0xffff | u64::from(INVALID))?;
        self.store(queue + READ_INDEX, index + 1)?;
        Some(words[7]).filter(|&signal| signal != 0).map_or(Ok(()), |signal| self.complete(signal, start))?;
        Ok(true)
    }

    fn complete(&self, signal: u64, start: u64) -> Result<(), String> {
        // Once its value has changed, the signal may be gone.
        let (has_event, event) = (self.load(signal + MAILBOX_POINTER)? != 0, self.load(signal + EVENT_ID)? as u32);
        self.store(signal + START_TIME, start)?;
        self.device.memory.word(signal + END_TIME, |word| word.store(self.device.clock(), Relaxed))?;
        self.device.memory.word(signal + VALUE, |word| word.fetch_sub(1, AcqRel))?;
        if has_event {
            self.device.events.set(event as usize);
        }
        Ok(())
    }
}

fn dispatch_packet(words: [u64; 8], address: u64, queue: u64, index: u64) -> Packet {
    let dword = |index: usize| (words[index / 2] >> (32 * (index % 2))) as u32;
    // The sizes of the axes that a packet does not use may be anything.
    let used = |sizes: [u32; 3]| {
        [0, 1, 2].map(|axis| if axis < (dword(0) >> 16 & 3).max(1) { sizes[axis as usize] } else { 1 })
    };
    Packet {
        address,
        queue,
        index,
        group_size: used([dword(1) & 0xffff, dword(1) >> 16, dword(2) & 0xffff]),
        grid_size: used([3, 4, 5].map(dword)),
        private_bytes: dword(6),
        local_bytes: dword(7),
        kernarg: words[5],
    }
}
