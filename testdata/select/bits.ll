; Rotates, bit fields, narrow and high multiplies, carries, and counts.
; RUN: amdopt --mcpu=cypress %s | FileCheck %s
; RUN: amdopt --mcpu=cypress --level-by-level %s | FileCheck %s
; RUN: amdopt run --mcpu=cypress --interpret %s
; RUN: amdopt run --mcpu=cypress %s
; RUN: amdopt run --mcpu=cypress --level-by-level --perturb %s
; RUN: amdopt run --mcpu=cayman --perturb=2 %s
; RUN: amdopt run --mcpu=cedar --perturb=2 %s

; CHECK-LABEL: .kernel rotl registers
; CHECK: BIT_ALIGN_INT
define amdgpu_kernel void @rotl(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %pc = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 2
  %c = load i32, ptr addrspace(1) %pc
  %r = call i32 @llvm.fshl.i32(i32 %a, i32 %a, i32 %c)
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel fshl registers
; CHECK: BIT_ALIGN_INT
define amdgpu_kernel void @fshl(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %pc = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 2
  %c = load i32, ptr addrspace(1) %pc
  %r = call i32 @llvm.fshl.i32(i32 %a, i32 %b, i32 %c)
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel fshr registers
; CHECK: BIT_ALIGN_INT
; CHECK-NOT: BIT_ALIGN_INT
define amdgpu_kernel void @fshr(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %pc = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 2
  %c = load i32, ptr addrspace(1) %pc
  %r = call i32 @llvm.fshr.i32(i32 %a, i32 %b, i32 %c)
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel bfe registers
; CHECK: BFE_UINT {{.*}}, 5, 7
define amdgpu_kernel void @bfe(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %s = lshr i32 %a, 5
  %r = and i32 %s, 127
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel signed_bfe registers
; CHECK: BFE_INT {{.*}}, 12, 12
define amdgpu_kernel void @signed_bfe(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %s = shl i32 %a, 8
  %r = ashr i32 %s, 20
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel bfi registers
; CHECK: BFI_INT
; CHECK-NOT: XOR
define amdgpu_kernel void @bfi(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %pc = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 2
  %c = load i32, ptr addrspace(1) %pc
  %x = xor i32 %b, %c
  %y = and i32 %x, %a
  %r = xor i32 %y, %c
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel mad24 registers
; CHECK: VTX_READ
; CHECK-NOT: MULLO
; CHECK: MULADD_UINT24
define amdgpu_kernel void @mad24(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %pc = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 2
  %c = load i32, ptr addrspace(1) %pc
  %x = and i32 %a, 16777215
  %y = lshr i32 %b, 8
  %m = mul i32 %x, %y
  %r = add i32 %m, %c
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel mul registers
; CHECK: t: MULLO_INT
define amdgpu_kernel void @mul(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %r = mul i32 %a, %b
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel mulhi_zext registers
; CHECK-NOT: MULLO
; CHECK: MULHI_UINT
; CHECK-NOT: MUL{{LO|HI}}
define amdgpu_kernel void @mulhi_zext(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %x = zext i32 %a to i64
  %y = zext i32 %b to i64
  %m = mul i64 %x, %y
  %h = lshr i64 %m, 32
  %r = trunc i64 %h to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel mulhi_sext registers
; CHECK-NOT: MULLO
; CHECK: MULHI_INT
; CHECK-NOT: MUL{{LO|HI}}
define amdgpu_kernel void @mulhi_sext(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %m = mul i64 %x, %y
  %h = lshr i64 %m, 32
  %r = trunc i64 %h to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel carry registers
; CHECK: ADDC_UINT
define amdgpu_kernel void @carry(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %s = add i32 %a, %b
  %t = icmp ult i32 %s, %a
  %r = zext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel borrow registers
; CHECK: SUBB_UINT
define amdgpu_kernel void @borrow(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %t = icmp ult i32 %a, %b
  %r = zext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel smin registers
; CHECK: MIN_INT
define amdgpu_kernel void @smin(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %r = call i32 @llvm.smin.i32(i32 %a, i32 %b)
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel smax registers
; CHECK: MAX_INT
define amdgpu_kernel void @smax(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %r = call i32 @llvm.smax.i32(i32 %a, i32 %b)
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel umin registers
; CHECK: MIN_UINT
define amdgpu_kernel void @umin(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %r = call i32 @llvm.umin.i32(i32 %a, i32 %b)
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel shl registers
; CHECK: VTX_READ
; CHECK: LSHL
define amdgpu_kernel void @shl(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %r = shl i32 %a, %b
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel lshr registers
; CHECK: VTX_READ
; CHECK: LSHR
define amdgpu_kernel void @lshr(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %r = lshr i32 %a, %b
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel ashr registers
; CHECK: VTX_READ
; CHECK: ASHR
define amdgpu_kernel void @ashr(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %r = ashr i32 %a, %b
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel abs registers
; CHECK: MAX_INT
define amdgpu_kernel void @abs(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %r = call i32 @llvm.abs.i32(i32 %a, i1 false)
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel ctlz registers
; CHECK: FFBH_UINT
define amdgpu_kernel void @ctlz(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %r = call i32 @llvm.ctlz.i32(i32 %a, i1 false)
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel cttz registers
; CHECK: FFBL_INT
define amdgpu_kernel void @cttz(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %r = call i32 @llvm.cttz.i32(i32 %a, i1 false)
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel ctpop registers
; CHECK: BCNT_INT
define amdgpu_kernel void @ctpop(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %r = call i32 @llvm.ctpop.i32(i32 %a)
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel bswap registers
; CHECK: BFI_INT
define amdgpu_kernel void @bswap(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %r = call i32 @llvm.bswap.i32(i32 %a)
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel bitreverse registers
; CHECK: BFREV_INT
define amdgpu_kernel void @bitreverse(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %r = call i32 @llvm.bitreverse.i32(i32 %a)
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; /*!
; [test]
; name: rotl
; kernel_name: rotl
; global_size: 6
; arg_out: 0 buffer uint[6] 0x12345678 0x2468acf0 0x91a2b3c 0x12345678 0x2468acf0 0x91a2b3c
; arg_in: 1 buffer uint[18] 0x12345678 0x9abcdef0 0 0x12345678 0x9abcdef0 1 0x12345678 0x9abcdef0 0x1f 0x12345678 \
;   0x9abcdef0 0x20 0x12345678 0x9abcdef0 0x21 0x12345678 0x9abcdef0 0xffffffff
;
; [test]
; name: fshl
; kernel_name: fshl
; global_size: 6
; arg_out: 0 buffer uint[6] 0x12345678 0x2468acf1 0x4d5e6f78 0x12345678 0x2468acf1 0x4d5e6f78
; arg_in: 1 buffer uint[18] 0x12345678 0x9abcdef0 0 0x12345678 0x9abcdef0 1 0x12345678 0x9abcdef0 0x1f 0x12345678 \
;   0x9abcdef0 0x20 0x12345678 0x9abcdef0 0x21 0x12345678 0x9abcdef0 0xffffffff
;
; [test]
; name: fshr
; kernel_name: fshr
; global_size: 6
; arg_out: 0 buffer uint[6] 0x9abcdef0 0x4d5e6f78 0x2468acf1 0x9abcdef0 0x4d5e6f78 0x2468acf1
; arg_in: 1 buffer uint[18] 0x12345678 0x9abcdef0 0 0x12345678 0x9abcdef0 1 0x12345678 0x9abcdef0 0x1f 0x12345678 \
;   0x9abcdef0 0x20 0x12345678 0x9abcdef0 0x21 0x12345678 0x9abcdef0 0xffffffff
;
; [test]
; name: bfe
; kernel_name: bfe
; global_size: 9
; arg_out: 0 buffer uint[9] 0 0 0 3 0x7f 0 0x7f 0x7f 0x33
; arg_in: 1 buffer uint[9] 0 1 7 0x64 0x7fffffff 0x80000000 0xffffffff 0xfffffffe 0x12345678
;
; [test]
; name: signed_bfe
; kernel_name: signed_bfe
; global_size: 9
; arg_out: 0 buffer uint[9] 0 0 0 0 0xffffffff 0 0xffffffff 0xffffffff 0x345
; arg_in: 1 buffer uint[9] 0 1 7 0x64 0x7fffffff 0x80000000 0xffffffff 0xfffffffe 0x12345678
;
; [test]
; name: bfi
; kernel_name: bfi
; global_size: 6
; arg_out: 0 buffer uint[6] 0x12345670 0x12345671 0x12345677 0x12345670 0x12345671 0xfffffff7
; arg_in: 1 buffer uint[18] 0x12345678 0x9abcdef0 0 0x12345678 0x9abcdef0 1 0x12345678 0x9abcdef0 0x1f 0x12345678 \
;   0x9abcdef0 0x20 0x12345678 0x9abcdef0 0x21 0x12345678 0x9abcdef0 0xffffffff
;
; [test]
; name: mad24
; kernel_name: mad24
; global_size: 6
; arg_out: 0 buffer uint[6] 0xa1131c10 0xa1131c11 0xa1131c2f 0xa1131c30 0xa1131c31 0xa1131c0f
; arg_in: 1 buffer uint[18] 0x12345678 0x9abcdef0 0 0x12345678 0x9abcdef0 1 0x12345678 0x9abcdef0 0x1f 0x12345678 \
;   0x9abcdef0 0x20 0x12345678 0x9abcdef0 0x21 0x12345678 0x9abcdef0 0xffffffff
;
; [test]
; name: mul
; kernel_name: mul
; global_size: 5
; arg_out: 0 buffer uint[5] 0x242d2080 1 0 0 0
; arg_in: 1 buffer uint[10] 0x12345678 0x9abcdef0 0xffffffff 0xffffffff 0x80000000 0x80000000 0 1 1 0
;
; [test]
; name: mulhi_zext
; kernel_name: mulhi_zext
; global_size: 5
; arg_out: 0 buffer uint[5] 0xb00ea4e 0xfffffffe 0x40000000 0 0
; arg_in: 1 buffer uint[10] 0x12345678 0x9abcdef0 0xffffffff 0xffffffff 0x80000000 0x80000000 0 1 1 0
;
; [test]
; name: mulhi_sext
; kernel_name: mulhi_sext
; global_size: 5
; arg_out: 0 buffer uint[5] 0xf8cc93d6 0 0x40000000 0 0
; arg_in: 1 buffer uint[10] 0x12345678 0x9abcdef0 0xffffffff 0xffffffff 0x80000000 0x80000000 0 1 1 0
;
; [test]
; name: carry
; kernel_name: carry
; global_size: 5
; arg_out: 0 buffer uint[5] 0 1 1 0 0
; arg_in: 1 buffer uint[10] 0x12345678 0x9abcdef0 0xffffffff 0xffffffff 0x80000000 0x80000000 0 1 1 0
;
; [test]
; name: borrow
; kernel_name: borrow
; global_size: 5
; arg_out: 0 buffer uint[5] 1 0 0 1 0
; arg_in: 1 buffer uint[10] 0x12345678 0x9abcdef0 0xffffffff 0xffffffff 0x80000000 0x80000000 0 1 1 0
;
; [test]
; name: smin
; kernel_name: smin
; global_size: 6
; arg_out: 0 buffer uint[6] 0 0 5 0xffffffff 0x80000000 0x80000000
; arg_in: 1 buffer uint[12] 0 1 1 0 5 5 0xffffffff 0 0x80000000 1 1 0x80000000
;
; [test]
; name: smax
; kernel_name: smax
; global_size: 6
; arg_out: 0 buffer uint[6] 1 1 5 0 1 1
; arg_in: 1 buffer uint[12] 0 1 1 0 5 5 0xffffffff 0 0x80000000 1 1 0x80000000
;
; [test]
; name: umin
; kernel_name: umin
; global_size: 6
; arg_out: 0 buffer uint[6] 0 0 5 0 1 1
; arg_in: 1 buffer uint[12] 0 1 1 0 5 5 0xffffffff 0 0x80000000 1 1 0x80000000
;
; [test]
; name: shl
; kernel_name: shl
; global_size: 3
; arg_out: 0 buffer uint[3] 0x87654321 0xeca8642 0x80000000
; arg_in: 1 buffer uint[6] 0x87654321 0 0x87654321 1 0x87654321 0x1f
;
; [test]
; name: lshr
; kernel_name: lshr
; global_size: 3
; arg_out: 0 buffer uint[3] 0x87654321 0x43b2a190 1
; arg_in: 1 buffer uint[6] 0x87654321 0 0x87654321 1 0x87654321 0x1f
;
; [test]
; name: ashr
; kernel_name: ashr
; global_size: 3
; arg_out: 0 buffer uint[3] 0x87654321 0xc3b2a190 0xffffffff
; arg_in: 1 buffer uint[6] 0x87654321 0 0x87654321 1 0x87654321 0x1f
;
; [test]
; name: abs
; kernel_name: abs
; global_size: 9
; arg_out: 0 buffer uint[9] 0 1 7 0x64 0x7fffffff 0x80000000 1 2 0x12345678
; arg_in: 1 buffer uint[9] 0 1 7 0x64 0x7fffffff 0x80000000 0xffffffff 0xfffffffe 0x12345678
;
; [test]
; name: ctlz
; kernel_name: ctlz
; global_size: 9
; arg_out: 0 buffer uint[9] 0x20 0x1f 0x1d 0x19 1 0 0 0 3
; arg_in: 1 buffer uint[9] 0 1 7 0x64 0x7fffffff 0x80000000 0xffffffff 0xfffffffe 0x12345678
;
; [test]
; name: cttz
; kernel_name: cttz
; global_size: 9
; arg_out: 0 buffer uint[9] 0x20 0 0 2 0 0x1f 0 1 3
; arg_in: 1 buffer uint[9] 0 1 7 0x64 0x7fffffff 0x80000000 0xffffffff 0xfffffffe 0x12345678
;
; [test]
; name: ctpop
; kernel_name: ctpop
; global_size: 9
; arg_out: 0 buffer uint[9] 0 1 3 3 0x1f 1 0x20 0x1f 0xd
; arg_in: 1 buffer uint[9] 0 1 7 0x64 0x7fffffff 0x80000000 0xffffffff 0xfffffffe 0x12345678
;
; [test]
; name: bswap
; kernel_name: bswap
; global_size: 9
; arg_out: 0 buffer uint[9] 0 0x1000000 0x7000000 0x64000000 0xffffff7f 0x80 0xffffffff 0xfeffffff 0x78563412
; arg_in: 1 buffer uint[9] 0 1 7 0x64 0x7fffffff 0x80000000 0xffffffff 0xfffffffe 0x12345678
;
; [test]
; name: bitreverse
; kernel_name: bitreverse
; global_size: 9
; arg_out: 0 buffer uint[9] 0 0x80000000 0xe0000000 0x26000000 0xfffffffe 1 0xffffffff 0x7fffffff 0x1e6a2c48
; arg_in: 1 buffer uint[9] 0 1 7 0x64 0x7fffffff 0x80000000 0xffffffff 0xfffffffe 0x12345678
; !*/
