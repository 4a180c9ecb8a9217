// Every shadow target compares, the cube (13) too, and no other does.
// RUN: amdopt --mcpu=r600 %s | FileCheck %s
// RUN: amdopt --mcpu=cayman %s | FileCheck %s
// CHECK-DAG: TEX_SAMPLE {{.*}}, #4 CT:NNUN
// CHECK-DAG: TEX_SAMPLE {{.*}}, #5 CT:UUNN
// CHECK-DAG: TEX_SAMPLE_C {{.*}}, #6 CT:NNNN
// CHECK-DAG: TEX_SAMPLE_C {{.*}}, #7 CT:NNNN
// CHECK-DAG: TEX_SAMPLE_C {{.*}}, #8 CT:UUNN
// CHECK-DAG: TEX_SAMPLE_C {{.*}}, #11 CT:NUUN
// CHECK-DAG: TEX_SAMPLE_C {{.*}}, #12 CT:NNUN
// CHECK-DAG: TEX_SAMPLE_C {{.*}}, #13 CT:NNUN
generic.kernel @main() attributes {shader = fragment} {
  %c0 = generic.const 0 : i32
  %c1 = generic.const 1 : i32
  %c4 = generic.const 4 : i32
  %f1.0 = generic.const 1.0 : f32
  %f0.5 = generic.const 0.5 : f32
  %c5 = generic.const 5 : i32
  %c6 = generic.const 6 : i32
  %c2 = generic.const 2 : i32
  %c7 = generic.const 7 : i32
  %c3 = generic.const 3 : i32
  %c8 = generic.const 8 : i32
  %c11 = generic.const 11 : i32
  %c12 = generic.const 12 : i32
  %c13 = generic.const 13 : i32
  %s = generic.varying %c0, %c0, %c0 : f32
  %t = generic.varying %c0, %c1, %c0 : f32
  %r4x, %r4y, %r4z, %r4w = generic.sample %c4, %c4, %c0, %s, %t, %f1.0, %f0.5 : f32, f32, f32, f32
  generic.export_color %c0, %r4x, %r4y, %r4z, %r4w
  %r5x, %r5y, %r5z, %r5w = generic.sample %c5, %c5, %c0, %s, %t, %f1.0, %f0.5 : f32, f32, f32, f32
  generic.export_color %c1, %r5x, %r5y, %r5z, %r5w
  %r6x, %r6y, %r6z, %r6w = generic.sample %c6, %c6, %c0, %s, %t, %f1.0, %f0.5 : f32, f32, f32, f32
  generic.export_color %c2, %r6x, %r6y, %r6z, %r6w
  %r7x, %r7y, %r7z, %r7w = generic.sample %c7, %c7, %c0, %s, %t, %f1.0, %f0.5 : f32, f32, f32, f32
  generic.export_color %c3, %r7x, %r7y, %r7z, %r7w
  %r8x, %r8y, %r8z, %r8w = generic.sample %c8, %c8, %c0, %s, %t, %f1.0, %f0.5 : f32, f32, f32, f32
  generic.export_color %c4, %r8x, %r8y, %r8z, %r8w
  %r11x, %r11y, %r11z, %r11w = generic.sample %c11, %c11, %c0, %s, %t, %f1.0, %f0.5 : f32, f32, f32, f32
  generic.export_color %c5, %r11x, %r11y, %r11z, %r11w
  %r12x, %r12y, %r12z, %r12w = generic.sample %c12, %c12, %c0, %s, %t, %f1.0, %f0.5 : f32, f32, f32, f32
  generic.export_color %c6, %r12x, %r12y, %r12z, %r12w
  %r13x, %r13y, %r13z, %r13w = generic.sample %c13, %c13, %c0, %s, %t, %f1.0, %f0.5 : f32, f32, f32, f32
  generic.export_color %c7, %r13x, %r13y, %r13z, %r13w
  generic.return
}
