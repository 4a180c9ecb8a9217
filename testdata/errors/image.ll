; RUN: not amdopt --mcpu=cypress %s --filetype=obj -o %t.o 2>&1 | FileCheck %s
; RUN: not amdopt dis %t.o 2>&1 | FileCheck %s --check-prefix=NOFILE
; NOFILE: cannot read it
; CHECK: image.ll:[[@LINE+1]]:1: error: image arguments are not supported
define amdgpu_kernel void @k(ptr addrspace(1) %p) !kernel_arg_base_type !0 {
  ret void
}
!0 = !{!"image2d_t"}
