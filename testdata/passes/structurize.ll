; An irreducible cycle, a switch, and a value that leaves two loops at once. No block is copied.
; RUN: amdopt --pipeline=structurize --verify-each %s | FileCheck %s
; RUN: amdopt run --mcpu=cypress --interpret %s
; RUN: amdopt run --mcpu=cypress %s
; RUN: amdopt run --mcpu=cayman -O0 %s
; RUN: amdopt run --mcpu=barts -O0 %s

; CHECK-LABEL: @irreducible
; CHECK-NOT: generic.br
; CHECK: generic.loop
; CHECK: generic.mul
; CHECK-NOT: generic.mul
; CHECK: generic.continue
define amdgpu_kernel void @irreducible(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.r600.read.tidig.x()
  %odd = trunc i32 %id to i1
  br i1 %odd, label %add, label %double
add:
  %a = phi i32 [ %id, %entry ], [ %doubled, %double ]
  %added = add i32 %a, 3
  %large = icmp ugt i32 %added, 20
  br i1 %large, label %exit, label %double
double:
  %d = phi i32 [ %id, %entry ], [ %added, %add ]
  %doubled = mul i32 %d, 2
  br label %add
exit:
  %offset = shl i32 %id, 2
  %p = getelementptr i8, ptr addrspace(1) %out, i32 %offset
  store i32 %added, ptr addrspace(1) %p
  ret void
}

; CHECK-LABEL: @nested
; CHECK: generic.loop
; CHECK: generic.loop
; CHECK: generic.break
define amdgpu_kernel void @nested(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.r600.read.tidig.x()
  br label %outer
outer:
  %i = phi i32 [ 1, %entry ], [ %next.i, %latch ]
  br label %inner
inner:
  %j = phi i32 [ %id, %outer ], [ %next.j, %inner ]
  %product = mul i32 %i, %j
  %next.j = add i32 %j, 1
  switch i32 %product, label %inner [
    i32 4, label %latch
    i32 6, label %found
    i32 10, label %found
  ]
latch:
  %next.i = add i32 %i, 1
  br label %outer
found:
  %code = add i32 %product, %i
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %code, ptr addrspace(1) %p
  ret void
}

; /*!
; [test]
; kernel_name: irreducible
; global_size: 4
; arg_out: 0 buffer int[4] 21 25 37 33
; [test]
; kernel_name: nested
; global_size: 7
; arg_out: 0 buffer int[7] 9 9 9 8 12 7 7
; !*/
