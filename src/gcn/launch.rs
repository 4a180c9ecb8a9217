//! What a kernel asks of the runtime: its descriptor, and so the registers that its inputs arrive in.

use crate::abi::hsa::{ArgumentMetadata, MAX_WAVES, Segment};
use crate::ir::*;
use crate::object::hsa::{Descriptor, KernelMetadata, Setting, extra_sgprs};
use crate::spec::{Chip, Space};
use crate::tables::{feature, gcn};

/// As for LLVM, a kernel that does not say may get the largest.
pub fn max_group_size(f: &Function) -> u32 {
    let required = f.bounds.group_size.iter().try_fold(1u32, |all, &size| Some(all.saturating_mul(size?)));
    required.or(f.bounds.max_group_size).unwrap_or(1024).clamp(1, 1024)
}

/// The VGPRs whose lanes hold spilled SGPRs. They come after all the others.
pub fn lane_vgprs(f: &Function) -> u32 {
    f.frame.spilled_sgprs.div_ceil(64)
}

/// The setting that enables an op's value, if it arrives in SGPRs.
#[inline]
fn setting_of(f: &Function, op: &Op) -> Option<Setting> {
    match op.code {
        gcn::KERNARG_POINTER => Some(Setting::KernargPointer),
        gcn::DISPATCH_POINTER => Some(Setting::DispatchPointer),
        gcn::QUEUE_POINTER => Some(Setting::QueuePointer),
        gcn::DISPATCH_ID => Some(Setting::DispatchId),
        gcn::GROUP_ID => Some(Setting::GROUP_IDS[axis(f, op) as usize]),
        _ => None,
    }
}

fn axis(f: &Function, op: &Op) -> u32 {
    f.immediate(op.operands[0]).min(2)
}

#[inline]
pub fn is_input(op: &Op) -> bool {
    matches!(
        op.code,
        gcn::KERNARG_POINTER
            | gcn::DISPATCH_POINTER
            | gcn::QUEUE_POINTER
            | gcn::DISPATCH_ID
            | gcn::GROUP_ID
            | gcn::LOCAL_ID
    )
}

pub fn input_register(f: &Function, op: &Op, descriptor: &Descriptor) -> Option<u16> {
    if op.code == gcn::LOCAL_ID { Some(axis(f, op) as u16) } else { descriptor.input(setting_of(f, op)?) }
}

/// All but the numbers of registers.
pub fn describe(f: &Function, chip: &Chip) -> Descriptor {
    let (mut descriptor, private) = (Descriptor::EMPTY, f.frame.scratch_dwords.saturating_mul(4));
    f.for_each_op(|_, op| match setting_of(f, op) {
        Some(setting) => descriptor.set(setting, 1),
        None if op.code == gcn::LOCAL_ID => {
            descriptor.set(Setting::LastLocalId, axis(f, op).max(descriptor.get(Setting::LastLocalId)))
        }
        None => {}
    });
    let settings = [
        (Setting::LocalBytes, f.frame.local_bytes),
        (Setting::PrivateBytes, private),
        (Setting::ScratchResource, (private != 0).into()),
        (Setting::FlatScratchInit, (private != 0 && follows_flat_pointers(f)).into()),
        (Setting::DenormalsF32, if f.chip_in_mode(chip).has(feature::DENORMALS) { 3 } else { 0 }),
        (Setting::DenormalsF64, 3),
        (Setting::Dx10Clamp, f.mode.dx10_clamp.into()),
        (Setting::IeeeMode, f.mode.ieee.into()),
    ];
    settings.into_iter().for_each(|(setting, value)| descriptor.set(setting, value));
    let user = descriptor
        .inputs()
        .filter(|(setting, _)| !Setting::GROUP_IDS.contains(setting))
        .map(|(_, registers)| registers.end);
    descriptor.set(Setting::UserSgprs, user.max().unwrap_or(0).into());
    descriptor.set(Setting::WaveOffset, (private != 0).into());
    descriptor
}

/// Otherwise a FLAT instruction only ever reaches global memory.
pub fn follows_flat_pointers(f: &Function) -> bool {
    f.has_op(|op| op.code.row().has_effect() && f.space_of(op) == Some(Space::Flat))
        || f.lines.iter().any(|line| line.space() == Some(Space::Flat))
}

/// The work-group is one wave, whose accesses to each memory keep their order. FLAT ones to LDS would not.
pub fn is_in_lockstep(f: &Function) -> bool {
    max_group_size(f) <= 64 && !follows_flat_pointers(f)
}

/// Whether the waves of a work-group fit in the four SIMDs of a compute unit, with this many VGPRs each.
pub fn has_room(f: &Function, vgprs: u32) -> bool {
    vgprs * max_group_size(f).div_ceil(256) <= 256
}

/// Completes the descriptor, for code that names this many SGPRs and VGPRs.
pub fn finish(
    module: &Module,
    f: &Function,
    chip: &Chip,
    descriptor: &mut Descriptor,
    [sgprs, vgprs]: [u32; 2],
) -> KernelMetadata {
    let inputs = descriptor.inputs().map(|(_, registers)| u32::from(registers.end)).max().unwrap_or(0);
    let sgpr_count = sgprs.max(inputs) + extra_sgprs(chip, true, descriptor.get(Setting::FlatScratchInit) != 0);
    let sgpr_count = if chip.has(feature::SGPR_INIT_BUG) { 96 } else { sgpr_count };
    let vgpr_count = vgprs.max(descriptor.get(Setting::LastLocalId) + 1);
    // A limit on waves is kept by asking for more registers than one more wave would leave.
    let most_waves = f.bounds.max_waves.map(|waves| waves.max(max_group_size(f).div_ceil(256)));
    let least_blocks = most_waves.filter(|&waves| waves < MAX_WAVES).map_or(0, |waves| 64 / (waves + 1) + 1);
    let mut segment = Segment::of(f, chip, module.version());
    segment
        .arguments
        .iter_mut()
        .zip(&f.param_attrs)
        .for_each(|(argument, &attrs)| describe_argument(module, attrs, argument));
    descriptor.set(Setting::SgprBlocks, sgpr_count.div_ceil(8) - 1);
    descriptor.set(Setting::VgprBlocks, vgpr_count.div_ceil(4).max(least_blocks) - 1);
    descriptor.set(Setting::KernargBytes, segment.size);
    let [max_num_workgroups_x, max_num_workgroups_y, max_num_workgroups_z] =
        Key::MAX_GROUPS.map(|key| f.attrs.get(key));
    let (opencl, is_old) = (f.attrs.get(Key::OpenClVersion), module.version() == CodeObjectVersion::V4);
    KernelMetadata {
        args: segment.arguments,
        group_segment_fixed_size: descriptor.get(Setting::LocalBytes),
        kernarg_segment_align: segment.align,
        kernarg_segment_size: segment.size,
        language: opencl.map(|_| "OpenCL C".to_owned()),
        language_version: opencl.map(|version| [version / 100, version % 100 / 10]),
        max_flat_workgroup_size: max_group_size(f),
        max_num_workgroups_x,
        max_num_workgroups_y,
        max_num_workgroups_z,
        name: f.name.to_owned(),
        private_segment_fixed_size: descriptor.get(Setting::PrivateBytes),
        reqd_workgroup_size: extent(f.bounds.group_size),
        sgpr_count,
        symbol: format!("{}.kd", f.name),
        uniform_work_group_size: (f.bounds.has_uniform_groups && !is_old).then_some(1),
        uses_dynamic_stack: (!is_old).then_some(false),
        vec_type_hint: module.text(f.attrs, Key::VectorHint).map(str::to_owned),
        vgpr_count,
        wavefront_size: 64,
        workgroup_size_hint: extent(Key::GROUP_HINT.map(|key| f.attrs.get(key))),
    }
}

/// Adds what the source says to where an argument lies.
fn describe_argument(module: &Module, attrs: Attrs, argument: &mut ArgumentMetadata) {
    let text = |key: Key| module.text(attrs, key).map(str::to_owned);
    let qualifiers = module.text(attrs, Key::Qualifiers).unwrap_or_default();
    let [is_const, is_pipe, is_restrict, is_volatile] = ["const", "pipe", "restrict", "volatile"]
        .map(|word| qualifiers.split(' ').any(|own| own == word).then_some(true));
    let mut plain = std::mem::take(argument);
    if let Some(kind) = is_pipe.map(|_| "pipe".to_owned()).or(text(Key::Kind)) {
        (plain.value_kind, plain.address_space) = (kind, None);
    }
    *argument = ArgumentMetadata {
        access: text(Key::Access),
        actual_access: text(Key::ActualAccess),
        is_const,
        is_pipe,
        is_restrict,
        is_volatile,
        name: text(Key::Name),
        type_name: text(Key::TypeName),
        ..plain
    };
}
