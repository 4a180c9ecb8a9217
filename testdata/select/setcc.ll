; Every condition is one of ==, >, >= and !=, with its operands reversed or its result inverted.
; RUN: amdopt --mcpu=cypress %s | FileCheck %s
; RUN: amdopt --mcpu=cypress --level-by-level %s | FileCheck %s
; RUN: amdopt run --mcpu=cypress --interpret %s
; RUN: amdopt run --mcpu=cypress %s
; RUN: amdopt run --mcpu=cypress --level-by-level --perturb %s
; RUN: amdopt run --mcpu=cayman --perturb=2 %s
; RUN: amdopt run --mcpu=cedar --perturb=2 %s

; CHECK-LABEL: .kernel ieq registers
; CHECK: SETE_INT 
define amdgpu_kernel void @ieq(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %t = icmp eq i32 %a, %b
  %r = sext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel ine registers
; CHECK: SETNE_INT 
define amdgpu_kernel void @ine(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %t = icmp ne i32 %a, %b
  %r = sext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel isgt registers
; CHECK: SETGT_INT 
define amdgpu_kernel void @isgt(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %t = icmp sgt i32 %a, %b
  %r = sext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel isge registers
; CHECK: SETGE_INT 
define amdgpu_kernel void @isge(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %t = icmp sge i32 %a, %b
  %r = sext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel islt registers
; CHECK: SETGT_INT 
define amdgpu_kernel void @islt(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %t = icmp slt i32 %a, %b
  %r = sext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel isle registers
; CHECK: SETGE_INT 
define amdgpu_kernel void @isle(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %t = icmp sle i32 %a, %b
  %r = sext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel iugt registers
; CHECK: SETGT_UINT 
define amdgpu_kernel void @iugt(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %t = icmp ugt i32 %a, %b
  %r = sext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel iuge registers
; CHECK: SETGE_UINT 
define amdgpu_kernel void @iuge(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %t = icmp uge i32 %a, %b
  %r = sext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel iult registers
; CHECK: SETGT_UINT 
define amdgpu_kernel void @iult(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %t = icmp ult i32 %a, %b
  %r = sext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel iule registers
; CHECK: SETGE_UINT 
define amdgpu_kernel void @iule(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %t = icmp ule i32 %a, %b
  %r = sext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel foeq registers
; CHECK: SETE_DX10
define amdgpu_kernel void @foeq(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %t = fcmp oeq float %a, %b
  %r = sext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel fune registers
; CHECK: SETNE_DX10
define amdgpu_kernel void @fune(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %t = fcmp une float %a, %b
  %r = sext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel fogt registers
; CHECK: SETGT_DX10
define amdgpu_kernel void @fogt(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %t = fcmp ogt float %a, %b
  %r = sext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel foge registers
; CHECK: SETGE_DX10
define amdgpu_kernel void @foge(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %t = fcmp oge float %a, %b
  %r = sext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel folt registers
; CHECK: SETGT_DX10
define amdgpu_kernel void @folt(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %t = fcmp olt float %a, %b
  %r = sext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel fole registers
; CHECK: SETGE_DX10
define amdgpu_kernel void @fole(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %t = fcmp ole float %a, %b
  %r = sext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel fone registers
; CHECK: SETGT_DX10
; CHECK: SETGT_DX10
; CHECK: OR_INT
define amdgpu_kernel void @fone(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %t = fcmp one float %a, %b
  %r = sext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel fueq registers
; CHECK: SETGT_DX10
; CHECK: SETGT_DX10
define amdgpu_kernel void @fueq(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %t = fcmp ueq float %a, %b
  %r = sext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel fult registers
; CHECK: SETGE_DX10
; CHECK: {{NOT|XOR}}_INT
define amdgpu_kernel void @fult(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %t = fcmp ult float %a, %b
  %r = sext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel fule registers
; CHECK: SETGT_DX10
; CHECK: {{NOT|XOR}}_INT
define amdgpu_kernel void @fule(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %t = fcmp ule float %a, %b
  %r = sext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel fugt registers
; CHECK: SETGE_DX10
; CHECK: {{NOT|XOR}}_INT
define amdgpu_kernel void @fugt(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %t = fcmp ugt float %a, %b
  %r = sext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel fuge registers
; CHECK: SETGT_DX10
; CHECK: {{NOT|XOR}}_INT
define amdgpu_kernel void @fuge(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %t = fcmp uge float %a, %b
  %r = sext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel ford registers
; CHECK: SETE_DX10
; CHECK: SETE_DX10
; CHECK: AND_INT
define amdgpu_kernel void @ford(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %t = fcmp ord float %a, %b
  %r = sext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel funo registers
; CHECK: SETNE_DX10
; CHECK: SETNE_DX10
; CHECK: OR_INT
define amdgpu_kernel void @funo(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %t = fcmp uno float %a, %b
  %r = sext i1 %t to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel float_oeq registers
; CHECK: SETE {{.*}}
; CHECK-NOT: CND
define amdgpu_kernel void @float_oeq(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %t = fcmp oeq float %a, %b
  %r = select i1 %t, float 1.0, float 0.0
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel float_une registers
; CHECK: SETNE {{.*}}
; CHECK-NOT: CND
define amdgpu_kernel void @float_une(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %t = fcmp une float %a, %b
  %r = select i1 %t, float 1.0, float 0.0
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel float_olt registers
; CHECK: SETGT {{.*}}
; CHECK-NOT: CND
define amdgpu_kernel void @float_olt(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %t = fcmp olt float %a, %b
  %r = select i1 %t, float 1.0, float 0.0
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel float_ole registers
; CHECK: SETGE {{.*}}
; CHECK-NOT: CND
define amdgpu_kernel void @float_ole(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %t = fcmp ole float %a, %b
  %r = select i1 %t, float 1.0, float 0.0
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; /*!
; [test]
; name: ieq
; kernel_name: ieq
; global_size: 6
; arg_out: 0 buffer uint[6] 0 0 0xffffffff 0 0 0
; arg_in: 1 buffer uint[12] 0 1 1 0 5 5 0xffffffff 0 0x80000000 1 1 0x80000000
;
; [test]
; name: ine
; kernel_name: ine
; global_size: 6
; arg_out: 0 buffer uint[6] 0xffffffff 0xffffffff 0 0xffffffff 0xffffffff 0xffffffff
; arg_in: 1 buffer uint[12] 0 1 1 0 5 5 0xffffffff 0 0x80000000 1 1 0x80000000
;
; [test]
; name: isgt
; kernel_name: isgt
; global_size: 6
; arg_out: 0 buffer uint[6] 0 0xffffffff 0 0 0 0xffffffff
; arg_in: 1 buffer uint[12] 0 1 1 0 5 5 0xffffffff 0 0x80000000 1 1 0x80000000
;
; [test]
; name: isge
; kernel_name: isge
; global_size: 6
; arg_out: 0 buffer uint[6] 0 0xffffffff 0xffffffff 0 0 0xffffffff
; arg_in: 1 buffer uint[12] 0 1 1 0 5 5 0xffffffff 0 0x80000000 1 1 0x80000000
;
; [test]
; name: islt
; kernel_name: islt
; global_size: 6
; arg_out: 0 buffer uint[6] 0xffffffff 0 0 0xffffffff 0xffffffff 0
; arg_in: 1 buffer uint[12] 0 1 1 0 5 5 0xffffffff 0 0x80000000 1 1 0x80000000
;
; [test]
; name: isle
; kernel_name: isle
; global_size: 6
; arg_out: 0 buffer uint[6] 0xffffffff 0 0xffffffff 0xffffffff 0xffffffff 0
; arg_in: 1 buffer uint[12] 0 1 1 0 5 5 0xffffffff 0 0x80000000 1 1 0x80000000
;
; [test]
; name: iugt
; kernel_name: iugt
; global_size: 6
; arg_out: 0 buffer uint[6] 0 0xffffffff 0 0xffffffff 0xffffffff 0
; arg_in: 1 buffer uint[12] 0 1 1 0 5 5 0xffffffff 0 0x80000000 1 1 0x80000000
;
; [test]
; name: iuge
; kernel_name: iuge
; global_size: 6
; arg_out: 0 buffer uint[6] 0 0xffffffff 0xffffffff 0xffffffff 0xffffffff 0
; arg_in: 1 buffer uint[12] 0 1 1 0 5 5 0xffffffff 0 0x80000000 1 1 0x80000000
;
; [test]
; name: iult
; kernel_name: iult
; global_size: 6
; arg_out: 0 buffer uint[6] 0xffffffff 0 0 0 0 0xffffffff
; arg_in: 1 buffer uint[12] 0 1 1 0 5 5 0xffffffff 0 0x80000000 1 1 0x80000000
;
; [test]
; name: iule
; kernel_name: iule
; global_size: 6
; arg_out: 0 buffer uint[6] 0xffffffff 0 0xffffffff 0 0 0xffffffff
; arg_in: 1 buffer uint[12] 0 1 1 0 5 5 0xffffffff 0 0x80000000 1 1 0x80000000
;
; [test]
; name: foeq
; kernel_name: foeq
; global_size: 7
; arg_out: 0 buffer uint[7] 0 0 0xffffffff 0 0 0xffffffff 0
; arg_in: 1 buffer uint[14] 0x3f800000 0x40000000 0x40000000 0x3f800000 0x3f800000 0x3f800000 0x7fc00000 0 0 \
;   0x7fc00000 0x80000000 0 0x7fc00000 0x7fc00000
;
; [test]
; name: fune
; kernel_name: fune
; global_size: 7
; arg_out: 0 buffer uint[7] 0xffffffff 0xffffffff 0 0xffffffff 0xffffffff 0 0xffffffff
; arg_in: 1 buffer uint[14] 0x3f800000 0x40000000 0x40000000 0x3f800000 0x3f800000 0x3f800000 0x7fc00000 0 0 \
;   0x7fc00000 0x80000000 0 0x7fc00000 0x7fc00000
;
; [test]
; name: fogt
; kernel_name: fogt
; global_size: 7
; arg_out: 0 buffer uint[7] 0 0xffffffff 0 0 0 0 0
; arg_in: 1 buffer uint[14] 0x3f800000 0x40000000 0x40000000 0x3f800000 0x3f800000 0x3f800000 0x7fc00000 0 0 \
;   0x7fc00000 0x80000000 0 0x7fc00000 0x7fc00000
;
; [test]
; name: foge
; kernel_name: foge
; global_size: 7
; arg_out: 0 buffer uint[7] 0 0xffffffff 0xffffffff 0 0 0xffffffff 0
; arg_in: 1 buffer uint[14] 0x3f800000 0x40000000 0x40000000 0x3f800000 0x3f800000 0x3f800000 0x7fc00000 0 0 \
;   0x7fc00000 0x80000000 0 0x7fc00000 0x7fc00000
;
; [test]
; name: folt
; kernel_name: folt
; global_size: 7
; arg_out: 0 buffer uint[7] 0xffffffff 0 0 0 0 0 0
; arg_in: 1 buffer uint[14] 0x3f800000 0x40000000 0x40000000 0x3f800000 0x3f800000 0x3f800000 0x7fc00000 0 0 \
;   0x7fc00000 0x80000000 0 0x7fc00000 0x7fc00000
;
; [test]
; name: fole
; kernel_name: fole
; global_size: 7
; arg_out: 0 buffer uint[7] 0xffffffff 0 0xffffffff 0 0 0xffffffff 0
; arg_in: 1 buffer uint[14] 0x3f800000 0x40000000 0x40000000 0x3f800000 0x3f800000 0x3f800000 0x7fc00000 0 0 \
;   0x7fc00000 0x80000000 0 0x7fc00000 0x7fc00000
;
; [test]
; name: fone
; kernel_name: fone
; global_size: 7
; arg_out: 0 buffer uint[7] 0xffffffff 0xffffffff 0 0 0 0 0
; arg_in: 1 buffer uint[14] 0x3f800000 0x40000000 0x40000000 0x3f800000 0x3f800000 0x3f800000 0x7fc00000 0 0 \
;   0x7fc00000 0x80000000 0 0x7fc00000 0x7fc00000
;
; [test]
; name: fueq
; kernel_name: fueq
; global_size: 7
; arg_out: 0 buffer uint[7] 0 0 0xffffffff 0xffffffff 0xffffffff 0xffffffff 0xffffffff
; arg_in: 1 buffer uint[14] 0x3f800000 0x40000000 0x40000000 0x3f800000 0x3f800000 0x3f800000 0x7fc00000 0 0 \
;   0x7fc00000 0x80000000 0 0x7fc00000 0x7fc00000
;
; [test]
; name: fult
; kernel_name: fult
; global_size: 7
; arg_out: 0 buffer uint[7] 0xffffffff 0 0 0xffffffff 0xffffffff 0 0xffffffff
; arg_in: 1 buffer uint[14] 0x3f800000 0x40000000 0x40000000 0x3f800000 0x3f800000 0x3f800000 0x7fc00000 0 0 \
;   0x7fc00000 0x80000000 0 0x7fc00000 0x7fc00000
;
; [test]
; name: fule
; kernel_name: fule
; global_size: 7
; arg_out: 0 buffer uint[7] 0xffffffff 0 0xffffffff 0xffffffff 0xffffffff 0xffffffff 0xffffffff
; arg_in: 1 buffer uint[14] 0x3f800000 0x40000000 0x40000000 0x3f800000 0x3f800000 0x3f800000 0x7fc00000 0 0 \
;   0x7fc00000 0x80000000 0 0x7fc00000 0x7fc00000
;
; [test]
; name: fugt
; kernel_name: fugt
; global_size: 7
; arg_out: 0 buffer uint[7] 0 0xffffffff 0 0xffffffff 0xffffffff 0 0xffffffff
; arg_in: 1 buffer uint[14] 0x3f800000 0x40000000 0x40000000 0x3f800000 0x3f800000 0x3f800000 0x7fc00000 0 0 \
;   0x7fc00000 0x80000000 0 0x7fc00000 0x7fc00000
;
; [test]
; name: fuge
; kernel_name: fuge
; global_size: 7
; arg_out: 0 buffer uint[7] 0 0xffffffff 0xffffffff 0xffffffff 0xffffffff 0xffffffff 0xffffffff
; arg_in: 1 buffer uint[14] 0x3f800000 0x40000000 0x40000000 0x3f800000 0x3f800000 0x3f800000 0x7fc00000 0 0 \
;   0x7fc00000 0x80000000 0 0x7fc00000 0x7fc00000
;
; [test]
; name: ford
; kernel_name: ford
; global_size: 7
; arg_out: 0 buffer uint[7] 0xffffffff 0xffffffff 0xffffffff 0 0 0xffffffff 0
; arg_in: 1 buffer uint[14] 0x3f800000 0x40000000 0x40000000 0x3f800000 0x3f800000 0x3f800000 0x7fc00000 0 0 \
;   0x7fc00000 0x80000000 0 0x7fc00000 0x7fc00000
;
; [test]
; name: funo
; kernel_name: funo
; global_size: 7
; arg_out: 0 buffer uint[7] 0 0 0 0xffffffff 0xffffffff 0 0xffffffff
; arg_in: 1 buffer uint[14] 0x3f800000 0x40000000 0x40000000 0x3f800000 0x3f800000 0x3f800000 0x7fc00000 0 0 \
;   0x7fc00000 0x80000000 0 0x7fc00000 0x7fc00000
;
; [test]
; name: float_oeq
; kernel_name: float_oeq
; global_size: 7
; arg_out: 0 buffer uint[7] 0 0 0x3f800000 0 0 0x3f800000 0
; arg_in: 1 buffer uint[14] 0x3f800000 0x40000000 0x40000000 0x3f800000 0x3f800000 0x3f800000 0x7fc00000 0 0 \
;   0x7fc00000 0x80000000 0 0x7fc00000 0x7fc00000
;
; [test]
; name: float_une
; kernel_name: float_une
; global_size: 7
; arg_out: 0 buffer uint[7] 0x3f800000 0x3f800000 0 0x3f800000 0x3f800000 0 0x3f800000
; arg_in: 1 buffer uint[14] 0x3f800000 0x40000000 0x40000000 0x3f800000 0x3f800000 0x3f800000 0x7fc00000 0 0 \
;   0x7fc00000 0x80000000 0 0x7fc00000 0x7fc00000
;
; [test]
; name: float_olt
; kernel_name: float_olt
; global_size: 7
; arg_out: 0 buffer uint[7] 0x3f800000 0 0 0 0 0 0
; arg_in: 1 buffer uint[14] 0x3f800000 0x40000000 0x40000000 0x3f800000 0x3f800000 0x3f800000 0x7fc00000 0 0 \
;   0x7fc00000 0x80000000 0 0x7fc00000 0x7fc00000
;
; [test]
; name: float_ole
; kernel_name: float_ole
; global_size: 7
; arg_out: 0 buffer uint[7] 0x3f800000 0 0x3f800000 0 0 0x3f800000 0
; arg_in: 1 buffer uint[14] 0x3f800000 0x40000000 0x40000000 0x3f800000 0x3f800000 0x3f800000 0x7fc00000 0 0 \
;   0x7fc00000 0x80000000 0 0x7fc00000 0x7fc00000
; !*/
