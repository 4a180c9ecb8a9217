; Integer selection: uniform work goes to the scalar unit, and the rest to fused vector instructions.
; RUN: amdopt --mcpu=tahiti %s | FileCheck %s --check-prefixes=CHECK,GFX6
; RUN: amdopt --mcpu=gfx803 %s | FileCheck %s --check-prefixes=CHECK,GFX8
; RUN: amdopt --mcpu=gfx900 %s | FileCheck %s --check-prefixes=CHECK,GFX9
; RUN: amdopt --mcpu=gfx900 --level-by-level %s | FileCheck %s --check-prefixes=CHECK,GFX9
; RUN: amdopt check --mcpu=tahiti %s
; RUN: amdopt check --mcpu=hawaii %s
; RUN: amdopt check --mcpu=gfx803 %s
; RUN: amdopt check --mcpu=gfx900 %s

define ptr addrspace(1) @mine(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr <4 x i64>, ptr addrspace(1) %out, i32 %id
  ret ptr addrspace(1) %own
}

; CHECK-LABEL: {{^}}uniform:
; CHECK: s_mul_i32
; CHECK: s_lshr_b32
; CHECK: v_xor_b32_e32 v{{[0-9]+}}, s
define amdgpu_kernel void @uniform(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %u, i32 %v) #0 {
  %p = call ptr addrspace(1) @mine(ptr addrspace(1) %in)
  %all = load <4 x i32>, ptr addrspace(1) %p
  %a = extractelement <4 x i32> %all, i32 0
  %m = mul i32 %u, %v
  %s = lshr i32 %m, 1
  %r = xor i32 %s, %a
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store i32 %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}constant_bus:
; CHECK: v_bfi_b32 {{v[0-9]+, v[0-9]+, v[0-9]+, s[0-9]+}}
define amdgpu_kernel void @constant_bus(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %u, i32 %v) #0 {
  %p = call ptr addrspace(1) @mine(ptr addrspace(1) %in)
  %all = load <4 x i32>, ptr addrspace(1) %p
  %a = extractelement <4 x i32> %all, i32 0
  %x = and i32 %a, %u
  %n = xor i32 %a, -1
  %y = and i32 %n, %v
  %r = or i32 %x, %y
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store i32 %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}inline_and_literal:
; CHECK: v_xor_b32_e32 v{{[0-9]+}}, 64, v
; CHECK: v_max_u32_e32 v{{[0-9]+}}, 0x41, v
define amdgpu_kernel void @inline_and_literal(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %u, i32 %v) #0 {
  %p = call ptr addrspace(1) @mine(ptr addrspace(1) %in)
  %all = load <4 x i32>, ptr addrspace(1) %p
  %a = extractelement <4 x i32> %all, i32 0
  %x = xor i32 %a, 64
  %r = call i32 @llvm.umax.i32(i32 %x, i32 65)
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store i32 %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}fields:
; CHECK-DAG: v_bfe_u32 {{.*}}, 3, 5
; CHECK-DAG: v_alignbit_b32 {{.*}}, 25
; CHECK: v_mad_u32_u24
define amdgpu_kernel void @fields(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %u, i32 %v) #0 {
  %p = call ptr addrspace(1) @mine(ptr addrspace(1) %in)
  %all = load <4 x i32>, ptr addrspace(1) %p
  %a = extractelement <4 x i32> %all, i32 0
  %b = extractelement <4 x i32> %all, i32 1
  %c = extractelement <4 x i32> %all, i32 2
  %s = lshr i32 %a, 3
  %f = and i32 %s, 31
  %g = lshr i32 %b, 20
  %m = mul i32 %f, %g
  %t = call i32 @llvm.fshl.i32(i32 %c, i32 %c, i32 7)
  %r = add i32 %m, %t
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store i32 %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}min3_med3:
; CHECK: v_min3_u32
; CHECK: v_med3_i32 {{.*}}, -4, {{.*}}9
define amdgpu_kernel void @min3_med3(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %u, i32 %v) #0 {
  %p = call ptr addrspace(1) @mine(ptr addrspace(1) %in)
  %all = load <4 x i32>, ptr addrspace(1) %p
  %a = extractelement <4 x i32> %all, i32 0
  %b = extractelement <4 x i32> %all, i32 1
  %c = extractelement <4 x i32> %all, i32 2
  %x = call i32 @llvm.umin.i32(i32 %a, i32 %b)
  %y = call i32 @llvm.umin.i32(i32 %x, i32 %c)
  %z = call i32 @llvm.smax.i32(i32 %y, i32 -4)
  %r = call i32 @llvm.smin.i32(i32 %z, i32 9)
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store i32 %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}three_operands:
; GFX9: v_add3_u32
; GFX9: v_lshl_or_b32
; GFX8-NOT: v_add3
define amdgpu_kernel void @three_operands(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %u, i32 %v) #0 {
  %p = call ptr addrspace(1) @mine(ptr addrspace(1) %in)
  %all = load <4 x i32>, ptr addrspace(1) %p
  %a = extractelement <4 x i32> %all, i32 0
  %b = extractelement <4 x i32> %all, i32 1
  %c = extractelement <4 x i32> %all, i32 2
  %x = add i32 %a, %b
  %y = add i32 %x, %c
  %z = shl i32 %y, 5
  %r = or i32 %z, %a
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store i32 %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}wide:
; CHECK: s_add_u32
; CHECK-NEXT: s_addc_u32
; GFX6: v_lshl_b64
; GFX9: v_lshlrev_b64
; GFX6: v_subb_u32
; GFX9: v_subb_co_u32
define amdgpu_kernel void @wide(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i64 %u, i64 %v) #0 {
  %p = call ptr addrspace(1) @mine(ptr addrspace(1) %in)
  %all = load <4 x i64>, ptr addrspace(1) %p
  %a = extractelement <4 x i64> %all, i32 0
  %b = extractelement <4 x i64> %all, i32 1
  %s = add i64 %u, %v
  %n = and i64 %b, 63
  %x = shl i64 %a, %n
  %r = sub i64 %x, %s
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store i64 %r, ptr addrspace(1) %o
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="1,128" }
