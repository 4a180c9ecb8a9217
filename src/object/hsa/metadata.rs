//! The note from which a runtime learns how to launch each kernel. Its keys are in order, as LLVM writes them.

use crate::abi::hsa::ArgumentMetadata;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(super) struct Metadata {
    #[serde(rename = "amdhsa.kernels")]
    pub kernels: Vec<KernelMetadata>,
    #[serde(rename = "amdhsa.printf", default, skip_serializing_if = "Vec::is_empty")]
    pub printf: Vec<String>,
    #[serde(rename = "amdhsa.target")]
    pub target: String,
    #[serde(rename = "amdhsa.version")]
    pub version: [u32; 2],
}

#[derive(Clone, Serialize, Deserialize)]
pub struct KernelMetadata {
    #[serde(rename = ".args", default)]
    pub args: Vec<ArgumentMetadata>,
    #[serde(rename = ".group_segment_fixed_size")]
    pub group_segment_fixed_size: u32,
    #[serde(rename = ".kernarg_segment_align")]
    pub kernarg_segment_align: u32,
    #[serde(rename = ".kernarg_segment_size")]
    pub kernarg_segment_size: u32,
    #[serde(rename = ".language", skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    #[serde(rename = ".language_version", skip_serializing_if = "Option::is_none")]
    pub language_version: Option<[u32; 2]>,
    #[serde(rename = ".max_flat_workgroup_size")]
    pub max_flat_workgroup_size: u32,
    #[serde(rename = ".max_num_workgroups_x", skip_serializing_if = "Option::is_none")]
    pub max_num_workgroups_x: Option<u32>,
    #[serde(rename = ".max_num_workgroups_y", skip_serializing_if = "Option::is_none")]
    pub max_num_workgroups_y: Option<u32>,
    #[serde(rename = ".max_num_workgroups_z", skip_serializing_if = "Option::is_none")]
    pub max_num_workgroups_z: Option<u32>,
    #[serde(rename = ".name")]
    pub name: String,
    #[serde(rename = ".private_segment_fixed_size")]
    pub private_segment_fixed_size: u32,
    #[serde(rename = ".reqd_workgroup_size", skip_serializing_if = "Option::is_none")]
    pub reqd_workgroup_size: Option<[u32; 3]>,
    #[serde(rename = ".sgpr_count")]
    pub sgpr_count: u32,
    /// Its descriptor's.
    #[serde(rename = ".symbol")]
    pub symbol: String,
    #[serde(rename = ".uniform_work_group_size", skip_serializing_if = "Option::is_none")]
    pub uniform_work_group_size: Option<u32>,
    #[serde(rename = ".uses_dynamic_stack", skip_serializing_if = "Option::is_none")]
    pub uses_dynamic_stack: Option<bool>,
    #[serde(rename = ".vec_type_hint", skip_serializing_if = "Option::is_none")]
    pub vec_type_hint: Option<String>,
    #[serde(rename = ".vgpr_count")]
    pub vgpr_count: u32,
    #[serde(rename = ".wavefront_size")]
    pub wavefront_size: u32,
    #[serde(rename = ".workgroup_size_hint", skip_serializing_if = "Option::is_none")]
    pub workgroup_size_hint: Option<[u32; 3]>,
}
