; RUN: not amdopt --mcpu=cypress %s --filetype=obj -o %t.o 2>&1 | FileCheck %s
; RUN: not amdopt dis %t.o 2>&1 | FileCheck %s --check-prefix=NOFILE
; NOFILE: cannot read it
define void @f() {
  ; CHECK: recursion.ll:[[@LINE+1]]:3: error: '@f' is recursive
  call void @f()
  ret void
}
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  call void @f()
  ret void
}
