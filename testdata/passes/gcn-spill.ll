; Fourteen values do not fit in eight registers.
; RUN: amdopt -mcpu=gfx900 --max-registers=8 --pipeline='gcn-prepare,generic-to-gcn,gcn-arguments,gcn-operands,gcn-scc,gcn-fit' --mlir-print-ir-after=gcn-spill %s 2>&1 | FileCheck %s
; CHECK: scratch_dwords =
; CHECK: gcn.private_address
; CHECK: gcn.store_dword
define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %v0 = load volatile i32, ptr addrspace(1) %in
  %v1 = load volatile i32, ptr addrspace(1) %in
  %v2 = load volatile i32, ptr addrspace(1) %in
  %v3 = load volatile i32, ptr addrspace(1) %in
  %v4 = load volatile i32, ptr addrspace(1) %in
  %v5 = load volatile i32, ptr addrspace(1) %in
  %v6 = load volatile i32, ptr addrspace(1) %in
  %v7 = load volatile i32, ptr addrspace(1) %in
  %v8 = load volatile i32, ptr addrspace(1) %in
  %v9 = load volatile i32, ptr addrspace(1) %in
  %v10 = load volatile i32, ptr addrspace(1) %in
  %v11 = load volatile i32, ptr addrspace(1) %in
  %v12 = load volatile i32, ptr addrspace(1) %in
  %v13 = load volatile i32, ptr addrspace(1) %in
  store volatile i32 %v0, ptr addrspace(1) %out
  store volatile i32 %v1, ptr addrspace(1) %out
  store volatile i32 %v2, ptr addrspace(1) %out
  store volatile i32 %v3, ptr addrspace(1) %out
  store volatile i32 %v4, ptr addrspace(1) %out
  store volatile i32 %v5, ptr addrspace(1) %out
  store volatile i32 %v6, ptr addrspace(1) %out
  store volatile i32 %v7, ptr addrspace(1) %out
  store volatile i32 %v8, ptr addrspace(1) %out
  store volatile i32 %v9, ptr addrspace(1) %out
  store volatile i32 %v10, ptr addrspace(1) %out
  store volatile i32 %v11, ptr addrspace(1) %out
  store volatile i32 %v12, ptr addrspace(1) %out
  store volatile i32 %v13, ptr addrspace(1) %out
  ret void
}
