; A uniform load goes through the scalar cache if nothing can have written its place yet.
; RUN: amdopt -mcpu=gfx900 %s | FileCheck %s
; RUN: amdopt run -mcpu=gfx900 %s

; The store must not overtake it.
; CHECK-LABEL: before:
; CHECK: s_load_dword s
; CHECK-NOT: global_
; CHECK: s_waitcnt lgkmcnt(0)
; CHECK: global_store
define amdgpu_kernel void @before(ptr addrspace(1) %a, ptr addrspace(1) %b) {
  %v = load i32, ptr addrspace(1) %b
  store i32 5, ptr addrspace(1) %b
  %q = getelementptr i32, ptr addrspace(1) %a, i32 1
  store i32 %v, ptr addrspace(1) %q
  ret void
}

; The pointers may be the same.
; CHECK-LABEL: after:
; CHECK: global_load_dword
define amdgpu_kernel void @after(ptr addrspace(1) %a, ptr addrspace(1) %b) {
  store float 1.0, ptr addrspace(1) %a
  %v = load i32, ptr addrspace(1) %b
  %q = getelementptr i32, ptr addrspace(1) %a, i32 1
  store i32 %v, ptr addrspace(1) %q
  ret void
}

; A float is no int.
; CHECK-LABEL: other_type:
; CHECK-NOT: global_load
; CHECK: s_endpgm
define amdgpu_kernel void @other_type(ptr addrspace(1) %a, ptr addrspace(1) %b) {
  store float 1.0, ptr addrspace(1) %a, !tbaa !5
  %v = load i32, ptr addrspace(1) %b, !tbaa !4
  %q = getelementptr i32, ptr addrspace(1) %a, i32 1
  store i32 %v, ptr addrspace(1) %q
  ret void
}

; A char is anything.
; CHECK-LABEL: any_type:
; CHECK: global_load_dword
define amdgpu_kernel void @any_type(ptr addrspace(1) %a, ptr addrspace(1) %b) {
  store float 1.0, ptr addrspace(1) %a, !tbaa !6
  %v = load i32, ptr addrspace(1) %b, !tbaa !4
  %q = getelementptr i32, ptr addrspace(1) %a, i32 1
  store i32 %v, ptr addrspace(1) %q
  ret void
}

; Types of two hierarchies say nothing of each other.
; CHECK-LABEL: other_language:
; CHECK: global_load_dword
define amdgpu_kernel void @other_language(ptr addrspace(1) %a, ptr addrspace(1) %b) {
  store float 1.0, ptr addrspace(1) %a, !tbaa !10
  %v = load i32, ptr addrspace(1) %b, !tbaa !4
  %q = getelementptr i32, ptr addrspace(1) %a, i32 1
  store i32 %v, ptr addrspace(1) %q
  ret void
}

; It promises that nothing writes there.
; CHECK-LABEL: invariant:
; CHECK-NOT: global_load
; CHECK: s_endpgm
define amdgpu_kernel void @invariant(ptr addrspace(1) %a, ptr addrspace(1) %b) {
  store float 1.0, ptr addrspace(1) %a
  %v = load i32, ptr addrspace(1) %b, !invariant.load !{}
  %q = getelementptr i32, ptr addrspace(1) %a, i32 1
  store i32 %v, ptr addrspace(1) %q
  ret void
}

; Another wave may pass the second barrier while this one passes the first.
; CHECK-LABEL: other_wave:
; CHECK: global_load_dword
define amdgpu_kernel void @other_wave(ptr addrspace(1) %a, ptr addrspace(1) %b) {
  call void @llvm.amdgcn.s.barrier()
  %v = load i32, ptr addrspace(1) %b
  %q = getelementptr i32, ptr addrspace(1) %a, i32 1
  store i32 %v, ptr addrspace(1) %q
  call void @llvm.amdgcn.s.barrier()
  ret void
}

; The store comes before the load of the next round.
; CHECK-LABEL: next_round:
; CHECK: global_load_dword
define amdgpu_kernel void @next_round(ptr addrspace(1) %a, ptr addrspace(1) %b) {
entry:
  br label %round
round:
  %v = load i32, ptr addrspace(1) %b
  %q = getelementptr i32, ptr addrspace(1) %a, i32 1
  store i32 %v, ptr addrspace(1) %q
  %done = icmp eq i32 %v, 0
  br i1 %done, label %exit, label %round
exit:
  ret void
}

!0 = !{!"Simple C/C++ TBAA"}
!1 = !{!"omnipotent char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}
!6 = !{!1, !1, i64 0}
!7 = !{!"Simple C++ TBAA"}
!8 = !{!"omnipotent char", !7, i64 0}
!9 = !{!"float", !8, i64 0}
!10 = !{!9, !9, i64 0}

; /*!
; [test]
; name: before
; kernel_name: before
; global_size: 1
; local_size: 1
; arg_in: 0 buffer int[2] 0 0
; arg_out: 0 buffer int[2] 0 9
; arg_in: 1 buffer int[1] 9
; arg_out: 1 buffer int[1] 5
; !*/
