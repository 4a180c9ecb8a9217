; The ways to name passes, and to stop and start between them.
; RUN: amdopt --pipeline='structurize,if-convert{cost=9}' %s > %t.flat
; RUN: amdopt --pass-pipeline='builtin.module(structurize, any(if-convert{cost=9}))' %s | cmp - %t.flat
; RUN: amdopt --structurize -if-convert=cost=9 %s | cmp - %t.flat
; RUN: FileCheck %s --check-prefix=FLAT < %t.flat
; FLAT: generic.select
; RUN: amdopt --structurize --if-convert=cost=0 %s | FileCheck %s --check-prefix=KEPT
; RUN: amdopt -mcpu=cypress -stop-after=inline %s | FileCheck %s --check-prefix=KEPT
; RUN: amdopt -mcpu=cypress -O3 -stop-after inline %s | FileCheck %s --check-prefix=KEPT
; KEPT: generic.if

; RUN: amdopt -march=r600 -mcpu=cypress %s > %t.s
; RUN: amdopt -mcpu=cypress -stop-after=legalize %s | amdopt -start-after=legalize | cmp - %t.s
; RUN: amdopt -mcpu=cypress -stop-after=r600-bundle %s | amdopt -start-after=r600-bundle | cmp - %t.s
; RUN: amdopt -mtriple=amdgcn-amd-amdhsa -mcpu=fiji %s > %t.s
; RUN: amdopt -mcpu=fiji -stop-after=gcn-prepare %s | amdopt -start-after=gcn-prepare -stop-after=gcn-scc | amdopt | cmp - %t.s
; RUN: not amdopt -mcpu=fiji -stop-after=r600-bundle %s 2>&1 | FileCheck %s --check-prefix=ABSENT
; RUN: not amdopt -mcpu=fiji -O0 -stop-after=if-convert %s 2>&1 | FileCheck %s --check-prefix=ABSENT
; RUN: not amdopt -mcpu=fiji -start-after=legalize -stop-after=inline %s 2>&1 | FileCheck %s --check-prefix=ABSENT
; ABSENT: is not among the passes that would run

; RUN: amdopt -mcpu=cypress -filetype=null --mlir-print-ir-before=inline --mlir-print-ir-after=legalize,r600-fit --mlir-timing %s 2>&1 | FileCheck %s --check-prefix=DUMP
; DUMP-NOT: IR Dump
; DUMP: IR Dump Before inline
; DUMP-NOT: IR Dump
; DUMP: IR Dump After legalize
; DUMP-NOT: IR Dump
; DUMP: IR Dump After r600-fit
; DUMP: allocated
; DUMP-NOT: IR Dump
; DUMP: % r600-bundle
; RUN: amdopt --structurize --dce --mlir-print-ir-before-all --mlir-print-ir-after-all %s 2>&1 | FileCheck %s --check-prefix=ALL
; ALL: Before structurize
; ALL: After structurize
; ALL: Before dce
; ALL: After dce

; RUN: amdopt --mlir-print-op-generic --mlir-print-debuginfo %s | FileCheck %s --check-prefix=GENERIC
; GENERIC: "builtin.module"() ({
; GENERIC: "generic.cond_br"
; GENERIC: "generic.xor"({{.*}}) : (i32, i32) -> i32 loc("{{.*}}passes.ll":[[@LINE+7]]:
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
entry:
  %small = icmp ult i32 %x, 9
  br i1 %small, label %flip, label %join

flip:
  %flipped = xor i32 %x, 5
  br label %join
join:
  %y = phi i32 [ %x, %entry ], [ %flipped, %flip ]
  store i32 %y, ptr addrspace(1) %out
  ret void
}
