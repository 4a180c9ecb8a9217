; No product is left in a loop, whether or not its index may wrap.
; RUN: amdopt -mcpu=gfx900 %s | FileCheck %s
; RUN: amdopt run -mcpu=gfx900 %s
; RUN: amdopt run -mcpu=cypress %s

; The lanes share a base in SGPRs.
; CHECK-LABEL: promised:
; CHECK: [[TOP:.L[0-9a-f]+]]:
; CHECK-NEXT: global_load_dword v{{[0-9]+}}, v{{[0-9]+}}, s[
; CHECK-NOT: mul
; CHECK-NOT: v_mad
; CHECK: s_cbranch_scc0 [[TOP]]
define amdgpu_kernel void @promised(ptr addrspace(1) noalias %out, ptr addrspace(1) %in, i32 %first, i32 %end, i32 %pitch) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  br label %round
round:
  %k = phi i32 [ %first, %entry ], [ %next, %round ]
  %sum = phi i32 [ 0, %entry ], [ %more, %round ]
  %row = mul nsw i32 %k, %pitch
  %index = add nsw i32 %row, %i
  %p = getelementptr i32, ptr addrspace(1) %in, i32 %index
  %v = load i32, ptr addrspace(1) %p
  %more = add i32 %sum, %v
  %next = add nsw i32 %k, 1
  %done = icmp eq i32 %next, %end
  br i1 %done, label %exit, label %round
exit:
  %q = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %more, ptr addrspace(1) %q
  ret void
}

; CHECK-LABEL: wrapping:
; CHECK: [[TOP:.L[0-9a-f]+]]:
; CHECK-NOT: mul
; CHECK-NOT: v_mad_u64
; CHECK: s_cbranch_scc0 [[TOP]]
define amdgpu_kernel void @wrapping(ptr addrspace(1) noalias %out, ptr addrspace(1) %in, i32 %first, i32 %end, i32 %pitch) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  br label %round
round:
  %k = phi i32 [ %first, %entry ], [ %next, %round ]
  %sum = phi i32 [ 0, %entry ], [ %more, %round ]
  %row = mul i32 %k, %pitch
  %index = add i32 %row, %i
  %p = getelementptr i32, ptr addrspace(1) %in, i32 %index
  %v = load i32, ptr addrspace(1) %p
  %more = add i32 %sum, %v
  %next = add i32 %k, 1
  %done = icmp eq i32 %next, %end
  br i1 %done, label %exit, label %round
exit:
  %q = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %more, ptr addrspace(1) %q
  ret void
}

; /*!
; [test]
; name: promised
; kernel_name: promised
; global_size: 2
; local_size: 2
; arg_out: 0 buffer int[2] 111 222
; arg_in: 1 buffer int[6] 1 2 10 20 100 200
; arg_in: 2 int 0
; arg_in: 3 int 3
; arg_in: 4 int 2
; [test]
; name: wrapping
; kernel_name: wrapping
; global_size: 2
; local_size: 2
; arg_out: 0 buffer int[2] 111 222
; arg_in: 1 buffer int[6] 1 2 10 20 100 200
; arg_in: 2 int -2147483648
; arg_in: 3 int -2147483645
; arg_in: 4 int 2
; !*/
