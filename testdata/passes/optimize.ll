; As clang -O0 writes it. The counted loop is unrolled, its early exit stays, and the array and the structure become values.
; RUN: amdopt -mcpu=gfx900 --stop-after=optimize %s | FileCheck %s
; RUN: amdopt -mcpu=gfx900 --pipeline='structurize, inline, optimize{unroll=0}' %s | FileCheck %s --check-prefix=ROLLED
; RUN: amdopt run -mcpu=gfx900 %s
; RUN: amdopt run -mcpu=gfx900 -O0 %s
; RUN: amdopt check -mcpu=gfx803 %s
; CHECK-NOT: generic.alloca
; CHECK-NOT: generic.continue
; CHECK-NOT: 777
; ROLLED: generic.continue
target datalayout = "A5"

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %limit) {
  %i = alloca i32, addrspace(5)
  %pair = alloca { i32, i32 }, addrspace(5)
  %row = alloca [3 x i32], addrspace(5)
  %sum = getelementptr { i32, i32 }, ptr addrspace(5) %pair, i32 0, i32 1
  store i32 3, ptr addrspace(5) %pair
  store i32 0, ptr addrspace(5) %sum
  store i32 0, ptr addrspace(5) %i
  br label %head
head:
  %index = load i32, ptr addrspace(5) %i
  %count = load i32, ptr addrspace(5) %pair
  %more = icmp slt i32 %index, %count
  br i1 %more, label %body, label %done
body:
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %index
  %cell = getelementptr i32, ptr addrspace(5) %row, i32 %index
  %element = load i32, ptr addrspace(1) %from
  store i32 %element, ptr addrspace(5) %cell
  %too_large = icmp sgt i32 %element, %limit
  br i1 %too_large, label %done, label %latch
latch:
  %old = load i32, ptr addrspace(5) %sum
  %kept = load i32, ptr addrspace(5) %cell
  %new = add i32 %old, %kept
  store i32 %new, ptr addrspace(5) %sum
  %next = add i32 %index, 1
  store i32 %next, ptr addrspace(5) %i
  br label %head
done:
  ; The first store is covered, and the load gets what the second has stored.
  %total = load i32, ptr addrspace(5) %sum
  store i32 777, ptr addrspace(1) %out
  store i32 %total, ptr addrspace(1) %out
  %again = load i32, ptr addrspace(1) %out
  %rounds = load i32, ptr addrspace(5) %i
  %mixed = add i32 %again, %rounds
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %mixed, ptr addrspace(1) %second
  ret void
}

; /*!
; [config]
; kernel_name: k
; global_size: 1
; [test]
; name: all rounds
; arg_out: 0 buffer int[2] 60 63
; arg_in: 1 buffer int[3] 10 20 30
; arg_in: 2 int 99
; [test]
; name: leaves early
; arg_out: 0 buffer int[2] 10 11
; arg_in: 1 buffer int[3] 10 20 30
; arg_in: 2 int 15
; !*/
