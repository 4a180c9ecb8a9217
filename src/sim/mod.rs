//! Runs kernels without a GPU: IR on the reference interpreter, and machine code on a strict simulator.

mod alu;
mod interpret;
mod launch;
mod memory;
mod races;
mod transfer;
mod wave;

pub use interpret::interpret;
pub use launch::{Argument, Conditions, Launch, MAX_GROUP_SIZE};
pub use wave::simulate;
