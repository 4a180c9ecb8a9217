; RUN: not amdopt --mcpu=cypress %s --filetype=obj -o %t.o 2>&1 | FileCheck %s
; RUN: not amdopt dis %t.o 2>&1 | FileCheck %s --check-prefix=NOFILE
; NOFILE: cannot read it
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  ; CHECK: intrinsic.ll:[[@LINE+2]]:8: error: the intrinsic 'llvm.nonesuch.i32' is unknown
  ; CHECK: ^
  %a = call i32 @llvm.nonesuch.i32(i32 1)
  ret void
}
