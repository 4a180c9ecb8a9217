; A variable that the host may set has a symbol, and is not folded.
; RUN: amdopt -mcpu=gfx900 %s | FileCheck %s
; CHECK: weights@rel32@lo
; CHECK: .globl weights
; CHECK: .size weights, 16
target triple = "amdgcn-amd-amdhsa"

@weights = protected addrspace(4) externally_initialized constant [4 x i32] [i32 1, i32 2, i32 3, i32 4], align 16

define amdgpu_kernel void @pick(ptr addrspace(1) %out, i32 %index) {
  %place = getelementptr i32, ptr addrspace(4) @weights, i32 %index
  %weight = load i32, ptr addrspace(4) %place
  store i32 %weight, ptr addrspace(1) %out
  ret void
}
