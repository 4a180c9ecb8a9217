//! What passes of both families ask about a function. Nothing here changes one.

mod alignment;
mod provenance;
mod uniformity;

pub use alignment::Alignments;
pub use provenance::{ARGUMENTS, BUFFERS, Origin, TABLES, origins};
pub use uniformity::{Uniformity, uniformity};
