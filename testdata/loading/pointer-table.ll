; A table of pointers to variables, of which one is zero-filled. An attribute that nobody knows is warned of.
; RUN: amdopt run -mcpu=gfx900 %s
; RUN: amdopt -mcpu=gfx803 -filetype=hsaco %s -o %t 2>&1 | FileCheck %s
; RUN: amdopt run --strict --object=%t %s
; CHECK: warning: {{.*}}amdgpu-unheard-of
; /*!
; [test]
; kernel_name: k
; global_size: 2
; arg_out: 0 buffer int[2] 7 0
; !*/
target triple = "amdgcn-amd-amdhsa"

@pair = protected addrspace(1) global [2 x i32] [i32 5, i32 7]
@zero = addrspace(1) global i32 0
@table = protected addrspace(4) constant [2 x ptr addrspace(1)] [ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @pair, i64 1), ptr addrspace(1) @zero]

define amdgpu_kernel void @k(ptr addrspace(1) %out) "amdgpu-unheard-of"="1" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %entry = getelementptr ptr addrspace(1), ptr addrspace(4) @table, i32 %id
  %pointer = load ptr addrspace(1), ptr addrspace(4) %entry
  %value = load i32, ptr addrspace(1) %pointer
  %own = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %own
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
