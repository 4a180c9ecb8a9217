; RUN: not amdopt --mcpu=cypress %s --filetype=obj -o %t.o 2>&1 | FileCheck %s
; RUN: not amdopt dis %t.o 2>&1 | FileCheck %s --check-prefix=NOFILE
; NOFILE: cannot read it
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  ; CHECK: external.ll:[[@LINE+2]]:3: error: '@elsewhere' is called, but not defined
  ; CHECK: ^
  call void @elsewhere()
  ret void
}
