; Each value has the lowest registers that are free.
; RUN: amdopt -mcpu=gfx900 -stop-after=gcn-fit %s | FileCheck %s
; RUN: amdopt -mcpu=gfx900 -stop-after=gcn-scc %s | amdopt --gcn-allocate | FileCheck %s
; CHECK: stage = allocated
; CHECK: <v0> = gcn.local_id
; CHECK: <v1> = gcn.load_dword
define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %in, i32 %i
  %q = getelementptr i32, ptr addrspace(1) %out, i32 %i
  %v = load i32, ptr addrspace(1) %p
  store i32 %v, ptr addrspace(1) %q
  ret void
}
