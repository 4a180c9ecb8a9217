//! The 64 bytes from which the command processor starts a kernel's waves.

use crate::abi::hsa::MAX_WAVES;
use crate::spec::Chip;
use crate::tables::feature;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    LocalBytes,
    PrivateBytes,
    KernargBytes,
    UserSgprs,
    // These nine, and `GroupInfo` and `WaveOffset`, put something in the first SGPRs, in this order.
    ScratchResource,
    DispatchPointer,
    QueuePointer,
    KernargPointer,
    DispatchId,
    FlatScratchInit,
    PrivateSize,
    GroupIdX,
    GroupIdY,
    GroupIdZ,
    GroupInfo,
    WaveOffset,
    /// The last axis whose local id is in a VGPR.
    LastLocalId,
    RoundF32,
    RoundF64,
    /// 3 keeps denormals, and 0 flushes them.
    DenormalsF32,
    DenormalsF64,
    Dx10Clamp,
    IeeeMode,
    DynamicStack,
    VgprBlocks,
    SgprBlocks,
}

use Setting::*;

/// Each setting's first bit, its width, the SGPRs that it fills, and its directive.
#[rustfmt::skip]
const SETTINGS: [(Setting, usize, u32, u8, &str); 26] = [
    (LocalBytes,      0,           32, 0, "group_segment_fixed_size"),
    (PrivateBytes,    4 * 8,       32, 0, "private_segment_fixed_size"),
    (KernargBytes,    8 * 8,       32, 0, "kernarg_size"),
    (UserSgprs,       52 * 8 + 1,  5,  0, "user_sgpr_count"),
    (ScratchResource, 56 * 8,      1,  4, "user_sgpr_private_segment_buffer"),
    (DispatchPointer, 56 * 8 + 1,  1,  2, "user_sgpr_dispatch_ptr"),
    (QueuePointer,    56 * 8 + 2,  1,  2, "user_sgpr_queue_ptr"),
    (KernargPointer,  56 * 8 + 3,  1,  2, "user_sgpr_kernarg_segment_ptr"),
    (DispatchId,      56 * 8 + 4,  1,  2, "user_sgpr_dispatch_id"),
    (FlatScratchInit, 56 * 8 + 5,  1,  2, "user_sgpr_flat_scratch_init"),
    (PrivateSize,     56 * 8 + 6,  1,  1, "user_sgpr_private_segment_size"),
    (GroupIdX,        52 * 8 + 7,  1,  1, "system_sgpr_workgroup_id_x"),
    (GroupIdY,        52 * 8 + 8,  1,  1, "system_sgpr_workgroup_id_y"),
    (GroupIdZ,        52 * 8 + 9,  1,  1, "system_sgpr_workgroup_id_z"),
    (GroupInfo,       52 * 8 + 10, 1,  1, "system_sgpr_workgroup_info"),
    (WaveOffset,      52 * 8,      1,  1, "system_sgpr_private_segment_wavefront_offset"),
    (LastLocalId,     52 * 8 + 11, 2,  0, "system_vgpr_workitem_id"),
    (RoundF32,        48 * 8 + 12, 2,  0, "float_round_mode_32"),
    (RoundF64,        48 * 8 + 14, 2,  0, "float_round_mode_16_64"),
    (DenormalsF32,    48 * 8 + 16, 2,  0, "float_denorm_mode_32"),
    (DenormalsF64,    48 * 8 + 18, 2,  0, "float_denorm_mode_16_64"),
    (Dx10Clamp,       48 * 8 + 21, 1,  0, "dx10_clamp"),
    (IeeeMode,        48 * 8 + 23, 1,  0, "ieee_mode"),
    (DynamicStack,    56 * 8 + 11, 1,  0, "uses_dynamic_stack"),
    (VgprBlocks,      48 * 8,      6,  0, ""),
    (SgprBlocks,      48 * 8 + 6,  4,  0, ""),
];

/// Where the distance from the descriptor to the code is.
pub(super) const ENTRY_OFFSET: usize = 16;

impl Setting {
    pub const GROUP_IDS: [Setting; 3] = [GroupIdX, GroupIdY, GroupIdZ];

    pub fn directives() -> impl Iterator<Item = (Setting, &'static str)> {
        SETTINGS.iter().map(|&(setting, .., name)| (setting, name)).filter(|(_, name)| !name.is_empty())
    }
}

#[derive(Clone, Copy)]
pub struct Descriptor(pub [u8; 64]);

impl Descriptor {
    pub const EMPTY: Descriptor = Descriptor([0; 64]);

    pub fn get(&self, setting: Setting) -> u32 {
        let (_, bit, width, ..) = SETTINGS[setting as usize];
        u32::from_le_bytes(self.0.as_chunks().0[bit / 32]) >> (bit % 32) & u32::MAX >> (32 - width)
    }

    pub fn set(&mut self, setting: Setting, value: u32) {
        let (bit, change) = (SETTINGS[setting as usize].1, self.get(setting) ^ value);
        let dword = &mut self.0.as_chunks_mut().0[bit / 32];
        *dword = (u32::from_le_bytes(*dword) ^ change << (bit % 32)).to_le_bytes();
    }

    pub fn vgprs(&self) -> u32 {
        4 * (self.get(VgprBlocks) + 1)
    }

    pub fn sgprs(&self) -> u32 {
        8 * (self.get(SgprBlocks) + 1)
    }

    pub fn occupancy(&self, chip: &Chip) -> u32 {
        let (sgprs, block) = chip.sgpr_file;
        (u32::from(chip.gprs) / self.vgprs()).min(sgprs / self.sgprs().next_multiple_of(block)).min(MAX_WAVES)
    }

    /// The distance from the descriptor to the code, once it is linked.
    pub fn entry_offset(&self) -> i64 {
        i64::from_le_bytes(self.0.as_chunks().0[ENTRY_OFFSET / 8])
    }

    /// What a wave finds in its first SGPRs, each with those registers. The group's ids follow all the user SGPRs.
    pub fn inputs(&self) -> impl Iterator<Item = (Setting, std::ops::Range<u16>)> {
        let mut next = 0;
        SETTINGS.iter().filter(|row| row.3 != 0).filter_map(move |&(setting, _, _, count, _)| {
            if setting == GroupIdX {
                next = next.max(self.get(UserSgprs) as u16);
            }
            let first = next;
            next += u16::from(count) * self.get(setting) as u16;
            (first != next).then_some((setting, first..next))
        })
    }

    pub fn input(&self, wanted: Setting) -> Option<u16> {
        self.inputs().find(|(setting, _)| *setting == wanted).map(|(_, registers)| registers.start)
    }
}

/// The most that each of this many waves can have.
pub fn sgprs_for_waves(chip: &Chip, waves: u32) -> u32 {
    let (sgprs, block) = chip.sgpr_file;
    sgprs / waves / block * block
}

/// VCC, the XNACK mask and FLAT_SCRATCH lie at the top of a wave's SGPRs, in that order.
pub fn extra_sgprs(chip: &Chip, uses_vcc: bool, uses_flat_scratch: bool) -> u32 {
    match (uses_flat_scratch, chip.has(feature::XNACK)) {
        (true, _) if chip.has(feature::XNACK_MASK) => 6,
        (true, _) | (_, true) => 4,
        _ => 2 * u32::from(uses_vcc),
    }
}

/// The lines of an `.amdhsa_kernel`, by what follows `.amdhsa_`.
#[derive(Default)]
pub(super) struct Directives(Vec<(String, u32)>);

impl Directives {
    const COUNTS: [&str; 5] =
        ["next_free_vgpr", "next_free_sgpr", "reserve_vcc", "reserve_flat_scratch", "reserve_xnack_mask"];

    pub fn set(&mut self, directive: &str, value: u32) -> Result<(), String> {
        let name = directive.strip_prefix(".amdhsa_").unwrap_or_default();
        let width = SETTINGS.iter().find(|row| row.4 == name && !name.is_empty()).map(|row| row.2);
        let is_off = value == 0 && (name.starts_with("exception_") || name == "fp16_overflow");
        match width.or(Self::COUNTS.contains(&name).then_some(9)) {
            _ if self.get(name).is_some() => return Err(format!("'{directive}' is given twice")),
            Some(width) if u64::from(value) >> width != 0 => return Err(format!("'{directive}' has {width} bits")),
            None if !is_off => return Err(format!("'{directive}' is unknown, or not supported")),
            _ => self.0.push((name.to_owned(), value)),
        }
        Ok(())
    }

    fn get(&self, name: &str) -> Option<u32> {
        self.0.iter().find(|(own, _)| own == name).map(|&(_, value)| value)
    }

    /// With LLVM's defaults for the rest.
    pub fn finish(&self, chip: &Chip) -> Result<Descriptor, String> {
        let mut descriptor = Descriptor::EMPTY;
        for (setting, name) in Setting::directives() {
            let default =
                if setting == DenormalsF64 { 3 } else { matches!(setting, GroupIdX | Dx10Clamp | IeeeMode).into() };
            descriptor.set(setting, self.get(name).unwrap_or(default));
        }
        if self.get("user_sgpr_count").is_none() {
            let user = descriptor.inputs().filter(|(setting, _)| (*setting as u8) < GroupIdX as u8);
            descriptor.set(UserSgprs, user.map(|(_, registers)| registers.len() as u32).sum());
        }
        let [Some(vgprs @ ..=256), Some(sgprs), vcc, flat_scratch, _] = Self::COUNTS.map(|name| self.get(name)) else {
            return Err("a kernel needs '.amdhsa_next_free_sgpr', and '.amdhsa_next_free_vgpr' up to 256".to_owned());
        };
        if sgprs > chip.sgprs.into() {
            return Err(format!("{} has {} SGPRs", chip.name, chip.sgprs));
        }
        let sgprs = sgprs + extra_sgprs(chip, vcc != Some(0), flat_scratch != Some(0));
        descriptor.set(SgprBlocks, if chip.has(feature::SGPR_INIT_BUG) { 96 } else { sgprs.max(1) }.div_ceil(8) - 1);
        descriptor.set(VgprBlocks, vgprs.max(1).div_ceil(4) - 1);
        Ok(descriptor)
    }
}
