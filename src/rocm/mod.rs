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
mod shim;
mod source;
mod topology;
mod view;

/// The names of the kernels that HIP and OpenCL bring for their own copies and fills start so.
const RUNTIME_KERNELS: &str = "__amd_rocclr_";
