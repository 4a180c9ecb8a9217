// RUN: not amdopt --mcpu=cypress --disable-rule=sqrt %s --filetype=obj -o %t.o 2>&1 | FileCheck %s
// RUN: not amdopt dis %t.o 2>&1 | FileCheck %s --check-prefix=NOFILE
// NOFILE: cannot read it
generic.kernel @k(%p: i32 {space = global}, %x: f32, %c: i1) {
  // CHECK: unlowered.mlir:[[@LINE+1]]:8: error: no rule lowers 'generic.sqrt' on f32 for cypress
  %a = generic.sqrt %x : f32
  generic.store %p, %a {space = global}
  generic.return
}
