// RUN: not amdopt --mcpu=cypress %s --filetype=obj -o %t.o 2>&1 | FileCheck %s
// RUN: not amdopt dis %t.o 2>&1 | FileCheck %s --check-prefix=NOFILE
// NOFILE: cannot read it
generic.kernel @k(%p: i32 {space = global}, %x: f32, %c: i1) {
  generic.if %c {
    %a = generic.add %p, %p : i32
    generic.yield
  }
  // CHECK: scope.mlir:[[@LINE+1]]:21: error: '%a' is not defined here
  generic.store %p, %a {space = global}
  generic.return
}
