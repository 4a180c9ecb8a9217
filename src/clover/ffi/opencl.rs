//! The OpenCL functions below our layer.

use std::ffi::{CString, c_char, c_void};
use std::ptr::{null, null_mut};

/// A handle that the runtime has made.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Handle(usize);

pub type Context = Handle;
pub type Device = Handle;
pub type Kernel = Handle;
pub type Program = Handle;
pub type Status = i32;
pub type Callback = Option<unsafe extern "C" fn(Program, *mut c_void)>;

pub const SUCCESS: Status = 0;
pub const BUILD_PROGRAM_FAILURE: Status = -11;
const COMPILE_PROGRAM_FAILURE: Status = -15;
pub const LINK_PROGRAM_FAILURE: Status = -17;
pub const INVALID_VALUE: Status = -30;
const INVALID_BUILD_OPTIONS: Status = -43;
pub const INVALID_PROGRAM_EXECUTABLE: Status = -45;
pub const INVALID_OPERATION: Status = -59;
const INVALID_COMPILER_OPTIONS: Status = -66;

const CREATE_LIBRARY: &str = "-create-library";

/// The names of what can be asked.
pub mod info {
    pub const PLATFORM_NAME: u32 = 0x902;
    pub const DEVICE_NAME: u32 = 0x102b;
    pub const DEVICE_PLATFORM: u32 = 0x1031;
    pub const CONTEXT_DEVICES: u32 = 0x1081;
    pub const REFERENCE_COUNT: u32 = 0x1160;
    pub const CONTEXT: u32 = 0x1161;
    pub const DEVICES: u32 = 0x1163;
    pub const SOURCE: u32 = 0x1164;
    pub const BINARY_SIZES: u32 = 0x1165;
    pub const BINARIES: u32 = 0x1166;
    pub const KERNEL_NAMES: u32 = 0x1168;
    pub const BUILD_STATUS: u32 = 0x1181;
    pub const BUILD_LOG: u32 = 0x1183;
    pub const BINARY_TYPE: u32 = 0x1184;
    pub const KERNEL_PROGRAM: u32 = 0x1194;
}

/// The start of `cl_icd_dispatch`.
#[derive(Clone, Copy)]
pub struct OpenCl(pub &'static [usize; OpenCl::ENTRIES]);

/// Makes a method for each function, and names its place in the table.
macro_rules! functions {
    ($($place:ident = $index:literal: fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        impl OpenCl {$(
            pub const $place: usize = $index;

            /// # Safety
            ///
            /// The arguments must be as OpenCL asks.
            #[allow(clippy::too_many_arguments, reason = "they are OpenCL's")]
            pub unsafe fn $name(self, $($argument: $type),*) -> $result {
                let address = std::ptr::with_exposed_provenance::<c_void>(self.0[OpenCl::$place]);
                // SAFETY: this is the type of the function at that place, and the caller vouches for the arguments.
                unsafe { std::mem::transmute::<*const c_void, unsafe extern "C" fn($($type),*) -> $result>(address)($($argument),*) }
            }
        )*}
    };
}

functions! {
    GET_PLATFORM_INFO = 1: fn get_platform_info(platform: Handle, name: u32, room: usize, value: *mut c_void, size: *mut usize) -> Status;
    GET_DEVICE_INFO = 3: fn get_device_info(device: Device, name: u32, room: usize, value: *mut c_void, size: *mut usize) -> Status;
    GET_CONTEXT_INFO = 8: fn get_context_info(context: Context, name: u32, room: usize, value: *mut c_void, size: *mut usize) -> Status;
    CREATE_PROGRAM_WITH_BINARY = 27: fn create_program_with_binary(
        context: Context, count: u32, devices: *const Device, sizes: *const usize, binaries: *const *const u8,
        statuses: *mut Status, status: *mut Status) -> Program;
    RELEASE_PROGRAM = 29: fn release_program(program: Program) -> Status;
    BUILD_PROGRAM = 30: fn build_program(
        program: Program, count: u32, devices: *const Device, options: *const c_char, done: Callback, data: *mut c_void) -> Status;
    GET_PROGRAM_INFO = 32: fn get_program_info(program: Program, name: u32, room: usize, value: *mut c_void, size: *mut usize) -> Status;
    GET_PROGRAM_BUILD_INFO = 33: fn get_program_build_info(
        program: Program, device: Device, name: u32, room: usize, value: *mut c_void, size: *mut usize) -> Status;
    CREATE_KERNEL = 34: fn create_kernel(program: Program, name: *const c_char, status: *mut Status) -> Kernel;
    CREATE_KERNELS_IN_PROGRAM = 35: fn create_kernels_in_program(program: Program, room: u32, kernels: *mut Kernel, count: *mut u32) -> Status;
    GET_KERNEL_INFO = 39: fn get_kernel_info(kernel: Kernel, name: u32, room: usize, value: *mut c_void, size: *mut usize) -> Status;
    COMPILE_PROGRAM = 98: fn compile_program(
        program: Program, count: u32, devices: *const Device, options: *const c_char, header_count: u32,
        headers: *const Program, header_names: *const *const c_char, done: Callback, data: *mut c_void) -> Status;
    LINK_PROGRAM = 99: fn link_program(
        context: Context, count: u32, devices: *const Device, options: *const c_char, input_count: u32,
        inputs: *const Program, done: Callback, data: *mut c_void, status: *mut Status) -> Program;
}

impl Handle {
    pub const NULL: Handle = Handle(0);
}

fn check(status: Status) -> Result<(), Status> {
    if status == SUCCESS { Ok(()) } else { Err(status) }
}

/// `ask` takes the room, the place for the value, and that for its size.
fn answer(ask: impl Fn(usize, *mut c_void, *mut usize) -> Status) -> Result<Vec<u8>, Status> {
    let mut size = 0;
    check(ask(0, null_mut(), &raw mut size))?;
    let mut bytes = vec![0; size];
    check(ask(size, bytes.as_mut_ptr().cast(), null_mut())).map(|()| bytes)
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned()
}

fn words(bytes: &[u8]) -> impl Iterator<Item = usize> {
    bytes.as_chunks().0.iter().map(|&word| usize::from_ne_bytes(word))
}

fn handle(bytes: Vec<u8>) -> Handle {
    words(&bytes).next().map_or(Handle::NULL, Handle)
}

impl OpenCl {
    pub const ENTRIES: usize = 100;

    pub fn device_name(self, device: Device) -> Result<String, Status> {
        self.device_info(device, info::DEVICE_NAME).map(text)
    }

    fn device_info(self, device: Device, name: u32) -> Result<Vec<u8>, Status> {
        // SAFETY: `answer` has that much room.
        answer(|room, value, size| unsafe { self.get_device_info(device, name, room, value, size) })
    }

    pub fn platform_name(self, device: Device) -> Result<String, Status> {
        let platform = handle(self.device_info(device, info::DEVICE_PLATFORM)?);
        // SAFETY: `answer` has that much room.
        answer(|room, value, size| unsafe { self.get_platform_info(platform, info::PLATFORM_NAME, room, value, size) })
            .map(text)
    }

    pub fn context_devices(self, context: Context) -> Result<Vec<Device>, Status> {
        // SAFETY: `answer` has that much room.
        let bytes = answer(|room, value, size| unsafe {
            self.get_context_info(context, info::CONTEXT_DEVICES, room, value, size)
        })?;
        Ok(words(&bytes).map(Handle).collect())
    }

    fn program_info(self, program: Program, name: u32) -> Result<Vec<u8>, Status> {
        // SAFETY: `answer` has that much room, and none of ours asks so for the binaries.
        answer(|room, value, size| unsafe { self.get_program_info(program, name, room, value, size) })
    }

    pub fn devices(self, program: Program) -> Result<Vec<Device>, Status> {
        Ok(words(&self.program_info(program, info::DEVICES)?).map(Handle).collect())
    }

    pub fn source(self, program: Program) -> Result<String, Status> {
        self.program_info(program, info::SOURCE).map(text)
    }

    pub fn is_last_reference(self, program: Program) -> bool {
        self.program_info(program, info::REFERENCE_COUNT).is_ok_and(|count| count == 1u32.to_ne_bytes())
    }

    pub fn log(self, program: Program, device: Device) -> Result<String, Status> {
        // SAFETY: `answer` has that much room.
        answer(|room, value, size| unsafe {
            self.get_program_build_info(program, device, info::BUILD_LOG, room, value, size)
        })
        .map(text)
    }

    pub fn binaries(self, program: Program) -> Result<Vec<Vec<u8>>, Status> {
        let mut binaries =
            Vec::from_iter(words(&self.program_info(program, info::BINARY_SIZES)?).map(|size| vec![0u8; size]));
        let mut places = Vec::from_iter(binaries.iter_mut().map(|binary| binary.as_mut_ptr()));
        let room = size_of_val(&places[..]);
        // SAFETY: each place has the room that the runtime has asked for.
        check(unsafe { self.get_program_info(program, info::BINARIES, room, places.as_mut_ptr().cast(), null_mut()) })
            .map(|()| binaries)
    }

    /// It fails as a build would.
    pub fn compile(self, program: Program, devices: &[Device], options: &str) -> Result<(), Status> {
        let (count, options) = (devices.len() as u32, CString::new(options).map_err(|_| INVALID_VALUE)?);
        // SAFETY: the list has that length, and the options are a C string.
        match unsafe {
            self.compile_program(
                program,
                count,
                devices.as_ptr(),
                options.as_ptr(),
                0,
                null(),
                null(),
                None,
                null_mut(),
            )
        } {
            COMPILE_PROGRAM_FAILURE => Err(BUILD_PROGRAM_FAILURE),
            INVALID_COMPILER_OPTIONS => Err(INVALID_BUILD_OPTIONS),
            status => check(status),
        }
    }

    pub fn link_library(self, inputs: &[Program], devices: &[Device]) -> Result<Program, Status> {
        let context = handle(self.program_info(*inputs.first().ok_or(INVALID_VALUE)?, info::CONTEXT)?);
        let (mut status, options) = (SUCCESS, CString::new(CREATE_LIBRARY).unwrap_or_default());
        let [count, input_count] = [devices.len(), inputs.len()].map(|count| count as u32);
        // SAFETY: the lists have those lengths, and the options are a C string.
        let library = unsafe {
            self.link_program(
                context,
                count,
                devices.as_ptr(),
                options.as_ptr(),
                input_count,
                inputs.as_ptr(),
                None,
                null_mut(),
                &raw mut status,
            )
        };
        check(status).map(|()| library).inspect_err(|_| self.release(library))
    }

    /// A built program, in the context of `sibling`.
    pub fn load(self, sibling: Program, devices: &[Device], binaries: &[Vec<u8>]) -> Result<Program, Status> {
        let (context, mut status) = (handle(self.program_info(sibling, info::CONTEXT)?), SUCCESS);
        let (sizes, places): (Vec<_>, Vec<_>) = binaries.iter().map(|binary| (binary.len(), binary.as_ptr())).unzip();
        let count = devices.len().min(binaries.len()) as u32;
        // SAFETY: each list has at least that length.
        unsafe {
            let program = self.create_program_with_binary(
                context,
                count,
                devices.as_ptr(),
                sizes.as_ptr(),
                places.as_ptr(),
                null_mut(),
                &raw mut status,
            );
            check(status)?;
            check(self.build_program(program, 0, null(), null(), None, null_mut())).map(|()| program)
        }
    }

    pub fn release(self, program: Program) {
        // SAFETY: it is one that we hold, or null, which the loader refuses.
        unsafe { self.release_program(program) };
    }
}
