; RUN: amdopt run -mcpu=gfx900 %s
; RUN: amdopt run -mcpu=tahiti %s
; /*!
; [config]
; kernel_name: split
; [test]
; name: twelve
; global_size: 1
; arg_out: 0 buffer float[1] 0.75
; arg_out: 1 buffer int[1] 4
; arg_in: 2 float 12
; !*/
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @split(ptr addrspace(1) %fraction, ptr addrspace(1) %exponent, float %x) {
  %both = call { float, i32 } @llvm.frexp.f32.i32(float %x)
  %f = extractvalue { float, i32 } %both, 0
  %e = extractvalue { float, i32 } %both, 1
  store float %f, ptr addrspace(1) %fraction
  store i32 %e, ptr addrspace(1) %exponent
  ret void
}

declare { float, i32 } @llvm.frexp.f32.i32(float)
