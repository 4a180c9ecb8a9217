; The release moves before the exit of the loop that takes the lock.
; RUN: amdopt --structurize --release-in-loops %s | FileCheck %s
; CHECK: generic.loop
; CHECK: generic.atomic_xchg
; CHECK: generic.store {{.*}}release
; CHECK-NEXT: generic.break
define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  br label %take
take:
  %old = atomicrmw xchg ptr addrspace(1) %in, i32 1 acquire
  %taken = icmp eq i32 %old, 0
  br i1 %taken, label %hold, label %take
hold:
  store atomic i32 0, ptr addrspace(1) %in release, align 4
  ret void
}
