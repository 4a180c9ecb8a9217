; A release waits before it, and an acquire waits and invalidates after it.
; RUN: amdopt -mcpu=gfx900 -stop-after=gcn-memory-model %s | FileCheck %s
; CHECK: s_waitcnt vmcnt(0) lgkmcnt(0)
; CHECK-NEXT: global_atomic_add
; CHECK-NEXT: s_waitcnt vmcnt(0)
; CHECK-NEXT: buffer_wbinvl1_vol
define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %in, i32 %i
  %q = getelementptr i32, ptr addrspace(1) %out, i32 %i
  %old = atomicrmw add ptr addrspace(1) %q, i32 %i acq_rel
  ret void
}
