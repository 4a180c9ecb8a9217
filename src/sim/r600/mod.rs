//! The TeraScale simulator.

mod alu;
mod graphics;
mod shader;
mod transfer;
mod wave;

pub use shader::{Bindings, Exported, Pixel, Shader, Vector};
pub use wave::simulate;
