; A small array with variable indices needs no scratch memory, also where it is filled at once.
; RUN: amdopt -mcpu=gfx900 --stats -filetype=null %s 2>&1 | FileCheck %s
; RUN: amdopt run -mcpu=gfx900 %s
; CHECK: scratch bytes 0,
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %array = alloca [4 x i32], align 16, addrspace(5)
  store <4 x i32> <i32 10, i32 20, i32 30, i32 40>, ptr addrspace(5) %array
  %half = lshr i32 %i, 1
  %written = getelementptr i32, ptr addrspace(5) %array, i32 %half
  store i32 7, ptr addrspace(5) %written
  %read = getelementptr i32, ptr addrspace(5) %array, i32 %i
  %v = load i32, ptr addrspace(5) %read
  %second = getelementptr i32, ptr addrspace(5) %array, i32 1
  %w = load i32, ptr addrspace(5) %second
  %sum = add i32 %v, %w
  %q = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %sum, ptr addrspace(1) %q
  ret void
}

; /*!
; [test]
; name: k
; kernel_name: k
; global_size: 4
; local_size: 4
; arg_out: 0 buffer int[4] 27 40 37 47
; !*/
