; An alias of a function, and one of a place in a table. An `alloca` that names no address space is flat, as tinygrad has it.
; RUN: amdopt run --mcpu=gfx900 %s
target triple = "amdgcn-amd-amdhsa"
@table = internal addrspace(4) constant [2 x i32] [i32 3, i32 5]
@second = internal alias i32, getelementptr (i32, ptr addrspace(4) @table, i32 1)
@twice = internal alias i32 (i32), ptr @double

define internal i32 @double(i32 %a) {
  %r = add i32 %a, %a
  ret i32 %r
}

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %cell = alloca i32
  %a = load i32, ptr addrspace(4) @second
  store volatile i32 %a, i32* %cell
  %b = load i32, i32* %cell
  %r = call i32 @twice(i32 %b)
  store i32 %r, ptr addrspace(1) %out
  ret void
}

; /*!
; [test]
; kernel_name: k
; global_size: 1
; arg_out: 0 buffer int[1] 10
; !*/
