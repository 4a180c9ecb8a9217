//! The TeraScale simulator.

mod alu;
mod transfer;
mod wave;

pub use wave::simulate;
