//! What an object's bytes say about each of its kernels.

use super::{Binary, hsa, r600};
use crate::abi::MAX_GROUP_SIZE;
use crate::isa;
use crate::isa::r600::Cf;
use crate::tables::feature;
use serde::Serialize;

/// What a kernel or a shader takes, counted from its machine code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Facts {
    /// Registers for each work-item: of four dwords on TeraScale, and VGPRs on GCN.
    pub registers: u32,
    /// SGPRs, on GCN.
    pub scalar_registers: Option<u32>,
    /// ALU groups, on TeraScale.
    pub groups: Option<u32>,
    /// Instructions of all kinds. On TeraScale each slot counts.
    pub instructions: u32,
    /// The size of the code.
    pub code_bytes: u32,
    /// The waves that a SIMD has registers for, when it runs nothing else.
    pub occupancy: u32,
    /// Scratch memory for each work-item.
    pub scratch_bytes: u32,
    /// Local memory for each work-group, without what its arguments point to.
    pub local_bytes: u32,
    /// For a kernel from Evergreen to Cayman: the most work-items in a group whose waves one SIMD has registers for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub largest_group: Option<u32>,
}

impl Binary {
    /// Each kernel's name and facts.
    pub fn facts(&self) -> Result<Vec<(String, Facts)>, String> {
        match self {
            Binary::TeraScale(object) => object.kernels.iter().map(|kernel| of_terascale(object, kernel)).collect(),
            Binary::Gcn(object) => object.kernels.iter().map(|kernel| of_gcn(object, kernel)).collect(),
        }
    }
}

fn of_terascale(object: &r600::Object, kernel: &r600::Kernel) -> Result<(String, Facts), String> {
    let (program, resources) =
        (isa::r600::Program::decode(&object.text[kernel.code.clone()], object.chip)?, kernel.resources);
    let (mut groups, mut instructions) = (0, program.cf.len());
    for cf in &program.cf {
        match cf {
            Cf::Alu(clause) => {
                groups += clause.groups.len() as u32;
                instructions += clause.groups.iter().map(|group| group.ops.len()).sum::<usize>();
            }
            Cf::Flow(flow) => instructions += flow.fetches.len(),
            Cf::Write(_) | Cf::Export(_) => {}
        }
    }
    let has_groups = resources.linkage.is_none() && !object.chip.has(feature::DX10_ONLY);
    let facts = Facts {
        registers: resources.registers,
        scalar_registers: None,
        groups: Some(groups),
        instructions: instructions as u32,
        code_bytes: kernel.code.len() as u32,
        occupancy: resources.occupancy(object.chip),
        scratch_bytes: 4 * resources.scratch_dwords,
        local_bytes: 4 * resources.lds_dwords,
        largest_group: has_groups
            .then(|| (resources.occupancy(object.chip) * u32::from(object.chip.wave_size)).min(MAX_GROUP_SIZE)),
    };
    Ok((kernel.name.clone(), facts))
}

fn of_gcn(object: &hsa::CodeObject, kernel: &hsa::Kernel) -> Result<(String, Facts), String> {
    let (code, metadata) = (&object.text[kernel.code.clone()], &kernel.metadata);
    // Another compiler's kernel may have instructions for images. Then those before them are counted.
    let fetch = |at: usize| code.iter().skip(at).take(12).copied().collect();
    let reachable = |_| isa::gcn::Program::reachable(0, object.chip, fetch).map(|(program, _)| program);
    let count =
        || isa::gcn::Program::decode(code, object.chip).or_else(reachable).map(|own| own.instructions.len() as u32);
    let facts = Facts {
        registers: metadata.vgpr_count,
        scalar_registers: Some(metadata.sgpr_count),
        groups: None,
        instructions: kernel.instructions.map_or_else(count, Ok)?,
        code_bytes: kernel.code.len() as u32,
        occupancy: kernel.descriptor.occupancy(object.chip),
        scratch_bytes: metadata.private_segment_fixed_size,
        local_bytes: metadata.group_segment_fixed_size,
        largest_group: None,
    };
    Ok((metadata.name.clone(), facts))
}
