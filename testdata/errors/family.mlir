// RUN: not amdopt --mcpu=gfx900 %s 2>&1 | FileCheck %s
// RUN: not amdopt --mcpu=gfx900 --pipeline=r600-abi %s 2>&1 | FileCheck %s --check-prefix=PASS
// RUN: not amdopt --mcpu=cypress --filetype=hsaco %s 2>&1 | FileCheck %s --check-prefix=HSACO
// PASS: 'r600-abi' is no pass for gfx900
// HSACO: an hsaco is for GCN
// CHECK: family.mlir:[[@LINE+1]]:1: error: a global pointer is an i64 on gfx900, not an i32
generic.kernel @k(%p: i32 {space = global}) {
  generic.store %p, %p {space = global, align = 4}
  generic.return
}
