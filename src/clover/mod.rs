//! What `amdopt exec` puts into a program that uses Mesa's Clover on TeraScale. See docs/clover.md.
//!
//! `libamdopt.so` is a layer of the OpenCL loader, which builds programs with amdopt. For a simulated GPU it also stands
//! between Mesa and Mesa's own stand-in for the kernel, and runs the command streams. All `unsafe` code is in `ffi`.

mod build;
mod command_stream;
#[allow(unsafe_code, reason = "the edge that talks to C")]
mod ffi;
