//! The passes that all targets share, apart from rewriting.

mod dce;
mod derivatives;
mod discards;
mod fold_offsets;
mod if_convert;
mod induction;
mod inline;
mod legalize;
mod locks;
mod merge_accesses;
mod optimize;
mod polynomial;
mod promote;
mod reassociate;
mod short_division;
mod small_arrays;
mod split_variables;
mod structurize;
mod wave_atomics;

pub use dce::dce;
pub use derivatives::hoist_derivatives;
pub use discards::bound_discards;
pub use fold_offsets::fold_offsets;
pub use if_convert::if_convert;
pub use induction::reduce_strength;
pub use inline::inline;
pub use legalize::legalize;
pub use locks::release_in_loops;
pub use merge_accesses::merge_accesses;
pub use optimize::{canonicalize, cse, optimize};
pub use promote::promote_allocas;
pub use reassociate::reassociate;
pub use short_division::shorten_divisions;
pub use structurize::structurize;
pub use wave_atomics::combine_atomics;
