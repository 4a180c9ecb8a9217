; The constant of an index moves to the outside of its address.
; RUN: amdopt -mcpu=gfx900 -stop-after=fold-offsets %s | FileCheck %s
; CHECK: [[AT:%[0-9]+]] = generic.add {{.*}}, %c20_i64
; CHECK: generic.store [[AT]]
define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %j = add nsw i32 %i, 5
  %q = getelementptr i32, ptr addrspace(1) %out, i32 %j
  store i32 %n, ptr addrspace(1) %q
  ret void
}
