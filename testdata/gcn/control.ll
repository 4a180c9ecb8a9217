; A uniform condition is a scalar branch, and a divergent one is a mask.
; RUN: amdopt --mcpu=gfx900 %s | FileCheck %s
; RUN: amdopt run --mcpu=gfx900 %s
; RUN: amdopt run --mcpu=tahiti --max-registers=8 %s
; RUN: amdopt --mcpu=gfx803 --filetype=hsaco %s -o %t.hsaco
; RUN: amdopt run --strict --object %t.hsaco %s
; RUN: amdopt --mcpu=tahiti --filetype=obj %s -o %t.o
; RUN: amdopt run --strict --object %t.o %s
; RUN: amdopt dis %t.o | FileCheck %s --check-prefix=DIS
; RUN: not amdopt --mcpu=cypress %s 2>&1 | FileCheck %s --check-prefix=FAMILY

; /*!
; [config]
; dimensions: 1
; global_size: 4
; [test]
; kernel_name: uniform_loop
; arg_out: 0 buffer int[4] 0 3 6 9
; arg_in: 1 int 3
; [test]
; kernel_name: divergent_loop
; arg_out: 0 buffer int[4] 1 1 2 3
; [test]
; kernel_name: divergent_if
; arg_in: 0 buffer int[4] 7 7 7 7
; arg_out: 0 buffer int[4] 5 5 7 7
; arg_in: 1 buffer int[1] 5
; !*/

; FAMILY: control.ll:[[@LINE+1]]:1: error: this IR is for 'amdgcn-amd-amdhsa'{{.*}}--target=r600-- for cypress
target triple = "amdgcn-amd-amdhsa"

; DIS: .amdgcn_target "amdgcn-amd-amdhsa--gfx600"
; DIS: buffer_store_dword {{.*}} addr64
; DIS: .amdhsa_kernel uniform_loop
; DIS: .offset: 8, .size: 4, .value_kind: by_value}

; CHECK-LABEL: {{^}}uniform_loop:
; CHECK-NOT: exec
; CHECK: [[TOP:.L[0-9a-f]+]]:
; CHECK: s_cmp_
; CHECK: s_cbranch_scc{{[01]}} [[TOP]]
; CHECK-NOT: exec
define amdgpu_kernel void @uniform_loop(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %more = add i32 %sum, %id
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  %o = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %more, ptr addrspace(1) %o
  ret void
}

; The counter is uniform inside the loop, and each lane takes another value of it along.
; CHECK-LABEL: {{^}}divergent_loop:
; CHECK: s_mov_b64 [[SAVED:s\[[0-9:]+\]]], exec
; CHECK: s_add_u32 [[I:s[0-9]+]],
; CHECK: v_mov_b32_e32 v{{[0-9]+}}, [[I]]
; CHECK: s_cbranch_execnz
; CHECK: s_mov_b64 exec, [[SAVED]]
define amdgpu_kernel void @divergent_loop(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %done = icmp uge i32 %next, %id
  br i1 %done, label %exit, label %loop
exit:
  %o = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %next, ptr addrspace(1) %o
  ret void
}

; A scalar load would run even with no lanes, so it is branched around.
; CHECK-LABEL: {{^}}divergent_if:
; CHECK: s_and_saveexec_b64
; CHECK-NEXT: s_cbranch_execz
; CHECK: s_load_dword s
define amdgpu_kernel void @divergent_if(ptr addrspace(1) %out, ptr addrspace(4) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %inside = icmp ult i32 %id, 2
  br i1 %inside, label %then, label %exit
then:
  %a = load i32, ptr addrspace(4) %in
  %o = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %a, ptr addrspace(1) %o
  br label %exit
exit:
  ret void
}
