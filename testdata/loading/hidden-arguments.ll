; Before LLVM 18 no attribute says which hidden arguments are read. OpenCL crashes on a default queue that is declared in vain.
; RUN: amdopt -mcpu=gfx900 %s | FileCheck %s --implicit-check-not=hidden_hostcall --implicit-check-not=hidden_default_queue
; CHECK: .name: !str "size"
; CHECK: hidden_remainder_x
; CHECK: .name: !str "enqueues"
; CHECK: hidden_default_queue
; CHECK: .name: !str "escapes"
; CHECK: hidden_hostcall_buffer
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @size(ptr addrspace(1) %out, i1 %is_last) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %index = select i1 %is_last, i64 9, i64 6
  %at = getelementptr i16, ptr addrspace(4) %hidden, i64 %index
  %size = load i16, ptr addrspace(4) %at
  store i16 %size, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @enqueues(ptr addrspace(1) %out) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %at = getelementptr i8, ptr addrspace(4) %hidden, i64 104
  %queue = load i64, ptr addrspace(4) %at
  store i64 %queue, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @escapes(ptr addrspace(1) %out) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  store ptr addrspace(4) %hidden, ptr addrspace(1) %out
  ret void
}

declare ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
!llvm.ident = !{!0}
!0 = !{!"clang version 17.0.6"}
