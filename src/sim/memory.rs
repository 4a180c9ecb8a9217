//! The memory of a launch. Every access must lie within one object.

use super::{Argument, Launch};
use crate::abi::{self, ARGUMENT_TAG};
use crate::spec::Space;

/// The distance between objects, so that an access past one does not land in the next.
const GAP: u64 = 1 << 16;
/// A buffer's allocation ends on a multiple of this. Several of piglit's own tests run into that slack.
pub const GRANULE: u32 = 64;

/// What a GPU's global and constant accesses, and its instruction fetches, can reach.
pub trait GlobalMemory {
    /// Writes an aligned value, unless the host has changed it from `old` meanwhile. Nothing if it is out of bounds.
    fn compare_exchange(&mut self, address: u64, count: u32, _old: u64, new: u64) -> Option<bool> {
        self.bytes(address, count, true)?.copy_from_slice(&new.to_le_bytes()[..count as usize]);
        Some(true)
    }

    /// How many waves a runtime has been told can run at once. It has that many packets for their calls to the host.
    fn wave_slots(&self) -> Option<u32> {
        None
    }

    /// In nanoseconds, where dispatches follow each other. Otherwise each wave counts its own cycles.
    fn clock(&self) -> Option<u64> {
        None
    }

    /// Tells the host that an event has happened, and says whether there is one.
    fn interrupt(&mut self) -> bool {
        false
    }

    /// Nothing unless they lie within one allocation, which allows the access.
    fn bytes(&mut self, address: u64, count: u32, writes: bool) -> Option<&mut [u8]>;

    /// The same, if `bytes` would give each part of them and take no note of it.
    fn span(&mut self, address: u64, count: u32, writes: bool) -> Option<&mut [u8]>;
}

impl GlobalMemory for Memory {
    fn bytes(&mut self, address: u64, count: u32, writes: bool) -> Option<&mut [u8]> {
        self.shared(Space::Global, address, count, writes)
    }

    fn span(&mut self, address: u64, count: u32, writes: bool) -> Option<&mut [u8]> {
        self.shared_span(Space::Global, address, count, writes)
    }
}

/// The objects of an address space, by address.
#[derive(Clone, Default)]
pub struct Objects(Vec<(u64, Vec<u8>)>);

/// Whole dwords, since a byte is stored through the dword around it.
pub fn filled(bytes: u32, garbage: u128) -> Vec<u8> {
    let mut filled = garbage.to_le_bytes().repeat(bytes.div_ceil(16) as usize);
    filled.truncate(bytes.next_multiple_of(4) as usize);
    filled
}

impl Objects {
    pub fn single(bytes: Vec<u8>) -> Objects {
        Objects(vec![(0, bytes)])
    }

    /// Objects at the multiples of `distance`.
    pub fn spaced(distance: u32, objects: &[Vec<u8>]) -> Objects {
        Objects((0..).step_by(distance as usize).zip(objects.iter().cloned()).collect())
    }

    fn end(&self) -> u64 {
        self.0.last().map_or(0, |(base, bytes)| base + bytes.len() as u64)
    }

    /// Adds an object past the others, and past `least`. Returns its address.
    pub fn add(&mut self, least: u32, bytes: Vec<u8>) -> u64 {
        let base = (self.end().max(least.into()) + 2 * GAP) & !(GAP - 1);
        self.0.push((base, bytes));
        base
    }

    /// Just below a multiple of 4 GiB, so that a lost carry or high half shows, and more than that past the others.
    pub fn far_address(&self) -> u64 {
        (((self.end() >> 32) + 3) << 32) - 256
    }

    pub fn add_far(&mut self, bytes: Vec<u8>) -> u64 {
        let base = self.far_address();
        self.0.push((base, bytes));
        base
    }

    pub fn insert(&mut self, base: u64, bytes: Vec<u8>) {
        if !bytes.is_empty() {
            self.0.insert(self.0.partition_point(|(other, _)| *other < base), (base, bytes));
        }
    }

    #[inline]
    pub fn bytes(&mut self, address: impl Into<u64>, count: u32) -> Option<&mut [u8]> {
        let address = address.into();
        let index = self.0.partition_point(|(base, _)| *base <= address).checked_sub(1)?;
        let (base, bytes) = &mut self.0[index];
        bytes.get_mut((address - *base) as usize..)?.get_mut(..count as usize)
    }
}

/// Reads or, given a value, writes. `place` is nothing if the access is out of bounds.
#[inline]
pub fn access(
    place: Option<&mut [u8]>,
    space: Space,
    address: impl Into<u64>,
    count: u32,
    value: Option<u128>,
) -> Result<u128, String> {
    let Some(place) = place else { return Err(out_of_bounds(space, address.into(), count, value.is_some())) };
    // A copy of any other size is a call.
    if let Ok(dword) = <&mut [u8; 4]>::try_from(&mut *place) {
        value.inspect(|&value| *dword = (value as u32).to_le_bytes());
        return Ok(value.unwrap_or(u32::from_le_bytes(*dword).into()));
    }
    let mut bytes = value.unwrap_or(0).to_le_bytes();
    match value {
        Some(_) => place.copy_from_slice(&bytes[..place.len()]),
        None => bytes[..place.len()].copy_from_slice(place),
    }
    Ok(u128::from_le_bytes(bytes))
}

#[cold]
fn out_of_bounds(space: Space, address: u64, count: u32, writes: bool) -> String {
    let kind = if writes { "write" } else { "read" };
    format!("a {kind} of {count} bytes at {address:#x} is out of bounds in {} memory", space.name())
}

/// Where a runtime has put what a kernel is handed.
#[derive(Clone, Copy, Default)]
pub struct Dispatch {
    pub kernarg: u64,
    pub packet: u64,
    pub queue: u64,
    pub tables: u64,
}

#[derive(Default)]
pub struct Memory {
    /// Under HSA it holds the arguments and the tables too.
    pub global: Objects,
    pub arguments: Objects,
    pub tables: Objects,
    pub local: Objects,
    pub parameters: Objects,
    pub dispatch: Option<Dispatch>,
    pub argument_offsets: Vec<u32>,
    pub implicit_offset: u32,
    /// The end of the local memory that arguments point to.
    pub local_end: u32,
    buffers: Vec<std::ops::Range<u64>>,
    /// The module's variables that can be written.
    variables: Vec<std::ops::Range<u64>>,
    /// The first access to the slack after a buffer.
    overrun: Option<u64>,
}

impl Memory {
    /// `static_local` bytes of local memory come before that of the arguments.
    pub fn empty(static_local: u32) -> Memory {
        Memory { local_end: static_local.min(2 * GAP as u32), ..Memory::default() }
    }

    pub fn add_buffer(&mut self, bytes: &[u8], is_far: bool, garbage: u128) -> u64 {
        let mut padded = filled((bytes.len() as u32).next_multiple_of(GRANULE), garbage);
        padded[..bytes.len()].copy_from_slice(bytes);
        let address = if is_far { self.global.add_far(padded) } else { self.global.add(0, padded) };
        self.buffers.push(address..address + bytes.len() as u64);
        address
    }

    /// A scalar load reads whole dwords.
    pub fn add_section(&mut self, address: u64, mut bytes: Vec<u8>, is_writable: bool) {
        self.variables.extend(is_writable.then_some(address..address + bytes.len() as u64));
        if !is_writable {
            bytes.resize(bytes.len().next_multiple_of(4), 0);
        }
        self.global.insert(address, bytes);
    }

    pub fn add_local(&mut self, bytes: u32) -> u32 {
        let start = self.local_end.next_multiple_of(128);
        self.local_end = start.saturating_add(bytes).min(2 * GAP as u32);
        start
    }

    /// A driver keeps all buffers in one pool, within which no access is out of bounds.
    pub fn with_pool(pool: Vec<u8>, local_bytes: u32) -> Memory {
        let buffers = Vec::from_iter(std::iter::once(0..pool.len() as u64));
        Memory { global: Objects::single(pool), buffers, ..Memory::empty(local_bytes) }
    }

    /// The bytes of an access to a space that work-items share. Only buffers, variables and local memory can be written.
    #[inline]
    pub fn shared(&mut self, space: Space, address: impl Into<u64>, count: u32, writes: bool) -> Option<&mut [u8]> {
        let address = address.into();
        match (space, self.dispatch) {
            (Space::Local, _) => self.local.bytes(address, count),
            (Space::Global, Some(dispatch)) if address < dispatch.kernarg => self.buffer(address, count),
            (Space::Global, None) => self.buffer(address, count),
            (Space::Global, _) if self.variables.iter().any(|own| own.contains(&address)) => {
                self.global.bytes(address, count)
            }
            (
                Space::Private | Space::Indexed | Space::Dispatch | Space::Flat | Space::Exports | Space::Gradients,
                _,
            ) => None,
            _ if writes => None,
            (Space::Parameters, _) => self.parameters.bytes(address, count),
            (Space::Arguments, Some(dispatch)) => self.global.bytes(dispatch.kernarg + address, count),
            (_, Some(dispatch)) if address < dispatch.kernarg => self.buffer(address, count),
            (_, Some(_)) => self.global.bytes(address, count),
            (Space::Constant, _) if address >= ARGUMENT_TAG.into() => {
                self.arguments.bytes(address - u64::from(ARGUMENT_TAG), count)
            }
            (Space::Constant, _) if address < abi::TABLE_TAG.into() => self.buffer(address, count),
            (Space::Constant | Space::Table, _) => self.tables.bytes(address, count),
            (Space::Arguments, _) => self.arguments.bytes(address, count),
        }
    }

    /// The same for all that a wave reaches at once: nothing if a part of it is in the slack, or in another object.
    pub fn shared_span(&mut self, space: Space, address: u64, count: u32, writes: bool) -> Option<&mut [u8]> {
        let (last, noted) = (address.checked_add(count.checked_sub(1)?.into())?, self.overrun.take());
        let mut end = |address, count| self.shared(space, address, count, writes).map(|bytes| bytes.as_ptr_range().end);
        let is_one_object = end(address, count) == end(last, 1);
        let has_overrun = std::mem::replace(&mut self.overrun, noted).is_some();
        if is_one_object && !has_overrun { self.shared(space, address, count, writes) } else { None }
    }

    fn buffer(&mut self, address: u64, count: u32) -> Option<&mut [u8]> {
        let buffer = self.buffers.iter().rfind(|buffer| buffer.start <= address)?;
        if address.saturating_add(count.into()) > buffer.end.next_multiple_of(4) {
            self.overrun.get_or_insert(address);
        }
        self.global.bytes(address, count)
    }

    /// Copies the buffers back. An overrun into the slack is a warning, or a fault if it is not allowed.
    pub fn finish(mut self, launch: &mut Launch, allows_overrun: bool) -> Result<Option<String>, String> {
        let buffers = launch
            .arguments
            .iter_mut()
            .filter_map(|argument| if let Argument::Buffer(bytes) = argument { Some(bytes) } else { None });
        for (bytes, place) in buffers.zip(&self.buffers) {
            *bytes = self.global.bytes(place.start, bytes.len() as u32).unwrap_or_default().to_vec();
        }
        match self.overrun.map(|address| {
            format!("[buffer-slack] the access at {address:#x} is out of bounds, just past the end of its buffer")
        }) {
            Some(fault) if !allows_overrun => Err(fault),
            warning => Ok(warning),
        }
    }
}
