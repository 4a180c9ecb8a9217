; A field of width 0 is empty, and one past the end of the word is cut off.
; RUN: amdopt --mcpu=cypress %s | FileCheck %s
; RUN: amdopt --mcpu=cypress --level-by-level %s | FileCheck %s
; RUN: amdopt run --mcpu=cypress --interpret %s
; RUN: amdopt run --mcpu=cypress %s
; RUN: amdopt run --mcpu=cypress --level-by-level --perturb %s
; RUN: amdopt run --mcpu=cayman --perturb=2 %s
; RUN: amdopt run --mcpu=cedar --perturb=2 %s

; CHECK-LABEL: .kernel k registers
; CHECK: BFE_UINT
define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %pa = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %pc = getelementptr [3 x i32], ptr addrspace(1) %in, i32 %id, i32 2
  %c = load i32, ptr addrspace(1) %pc
  %o = and i32 %b, 31
  %w = and i32 %c, 31
  %s = lshr i32 %a, %o
  %h = shl i32 -1, %w
  %m = xor i32 %h, -1
  %r = and i32 %s, %m
  %pr = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %pr
  ret void
}

; /*!
; [test]
; name: k
; kernel_name: k
; global_size: 2
; arg_out: 0 buffer uint[2] 0 0xf
; arg_in: 1 buffer uint[6] 0xffffffff 0 0 0xffffffff 0x1c 8
; !*/
