; A divergent `if` narrows EXEC, and is skipped when no lane is left.
; RUN: amdopt -mcpu=gfx900 -stop-after=gcn-lower-exec %s | FileCheck %s
; CHECK: stage = linear
; CHECK: s_and_saveexec_b64
; CHECK-NEXT: s_cbranch_execz [[END:.L[0-9]+]]
; CHECK-NOT: s_waitcnt
; CHECK: [[END]]:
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
