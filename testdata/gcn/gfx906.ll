; The instructions that gfx906 adds, from plain IR and from intrinsics.
; RUN: amdopt --mcpu=gfx906 %s | FileCheck %s
; RUN: amdopt run --mcpu=gfx906 %s
; RUN: amdopt check --mcpu=gfx906 %s
; RUN: not amdopt --mcpu=gfx900 %s 2>&1 | FileCheck %s --check-prefix=LACKS
; LACKS: 'llvm.amdgcn.sdot4' needs v_dot4_i32_i8, which gfx900 lacks
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: dot_of_bytes:
; CHECK: v_dot4_i32_i8
define amdgpu_kernel void @dot_of_bytes(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load <4 x i8>, ptr addrspace(1) %a.at, align 4
  %b.at = getelementptr [1 x i32], ptr addrspace(1) %bs, i32 %id
  %b = load <4 x i8>, ptr addrspace(1) %b.at, align 4
  %x = sext <4 x i8> %a to <4 x i32>
  %y = sext <4 x i8> %b to <4 x i32>
  %p = mul <4 x i32> %x, %y
  %r = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %p)
  %r.at = getelementptr [1 x i32], ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %r.at, align 4
  ret void
}

; CHECK-LABEL: saturating_dot:
; CHECK: v_dot4_i32_i8 {{.*}} clamp
define amdgpu_kernel void @saturating_dot(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %a.at, align 4
  %b.at = getelementptr [1 x i32], ptr addrspace(1) %bs, i32 %id
  %b = load i32, ptr addrspace(1) %b.at, align 4
  %r = call i32 @llvm.amdgcn.sdot4(i32 %a, i32 %b, i32 2147483000, i1 true)
  %r.at = getelementptr [1 x i32], ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %r.at, align 4
  ret void
}

; CHECK-LABEL: accumulates:
; CHECK: v_fmac_f32
define amdgpu_kernel void @accumulates(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs, ptr addrspace(1) %cs) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load float, ptr addrspace(1) %a.at, align 4
  %b.at = getelementptr [1 x i32], ptr addrspace(1) %bs, i32 %id
  %b = load float, ptr addrspace(1) %b.at, align 4
  %c.at = getelementptr [1 x i32], ptr addrspace(1) %cs, i32 %id
  %c = load float, ptr addrspace(1) %c.at, align 4
  %p = call float @llvm.fma.f32(float %a, float %b, float %c)
  %r = call float @llvm.fma.f32(float %b, float %a, float %p)
  %r.at = getelementptr [1 x i32], ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %r.at, align 4
  ret void
}

; CHECK-LABEL: mixes:
; CHECK: v_fma_mix_f32 {{.*}} op_sel:[{{[01],[01]}},0] op_sel_hi:[1,1,0]
define amdgpu_kernel void @mixes(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %cs) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load <2 x half>, ptr addrspace(1) %a.at, align 4
  %c.at = getelementptr [1 x i32], ptr addrspace(1) %cs, i32 %id
  %c = load float, ptr addrspace(1) %c.at, align 4
  %w = fpext <2 x half> %a to <2 x float>
  %x = extractelement <2 x float> %w, i32 0
  %y = extractelement <2 x float> %w, i32 1
  %n = fneg float %y
  %r = call float @llvm.fma.f32(float %x, float %n, float %c)
  %r.at = getelementptr [1 x i32], ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %r.at, align 4
  ret void
}

; /*!
; [test]
; kernel_name: dot_of_bytes
; global_size: 2
; local_size: 2
; arg_in: 0 buffer uint[2] repeat 0
; arg_out: 0 buffer uint[2] 0xffffff84 0xfc04
; arg_in: 1 buffer uint[2] 0x4fd0201 0x7f7f7f7f
; arg_in: 2 buffer uint[2] 0x1020380 0x7f7f7f7f
; [test]
; kernel_name: saturating_dot
; global_size: 2
; local_size: 2
; arg_in: 0 buffer uint[2] repeat 0
; arg_out: 0 buffer uint[2] 0x7ffffcfc 0x7fffffff
; arg_in: 1 buffer uint[2] 0x4fd0201 0x7f7f7f7f
; arg_in: 2 buffer uint[2] 0x1020380 0x7f7f7f7f
; [test]
; kernel_name: accumulates
; global_size: 1
; local_size: 1
; arg_in: 0 buffer uint[1] repeat 0
; arg_out: 0 buffer uint[1] 0x41500000
; arg_in: 1 buffer uint[1] 0x40000000
; arg_in: 2 buffer uint[1] 0x40400000
; arg_in: 3 buffer uint[1] 0x3f800000
; [test]
; kernel_name: mixes
; global_size: 1
; local_size: 1
; arg_in: 0 buffer uint[1] repeat 0
; arg_out: 0 buffer uint[1] 0xc0a00000
; arg_in: 1 buffer uint[1] 0x44003e00
; arg_in: 2 buffer uint[1] 0x3f800000
; !*/
