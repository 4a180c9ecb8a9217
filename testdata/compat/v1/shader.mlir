// A shader, with its interface.
// RUN: amdopt --reflect=- -o %t.s %s | FileCheck %s
// CHECK: "name": "uv"
// CHECK: "name": "image"
// CHECK: "name": "tint"
// RUN: FileCheck %s --check-prefix=CODE < %t.s
// CODE: TEX_SAMPLE
module attributes {generic.cpu = "rv770"} {
  generic.output @gl_FragColor : vec4 {location = 0}
  generic.input @uv : vec2 {location = 0}
  generic.uniform @tint : vec4 {buffer = 0, offset = 0}
  generic.sampler @image : sampler2D {location = 0}
  generic.kernel @main() attributes {shader = fragment, stage = structured} {
    %c0_i32 = generic.const 0 : i32
    %c1_i32 = generic.const 1 : i32
    %c4_i32 = generic.const 4 : i32
    %c8_i32 = generic.const 8 : i32
    %c12_i32 = generic.const 12 : i32
    %c2_i32 = generic.const 2 : i32
    %c0.0_f32 = generic.const 0.0 : f32
    %0 = generic.varying %c0_i32, %c0_i32, %c0_i32 : f32
    %1 = generic.varying %c0_i32, %c1_i32, %c0_i32 : f32
    %2 = generic.uniform %c0_i32, %c0_i32 : f32
    %3 = generic.uniform %c0_i32, %c4_i32 : f32
    %4 = generic.uniform %c0_i32, %c8_i32 : f32
    %5 = generic.uniform %c0_i32, %c12_i32 : f32
    %6, %7, %8, %9 = generic.sample %c0_i32, %c2_i32, %c0_i32, %0, %1, %c0.0_f32, %c0.0_f32 : f32, f32, f32, f32
    %10 = generic.fmul %2, %6 : f32
    %11 = generic.fmul %3, %7 : f32
    %12 = generic.fmul %4, %8 : f32
    %13 = generic.fmul %5, %9 : f32
    generic.export_color %c0_i32, %10, %11, %12, %13
    generic.return
  }
}
