; A quotient and its remainder share one test, and a wave with small operands runs few instructions.
; RUN: amdopt -mcpu=gfx906 -stop-after=shorten-divisions %s | FileCheck %s
; RUN: amdopt run -mcpu=gfx906 --stats %s | FileCheck %s --check-prefix=RAN
; RUN: amdopt run -mcpu=cypress %s
; CHECK: generic.if
; CHECK: generic.udiv {{.*}} i32
; CHECK: generic.sdiv {{.*}} i64
; CHECK-NOT: generic.if
; RAN: PASS {{.*}} [issued={{[0-9][0-9]}} lane
define amdgpu_kernel void @k(ptr addrspace(1) %quotients, ptr addrspace(1) %remainders) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i64, ptr addrspace(1) %quotients, i32 %i
  %q = getelementptr i64, ptr addrspace(1) %remainders, i32 %i
  %n = load i64, ptr addrspace(1) %p
  %d = load i64, ptr addrspace(1) %q
  %quotient = sdiv i64 %n, %d
  %remainder = srem i64 %n, %d
  store i64 %quotient, ptr addrspace(1) %p
  store i64 %remainder, ptr addrspace(1) %q
  ret void
}

; /*!
; [test]
; name: k
; kernel_name: k
; global_size: 2
; local_size: 2
; arg_in: 0 buffer long[2] 100 4294967295
; arg_in: 1 buffer long[2] 7 4294967295
; arg_out: 0 buffer long[2] 14 1
; arg_out: 1 buffer long[2] 2 0
; [test]
; name: k
; kernel_name: k
; global_size: 6
; local_size: 6
; arg_in: 0 buffer long[6] 100 4294967295 4294967296 -100 4611686018427387909 7
; arg_in: 1 buffer long[6] 7 4294967295 3 7 8589934592 -2
; arg_out: 0 buffer long[6] 14 1 1431655765 -14 536870912 -3
; arg_out: 1 buffer long[6] 2 0 1 -2 5 1
; !*/
