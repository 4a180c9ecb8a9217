; Float selection, with denormals kept (#0) and flushed (#1).
; RUN: amdopt --mcpu=tahiti %s | FileCheck %s --check-prefixes=CHECK,GFX6
; RUN: amdopt --mcpu=gfx803 %s | FileCheck %s --check-prefixes=CHECK,GFX8
; RUN: amdopt --mcpu=gfx900 %s | FileCheck %s --check-prefixes=CHECK,GFX9,FUSED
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

; CHECK-LABEL: {{^}}modifiers:
; CHECK: v_mul_f32_e64 v{{[0-9]+}}, {{.*}}-|v{{[0-9]+}}|{{.*}} clamp
define amdgpu_kernel void @modifiers(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, float %u, float %v) #0 {
  %p = call ptr addrspace(1) @mine(ptr addrspace(1) %in)
  %all = load <4 x float>, ptr addrspace(1) %p
  %a = extractelement <4 x float> %all, i32 0
  %b = extractelement <4 x float> %all, i32 1
  %x = call float @llvm.fabs.f32(float %a)
  %y = fneg float %x
  %m = fmul float %y, %b
  %l = call float @llvm.maximumnum.f32(float %m, float 0.0)
  %r = call float @llvm.minimumnum.f32(float %l, float 1.0)
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store float %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}mad_when_flushing:
; CHECK: v_ma{{[cd]}}_f32
; CHECK: v_madak_f32 {{.*}}, 0x41200000
define amdgpu_kernel void @mad_when_flushing(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, float %u, float %v) #1 {
  %p = call ptr addrspace(1) @mine(ptr addrspace(1) %in)
  %all = load <4 x float>, ptr addrspace(1) %p
  %a = extractelement <4 x float> %all, i32 0
  %b = extractelement <4 x float> %all, i32 1
  %c = extractelement <4 x float> %all, i32 2
  %m = fmul float %a, %b
  %s = fadd float %m, %c
  %t = fmul float %s, %a
  %r = fadd float %t, 10.0
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store float %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}no_mad_with_denormals:
; CHECK: v_mul_f32
; CHECK: v_add_f32
define amdgpu_kernel void @no_mad_with_denormals(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, float %u, float %v) #0 {
  %p = call ptr addrspace(1) @mine(ptr addrspace(1) %in)
  %all = load <4 x float>, ptr addrspace(1) %p
  %a = extractelement <4 x float> %all, i32 0
  %b = extractelement <4 x float> %all, i32 1
  %c = extractelement <4 x float> %all, i32 2
  %m = fmul float %a, %b
  %r = fadd float %m, %c
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store float %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}divide:
; CHECK: v_div_scale_f32
; CHECK: v_div_fmas_f32
; CHECK: v_div_fixup_f32
define amdgpu_kernel void @divide(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, float %u, float %v) #0 {
  %p = call ptr addrspace(1) @mine(ptr addrspace(1) %in)
  %all = load <4 x float>, ptr addrspace(1) %p
  %a = extractelement <4 x float> %all, i32 0
  %b = extractelement <4 x float> %all, i32 1
  %r = fdiv float %a, %b
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store float %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}divide_flushing:
; CHECK-NOT: s_setreg
; CHECK: v_frexp_mant_f32
; CHECK: v_div_fixup_f32
define amdgpu_kernel void @divide_flushing(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, float %u, float %v) #1 {
  %p = call ptr addrspace(1) @mine(ptr addrspace(1) %in)
  %all = load <4 x float>, ptr addrspace(1) %p
  %a = extractelement <4 x float> %all, i32 0
  %b = extractelement <4 x float> %all, i32 1
  %r = fdiv float %a, %b
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store float %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}root:
; CHECK: v_sqrt_f32
; CHECK: v_fma_f32
define amdgpu_kernel void @root(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, float %u, float %v) #0 {
  %p = call ptr addrspace(1) @mine(ptr addrspace(1) %in)
  %all = load <4 x float>, ptr addrspace(1) %p
  %a = extractelement <4 x float> %all, i32 0
  %r = call float @llvm.sqrt.f32(float %a)
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store float %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}double:
; CHECK: v_div_fixup_f64
; CHECK: v_rsq_f64
; GFX6-NOT: v_floor_f64
; GFX8: v_floor_f64
; FUSED: v_add_f64 {{.*}}-v[
define amdgpu_kernel void @double(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, double %u, double %v) #0 {
  %p = call ptr addrspace(1) @mine(ptr addrspace(1) %in)
  %all = load <4 x double>, ptr addrspace(1) %p
  %a = extractelement <4 x double> %all, i32 0
  %b = extractelement <4 x double> %all, i32 1
  %c = extractelement <4 x double> %all, i32 2
  %q = fdiv double %a, %b
  %s = call double @llvm.sqrt.f64(double %q)
  %f = call double @llvm.floor.f64(double %s)
  %r = fsub double %f, %c
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store double %r, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}half:
; GFX6: v_cvt_f16_f32
; GFX8: v_mul_f16
; GFX8: v_fma_f16
; GFX9: v_fma_legacy_f16
define amdgpu_kernel void @half(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, half %u, half %v) #0 {
  %p = call ptr addrspace(1) @mine(ptr addrspace(1) %in)
  %all = load <4 x half>, ptr addrspace(1) %p
  %a = extractelement <4 x half> %all, i32 0
  %b = extractelement <4 x half> %all, i32 1
  %c = extractelement <4 x half> %all, i32 2
  %m = fmul half %a, %b
  %r = call half @llvm.fma.f16(half %m, half %c, half %a)
  %o = call ptr addrspace(1) @mine(ptr addrspace(1) %out)
  store half %r, ptr addrspace(1) %o
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="1,128" }
attributes #1 = { "amdgpu-flat-work-group-size"="1,128" "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
