; Address 0 of local memory is a valid one, so the constant cast and the instruction both give the aperture's base.
; RUN: amdopt run -mcpu=gfx900 %s
; RUN: amdopt run -mcpu=gfx803 %s
; RUN: amdopt run -mcpu=gfx803 --amdhsa-code-object-version=4 %s
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %zero) {
  %local = inttoptr i32 %zero to ptr addrspace(3)
  %flat = addrspacecast ptr addrspace(3) %local to ptr
  %same = icmp eq ptr %flat, addrspacecast (ptr addrspace(3) null to ptr)
  %result = zext i1 %same to i32
  store i32 %result, ptr addrspace(1) %out
  ret void
}

; /*!
; [test]
; kernel_name: k
; arg_out: 0 buffer int[1] 1
; arg_in: 1 int 0
; !*/
