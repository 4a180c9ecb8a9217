; Under HSA only FLAT is sure to reach every allocation.
; RUN: amdopt -mcpu=gfx700 %s | FileCheck %s
; CHECK: flat_load_dword
; CHECK: flat_store_dword
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %id
  %old = load i32, ptr addrspace(1) %own
  %new = add i32 %old, 1
  store i32 %new, ptr addrspace(1) %own
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
