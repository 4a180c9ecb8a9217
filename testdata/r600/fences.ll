; OpenCL's fences need no definition, and wait for the writes before them.
; RUN: amdopt --mcpu=cypress %s | FileCheck %s

; CHECK: MEM_RAT
; CHECK: WAIT_ACK
; CHECK: MEM_RAT
define amdgpu_kernel void @publish(ptr addrspace(1) noalias %data, ptr addrspace(1) noalias %ready) {
  store i32 42, ptr addrspace(1) %data, align 4
  call void @_Z15write_mem_fencej(i32 2)
  store i32 1, ptr addrspace(1) %ready, align 4
  ret void
}

declare void @_Z15write_mem_fencej(i32)
