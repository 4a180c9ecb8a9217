//! What `amdopt exec` puts into a program that uses AMD's HIP or OpenCL runtime.
//!
//! `libamdopt.so` is preloaded, so its functions come before those of the same names in AMD's libraries. It stands in
//! front of comgr's code generation, and in the place of the kernel driver's thunk. Outside `amdopt exec` each passes
//! its call on. All `unsafe` code is in `ffi`.

mod address_space;
mod codegen;
mod device;
mod events;
#[allow(unsafe_code, reason = "the edge that talks to C")]
mod ffi;
mod kernels;
mod queues;
mod relocated;
mod settings;
mod shim;
mod topology;
mod view;

pub use settings::{Mark, Settings, Simulation};

/// The names of the kernels that HIP and OpenCL bring for their own copies and fills start so.
const RUNTIME_KERNELS: &str = "__amd_rocclr_";

fn warn(message: &str) {
    use std::io::Write;
    let _ = writeln!(std::io::stderr(), "amdopt: warning: {message}");
}

/// Ends the program, as a fault of a real GPU does.
fn stop(message: &str) -> ! {
    use std::io::Write;
    ffi::flush_streams();
    let _ = writeln!(std::io::stderr(), "amdopt: error: {message}");
    Settings::current().into_iter().for_each(|settings| settings.leave(Mark::Stopped));
    ffi::exit_at_once(1)
}

/// A thread that has panicked has stopped the program too.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
