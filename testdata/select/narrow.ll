; Any-, zero- and sign-extending loads, and byte and short stores through MSKOR.
; RUN: amdopt --mcpu=cypress %s | FileCheck %s
; RUN: amdopt --mcpu=cypress --level-by-level %s | FileCheck %s
; RUN: amdopt run --mcpu=cypress --interpret %s
; RUN: amdopt run --mcpu=cypress %s
; RUN: amdopt run --mcpu=cypress --level-by-level --perturb %s
; RUN: amdopt run --mcpu=cayman --perturb=2 %s
; RUN: amdopt run --mcpu=cedar --perturb=2 %s

; CHECK-LABEL: .kernel zero_i8 registers
; CHECK: VTX_READ_8
; CHECK-NOT: {{AND_INT|BFE}}
define amdgpu_kernel void @zero_i8(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i8], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i8, ptr addrspace(1) %pa
  %r = zext i8 %a to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel sign_i8 registers
; CHECK: VTX_READ_8
; CHECK: BFE_INT {{.*}}, 0, 8
; CHECK-NOT: BFE
define amdgpu_kernel void @sign_i8(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i8], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i8, ptr addrspace(1) %pa
  %r = sext i8 %a to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel any_i8 registers
; CHECK: VTX_READ_8
; CHECK-NOT: BFE
; CHECK: MEM_RAT MSKOR
define amdgpu_kernel void @any_i8(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i8], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i8, ptr addrspace(1) %pa
  %r = add i8 %a, 3
  %pr = getelementptr i8, ptr addrspace(1) %out, i32 %id
  store i8 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel zero_i16 registers
; CHECK: VTX_READ_16
; CHECK-NOT: {{AND_INT|BFE}}
define amdgpu_kernel void @zero_i16(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i16], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i16, ptr addrspace(1) %pa
  %r = zext i16 %a to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel sign_i16 registers
; CHECK: VTX_READ_16
; CHECK: BFE_INT {{.*}}, 0, 16
; CHECK-NOT: BFE
define amdgpu_kernel void @sign_i16(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i16], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i16, ptr addrspace(1) %pa
  %r = sext i16 %a to i32
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; CHECK-LABEL: .kernel any_i16 registers
; CHECK: VTX_READ_16
; CHECK-NOT: BFE
; CHECK: MEM_RAT MSKOR
define amdgpu_kernel void @any_i16(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i16], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i16, ptr addrspace(1) %pa
  %r = add i16 %a, 3
  %pr = getelementptr i16, ptr addrspace(1) %out, i32 %id
  store i16 %r, ptr addrspace(1) %pr
  ret void
}

; /*!
; [test]
; name: zero_i8
; kernel_name: zero_i8
; global_size: 5
; arg_out: 0 buffer uint[5] 0 1 0x80 0xff 0x4d
; arg_in: 1 buffer uchar[5] 0 1 0x80 0xff 0x4d
;
; [test]
; name: sign_i8
; kernel_name: sign_i8
; global_size: 5
; arg_out: 0 buffer uint[5] 0 1 0xffffff80 0xffffffff 0x4d
; arg_in: 1 buffer uchar[5] 0 1 0x80 0xff 0x4d
;
; [test]
; name: any_i8
; kernel_name: any_i8
; global_size: 5
; arg_out: 0 buffer uchar[5] 3 4 0x83 2 0x50
; arg_in: 1 buffer uchar[5] 0 1 0x80 0xff 0x4d
;
; [test]
; name: zero_i16
; kernel_name: zero_i16
; global_size: 5
; arg_out: 0 buffer uint[5] 0 1 0x8000 0xffff 0x4d
; arg_in: 1 buffer ushort[5] 0 1 0x8000 0xffff 0x4d
;
; [test]
; name: sign_i16
; kernel_name: sign_i16
; global_size: 5
; arg_out: 0 buffer uint[5] 0 1 0xffff8000 0xffffffff 0x4d
; arg_in: 1 buffer ushort[5] 0 1 0x8000 0xffff 0x4d
;
; [test]
; name: any_i16
; kernel_name: any_i16
; global_size: 5
; arg_out: 0 buffer ushort[5] 3 4 0x8003 2 0x50
; arg_in: 1 buffer ushort[5] 0 1 0x8000 0xffff 0x4d
; !*/
