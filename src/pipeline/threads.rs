//! The stacks that compilations run on, and the threads that take a share of one.

use crate::error::FileNames;
use corosensei::stack::DefaultStack;
use std::thread::{Builder, Scope, ScopedJoinHandle};

/// The passes recurse over regions, which may nest `MAX_NESTING` deep. Only what is used gets memory.
pub const STACK_BYTES: usize = 64 << 20;

/// Runs on this thread, but on a stack that is large enough whatever the caller's is.
pub fn on_large_stack<T>(work: impl FnOnce() -> T) -> T {
    corosensei::on_stack(DefaultStack::new(STACK_BYTES).expect("there is address space for a stack"), work)
}

/// The worker has the stack that the passes need, and this thread's file names.
pub fn spawn_worker<'s, T: Send + 's>(
    scope: &'s Scope<'s, '_>,
    work: impl FnOnce() -> T + Send + 's,
) -> std::io::Result<ScopedJoinHandle<'s, T>> {
    let names = FileNames::current();
    Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || names.enter(work))
}
