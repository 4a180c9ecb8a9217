; -0.0 is not the inline constant 0.
; RUN: amdopt --mcpu=cypress %s | FileCheck %s
; RUN: amdopt --mcpu=cypress --level-by-level %s | FileCheck %s
; RUN: amdopt run --mcpu=cypress --interpret %s
; RUN: amdopt run --mcpu=cypress %s
; RUN: amdopt run --mcpu=cypress --level-by-level --perturb %s
; RUN: amdopt run --mcpu=cayman --perturb=2 %s
; RUN: amdopt run --mcpu=cedar --perturb=2 %s

; CHECK-LABEL: .kernel k registers
; CHECK: 0x80000000
define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %t = icmp eq i32 %a, 0
  %r = select i1 %t, float -0.0, float 2.0
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; /*!
; [test]
; name: k
; kernel_name: k
; global_size: 2
; arg_out: 0 buffer uint[2] 0x80000000 0x40000000
; arg_in: 1 buffer uint[2] 0 1
; !*/
