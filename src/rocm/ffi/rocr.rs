//! The functions of ROCr that we watch.

use super::comgr;
use crate::object::hsa::CodeObject;
use crate::preload::ffi::library::{Library, call_hidden};
use crate::preload::{KnownText, Mark, Settings, stop};
use crate::rocm::device::Device;
use std::sync::atomic::Ordering::Relaxed;

const ROCR: &str = "libhsa-runtime64.so.1";
const SUCCESS: i32 = 0;
const ERROR: i32 = 0x1000;

#[unsafe(no_mangle)]
extern "C" fn hsa_init() -> i32 {
    let status = call_hidden!(ROCR, hsa_init()).unwrap_or(ERROR);
    let Some(settings) = Settings::current() else { return status };
    settings.leave(if status == SUCCESS { Mark::RuntimeStarted } else { Mark::RuntimeFailed });
    let file = Library::loaded(ROCR).and_then(|library| library.file_of("hsa_init")).unwrap_or(ROCR.into());
    if Device::get().is_some_and(|device| !device.is_opened.load(Relaxed)) {
        stop(&format!(
            "{} has the driver's thunk linked in, so the simulator cannot take its place. Use a ROCr that loads \
             libhsakmt.so.1, such as Debian 13's, or any up to ROCm 6.2",
            file.display()
        ));
    }
    comgr::come_first(settings, &file);
    status
}

/// The driver hears of whole pages alone.
#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_pool_allocate(pool: u64, size: u64, flags: u32, address: *mut u64) -> i32 {
    let status = call_hidden!(ROCR, hsa_amd_memory_pool_allocate(pool: u64, size: u64, flags: u32, address: *mut u64));
    if let (Some(SUCCESS), Some(device)) = (status, Device::get()) {
        // SAFETY: ROCr has just written it.
        let start = unsafe { address.read() };
        let own = device.memory.find(start, size).filter(|region| region.start == start);
        own.into_iter().for_each(|region| region.requested.store(size, Relaxed));
    }
    status.unwrap_or(ERROR)
}

/// The driver sees only an object's segments, and its line table is in none.
fn remember_lines(file: &[u8]) {
    if let Ok(CodeObject { text, kernels, lines, .. }) = CodeObject::read(file) {
        let kernels = kernels.into_iter().map(|kernel| (kernel.metadata.name, kernel.code.start)).collect();
        KnownText { text, kernels, lines }.remember();
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_code_object_reader_create_from_memory(file: *const u8, size: usize, reader: *mut u64) -> i32 {
    let status =
        call_hidden!(ROCR, hsa_code_object_reader_create_from_memory(file: *const u8, size: usize, reader: *mut u64));
    if status == Some(SUCCESS) && Device::get().is_some() {
        // SAFETY: ROCr has taken these bytes, which must last as long as its reader. The copy is aligned.
        remember_lines(&Vec::from(unsafe { std::slice::from_raw_parts(file, size) }));
    }
    status.unwrap_or(ERROR)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_code_object_reader_create_from_file(file: i32, reader: *mut u64) -> i32 {
    let status = call_hidden!(ROCR, hsa_code_object_reader_create_from_file(file: i32, reader: *mut u64));
    if status == Some(SUCCESS) && Device::get().is_some() {
        std::fs::read(format!("/proc/self/fd/{file}")).iter().for_each(|bytes| remember_lines(bytes));
    }
    status.unwrap_or(ERROR)
}
