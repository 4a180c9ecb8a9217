; RUN: not amdopt --mcpu=cypress %s --filetype=obj -o %t.o 2>&1 | FileCheck %s
; RUN: not amdopt dis %t.o 2>&1 | FileCheck %s --check-prefix=NOFILE
; NOFILE: cannot read it
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %a = add i32 1, 2
  ; CHECK: type.ll:[[@LINE+2]]:15: error: '%a' does not have the type given here
  ; CHECK: ^
  store float %a, ptr addrspace(1) %p
  ret void
}
