// KIL discards where x < 0, so neither on -0.0 nor on a NaN. KILP always does. Each ends its clause.
// RUN: amdopt --mcpu=cypress %s | FileCheck %s
// RUN: amdopt run --mcpu=cypress --interpret %s
// RUN: amdopt run --mcpu=cypress %s
// CHECK: .kernel k {{.*}} kills
// CHECK: KILLGT 0, T{{.*}} }
// CHECK-NOT: {{[xyzwt]}}: KILL
// CHECK: STORE_RAW
// CHECK: KILLGT 0, -1.0 }
generic.kernel @k(%p: i32 {space = global}) {
  %zero = generic.const 0 : i32
  %four = generic.const 4 : i32
  %seven = generic.const 7.0 : f32
  %id = generic.local_id %zero : i32
  %offset = generic.mul %id, %four : i32
  %q = generic.ptradd %p, %offset : i32
  %x = generic.load %q {space = global, align = 4} : f32
  generic.kil %x
  generic.store %q, %seven {space = global, align = 4}
  generic.kilp
  generic.store %q, %zero {space = global, align = 4}
  generic.return
}
// /*!
// [test]
// kernel_name: k
// global_size: 4
// arg_in: 0 buffer float[4] -1 -0.0 nan 2
// arg_out: 0 buffer float[4] -1 7 7 7
// !*/
