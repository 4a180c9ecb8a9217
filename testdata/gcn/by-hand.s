; Assembly as people write it: without suffixes, with names for numbers, and with the defaults of the descriptor.
; RUN: amdopt as %s -o %t.o
; RUN: amdopt dis %t.o | FileCheck %s
; RUN: amdopt run --object %t.o %s
; RUN: not amdopt as --mcpu=gfx803 %s -o %t.o 2>&1 | FileCheck %s --check-prefix=OTHER
; OTHER: this is for gfx900, not for gfx803
.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
.text
.globl fill
.p2align 8
fill:
  s_load_dwordx2 s[0:1], s[0:1], 0
  s_getpc_b64 s[2:3]
  s_add_u32 s2, s2, table@rel32@lo+4
  s_addc_u32 s3, s3, table@rel32@hi+12
  s_load_dword s4, s[2:3], 4
  v_lshlrev_b32 v1, 0x2, v0          // CHECK: v_lshlrev_b32_e32 v1, 2, v0
  s_waitcnt vmcnt(0) & lgkmcnt(0)
  s_mov_b32 s5, 2
again: v_add_u32 v0, v0, s4          // CHECK: v_add_u32_e64 v0, v0, s4
  s_sub_u32 s5, s5, 1
  s_cmp_lg_u32 s5, 0
  s_cbranch_scc1 again
  V_MUL_F32 v2, 1.5, v0              // CHECK: v_mul_f32_e32 v2, 0x3fc00000, v0
  v_mov_b32 v2, v0 src0_sel:BYTE_0   // CHECK: v_mov_b32_sdwa v2, v0 dst_sel:DWORD dst_unused:UNUSED_PRESERVE src0_sel:BYTE_0
  global_store_dword v1, v2, s[0:1]
  s_endpgm

.rodata
.p2align 2
table: .long 0, 0x105

.amdhsa_kernel fill
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_next_free_vgpr 3
  .amdhsa_next_free_sgpr 6
.end_amdhsa_kernel

.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.target: amdgcn-amd-amdhsa--gfx900
amdhsa.kernels:
  - .name: fill
    .symbol: fill.kd
    .args:
      - {.offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
    .kernarg_segment_size: 8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .max_flat_workgroup_size: 256
    .wavefront_size: 64
    .sgpr_count: 12
    .vgpr_count: 3
.end_amdgpu_metadata

; /*!
; [test]
; kernel_name: fill
; global_size: 2
; local_size: 2
; arg_out: 0 buffer int[2] 10 11
; !*/
