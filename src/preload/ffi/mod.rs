//! The C library and the dynamic linker.

pub mod library;

/// Writes out what the program has printed so far.
pub fn flush_streams() {
    // SAFETY: a null stream means all that are open.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

/// Runs no destructor: the runtime's would wait for the kernel that has just been stopped.
pub fn exit_at_once(status: i32) -> ! {
    // SAFETY: it asks nothing of its caller.
    unsafe { libc::_exit(status) }
}
