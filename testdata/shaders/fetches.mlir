// The ways to choose a level, and their shadow forms.
// RUN: amdopt --mcpu=r600 %s | FileCheck %s
// RUN: amdopt --mcpu=rv770 %s | FileCheck %s
// RUN: amdopt --mcpu=cypress %s | FileCheck %s
// RUN: amdopt --mcpu=cayman %s | FileCheck %s
// RUN: amdopt --mcpu=cypress --level-by-level %s | FileCheck %s
// CHECK-DAG: TEX_SAMPLE_L T
// CHECK-DAG: TEX_SAMPLE_LB T
// CHECK-DAG: TEX_SAMPLE_C_L T
// CHECK-DAG: TEX_SAMPLE_C_LB T
// CHECK-DAG: TEX_SAMPLE_G T
// CHECK-DAG: TEX_SAMPLE_C_G T
// CHECK-DAG: TEX_GET_GRADIENTS_H T
// CHECK-DAG: TEX_GET_GRADIENTS_V T
// CHECK-DAG: TEX_SET_GRADIENTS_H
// CHECK-DAG: TEX_SET_GRADIENTS_V
generic.kernel @main() attributes {shader = fragment} {
  %c0 = generic.const 0 : i32
  %c1 = generic.const 1 : i32
  %c2 = generic.const 2 : i32
  %f0.0 = generic.const 0.0 : f32
  %f2.0 = generic.const 2.0 : f32
  %c0x101 = generic.const 0x101 : i32
  %f1.0 = generic.const 1.0 : f32
  %c7 = generic.const 7 : i32
  %f0.5 = generic.const 0.5 : f32
  %c3 = generic.const 3 : i32
  %c4 = generic.const 4 : i32
  %c5 = generic.const 5 : i32
  %c6 = generic.const 6 : i32
  %s = generic.varying %c0, %c0, %c0 : f32
  %t = generic.varying %c0, %c1, %c0 : f32
  %r0x, %r0y, %r0z, %r0w = generic.sample_lod %c0, %c2, %c0, %s, %t, %f0.0, %f0.0, %f2.0 : f32, f32, f32, f32
  generic.export_color %c0, %r0x, %r0y, %r0z, %r0w
  %r1x, %r1y, %r1z, %r1w = generic.sample_bias %c0, %c2, %c0x101, %s, %t, %f0.0, %f0.0, %f1.0 : f32, f32, f32, f32
  generic.export_color %c1, %r1x, %r1y, %r1z, %r1w
  %r2x, %r2y, %r2z, %r2w = generic.sample_lod %c1, %c7, %c0, %s, %t, %f0.0, %f0.5, %f2.0 : f32, f32, f32, f32
  generic.export_color %c2, %r2x, %r2y, %r2z, %r2w
  %r3x, %r3y, %r3z, %r3w = generic.sample_bias %c1, %c7, %c0, %s, %t, %f0.0, %f0.5, %f1.0 : f32, f32, f32, f32
  generic.export_color %c3, %r3x, %r3y, %r3z, %r3w
  generic.gradient_h %c0, %c2, %s, %f0.0, %f0.0
  generic.gradient_v %c0, %c2, %f0.0, %t, %f0.0
  %r4x, %r4y, %r4z, %r4w = generic.sample_gradients %c0, %c2, %c0, %s, %t, %f0.0, %f0.5 : f32, f32, f32, f32
  generic.export_color %c4, %r4x, %r4y, %r4z, %r4w
  generic.gradient_h %c1, %c7, %s, %f0.0, %f0.0
  generic.gradient_v %c1, %c7, %f0.0, %t, %f0.0
  %r5x, %r5y, %r5z, %r5w = generic.sample_gradients %c1, %c7, %c0, %s, %t, %f0.0, %f0.5 : f32, f32, f32, f32
  generic.export_color %c5, %r5x, %r5y, %r5z, %r5w
  %r6x, %r6y, %r6z, %r6w = generic.ddx %s, %t, %s, %t : f32, f32, f32, f32
  generic.export_color %c6, %r6x, %r6y, %r6z, %r6w
  %r7x, %r7y, %r7z, %r7w = generic.ddy %s, %t, %s, %t : f32, f32, f32, f32
  generic.export_color %c7, %r7x, %r7y, %r7z, %r7w
  generic.return
}
