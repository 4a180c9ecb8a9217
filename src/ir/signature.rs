//! What a function is, what it asks of a launch, and what memory it needs. In text these are attributes.

use super::{Function, Key, ShaderStage};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    /// It is only called, and so inlined.
    Helper,
    Kernel,
    Shader(ShaderStage),
}

#[derive(Clone, Copy, Debug)]
pub struct FloatMode {
    /// f32 denormals are flushed even where the chip could keep them.
    pub flushes_denormals: bool,
    /// Signalling NaNs are quieted.
    pub ieee: bool,
    /// A clamp turns a NaN into 0.
    pub dx10_clamp: bool,
}

impl Default for FloatMode {
    fn default() -> Self {
        FloatMode { flushes_denormals: false, ieee: true, dx10_clamp: true }
    }
}

/// What the source promises of a launch, and what it lets the kernel take.
#[derive(Clone, Copy, Debug, Default)]
pub struct LaunchBounds {
    pub group_size: [Option<u32>; 3],
    pub max_group_size: Option<u32>,
    /// No work-group is partial.
    pub has_uniform_groups: bool,
    /// A SIMD must have registers for this many of the kernel's waves, and for no more than that many.
    pub min_waves: Option<u32>,
    pub max_waves: Option<u32>,
    pub max_vgprs: Option<u32>,
    pub max_sgprs: Option<u32>,
    /// A bit for each of [`crate::abi::hsa::OPTIONAL`].
    pub hidden_arguments: Option<u32>,
    /// The size of the hidden arguments, where it is not the ABI's.
    pub hidden_bytes: Option<u32>,
}

/// Sizes count only if the first is given. An axis that is left out has the size 1.
pub fn extent(sizes: [Option<u32>; 3]) -> Option<[u32; 3]> {
    sizes[0].map(|_| sizes.map(|size| size.unwrap_or(1)))
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Frame {
    pub local_bytes: u32,
    /// Private memory that TeraScale keeps in registers.
    pub indexed_dwords: u32,
    pub scratch_dwords: u32,
    /// How many lanes of VGPRs hold SGPRs.
    pub spilled_sgprs: u32,
}

impl Function<'_> {
    /// Whether a runtime or a driver starts it.
    pub fn is_entry_point(&self) -> bool {
        self.kind != FunctionKind::Helper
    }

    pub fn shader_stage(&self) -> Option<ShaderStage> {
        if let FunctionKind::Shader(stage) = self.kind { Some(stage) } else { None }
    }

    pub fn remove_attr(&mut self, key: Key) {
        let others = Vec::from_iter(self.attrs.0.iter().copied().filter(|(other, _)| *other != key));
        self.attrs.0 = self.arena.alloc_slice_copy(&others);
    }

    /// An attribute that has no field only describes the function to a runtime, and stays in `attrs`.
    pub fn set_attr(&mut self, key: Key, value: u32) {
        match key {
            Key::Shader if self.is_entry_point() => {
                self.kind = FunctionKind::Shader(ShaderStage::NAMES[value as usize].0)
            }
            Key::FlushDenormals => self.mode.flushes_denormals = value != 0,
            Key::Ieee => self.mode.ieee = value != 0,
            Key::Dx10Clamp => self.mode.dx10_clamp = value != 0,
            Key::GroupSizeX => self.bounds.group_size[0] = Some(value),
            Key::GroupSizeY => self.bounds.group_size[1] = Some(value),
            Key::GroupSizeZ => self.bounds.group_size[2] = Some(value),
            Key::MaxGroupSize => self.bounds.max_group_size = Some(value),
            Key::UniformGroups => self.bounds.has_uniform_groups = value != 0,
            Key::MinWaves => self.bounds.min_waves = Some(value),
            Key::MaxWaves => self.bounds.max_waves = Some(value),
            Key::MaxVgprs => self.bounds.max_vgprs = Some(value),
            Key::MaxSgprs => self.bounds.max_sgprs = Some(value),
            Key::HiddenArguments => self.bounds.hidden_arguments = Some(value),
            Key::HiddenBytes => self.bounds.hidden_bytes = Some(value),
            Key::LocalBytes => self.frame.local_bytes = value,
            Key::IndexedDwords => self.frame.indexed_dwords = value,
            Key::ScratchDwords => self.frame.scratch_dwords = value,
            Key::SpilledSgprs => self.frame.spilled_sgprs = value,
            _ => self.attrs = self.attrs.with(self.arena, key, value),
        }
    }

    /// What [`Function::set_attr`] needs to make a new function like this one.
    pub fn all_attrs(&self) -> impl Iterator<Item = (Key, u32)> {
        let Function { mode, bounds, frame, .. } = self;
        let unless_zero = |amount: u32| Some(amount).filter(|&amount| amount != 0);
        let fields = [
            (Key::Shader, self.shader_stage().map(|stage| stage as u32)),
            (Key::HiddenArguments, bounds.hidden_arguments),
            (Key::HiddenBytes, bounds.hidden_bytes),
            (Key::FlushDenormals, mode.flushes_denormals.then_some(1)),
            (Key::Ieee, (!mode.ieee).then_some(0)),
            (Key::Dx10Clamp, (!mode.dx10_clamp).then_some(0)),
            (Key::UniformGroups, bounds.has_uniform_groups.then_some(1)),
            (Key::MaxGroupSize, bounds.max_group_size),
            (Key::GroupSizeX, bounds.group_size[0]),
            (Key::GroupSizeY, bounds.group_size[1]),
            (Key::GroupSizeZ, bounds.group_size[2]),
            (Key::MinWaves, bounds.min_waves),
            (Key::MaxWaves, bounds.max_waves),
            (Key::MaxVgprs, bounds.max_vgprs),
            (Key::MaxSgprs, bounds.max_sgprs),
            (Key::LocalBytes, unless_zero(frame.local_bytes)),
            (Key::IndexedDwords, unless_zero(frame.indexed_dwords)),
            (Key::SpilledSgprs, unless_zero(frame.spilled_sgprs)),
            (Key::ScratchDwords, unless_zero(frame.scratch_dwords)),
        ];
        fields.into_iter().filter_map(|(key, value)| Some((key, value?))).chain(self.attrs.0.iter().copied())
    }
}
