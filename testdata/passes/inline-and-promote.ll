; Calls go, `noinline` or not; a struct passed by value is a copy; and variables become values across a loop.
; RUN: amdopt --pipeline=inline,promote-allocas --verify-each %s | FileCheck %s
; RUN: amdopt run --mcpu=cypress --interpret %s
; RUN: amdopt run --mcpu=cypress %s
; CHECK: generic.kernel @k
; CHECK-NOT: generic.call
; CHECK-NOT: generic.alloca
; CHECK: generic.loop
; CHECK-NOT: space = private
; CHECK-NOT: generic.func
%pair = type { i32, i32 }

define internal { i32, i1 } @triangle(ptr addrspace(5) byval(i32) %n) noinline {
entry:
  %sum = alloca i32, addrspace(5)
  store i32 0, ptr addrspace(5) %sum
  br label %loop
loop:
  %left = load i32, ptr addrspace(5) %n
  %old = load i32, ptr addrspace(5) %sum
  %new = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %old, i32 %left)
  %value = extractvalue { i32, i1 } %new, 0
  store i32 %value, ptr addrspace(5) %sum
  %less = sub i32 %left, 1
  store i32 %less, ptr addrspace(5) %n
  %done = icmp eq i32 %less, 0
  br i1 %done, label %exit, label %loop
exit:
  ret { i32, i1 } %new
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, i8 %n, ptr addrspace(4) byref(%pair) align 4 %extra) {
  %slot = alloca i32, addrspace(5)
  %wide = sext i8 %n to i32
  store i32 %wide, ptr addrspace(5) %slot
  %result = call { i32, i1 } @triangle(ptr addrspace(5) byval(i32) align 4 %slot)
  %sum = extractvalue { i32, i1 } %result, 0
  %kept = load i32, ptr addrspace(5) %slot
  %given = load %pair, ptr addrspace(4) %extra
  %second = extractvalue %pair %given, 1
  %total = add i32 %kept, %second
  %half = insertvalue %pair poison, i32 %sum, 0
  %both = insertvalue %pair %half, i32 %total, 1
  store %pair %both, ptr addrspace(1) %out
  ret void
}

; /*!
; [test]
; kernel_name: k
; arg_out: 0 buffer int[2] 15 205
; arg_in: 1 char 5
; arg_in: 2 int2 100 200
; !*/
