; The rules of replay do not hold for an object whose flags say xnack-.
; REQUIRES: llvm
; RUN: llc-22 -mcpu=gfx900 -mattr=-xnack -filetype=obj %s -o %t
; RUN: amdopt run --strict --object=%t %s
; /*!
; [config]
; kernel_name: sum
; [test]
; name: two loads in a run
; global_size: 1
; arg_out: 0 buffer int[1] 12
; arg_in: 1 buffer int[16] 5 0 0 0 0 0 0 0 7 0 0 0 0 0 0 0
; !*/
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @sum(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %q = getelementptr i32, ptr addrspace(1) %p, i32 8
  %a = load i32, ptr addrspace(1) %p
  %b = load i32, ptr addrspace(1) %q
  %s = add i32 %a, %b
  store i32 %s, ptr addrspace(1) %out
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
