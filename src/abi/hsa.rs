//! The argument segment of an HSA kernel: its own arguments, then the hidden ones of code object version 5.

use super::{pack, parameter_shapes};
use crate::ir::{Function, Key};
use crate::spec::{Chip, Space};
use crate::tables::feature;
use serde::{Deserialize, Serialize};

const HIDDEN_BYTES: u32 = 256;
pub const BLOCK_COUNTS: u32 = 0;
pub const GROUP_SIZES: u32 = 12;
pub const PRIVATE_BASE: u32 = 192;
pub const SHARED_BASE: u32 = 196;

/// A kernel's `hidden_arguments` has a bit for each of these that it lacks the attribute `amdgpu-no-...` for.
/// The first stands for all that are not optional.
pub const OPTIONAL: [&str; 7] = [
    "implicitarg-ptr",
    "hostcall-ptr",
    "multigrid-sync-arg",
    "heap-ptr",
    "default-queue",
    "completion-action",
    "queue-ptr",
];

/// Each with its offset, its size, and its bit in [`OPTIONAL`].
#[rustfmt::skip]
const HIDDEN: [(&str, u32, u32, usize); 22] = [
    ("block_count_x", BLOCK_COUNTS, 4, 0), ("block_count_y", 4, 4, 0), ("block_count_z", 8, 4, 0),
    ("group_size_x", GROUP_SIZES, 2, 0), ("group_size_y", 14, 2, 0), ("group_size_z", 16, 2, 0),
    ("remainder_x", 18, 2, 0), ("remainder_y", 20, 2, 0), ("remainder_z", 22, 2, 0),
    ("global_offset_x", 40, 8, 0), ("global_offset_y", 48, 8, 0), ("global_offset_z", 56, 8, 0),
    ("grid_dims", 64, 2, 0),
    ("hostcall_buffer", 80, 8, 1), ("multigrid_sync_arg", 88, 8, 2), ("heap_v1", 96, 8, 3),
    ("default_queue", 104, 8, 4), ("completion_action", 112, 8, 5),
    ("dynamic_lds_size", 120, 4, 0), ("private_base", PRIVATE_BASE, 4, 0), ("shared_base", SHARED_BASE, 4, 0),
    ("queue_ptr", 200, 8, 6),
];

/// An argument, as the metadata note describes it.
#[derive(Clone, Serialize, Deserialize)]
pub struct ArgumentMetadata {
    #[serde(rename = ".address_space", skip_serializing_if = "Option::is_none")]
    pub address_space: Option<String>,
    #[serde(rename = ".offset")]
    pub offset: u32,
    #[serde(rename = ".pointee_align", skip_serializing_if = "Option::is_none")]
    pub pointee_align: Option<u32>,
    #[serde(rename = ".size")]
    pub size: u32,
    #[serde(rename = ".value_kind")]
    pub value_kind: String,
}

pub struct Segment {
    pub arguments: Vec<ArgumentMetadata>,
    /// Where the hidden arguments start, or would.
    pub hidden_offset: u32,
    pub size: u32,
    pub align: u32,
}

impl Segment {
    pub fn of(f: &Function, chip: &Chip) -> Segment {
        Segment::with_hidden(f, chip, f.attrs.get(Key::HiddenArguments).unwrap_or(0))
    }

    pub fn with_hidden(f: &Function, chip: &Chip, wanted: u32) -> Segment {
        let shapes = parameter_shapes(f);
        let (offsets, end) = pack(shapes.iter().copied());
        let hidden_offset = end.saturating_add(7) & !7;
        let own = f.param_attrs.iter().zip(&shapes).zip(offsets).map(|((attrs, &(size, _)), offset)| {
            let (kind, space) = match attrs.space() {
                None => ("by_value", None),
                Some(Space::Local) => ("dynamic_shared_pointer", Some("local")),
                Some(Space::Flat) => ("global_buffer", Some("generic")),
                Some(space) => ("global_buffer", Some(space.name())),
            };
            let pointee_align = (space == Some("local")).then(|| attrs.align());
            ArgumentMetadata {
                address_space: space.map(str::to_owned),
                offset,
                pointee_align,
                size,
                value_kind: kind.to_owned(),
            }
        });
        let applies = |&&(name, .., bit): &&(&str, u32, u32, usize)| match name {
            _ if wanted & wanted >> bit & 1 == 0 => false,
            "dynamic_lds_size" => f.param_attrs.iter().any(|attrs| attrs.space() == Some(Space::Local)),
            "private_base" | "shared_base" => !chip.has(feature::GLOBAL),
            _ => true,
        };
        let hidden = HIDDEN.iter().filter(applies).map(|&(name, offset, size, _)| ArgumentMetadata {
            address_space: None,
            offset: hidden_offset.saturating_add(offset),
            pointee_align: None,
            size,
            value_kind: format!("hidden_{name}"),
        });
        let (size, least_align) = if wanted & 1 != 0 {
            (hidden_offset.saturating_add(HIDDEN_BYTES), 8)
        } else {
            (end.saturating_add(3) & !3, 4)
        };
        let align = shapes.iter().map(|&(_, align)| align).fold(least_align, u32::max);
        Segment { arguments: own.chain(hidden).collect(), hidden_offset, size, align }
    }
}
