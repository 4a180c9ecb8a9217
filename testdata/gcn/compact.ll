; What makes code shorter than one instruction for each op.
; RUN: amdopt --mcpu=gfx803 %s | FileCheck %s
; RUN: amdopt --mcpu=gfx900 %s | FileCheck %s --check-prefixes=CHECK,GFX9
; RUN: amdopt --mcpu=gfx900 -O3 %s | FileCheck %s --check-prefixes=CHECK,GFX9
; RUN: amdopt check --mcpu=tahiti %s
; RUN: amdopt check --mcpu=gfx803 %s
; RUN: amdopt check --mcpu=gfx900 %s
; RUN: amdopt check --mcpu=gfx900 --level-by-level --max-registers=8 %s

; Each row is reached from the last. The third index may wrap, so it cannot share a base.
; CHECK-LABEL: {{^}}rows:
; CHECK: v_mul_u32_u24
; CHECK: u32_u24
; CHECK-NOT: v_{{mul|mad}}
; CHECK: s_endpgm
define amdgpu_kernel void @rows(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i16 %width) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %pitch = zext i16 %width to i32
  %i = mul nsw i32 %id, %pitch
  %below = add nsw i32 %id, 1
  %j = mul nsw i32 %below, %pitch
  %k = add i32 %j, 1
  %p = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %q = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %j
  %r = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %k
  %a = load i32, ptr addrspace(1) %p
  %b = load i32, ptr addrspace(1) %q
  %c = load i32, ptr addrspace(1) %r
  %ab = sub i32 %a, %b
  %abc = xor i32 %ab, %c
  %own = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %abc, ptr addrspace(1) %own
  ret void
}

; CHECK-LABEL: {{^}}parts:
; CHECK: load_dwordx3
; CHECK-DAG: v_xor_b32_sdwa {{.*}}BYTE_1
; CHECK-DAG: v_max_i32_sdwa {{.*}}sext({{.*}}WORD_1
; CHECK: store_dwordx3
define amdgpu_kernel void @parts(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [3 x i32], ptr addrspace(1) %p, i32 %id
  %all = load [3 x i32], ptr addrspace(1) %own, align 4
  %a = extractvalue [3 x i32] %all, 0
  %b = extractvalue [3 x i32] %all, 1
  %c = extractvalue [3 x i32] %all, 2
  %shifted = lshr i32 %a, 8
  %byte = and i32 %shifted, 255
  %x = xor i32 %byte, %b
  %half = ashr i32 %c, 16
  %y = call i32 @llvm.smax.i32(i32 %half, i32 %a)
  %first = insertvalue [3 x i32] %all, i32 %x, 0
  %both = insertvalue [3 x i32] %first, i32 %y, 1
  store [3 x i32] %both, ptr addrspace(1) %own, align 4
  ret void
}

; CHECK-LABEL: {{^}}halves:
; GFX9: v_pk_fma_f16 {{.*}} op_sel:[
; GFX9: v_pk_add_f16
; GFX9: v_pk_mul_f16
define amdgpu_kernel void @halves(ptr addrspace(1) %p) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr <2 x half>, ptr addrspace(1) %p, i32 %id
  %a = load <2 x half>, ptr addrspace(1) %own
  %high = shufflevector <2 x half> %a, <2 x half> poison, <2 x i32> <i32 1, i32 1>
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi <2 x half> [ <half 1.0, half 0.0>, %entry ], [ %scaled, %loop ]
  %more = call <2 x half> @llvm.fmuladd.v2f16(<2 x half> %a, <2 x half> %high, <2 x half> %sum)
  %less = fsub <2 x half> %more, %a
  %scaled = fmul <2 x half> %less, <half 0.5, half 0.0>
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, 3
  br i1 %done, label %exit, label %loop
exit:
  store <2 x half> %scaled, ptr addrspace(1) %own
  ret void
}

@cells = addrspace(3) global [256 x i32] undef

; One wave needs no barrier. Neighbours in LDS join where they are aligned.
; CHECK-LABEL: {{^}}one_wave:
; CHECK: ds_write_b128
; CHECK-NOT: s_barrier
; CHECK: ds_read_b64
define amdgpu_kernel void @one_wave(ptr addrspace(1) %p) !reqd_work_group_size !0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [4 x i32], ptr addrspace(1) %p, i32 %id
  %cell = getelementptr [4 x i32], ptr addrspace(3) @cells, i32 %id
  %all = load [4 x i32], ptr addrspace(1) %own, align 4
  store [4 x i32] %all, ptr addrspace(3) %cell, align 4
  call void @llvm.amdgcn.s.barrier()
  %other = xor i32 %id, 63
  %far = getelementptr [4 x i32], ptr addrspace(3) @cells, i32 %other, i32 2
  %two = load [2 x i32], ptr addrspace(3) %far, align 4
  store [2 x i32] %two, ptr addrspace(1) %own, align 4
  ret void
}

!0 = !{i32 64, i32 1, i32 1}
