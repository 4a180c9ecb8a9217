; A load that extends in one way must never be taken for one that extends in another.
; RUN: amdopt --mcpu=tahiti %s | FileCheck %s
; RUN: amdopt --mcpu=gfx803 %s | FileCheck %s
; RUN: amdopt --mcpu=gfx900 %s | FileCheck %s
; RUN: amdopt --mcpu=gfx900 --level-by-level %s | FileCheck %s
; RUN: amdopt check --mcpu=tahiti %s
; RUN: amdopt check --mcpu=hawaii %s
; RUN: amdopt check --mcpu=gfx803 %s
; RUN: amdopt check --mcpu=gfx900 %s

@shared = addrspace(3) global [128 x <4 x i32>] poison, align 16

; Each work-item fills 16 bytes of its own, and gets their address.
define ptr addrspace(3) @fill(ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %id
  %own = getelementptr <4 x i32>, ptr addrspace(3) @shared, i32 %id
  %v = load <4 x i32>, ptr addrspace(1) %from
  store <4 x i32> %v, ptr addrspace(3) %own
  call void @llvm.amdgcn.s.barrier()
  ret ptr addrspace(3) %own
}

define ptr addrspace(1) @mine(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %id
  ret ptr addrspace(1) %own
}

; CHECK-LABEL: {{^}}any_i8:
; CHECK: s_barrier
; CHECK: ds_read_u8 v
; CHECK-NOT: {{v_bfe|v_and_b32}}
define amdgpu_kernel void @any_i8(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %p = call ptr addrspace(3) @fill(ptr addrspace(1) %in)
  %a = load i8, ptr addrspace(3) %p
  %r = add i8 %a, 3
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store i8 %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}zero_i8:
; CHECK: s_barrier
; CHECK: ds_read_u8 v
; CHECK-NOT: {{v_bfe|v_and_b32}}
define amdgpu_kernel void @zero_i8(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %p = call ptr addrspace(3) @fill(ptr addrspace(1) %in)
  %a = load i8, ptr addrspace(3) %p
  %r = zext i8 %a to i32
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store i32 %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}sign_i8:
; CHECK: s_barrier
; CHECK: ds_read_i8 v
; CHECK-NOT: {{v_bfe|v_and_b32}}
define amdgpu_kernel void @sign_i8(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %p = call ptr addrspace(3) @fill(ptr addrspace(1) %in)
  %a = load i8, ptr addrspace(3) %p
  %r = sext i8 %a to i32
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store i32 %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}any_i16:
; CHECK: s_barrier
; CHECK: ds_read_u16 v
; CHECK-NOT: {{v_bfe|v_and_b32}}
define amdgpu_kernel void @any_i16(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %p = call ptr addrspace(3) @fill(ptr addrspace(1) %in)
  %a = load i16, ptr addrspace(3) %p
  %r = add i16 %a, 3
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store i16 %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}zero_i16:
; CHECK: s_barrier
; CHECK: ds_read_u16 v
; CHECK-NOT: {{v_bfe|v_and_b32}}
define amdgpu_kernel void @zero_i16(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %p = call ptr addrspace(3) @fill(ptr addrspace(1) %in)
  %a = load i16, ptr addrspace(3) %p
  %r = zext i16 %a to i32
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store i32 %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}sign_i16:
; CHECK: s_barrier
; CHECK: ds_read_i16 v
; CHECK-NOT: {{v_bfe|v_and_b32}}
define amdgpu_kernel void @sign_i16(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %p = call ptr addrspace(3) @fill(ptr addrspace(1) %in)
  %a = load i16, ptr addrspace(3) %p
  %r = sext i16 %a to i32
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store i32 %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}both_ways:
; CHECK: s_barrier
; CHECK: ds_read_u8 v
; CHECK: {{v_bfe_i32 .*, 0, 8|sext.*BYTE_0}}
define amdgpu_kernel void @both_ways(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %p = call ptr addrspace(3) @fill(ptr addrspace(1) %in)
  %a = load i8, ptr addrspace(3) %p
  %s = sext i8 %a to i32
  %z = zext i8 %a to i32
  %r = xor i32 %s, %z
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store i32 %r, ptr addrspace(1) %o
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="1,128" }
