//! The functions of `libhsakmt`, the kernel driver's thunk, as `hsakmt.h` declares them.
//!
//! The rest stay AMD's, which finds the driver closed and says so. A result that may be null is an `Option<&mut T>`.
#![allow(non_snake_case, reason = "AMD's names")]

use super::HostMemory;
use crate::preload::ffi::library::call_hidden;
use crate::preload::{Mark, Settings};
use crate::rocm::device::Device;
use crate::rocm::queues::Queues;
use crate::rocm::topology::{self, Cache, GPU, Link, MEMORY_BYTES, MemoryBank, Node};
use crate::tables::find_setting;
use std::mem::MaybeUninit;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

const SUCCESS: i32 = 0;
const ERROR: i32 = 1;
const INVALID_PARAMETER: i32 = 3;
const NO_MEMORY: i32 = 6;
const NOT_SUPPORTED: i32 = 11;
const WAIT_TIMEOUT: i32 = 31;

const AQL_QUEUE: u32 = 21;
/// The flags that ask for memory at a given address, for memory with none, or for an address alone.
const VIRTUAL_MEMORY_FLAGS: u32 = 1 << 15 | 1 << 18 | 1 << 19;

/// Where the caller wants a result.
type Out<'o, T> = Option<&'o mut MaybeUninit<T>>;

#[repr(C, packed(4))]
#[derive(Default)]
struct PointerInfo {
    kind: u32,
    node: u32,
    flags: u32,
    cpu_address: u64,
    gpu_address: u64,
    size: u64,
    registered_nodes: u32,
    mapped_nodes: u32,
    registered_list: usize,
    mapped_list: usize,
    user_data: u64,
}

#[repr(C, packed(4))]
struct QueueResource {
    id: u64,
    doorbell: u64,
    write_index: u64,
    read_index: u64,
}

#[repr(C, packed(4))]
struct TileConfig {
    tables: [usize; 2],
    counts: [u32; 2],
    address_config: u32,
}

fn give<T>(place: Out<T>, value: T) -> i32 {
    place.map(|place| place.write(value)).map_or(INVALID_PARAMETER, |_| SUCCESS)
}

/// # Safety
///
/// There must be room for `count` values.
unsafe fn give_all<T>(place: *mut T, count: u32, values: Vec<T>) -> i32 {
    for (index, value) in values.into_iter().take(count as usize).enumerate() {
        // SAFETY: the index is below the count.
        unsafe { place.add(index).write_unaligned(value) };
    }
    SUCCESS
}

fn status(is_valid: bool) -> i32 {
    if is_valid { SUCCESS } else { INVALID_PARAMETER }
}

fn has_xnack(device: &Device) -> bool {
    find_setting("xnack").and_then(|setting| setting.value(device.chip)) == Some(true)
}

fn set_mapped(device: &Device, address: u64, is_mapped: bool) -> i32 {
    let region = device.memory.find(address, 1);
    region.iter().filter(|region| !region.is_registered).for_each(|region| region.is_mapped.store(is_mapped, Relaxed));
    status(region.is_some())
}

fn map(device: &Device, address: u64, for_gpu: Out<u64>) -> i32 {
    give(for_gpu, address);
    set_mapped(device, address, true)
}

fn wait(device: &Device, events: &[u64], needs_all: bool, milliseconds: u32) -> i32 {
    let ids = Vec::from_iter(events.iter().map(|&event| device.events.id_at(event)));
    if device.events.wait(&ids, needs_all, Duration::from_millis(milliseconds.into())) { SUCCESS } else { WAIT_TIMEOUT }
}

/// Exports functions that answer for the simulated `$device`, and otherwise call the library's own.
macro_rules! stand_in {
    ($soname:literal, $device:ident: $(fn $name:ident($($argument:ident: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_variables, clippy::too_many_arguments, reason = "the signatures are given")]
        unsafe extern "C" fn $name($($argument: $type),*) -> i32 {
            match Device::get() {
                Some($device) => $body,
                None => call_hidden!($soname, $name($($argument: $type),*)).unwrap_or(ERROR),
            }
        }
    )*};
}

stand_in! { "libhsakmt.so.1", device:
    fn hsaKmtOpenKFD() {
        device.is_opened.store(true, Relaxed);
        Settings::current().into_iter().for_each(|settings| settings.leave(Mark::RuntimeStarted));
        SUCCESS
    }
    fn hsaKmtCloseKFD() { SUCCESS }
    // From 1.14 on, ROCr would expect events to count their age.
    fn hsaKmtGetVersion(version: Out<[u32; 2]>) { give(version, [1, 11]) }
    fn hsaKmtRuntimeEnable(debugger: u64, sets_up_traps: bool) { SUCCESS }
    fn hsaKmtRuntimeDisable() { SUCCESS }
    fn hsaKmtGetRuntimeCapabilities(mask: Out<u32>) { give(mask, 0) }
    fn hsaKmtSetTrapHandler(node: u32, code: u64, code_bytes: u64, buffer: u64, buffer_bytes: u64) { SUCCESS }

    fn hsaKmtAcquireSystemProperties(system: Out<[u32; 4]>) { give(system, [GPU + 1, 0, 0, 0]) }
    fn hsaKmtReleaseSystemProperties() { SUCCESS }
    fn hsaKmtGetNodeProperties(node: u32, place: Out<Node>) { give(place, topology::node(device, node)) }
    fn hsaKmtGetNodeMemoryProperties(node: u32, count: u32, place: *mut MemoryBank) {
        // SAFETY: the caller has room for `count`.
        unsafe { give_all(place, count, topology::memory_banks(device, node)) }
    }
    fn hsaKmtGetNodeCacheProperties(node: u32, processor: u32, count: u32, place: *mut Cache) {
        // SAFETY: the caller has room for `count`.
        unsafe { give_all(place, count, topology::caches(node)) }
    }
    fn hsaKmtGetNodeIoLinkProperties(node: u32, count: u32, place: *mut Link) {
        // SAFETY: the caller has room for `count`.
        unsafe { give_all(place, count, topology::links(node)) }
    }
    fn hsaKmtGetClockCounters(node: u32, counters: Out<[[u8; 8]; 4]>) {
        let now = device.clock();
        give(counters, [now, now, now, Device::CLOCK_HZ].map(u64::to_ne_bytes))
    }
    fn hsaKmtGetXNACKMode(is_on: Out<i32>) { give(is_on, has_xnack(device).into()) }
    fn hsaKmtSetXNACKMode(is_on: i32) { if (is_on > 0) == has_xnack(device) { SUCCESS } else { NOT_SUPPORTED } }
    fn hsaKmtGetTileConfig(node: u32, config: Option<&mut TileConfig>) {
        // That of a Vega 10.
        status(config.map(|config| (config.counts, config.address_config) = ([0, 0], 0x2a11_4042)).is_some())
    }
    fn hsaKmtGetAMDGPUDeviceHandle(node: u32, handle: Out<u64>) { give(handle, device.registers) }

    fn hsaKmtAvailableMemory(node: u32, bytes: Out<u64>) { give(bytes, MEMORY_BYTES) }
    fn hsaKmtSetMemoryPolicy(node: u32, usual: u32, other: u32, address: u64, size: u64) { SUCCESS }
    fn hsaKmtAllocMemory(node: u32, size: u64, flags: u32, address: Out<u64>) {
        match flags & VIRTUAL_MEMORY_FLAGS {
            0 => device.memory.allocate(size, node, flags).map_or(NO_MEMORY, |region| give(address, region.start)),
            _ => NOT_SUPPORTED,
        }
    }
    fn hsaKmtFreeMemory(address: u64, size: u64) { status(device.memory.free(address)) }
    fn hsaKmtRegisterMemoryWithFlags(address: u64, size: u64, flags: u32) {
        // SAFETY: to register memory is to promise that it stays.
        device.memory.register(unsafe { HostMemory::of_program(address, size) }, flags);
        SUCCESS
    }
    fn hsaKmtDeregisterMemory(address: u64) {
        device.memory.deregister(address);
        SUCCESS
    }
    fn hsaKmtMapMemoryToGPU(address: u64, size: u64, for_gpu: Out<u64>) { map(device, address, for_gpu) }
    fn hsaKmtMapMemoryToGPUNodes(address: u64, size: u64, for_gpu: Out<u64>, flags: u32, count: u64, nodes: u64) {
        map(device, address, for_gpu)
    }
    fn hsaKmtUnmapMemoryToGPU(address: u64) { set_mapped(device, address, false) }
    fn hsaKmtSetMemoryUserData(address: u64, data: u64) {
        status(device.memory.find(address, 1).inspect(|region| region.user_data.store(data, Relaxed)).is_some())
    }
    fn hsaKmtQueryPointerInfo(address: u64, place: Out<PointerInfo>) {
        static NODES: [u32; 1] = [GPU];
        let info = device.memory.find(address, 1).map(|region| PointerInfo {
            kind: 1 + u32::from(region.is_registered),
            node: region.node,
            flags: region.flags,
            cpu_address: region.start,
            gpu_address: region.start,
            size: region.size,
            mapped_nodes: region.is_mapped.load(Relaxed).into(),
            mapped_list: NODES.as_ptr().expose_provenance(),
            user_data: region.user_data.load(Relaxed),
            ..PointerInfo::default()
        });
        let is_known = info.is_some();
        give(place, info.unwrap_or_default());
        if is_known { SUCCESS } else { ERROR }
    }

    // An event's type is the first field of its description.
    fn hsaKmtCreateEvent(kind: &u32, stays_set: bool, is_set: bool, event: Out<u64>) {
        device.events.create(*kind, stays_set, is_set).map_or(NO_MEMORY, |address| give(event, address))
    }
    fn hsaKmtDestroyEvent(event: u64) { status(device.events.destroy(device.events.id_at(event))) }
    fn hsaKmtSetEvent(event: u64) { status(device.events.set(device.events.id_at(event))) }
    fn hsaKmtWaitOnEvent(event: u64, milliseconds: u32) { wait(device, &[event], true, milliseconds) }
    fn hsaKmtWaitOnEvent_Ext(event: u64, milliseconds: u32, age: u64) { wait(device, &[event], true, milliseconds) }
    fn hsaKmtWaitOnMultipleEvents(events: *const u64, count: u32, needs_all: bool, milliseconds: u32) {
        // SAFETY: the caller's promise is the same.
        unsafe { hsaKmtWaitOnMultipleEvents_Ext(events, count, needs_all, milliseconds, 0) }
    }
    fn hsaKmtWaitOnMultipleEvents_Ext(events: *const u64, count: u32, needs_all: bool, milliseconds: u32, ages: u64) {
        // SAFETY: the caller has `count` events there.
        let events = if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(events, count as usize) } };
        wait(device, events, needs_all, milliseconds)
    }

    fn hsaKmtCreateQueue(
        node: u32, kind: u32, share: u32, priority: i32, ring: u64, ring_bytes: u64, event: u64, queue: &mut QueueResource
    ) {
        if kind != AQL_QUEUE {
            return NOT_SUPPORTED;
        }
        (queue.id, queue.doorbell) = (Queues::create(device, queue.read_index), device.registers + 2048);
        SUCCESS
    }
    fn hsaKmtUpdateQueue(queue: u64, share: u32, priority: i32, ring: u64, ring_bytes: u64, event: u64) {
        device.queues.set_active(queue, share != 0);
        SUCCESS
    }
    fn hsaKmtDestroyQueue(queue: u64) {
        device.queues.set_active(queue, false);
        SUCCESS
    }
    fn hsaKmtAllocQueueGWS(queue: u64, count: u32, first: Option<&mut u32>) { status(first.map(|first| *first = 0).is_some()) }
    fn hsaKmtSetQueueCUMask(queue: u64, bits: u32, mask: u64) { SUCCESS }
}

stand_in! { "libdrm_amdgpu.so.1", device:
    // Of an `amdgpu_gpu_info`, ROCr reads only the last of these words: the clock's rate in kHz.
    fn amdgpu_query_gpu_info(handle: u64, info: Out<[u32; 20]>) {
        give(info, std::array::from_fn(|index| if index == 19 { (Device::CLOCK_HZ / 1000) as u32 } else { 0 }))
    }
}
