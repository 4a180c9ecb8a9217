; Before version 5, the hidden arguments lie elsewhere.
; RUN: not amdopt --mcpu=gfx900 %s 2>&1 | FileCheck %s
define amdgpu_kernel void @k() {
  ; CHECK: old-abi.ll:5:8: error: {{.*}} compile with -mcode-object-version=5
  %p = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  ret void
}
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdgpu_code_object_version", i32 400}
