; Two reads of local memory from one base become one instruction.
; RUN: amdopt -mcpu=gfx900 -stop-after=gcn-pair %s | FileCheck %s
; CHECK-NOT: ds_read_b32
; CHECK: gcn.ds_read2_b32
; CHECK-NOT: ds_read_b32
@tile = internal addrspace(3) global [128 x i32] poison
define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(3) @tile, i32 %i
  %p1 = getelementptr i32, ptr addrspace(3) %p, i32 7
  %a = load i32, ptr addrspace(3) %p
  %b = load i32, ptr addrspace(3) %p1
  %v = mul i32 %a, %b
  store i32 %v, ptr addrspace(1) %out
  ret void
}
