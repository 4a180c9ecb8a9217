//! One SSA form for every dialect: ops, typed values, attributes, regions and locations.

mod attrs;
mod builder;
mod cfg;
mod effects;
mod flow;
mod function;
mod ids;
mod interface;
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

/// A variable in local memory, or a constant table.
#[derive(Clone, Debug)]
pub struct Global<'a> {
    pub name: &'a str,
    pub space: Space,
    pub size: u32,
    pub align: u32,
    /// A table's contents. Bytes past the end are zero.
    pub data: Vec<u8>,
    /// The offsets of dwords to which another global's address is added, and that global.
    pub pointers: Vec<(u32, u32)>,
    pub loc: Loc,
}

#[derive(Clone, Default)]
pub struct Module<'a> {
    /// The chip that the input names.
    pub cpu: Option<&'a str>,
    pub globals: Vec<Global<'a>>,
    /// That of the module's shader, if it is one.
    pub interface: Vec<Variable<'a>>,
    pub functions: Vec<Function<'a>>,
}
