; RUN: not amdopt --mcpu=rv770 %s 2>&1 | FileCheck %s
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  ; CHECK: store-before-evergreen.ll:4:3: error: rv770 has no such instruction
  store i32 1, ptr addrspace(1) %p
  ret void
}
