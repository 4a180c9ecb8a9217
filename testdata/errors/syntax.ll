; RUN: not amdopt --mcpu=cypress %s --filetype=obj -o %t.o 2>&1 | FileCheck %s
; RUN: not amdopt dis %t.o 2>&1 | FileCheck %s --check-prefix=NOFILE
; NOFILE: cannot read it
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  ; CHECK: syntax.ll:[[@LINE+2]]:18: error: expected ',', found '2'
  ; CHECK: ^
  %a = add i32 1 2
  ret void
}
