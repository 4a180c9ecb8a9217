// amdil, in regions.
// RUN: amdopt run --strict --mcpu=gfx900 %s
module attributes {generic.cpu = "gfx900"} {
  generic.kernel @uniform_loop(%0: i64 {space = global}, %1: i32) attributes {hidden_arguments = 127, stage = scalar} {
    %c0_i32 = generic.const 0 : i32
    %c4_i32 = generic.const 4 : i32
    %c8_i32 = generic.const 8 : i32
    %c1023_i32 = generic.const 1023 : i32
    %c1_i32 = generic.const 1 : i32
    %c2_i32 = generic.const 2 : i32
    %2 = amdil.argument %c0_i32 : i32
    %3 = amdil.argument %c4_i32 : i32
    %4 = amdil.pair %2, %3 : i64
    %5 = amdil.argument %c8_i32 : i32
    %6 = amdil.local_id_within %c0_i32, %c1023_i32 : i32
    %7 = generic.loop %c0_i32, %c0_i32 : i32 {
    ^bb(%8: i32, %9: i32):
      %10 = amdil.add %6, %9 : i32
      %11 = amdil.add %8, %c1_i32 : i32
      %12 = amdil.eq %5, %11 : i1
      generic.if %12 {
        generic.break %10
      }
      generic.continue %11, %10
    }
    %13 = amdil.shl %6, %c2_i32 : i32
    %14 = amdil.pair %13, %c0_i32 : i64
    %15 = amdil.add %4, %14 : i64
    amdil.store %c1_i32, %15, %7 {alias = 0}
    generic.return
  }
  generic.kernel @divergent_loop(%0: i64 {space = global}) attributes {hidden_arguments = 127, stage = scalar} {
    %c0_i32 = generic.const 0 : i32
    %c4_i32 = generic.const 4 : i32
    %c1023_i32 = generic.const 1023 : i32
    %c1_i32 = generic.const 1 : i32
    %c1_i1 = generic.const 1 : i1
    %c2_i32 = generic.const 2 : i32
    %1 = amdil.argument %c0_i32 : i32
    %2 = amdil.argument %c4_i32 : i32
    %3 = amdil.pair %1, %2 : i64
    %4 = amdil.local_id_within %c0_i32, %c1023_i32 : i32
    %5 = generic.loop %c0_i32 : i32 {
    ^bb(%6: i32):
      %7 = amdil.add %6, %c1_i32 : i32
      %8 = amdil.ult %7, %4 : i1
      %9 = amdil.xor %8, %c1_i1 : i1
      generic.if %9 {
        generic.break %7
      }
      generic.continue %7
    }
    %10 = amdil.shl %4, %c2_i32 : i32
    %11 = amdil.pair %10, %c0_i32 : i64
    %12 = amdil.add %3, %11 : i64
    amdil.store %c1_i32, %12, %5 {alias = 0}
    generic.return
  }
  generic.kernel @divergent_if(%0: i64 {space = global}, %1: i64 {space = constant}) attributes {hidden_arguments = 127, stage = scalar} {
    %c0_i32 = generic.const 0 : i32
    %c4_i32 = generic.const 4 : i32
    %c8_i32 = generic.const 8 : i32
    %c12_i32 = generic.const 12 : i32
    %c1023_i32 = generic.const 1023 : i32
    %c2_i32 = generic.const 2 : i32
    %c1_i32 = generic.const 1 : i32
    %2 = amdil.argument %c0_i32 : i32
    %3 = amdil.argument %c4_i32 : i32
    %4 = amdil.pair %2, %3 : i64
    %5 = amdil.argument %c8_i32 : i32
    %6 = amdil.argument %c12_i32 : i32
    %7 = amdil.pair %5, %6 : i64
    %8 = amdil.local_id_within %c0_i32, %c1023_i32 : i32
    %9 = amdil.ult %8, %c2_i32 : i1
    generic.if %9 {
      %10 = amdil.load %c2_i32, %7 {alias = 0} : i32
      %11 = amdil.shl %8, %c2_i32 : i32
      %12 = amdil.pair %11, %c0_i32 : i64
      %13 = amdil.add %4, %12 : i64
      amdil.store %c1_i32, %13, %10 {alias = 0}
      generic.yield
    }
    generic.return
  }
}

// /*!
// [config]
// dimensions: 1
// global_size: 4
// [test]
// kernel_name: uniform_loop
// arg_out: 0 buffer int[4] 0 3 6 9
// arg_in: 1 int 3
// [test]
// kernel_name: divergent_loop
// arg_out: 0 buffer int[4] 1 1 2 3
// [test]
// kernel_name: divergent_if
// arg_in: 0 buffer int[4] 7 7 7 7
// arg_out: 0 buffer int[4] 5 5 7 7
// arg_in: 1 buffer int[1] 5
// !*/
