; "Not >= 0" is not "< 0": the sign of a NaN is 0.
; RUN: amdopt --mcpu=cypress %s | FileCheck %s
; RUN: amdopt --mcpu=cypress --level-by-level %s | FileCheck %s
; RUN: amdopt run --mcpu=cypress --interpret %s
; RUN: amdopt run --mcpu=cypress %s
; RUN: amdopt run --mcpu=cypress --level-by-level --perturb %s
; RUN: amdopt run --mcpu=cayman --perturb=2 %s
; RUN: amdopt run --mcpu=cedar --perturb=2 %s

; CHECK-LABEL: .kernel k registers
; CHECK: CNDGT
; CHECK-NOT: CNDGE
define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %l = fcmp olt float %a, 0.0
  %g = fcmp ogt float %a, 0.0
  %x = select i1 %l, float -1.0, float 0.0
  %r = select i1 %g, float 1.0, float %x
  %pr = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %pr
  ret void
}

; /*!
; [test]
; name: k
; kernel_name: k
; global_size: 3
; arg_out: 0 buffer uint[3] 0 0xbf800000 0x3f800000
; arg_in: 1 buffer uint[3] 0x7fc00000 0xc0400000 0x40400000
; !*/
