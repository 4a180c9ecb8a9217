//! What `libamdopt.so` needs inside any program that `amdopt exec` runs, whichever driver that uses.

mod codegen;
#[allow(unsafe_code, reason = "the edge that talks to C")]
pub mod ffi;
mod lines;
mod settings;

pub use lines::KnownText;
pub use settings::{Mark, Settings, Simulation};

pub fn warn(message: &str) {
    use std::io::Write;
    let _ = writeln!(std::io::stderr(), "amdopt: warning: {message}");
}

/// Ends the program, as a fault of a real GPU does.
pub fn stop(message: &str) -> ! {
    use std::io::Write;
    ffi::flush_streams();
    let _ = writeln!(std::io::stderr(), "amdopt: error: {message}");
    Settings::current().into_iter().for_each(|settings| settings.leave(Mark::Stopped));
    ffi::exit_at_once(1)
}

/// A thread that has panicked has stopped the program too.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
