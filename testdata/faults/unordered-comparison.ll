; An unordered comparison is true on a NaN.
; RUN: amdopt --mcpu=cypress %s | FileCheck %s
; RUN: amdopt --mcpu=cypress --level-by-level %s | FileCheck %s
; RUN: amdopt run --mcpu=cypress --interpret %s
; RUN: amdopt run --mcpu=cypress %s
; RUN: amdopt run --mcpu=cypress --level-by-level --perturb %s
; RUN: amdopt run --mcpu=cayman --perturb=2 %s
; RUN: amdopt run --mcpu=cedar --perturb=2 %s

; CHECK-LABEL: .kernel k registers
; CHECK-NOT: SETGT
; CHECK: SETGE
define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %pb = getelementptr [2 x float], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load float, ptr addrspace(1) %pb
  %t = fcmp ult float %a, %b
  %r = select i1 %t, float 1.0, float 0.0
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; /*!
; [test]
; name: k
; kernel_name: k
; global_size: 2
; arg_out: 0 buffer uint[2] 0x3f800000 0
; arg_in: 1 buffer uint[4] 0x7fc00000 0 0x3f800000 0
; !*/
