//! The edge that talks to C: the OpenCL loader above Clover, and libdrm below it.

mod drm;
mod layer;
pub mod opencl;
