//! What a kernel asks of the runtime: its descriptor, and so the registers that its inputs arrive in.

use crate::abi::hsa::Segment;
use crate::ir::*;
use crate::object::hsa::{Descriptor, KernelMetadata, Setting, extra_sgprs};
use crate::spec::Chip;
use crate::tables::{feature, gcn};

/// As for LLVM, a kernel that does not say may get the largest.
pub fn max_group_size(f: &Function) -> u32 {
    let required = Key::GROUP_SIZE.iter().try_fold(1u32, |all, &key| Some(all.saturating_mul(f.attrs.get(key)?)));
    required.or(f.attrs.get(Key::MaxGroupSize)).unwrap_or(1024).clamp(1, 1024)
}

/// The VGPRs whose lanes hold spilled SGPRs. They come after all the others.
pub fn lane_vgprs(f: &Function) -> u32 {
    f.attrs.get(Key::IndexedDwords).unwrap_or(0).div_ceil(64)
}

/// The setting that enables an op's value, if it arrives in SGPRs.
fn setting_of(f: &Function, op: &Op) -> Option<Setting> {
    match op.code {
        gcn::KERNARG_POINTER => Some(Setting::KernargPointer),
        gcn::DISPATCH_POINTER => Some(Setting::DispatchPointer),
        gcn::GROUP_ID => Some(Setting::GROUP_IDS[axis(f, op) as usize]),
        _ => None,
    }
}

fn axis(f: &Function, op: &Op) -> u32 {
    f.immediate(op.operands[0]).min(2)
}

pub fn is_input(op: &Op) -> bool {
    matches!(op.code, gcn::KERNARG_POINTER | gcn::DISPATCH_POINTER | gcn::GROUP_ID | gcn::LOCAL_ID)
}

pub fn input_register(f: &Function, op: &Op, descriptor: &Descriptor) -> Option<u16> {
    if op.code == gcn::LOCAL_ID { Some(axis(f, op) as u16) } else { descriptor.input(setting_of(f, op)?) }
}

/// All but the numbers of registers.
pub fn describe(f: &Function, chip: &Chip) -> Descriptor {
    let (mut descriptor, private) = (Descriptor::EMPTY, f.attrs.get(Key::ScratchDwords).unwrap_or(0).saturating_mul(4));
    let mut has_flat = false;
    for op in f.all_ops().into_iter().map(|op| &f.ops[op]) {
        has_flat |= op.code == gcn::FLAT_ADDRESS && private != 0;
        match setting_of(f, op) {
            Some(setting) => descriptor.set(setting, 1),
            None if op.code == gcn::LOCAL_ID => {
                descriptor.set(Setting::LastLocalId, axis(f, op).max(descriptor.get(Setting::LastLocalId)))
            }
            None => {}
        }
    }
    let settings = [
        (Setting::LocalBytes, f.attrs.get(Key::LocalBytes).unwrap_or(0)),
        (Setting::PrivateBytes, private),
        (Setting::ScratchResource, (private != 0).into()),
        (Setting::FlatScratchInit, (has_flat && follows_flat_pointers(f)).into()),
        (Setting::DenormalsF32, if f.chip_in_mode(chip).has(feature::DENORMALS) { 3 } else { 0 }),
        (Setting::DenormalsF64, 3),
        (Setting::Dx10Clamp, 1),
        (Setting::IeeeMode, 1),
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
    f.all_ops().into_iter().any(|op| f.space_of(&f.ops[op]) == Some(crate::spec::Space::Flat))
}

/// Completes the descriptor, for code that names this many SGPRs and VGPRs.
pub fn finish(f: &Function, chip: &Chip, descriptor: &mut Descriptor, [sgprs, vgprs]: [u32; 2]) -> KernelMetadata {
    let inputs = descriptor.inputs().map(|(_, registers)| u32::from(registers.end)).max().unwrap_or(0);
    let sgpr_count = sgprs.max(inputs) + extra_sgprs(chip, true, descriptor.get(Setting::FlatScratchInit) != 0);
    let sgpr_count = if chip.has(feature::SGPR_INIT_BUG) { 96 } else { sgpr_count };
    let (vgpr_count, segment) = (vgprs.max(descriptor.get(Setting::LastLocalId) + 1), Segment::of(f, chip));
    descriptor.set(Setting::SgprBlocks, sgpr_count.div_ceil(8) - 1);
    descriptor.set(Setting::VgprBlocks, vgpr_count.div_ceil(4) - 1);
    descriptor.set(Setting::KernargBytes, segment.size);
    let required = Key::GROUP_SIZE.map(|key| f.attrs.get(key));
    KernelMetadata {
        args: segment.arguments,
        group_segment_fixed_size: descriptor.get(Setting::LocalBytes),
        kernarg_segment_align: segment.align,
        kernarg_segment_size: segment.size,
        max_flat_workgroup_size: max_group_size(f),
        name: f.name.to_owned(),
        private_segment_fixed_size: descriptor.get(Setting::PrivateBytes),
        reqd_workgroup_size: required[0].map(|_| required.map(|size| size.unwrap_or(1))),
        sgpr_count,
        symbol: format!("{}.kd", f.name),
        uniform_work_group_size: f.attrs.get(Key::UniformGroups),
        vgpr_count,
        wavefront_size: 64,
    }
}
