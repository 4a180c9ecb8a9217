// RUN: not amdopt --mcpu=cypress %s --filetype=obj -o %t.o 2>&1 | FileCheck %s
// RUN: not amdopt dis %t.o 2>&1 | FileCheck %s --check-prefix=NOFILE
// NOFILE: cannot read it
generic.kernel @k(%p: i32 {space = global}, %x: f32, %c: i1) {
  // CHECK: operand-type.mlir:[[@LINE+1]]:8: error: 'generic.add' needs i32 for operand 'b', not f32
  %a = generic.add %p, %x : i32
  generic.return
}
