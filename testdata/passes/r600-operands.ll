; A negation becomes a modifier.
; RUN: amdopt -mcpu=cypress -stop-after=r600-operands %s | FileCheck %s
; CHECK: r600.MUL_IEEE {{.*}}neg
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
