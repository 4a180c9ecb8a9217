; A wrong value, an access out of bounds, an endless loop and a divergent barrier each fail their case.
; RUN: not amdopt run --mcpu=cypress %s | FileCheck %s --check-prefixes=CHECK,MACHINE
; RUN: not amdopt run --mcpu=cypress --interpret %s | FileCheck %s
; RUN: not amdopt run --mcpu=cypress --strict %s | FileCheck %s --check-prefix=STRICT
; CHECK: PASS {{.*}}: right
; CHECK-NEXT: FAIL {{.*}}: wrong: buffer 0, index 1: expected 8 (0x8), actual 7 (0x7)
; CHECK-NEXT: PASS {{.*}}: slack
; CHECK-NEXT: FAIL {{.*}}: outside: {{.*}}out of bounds
; MACHINE-SAME: STORE_RAW
; CHECK-NEXT: FAIL {{.*}}: endless: {{.*}}endless
; CHECK-NEXT: FAIL {{.*}}: divergent: {{.*}}barrier
; CHECK-NEXT: SKIP {{.*}}: huge
; CHECK-NEXT: 2 passed, 4 failed, 1 skipped
; STRICT: FAIL {{.*}}: slack: [buffer-slack]
define amdgpu_kernel void @put(ptr addrspace(1) %out, i32 %i) {
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 7, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @spin() {
entry:
  br label %loop
loop:
  br label %loop
}

define amdgpu_kernel void @diverge() {
  %id = call i32 @llvm.r600.read.tidig.x()
  %first = icmp eq i32 %id, 0
  br i1 %first, label %wait, label %exit
wait:
  call void @llvm.r600.group.barrier()
  br label %exit
exit:
  ret void
}

; /*!
; [config]
; kernel_name: put
; [test]
; name: right
; arg_out: 0 buffer int[1] 6 tolerance 1
; arg_in: 1 int 0
; [test]
; name: wrong
; arg_in: 0 buffer int[2] 0 0
; arg_out: 0 buffer int[2] 0 8
; arg_in: 1 int 1
; [test]
; name: slack
; arg_in: 0 buffer int[2] 0 0
; arg_in: 1 int 2
; [test]
; name: outside
; arg_in: 0 buffer int[2] 0 0
; arg_in: 1 int 16
; [test]
; name: endless
; kernel_name: spin
; [test]
; name: divergent
; kernel_name: diverge
; global_size: 2
; [test]
; name: huge
; global_size: 65536
; local_size: 65536
; !*/
