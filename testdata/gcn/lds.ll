; The DS instructions. The extending loads are in faults/F20.ll.
; RUN: amdopt --mcpu=tahiti %s | FileCheck %s --check-prefixes=CHECK,GFX6
; RUN: amdopt --mcpu=gfx803 %s | FileCheck %s --check-prefixes=CHECK,GFX8
; RUN: amdopt --mcpu=gfx900 %s | FileCheck %s --check-prefixes=CHECK,GFX9
; RUN: amdopt --mcpu=gfx900 --level-by-level %s | FileCheck %s --check-prefixes=CHECK,GFX9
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

; CHECK-LABEL: {{^}}dword:
; GFX6: s_mov_b32 m0, -1
; GFX8: s_mov_b32 m0, -1
; GFX9-NOT: m0
; CHECK: s_barrier
; CHECK: ds_read_b32
define amdgpu_kernel void @dword(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %p = call ptr addrspace(3) @fill(ptr addrspace(1) %in)
  %r = load i32, ptr addrspace(3) %p
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store i32 %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}aligned_64:
; CHECK: s_barrier
; CHECK: ds_read_b64
define amdgpu_kernel void @aligned_64(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %p = call ptr addrspace(3) @fill(ptr addrspace(1) %in)
  %r = load <2 x i32>, ptr addrspace(3) %p, align 8
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store <2 x i32> %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}unaligned_64:
; CHECK: s_barrier
; CHECK: ds_read2_b32 {{.*}} offset0:1 offset1:2
define amdgpu_kernel void @unaligned_64(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %p = call ptr addrspace(3) @fill(ptr addrspace(1) %in)
  %q = getelementptr i8, ptr addrspace(3) %p, i32 4
  %r = load i64, ptr addrspace(3) %q, align 4
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store i64 %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}aligned_128:
; GFX6: ds_write2_b64
; GFX9: ds_write_b128
; CHECK: s_barrier
; GFX6: ds_read2_b64
; GFX8: ds_read_b128
; GFX9: ds_read_b128
define amdgpu_kernel void @aligned_128(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %p = call ptr addrspace(3) @fill(ptr addrspace(1) %in)
  %r = load <4 x i32>, ptr addrspace(3) %p, align 16
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store <4 x i32> %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}atomic_loads:
; CHECK: s_barrier
; CHECK: ds_read_b32
; CHECK: ds_read_b64 {{.*}} offset:8
define amdgpu_kernel void @atomic_loads(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %p = call ptr addrspace(3) @fill(ptr addrspace(1) %in)
  %q = getelementptr i8, ptr addrspace(3) %p, i32 8
  %a = load atomic i32, ptr addrspace(3) %p monotonic, align 4
  %b = load atomic i64, ptr addrspace(3) %q monotonic, align 8
  %w = zext i32 %a to i64
  %r = xor i64 %w, %b
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store i64 %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}truncating_stores:
; CHECK: s_barrier
; CHECK: ds_write_b8 {{.*}} offset:1
; GFX8: ds_write_b16 {{.*}} offset:2
; GFX9: ds_write_b16_d16_hi {{.*}} offset:2
define amdgpu_kernel void @truncating_stores(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %p = call ptr addrspace(3) @fill(ptr addrspace(1) %in)
  %q = getelementptr i8, ptr addrspace(3) %p, i32 4
  %a = load i32, ptr addrspace(3) %q
  %q1 = getelementptr i8, ptr addrspace(3) %p, i32 1
  %q2 = getelementptr i8, ptr addrspace(3) %p, i32 2
  %b = trunc i32 %a to i8
  %h = lshr i32 %a, 16
  %s = trunc i32 %h to i16
  store i8 %b, ptr addrspace(3) %q1
  store i16 %s, ptr addrspace(3) %q2
  %r = load i32, ptr addrspace(3) %p
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store i32 %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}high_half:
; CHECK: s_barrier
; GFX8: ds_read_u16 v
; GFX8: ds_read_u16 v
; GFX9: ds_read_u16 v
; GFX9: ds_read_u16_d16_hi {{.*}} offset:6
define amdgpu_kernel void @high_half(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %p = call ptr addrspace(3) @fill(ptr addrspace(1) %in)
  %q = getelementptr i8, ptr addrspace(3) %p, i32 6
  %a = load i16, ptr addrspace(3) %p
  %b = load i16, ptr addrspace(3) %q
  %l = insertelement <2 x i16> poison, i16 %a, i32 0
  %r = insertelement <2 x i16> %l, i16 %b, i32 1
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store <2 x i16> %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}low_half:
; CHECK: s_barrier
; GFX9: ds_read_i8_d16 {{.*}} offset:5
define amdgpu_kernel void @low_half(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %p = call ptr addrspace(3) @fill(ptr addrspace(1) %in)
  %q = getelementptr i8, ptr addrspace(3) %p, i32 5
  %a = load i16, ptr addrspace(3) %p
  %b = load i8, ptr addrspace(3) %q
  %s = sext i8 %b to i16
  %h = insertelement <2 x i16> poison, i16 %a, i32 1
  %r = insertelement <2 x i16> %h, i16 %s, i32 0
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store <2 x i16> %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}offset_of_non_negative:
; CHECK: s_barrier
; CHECK: ds_read_b32 {{.*}} offset:12
define amdgpu_kernel void @offset_of_non_negative(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %p = call ptr addrspace(3) @fill(ptr addrspace(1) %in)
  %q = getelementptr i8, ptr addrspace(3) %p, i32 12
  %r = load i32, ptr addrspace(3) %q
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store i32 %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}offset_of_negative:
; CHECK: s_barrier
; GFX6: ds_read_b32 v{{[0-9]+}}, v{{[0-9]+$}}
; GFX8: ds_read_b32 {{.*}} offset:68
; GFX9: ds_read_b32 {{.*}} offset:68
define amdgpu_kernel void @offset_of_negative(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) #0 {
  %p = call ptr addrspace(3) @fill(ptr addrspace(1) %in)
  %top = lshr i32 %n, 30
  %below = xor i32 %top, -64
  %base = getelementptr i8, ptr addrspace(3) %p, i32 %below
  %q = getelementptr i8, ptr addrspace(3) %base, i32 68
  %r = load i32, ptr addrspace(3) %q
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store i32 %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}two_writes:
; CHECK: s_barrier
; CHECK: ds_write2_b32 {{.*}} offset0:1 offset1:3
define amdgpu_kernel void @two_writes(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %p = call ptr addrspace(3) @fill(ptr addrspace(1) %in)
  %q1 = getelementptr i8, ptr addrspace(3) %p, i32 4
  %q2 = getelementptr i8, ptr addrspace(3) %p, i32 12
  store i32 5, ptr addrspace(3) %q1
  store i32 7, ptr addrspace(3) %q2
  %r = load <4 x i32>, ptr addrspace(3) %p
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store <4 x i32> %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}atomics:
; CHECK: s_barrier
; CHECK: ds_add_u32
; CHECK: ds_max_rtn_i64 {{.*}} offset:8
; CHECK: ds_cmpst_rtn_b32
define amdgpu_kernel void @atomics(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %p = call ptr addrspace(3) @fill(ptr addrspace(1) %in)
  %q = getelementptr i8, ptr addrspace(3) %p, i32 8
  %a = atomicrmw add ptr addrspace(3) %p, i32 1 monotonic
  %b = atomicrmw max ptr addrspace(3) %q, i64 9 monotonic
  %c = cmpxchg ptr addrspace(3) %p, i32 1, i32 2 monotonic monotonic
  %old = extractvalue { i32, i1 } %c, 0
  %w = zext i32 %old to i64
  %r = xor i64 %w, %b
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store i64 %r, ptr addrspace(1) %o
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="1,128" }
