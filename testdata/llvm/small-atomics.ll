; Four lanes add 1 to the second short.
; RUN: amdopt run --mcpu=gfx906 %s
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i16, ptr addrspace(1) %out, i32 1
  %old = atomicrmw add ptr addrspace(1) %p, i16 1 monotonic
  ret void
}

; /*!
; [test]
; name: small_atomics
; kernel_name: k
; global_size: 4
; local_size: 4
; arg_in: 0 buffer short[2] 7 7
; arg_out: 0 buffer short[2] 7 11
; !*/
