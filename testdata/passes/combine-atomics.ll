; One lane does the atomic, and each gets what it would have found in its turn. The second lane is not active.
; RUN: amdopt -mcpu=gfx900 %s | FileCheck %s
; RUN: amdopt run -mcpu=gfx900 %s
; RUN: amdopt run -mcpu=tahiti --level-by-level %s

; CHECK-LABEL: add:
; CHECK: s_bcnt1
; CHECK: global_atomic
define amdgpu_kernel void @add(ptr addrspace(1) %cell, ptr addrspace(1) %out) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %idle = icmp eq i32 %i, 1
  br i1 %idle, label %end, label %update
update:
  %old = atomicrmw add ptr addrspace(1) %cell, i32 5 syncscope("agent") monotonic
  %q = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %old, ptr addrspace(1) %q
  br label %end
end:
  ret void
}

; CHECK-LABEL: sub:
; CHECK: s_bcnt1
; CHECK: global_atomic
define amdgpu_kernel void @sub(ptr addrspace(1) %cell, ptr addrspace(1) %out) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %idle = icmp eq i32 %i, 1
  br i1 %idle, label %end, label %update
update:
  %old = atomicrmw sub ptr addrspace(1) %cell, i64 5 syncscope("agent") monotonic
  %q = getelementptr i64, ptr addrspace(1) %out, i32 %i
  store i64 %old, ptr addrspace(1) %q
  br label %end
end:
  ret void
}

; CHECK-LABEL: xor:
; CHECK: v_mbcnt_lo
; CHECK: global_atomic
define amdgpu_kernel void @xor(ptr addrspace(1) %cell, ptr addrspace(1) %out) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %idle = icmp eq i32 %i, 1
  br i1 %idle, label %end, label %update
update:
  %old = atomicrmw xor ptr addrspace(1) %cell, i32 6 syncscope("agent") monotonic
  %q = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %old, ptr addrspace(1) %q
  br label %end
end:
  ret void
}

; CHECK-LABEL: max:
; CHECK: v_mbcnt_lo
; CHECK: global_atomic
define amdgpu_kernel void @max(ptr addrspace(1) %cell, ptr addrspace(1) %out) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %idle = icmp eq i32 %i, 1
  br i1 %idle, label %end, label %update
update:
  %old = atomicrmw max ptr addrspace(1) %cell, i32 9 syncscope("agent") monotonic
  %q = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %old, ptr addrspace(1) %q
  br label %end
end:
  ret void
}

; CHECK-LABEL: alike:
; CHECK: v_mbcnt_lo
; CHECK: global_atomic
define amdgpu_kernel void @alike(ptr addrspace(1) %cell, ptr addrspace(1) %out) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %idle = icmp eq i32 %i, 1
  br i1 %idle, label %end, label %update
update:
  %old = atomicrmw fadd ptr addrspace(1) %cell, double 0.5 syncscope("agent") monotonic
  %q = getelementptr double, ptr addrspace(1) %out, i32 %i
  store double %old, ptr addrspace(1) %q
  br label %end
end:
  ret void
}

; CHECK-LABEL: each:
; CHECK: v_readlane_b32
; CHECK: global_atomic
define amdgpu_kernel void @each(ptr addrspace(1) %cell, ptr addrspace(1) %out) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %idle = icmp eq i32 %i, 1
  br i1 %idle, label %end, label %update
update:
  %own = uitofp i32 %i to float
  %old = atomicrmw fadd ptr addrspace(1) %cell, float %own syncscope("agent") monotonic
  %q = getelementptr float, ptr addrspace(1) %out, i32 %i
  store float %old, ptr addrspace(1) %q
  br label %end
end:
  ret void
}

; /*!
; [test]
; name: add
; kernel_name: add
; global_size: 5
; local_size: 5
; arg_in: 0 buffer int[1] 100
; arg_out: 0 buffer int[1] 120
; arg_in: 1 buffer int[5] 0 0 0 0 0
; arg_out: 1 buffer int[5] 100 0 105 110 115
; [test]
; name: sub
; kernel_name: sub
; global_size: 5
; local_size: 5
; arg_in: 0 buffer long[1] 7
; arg_out: 0 buffer long[1] -13
; arg_in: 1 buffer long[5] 0 0 0 0 0
; arg_out: 1 buffer long[5] 7 0 2 -3 -8
; [test]
; name: xor
; kernel_name: xor
; global_size: 5
; local_size: 5
; arg_in: 0 buffer int[1] 3
; arg_out: 0 buffer int[1] 3
; arg_in: 1 buffer int[5] 0 0 0 0 0
; arg_out: 1 buffer int[5] 3 0 5 3 5
; [test]
; name: max
; kernel_name: max
; global_size: 5
; local_size: 5
; arg_in: 0 buffer int[1] 3
; arg_out: 0 buffer int[1] 9
; arg_in: 1 buffer int[5] 0 0 0 0 0
; arg_out: 1 buffer int[5] 3 0 9 9 9
; [test]
; name: alike
; kernel_name: alike
; global_size: 5
; local_size: 5
; arg_in: 0 buffer double[1] 1.0
; arg_out: 0 buffer double[1] 3.0
; arg_in: 1 buffer double[5] 0 0 0 0 0
; arg_out: 1 buffer double[5] 1.0 0 1.5 2.0 2.5
; [test]
; name: each
; kernel_name: each
; global_size: 5
; local_size: 5
; arg_in: 0 buffer float[1] 1.0
; arg_out: 0 buffer float[1] 10.0
; arg_in: 1 buffer float[5] 0 0 0 0 0
; arg_out: 1 buffer float[5] 1.0 0 1.0 3.0 6.0
; !*/
