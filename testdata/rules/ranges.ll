; What the source promises of a value lets a product take 24 bits, but only where the promise is made.
; RUN: amdopt -mcpu=gfx900 %s | FileCheck %s

; CHECK-LABEL: stated:
; CHECK: v_mul_u32_u24
define amdgpu_kernel void @stated(ptr addrspace(1) %p, i32 noundef range(i32 0, 1000) %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr i32, ptr addrspace(1) %p, i32 %id
  %x = load i32, ptr addrspace(1) %q, !range !0, !noundef !{}
  %r = mul i32 %x, %n
  store i32 %r, ptr addrspace(1) %q
  ret void
}

; CHECK-LABEL: assumed:
; CHECK: v_mul_u32_u24
define amdgpu_kernel void @assumed(ptr addrspace(1) %p, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %small = icmp ult i32 %n, 4096
  call void @llvm.assume(i1 %small)
  %r = mul i32 %id, %n
  store i32 %r, ptr addrspace(1) %p
  ret void
}

; CHECK-LABEL: elsewhere:
; CHECK: v_mul_lo_u32
define amdgpu_kernel void @elsewhere(ptr addrspace(1) %p, i32 %n, i1 %c) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br i1 %c, label %then, label %end
then:
  call void @keep(ptr addrspace(1) %p, i32 %n)
  br label %end
end:
  %r = mul i32 %id, %n
  store volatile i32 %r, ptr addrspace(1) %p
  ret void
}

define internal void @keep(ptr addrspace(1) %p, i32 noundef range(i32 0, 10) %n) {
  store volatile i32 %n, ptr addrspace(1) %p
  ret void
}

; An arm without effects becomes a select, and its promise must not come out of it.
; CHECK-LABEL: speculated:
; CHECK: v_mul_lo_u32
define amdgpu_kernel void @speculated(ptr addrspace(1) %p, i32 %n, i1 %c) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br i1 %c, label %then, label %end
then:
  %twice = call i32 @double(i32 %n)
  br label %end
end:
  %either = phi i32 [ %twice, %then ], [ 0, %entry ]
  %r = mul i32 %id, %n
  %both = xor i32 %r, %either
  store i32 %both, ptr addrspace(1) %p
  ret void
}

define internal i32 @double(i32 noundef range(i32 0, 10) %n) {
  %twice = shl i32 %n, 1
  ret i32 %twice
}

; CHECK-LABEL: wrapping:
; CHECK: v_mul_lo_u32
define amdgpu_kernel void @wrapping(ptr addrspace(1) %p, i32 noundef range(i32 -5, 1000) %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %r = mul i32 %id, %n
  store i32 %r, ptr addrspace(1) %p
  ret void
}

; Without `noundef` the value is poison outside of its range, and frozen poison may be anything.
; CHECK-LABEL: frozen:
; CHECK: s_and_b32 {{.*}} 0xff
define amdgpu_kernel void @frozen(ptr addrspace(1) %p, i32 range(i32 0, 256) %n) {
  %any = freeze i32 %n
  %r = and i32 %any, 255
  store i32 %r, ptr addrspace(1) %p
  ret void
}

; A pointer is still traced to its buffer, which nothing writes.
; CHECK-LABEL: pointer:
; CHECK-NOT: global_load
; CHECK: s_endpgm
define amdgpu_kernel void @pointer(ptr addrspace(1) noalias %p, ptr addrspace(1) noalias %in) {
  %some = icmp ne ptr addrspace(1) %in, null
  call void @llvm.assume(i1 %some)
  %r = load i32, ptr addrspace(1) %in
  store i32 %r, ptr addrspace(1) %p
  ret void
}

!0 = !{i32 0, i32 10, i32 20, i32 300}
