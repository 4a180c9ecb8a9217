; Each value that outlives its bundle gets a register.
; RUN: amdopt -mcpu=cypress -stop-after=r600-operands %s | amdopt --r600-coalesce --r600-bundle --r600-allocate | FileCheck %s
; CHECK: stage = allocated
; CHECK: <T{{[0-9]}}.x> = r600.VTX_READ
define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %in, i32 %i
  %q = getelementptr i32, ptr addrspace(1) %out, i32 %i
  %v = load i32, ptr addrspace(1) %p
  store i32 %v, ptr addrspace(1) %q
  ret void
}
