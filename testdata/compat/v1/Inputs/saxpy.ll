; out[i] = a * x[i] + y[i], four floats to a work-item.
target triple = "r600--"

define amdgpu_kernel void @saxpy(ptr addrspace(1) %out, ptr addrspace(1) %x, ptr addrspace(1) %y, float %a) {
  %group = call i32 @llvm.r600.read.tgid.x()
  %size = call i32 @llvm.r600.read.local.size.x()
  %item = call i32 @llvm.r600.read.tidig.x()
  %first = mul i32 %group, %size
  %i = add i32 %first, %item
  %px = getelementptr <4 x float>, ptr addrspace(1) %x, i32 %i
  %py = getelementptr <4 x float>, ptr addrspace(1) %y, i32 %i
  %po = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  %vx = load <4 x float>, ptr addrspace(1) %px, align 16
  %vy = load <4 x float>, ptr addrspace(1) %py, align 16
  %one = insertelement <4 x float> poison, float %a, i32 0
  %va = shufflevector <4 x float> %one, <4 x float> poison, <4 x i32> zeroinitializer
  %product = fmul <4 x float> %va, %vx
  %sum = fadd <4 x float> %product, %vy
  store <4 x float> %sum, ptr addrspace(1) %po, align 16
  ret void
}

; /*!
; [test]
; name: two work-items
; kernel_name: saxpy
; global_size: 2
; arg_out: 0 buffer float4[2] 12 24 36 48 10.5 19 30 56
; arg_in: 1 buffer float4[2] 1 2 3 4 0.25 -0.5 0 8
; arg_in: 2 buffer float4[2] repeat 10 20 30 40
; arg_in: 3 float 2
; !*/

; RUN: amdopt --mcpu=cypress %s | FileCheck %s
; RUN: amdopt run --mcpu=cypress %s
; RUN: amdopt -mcpu Hemlock -filetype=obj - -o %t.o < %s
; RUN: amdopt dis --reencode %t.o | FileCheck %s
; RUN: amdopt run --strict --object %t.o %s
; CHECK: .kernel saxpy
; CHECK: TEX
; CHECK-NEXT: VTX_READ_128
; CHECK-NEXT: VTX_READ_128 [[Y:T[0-9]+]].XYZW
; CHECK: { x: MULADD_IEEE [[SUM:T[0-9]+]].X, {{.*}}, [[Y]].X
; CHECK-NEXT: y: MULADD_IEEE [[SUM]].Y
; CHECK: STORE_RAW [[SUM]].XYZW
