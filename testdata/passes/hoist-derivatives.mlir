// A derivative leaves a divergent arm, where the neighbouring pixels may not run.
// RUN: amdopt --mcpu=cypress --hoist-derivatives %s | FileCheck %s
// CHECK: generic.ddx
// CHECK: generic.if
// CHECK-NOT: generic.ddx
generic.kernel @main() attributes {shader = fragment} {
  %c0 = generic.const 0 : i32
  %half = generic.const 0.5 : f32
  %s = generic.varying %c0, %c0, %c0 : f32
  %near = generic.folt %s, %half : i1
  generic.if %near {
    %x, %y, %z, %w = generic.ddx %s, %s, %s, %s : f32, f32, f32, f32
    generic.export_depth %x
    generic.yield
  }
  generic.return
}
