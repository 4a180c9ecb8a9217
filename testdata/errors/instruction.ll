; RUN: not amdopt --mcpu=cypress %s --filetype=obj -o %t.o 2>&1 | FileCheck %s
; RUN: not amdopt dis %t.o 2>&1 | FileCheck %s --check-prefix=NOFILE
; NOFILE: cannot read it
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  ; CHECK: instruction.ll:[[@LINE+2]]:8: error: the instruction 'va_arg' is unknown or not supported
  ; CHECK: ^
  %a = va_arg ptr addrspace(1) %p, i32
  ret void
}
