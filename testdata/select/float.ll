; Float arithmetic, modifiers, constants, rounding and conversions.
; RUN: amdopt --mcpu=cypress %s | FileCheck %s
; RUN: amdopt --mcpu=cypress --level-by-level %s | FileCheck %s
; RUN: amdopt --mcpu=cedar %s | FileCheck %s --check-prefix=CEDAR
; RUN: amdopt run --mcpu=cypress --interpret %s
; RUN: amdopt run --mcpu=cypress %s
; RUN: amdopt run --mcpu=cypress --level-by-level --perturb %s
; RUN: amdopt run --mcpu=cayman --perturb=2 %s
; RUN: amdopt run --mcpu=cedar --perturb=2 %s

; CHECK-LABEL: .kernel mul_add registers
; CHECK: MULADD_IEEE
define amdgpu_kernel void @mul_add(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [3 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [3 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %pc = getelementptr [3 x float], ptr addrspace(1) %in, i32 %id, i32 2
  %c = load float, ptr addrspace(1) %pc
  %m = fmul float %a, %b
  %r = fadd float %m, %c
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel fma registers
; CHECK: FMA {{.*}}
; CEDAR: .kernel fma
; CEDAR-NOT: FMA
define amdgpu_kernel void @fma(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [3 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [3 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %pc = getelementptr [3 x float], ptr addrspace(1) %in, i32 %id, i32 2
  %c = load float, ptr addrspace(1) %pc
  %r = call float @llvm.fma.f32(float %a, float %b, float %c)
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel modifiers registers
; CHECK: VTX_READ
; CHECK-NOT: {{AND|XOR}}_INT
; CHECK: ADD {{.*}}-|T
define amdgpu_kernel void @modifiers(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %x = call float @llvm.fabs.f32(float %a)
  %r = fsub float %b, %x
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel neg_keeps_bits registers
; CHECK: XOR_INT
define amdgpu_kernel void @neg_keeps_bits(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %r = fneg float %a
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel clamp registers
; CHECK-SAME: dx10_clamp
; CHECK: MUL_IEEE {{.*}} CLAMP
; CHECK-NOT: _DX10
define amdgpu_kernel void @clamp(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %s = fmul float %a, 2.0
  %x = call float @llvm.maxnum.f32(float %s, float 0.0)
  %r = call float @llvm.minnum.f32(float %x, float 1.0)
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel inline_constants registers
; CHECK: MULADD_IEEE {{.*}}, 0.5, -1.0
define amdgpu_kernel void @inline_constants(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %x = fmul float %a, 0.5
  %r = fadd float %x, -1.0
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel maximum_number registers
; CHECK: MAX_DX10
define amdgpu_kernel void @maximum_number(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %r = call float @llvm.maximumnum.f32(float %a, float %b)
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel floor registers
; CHECK: FLOOR
define amdgpu_kernel void @floor(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %r = call float @llvm.floor.f32(float %a)
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel ceil registers
; CHECK: CEIL
define amdgpu_kernel void @ceil(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %r = call float @llvm.ceil.f32(float %a)
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel trunc registers
; CHECK: TRUNC
define amdgpu_kernel void @trunc(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %r = call float @llvm.trunc.f32(float %a)
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel rint registers
; CHECK: RNDNE
define amdgpu_kernel void @rint(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %r = call float @llvm.rint.f32(float %a)
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel round registers
; CHECK: TRUNC
define amdgpu_kernel void @round(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %r = call float @llvm.round.f32(float %a)
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel fract registers
; CHECK: FRACT
define amdgpu_kernel void @fract(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %x = call float @llvm.floor.f32(float %a)
  %r = fsub float %a, %x
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel to_int registers
; CHECK: TRUNC
; CHECK: {{[xyzw]}}: FLT_TO_INT
define amdgpu_kernel void @to_int(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %r = fptosi float %a to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel to_uint registers
; CHECK: TRUNC
; CHECK: t: FLT_TO_UINT
define amdgpu_kernel void @to_uint(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %r = fptoui float %a to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel to_long registers
; CHECK: FLT_TO_UINT
define amdgpu_kernel void @to_long(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %r = fptosi float %a to i64
  %pr = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel from_int registers
; CHECK: t: INT_TO_FLT
define amdgpu_kernel void @from_int(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %r = sitofp i32 %a to float
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel from_uint registers
; CHECK: t: UINT_TO_FLT
define amdgpu_kernel void @from_uint(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %r = uitofp i32 %a to float
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel from_long registers
; CHECK: UINT_TO_FLT
define amdgpu_kernel void @from_long(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i64], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i64, ptr addrspace(1) %pa
  %r = sitofp i64 %a to float
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel half registers
; CHECK: FLT32_TO_FLT16
; CHECK: FLT16_TO_FLT32
define amdgpu_kernel void @half(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %h = fptrunc float %a to half
  %r = fpext half %h to float
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel exact_division registers
; CHECK: RECIP_IEEE
; CHECK: MULLO_INT
define amdgpu_kernel void @exact_division(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %r = fdiv float %a, %b
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel inexact_division registers
; CHECK-NOT: MULLO
; CHECK: RECIP_IEEE
; CHECK-NOT: MULLO
define amdgpu_kernel void @inexact_division(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %r = fdiv float %a, %b, !fpmath !0
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel exact_root registers
; CHECK: SQRT_IEEE
; CHECK: MULLO_INT
define amdgpu_kernel void @exact_root(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %r = call float @llvm.sqrt.f32(float %a)
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel inexact_root registers
; CHECK: t: SQRT_IEEE
define amdgpu_kernel void @inexact_root(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %r = call float @llvm.sqrt.f32(float %a), !fpmath !0
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel rsqrt registers
; CHECK: t: RECIPSQRT_IEEE
define amdgpu_kernel void @rsqrt(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %r = call float @llvm.r600.recipsqrt.ieee.f32(float %a)
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel exp2 registers
; CHECK: t: EXP_IEEE
define amdgpu_kernel void @exp2(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %r = call float @llvm.exp2.f32(float %a)
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel log2 registers
; CHECK: t: LOG_IEEE
define amdgpu_kernel void @log2(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %r = call float @llvm.log2.f32(float %a)
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel exp registers
; CHECK: t: EXP_IEEE
define amdgpu_kernel void @exp(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %r = call float @llvm.exp.f32(float %a)
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel log registers
; CHECK: t: LOG_IEEE
define amdgpu_kernel void @log(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %r = call float @llvm.log.f32(float %a)
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel pow registers
; CHECK: LOG_IEEE
; CHECK: EXP_IEEE
define amdgpu_kernel void @pow(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %r = call afn float @llvm.pow.f32(float %a, float %b)
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

!0 = !{float 2.500000e+00}

; /*!
; [test]
; name: mul_add
; kernel_name: mul_add
; global_size: 6
; arg_out: 0 buffer uint[6] 0x40c00000 0 0x7f800000 0 0x5d4ad2e 0x7fc00000
; arg_in: 1 buffer uint[18] 0x3fc00000 0x40000000 0x40400000 0x3f800001 0x3f800001 0xbf800002 0x60ad78ec \
;   0x60ad78ec 0xfe967699 0x40400000 0xbeaaaaab 0x3f800000 0x1e3ce508 0x26901d7d 0x554ad2e 0 0x7f800000 0
;
; [test]
; name: fma
; kernel_name: fma
; global_size: 5
; arg_out: 0 buffer uint[5] 0x40c00000 0x28800000 0x7f800000 0xb3000000 0x5d4ad2e
; arg_in: 1 buffer uint[15] 0x3fc00000 0x40000000 0x40400000 0x3f800001 0x3f800001 0xbf800002 0x60ad78ec \
;   0x60ad78ec 0xfe967699 0x40400000 0xbeaaaaab 0x3f800000 0x1e3ce508 0x26901d7d 0x554ad2e
;
; [test]
; name: modifiers
; kernel_name: modifiers
; global_size: 2
; arg_out: 0 buffer uint[2] 0xbf800000 0xbf800000
; arg_in: 1 buffer uint[4] 0xc0000000 0x3f800000 0x40000000 0x3f800000
;
; [test]
; name: neg_keeps_bits
; kernel_name: neg_keeps_bits
; global_size: 3
; arg_out: 0 buffer uint[3] 0x80000001 0xffc00005 0x80000000
; arg_in: 1 buffer uint[3] 1 0x7fc00005 0
;
; [test]
; name: clamp
; kernel_name: clamp
; global_size: 4
; arg_out: 0 buffer uint[4] 0x3f000000 0x3f800000 0 0
; arg_in: 1 buffer uint[4] 0x3e800000 0x40400000 0xbf800000 0x7fc00000
;
; [test]
; name: inline_constants
; kernel_name: inline_constants
; global_size: 8
; arg_out: 0 buffer uint[8] 0xbf800000 0xbf400000 0xbe800000 0x3e800000 0xbfe00000 0xbfb00000 0x4a7ffffb \
;   0x4dee6b28
; arg_in: 1 buffer uint[8] 0 0x3f000000 0x3fc00000 0x40200000 0xbfc00000 0xbf400000 0x4affffff 0x4e6e6b28
;
; [test]
; name: maximum_number
; kernel_name: maximum_number
; global_size: 8
; arg_out: 0 buffer uint[8] 0x40000000 0x40000000 0x3f800000 0 0 0 0x7fc00000 0
; arg_in: 1 buffer uint[16] 0x3f800000 0x40000000 0x40000000 0x3f800000 0x3f800000 0x3f800000 0x7fc00000 0 0 \
;   0x7fc00000 0x80000000 0 0x7fc00000 0x7fc00000 0 0x80000000
;
; [test]
; name: floor
; kernel_name: floor
; global_size: 8
; arg_out: 0 buffer uint[8] 0 0 0x3f800000 0x40000000 0xc0000000 0xbf800000 0x4afffffe 0x4e6e6b28
; arg_in: 1 buffer uint[8] 0 0x3f000000 0x3fc00000 0x40200000 0xbfc00000 0xbf400000 0x4affffff 0x4e6e6b28
;
; [test]
; name: ceil
; kernel_name: ceil
; global_size: 8
; arg_out: 0 buffer uint[8] 0 0x3f800000 0x40000000 0x40400000 0xbf800000 0x80000000 0x4b000000 0x4e6e6b28
; arg_in: 1 buffer uint[8] 0 0x3f000000 0x3fc00000 0x40200000 0xbfc00000 0xbf400000 0x4affffff 0x4e6e6b28
;
; [test]
; name: trunc
; kernel_name: trunc
; global_size: 8
; arg_out: 0 buffer uint[8] 0 0 0x3f800000 0x40000000 0xbf800000 0x80000000 0x4afffffe 0x4e6e6b28
; arg_in: 1 buffer uint[8] 0 0x3f000000 0x3fc00000 0x40200000 0xbfc00000 0xbf400000 0x4affffff 0x4e6e6b28
;
; [test]
; name: rint
; kernel_name: rint
; global_size: 8
; arg_out: 0 buffer uint[8] 0 0 0x40000000 0x40000000 0xc0000000 0xbf800000 0x4b000000 0x4e6e6b28
; arg_in: 1 buffer uint[8] 0 0x3f000000 0x3fc00000 0x40200000 0xbfc00000 0xbf400000 0x4affffff 0x4e6e6b28
;
; [test]
; name: round
; kernel_name: round
; global_size: 8
; arg_out: 0 buffer uint[8] 0 0x3f800000 0x40000000 0x40400000 0xc0000000 0xbf800000 0x4b000000 0x4e6e6b28
; arg_in: 1 buffer uint[8] 0 0x3f000000 0x3fc00000 0x40200000 0xbfc00000 0xbf400000 0x4affffff 0x4e6e6b28
;
; [test]
; name: fract
; kernel_name: fract
; global_size: 8
; arg_out: 0 buffer uint[8] 0 0x3f000000 0x3f000000 0x3f000000 0x3f000000 0x3e800000 0x3f000000 0
; arg_in: 1 buffer uint[8] 0 0x3f000000 0x3fc00000 0x40200000 0xbfc00000 0xbf400000 0x4affffff 0x4e6e6b28
;
; [test]
; name: to_int
; kernel_name: to_int
; global_size: 8
; arg_out: 0 buffer uint[8] 0 0 1 2 0xffffffff 0 0x7fffff 0x3b9aca00
; arg_in: 1 buffer uint[8] 0 0x3f000000 0x3fc00000 0x40200000 0xbfc00000 0xbf400000 0x4affffff 0x4e6e6b28
;
; [test]
; name: to_uint
; kernel_name: to_uint
; global_size: 3
; arg_out: 0 buffer uint[3] 0 2 0xee6b2800
; arg_in: 1 buffer uint[3] 0x3f666666 0x40200000 0x4f6e6b28
;
; [test]
; name: to_long
; kernel_name: to_long
; global_size: 10
; arg_out: 0 buffer ulong[10] 0 0 1 2 0xffffffffffffffff 0 0x7fffff 0x3b9aca00 0x8319938000000000 0x48c27380000
; arg_in: 1 buffer uint[10] 0 0x3f000000 0x3fc00000 0x40200000 0xbfc00000 0xbf400000 0x4affffff 0x4e6e6b28 \
;   0xdef9ccd9 0x549184e7
;
; [test]
; name: from_int
; kernel_name: from_int
; global_size: 9
; arg_out: 0 buffer uint[9] 0 0x3f800000 0x40e00000 0x42c80000 0x4f000000 0xcf000000 0xbf800000 0xc0000000 \
;   0x4d91a2b4
; arg_in: 1 buffer uint[9] 0 1 7 0x64 0x7fffffff 0x80000000 0xffffffff 0xfffffffe 0x12345678
;
; [test]
; name: from_uint
; kernel_name: from_uint
; global_size: 9
; arg_out: 0 buffer uint[9] 0 0x3f800000 0x40e00000 0x42c80000 0x4f000000 0x4f000000 0x4f800000 0x4f800000 \
;   0x4d91a2b4
; arg_in: 1 buffer uint[9] 0 1 7 0x64 0x7fffffff 0x80000000 0xffffffff 0xfffffffe 0x12345678
;
; [test]
; name: from_long
; kernel_name: from_long
; global_size: 8
; arg_out: 0 buffer uint[8] 0 0x3f800000 0x4f800000 0x4f800000 0xdf000000 0xbf800000 0x5d91a2b4 0x53800001
; arg_in: 1 buffer ulong[8] 0 1 0xffffffff 0x100000000 0x8000000000000000 0xffffffffffffffff 0x123456789abcdef0 \
;   0x10000010001
;
; [test]
; name: half
; kernel_name: half
; global_size: 3
; arg_out: 0 buffer uint[3] 0x3dccc000 0x477fe000 0x35880000
; arg_in: 1 buffer uint[3] 0x3dcccccd 0x477fe000 0x358637bd
;
; [test]
; name: exact_division
; kernel_name: exact_division
; global_size: 7
; arg_out: 0 buffer uint[7] 0x3fd55555 0x3eaaaaab 0x3f000000 0 0xc28c0000 0x7f800000 0x7f800000
; arg_in: 1 buffer uint[14] 0x40a00000 0x40400000 0x3f800000 0x40400000 0x7e967699 0x7f167699 0xda24260 \
;   0x60ad78ec 0xc0e00000 0x3dcccccd 0x3f800000 0 0x7f61b1e6 0x3e800000
;
; [test]
; name: inexact_division
; kernel_name: inexact_division
; global_size: 7
; arg_out: 0 buffer float[7] 1.6666666269302368 0.3333333432674408 0.5 0.0 -70.0 inf inf tolerance 3 ulp
; arg_in: 1 buffer uint[14] 0x40a00000 0x40400000 0x3f800000 0x40400000 0x7e967699 0x7f167699 0xda24260 \
;   0x60ad78ec 0xc0e00000 0x3dcccccd 0x3f800000 0 0x7f61b1e6 0x3e800000
;
; [test]
; name: exact_root
; kernel_name: exact_root
; global_size: 9
; arg_out: 0 buffer uint[9] 0x3f000000 0x3fb504f3 0x3fddb3d7 0x3d0186e3 0x410c6641 0 0x80000000 0x7f800000 \
;   0x3fffffff
; arg_in: 1 buffer uint[9] 0x3e800000 0x40000000 0x40400000 0x3a83126f 0x429a0000 0 0x80000000 0x7f800000 \
;   0x407fffff
;
; [test]
; name: inexact_root
; kernel_name: inexact_root
; global_size: 5
; arg_out: 0 buffer float[5] 0.5 1.4142135381698608 1.7320507764816284 0.03162277862429619 8.774964332580566 \
;   tolerance 1 ulp
; arg_in: 1 buffer uint[5] 0x3e800000 0x40000000 0x40400000 0x3a83126f 0x429a0000
;
; [test]
; name: rsqrt
; kernel_name: rsqrt
; global_size: 5
; arg_out: 0 buffer float[5] 2.0 0.7071067690849304 0.5773502588272095 31.62277603149414 0.11396057903766632 \
;   tolerance 1 ulp
; arg_in: 1 buffer uint[5] 0x3e800000 0x40000000 0x40400000 0x3a83126f 0x429a0000
;
; [test]
; name: exp2
; kernel_name: exp2
; global_size: 5
; arg_out: 0 buffer float[5] 1.1892070770263672 4.0 8.0 1.000693440437317 1.5111572745182865e+23 tolerance 1 ulp
; arg_in: 1 buffer uint[5] 0x3e800000 0x40000000 0x40400000 0x3a83126f 0x429a0000
;
; [test]
; name: log2
; kernel_name: log2
; global_size: 5
; arg_out: 0 buffer float[5] -2.0 1.0 1.5849624872207642 -9.965784072875977 6.266786575317383 tolerance 1 ulp
; arg_in: 1 buffer uint[5] 0x3e800000 0x40000000 0x40400000 0x3a83126f 0x429a0000
;
; [test]
; name: exp
; kernel_name: exp
; global_size: 5
; arg_out: 0 buffer float[5] 1.2840254306793213 7.389056205749512 20.08553695678711 1.0010005235671997 \
;   2.758513549969986e+33 tolerance 3 ulp
; arg_in: 1 buffer uint[5] 0x3e800000 0x40000000 0x40400000 0x3a83126f 0x429a0000
;
; [test]
; name: log
; kernel_name: log
; global_size: 5
; arg_out: 0 buffer float[5] -1.3862943649291992 0.6931471824645996 1.0986123085021973 -6.907755374908447 \
;   4.343805313110352 tolerance 3 ulp
; arg_in: 1 buffer uint[5] 0x3e800000 0x40000000 0x40400000 0x3a83126f 0x429a0000
;
; [test]
; name: pow
; kernel_name: pow
; global_size: 2
; arg_out: 0 buffer float[2] 8.0 3.0 tolerance 0.00001
; arg_in: 1 buffer uint[4] 0x40000000 0x40400000 0x41100000 0x3f000000
; !*/
