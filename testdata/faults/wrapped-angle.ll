; The angle is wrapped before SIN and COS see it.
; RUN: amdopt --mcpu=cypress %s | FileCheck %s
; RUN: amdopt --mcpu=cypress --level-by-level %s | FileCheck %s
; RUN: amdopt run --mcpu=cypress --interpret %s
; RUN: amdopt run --mcpu=cypress %s
; RUN: amdopt run --mcpu=cypress --level-by-level --perturb %s
; RUN: amdopt run --mcpu=cayman --perturb=2 %s
; RUN: amdopt run --mcpu=cedar --perturb=2 %s

; CHECK-LABEL: .kernel k registers
; CHECK: FRACT
; CHECK-DAG: SIN
; CHECK-DAG: COS
define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %s = call float @llvm.sin.f32(float %a)
  %c = call float @llvm.cos.f32(float %a)
  %r = fsub float %s, %c
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; /*!
; [test]
; name: k
; kernel_name: k
; global_size: 3
; arg_out: 0 buffer float[3] 0.29505041818708266 1.383092639965822 0.30116867893975674 tolerance 0.00001
; arg_in: 1 buffer uint[3] 0x41200000 0xc1200000 0x3f800000
; !*/
