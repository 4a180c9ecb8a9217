// RUN: not amdopt --mcpu=cypress %s --filetype=obj -o %t.o 2>&1 | FileCheck %s
// RUN: not amdopt dis %t.o 2>&1 | FileCheck %s --check-prefix=NOFILE
// NOFILE: cannot read it
generic.kernel @k(%p: i32 {space = global}, %x: f32, %c: i1) {
  // CHECK: op.mlir:[[@LINE+1]]:8: error: unknown op 'generic.fad'; did you mean 'generic.fadd'?
  %a = generic.fad %x, %x : f32
  generic.return
}
