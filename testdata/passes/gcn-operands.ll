; Values get their banks, and a negation becomes a modifier.
; RUN: amdopt -mcpu=gfx900 -stop-after=gcn-operands %s | FileCheck %s
; CHECK: <s> = gcn.s_load
; CHECK: <v> = gcn.v_mul_f32 {{.*}}neg
define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %in, i32 %i
  %q = getelementptr i32, ptr addrspace(1) %out, i32 %i
  %a = load float, ptr addrspace(1) %p
  %b = fneg float %a
  %v = fmul float %a, %b
  store float %v, ptr addrspace(1) %q
  ret void
}
