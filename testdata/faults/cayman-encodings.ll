; Cayman has its own store, no mega-fetch, and no end-of-program bit. The decoder rejects all three there.
; RUN: amdopt --mcpu=cypress %s | FileCheck %s
; RUN: amdopt --mcpu=cypress --level-by-level %s | FileCheck %s
; RUN: amdopt --mcpu=cayman %s | FileCheck %s --check-prefix=CAYMAN
; RUN: amdopt run --mcpu=cypress --interpret %s
; RUN: amdopt run --mcpu=cypress %s
; RUN: amdopt run --mcpu=cypress --level-by-level --perturb %s
; RUN: amdopt run --mcpu=cayman --perturb=2 %s
; RUN: amdopt run --mcpu=cedar --perturb=2 %s

; CHECK-LABEL: .kernel k registers
; CHECK: STORE_RAW {{.*}} END_OF_PROGRAM
; CAYMAN: STORE_DWORD
; CAYMAN-NOT: END_OF_PROGRAM
; CAYMAN: CF_END
define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [1 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %r = add i32 %a, 1
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; /*!
; [test]
; name: k
; kernel_name: k
; global_size: 1
; arg_out: 0 buffer uint[1] 5
; arg_in: 1 buffer uint[1] 4
; !*/
