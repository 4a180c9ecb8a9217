; RUN: not amdopt --mcpu=barts %s --filetype=obj -o %t.o 2>&1 | FileCheck %s
; RUN: not amdopt dis %t.o 2>&1 | FileCheck %s --check-prefix=NOFILE
; NOFILE: cannot read it
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %a = load double, ptr addrspace(1) %p
  ; CHECK: fp64.ll:[[@LINE+2]]:8: error: fp64 arithmetic is not supported
  ; CHECK: ^
  %b = fadd double %a, %a
  store double %b, ptr addrspace(1) %p
  ret void
}
