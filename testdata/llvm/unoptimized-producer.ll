; As tinygrad writes it: flat variables, and a type's own name after an intrinsic's.
; RUN: amdopt run --strict --mcpu=gfx906 %s
; RUN: amdopt run --strict --mcpu=hawaii -O0 %s
; RUN: amdopt --mcpu=gfx906 %s | FileCheck %s
; CHECK-LABEL: sums:
; CHECK-NOT: {{flat_|buffer_}}
; CHECK: .size sums
define amdgpu_kernel void @sums(ptr addrspace(1) %p, i32 %n) {
  %sums = alloca [2 x float]
  %second = getelementptr float, ptr %sums, i32 1
  store float 1.0, ptr %sums
  store float 3.0, ptr %second
  %chosen = getelementptr float, ptr %sums, i32 %n
  %x = load float, ptr %chosen
  %y = call float @llvm.exp2.float(float %x)
  store float %y, ptr addrspace(1) %p
  ret void
}

; A write through a pointer that has lost its origin shows in a read that has not.
define amdgpu_kernel void @escapes(ptr addrspace(1) %p, i32 %n) {
  %a = alloca [2 x i32]
  %second = getelementptr i32, ptr %a, i64 1
  store i32 1, ptr %second
  %is = icmp eq i32 %n, 1
  %either = select i1 %is, ptr %second, ptr %a
  store i32 42, ptr %either
  %x = load i32, ptr %second
  store i32 %x, ptr addrspace(1) %p
  ret void
}

; /*!
; [test]
; kernel_name: sums
; global_size: 1
; arg_out: 0 buffer float[1] 8 tolerance 2 ulp
; arg_in: 1 int 1
; [test]
; kernel_name: escapes
; global_size: 1
; arg_out: 0 buffer int[1] 42
; arg_in: 1 int 1
; !*/
