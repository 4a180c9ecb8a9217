; Where the lanes that DPP does not write may hold anything, nothing is put there first.
; RUN: amdopt -mcpu=gfx900 --verify-each %s | FileCheck %s
; RUN: amdopt run -mcpu=gfx900 %s
; CHECK-NOT: v_mov_b32_e32
; CHECK: v_mov_b32_dpp
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %left = call i32 @llvm.amdgcn.update.dpp.i32(i32 poison, i32 %id, i32 273, i32 15, i32 15, i1 false)
  %is.first = icmp eq i32 %id, 0
  %r = select i1 %is.first, i32 9, i32 %left
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %at
  ret void
}

; /*!
; [test]
; kernel_name: k
; global_size: 4
; local_size: 4
; arg_out: 0 buffer uint[4] 9 0 1 2
; !*/
