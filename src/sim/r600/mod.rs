//! The TeraScale simulator.

mod alu;
mod graphics;
mod kernel;
mod shader;
mod transfer;
mod wave;

pub use kernel::simulate;
pub use shader::{Bindings, Exported, Pixel, Shader, Vector};
