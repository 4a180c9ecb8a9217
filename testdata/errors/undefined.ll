; RUN: not amdopt --mcpu=cypress %s --filetype=obj -o %t.o 2>&1 | FileCheck %s
; RUN: not amdopt dis %t.o 2>&1 | FileCheck %s --check-prefix=NOFILE
; NOFILE: cannot read it
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  ; CHECK: undefined.ll:[[@LINE+2]]:13: error: '%a' is not defined
  ; CHECK: ^
  store i32 %a, ptr addrspace(1) %p
  ret void
}
