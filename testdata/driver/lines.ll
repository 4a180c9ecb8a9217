; A fault names its line: from the source, from an object with -g, and through the assembler.
; RUN: not amdopt run --mcpu=gfx900 %s | FileCheck %s
; RUN: not amdopt run --mcpu=cayman %s | FileCheck %s
; RUN: amdopt -g --mcpu=tahiti --filetype=obj %s -o %t.o
; RUN: not amdopt run --object %t.o %s | FileCheck %s
; RUN: amdopt -g --mcpu=gfx906 --filetype=hsaco %s -o %t.hsaco
; RUN: not amdopt run --object %t.hsaco %s | FileCheck %s
; RUN: amdopt -g --mcpu=gfx900 %s | amdopt as -o %t.o
; RUN: not amdopt run --object %t.o %s | FileCheck %s
; RUN: amdopt -g --mcpu=gfx900 --filetype=obj %s | cmp - %t.o
; RUN: amdopt -g --mcpu=gfx900 %s | sed '/[.]file /d' | amdopt as -o %t.o 2>&1 | FileCheck %s --check-prefix=UNNAMED
; UNNAMED: warning: no '.file' has the number 1
; RUN: amdopt -g --mcpu=cypress --filetype=obj %s -o %t.o
; RUN: not amdopt run --object %t.o %s | FileCheck %s
; RUN: amdopt -g --mcpu=cypress --filetype=clover %s -o %t.bin
; RUN: not amdopt run --object %t.bin %s | FileCheck %s --check-prefix=CLOVER

; Without -g an object has none, also where the report has needed them.
; RUN: amdopt --mcpu=gfx900 --filetype=obj %s -o %t.o
; RUN: amdopt --mcpu=gfx900 --filetype=obj --report=%t.html %s | cmp - %t.o
; RUN: not amdopt run --object %t.o %s | FileCheck %s --check-prefix=NONE
; NONE: out-of-bounds
; NONE-NOT: from
; RUN: not amdopt -g --mcpu=latte --filetype=gsh %s 2>&1 | FileCheck %s --check-prefix=GSH
; GSH: no place for the line tables

define amdgpu_kernel void @reads(ptr addrspace(1) %p, i32 %n) {
  %near = load i32, ptr addrspace(1) %p
  %place = getelementptr i32, ptr addrspace(1) %p, i32 %n
; CHECK: FAIL {{.*}} a read of {{.*}}, from {{.*}}lines.ll:[[@LINE+1]]:
  %far = load i32, ptr addrspace(1) %place
  %sum = add i32 %near, %far
  store i32 %sum, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @writes(ptr addrspace(1) %p, i32 %n) {
  %is_far = icmp ugt i32 %n, 4
  br i1 %is_far, label %far, label %end
far:
  %place = getelementptr i32, ptr addrspace(1) %p, i32 %n
; CHECK: FAIL {{.*}} a write of {{.*}}, from {{.*}}lines.ll:[[@LINE+1]]:
  store i32 2, ptr addrspace(1) %place
  br label %end
end:
  store i32 1, ptr addrspace(1) %p
  ret void
}

@shared = addrspace(3) global [4 x i32] poison

define amdgpu_kernel void @shares(ptr addrspace(1) %p, i32 %n) {
  store volatile i32 %n, ptr addrspace(3) @shared
  %place = getelementptr i32, ptr addrspace(3) @shared, i32 %n
; CHECK: FAIL {{.*}} local memory{{.*}}, from {{.*}}lines.ll:[[@LINE+2]]:
; CLOVER: FAIL {{.*}} local memory{{.*}}, from {{.*}}lines.ll:[[@LINE+1]]:
  store volatile i32 3, ptr addrspace(3) %place
  ret void
}

; /*!
; [config]
; global_size: 1
; [test]
; kernel_name: reads
; arg_in: 0 buffer int[4] 1 2 3 4
; arg_in: 1 int 1000
; [test]
; kernel_name: writes
; arg_in: 0 buffer int[4] 1 2 3 4
; arg_in: 1 int 1000
; [test]
; kernel_name: shares
; arg_in: 0 buffer int[4] 1 2 3 4
; arg_in: 1 int 1000
; !*/
