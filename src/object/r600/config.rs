//! The register values that describe a program to the hardware, both ways.

use super::Resources;
use crate::abi::shader::{Builtins, Linkage, MAX_COLOR_TARGETS, MAX_LOCATIONS, locations, mode, rank};
use crate::ir::ShaderStage::{self, Fragment, Vertex};
use crate::spec::Chip;
use crate::tables::feature;

pub(super) const DB_SHADER_CONTROL: u32 = 0x2880c;
const SQ_LDS_ALLOC: u32 = 0x288e8;
pub(super) const SQ_VTX_SEMANTIC_0: u32 = 0x28380;
pub(super) const SPI_VS_OUT_CONFIG: u32 = 0x286c4;
pub(super) const PA_CL_VS_OUT_CNTL: u32 = 0x2881c;
pub(super) const SPI_PS_INPUT_CNTL_0: u32 = 0x28644;
pub(super) const SPI_PS_IN_CONTROL_0: u32 = 0x286cc;
pub(super) const SPI_PS_IN_CONTROL_1: u32 = 0x286d0;
pub(super) const SPI_INPUT_Z: u32 = 0x286d8;
pub(super) const SPI_VS_OUT_ID_0: u32 = 0x28614;
pub(super) const SQ_PGM_RESOURCES_VS: u32 = 0x28868;
pub(super) const SQ_PGM_RESOURCES_PS: u32 = 0x28850;
pub(super) const SQ_PGM_EXPORTS_PS: u32 = 0x28854;
const SPI_BARYC_CNTL: u32 = 0x286e0;
pub(super) const CB_SHADER_MASK: u32 = 0x2823c;

pub(super) const SQ_CONFIG: u32 = 0x8c00;
/// ALLOW_DOUBLE_DENORM_IN and _OUT, in the register after SQ_PGM_RESOURCES.
const DOUBLE_DENORMALS: u32 = 3 << 6;
/// BARYC_SAMPLE_CNTL, in SPI_PS_IN_CONTROL_0.
const CENTER_SAMPLES: u32 = 1 << 26;
const DX10_CLAMP: u32 = 21;
const UNCACHED_FIRST_INST: u32 = 28;
const KILL_ENABLE: u32 = 6;
/// In SPI_PS_INPUT_CNTL.
const MODE_BITS: [(u32, u32); 4] = [(mode::FLAT, 10), (mode::CENTROID, 11), (mode::LINEAR, 12), (mode::SPRITE, 17)];
/// In SPI_BARYC_CNTL, by mode.
const BARYCENTRIC_BITS: [u32; 4] = [0, 4, 16, 20];
/// In PA_CL_VS_OUT_CNTL. The point size needs the vector that holds it, too.
const VERTEX_BITS: [(Builtins, u32); 3] =
    [(Builtins::POINT_SIZE, 1 << 16 | 1 << 21), (Builtins::CLIP_LOW, 1 << 22), (Builtins::CLIP_HIGH, 1 << 23)];
/// POSITION_ENA and FRONT_FACE_ENA, in the two SPI_PS_IN_CONTROL registers.
const ENABLE: u32 = 1 << 8;

/// Those that Evergreen has moved.
fn moved(chip: &Chip, before: u32, after: u32) -> u32 {
    if chip.has(feature::DX10_ONLY) { before } else { after }
}

/// SQ_PGM_RESOURCES, and the ring's SQ_TMP_RING_ITEMSIZE. Before Evergreen, a kernel runs as a vertex shader.
fn stage_registers(stage: Option<ShaderStage>, chip: &Chip) -> (u32, u32) {
    match stage {
        Some(Fragment) => (moved(chip, SQ_PGM_RESOURCES_PS, 0x28844), moved(chip, 0x288bc, 0x28914)),
        Some(Vertex) => (moved(chip, SQ_PGM_RESOURCES_VS, 0x28860), moved(chip, 0x288b8, 0x28910)),
        None => (moved(chip, SQ_PGM_RESOURCES_VS, 0x288d4), moved(chip, 0x288b8, 0x28830)),
    }
}

fn vs_out_id_0(chip: &Chip) -> u32 {
    moved(chip, SPI_VS_OUT_ID_0, 0x2861c)
}

/// A varying's semantic. Mesa keeps 0 for what is no parameter.
fn semantic(location: u32) -> u32 {
    location + 1
}

impl Resources {
    /// Pairs of a register and its value.
    pub fn config(&self, chip: &Chip) -> Vec<(u32, u32)> {
        self.config_with(Resources::pairs_needed([self], chip), chip)
    }

    /// A pair that llc never writes is there for all programs of an object or for none, since Mesa takes all their records
    /// to be equally long.
    pub(super) fn pairs_needed<'r>(all: impl IntoIterator<Item = &'r Resources>, chip: &Chip) -> [bool; 3] {
        all.into_iter().fold([false; 3], |needed, own| {
            let pairs = own.optional_pairs(chip);
            std::array::from_fn(|index| needed[index] || pairs[index].1 != 0)
        })
    }

    pub(super) fn config_with(&self, pairs_needed: [bool; 3], chip: &Chip) -> Vec<(u32, u32)> {
        let stage = self.linkage.map(|linkage| linkage.stage);
        let program = stage_registers(stage, chip).0;
        let is_uncached = stage == Some(Fragment) && chip.has(feature::FIRST_FETCH_BUG);
        let flags = u32::from(self.dx10_clamp) << DX10_CLAMP | u32::from(is_uncached) << UNCACHED_FIRST_INST;
        let mut config = vec![(program, self.registers | self.stack_size << 8 | flags)];
        let kills = u32::from(self.kills) << KILL_ENABLE;
        match self.linkage {
            None if chip.has(feature::DX10_ONLY) => config.push((DB_SHADER_CONTROL, kills)),
            None => config.extend([(DB_SHADER_CONTROL, kills), (SQ_LDS_ALLOC, self.lds_dwords)]),
            Some(linkage) if linkage.stage == Vertex => vertex_config(&linkage, chip, &mut config),
            Some(linkage) => {
                config.push((DB_SHADER_CONTROL, kills | u32::from(linkage.builtins.contains(Builtins::DEPTH))));
                pixel_config(&linkage, chip, &mut config);
            }
        }
        let optional = self.optional_pairs(chip).into_iter().zip(pairs_needed);
        config.extend(optional.filter(|&(_, is_needed)| is_needed).map(|(pair, _)| pair));
        config
    }

    fn optional_pairs(&self, chip: &Chip) -> [(u32, u32); 3] {
        let (program, scratch) = stage_registers(self.linkage.map(|linkage| linkage.stage), chip);
        [
            (scratch, self.scratch_dwords),
            (program + 4, u32::from(self.double_denormals && chip.has(feature::FP64)) * DOUBLE_DENORMALS),
            (SQ_CONFIG, u32::from(self.uniform_registers && chip.has(feature::DX10_ONLY))),
        ]
    }

    /// Each program's values start with its SQ_PGM_RESOURCES.
    pub(super) fn from_config(config: &[(u32, u32)], chip: &Chip) -> Vec<Resources> {
        let starts = [None, Some(Vertex), Some(Fragment)].map(|stage| stage_registers(stage, chip).0);
        let programs = config.chunk_by(|_, (register, _)| !starts.contains(register));
        let read = |own: &[(u32, u32)]| {
            let find = |wanted: u32| own.iter().find(|(register, _)| *register == wanted).map(|(_, value)| *value);
            let get = |wanted: u32| find(wanted).unwrap_or(0);
            let linkage = find(SPI_VS_OUT_CONFIG).map(|_| vertex_linkage(&find, chip));
            let linkage = linkage.or(find(SPI_PS_IN_CONTROL_0).map(|_| pixel_linkage(&find)));
            Resources {
                registers: own[0].1 & 255,
                stack_size: own[0].1 >> 8 & 255,
                dx10_clamp: own[0].1 >> DX10_CLAMP & 1 != 0,
                kills: get(DB_SHADER_CONTROL) >> KILL_ENABLE & 1 != 0,
                lds_dwords: get(SQ_LDS_ALLOC) & 0x3fff,
                scratch_dwords: get(stage_registers(linkage.map(|linkage| linkage.stage), chip).1) & 0x7fff,
                uniform_registers: get(SQ_CONFIG) & 1 != 0,
                double_denormals: chip.has(feature::FP64)
                    && get(own[0].0.wrapping_add(4)) & DOUBLE_DENORMALS == DOUBLE_DENORMALS,
                linkage,
            }
        };
        programs.map(read).collect()
    }
}

fn vertex_config(linkage: &Linkage, chip: &Chip, config: &mut Vec<(u32, u32)>) {
    config.extend(locations(linkage.inputs).map(|at| (SQ_VTX_SEMANTIC_0 + 4 * rank(linkage.inputs, at), at)));
    let semantics = Vec::from_iter(locations(linkage.outputs).map(semantic));
    let packed = semantics.chunks(4).map(|four| four.iter().rev().fold(0, |all, semantic| all << 8 | semantic));
    config.extend((vs_out_id_0(chip)..).step_by(4).zip(packed));
    config.push((SPI_VS_OUT_CONFIG, (semantics.len().max(1) as u32 - 1) << 1));
    let enabled = VERTEX_BITS.iter().filter(|(builtin, _)| linkage.builtins.contains(*builtin));
    config.push((PA_CL_VS_OUT_CNTL, enabled.map(|(_, bits)| bits).sum()));
}

type Find<'f> = &'f dyn Fn(u32) -> Option<u32>;

fn vertex_linkage(find: Find, chip: &Chip) -> Linkage {
    let mut linkage = Linkage::empty(Vertex);
    (0..MAX_LOCATIONS)
        .map_while(|index| find(SQ_VTX_SEMANTIC_0 + 4 * index))
        .for_each(|at| linkage.add_input(at % MAX_LOCATIONS, 0));
    let semantics =
        (0..MAX_LOCATIONS / 4).map_while(|index| find(vs_out_id_0(chip) + 4 * index)).flat_map(u32::to_le_bytes);
    linkage.outputs = semantics
        .filter_map(|semantic| 1u32.checked_shl(semantic.checked_sub(1)?.into()))
        .fold(0, |all, bit| all | bit);
    let control = find(PA_CL_VS_OUT_CNTL).unwrap_or(0);
    linkage.builtins =
        VERTEX_BITS.into_iter().filter(|(_, bits)| control & bits != 0).map(|(builtin, _)| builtin).collect();
    linkage
}

fn pixel_config(linkage: &Linkage, chip: &Chip, config: &mut Vec<(u32, u32)>) {
    let has = |builtin: Builtins| u32::from(linkage.builtins.contains(builtin));
    let control = |at: u32| {
        semantic(at) | MODE_BITS.iter().map(|&(mode, bit)| u32::from(linkage.mode(at) & mode != 0) << bit).sum::<u32>()
    };
    let mut controls = Vec::from_iter(locations(linkage.inputs).map(control));
    // Before Evergreen, the position and the face count as inputs.
    controls.resize(moved(chip, linkage.preloaded_registers(chip), controls.len() as u32) as usize, 0);
    config.extend((SPI_PS_INPUT_CNTL_0..).step_by(4).zip(controls.iter().copied()));
    let interpolators = linkage.interpolators();
    let gradients = u32::from(interpolators & 3 != 0) << 28 | u32::from(interpolators & 12 != 0) << 29;
    let position =
        has(Builtins::FRAG_COORD) * (ENABLE | linkage.frag_coord_register(chip) << 10 | moved(chip, CENTER_SAMPLES, 0));
    let colors = MAX_LOCATIONS - linkage.outputs.leading_zeros();
    // A target with no channel below one that is used can hang the chip, so Mesa gives it one.
    let channels = |target: u32| if linkage.outputs >> target & 1 != 0 { 15 } else { 1 } << (4 * target);
    config.extend([
        (SPI_PS_IN_CONTROL_0, (controls.len() as u32).max(moved(chip, 0, 1)) | position | gradients),
        (SPI_PS_IN_CONTROL_1, has(Builtins::FRONT_FACING) * (ENABLE | linkage.face_register(chip) << 12)),
        (SPI_INPUT_Z, has(Builtins::FRAG_COORD)),
        (moved(chip, SQ_PGM_EXPORTS_PS, 0x2884c), colors << 1 | has(Builtins::DEPTH)),
        (CB_SHADER_MASK, (0..colors.min(MAX_COLOR_TARGETS)).map(channels).sum()),
    ]);
    if !chip.has(feature::DX10_ONLY) {
        config.push((SPI_BARYC_CNTL, locations(interpolators).map(|mode| 1 << BARYCENTRIC_BITS[mode as usize]).sum()));
    }
}

fn pixel_linkage(find: Find) -> Linkage {
    let (mut linkage, get) = (Linkage::empty(Fragment), |register: u32| find(register).unwrap_or(0));
    for control in
        (0..MAX_LOCATIONS).map_while(|index| find(SPI_PS_INPUT_CNTL_0 + 4 * index)).filter(|control| control & 255 != 0)
    {
        let how = MODE_BITS.iter().map(|&(mode, bit)| (control >> bit & 1) * mode).sum();
        linkage.add_input((control - 1) % MAX_LOCATIONS, how);
    }
    linkage.outputs =
        (0..MAX_COLOR_TARGETS).map(|target| u32::from(get(CB_SHADER_MASK) >> (4 * target) & 14 != 0) << target).sum();
    linkage.builtins.set(Builtins::FRAG_COORD, get(SPI_PS_IN_CONTROL_0) & ENABLE != 0);
    linkage.builtins.set(Builtins::FRONT_FACING, get(SPI_PS_IN_CONTROL_1) & ENABLE != 0);
    linkage.builtins.set(Builtins::DEPTH, get(DB_SHADER_CONTROL) & 1 != 0);
    linkage
}

#[test]
fn a_damaged_record_may_start_with_any_register() {
    let chip = crate::tables::find_chip("cypress").unwrap();
    assert_eq!(Resources::from_config(&[(u32::MAX, 3)], chip)[0].registers, 3);
}
