//! The passes that all targets share, apart from rewriting.

mod dce;
mod if_convert;
mod inline;
mod irreducible;
mod legalize;
mod promote;
mod provenance;
mod structurize;

pub use dce::dce;
pub use if_convert::if_convert;
pub use inline::inline;
pub use legalize::legalize;
pub use promote::promote_allocas;
pub use provenance::{Origin, origins};
pub use structurize::structurize;
