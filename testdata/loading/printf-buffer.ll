; A runtime fills only the hidden arguments that are declared.
; RUN: amdopt -mcpu=gfx900 %s | FileCheck %s
; CHECK: amdhsa.printf:
; CHECK: hidden_printf_buffer
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @room(ptr addrspace(1) %out) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %place = getelementptr i8, ptr addrspace(4) %hidden, i64 72
  %buffer = load ptr addrspace(1), ptr addrspace(4) %place, align 8
  %used = load i32, ptr addrspace(1) %buffer
  store i32 %used, ptr addrspace(1) %out
  ret void
}

declare ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()

!llvm.printf.fmts = !{!0}
!llvm.module.flags = !{!1}
!0 = !{!"1:1:4:value %d"}
!1 = !{i32 1, !"amdhsa_code_object_version", i32 500}
