// The pass runner. What each pass prints parses back to the same text, and compiles on to the same code.
// RUN: amdopt --list-passes | FileCheck %s --check-prefix=LIST
// RUN: amdopt --mcpu=help | FileCheck %s --check-prefix=CHIPS
// RUN: amdopt --pipeline= %s | FileCheck %s --check-prefixes=BRANCH,KERNEL
// RUN: amdopt "--pipeline=if-convert{cost=0}" %s | FileCheck %s --check-prefix=BRANCH
// RUN: amdopt --pipeline=if-convert %s | FileCheck %s --check-prefix=SELECT
// RUN: amdopt --pipeline=r600-prepare,generic-to-amdil %s | FileCheck %s --check-prefix=AMDIL
// RUN: amdopt --pipeline=r600-prepare,generic-to-amdil %s | amdopt --pipeline=amdil-to-r600 | FileCheck %s --check-prefix=R600
// RUN: amdopt --pipeline=r600 %s | amdopt --pipeline= | FileCheck %s --check-prefix=BUNDLED
// RUN: amdopt --print-after-all --time-passes --filetype=null %s 2>&1 | FileCheck %s --check-prefix=DUMP
// RUN: amdopt --pipeline= --mlir-print-debuginfo %s | amdopt --pipeline= --mlir-print-debuginfo | FileCheck %s --check-prefix=LOC

// LIST: if-convert{cost=96}
// LIST: r600-by-level
// CHIPS: cedar palm Evergreen 32
// CHIPS: cayman aruba Cayman 64
// BRANCH: generic.if
// SELECT-NOT: generic.if
// SELECT: generic.select
// AMDIL: %[[COUNT:[0-9]+]] = amdil.sub %c0_i32
// AMDIL: amdil.bitalign {{.*}}, %[[COUNT]] : i32
// R600-NOT: amdil.
// R600: r600.BIT_ALIGN_INT
// R600: r600.CNDGE_INT
// BUNDLED: stage = allocated
// BUNDLED: r600.alu_clause {
// BUNDLED-NEXT: r600.bundle {
// BUNDLED: <T{{[0-9]+}}.x> = r600.CNDGE_INT {{.*}} {slot = x
// KERNEL: generic.store {{.*}} {space = global, align = 4}
// DUMP: IR Dump After legalize
// DUMP: IR Dump After r600-allocate
// DUMP: % generic-to-r600
// DUMP: 100.0% total
module attributes {generic.cpu = "cypress"} {
  generic.kernel @k(%out: i32 {space = global}, %a: i32, %n: i32) {
    %zero = generic.const 0 : i32
    %negative = generic.slt %a, %zero : i1
    %r = generic.if %negative : i32 {
      // LOC: generic.rotl {{.*}}pipeline.mlir":[[@LINE+1]]:12)
      %y = generic.rotl %a, %n : i32
      generic.yield %y
    } else {
      generic.yield %n
    }
    generic.store %out, %r {space = global, align = 4}
    generic.return
  }
}
