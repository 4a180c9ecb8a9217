; Four waves on a SIMD leave each at most 64 VGPRs.
; RUN: amdopt run -mcpu=gfx906 %s
; RUN: amdopt -mcpu=gfx906 %s | FileCheck %s
; CHECK: .amdhsa_next_free_vgpr {{([1-5][0-9]|6[0-4])$}}
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="1,256" "amdgpu-waves-per-eu"="4" {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr <32 x i32>, ptr addrspace(1) %out, i32 %t
  %a = load volatile <32 x i32>, ptr addrspace(1) %p
  %b = load volatile <32 x i32>, ptr addrspace(1) %p
  %c = load volatile <32 x i32>, ptr addrspace(1) %p
  store volatile <32 x i32> %c, ptr addrspace(1) %p
  store volatile <32 x i32> %b, ptr addrspace(1) %p
  store volatile <32 x i32> %a, ptr addrspace(1) %p
  ret void
}

; /*!
; [test]
; name: waves_per_eu
; kernel_name: k
; global_size: 1
; arg_in: 0 buffer int[32] repeat 5 6
; arg_out: 0 buffer int[32] repeat 5 6
; !*/
