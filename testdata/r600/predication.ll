; A short `if` of ALU work needs no control flow, and two that end together share their pop.
; RUN: amdopt -mcpu=cypress %s | FileCheck %s
; RUN: amdopt run -mcpu=cypress %s
; RUN: amdopt run -mcpu=cayman %s
; CHECK-NOT: JUMP
; CHECK: LDS_WRITE {{.*}}PRED_ONE
; CHECK: JUMP @[[END:[0-9]+]] POP:1
; CHECK: JUMP @[[END]] POP:2
; CHECK: POP @[[END]] POP:2
@cells = internal addrspace(3) global [4 x i32] poison

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
entry:
  %i = call i32 @llvm.r600.read.tidig.x()
  %cell = getelementptr i32, ptr addrspace(3) @cells, i32 %i
  store i32 1, ptr addrspace(3) %cell
  %low = icmp ult i32 %i, 2
  br i1 %low, label %write, label %read
write:
  store i32 2, ptr addrspace(3) %cell
  br label %read
read:
  %v = load i32, ptr addrspace(3) %cell
  %q = getelementptr i32, ptr addrspace(1) %out, i32 %i
  %later = icmp ne i32 %i, 0
  br i1 %later, label %outer, label %end
outer:
  %old = load i32, ptr addrspace(1) %q
  %empty = icmp eq i32 %old, 0
  br i1 %empty, label %inner, label %end
inner:
  store i32 %v, ptr addrspace(1) %q
  br label %end
end:
  ret void
}

; /*!
; [test]
; name: k
; kernel_name: k
; global_size: 4
; local_size: 4
; arg_in: 0 buffer int[4] 0 0 0 9
; arg_out: 0 buffer int[4] 0 2 1 9
; !*/
