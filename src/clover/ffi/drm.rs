//! The radeon driver's ioctls, on their way from Mesa to its shim. The shim keeps the buffers, and we run the commands.

use crate::clover::command_stream::{Buffers, Ring, Submission};
use crate::preload::ffi::library::Library;
use crate::preload::{Mark, Settings, lock, stop};
use crate::tables::find_chip;
use memmap2::{MmapMut, MmapOptions};
use std::collections::BTreeMap;
use std::ffi::{c_ulong, c_void};
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};
use std::sync::{Mutex, OnceLock};

const GEM_INFO: c_ulong = 0x1c;
const GEM_CREATE: c_ulong = 0x1d;
const GEM_MMAP: c_ulong = 0x1e;
const CS: c_ulong = 0x26;
const INFO: c_ulong = 0x27;
const GEM_BUSY: c_ulong = 0x2a;
/// Mesa takes a wave to have 16 lanes for each. The shim says 1 for every chip.
const INFO_MAX_PIPES: u32 = 0x10;
/// The shim's card has too little for the largest buffer that stands in for scratch memory.
const MEMORY_BYTES: u64 = 1 << 30;

const CHUNK_RELOCATIONS: u32 = 1;
const CHUNK_COMMANDS: u32 = 2;
const CHUNK_FLAGS: u32 = 3;
const RING_DMA: u32 = 2;

/// The form of `drm_radeon_info`, of `drm_radeon_cs_chunk`, and of the start of `drm_radeon_cs`.
#[repr(C)]
struct Indirect {
    first: u32,
    second: u32,
    address: u64,
}

#[repr(C)]
struct Create {
    size: u64,
    alignment: u64,
    handle: u32,
}

/// By file and handle.
static SIZES: Mutex<BTreeMap<(i32, u32), u64>> = Mutex::new(BTreeMap::new());

unsafe fn pass_on(file: i32, command: c_ulong, data: *mut c_void, size: c_ulong) -> i32 {
    type Own = unsafe extern "C" fn(i32, c_ulong, *mut c_void, c_ulong) -> i32;
    // It is looked up once: Clover starts while the dynamic linker is locked, and waits for a thread that calls this.
    static OWN: OnceLock<Option<Own>> = OnceLock::new();
    // SAFETY: it has the signature of ours, and the caller vouches for the arguments.
    unsafe {
        let own = OWN.get_or_init(|| Library::loaded("libdrm.so.2")?.function("drmCommandWriteRead"));
        own.map_or(-libc::ENOSYS, |own| own(file, command, data, size))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn drmCommandWriteRead(file: i32, command: c_ulong, data: *mut c_void, size: c_ulong) -> i32 {
    // SAFETY: they are the caller's.
    let pass_on = || unsafe { pass_on(file, command, data, size) };
    let simulated = Settings::current().and_then(|settings| {
        let simulation = settings.simulation.as_ref()?;
        Some((settings, simulation, find_chip(&simulation.chip).ok().filter(|chip| !chip.is_gcn())?))
    });
    let Some((settings, simulation, chip)) = simulated else { return pass_on() };
    // Commands run at once, so no buffer is ever busy. The shim does not know the question.
    let status = if command == GEM_BUSY { 0 } else { pass_on() };
    if status != 0 {
        return status;
    }
    // SAFETY: the shim is the only driver, and `data` is the structure of its command, with all that it points to.
    unsafe {
        match command {
            GEM_INFO => data.cast::<[u64; 3]>().write([MEMORY_BYTES; 3]),
            GEM_CREATE => {
                let Create { size, handle, .. } = data.cast::<Create>().read();
                lock(&SIZES).insert((file, handle), size);
            }
            INFO if let Indirect { first: INFO_MAX_PIPES, address, .. } = data.cast::<Indirect>().read() => {
                with_exposed_provenance_mut::<u32>(address as usize).write(u32::from(chip.wave_size) / 16);
                settings.leave(Mark::RuntimeStarted);
            }
            CS => {
                let Indirect { first: count, address, .. } = data.cast::<Indirect>().read();
                let chunks = slice::<u64>(address, count).iter().map(|&chunk| &slice::<Indirect>(chunk, 1)[0]);
                let chunk = |id: u32| {
                    chunks
                        .clone()
                        .find(|chunk| chunk.first == id)
                        .map_or(&[][..], |chunk| slice::<u32>(chunk.address, chunk.second))
                };
                let ring = if chunk(CHUNK_FLAGS).get(1) == Some(&RING_DMA) { Ring::Dma } else { Ring::Graphics };
                let handles = Vec::from_iter(chunk(CHUNK_RELOCATIONS).iter().step_by(4).copied());
                let submission = Submission { chip, simulation, handles: &handles, buffers: &Shim(file) };
                submission.run(ring, chunk(CHUNK_COMMANDS)).unwrap_or_else(|reason| stop(&reason));
            }
            _ => {}
        }
    }
    status
}

/// # Safety
///
/// There are that many at the address, until the ioctl returns.
unsafe fn slice<'s, T>(address: u64, count: u32) -> &'s [T] {
    if count == 0 {
        &[]
    } else {
        // SAFETY: the caller vouches for it.
        unsafe { std::slice::from_raw_parts(with_exposed_provenance(address as usize), count as usize) }
    }
}

struct Shim(i32);

impl Buffers for Shim {
    type Mapping = MmapMut;

    fn map(&self, handle: u32) -> Option<MmapMut> {
        let size = *lock(&SIZES).get(&(self.0, handle))?;
        let mut request = [handle.into(), 0, size, 0];
        // SAFETY: it is a `drm_radeon_gem_mmap`. Mesa leaves a buffer alone until the commands that use it are done.
        unsafe {
            (pass_on(self.0, GEM_MMAP, request.as_mut_ptr().cast(), size_of_val(&request) as c_ulong) == 0)
                .then_some(())?;
            MmapOptions::new().offset(request[3]).len(size as usize).map_mut(self.0).ok()
        }
    }
}
