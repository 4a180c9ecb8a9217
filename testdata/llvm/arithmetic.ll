; The intrinsics that are several ops, `frem`, and `bfloat`.
; RUN: amdopt run --mcpu=tahiti %s
; RUN: amdopt run --mcpu=gfx906 %s
; RUN: amdopt run --mcpu=cypress %s

define amdgpu_kernel void @frem(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load float, ptr addrspace(1) %a.at, align 4
  %b.at = getelementptr [1 x i32], ptr addrspace(1) %bs, i32 %id
  %b = load float, ptr addrspace(1) %b.at, align 4
  %r = frem float %a, %b
  %r.at = getelementptr [1 x i32], ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %r.at, align 4
  ret void
}

define amdgpu_kernel void @powi(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %ns) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load float, ptr addrspace(1) %a.at, align 4
  %n.at = getelementptr [1 x i32], ptr addrspace(1) %ns, i32 %id
  %n = load i32, ptr addrspace(1) %n.at, align 4
  %p = call float @llvm.powi.f32.i32(float %a, i32 %n)
  %c = call float @llvm.powi.f32.i32(float %a, i32 3)
  %r = fadd float %p, %c
  %r.at = getelementptr [1 x i32], ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %r.at, align 4
  ret void
}

define amdgpu_kernel void @saturating_casts(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load float, ptr addrspace(1) %a.at, align 4
  %s = call i8 @llvm.fptosi.sat.i8.f32(float %a)
  %w = sext i8 %s to i16
  %u = call i16 @llvm.fptoui.sat.i16.f32(float %a)
  %v = insertelement <2 x i16> poison, i16 %w, i32 0
  %r = insertelement <2 x i16> %v, i16 %u, i32 1
  %r.at = getelementptr [1 x i32], ptr addrspace(1) %out, i32 %id
  store <2 x i16> %r, ptr addrspace(1) %r.at, align 4
  ret void
}

define amdgpu_kernel void @saturating_shift(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %a.at, align 4
  %b.at = getelementptr [1 x i32], ptr addrspace(1) %bs, i32 %id
  %b = load i32, ptr addrspace(1) %b.at, align 4
  %r = call i32 @llvm.sshl.sat.i32(i32 %a, i32 %b)
  %r.at = getelementptr [1 x i32], ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %r.at, align 4
  ret void
}

define amdgpu_kernel void @fixed_point(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %a.at, align 4
  %b.at = getelementptr [1 x i32], ptr addrspace(1) %bs, i32 %id
  %b = load i32, ptr addrspace(1) %b.at, align 4
  %p = call i32 @llvm.smul.fix.i32(i32 %a, i32 %b, i32 4)
  %q = call i32 @llvm.sdiv.fix.sat.i32(i32 %a, i32 %b, i32 4)
  %r = xor i32 %p, %q
  %r.at = getelementptr [1 x i32], ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %r.at, align 4
  ret void
}

define amdgpu_kernel void @bfloat_of_integer(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %a.at, align 4
  %h = sitofp i32 %a to bfloat
  %m = call bfloat @llvm.fabs.bf16(bfloat %h)
  %s = fsub bfloat %h, %m
  %t = fadd bfloat %s, %m
  %r = fpext bfloat %t to float
  %r.at = getelementptr [1 x i32], ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %r.at, align 4
  ret void
}

define amdgpu_kernel void @half_fma_rounds_once(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs, ptr addrspace(1) %cs) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load half, ptr addrspace(1) %a.at, align 4
  %b.at = getelementptr [1 x i32], ptr addrspace(1) %bs, i32 %id
  %b = load half, ptr addrspace(1) %b.at, align 4
  %c.at = getelementptr [1 x i32], ptr addrspace(1) %cs, i32 %id
  %c = load half, ptr addrspace(1) %c.at, align 4
  %r = call half @llvm.fma.f16(half %a, half %b, half %c)
  %r.at = getelementptr [1 x i32], ptr addrspace(1) %out, i32 %id
  store half %r, ptr addrspace(1) %r.at, align 4
  ret void
}

define amdgpu_kernel void @masked(ptr addrspace(1) %out, ptr addrspace(1) %ms, ptr addrspace(1) %vs) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %m.at = getelementptr [1 x i32], ptr addrspace(1) %ms, i32 %id
  %m = load i4, ptr addrspace(1) %m.at, align 4
  %v.at = getelementptr [4 x i32], ptr addrspace(1) %vs, i32 %id
  %v = load <4 x i32>, ptr addrspace(1) %v.at, align 4
  %mask = bitcast i4 %m to <4 x i1>
  %l = call <4 x i32> @llvm.masked.load.v4i32.p1(ptr addrspace(1) align 4 %v.at, <4 x i1> %mask, <4 x i32> splat (i32 100))
  %all = getelementptr i32, ptr addrspace(1) %v.at, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %g = call <4 x i32> @llvm.masked.gather.v4i32.v4p1(<4 x ptr addrspace(1)> %all, i32 4, <4 x i1> %mask, <4 x i32> zeroinitializer)
  %e = call <4 x i32> @llvm.masked.expandload.v4i32(ptr addrspace(1) %v.at, <4 x i1> %mask, <4 x i32> zeroinitializer)
  %s = add <4 x i32> %l, %g
  %r = mul <4 x i32> %s, %e
  %r.at = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  store <4 x i32> %r, ptr addrspace(1) %r.at, align 4
  ret void
}

; /*!
; [test]
; kernel_name: frem
; global_size: 5
; local_size: 5
; arg_in: 0 buffer uint[5] repeat 0
; arg_out: 0 buffer uint[5] 0x3fc00000 0x80000000 0x3f800000 0x32000000 0x80000000
; arg_in: 1 buffer uint[5] 0x40b00000 0xf149f2ca 0x3f800000 0x3e99999a 0xc0c00000
; arg_in: 2 buffer uint[5] 0x40000000 0x40400000 0x7f800000 0x3dcccccd 0x40400000
; [test]
; kernel_name: powi
; global_size: 3
; local_size: 3
; arg_in: 0 buffer uint[3] repeat 0
; arg_out: 0 buffer uint[3] 0x44810000 0xc1020000 0x43ac0000
; arg_in: 1 buffer uint[3] 0x40000000 0xc0000000 0x40e00000
; arg_in: 2 buffer uint[3] 0xa 0xfffffffd 0
; [test]
; kernel_name: saturating_casts
; global_size: 5
; local_size: 5
; arg_in: 0 buffer uint[5] repeat 0
; arg_out: 0 buffer uint[5] 0 0xff80 0x12c007f 0xfffb 0x7f007f
; arg_in: 1 buffer uint[5] 0x7fc00000 0xce6e6b28 0x43960000 0xc0b00000 0x42ffcccd
; [test]
; kernel_name: saturating_shift
; global_size: 4
; local_size: 4
; arg_in: 0 buffer uint[4] repeat 0
; arg_out: 0 buffer uint[4] 0x7fffffff 0x80000000 0x80000000 0x14
; arg_in: 1 buffer uint[4] 3 0xfffffffd 0xffffffff 5
; arg_in: 2 buffer uint[4] 0x1e 0x1e 0x1f 2
; [test]
; kernel_name: fixed_point
; global_size: 3
; local_size: 3
; arg_in: 0 buffer uint[3] repeat 0
; arg_out: 0 buffer uint[3] 0x32 0x24 0x78000000
; arg_in: 1 buffer uint[3] 0x18 0xfffffff9 0x7fffffff
; arg_in: 2 buffer uint[3] 0xffffffd8 3 1
; [test]
; kernel_name: bfloat_of_integer
; global_size: 4
; local_size: 4
; arg_in: 0 buffer uint[4] repeat 0
; arg_out: 0 buffer uint[4] 0x4b810000 0x4b800000 0x4b820000 0xcb810000
; arg_in: 1 buffer uint[4] 0x1010001 0x1010000 0x1030000 0xfefeffff
; [test]
; kernel_name: half_fma_rounds_once
; global_size: 3
; local_size: 3
; arg_in: 0 buffer uint[3] repeat 0
; arg_out: 0 buffer uint[3] 0x3c31 0x3c30 0x4700
; arg_in: 1 buffer uint[3] 0x3c20 0x3c20 0x4000
; arg_in: 2 buffer uint[3] 0x3c10 0x3c10 0x4200
; arg_in: 3 buffer uint[3] 1 0x8001 0x3c00
; [test]
; kernel_name: masked
; global_size: 2
; local_size: 2
; arg_in: 0 buffer uint[8] repeat 0
; arg_out: 0 buffer uint[8] 5 0 0xa 0 0 5 0xa 0xf
; arg_in: 1 buffer uint[2] 5 0xe
; arg_in: 2 buffer uint[8] 1 2 3 4 1 2 3 4
; !*/
