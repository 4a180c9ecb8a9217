//! The part of OpenGL that it takes to draw with compiled shaders on the simulator.

mod commands;
mod compute;
pub mod picture;
mod program;
mod raster;
mod shader_test;

pub use program::{Program, Stage};
pub use raster::{Frame, Mesh, State};
pub use shader_test::run_shader_test;
