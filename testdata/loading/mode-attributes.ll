; Three attributes that decide the descriptor.
; RUN: amdopt -mcpu=gfx900 %s | FileCheck %s
; CHECK: .amdhsa_group_segment_fixed_size 256
; CHECK: .amdhsa_dx10_clamp 0
; CHECK: .amdhsa_ieee_mode 0
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out) #0 {
  store i32 1, ptr addrspace(1) %out
  ret void
}

attributes #0 = { "amdgpu-ieee"="false" "amdgpu-dx10-clamp"="false" "amdgpu-lds-size"="256" }
