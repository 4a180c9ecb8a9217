; A write that may be read back is acknowledged and waited for.
; RUN: amdopt -mcpu=cypress -stop-after=r600-operands %s | amdopt --r600-waits | FileCheck %s
; CHECK: r600.STORE{{.*}}ack
; CHECK: r600.WAIT_ACK
; CHECK: r600.VTX_READ
define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %n, ptr addrspace(1) %q
  %v = load i32, ptr addrspace(1) %out
  store i32 %v, ptr addrspace(1) %in
  ret void
}
