; An i64 is a pair, and an i128 two of those.
; RUN: amdopt --mcpu=cypress %s | FileCheck %s
; RUN: amdopt --mcpu=cypress --level-by-level %s | FileCheck %s
; RUN: amdopt run --mcpu=cypress --interpret %s
; RUN: amdopt run --mcpu=cypress %s
; RUN: amdopt run --mcpu=cypress --level-by-level --perturb %s
; RUN: amdopt run --mcpu=cayman --perturb=2 %s
; RUN: amdopt run --mcpu=cedar --perturb=2 %s

; CHECK-LABEL: .kernel add registers
; CHECK: VTX_READ_128
; CHECK: ADDC_UINT
; CHECK: STORE_RAW {{.*}}XY__
define amdgpu_kernel void @add(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i64, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i64, ptr addrspace(1) %pb
  %r = add i64 %a, %b
  %pr = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel sub registers
; CHECK: VTX_READ_{{64|128}}
; CHECK: SUBB_UINT
; CHECK: STORE_RAW {{.*}}XY__
define amdgpu_kernel void @sub(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i64, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i64, ptr addrspace(1) %pb
  %r = sub i64 %a, %b
  %pr = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel mul registers
; CHECK: VTX_READ_{{64|128}}
; CHECK: MULHI_UINT
; CHECK: STORE_RAW {{.*}}XY__
define amdgpu_kernel void @mul(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i64, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i64, ptr addrspace(1) %pb
  %r = mul i64 %a, %b
  %pr = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel shl registers
; CHECK: BIT_ALIGN_INT
define amdgpu_kernel void @shl(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i64, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i64, ptr addrspace(1) %pb
  %r = shl i64 %a, %b
  %pr = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel lshr registers
; CHECK: BIT_ALIGN_INT
define amdgpu_kernel void @lshr(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i64, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i64, ptr addrspace(1) %pb
  %r = lshr i64 %a, %b
  %pr = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel ashr registers
; CHECK: BIT_ALIGN_INT
define amdgpu_kernel void @ashr(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i64, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i64, ptr addrspace(1) %pb
  %r = ashr i64 %a, %b
  %pr = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel rotate registers
; CHECK: BIT_ALIGN_INT
; CHECK: BIT_ALIGN_INT
; CHECK-NOT: CNDE
define amdgpu_kernel void @rotate(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i64], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i64, ptr addrspace(1) %pa
  %r = call i64 @llvm.fshl.i64(i64 %a, i64 %a, i64 45)
  %pr = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel less registers
; CHECK-DAG: SETGT_INT
; CHECK-DAG: SETGT_UINT
define amdgpu_kernel void @less(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i64, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i64, ptr addrspace(1) %pb
  %t = icmp slt i64 %a, %b
  %r = sext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel wide registers
; CHECK: LOOP_START_DX10
define amdgpu_kernel void @wide(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i64, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i64, ptr addrspace(1) %pb
  %x = zext i64 %a to i128
  %y = sext i64 %b to i128
  %m = mul i128 %x, %y
  %d = udiv i128 %m, 1000000007
  %h = lshr i128 %d, 50
  %r = trunc i128 %h to i64
  %pr = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %r, ptr addrspace(1) %pr
  ret void
}

; /*!
; [test]
; name: add
; kernel_name: add
; global_size: 8
; arg_out: 0 buffer ulong[8] 0 0xfffffffe 0xffffffff 0x8000000000000003 0x1234568acf135780 2 0x7ffffffffffffffa \
;   0x200000000
; arg_in: 1 buffer ulong[16] 0xffffffffffffffff 1 0xffffffffffffffff 0xffffffff 0xffffffffffffffff 0x100000000 \
;   0x8000000000000000 3 0x123456789abcdef0 0x1234567890 5 0xfffffffffffffffd 0xfffffffffffffff9 \
;   0x8000000000000001 0xffffffff 0x100000001
;
; [test]
; name: sub
; kernel_name: sub
; global_size: 8
; arg_out: 0 buffer ulong[8] 0xfffffffffffffffe 0xffffffff00000000 0xfffffffeffffffff 0x7ffffffffffffffd \
;   0x1234566666666660 8 0x7ffffffffffffff8 0xfffffffffffffffe
; arg_in: 1 buffer ulong[16] 0xffffffffffffffff 1 0xffffffffffffffff 0xffffffff 0xffffffffffffffff 0x100000000 \
;   0x8000000000000000 3 0x123456789abcdef0 0x1234567890 5 0xfffffffffffffffd 0xfffffffffffffff9 \
;   0x8000000000000001 0xffffffff 0x100000001
;
; [test]
; name: mul
; kernel_name: mul
; global_size: 8
; arg_out: 0 buffer ulong[8] 0xffffffffffffffff 0xffffffff00000001 0xffffffff00000000 0x8000000000000000 \
;   0x333331fb375de700 0xfffffffffffffff1 0x7ffffffffffffff9 0xffffffffffffffff
; arg_in: 1 buffer ulong[16] 0xffffffffffffffff 1 0xffffffffffffffff 0xffffffff 0xffffffffffffffff 0x100000000 \
;   0x8000000000000000 3 0x123456789abcdef0 0x1234567890 5 0xfffffffffffffffd 0xfffffffffffffff9 \
;   0x8000000000000001 0xffffffff 0x100000001
;
; [test]
; name: shl
; kernel_name: shl
; global_size: 6
; arg_out: 0 buffer ulong[6] 0x8765432112345678 0xeca86422468acf0 0x891a2b3c00000000 0x1234567800000000 \
;   0x2468acf000000000 0
; arg_in: 1 buffer ulong[12] 0x8765432112345678 0 0x8765432112345678 1 0x8765432112345678 0x1f 0x8765432112345678 \
;   0x20 0x8765432112345678 0x21 0x8765432112345678 0x3f
;
; [test]
; name: lshr
; kernel_name: lshr
; global_size: 6
; arg_out: 0 buffer ulong[6] 0x8765432112345678 0x43b2a190891a2b3c 0x10eca8642 0x87654321 0x43b2a190 1
; arg_in: 1 buffer ulong[12] 0x8765432112345678 0 0x8765432112345678 1 0x8765432112345678 0x1f 0x8765432112345678 \
;   0x20 0x8765432112345678 0x21 0x8765432112345678 0x3f
;
; [test]
; name: ashr
; kernel_name: ashr
; global_size: 6
; arg_out: 0 buffer ulong[6] 0x8765432112345678 0xc3b2a190891a2b3c 0xffffffff0eca8642 0xffffffff87654321 \
;   0xffffffffc3b2a190 0xffffffffffffffff
; arg_in: 1 buffer ulong[12] 0x8765432112345678 0 0x8765432112345678 1 0x8765432112345678 0x1f 0x8765432112345678 \
;   0x20 0x8765432112345678 0x21 0x8765432112345678 0x3f
;
; [test]
; name: rotate
; kernel_name: rotate
; global_size: 7
; arg_out: 0 buffer ulong[7] 0 0x200000000000 0xffffe00000001fff 0x2000 0x100000000000 0xffffffffffffffff \
;   0x9bde02468acf1357
; arg_in: 1 buffer ulong[7] 0 1 0xffffffff 0x100000000 0x8000000000000000 0xffffffffffffffff 0x123456789abcdef0
;
; [test]
; name: less
; kernel_name: less
; global_size: 8
; arg_out: 0 buffer uint[8] 0xffffffff 0xffffffff 0xffffffff 0xffffffff 0 0 0 0xffffffff
; arg_in: 1 buffer ulong[16] 0xffffffffffffffff 1 0xffffffffffffffff 0xffffffff 0xffffffffffffffff 0x100000000 \
;   0x8000000000000000 3 0x123456789abcdef0 0x1234567890 5 0xfffffffffffffffd 0xfffffffffffffff9 \
;   0x8000000000000001 0xffffffff 0x100000001
;
; [test]
; name: wide
; kernel_name: wide
; global_size: 8
; arg_out: 0 buffer ulong[8] 0 0x112e0 0x112e0 0 0x163d7 0x112e0be622545 0x89705f3112a2 0
; arg_in: 1 buffer ulong[16] 0xffffffffffffffff 1 0xffffffffffffffff 0xffffffff 0xffffffffffffffff 0x100000000 \
;   0x8000000000000000 3 0x123456789abcdef0 0x1234567890 5 0xfffffffffffffffd 0xfffffffffffffff9 \
;   0x8000000000000001 0xffffffff 0x100000001
; !*/
