; RUN: not amdopt --mcpu=gfx900 %s 2>&1 | FileCheck %s
; CHECK: constructor.ll:3:1: error: global constructors
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @k, ptr null }]
define amdgpu_kernel void @k() {
  ret void
}
