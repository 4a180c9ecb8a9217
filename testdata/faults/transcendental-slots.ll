; A transcendental goes in slot t or, on Cayman, in three slots; a multiply in four.
; RUN: amdopt --mcpu=cypress %s | FileCheck %s
; RUN: amdopt --mcpu=cypress --level-by-level %s | FileCheck %s
; RUN: amdopt --mcpu=cayman %s | FileCheck %s --check-prefix=CAYMAN
; RUN: amdopt run --mcpu=cypress --interpret %s
; RUN: amdopt run --mcpu=cypress %s
; RUN: amdopt run --mcpu=cypress --level-by-level --perturb %s
; RUN: amdopt run --mcpu=cayman --perturb=2 %s
; RUN: amdopt run --mcpu=cedar --perturb=2 %s

; CHECK-LABEL: .kernel k registers
; CHECK: t: EXP_IEEE
; CHECK: t: MULLO_INT
; CAYMAN: x: EXP_IEEE
; CAYMAN-NEXT: y: EXP_IEEE
; CAYMAN-NEXT: z: EXP_IEEE
; CAYMAN: x: MULLO_INT
; CAYMAN-NEXT: y: MULLO_INT
; CAYMAN-NEXT: z: MULLO_INT
; CAYMAN-NEXT: w: MULLO_INT
define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x float], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load float, ptr addrspace(1) %pa
  %e = call float @llvm.exp2.f32(float %a)
  %n = call float @llvm.rint.f32(float %e)
  %i = fptosi float %n to i32
  %r = mul i32 %i, %i
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; /*!
; [test]
; name: k
; kernel_name: k
; global_size: 2
; arg_out: 0 buffer uint[2] 0x40 0x400
; arg_in: 1 buffer uint[2] 0x40400000 0x40a00000
; !*/
