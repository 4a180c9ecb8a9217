; Each kernel runs as Clover would launch it: with no scratch ring, and with its `local` argument at 0.
; RUN: amdopt -mcpu=cypress -filetype=clover --verify-each %s -o %t.bin
; RUN: amdopt run --strict --object %t.bin %s
; RUN: amdopt -mcpu=cayman -filetype=clover %s -o %t.bin
; RUN: amdopt run --strict --object %t.bin %s
; RUN: amdopt dis --reencode %t.bin | FileCheck %s
; CHECK-NOT: SCRATCH
; RUN: amdopt run -mcpu=cypress --strict %s
; RUN: not amdopt -mcpu=rv770 -filetype=clover %s -o %t.bin 2>&1 | FileCheck %s --check-prefix=OLD
; OLD: error: {{.*}}Evergreen and later
; RUN: not amdopt -mcpu=cypress -filetype=clover %S/Inputs/counter.ll -o %t.bin 2>&1 | FileCheck %s --check-prefix=ATOMIC
; ATOMIC: counter.ll:2:{{.*}} error: the result of this atomic in global memory is used
; /*!
; [config]
; dimensions: 1
; global_size: 2 0 0
; local_size: 2 0 0
; [test]
; name: both kinds of local memory
; kernel_name: both
; arg_out: 0 buffer uint[2] 12 12
; arg_in: 1 buffer uint[2] NULL
; [test]
; name: a private array
; kernel_name: private
; arg_out: 0 buffer uint[2] 7 8
; arg_in: 1 uint 333
; arg_in: 2 uint 333
; !*/
@fixed = internal addrspace(3) global [2 x i32] poison

define amdgpu_kernel void @both(ptr addrspace(1) %out, ptr addrspace(3) %given) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %a = getelementptr i32, ptr addrspace(3) @fixed, i32 %id
  %b = getelementptr i32, ptr addrspace(3) %given, i32 %id
  store volatile i32 10, ptr addrspace(3) %a
  store volatile i32 2, ptr addrspace(3) %b
  %x = load volatile i32, ptr addrspace(3) %a
  %y = load volatile i32, ptr addrspace(3) %b
  %sum = add i32 %x, %y
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @private(ptr addrspace(1) %out, i32 %i, i32 %j) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %array = alloca [400 x i32], addrspace(5)
  %a = getelementptr i32, ptr addrspace(5) %array, i32 %i
  %b = getelementptr i32, ptr addrspace(5) %array, i32 %j
  %own = add i32 %id, 7
  store i32 %own, ptr addrspace(5) %a
  %kept = load i32, ptr addrspace(5) %b
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %kept, ptr addrspace(1) %to
  ret void
}
