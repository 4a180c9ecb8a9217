; Two waves run one fetch each.
; RUN: amdopt run --mcpu=cypress --stats %s | FileCheck %s --check-prefix=R600
; RUN: amdopt --mcpu=gfx900 --filetype=obj %S/../gcn/control.ll -o %t.o
; RUN: amdopt check --mcpu=gfx900 --stats --object=%t.o %S/../gcn/control.ll | FileCheck %s --check-prefix=CHECKED
; R600: PASS {{.*}} [issued=4 lane_ops=384 fetches=2 cycles={{[0-9]+}}]
; CHECKED: PASS {{.*}} [issued={{[1-9]}}
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %x = load volatile i32, ptr addrspace(1) %p
  %y = and i32 %x, 7
  store i32 %y, ptr addrspace(1) %p
  ret void
}

; /*!
; [test]
; kernel_name: k
; global_size: 128
; arg_in: 0 buffer int[1] 13
; arg_out: 0 buffer int[1] 5
; !*/
