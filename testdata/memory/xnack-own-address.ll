; A scalar load of several dwords that is aligned to less than its size may cross a page. With XNACK it may then be
; replayed after part of it has arrived, so it must not overwrite its own address. An aligned one may, and llc's do.
; RUN: amdopt -mcpu=gfx900 %s | FileCheck %s
; RUN: amdopt -mcpu=gfx900:xnack- %s | FileCheck %s --check-prefix=OFF
; CHECK: s_load_dwordx2 s[0:1], s[0:1]
; CHECK: s_load_dwordx2 s[2:3], s[0:1]
; OFF-NOT: s[2:3]
; OFF: s_endpgm
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(4) %p) {
  %to = load ptr addrspace(1), ptr addrspace(4) %p, align 4
  store i32 1, ptr addrspace(1) %to
  ret void
}
