; Integers of over 128 bits, and conversions of those over 64.
; RUN: amdopt run --mcpu=tahiti %s
; RUN: amdopt run --mcpu=gfx906 %s
; RUN: amdopt run --mcpu=cypress %s

define amdgpu_kernel void @arithmetic(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %a.at = getelementptr [5 x i32], ptr addrspace(1) %as, i32 %id
  %a = load i136, ptr addrspace(1) %a.at, align 4
  %b.at = getelementptr [5 x i32], ptr addrspace(1) %bs, i32 %id
  %b = load i136, ptr addrspace(1) %b.at, align 4
  %p = mul i136 %a, %b
  %s = sub i136 %p, %a
  %r = add i136 %s, -12345678901234567890123456789
  %r.at = getelementptr [5 x i32], ptr addrspace(1) %out, i32 %id
  store i136 %r, ptr addrspace(1) %r.at, align 4
  ret void
}

define amdgpu_kernel void @division(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %a.at = getelementptr [5 x i32], ptr addrspace(1) %as, i32 %id
  %a = load i136, ptr addrspace(1) %a.at, align 4
  %b.at = getelementptr [5 x i32], ptr addrspace(1) %bs, i32 %id
  %b = load i136, ptr addrspace(1) %b.at, align 4
  %q = sdiv i136 %a, %b
  %m = urem i136 %a, %b
  %r = xor i136 %q, %m
  %r.at = getelementptr [5 x i32], ptr addrspace(1) %out, i32 %id
  store i136 %r, ptr addrspace(1) %r.at, align 4
  ret void
}

define amdgpu_kernel void @shifts(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %a.at = getelementptr [5 x i32], ptr addrspace(1) %as, i32 %id
  %a = load i136, ptr addrspace(1) %a.at, align 4
  %b.at = getelementptr [5 x i32], ptr addrspace(1) %bs, i32 %id
  %b = load i136, ptr addrspace(1) %b.at, align 4
  %n = and i136 %b, 127
  %l = shl i136 %a, %n
  %h = ashr i136 %a, %n
  %less = icmp slt i136 %a, %b
  %z = lshr i136 %a, 37
  %x = select i1 %less, i136 %z, i136 %l
  %r = xor i136 %x, %h
  %r.at = getelementptr [5 x i32], ptr addrspace(1) %out, i32 %id
  store i136 %r, ptr addrspace(1) %r.at, align 4
  ret void
}

define amdgpu_kernel void @to_float_i128(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %a.at = getelementptr [4 x i32], ptr addrspace(1) %as, i32 %id
  %a = load i128, ptr addrspace(1) %a.at, align 4
  %r = sitofp i128 %a to float
  %r.at = getelementptr [1 x i32], ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %r.at, align 4
  ret void
}

define amdgpu_kernel void @from_float_i128(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load float, ptr addrspace(1) %a.at, align 4
  %r = fptosi float %a to i128
  %r.at = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  store i128 %r, ptr addrspace(1) %r.at, align 4
  ret void
}

define amdgpu_kernel void @to_float_i160(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %a.at = getelementptr [5 x i32], ptr addrspace(1) %as, i32 %id
  %a = load i160, ptr addrspace(1) %a.at, align 4
  %r = sitofp i160 %a to float
  %r.at = getelementptr [1 x i32], ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %r.at, align 4
  ret void
}

define amdgpu_kernel void @from_float_i160(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load float, ptr addrspace(1) %a.at, align 4
  %r = fptosi float %a to i160
  %r.at = getelementptr [5 x i32], ptr addrspace(1) %out, i32 %id
  store i160 %r, ptr addrspace(1) %r.at, align 4
  ret void
}

; /*!
; [test]
; kernel_name: arithmetic
; global_size: 3
; local_size: 3
; arg_in: 0 buffer uint[15] repeat 0
; arg_out: 0 buffer uint[15] 0x249bcdcb 0xd4e26573 0xad2ea8e9 0xacabbf54 0xe1 0xb4bf4137 0xb96e62be 0xc81febf5 \
;   0xbf9599be 0x7c 0x91c67eef 0xb941364e 0xd81be4cd 0xffffffff 0xff
; arg_in: 1 buffer uint[15] 0x9c79d441 0x3cea5978 0x8b18a2bc 0x6f32f1ef 0 0x8be3093 0xb4b1c 0x301df89a 0x2f30b4af 0xff \
;   0xffffffff 0xffffffff 0xffffffff 0xffffffff 0x7f
; arg_in: 2 buffer uint[15] 0xb87e16e1 0x11b7aa4 0 0 0 5 0 0x40 0 0 0xfffffffd 0xffffffff 0xffffffff 0xffffffff 0xff
; [test]
; kernel_name: division
; global_size: 3
; local_size: 3
; arg_in: 0 buffer uint[15] repeat 0
; arg_out: 0 buffer uint[15] 0x3df7ff19 0x6b38f4a4 0x64 0 0 0xe43baeca 0xece7be2c 0xfffffff9 0xffffffff 0xff 0xaaaaaaa9 \
;   0xaaaaaaaa 0xaaaaaaaa 0xaaaaaaaa 0xaa
; arg_in: 1 buffer uint[15] 0x9c79d441 0x3cea5978 0x8b18a2bc 0x6f32f1ef 0 0x8be3093 0xb4b1c 0x301df89a 0x2f30b4af 0xff \
;   0xffffffff 0xffffffff 0xffffffff 0xffffffff 0x7f
; arg_in: 2 buffer uint[15] 0xb87e16e1 0x11b7aa4 0 0 0 5 0 0x40 0 0 0xfffffffd 0xffffffff 0xffffffff 0xffffffff 0xff
; [test]
; kernel_name: shifts
; global_size: 3
; local_size: 3
; arg_in: 0 buffer uint[15] repeat 0
; arg_out: 0 buffer uint[15] 0x379978f7 0 0 0x38f3a882 0xf1 0x3045abdc 0xa980b59c 0x80f96a61 0xf97985a2 0xff 0x3ff 0 0 \
;   0xe0000000 0xff
; arg_in: 1 buffer uint[15] 0x9c79d441 0x3cea5978 0x8b18a2bc 0x6f32f1ef 0 0x8be3093 0xb4b1c 0x301df89a 0x2f30b4af 0xff \
;   0xffffffff 0xffffffff 0xffffffff 0xffffffff 0x7f
; arg_in: 2 buffer uint[15] 0xb87e16e1 0x11b7aa4 0 0 0 5 0 0x40 0 0 0xfffffffd 0xffffffff 0xffffffff 0xffffffff 0xff
; [test]
; kernel_name: to_float_i128
; global_size: 4
; local_size: 4
; arg_in: 0 buffer uint[4] repeat 0
; arg_out: 0 buffer uint[4] 0x71800001 0xf1800000 0x40a00000 0
; arg_in: 1 buffer uint[16] 1 0 0x1000 0x10 0 0 0xfffff000 0xffffffef 5 0 0 0 0 0 0 0
; [test]
; kernel_name: from_float_i128
; global_size: 3
; local_size: 3
; arg_in: 0 buffer uint[12] repeat 0
; arg_out: 0 buffer uint[12] 0 0 0 0xb48e520 0 0x1c548000 0xffffffee 0xffffffff 0xfffffff9 0xffffffff 0xffffffff \
;   0xffffffff
; arg_in: 1 buffer uint[3] 0x7d348e52 0xe18f1d5c 0xc0f80000
; [test]
; kernel_name: to_float_i160
; global_size: 4
; local_size: 4
; arg_in: 0 buffer uint[4] repeat 0
; arg_out: 0 buffer uint[4] 0x71800001 0xf1800000 0x40a00000 0
; arg_in: 1 buffer uint[20] 1 0 0x1000 0x10 0 0 0 0xfffff000 0xffffffef 0xffffffff 5 0 0 0 0 0 0 0 0 0
; [test]
; kernel_name: from_float_i160
; global_size: 3
; local_size: 3
; arg_in: 0 buffer uint[15] repeat 0
; arg_out: 0 buffer uint[15] 0 0 0 0xb48e520 0 0 0x1c548000 0xffffffee 0xffffffff 0xffffffff 0xfffffff9 0xffffffff \
;   0xffffffff 0xffffffff 0xffffffff
; arg_in: 1 buffer uint[3] 0x7d348e52 0xe18f1d5c 0xc0f80000
; !*/
