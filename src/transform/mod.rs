//! The passes that all targets share, apart from rewriting.

mod dce;
mod derivatives;
mod discards;
mod fold_offsets;
mod if_convert;
mod inline;
mod irreducible;
mod legalize;
mod locks;
mod merge_accesses;
mod polynomial;
mod promote;
mod structurize;

pub use dce::dce;
pub use derivatives::hoist_derivatives;
pub use discards::bound_discards;
pub use fold_offsets::fold_offsets;
pub use if_convert::if_convert;
pub use inline::inline;
pub use legalize::legalize;
pub use locks::release_in_loops;
pub use merge_accesses::merge_accesses;
pub use promote::promote_allocas;
pub use structurize::structurize;
