; The second load is issued before the first is needed.
; RUN: amdopt -mcpu=gfx900 -stop-after=gcn-schedule %s | FileCheck %s
; CHECK: gcn.load_dword
; CHECK-NOT: gcn.v_mul_lo
; CHECK: gcn.load_dword
; CHECK: gcn.v_mul_lo
define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %in, i32 %i
  %q = getelementptr i32, ptr addrspace(1) %out, i32 %i
  %a = load i32, ptr addrspace(1) %p
  %square = mul i32 %a, %a
  store i32 %square, ptr addrspace(1) %q
  %far = getelementptr i32, ptr addrspace(1) %p, i32 100
  %b = load i32, ptr addrspace(1) %far
  store i32 %b, ptr addrspace(1) %out
  ret void
}
