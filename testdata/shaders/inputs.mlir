// Evergreen interpolates in the shader; before it, inputs are in registers at the start.
// RUN: amdopt --mcpu=cypress %s | FileCheck %s --check-prefixes=CHECK,EG
// RUN: amdopt --mcpu=cayman %s | FileCheck %s --check-prefixes=CHECK,EG
// RUN: amdopt --mcpu=rv770 %s | FileCheck %s --check-prefixes=CHECK,R7
// RUN: not amdopt --mcpu=gfx900 %s 2>&1 | FileCheck %s --check-prefix=GCN
// EG-DAG: INTERP_XY {{.*}}PARAM0.X
// EG-DAG: INTERP_ZW {{.*}}PARAM0.W
// EG-DAG: INTERP_LOAD_P0 {{.*}}PARAM1.Y
// R7-NOT: INTERP
// CHECK-DAG: KILLGE
// CHECK-DAG: PIXEL 0, T{{[0-9]+\.[XYZW][XYZW]}}_1
// CHECK-DAG: PIXEL 61,
// GCN: inputs.mlir:{{[0-9]+}}:{{[0-9]+}}: error: {{.*}}TeraScale
generic.kernel @main() attributes {shader = fragment} {
  %c0 = generic.const 0 : i32
  %c3 = generic.const 3 : i32
  %c5 = generic.const 5 : i32
  %c1 = generic.const 1 : i32
  %c4 = generic.const 4 : i32
  %f1.0 = generic.const 1.0 : f32
  %s = generic.varying %c0, %c0, %c0 : f32
  %q = generic.varying %c0, %c3, %c0 : f32
  %flat = generic.varying %c5, %c1, %c4 : f32
  %unwritten = generic.poison : f32
  %far = generic.foge %s, %q : i1
  generic.if %far {
    generic.kilp
    generic.yield
  }
  generic.export_color %c0, %s, %q, %unwritten, %f1.0
  generic.export_depth %flat
  generic.return
}
