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

use crate::error::Loc;
use crate::spec::Space;

/// How deep regions may nest. The passes recurse over them.
pub const MAX_NESTING: usize = 2000;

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
