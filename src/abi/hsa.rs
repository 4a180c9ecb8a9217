//! The argument segment of an HSA kernel: its own arguments, then the hidden ones. LLVM's AMDGPUUsage defines both.

use super::{pack, parameter_shapes};
use crate::ir::{CodeObjectVersion, Function};
use crate::spec::{Chip, Space};
use crate::tables::feature;
use serde::{Deserialize, Serialize};

/// For one SIMD.
pub const MAX_WAVES: u32 = 10;

// Offsets among the hidden arguments from version 5 on.
pub const BLOCK_COUNTS: u32 = 0;
pub const GROUP_SIZES: u32 = 12;
pub const REMAINDERS: u32 = 18;
pub const PRIVATE_BASE: u32 = 192;
pub const SHARED_BASE: u32 = 196;
// Version 4 finds those in the dispatch packet, and in the queue.
pub const PACKET_GROUP_SIZES: u32 = 4;
pub const PACKET_GRID_SIZES: u32 = 12;
pub const QUEUE_SHARED_BASE: u32 = 64;
pub const QUEUE_PRIVATE_BASE: u32 = 68;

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
pub const ALL_OPTIONAL: u32 = (1 << OPTIONAL.len()) - 1;
pub const ANY: u32 = 1;
/// AMD's OpenCL crashes on a kernel that declares the default queue where the program has made none. Only
/// `enqueue_kernel` reads that and the completion action, at constant offsets, so a stray pointer does not count.
pub const REACHED_BY_ANY_POINTER: u32 = ALL_OPTIONAL & !(1 << 4 | 1 << 5);
/// The bits after those. `gcn-abi` sets the first two, and obeys and clears the last.
pub const PRINTF: u32 = 1 << 7;
/// HIP and OpenCL 5.7 refuse a kernel that declares this one, so it is there only if it is read.
pub const DYNAMIC_LOCAL: u32 = 1 << 8;
pub const ONLY_IF_READ: u32 = 1 << 9;

/// A name, an offset, a size, and the bit that asks for it.
type Hidden = (&'static str, u32, u32, u32);

#[rustfmt::skip]
const HIDDEN: [Hidden; 23] = [
    ("block_count_x", BLOCK_COUNTS, 4, ANY), ("block_count_y", 4, 4, ANY), ("block_count_z", 8, 4, ANY),
    ("group_size_x", GROUP_SIZES, 2, ANY), ("group_size_y", 14, 2, ANY), ("group_size_z", 16, 2, ANY),
    ("remainder_x", REMAINDERS, 2, ANY), ("remainder_y", 20, 2, ANY), ("remainder_z", 22, 2, ANY),
    ("global_offset_x", 40, 8, ANY), ("global_offset_y", 48, 8, ANY), ("global_offset_z", 56, 8, ANY),
    ("grid_dims", 64, 2, ANY), ("printf_buffer", 72, 8, PRINTF),
    ("hostcall_buffer", 80, 8, 1 << 1), ("multigrid_sync_arg", 88, 8, 1 << 2), ("heap_v1", 96, 8, 1 << 3),
    ("default_queue", 104, 8, 1 << 4), ("completion_action", 112, 8, 1 << 5),
    ("dynamic_lds_size", 120, 4, DYNAMIC_LOCAL), ("private_base", PRIVATE_BASE, 4, ANY), ("shared_base", SHARED_BASE, 4, ANY),
    ("queue_ptr", 200, 8, 1 << 6),
];

/// Of those with one offset, the first that is asked for is there.
#[rustfmt::skip]
const HIDDEN_V4: [Hidden; 12] = [
    ("global_offset_x", 0, 8, ANY), ("global_offset_y", 8, 8, ANY), ("global_offset_z", 16, 8, ANY),
    ("printf_buffer", 24, 8, PRINTF), ("hostcall_buffer", 24, 8, 1 << 1), ("none", 24, 8, ANY),
    ("default_queue", 32, 8, 1 << 4), ("none", 32, 8, ANY), ("completion_action", 40, 8, 1 << 5), ("none", 40, 8, ANY),
    ("multigrid_sync_arg", 48, 8, 1 << 2), ("none", 48, 8, ANY),
];

fn hidden_arguments(version: CodeObjectVersion) -> (&'static [Hidden], u32) {
    if version == CodeObjectVersion::V4 { (&HIDDEN_V4, 56) } else { (&HIDDEN, 256) }
}

/// The bits of the hidden arguments that overlap these bytes.
pub fn hidden_bits_at(bytes: std::ops::Range<u32>, version: CodeObjectVersion) -> u32 {
    let overlaps = |&&(_, offset, size, _): &&Hidden| offset < bytes.end && bytes.start < offset + size;
    hidden_arguments(version).0.iter().filter(overlaps).fold(0, |all, &(.., bit)| all | bit)
}

/// An argument, as the metadata note describes it. Its keys are in order, as LLVM writes them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ArgumentMetadata {
    #[serde(rename = ".access", skip_serializing_if = "Option::is_none")]
    pub access: Option<String>,
    #[serde(rename = ".actual_access", skip_serializing_if = "Option::is_none")]
    pub actual_access: Option<String>,
    #[serde(rename = ".address_space", skip_serializing_if = "Option::is_none")]
    pub address_space: Option<String>,
    #[serde(rename = ".is_const", skip_serializing_if = "Option::is_none")]
    pub is_const: Option<bool>,
    #[serde(rename = ".is_pipe", skip_serializing_if = "Option::is_none")]
    pub is_pipe: Option<bool>,
    #[serde(rename = ".is_restrict", skip_serializing_if = "Option::is_none")]
    pub is_restrict: Option<bool>,
    #[serde(rename = ".is_volatile", skip_serializing_if = "Option::is_none")]
    pub is_volatile: Option<bool>,
    #[serde(rename = ".name", skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(rename = ".offset")]
    pub offset: u32,
    #[serde(rename = ".pointee_align", skip_serializing_if = "Option::is_none")]
    pub pointee_align: Option<u32>,
    #[serde(rename = ".size")]
    pub size: u32,
    #[serde(rename = ".type_name", skip_serializing_if = "Option::is_none")]
    pub type_name: Option<String>,
    #[serde(rename = ".value_kind")]
    pub value_kind: String,
}

impl ArgumentMetadata {
    pub fn is_hidden(&self) -> bool {
        self.value_kind.starts_with("hidden_")
    }
}

pub struct Segment {
    /// With their places and kinds alone.
    pub arguments: Vec<ArgumentMetadata>,
    /// Where the hidden arguments start, or would.
    pub hidden_offset: u32,
    pub size: u32,
    pub align: u32,
}

impl Segment {
    pub fn of(f: &Function, chip: &Chip, version: CodeObjectVersion) -> Segment {
        Segment::with_hidden(f, chip, version, f.bounds.hidden_arguments.unwrap_or(0))
    }

    pub fn with_hidden(f: &Function, chip: &Chip, version: CodeObjectVersion, wanted: u32) -> Segment {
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
            ArgumentMetadata {
                address_space: space.map(str::to_owned),
                offset,
                pointee_align: (space == Some("local")).then(|| attrs.align()),
                size,
                value_kind: kind.to_owned(),
                ..Default::default()
            }
        });
        let (table, usual_bytes) = hidden_arguments(version);
        let bytes = if wanted & ANY != 0 { f.bounds.hidden_bytes.unwrap_or(usual_bytes) } else { 0 };
        // A chip with GLOBAL instructions has its apertures in a register.
        let applies = |&&(name, offset, size, bit): &&Hidden| {
            wanted & bit != 0 && offset + size <= bytes && !(name.ends_with("_base") && chip.has(feature::GLOBAL))
        };
        let mut hidden = Vec::from_iter(table.iter().filter(applies));
        hidden.dedup_by_key(|(_, offset, ..)| *offset);
        let hidden = hidden.into_iter().map(|&(name, offset, size, _)| ArgumentMetadata {
            offset: hidden_offset.saturating_add(offset),
            size,
            value_kind: format!("hidden_{name}"),
            ..Default::default()
        });
        let (end, least_align) = if bytes != 0 { (hidden_offset.saturating_add(bytes), 8) } else { (end, 4) };
        let align = shapes.iter().map(|&(_, align)| align).fold(least_align, u32::max);
        Segment { arguments: own.chain(hidden).collect(), hidden_offset, size: end.saturating_add(3) & !3, align }
    }
}
