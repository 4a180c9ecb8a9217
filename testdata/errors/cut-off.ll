; RUN: not amdopt --mcpu=cypress %s --filetype=obj -o %t.o 2>&1 | FileCheck %s
; RUN: not amdopt dis %t.o 2>&1 | FileCheck %s --check-prefix=NOFILE
; NOFILE: cannot read it
; CHECK: cut-off.ll:[[@LINE+1]]:1: error: the input ends inside '@k'
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %a = add i32 1, 2
