; Memory that the kernel cannot write becomes constant.
; RUN: amdopt -mcpu=gfx900 -stop-after=gcn-abi %s | FileCheck %s
; CHECK: generic.load {{.*}}space = constant
; CHECK: generic.store {{.*}}space = global
define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %in, i32 %i
  %q = getelementptr i32, ptr addrspace(1) %out, i32 %i
  %v = load i32, ptr addrspace(1) %p
  store i32 %v, ptr addrspace(1) %q
  ret void
}
