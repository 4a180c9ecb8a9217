//! What passes of both families ask about a function. Nothing here changes one.

mod alignment;
mod bounds;
mod clobber;
mod provenance;
mod uniformity;

pub use alignment::Alignments;
pub use bounds::greatest;
pub use clobber::{Clobber, unclobbered_loads};
pub use provenance::{ARGUMENTS, BUFFERS, Origin, TABLES, origins};
pub use uniformity::{Uniformity, uniformity};
