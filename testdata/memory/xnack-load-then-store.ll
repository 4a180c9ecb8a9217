; With XNACK a run of memory instructions may be replayed. If a store to the same address follows a load in one run,
; the replayed load reads the new value.
; RUN: amdopt -mcpu=gfx900 %s | FileCheck %s
; RUN: amdopt -mcpu=gfx900:xnack- %s | FileCheck %s --check-prefix=OFF
; CHECK: global_load_dword
; CHECK-NEXT: s_{{nop|waitcnt}}
; OFF: global_load_dword
; OFF-NEXT: global_store_dword
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %p, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %id
  %old = load i32, ptr addrspace(1) %own
  store i32 %id, ptr addrspace(1) %own
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %old, ptr addrspace(1) %to
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
