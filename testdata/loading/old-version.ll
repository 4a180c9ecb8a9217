; Version 3 has the hidden arguments of version 4, which every runtime that still exists loads.
; RUN: amdopt --mcpu=gfx900 %s 2>&1 | FileCheck %s
; CHECK: warning: code object version 3 becomes 4
; CHECK: .amdhsa_code_object_version 4
define amdgpu_kernel void @k() {
  ret void
}
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdgpu_code_object_version", i32 300}
