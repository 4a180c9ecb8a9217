; Volatile accesses to different memories: a store to global memory, one to local memory, and a load from global memory.
; RUN: amdopt -mcpu=gfx900 %s | FileCheck %s
; CHECK: global_store_dword
; CHECK-NEXT: s_waitcnt vmcnt(0)
; CHECK: ds_write_b32
; CHECK: global_load_dword {{.*}} glc
target triple = "amdgcn-amd-amdhsa"

@flag = internal addrspace(3) global i32 poison, align 4

define amdgpu_kernel void @k(ptr addrspace(1) noalias %data, ptr addrspace(1) noalias %status, ptr addrspace(1) noalias %out) {
  store volatile i32 5, ptr addrspace(1) %data
  store volatile i32 1, ptr addrspace(3) @flag
  %s = load volatile i32, ptr addrspace(1) %status
  store i32 %s, ptr addrspace(1) %out
  ret void
}
