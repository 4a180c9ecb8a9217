//! The TeraScale simulator.

mod alu;
mod code;
mod exported;
mod graphics;
mod in_flight;
mod kernel;
mod shader;
mod transfer;
mod wave;
mod whole_transfer;

pub use exported::{Exported, Vector};
pub use kernel::{Dispatch, simulate};
pub use shader::{Bindings, Pixel, Shader};
