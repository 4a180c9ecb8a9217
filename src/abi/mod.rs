//! Where a kernel finds its arguments and variables. The compiler and the launcher both follow this; see docs/abi.md.

pub mod clover;
pub mod hsa;
pub mod shader;

use crate::error::Result;
use crate::ir::{Attrs, Function, Global, Key, Type, address_operand};
use crate::spec::{Chip, Space};
use crate::tables::feature;

/// The argument buffer starts with the number of groups, the global size and the local size, by axis.
pub const FIRST_ARGUMENT: u32 = 36;

/// A `constant` pointer that may point to more than one kind of memory says which in its top two bits.
pub const TABLE_TAG: u32 = 0x8000_0000;
pub const ARGUMENT_TAG: u32 = 0xc000_0000;

pub const MAX_TABLE_BYTES: u32 = 1 << 26;

/// The fetch buffer, and the RAT, that hold what returning atomics found. These are Mesa's numbers.
pub const RETURN_BUFFER: u8 = 160;

/// A kernel must fit work-groups of this size, unless it names another. It is OpenCL's limit on these chips.
pub const DEFAULT_GROUP_SIZE: u32 = 256;
pub const MAX_GROUP_SIZE: u32 = 1024;

/// A size and an alignment, in bytes.
pub type Shape = (u32, u32);

/// Places things one after another from 0. Returns their offsets, and the end.
pub fn pack(shapes: impl IntoIterator<Item = Shape>) -> (Vec<u32>, u32) {
    let mut end = 0u32;
    let place = |(size, align): Shape| {
        let offset = end.checked_next_multiple_of(align.max(1)).unwrap_or(u32::MAX);
        end = offset.saturating_add(size);
        offset
    };
    (shapes.into_iter().map(place).collect(), end)
}

/// The offset of each argument, and of the implicit ones after them: the dimensions, then the global offset.
/// Alignment counts from the first argument, not from the start of the buffer.
pub fn argument_offsets(shapes: impl IntoIterator<Item = Shape>) -> (Vec<u32>, u32) {
    let (offsets, end) = pack(shapes);
    let absolute = |offset: u32| offset.saturating_add(FIRST_ARGUMENT);
    (offsets.into_iter().map(absolute).collect(), absolute(end).saturating_add(3) & !3)
}

pub fn parameter_shapes(f: &Function) -> Vec<Shape> {
    let shapes = f.params().iter().zip(&f.param_attrs).map(|(&param, attrs)| {
        let natural = f.ty(param).bytes().next_power_of_two();
        let align = if f.ty(param).is_vector() { natural } else { natural.min(8) };
        attrs.get(Key::ByValue).map_or((natural, align), |size| (size, attrs.align()))
    });
    shapes.collect()
}

/// What a `local` argument points to starts on a multiple of this. A cast may ask for more than its type does.
pub fn local_alignment(parameter: Attrs) -> u32 {
    parameter.align().clamp(16, 128)
}

/// A global's bytes, given the address of each global.
pub fn table_contents(table: &Global, addresses: &[impl Copy + Into<u64>], pointer: Type) -> Vec<u8> {
    let mut bytes = table.data.clone();
    bytes.resize(table.size as usize, 0);
    for &(offset, target) in &table.pointers {
        let address = pointer_addend(table, offset).wrapping_add(addresses[target as usize].into()).to_le_bytes();
        bytes[offset as usize..]
            .iter_mut()
            .zip(&address[..pointer.bytes() as usize])
            .for_each(|(old, new)| *old = *new);
    }
    bytes
}

/// What a global holds where an address is to be added.
pub fn pointer_addend(table: &Global, offset: u32) -> u64 {
    table.data[offset as usize..].iter().take(8).rfold(0, |all, &byte| all << 8 | u64::from(byte))
}

pub fn pointer_type(space: Space, is_gcn: bool) -> Type {
    if is_gcn && matches!(space, Space::Global | Space::Constant | Space::Flat) { Type::I64 } else { Type::I32 }
}

/// Fails on IR that was made for the other family.
pub fn check_pointers(f: &Function, chip: &Chip) -> Result<()> {
    if f.shader_stage().is_some() && chip.is_gcn() {
        return f.loc.fail(format!("shaders compile for TeraScale alone, and {} is a GCN chip", chip.name));
    }
    let params = f.params().iter().zip(&f.param_attrs).filter_map(|(&param, attrs)| {
        Some((attrs.space().or(attrs.get(Key::ByValue).map(|_| Space::Constant))?, param, f.loc))
    });
    let ops = f.all_ops().into_iter().map(|op| &f.ops[op]);
    let accesses = ops.filter_map(|op| Some((f.space_of(op)?, op.operands[address_operand(op)?], op.loc)));
    for (space, pointer, loc) in params.chain(accesses) {
        let (found, expected, name) = (f.ty(pointer), pointer_type(space, chip.is_gcn()), space.name());
        if space == Space::Flat && !chip.has(feature::FLAT) {
            return loc.fail(format!("{} has no flat addressing, so it cannot follow a generic pointer", chip.name));
        }
        if found != expected {
            return loc.fail(format!(
                "a {name} pointer is an {expected} on {}, not an {found}: this IR is for the other family",
                chip.name
            ));
        }
    }
    Ok(())
}
