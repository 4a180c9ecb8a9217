; A variable in global memory can be written, in an object and in a linked one.
; RUN: amdopt run -mcpu=gfx900 %s
; RUN: amdopt run -mcpu=tahiti --interpret %s
; RUN: amdopt -mcpu=gfx803 -filetype=hsaco %s -o %t
; RUN: amdopt run --strict --object=%t %s
; /*!
; [config]
; kernel_name: bump
; [test]
; name: adds to the initial value
; global_size: 1
; arg_out: 0 buffer int[1] 42
; !*/
target triple = "amdgcn-amd-amdhsa"

@total = protected addrspace(1) externally_initialized global i32 40, align 4

define amdgpu_kernel void @bump(ptr addrspace(1) %out) {
  %old = load i32, ptr addrspace(1) @total
  %new = add i32 %old, 2
  store i32 %new, ptr addrspace(1) @total
  store i32 %new, ptr addrspace(1) %out
  ret void
}
