// r600, before bundling, with locations.
// RUN: amdopt run --strict --mcpu=cayman %s
module attributes {generic.cpu = "cayman"} {
  generic.kernel @saxpy() attributes {stage = selected} {
    %c36_i32 = generic.const 36 : i32
    %c40_i32 = generic.const 40 : i32
    %c44_i32 = generic.const 44 : i32
    %c48_i32 = generic.const 48 : i32
    %c1_i32 = generic.const 1 : i32
    %c0_i32 = generic.const 0 : i32
    %c4_i32 = generic.const 4 : i32
    %c2_i32 = generic.const 2 : i32
    %0 = r600.kcache %c36_i32 : i32 loc("testdata/examples/saxpy.ll":4:1)
    %1 = r600.kcache %c40_i32 : i32 loc("testdata/examples/saxpy.ll":4:1)
    %2 = r600.kcache %c44_i32 : i32 loc("testdata/examples/saxpy.ll":4:1)
    %3 = r600.kcache %c48_i32 : i32 loc("testdata/examples/saxpy.ll":4:1)
    %4 = r600.input %c1_i32, %c0_i32 : i32 loc("testdata/examples/saxpy.ll":5:12)
    %5 = r600.local_size %c0_i32 : i32 loc("testdata/examples/saxpy.ll":6:11)
    %6 = r600.input %c0_i32, %c0_i32 : i32 loc("testdata/examples/saxpy.ll":7:11)
    %7 = r600.MULLO_INT %4, %5 : i32 loc("testdata/examples/saxpy.ll":8:12)
    %8 = r600.ADD_INT %6, %7 : i32 loc("testdata/examples/saxpy.ll":13:9)
    %9 = r600.LSHL %8, %c4_i32 : i32 loc("testdata/examples/saxpy.ll":13:9)
    %10 = r600.ADD_INT %1, %9 : i32 loc("testdata/examples/saxpy.ll":13:9)
    %11, %12, %13, %14 = r600.VTX_READ_128 %c1_i32, %10, %c0_i32 {alias = 0} : i32, i32, i32, i32 loc("testdata/examples/saxpy.ll":13:9)
    %15 = r600.ADD_INT %2, %9 : i32 loc("testdata/examples/saxpy.ll":14:9)
    %16, %17, %18, %19 = r600.VTX_READ_128 %c1_i32, %15, %c0_i32 {alias = 0} : i32, i32, i32, i32 loc("testdata/examples/saxpy.ll":14:9)
    %20 = r600.MULADD_IEEE %3, %11, %16 : f32 loc("testdata/examples/saxpy.ll":18:10)
    %21 = r600.MULADD_IEEE %3, %12, %17 : f32 loc("testdata/examples/saxpy.ll":18:10)
    %22 = r600.MULADD_IEEE %3, %13, %18 : f32 loc("testdata/examples/saxpy.ll":18:10)
    %23 = r600.MULADD_IEEE %3, %14, %19 : f32 loc("testdata/examples/saxpy.ll":18:10)
    %24 = r600.ADD_INT %0, %9 : i32 loc("testdata/examples/saxpy.ll":19:3)
    %25 = r600.LSHR %24, %c2_i32 : i32 loc("testdata/examples/saxpy.ll":19:3)
    r600.STORE_DWORD4 %25, %20, %21, %22, %23 {alias = 0} loc("testdata/examples/saxpy.ll":19:3)
    generic.return loc("testdata/examples/saxpy.ll":20:3)
  } loc("testdata/examples/saxpy.ll":4:1)
}

// /*!
// [test]
// name: two work-items
// kernel_name: saxpy
// global_size: 2
// arg_out: 0 buffer float4[2] 12 24 36 48 10.5 19 30 56
// arg_in: 1 buffer float4[2] 1 2 3 4 0.25 -0.5 0 8
// arg_in: 2 buffer float4[2] repeat 10 20 30 40
// arg_in: 3 float 2
// !*/
