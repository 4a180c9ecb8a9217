//! The edge that talks to C: the functions that we export, those of AMD's that we call, and the program's memory.

pub mod comgr;
mod host_memory;
mod rocr;
mod thunk;

pub use host_memory::HostMemory;
