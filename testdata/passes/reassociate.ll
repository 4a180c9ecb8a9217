; The uniform terms are summed first, by the scalar unit.
; RUN: amdopt -mcpu=gfx803 %s | FileCheck %s
; RUN: amdopt run -mcpu=gfx803 %s
; CHECK: s_add_u32
; CHECK: s_add_u32
; CHECK: v_add_u32_e32 [[SUM:v[0-9]+]], vcc, s{{[0-9]+}}, v0
; CHECK: flat_store_dword {{.*}}, [[SUM]]
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %a, i32 %b, i32 %c) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %x = add i32 %i, %a
  %y = add i32 %b, %x
  %z = add i32 %y, %c
  %q = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %z, ptr addrspace(1) %q
  ret void
}

; /*!
; [test]
; name: k
; kernel_name: k
; global_size: 2
; local_size: 2
; arg_out: 0 buffer int[2] 1110 1111
; arg_in: 1 int 10
; arg_in: 2 int 100
; arg_in: 3 int 1000
; !*/
