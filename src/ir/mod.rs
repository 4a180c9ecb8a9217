//! One SSA form for every dialect: ops, typed values, attributes, regions and locations.

mod attrs;
mod builder;
mod cfg;
mod effects;
mod flow;
mod function;
mod ids;
mod interface;
mod linear;
mod lists;
mod memory;
mod module;
mod signature;
mod terms;
mod types;
mod verify;

pub use attrs::*;
pub use builder::*;
pub use cfg::*;
pub use effects::*;
pub use flow::*;
pub use function::*;
pub use ids::*;
pub use interface::*;
pub use linear::*;
pub use lists::*;
pub use memory::*;
pub use module::*;
pub use signature::*;
pub use terms::*;
pub use types::*;
pub use verify::*;

use crate::error::{Loc, Result};
use crate::spec::Space;

/// How deep regions may nest. The passes recurse over them.
pub const MAX_NESTING: usize = 2000;
/// In one function, once its calls are inlined and its vectors split.
pub const MAX_OPS: usize = 1_000_000;
/// For the operands and attributes of a module.
const MAX_ARENA_BYTES: usize = 512 << 20;

impl Function<'_> {
    /// For whatever makes many ops out of little text.
    #[inline]
    pub fn check_size(&self, loc: Loc) -> Result<()> {
        if self.ops.len() > MAX_OPS || self.values.len() > 4 * MAX_OPS || self.arena.allocated_bytes() > MAX_ARENA_BYTES
        {
            return loc.fail(format!(
                "with its calls inlined and its vectors split, a function has at most {MAX_OPS} ops, {} values and {} MiB of operands",
                4 * MAX_OPS,
                MAX_ARENA_BYTES >> 20
            ));
        }
        Ok(())
    }
}
