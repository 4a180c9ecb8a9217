; A branch that reaches its label stays as it is. `src/tests/gcn_nets.rs` has one that does not.
; RUN: amdopt -mcpu=gfx900 -stop-after=gcn-relax %s | FileCheck %s
; RUN: amdopt -mcpu=gfx900 %s > %t
; RUN: amdopt -mcpu=gfx900 -stop-after=gcn-hazards %s | amdopt --gcn-relax | amdopt | cmp - %t
; CHECK: stage = relaxed
; CHECK: s_cbranch_execz
; CHECK-NOT: s_branch
define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %in, i32 %i
  %q = getelementptr i32, ptr addrspace(1) %out, i32 %i
  %c = icmp ult i32 %i, %n
  br i1 %c, label %copy, label %done
copy:
  %v = load i32, ptr addrspace(1) %p
  store i32 %v, ptr addrspace(1) %q
  br label %done
done:
  ret void
}
