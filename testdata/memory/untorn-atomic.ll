; A 64-bit atomic load and store through flat pointers must each be one access, or another wave sees half of a value.
; RUN: amdopt -mcpu=gfx900 %s | FileCheck %s
; CHECK: flat_load_dwordx2 {{.*}} glc
; CHECK: flat_store_dwordx2
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr %from, ptr %to) {
  %v = load atomic i64, ptr %from monotonic, align 8
  store atomic i64 %v, ptr %to monotonic, align 8
  ret void
}
