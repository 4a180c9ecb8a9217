; An attachment belongs to its own instruction, and a comment is none.
; RUN: amdopt -mcpu=gfx900 %s | FileCheck %s

; CHECK-LABEL: on_the_next_line:
; CHECK: global_store_dword
; CHECK: global_load_dword
; CHECK: global_store_dword
define amdgpu_kernel void @on_the_next_line(ptr addrspace(1) %p, ptr addrspace(1) %q, ptr addrspace(1) %r) {
  store i32 1, ptr addrspace(1) %q, align 4
  %a = load i32, ptr addrspace(1) %p, align 4
  %b = load i32, ptr addrspace(1) %r, align 4, !invariant.load !0
  %c = add i32 %a, %b
  store i32 %c, ptr addrspace(1) %q, align 4
  ret void
}

; CHECK-LABEL: in_a_comment:
; CHECK: global_store_dword
; CHECK: global_load_dword
; CHECK: global_store_dword
define amdgpu_kernel void @in_a_comment(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  store i32 1, ptr addrspace(1) %q, align 4
  %a = load i32, ptr addrspace(1) %p, align 4, !noundef !0 ; , !invariant.load !0
  store i32 %a, ptr addrspace(1) %q, align 4
  ret void
}

; CHECK-LABEL: range_in_a_comment:
; CHECK: _lshr{{.*}} 8
define amdgpu_kernel void @range_in_a_comment(ptr addrspace(1) %p) {
  %a = load i32, ptr addrspace(1) %p, align 4 ; , !range !1
  %b = lshr i32 %a, 8
  store i32 %b, ptr addrspace(1) %p, align 4
  ret void
}

!0 = !{}
!1 = !{i32 0, i32 256}
