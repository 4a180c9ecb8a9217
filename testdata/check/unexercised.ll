; What cannot be compared is reported as such, and is no pass.
; RUN: not amdopt check --mcpu=cypress %s | FileCheck %s
; CHECK: NOT EXERCISED {{.*}}: race: a data race
; CHECK: NOT EXERCISED {{.*}}: lost_update: a data race
; CHECK: NOT EXERCISED {{.*}}: wild: no in-bounds inputs found
; CHECK: NOT EXERCISED {{.*}}: rough: an approximate result, from rule 'sin-cos'
; CHECK: 0 passed, 0 failed, 4 not exercised
define amdgpu_kernel void @race(ptr addrspace(1) %out) !reqd_work_group_size !0 {
  %id = call i32 @llvm.r600.read.tidig.x()
  store i32 %id, ptr addrspace(1) %out
  ret void
}

; The result is the same in any order of whole work-items, but not when they interleave.
define amdgpu_kernel void @lost_update(ptr addrspace(1) %out) !reqd_work_group_size !0 {
  %old = load i32, ptr addrspace(1) %out
  %new = add i32 %old, 1
  store i32 %new, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @wild(ptr addrspace(1) %out) {
  %p = getelementptr i32, ptr addrspace(1) %out, i32 100000000
  store i32 1, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @rough(ptr addrspace(1) %out, <4 x float> %x) {
  %y = call <4 x float> @llvm.sin.v4f32(<4 x float> %x)
  store <4 x float> %y, ptr addrspace(1) %out
  ret void
}

!0 = !{i32 8, i32 1, i32 1}
