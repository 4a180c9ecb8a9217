; A store takes its data from a register, so a constant gets a move.
; RUN: amdopt -mcpu=cypress -stop-after=r600-operands %s | amdopt --r600-coalesce | FileCheck %s
; CHECK: stage = coalesced
; CHECK: r600.MOV %c77_i32
define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  store i32 77, ptr addrspace(1) %out
  ret void
}
