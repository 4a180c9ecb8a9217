; Division and remainder: the exact sequence, and multiplication for constant divisors.
; RUN: amdopt --mcpu=cypress %s | FileCheck %s
; RUN: amdopt --mcpu=cypress --level-by-level %s | FileCheck %s
; RUN: amdopt run --mcpu=cypress --interpret %s
; RUN: amdopt run --mcpu=cypress %s
; RUN: amdopt run --mcpu=cypress --level-by-level --perturb %s
; RUN: amdopt run --mcpu=cayman --perturb=2 %s
; RUN: amdopt run --mcpu=cedar --perturb=2 %s

; CHECK-LABEL: .kernel udiv registers
; CHECK: UINT_TO_FLT
; CHECK: RECIP_IEEE
; CHECK: MUL_IEEE
; CHECK: TRUNC
; CHECK: FLT_TO_UINT
; CHECK: MULHI_UINT
; CHECK: SETGE_UINT
define amdgpu_kernel void @udiv(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %r = udiv i32 %a, %b
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel udiv64 registers
; CHECK: RECIP_IEEE
define amdgpu_kernel void @udiv64(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i64, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i64, ptr addrspace(1) %pb
  %r = udiv i64 %a, %b
  %pr = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel urem registers
; CHECK: UINT_TO_FLT
; CHECK: RECIP_IEEE
; CHECK: MUL_IEEE
; CHECK: TRUNC
; CHECK: FLT_TO_UINT
; CHECK: MULHI_UINT
; CHECK: SETGE_UINT
define amdgpu_kernel void @urem(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %r = urem i32 %a, %b
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel urem64 registers
; CHECK: RECIP_IEEE
define amdgpu_kernel void @urem64(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i64, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i64, ptr addrspace(1) %pb
  %r = urem i64 %a, %b
  %pr = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel sdiv registers
; CHECK: UINT_TO_FLT
; CHECK: RECIP_IEEE
; CHECK: MUL_IEEE
; CHECK: TRUNC
; CHECK: FLT_TO_UINT
; CHECK: MULHI_UINT
; CHECK: SETGE_UINT
define amdgpu_kernel void @sdiv(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %r = sdiv i32 %a, %b
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel sdiv64 registers
; CHECK: RECIP_IEEE
define amdgpu_kernel void @sdiv64(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i64, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i64, ptr addrspace(1) %pb
  %r = sdiv i64 %a, %b
  %pr = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel srem registers
; CHECK: UINT_TO_FLT
; CHECK: RECIP_IEEE
; CHECK: MUL_IEEE
; CHECK: TRUNC
; CHECK: FLT_TO_UINT
; CHECK: MULHI_UINT
; CHECK: SETGE_UINT
define amdgpu_kernel void @srem(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %r = srem i32 %a, %b
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel srem64 registers
; CHECK: RECIP_IEEE
define amdgpu_kernel void @srem64(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i64, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i64, ptr addrspace(1) %pb
  %r = srem i64 %a, %b
  %pr = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel udiv_by_10 registers
; CHECK-NOT: RECIP
; CHECK: MULHI_UINT
; CHECK-NOT: RECIP
define amdgpu_kernel void @udiv_by_10(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %r = udiv i32 %a, 10
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel udiv_by_7 registers
; CHECK-NOT: RECIP
; CHECK: MULHI_UINT
; CHECK-NOT: RECIP
define amdgpu_kernel void @udiv_by_7(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %r = udiv i32 %a, 7
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel udiv_by_8 registers
; CHECK-NOT: RECIP
; CHECK: LSHR
; CHECK-NOT: RECIP
define amdgpu_kernel void @udiv_by_8(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %r = udiv i32 %a, 8
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel urem_by_8 registers
; CHECK-NOT: RECIP
; CHECK: AND_INT
; CHECK-NOT: RECIP
define amdgpu_kernel void @urem_by_8(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %r = urem i32 %a, 8
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel urem_by_1000 registers
; CHECK-NOT: RECIP
; CHECK: MULHI_UINT
; CHECK-NOT: RECIP
define amdgpu_kernel void @urem_by_1000(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %r = urem i32 %a, 1000
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel sdiv_by_7 registers
; CHECK-NOT: RECIP
; CHECK: MULHI_INT
; CHECK-NOT: RECIP
define amdgpu_kernel void @sdiv_by_7(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %r = sdiv i32 %a, 7
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel sdiv_by_minus_3 registers
; CHECK-NOT: RECIP
; CHECK: MULHI_INT
; CHECK-NOT: RECIP
define amdgpu_kernel void @sdiv_by_minus_3(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %r = sdiv i32 %a, -3
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel sdiv_by_4 registers
; CHECK-NOT: RECIP
; CHECK: ASHR
; CHECK-NOT: RECIP
define amdgpu_kernel void @sdiv_by_4(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %r = sdiv i32 %a, 4
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel srem_by_5 registers
; CHECK-NOT: RECIP
; CHECK: MULHI_INT
; CHECK-NOT: RECIP
define amdgpu_kernel void @srem_by_5(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %r = srem i32 %a, 5
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel udiv64_by_7 registers
; CHECK-NOT: RECIP
; CHECK: MULHI_UINT
define amdgpu_kernel void @udiv64_by_7(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i64], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i64, ptr addrspace(1) %pa
  %r = udiv i64 %a, 7
  %pr = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %r, ptr addrspace(1) %pr
  ret void
}

; /*!
; [test]
; name: udiv
; kernel_name: udiv
; global_size: 9
; arg_out: 0 buffer uint[9] 0 0x80000000 0x55555555 0xffff 0xfd 0xad 0x555554 2 0
; arg_in: 1 buffer uint[18] 1 0x80000000 0x80000000 1 0xffffffff 3 0xffffffff 0x10001 0xffffffaf 0x103091b \
;   0xfe875bd5 0x178a4c9 0xfffffe 3 0xffffffff 0x60000000 7 0xfffffffe
;
; [test]
; name: udiv64
; kernel_name: udiv64
; global_size: 8
; arg_out: 0 buffer ulong[8] 0xffffffffffffffff 0x100000001 0xffffffff 0x2aaaaaaaaaaaaaaa 0x1000000 0 1 0
; arg_in: 1 buffer ulong[16] 0xffffffffffffffff 1 0xffffffffffffffff 0xffffffff 0xffffffffffffffff 0x100000000 \
;   0x8000000000000000 3 0x123456789abcdef0 0x1234567890 5 0xfffffffffffffffd 0xfffffffffffffff9 \
;   0x8000000000000001 0xffffffff 0x100000001
;
; [test]
; name: urem
; kernel_name: urem
; global_size: 9
; arg_out: 0 buffer uint[9] 1 0 0 0 0 0 2 0x3fffffff 7
; arg_in: 1 buffer uint[18] 1 0x80000000 0x80000000 1 0xffffffff 3 0xffffffff 0x10001 0xffffffaf 0x103091b \
;   0xfe875bd5 0x178a4c9 0xfffffe 3 0xffffffff 0x60000000 7 0xfffffffe
;
; [test]
; name: urem64
; kernel_name: urem64
; global_size: 8
; arg_out: 0 buffer ulong[8] 0 0 0xffffffff 2 0xabcdef0 5 0x7ffffffffffffff8 0xffffffff
; arg_in: 1 buffer ulong[16] 0xffffffffffffffff 1 0xffffffffffffffff 0xffffffff 0xffffffffffffffff 0x100000000 \
;   0x8000000000000000 3 0x123456789abcdef0 0x1234567890 5 0xfffffffffffffffd 0xfffffffffffffff9 \
;   0x8000000000000001 0xffffffff 0x100000001
;
; [test]
; name: sdiv
; kernel_name: sdiv
; global_size: 9
; arg_out: 0 buffer uint[9] 0 0x80000000 0 0 0 0 0x555554 0 0xfffffffd
; arg_in: 1 buffer uint[18] 1 0x80000000 0x80000000 1 0xffffffff 3 0xffffffff 0x10001 0xffffffaf 0x103091b \
;   0xfe875bd5 0x178a4c9 0xfffffe 3 0xffffffff 0x60000000 7 0xfffffffe
;
; [test]
; name: sdiv64
; kernel_name: sdiv64
; global_size: 8
; arg_out: 0 buffer ulong[8] 0xffffffffffffffff 0 0 0xd555555555555556 0x1000000 0xffffffffffffffff 0 0
; arg_in: 1 buffer ulong[16] 0xffffffffffffffff 1 0xffffffffffffffff 0xffffffff 0xffffffffffffffff 0x100000000 \
;   0x8000000000000000 3 0x123456789abcdef0 0x1234567890 5 0xfffffffffffffffd 0xfffffffffffffff9 \
;   0x8000000000000001 0xffffffff 0x100000001
;
; [test]
; name: srem
; kernel_name: srem
; global_size: 9
; arg_out: 0 buffer uint[9] 1 0 0xffffffff 0xffffffff 0xffffffaf 0xfe875bd5 2 0xffffffff 1
; arg_in: 1 buffer uint[18] 1 0x80000000 0x80000000 1 0xffffffff 3 0xffffffff 0x10001 0xffffffaf 0x103091b \
;   0xfe875bd5 0x178a4c9 0xfffffe 3 0xffffffff 0x60000000 7 0xfffffffe
;
; [test]
; name: srem64
; kernel_name: srem64
; global_size: 8
; arg_out: 0 buffer ulong[8] 0 0xffffffffffffffff 0xffffffffffffffff 0xfffffffffffffffe 0xabcdef0 2 \
;   0xfffffffffffffff9 0xffffffff
; arg_in: 1 buffer ulong[16] 0xffffffffffffffff 1 0xffffffffffffffff 0xffffffff 0xffffffffffffffff 0x100000000 \
;   0x8000000000000000 3 0x123456789abcdef0 0x1234567890 5 0xfffffffffffffffd 0xfffffffffffffff9 \
;   0x8000000000000001 0xffffffff 0x100000001
;
; [test]
; name: udiv_by_10
; kernel_name: udiv_by_10
; global_size: 9
; arg_out: 0 buffer uint[9] 0 0 0 0xa 0xccccccc 0xccccccc 0x19999999 0x19999999 0x1d208a5
; arg_in: 1 buffer uint[9] 0 1 7 0x64 0x7fffffff 0x80000000 0xffffffff 0xfffffffe 0x12345678
;
; [test]
; name: udiv_by_7
; kernel_name: udiv_by_7
; global_size: 9
; arg_out: 0 buffer uint[9] 0 0 1 0xe 0x12492492 0x12492492 0x24924924 0x24924924 0x299c335
; arg_in: 1 buffer uint[9] 0 1 7 0x64 0x7fffffff 0x80000000 0xffffffff 0xfffffffe 0x12345678
;
; [test]
; name: udiv_by_8
; kernel_name: udiv_by_8
; global_size: 9
; arg_out: 0 buffer uint[9] 0 0 0 0xc 0xfffffff 0x10000000 0x1fffffff 0x1fffffff 0x2468acf
; arg_in: 1 buffer uint[9] 0 1 7 0x64 0x7fffffff 0x80000000 0xffffffff 0xfffffffe 0x12345678
;
; [test]
; name: urem_by_8
; kernel_name: urem_by_8
; global_size: 9
; arg_out: 0 buffer uint[9] 0 1 7 4 7 0 7 6 0
; arg_in: 1 buffer uint[9] 0 1 7 0x64 0x7fffffff 0x80000000 0xffffffff 0xfffffffe 0x12345678
;
; [test]
; name: urem_by_1000
; kernel_name: urem_by_1000
; global_size: 9
; arg_out: 0 buffer uint[9] 0 1 7 0x64 0x287 0x288 0x127 0x126 0x380
; arg_in: 1 buffer uint[9] 0 1 7 0x64 0x7fffffff 0x80000000 0xffffffff 0xfffffffe 0x12345678
;
; [test]
; name: sdiv_by_7
; kernel_name: sdiv_by_7
; global_size: 9
; arg_out: 0 buffer uint[9] 0 0 1 0xe 0x12492492 0xedb6db6e 0 0 0x299c335
; arg_in: 1 buffer uint[9] 0 1 7 0x64 0x7fffffff 0x80000000 0xffffffff 0xfffffffe 0x12345678
;
; [test]
; name: sdiv_by_minus_3
; kernel_name: sdiv_by_minus_3
; global_size: 9
; arg_out: 0 buffer uint[9] 0 0 0xfffffffe 0xffffffdf 0xd5555556 0x2aaaaaaa 0 0 0xf9ee8dd8
; arg_in: 1 buffer uint[9] 0 1 7 0x64 0x7fffffff 0x80000000 0xffffffff 0xfffffffe 0x12345678
;
; [test]
; name: sdiv_by_4
; kernel_name: sdiv_by_4
; global_size: 9
; arg_out: 0 buffer uint[9] 0 0 1 0x19 0x1fffffff 0xe0000000 0 0 0x48d159e
; arg_in: 1 buffer uint[9] 0 1 7 0x64 0x7fffffff 0x80000000 0xffffffff 0xfffffffe 0x12345678
;
; [test]
; name: srem_by_5
; kernel_name: srem_by_5
; global_size: 9
; arg_out: 0 buffer uint[9] 0 1 2 0 2 0xfffffffd 0xffffffff 0xfffffffe 1
; arg_in: 1 buffer uint[9] 0 1 7 0x64 0x7fffffff 0x80000000 0xffffffff 0xfffffffe 0x12345678
;
; [test]
; name: udiv64_by_7
; kernel_name: udiv64_by_7
; global_size: 7
; arg_out: 0 buffer ulong[7] 0 0 0x24924924 0x24924924 0x1249249249249249 0x2492492492492492 0x299c335ccf668fd
; arg_in: 1 buffer ulong[7] 0 1 0xffffffff 0x100000000 0x8000000000000000 0xffffffffffffffff 0x123456789abcdef0
; !*/
