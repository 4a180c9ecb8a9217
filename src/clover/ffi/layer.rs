//! The layer that the OpenCL loader finds through `OPENCL_LAYERS`. Each function gets what the specification of the
//! one that it stands for promises.

use super::opencl::*;
use crate::clover::build::{Build, Request};
use crate::preload::{Mark, Settings, lock};
use std::collections::HashMap;
use std::ffi::{CStr, c_char, c_void};
use std::sync::{LazyLock, Mutex, OnceLock};

const LAYER_API_VERSION: u32 = 0x4240;
const BUILD_ERROR: i32 = -2;

static BELOW: OnceLock<[usize; OpenCl::ENTRIES]> = OnceLock::new();
static BUILDS: LazyLock<Mutex<HashMap<Program, Build>>> = LazyLock::new(Mutex::default);

fn below() -> OpenCl {
    OpenCl(BELOW.get().expect("the loader starts a layer before it calls it"))
}

/// # Safety
///
/// Each pointer is null or has its room.
unsafe fn reply(bytes: &[u8], room: usize, value: *mut c_void, size: *mut usize) -> Status {
    if !value.is_null() && room < bytes.len() {
        return INVALID_VALUE;
    }
    // SAFETY: the caller vouches for both.
    unsafe {
        size.as_mut().into_iter().for_each(|size| *size = bytes.len());
        if !value.is_null() {
            value.cast::<u8>().copy_from(bytes.as_ptr(), bytes.len());
        }
    }
    SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetLayerInfo(name: u32, room: usize, value: *mut c_void, size: *mut usize) -> Status {
    // SAFETY: they are the loader's.
    if name == LAYER_API_VERSION { unsafe { reply(&100u32.to_ne_bytes(), room, value, size) } } else { INVALID_VALUE }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayer(
    count: u32,
    table: *const [usize; OpenCl::ENTRIES],
    own_count: *mut u32,
    own: *mut *const usize,
) -> Status {
    // A second loader in the process has the same drivers below it, and goes without us.
    // SAFETY: the table has that many entries.
    if (count as usize) < OpenCl::ENTRIES || BELOW.set(unsafe { table.read() }).is_err() {
        return INVALID_VALUE;
    }
    Settings::current().into_iter().for_each(|settings| settings.leave(Mark::LayerStarted));
    let mut entries = Box::new(*below().0);
    let hooks = [
        (OpenCl::BUILD_PROGRAM, build_program as *const ()),
        (OpenCl::COMPILE_PROGRAM, compile_program as *const ()),
        (OpenCl::LINK_PROGRAM, link_program as *const ()),
        (OpenCl::RELEASE_PROGRAM, release_program as *const ()),
        (OpenCl::GET_PROGRAM_INFO, get_program_info as *const ()),
        (OpenCl::GET_PROGRAM_BUILD_INFO, get_program_build_info as *const ()),
        (OpenCl::CREATE_KERNEL, create_kernel as *const ()),
        (OpenCl::CREATE_KERNELS_IN_PROGRAM, create_kernels_in_program as *const ()),
        (OpenCl::GET_KERNEL_INFO, get_kernel_info as *const ()),
    ];
    hooks.into_iter().for_each(|(place, hook)| entries[place] = hook.expose_provenance());
    // SAFETY: the loader has room for both.
    unsafe { (*own_count, *own) = (OpenCl::ENTRIES as u32, Box::leak(entries).as_ptr()) };
    SUCCESS
}

/// # Safety
///
/// `first` is null, or the start of that many.
unsafe fn list(first: *const Handle, count: u32) -> Option<Vec<Handle>> {
    // SAFETY: the caller vouches for it.
    (!first.is_null()).then(|| unsafe { std::slice::from_raw_parts(first, count as usize) }.to_vec())
}

/// # Safety
///
/// It is null, or a C string.
unsafe fn text(options: *const c_char) -> String {
    // SAFETY: the caller vouches for it.
    if options.is_null() { String::new() } else { unsafe { CStr::from_ptr(options) }.to_string_lossy().into_owned() }
}

fn request(devices: Option<Vec<Device>>) -> Option<Request<'static>> {
    let settings = Settings::current()?;
    Request::new(settings, below(), devices?).inspect(|_| settings.leave(Mark::RuntimeStarted))
}

fn forget(program: Program) {
    let old = lock(&BUILDS).remove(&program);
    old.and_then(|build| build.executable).into_iter().for_each(|executable| below().release(executable));
}

/// A program cannot be built again while it has kernels, and those hold the one with the code.
fn start_over(program: Program) -> Result<(), Status> {
    if executable(program).is_some_and(|own| own != program && !below().is_last_reference(own)) {
        return Err(INVALID_OPERATION);
    }
    forget(program);
    Ok(())
}

/// Returns whether there is code.
fn remember(program: Program, build: Build) -> bool {
    let has_code = build.executable.is_some();
    lock(&BUILDS).insert(program, build);
    has_code
}

/// The program that has the code for another.
fn executable(program: Program) -> Option<Program> {
    lock(&BUILDS).get(&program).map_or(Some(program), |build| build.executable)
}

unsafe extern "C" fn build_program(
    program: Program,
    count: u32,
    devices: *const Device,
    options: *const c_char,
    done: Callback,
    data: *mut c_void,
) -> Status {
    // SAFETY: all are the caller's, and go where the caller has meant them to.
    unsafe {
        let source = below().source(program).unwrap_or_default();
        let is_valid = !source.is_empty() && (count == 0) == devices.is_null() && (done.is_some() || data.is_null());
        let request = request(list(devices, count).or_else(|| below().devices(program).ok()).filter(|_| is_valid));
        let build = request.map_or(Ok(None), |request| {
            start_over(program)?;
            request.build(program, &source, &text(options))
        });
        let status = match build {
            Ok(None) => return below().build_program(program, count, devices, options, done, data),
            Ok(Some(build)) => {
                if remember(program, build) {
                    SUCCESS
                } else {
                    BUILD_PROGRAM_FAILURE
                }
            }
            Err(status) => status,
        };
        done.into_iter()
            .filter(|_| matches!(status, SUCCESS | BUILD_PROGRAM_FAILURE))
            .for_each(|done| done(program, data));
        status
    }
}

unsafe extern "C" fn compile_program(
    program: Program,
    count: u32,
    devices: *const Device,
    options: *const c_char,
    header_count: u32,
    headers: *const Program,
    header_names: *const *const c_char,
    done: Callback,
    data: *mut c_void,
) -> Status {
    // SAFETY: they are the caller's.
    start_over(program).err().unwrap_or_else(|| unsafe {
        below().compile_program(program, count, devices, options, header_count, headers, header_names, done, data)
    })
}

unsafe extern "C" fn link_program(
    context: Context,
    count: u32,
    devices: *const Device,
    options: *const c_char,
    input_count: u32,
    inputs: *const Program,
    done: Callback,
    data: *mut c_void,
    status: *mut Status,
) -> Program {
    // SAFETY: all are the caller's, and go where the caller has meant them to.
    unsafe {
        // A program that is built cannot be linked again, though to Clover ours is only compiled.
        if list(inputs, input_count)
            .is_some_and(|inputs| inputs.iter().any(|&input| executable(input).is_some_and(|own| own != input)))
        {
            status.as_mut().into_iter().for_each(|status| *status = INVALID_OPERATION);
            return Handle::NULL;
        }
        // With any other option it is a library, or a mistake for Clover to report.
        let is_final = text(options).split_whitespace().all(|option| option.starts_with("-cl-"))
            && (count == 0) == devices.is_null()
            && (done.is_some() || data.is_null());
        let request =
            request(list(devices, count).or_else(|| below().context_devices(context).ok()).filter(|_| is_final));
        let linked = request.and_then(|request| {
            let library = request.link_library(&list(inputs, input_count)?).ok()?;
            let build = request.finish(library).ok().flatten();
            build.map(|build| (library, build)).or_else(|| {
                below().release(library);
                None
            })
        });
        let Some((library, build)) = linked else {
            return below().link_program(context, count, devices, options, input_count, inputs, done, data, status);
        };
        let own = if remember(library, build) { SUCCESS } else { LINK_PROGRAM_FAILURE };
        status.as_mut().into_iter().for_each(|status| *status = own);
        done.into_iter().for_each(|done| done(library, data));
        library
    }
}

unsafe extern "C" fn release_program(program: Program) -> Status {
    if below().is_last_reference(program) {
        forget(program);
    }
    // SAFETY: it is the caller's.
    unsafe { below().release_program(program) }
}

unsafe extern "C" fn get_program_info(
    program: Program,
    name: u32,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> Status {
    let own = executable(program).filter(|_| (info::BINARY_SIZES..=info::KERNEL_NAMES).contains(&name));
    // SAFETY: they are the caller's.
    unsafe { below().get_program_info(own.unwrap_or(program), name, room, value, size) }
}

unsafe extern "C" fn get_program_build_info(
    program: Program,
    device: Device,
    name: u32,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> Status {
    let log = lock(&BUILDS).get(&program).map(|build| build.log.clone());
    // SAFETY: they are the caller's.
    unsafe {
        match (name, executable(program), log) {
            (info::BUILD_STATUS, None, _) => reply(&BUILD_ERROR.to_ne_bytes(), room, value, size),
            (info::BUILD_LOG, _, Some(log)) if let Ok(first) = below().log(program, device) => {
                reply(format!("{first}{log}\0").as_bytes(), room, value, size)
            }
            (info::BINARY_TYPE, Some(own), _) => below().get_program_build_info(own, device, name, room, value, size),
            _ => below().get_program_build_info(program, device, name, room, value, size),
        }
    }
}

unsafe extern "C" fn create_kernel(program: Program, name: *const c_char, status: *mut Status) -> Kernel {
    // SAFETY: they are the caller's.
    unsafe {
        executable(program).map(|own| below().create_kernel(own, name, status)).unwrap_or_else(|| {
            status.as_mut().into_iter().for_each(|status| *status = INVALID_PROGRAM_EXECUTABLE);
            Handle::NULL
        })
    }
}

unsafe extern "C" fn create_kernels_in_program(
    program: Program,
    room: u32,
    kernels: *mut Kernel,
    count: *mut u32,
) -> Status {
    // SAFETY: they are the caller's.
    executable(program).map_or(INVALID_PROGRAM_EXECUTABLE, |own| unsafe {
        below().create_kernels_in_program(own, room, kernels, count)
    })
}

unsafe extern "C" fn get_kernel_info(
    kernel: Kernel,
    name: u32,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> Status {
    // SAFETY: they are the caller's, and on success `value` holds a program.
    unsafe {
        let (status, place) = (below().get_kernel_info(kernel, name, room, value, size), value.cast::<Program>());
        if status == SUCCESS && name == info::KERNEL_PROGRAM && !place.is_null() {
            let owner = lock(&BUILDS)
                .iter()
                .find(|(_, build)| build.executable == Some(place.read_unaligned()))
                .map(|(program, _)| *program);
            owner.into_iter().for_each(|program| place.write_unaligned(program));
        }
        status
    }
}
