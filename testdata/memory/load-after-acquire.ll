; The kernel waits for a flag that another agent sets, then reads what that agent wrote. The scalar cache is not
; coherent and nothing here invalidates it, so %data must be read by the vector unit, after the loop.
; RUN: amdopt -mcpu=gfx900 %s | FileCheck %s
; CHECK: global_load_dword {{.*}} glc
; CHECK-NEXT: s_waitcnt vmcnt(0)
; CHECK-NEXT: buffer_wbinvl1_vol
; CHECK-NOT: s_load
; CHECK: global_load_dword
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %flag, ptr addrspace(1) %data, ptr addrspace(1) noalias %out) {
entry:
  br label %wait
wait:
  %set = load atomic i32, ptr addrspace(1) %flag acquire, align 4
  %ready = icmp ne i32 %set, 0
  br i1 %ready, label %read, label %wait
read:
  %v = load i32, ptr addrspace(1) %data
  store i32 %v, ptr addrspace(1) %out
  ret void
}
