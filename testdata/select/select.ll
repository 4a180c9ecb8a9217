; Selects on a comparison with zero are one instruction.
; RUN: amdopt --mcpu=cypress %s | FileCheck %s
; RUN: amdopt --mcpu=cypress --level-by-level %s | FileCheck %s
; RUN: amdopt run --mcpu=cypress --interpret %s
; RUN: amdopt run --mcpu=cypress %s
; RUN: amdopt run --mcpu=cypress --level-by-level --perturb %s
; RUN: amdopt run --mcpu=cayman --perturb=2 %s
; RUN: amdopt run --mcpu=cedar --perturb=2 %s

; CHECK-LABEL: .kernel eq_zero registers
; CHECK-NOT: SET
; CHECK: CNDE_INT
define amdgpu_kernel void @eq_zero(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %pc = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 2
  %c = load i32, ptr addrspace(1) %pc
  %t = icmp eq i32 %a, 0
  %r = select i1 %t, i32 %b, i32 %c
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel sgt_zero registers
; CHECK-NOT: SET
; CHECK: CNDGT_INT
define amdgpu_kernel void @sgt_zero(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %pc = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 2
  %c = load i32, ptr addrspace(1) %pc
  %t = icmp sgt i32 %a, 0
  %r = select i1 %t, i32 %b, i32 %c
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel sgt_minus_one registers
; CHECK-NOT: SET
; CHECK: CNDGE_INT
define amdgpu_kernel void @sgt_minus_one(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %pc = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 2
  %c = load i32, ptr addrspace(1) %pc
  %t = icmp sgt i32 %a, -1
  %r = select i1 %t, i32 %b, i32 %c
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel slt_zero registers
; CHECK-NOT: SET
; CHECK: CNDGE_INT
define amdgpu_kernel void @slt_zero(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %pc = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 2
  %c = load i32, ptr addrspace(1) %pc
  %t = icmp slt i32 %a, 0
  %r = select i1 %t, i32 %b, i32 %c
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel oeq registers
; CHECK-NOT: SET
; CHECK: CNDE {{.*}}
define amdgpu_kernel void @oeq(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %t = fcmp oeq float %a, 0.0
  %r = select i1 %t, float 2.0, float 3.0
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel ogt registers
; CHECK-NOT: SET
; CHECK: CNDGT {{.*}}
define amdgpu_kernel void @ogt(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %t = fcmp ogt float %a, 0.0
  %r = select i1 %t, float 2.0, float 3.0
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel oge registers
; CHECK-NOT: SET
; CHECK: CNDGE {{.*}}
define amdgpu_kernel void @oge(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %t = fcmp oge float %a, 0.0
  %r = select i1 %t, float 2.0, float 3.0
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel olt registers
; CHECK-NOT: SET
; CHECK: CNDGT {{.*}}, -T
define amdgpu_kernel void @olt(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %t = fcmp olt float %a, 0.0
  %r = select i1 %t, float 2.0, float 3.0
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel ult registers
; CHECK-NOT: SET
; CHECK: CNDGE {{.*}}
define amdgpu_kernel void @ult(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %t = fcmp ult float %a, 0.0
  %r = select i1 %t, float 2.0, float 3.0
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel denormal_passes registers
; CHECK: CNDE_INT
define amdgpu_kernel void @denormal_passes(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [3 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [3 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %pc = getelementptr [3 x float], ptr addrspace(1) %in, i32 %id, i32 2
  %c = load float, ptr addrspace(1) %pc
  %t = fcmp ogt float %a, 0.0
  %r = select i1 %t, float %b, float %c
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; /*!
; [test]
; name: eq_zero
; kernel_name: eq_zero
; global_size: 4
; arg_out: 0 buffer uint[4] 7 9 9 9
; arg_in: 1 buffer uint[12] 0 7 9 1 7 9 0xffffffff 7 9 0x80000000 7 9
;
; [test]
; name: sgt_zero
; kernel_name: sgt_zero
; global_size: 4
; arg_out: 0 buffer uint[4] 9 7 9 9
; arg_in: 1 buffer uint[12] 0 7 9 1 7 9 0xffffffff 7 9 0x80000000 7 9
;
; [test]
; name: sgt_minus_one
; kernel_name: sgt_minus_one
; global_size: 4
; arg_out: 0 buffer uint[4] 7 7 9 9
; arg_in: 1 buffer uint[12] 0 7 9 1 7 9 0xffffffff 7 9 0x80000000 7 9
;
; [test]
; name: slt_zero
; kernel_name: slt_zero
; global_size: 4
; arg_out: 0 buffer uint[4] 9 9 7 7
; arg_in: 1 buffer uint[12] 0 7 9 1 7 9 0xffffffff 7 9 0x80000000 7 9
;
; [test]
; name: oeq
; kernel_name: oeq
; global_size: 7
; arg_out: 0 buffer uint[7] 0x40000000 0x40400000 0x40400000 0x40400000 0x40000000 0x40400000 0x40400000
; arg_in: 1 buffer uint[7] 0 0x3fc00000 0xc0200000 0x3f000000 0x80000000 0x7fc00000 0x7f800000
;
; [test]
; name: ogt
; kernel_name: ogt
; global_size: 7
; arg_out: 0 buffer uint[7] 0x40400000 0x40000000 0x40400000 0x40000000 0x40400000 0x40400000 0x40000000
; arg_in: 1 buffer uint[7] 0 0x3fc00000 0xc0200000 0x3f000000 0x80000000 0x7fc00000 0x7f800000
;
; [test]
; name: oge
; kernel_name: oge
; global_size: 7
; arg_out: 0 buffer uint[7] 0x40000000 0x40000000 0x40400000 0x40000000 0x40000000 0x40400000 0x40000000
; arg_in: 1 buffer uint[7] 0 0x3fc00000 0xc0200000 0x3f000000 0x80000000 0x7fc00000 0x7f800000
;
; [test]
; name: olt
; kernel_name: olt
; global_size: 7
; arg_out: 0 buffer uint[7] 0x40400000 0x40400000 0x40000000 0x40400000 0x40400000 0x40400000 0x40400000
; arg_in: 1 buffer uint[7] 0 0x3fc00000 0xc0200000 0x3f000000 0x80000000 0x7fc00000 0x7f800000
;
; [test]
; name: ult
; kernel_name: ult
; global_size: 7
; arg_out: 0 buffer uint[7] 0x40400000 0x40400000 0x40000000 0x40400000 0x40400000 0x40000000 0x40400000
; arg_in: 1 buffer uint[7] 0 0x3fc00000 0xc0200000 0x3f000000 0x80000000 0x7fc00000 0x7f800000
;
; [test]
; name: denormal_passes
; kernel_name: denormal_passes
; global_size: 2
; arg_out: 0 buffer uint[2] 1 2
; arg_in: 1 buffer uint[6] 0x3f800000 1 2 0 1 2
; !*/
