//! Flags and attributes.

use crate::spec::Space;

bitflags::bitflags! {
    /// In text, a flag is its name in lower case.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u32 {
        // The float freedoms, in the order of `spec::Freedom`.
        const NNAN = 1 << 0;
        const NINF = 1 << 1;
        const NSZ = 1 << 2;
        const ARCP = 1 << 3;
        const CONTRACT = 1 << 4;
        const AFN = 1 << 5;
        const REASSOC = 1 << 6;
        const INEXACT = 1 << 7;

        const NSW = 1 << 8;
        const NUW = 1 << 9;
        const EXACT = 1 << 10;
        const DISJOINT = 1 << 11;
        const VOLATILE = 1 << 12;
        // What [`super::Access`] reads. Without a scope it is the system's.
        const ATOMIC = 1 << 14;
        const NONTEMPORAL = 1 << 15;
        const ACQUIRE = 1 << 24;
        const RELEASE = 1 << 25;
        const SEQ_CST = 1 << 26;
        const WAVEFRONT = 1 << 27;
        const WORKGROUP = 1 << 13;
        const AGENT = 1 << 28;
        const ONE_AS = 1 << 29;

        // A machine op's modifiers, by operand. Abs comes before neg.
        const NEG0 = 1 << 16;
        const NEG1 = 1 << 17;
        const NEG2 = 1 << 18;
        const ABS0 = 1 << 19;
        const ABS1 = 1 << 20;
        const ABS2 = 1 << 21;
        const CLAMP = 1 << 22;
        /// The write is acknowledged, so that it can be waited for.
        const ACK = 1 << 23;
        /// An instruction of inline assembly, which may matter in ways that we cannot see.
        const VERBATIM = 1 << 30;
        /// A load of `constant` memory that the kernel may write, but only after it.
        const OVERWRITABLE = 1 << 31;
    }
}

impl Flags {
    pub const MODIFIERS: Flags = Flags::from_bits_truncate(0x7f << 16);
    pub const ORDERINGS: Flags = Flags::ACQUIRE.union(Flags::RELEASE).union(Flags::SEQ_CST);
    /// All that describe an access.
    pub const ACCESS: Flags = Flags::from_bits_truncate(0xf << 12 | 0x3f << 24).union(Flags::OVERWRITABLE);

    /// With those that they imply: `afn` allows all that `inexact` does.
    #[inline]
    pub fn closure(self) -> Flags {
        if self.contains(Flags::AFN) { self | Flags::INEXACT } else { self }
    }

    /// As the IR spells them.
    pub fn names(self) -> Vec<String> {
        self.iter_names().map(|(name, _)| name.to_lowercase()).collect()
    }

    pub fn freedoms(self) -> u8 {
        self.bits() as u8
    }

    pub fn neg(operand: usize) -> Flags {
        Flags::from_bits_truncate(Flags::NEG0.bits() << operand)
    }

    pub fn abs(operand: usize) -> Flags {
        Flags::from_bits_truncate(Flags::ABS0.bits() << operand)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    /// Of an access, or of what a parameter points to.
    Space,
    Align,
    Size,
    /// The index of a function.
    Callee,
    /// The index of a global.
    Global,
    /// Accesses in different alias sets never overlap. One without a set may overlap any.
    Alias,
    /// From type-based alias analysis: a hierarchy in the high half, and a type in the low one. Accesses of different types in
    /// one hierarchy never overlap. 0 may overlap any.
    AliasType,
    /// Nothing else reaches the memory that this parameter points to.
    NoAlias,
    /// The parameter points to a copy of this many bytes: in the argument buffer for a kernel, else in private memory.
    ByValue,
    /// A slot of a bundle: 0 to 3 for x to w, and 4 for t.
    Slot,
    Swizzle,
    /// The SGPR pairs in which a divergent region keeps the lanes that have left it, and those that have continued.
    /// From [`SPILLED_MASK`] on they are lanes of a VGPR.
    Mask,
    ContinueMask,
    // A function's. `Function::set_attr` says which of its fields each one names.
    MaxGroupSize,
    GroupSizeX,
    GroupSizeY,
    GroupSizeZ,
    LocalBytes,
    IndexedDwords,
    ScratchDwords,
    FlushDenormals,
    HiddenArguments,
    UniformGroups,
    /// A [`super::ShaderStage`]. The masks after it are the fields of a [`crate::abi::shader::Linkage`].
    Shader,
    Inputs,
    FlatInputs,
    LinearInputs,
    CentroidInputs,
    Outputs,
    Builtins,
    /// The shader wants rows counted from the top.
    OriginUpperLeft,
    /// Up to `RowMajor`, these describe a [`super::Variable`]. Offsets and strides count bytes.
    Location,
    Count,
    Buffer,
    Offset,
    Stride,
    MatrixStride,
    RowMajor,
    /// The [`Part`] of a register that a GCN instruction reads, for each operand.
    Part0,
    Part1,
    Part2,
    /// Of a symbol: a [`super::Binding`] and a [`super::Visibility`].
    Binding,
    Visibility,
    /// Another module defines this global. One in local memory is the part whose size the launch chooses.
    Declared,
    /// An internal global stays in the object, with its symbol, whether or not code refers to it.
    Used,
    Section,
    // What a runtime is told about a parameter. `Kind` is for one that is neither a plain pointer nor a plain value.
    Name,
    TypeName,
    Kind,
    Access,
    ActualAccess,
    Qualifiers,
    // And about a kernel. OpenCL C 1.2 is the version 120.
    OpenClVersion,
    VectorHint,
    GroupHintX,
    GroupHintY,
    GroupHintZ,
    MaxGroupsX,
    MaxGroupsY,
    MaxGroupsZ,
    HiddenBytes,
    MinWaves,
    MaxWaves,
    MaxVgprs,
    MaxSgprs,
    Ieee,
    Dx10Clamp,
    SpilledSgprs,
    /// The `control` with which an instruction reads its first operand, as `amdil.dpp` does.
    Dpp,
    // Of `inline_asm`. In its `Template`, `$2` is the third of its results and operands, `${2.1}` a dword of that,
    // and `${2.1.3}` three from there on.
    Template,
    /// Until `gcn-operands` those are dwords, each with a bit here if it is in an SGPR, and if it belongs to the one before.
    Scalars,
    Joined,
    WritesMemory,
    /// It changes nothing that a work-item can see.
    Hint,
    /// Where its scalar operands differ between lanes, it runs once for each value.
    ForEachValue,
    /// Where Clover passes a kernel the buffer that stands in for scratch memory.
    CloverScratch,
    /// The inputs that are a point's coordinates, as a mask of locations.
    SpriteInputs,
    /// The shader reads its uniforms from the constant registers, and has no buffers.
    UniformRegisters,
    /// What the source has given a block or a sampler.
    BindingPoint,
    DescriptorSet,
    /// The source has given a varying its location.
    FixedLocation,
    /// No optimizer has seen the function, so `optimize` takes it.
    Unoptimized,
    /// Of a loop, or of the branch of its header: 1 if the source asks for it to be unrolled, and 0 if it asks not to.
    Unroll,
    /// The parameter is the size in bytes of the buffer before it.
    BufferSize,
    /// The kernel is a compute shader.
    Compute,
}

pub const SPILLED_MASK: u32 = 128;

impl Key {
    pub const NAMES: [(Key, &str); 85] = [
        (Key::Space, "space"),
        (Key::Align, "align"),
        (Key::Size, "size"),
        (Key::Callee, "callee"),
        (Key::Global, "global"),
        (Key::Alias, "alias"),
        (Key::AliasType, "alias_type"),
        (Key::NoAlias, "noalias"),
        (Key::ByValue, "by_value"),
        (Key::Slot, "slot"),
        (Key::Swizzle, "swizzle"),
        (Key::Mask, "mask"),
        (Key::ContinueMask, "continue_mask"),
        (Key::MaxGroupSize, "max_group_size"),
        (Key::GroupSizeX, "group_size_x"),
        (Key::GroupSizeY, "group_size_y"),
        (Key::GroupSizeZ, "group_size_z"),
        (Key::LocalBytes, "local_bytes"),
        (Key::IndexedDwords, "indexed_dwords"),
        (Key::ScratchDwords, "scratch_dwords"),
        (Key::FlushDenormals, "flush_denormals"),
        (Key::HiddenArguments, "hidden_arguments"),
        (Key::UniformGroups, "uniform_groups"),
        (Key::Shader, "shader"),
        (Key::Inputs, "inputs"),
        (Key::FlatInputs, "flat_inputs"),
        (Key::LinearInputs, "linear_inputs"),
        (Key::CentroidInputs, "centroid_inputs"),
        (Key::Outputs, "outputs"),
        (Key::Builtins, "builtins"),
        (Key::OriginUpperLeft, "origin_upper_left"),
        (Key::Location, "location"),
        (Key::Count, "count"),
        (Key::Buffer, "buffer"),
        (Key::Offset, "offset"),
        (Key::Stride, "stride"),
        (Key::MatrixStride, "matrix_stride"),
        (Key::RowMajor, "row_major"),
        (Key::Part0, "part0"),
        (Key::Part1, "part1"),
        (Key::Part2, "part2"),
        (Key::Binding, "binding"),
        (Key::Visibility, "visibility"),
        (Key::Declared, "declared"),
        (Key::Used, "used"),
        (Key::Section, "section"),
        (Key::Name, "arg_name"),
        (Key::TypeName, "type_name"),
        (Key::Kind, "kind"),
        (Key::Access, "access"),
        (Key::ActualAccess, "actual_access"),
        (Key::Qualifiers, "qualifiers"),
        (Key::OpenClVersion, "opencl_version"),
        (Key::VectorHint, "vector_hint"),
        (Key::GroupHintX, "group_hint_x"),
        (Key::GroupHintY, "group_hint_y"),
        (Key::GroupHintZ, "group_hint_z"),
        (Key::MaxGroupsX, "max_groups_x"),
        (Key::MaxGroupsY, "max_groups_y"),
        (Key::MaxGroupsZ, "max_groups_z"),
        (Key::HiddenBytes, "hidden_bytes"),
        (Key::MinWaves, "min_waves"),
        (Key::MaxWaves, "max_waves"),
        (Key::MaxVgprs, "max_vgprs"),
        (Key::MaxSgprs, "max_sgprs"),
        (Key::Ieee, "ieee"),
        (Key::Dx10Clamp, "dx10_clamp"),
        (Key::SpilledSgprs, "spilled_sgprs"),
        (Key::Dpp, "dpp"),
        (Key::Template, "template"),
        (Key::Scalars, "scalars"),
        (Key::Joined, "joined"),
        (Key::WritesMemory, "writes_memory"),
        (Key::Hint, "hint"),
        (Key::ForEachValue, "for_each_value"),
        (Key::CloverScratch, "clover_scratch"),
        (Key::SpriteInputs, "sprite_inputs"),
        (Key::UniformRegisters, "uniform_registers"),
        (Key::BindingPoint, "binding_point"),
        (Key::DescriptorSet, "set"),
        (Key::FixedLocation, "fixed_location"),
        (Key::Unoptimized, "unoptimized"),
        (Key::Unroll, "unroll"),
        (Key::BufferSize, "buffer_size"),
        (Key::Compute, "compute"),
    ];
    pub const GROUP_HINT: [Key; 3] = [Key::GroupHintX, Key::GroupHintY, Key::GroupHintZ];
    pub const MAX_GROUPS: [Key; 3] = [Key::MaxGroupsX, Key::MaxGroupsY, Key::MaxGroupsZ];
    pub const PARTS: [Key; 3] = [Key::Part0, Key::Part1, Key::Part2];

    pub fn name(self) -> &'static str {
        Key::NAMES[self as usize].1
    }

    /// Its value is an index into the module's `texts`.
    pub fn is_text(self) -> bool {
        use Key::*;
        matches!(self, Section | Name | TypeName | Kind | Access | ActualAccess | Qualifiers | VectorHint | Template)
    }

    /// It is there or not, and has no value in text.
    pub fn is_marker(self) -> bool {
        matches!(
            self,
            Key::NoAlias
                | Key::Declared
                | Key::Used
                | Key::WritesMemory
                | Key::Hint
                | Key::ForEachValue
                | Key::Unoptimized
                | Key::BufferSize
                | Key::Compute
        )
    }
}

/// 0 to 3 are the bytes and 4 and 5 the halves, as SDWA counts them.
#[derive(Clone, Copy, PartialEq)]
pub struct Part(pub u32);

impl Part {
    /// Added to extend the sign.
    pub const SIGNED: u32 = 8;
    /// For a packed instruction: the low half in both halves, and the high one.
    pub const LOW_TWICE: Part = Part(16);
    pub const HIGH_TWICE: Part = Part(17);
    /// For `v_fma_mix` and `v_mad_mix`: the f16 in the low half, or in the high one, as an f32.
    pub const LOW_AS_F32: Part = Part(18);
    pub const HIGH_AS_F32: Part = Part(19);

    pub fn of(self, dword: u32) -> u32 {
        let (first, width) = if self.0 & 7 < 4 { (8 * (self.0 & 3), 8) } else { (16 * (self.0 & 1), 16) };
        let raised = dword << (32 - first - width);
        match self {
            Part::LOW_TWICE => (dword & 0xffff) * 0x10001,
            Part::HIGH_TWICE => (dword >> 16) * 0x10001,
            Part::LOW_AS_F32 => half::f16::from_bits(dword as u16).to_f32().to_bits(),
            Part::HIGH_AS_F32 => half::f16::from_bits((dword >> 16) as u16).to_f32().to_bits(),
            _ if self.0 & Part::SIGNED != 0 => (raised as i32 >> (32 - width)) as u32,
            _ => raised >> (32 - width),
        }
    }
}

/// The letters of the channels, then of slot t.
pub const SLOT_NAMES: [&str; 5] = ["x", "y", "z", "w", "t"];

#[derive(Clone, Copy, Debug, Default)]
pub struct Attrs<'a>(pub &'a [(Key, u32)]);

impl<'a> Attrs<'a> {
    #[inline]
    pub fn get(self, key: Key) -> Option<u32> {
        self.0.iter().find(|(other, _)| *other == key).map(|(_, value)| *value)
    }

    pub fn has(self, key: Key) -> bool {
        self.get(key).is_some()
    }

    pub fn part(self, operand: usize) -> Option<Part> {
        self.get(*Key::PARTS.get(operand)?).map(Part)
    }

    pub fn has_parts(self) -> bool {
        self.0.iter().any(|(key, _)| Key::PARTS.contains(key))
    }

    pub fn space(self) -> Option<Space> {
        Space::from_number(self.get(Key::Space)?.into())
    }

    pub fn align(self) -> u32 {
        self.get(Key::Align).unwrap_or(1)
    }

    pub fn with(self, arena: &'a bumpalo::Bump, key: Key, value: u32) -> Self {
        let others = self.0.iter().copied().filter(|(other, _)| *other != key);
        Attrs(bumpalo::collections::Vec::from_iter_in(others.chain([(key, value)]), arena).into_bump_slice())
    }
}
