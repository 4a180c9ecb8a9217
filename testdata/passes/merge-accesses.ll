; Loads of neighbouring dwords become one.
; RUN: amdopt -mcpu=gfx900 -stop-after=merge-accesses %s | FileCheck %s
; RUN: amdopt -mcpu=cypress -stop-after=merge-accesses %s | FileCheck %s
; CHECK: amdil.load2
; CHECK-NOT: amdil.load
define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %in, i32 %i
  %q = getelementptr i32, ptr addrspace(1) %out, i32 %i
  %p1 = getelementptr i32, ptr addrspace(1) %p, i32 1
  %a = load i32, ptr addrspace(1) %p, align 8
  %b = load i32, ptr addrspace(1) %p1
  %v = mul i32 %a, %b
  store i32 %v, ptr addrspace(1) %q
  ret void
}
