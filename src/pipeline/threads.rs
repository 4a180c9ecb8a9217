//! Threads that take a share of a compilation.

use crate::error::FileNames;
use std::thread::{Builder, Scope, ScopedJoinHandle};

/// The passes recurse over regions, which may nest `MAX_NESTING` deep. Only what is used gets memory.
pub const STACK_BYTES: usize = 64 << 20;

/// The worker has the stack that the passes need, and this thread's file names.
pub fn spawn_worker<'s, T: Send + 's>(
    scope: &'s Scope<'s, '_>,
    work: impl FnOnce() -> T + Send + 's,
) -> std::io::Result<ScopedJoinHandle<'s, T>> {
    let names = FileNames::current();
    Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || names.enter(work))
}
