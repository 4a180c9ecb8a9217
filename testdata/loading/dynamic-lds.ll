; The dynamic part of local memory follows the static. HIP 5.7 refuses a kernel that declares its size as an argument.
; RUN: amdopt run -mcpu=gfx900 %s
; RUN: amdopt -mcpu=gfx900 %s | FileCheck %s --implicit-check-not=hidden_dynamic_lds_size
; CHECK: .amdhsa_kernel
target triple = "amdgcn-amd-amdhsa"

@dynamic = external addrspace(3) global [0 x i32], align 4
@fixed = internal addrspace(3) global [4 x i32] poison, align 4

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %i, ptr addrspace(3) %room) {
  %d = getelementptr i32, ptr addrspace(3) @dynamic, i32 %i
  %f = getelementptr i32, ptr addrspace(3) @fixed, i32 %i
  store volatile i32 11, ptr addrspace(3) %f
  store volatile i32 22, ptr addrspace(3) %d
  %a = load volatile i32, ptr addrspace(3) %f
  %b = load volatile i32, ptr addrspace(3) %d
  store i32 %a, ptr addrspace(1) %out
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %b, ptr addrspace(1) %second
  ret void
}

; /*!
; [test]
; kernel_name: k
; arg_out: 0 buffer int[2] 11 22
; arg_in: 1 int 1
; arg_in: 2 buffer int[4] NULL
; !*/
