// r600, with bundles and registers.
// RUN: amdopt run --strict --mcpu=cypress %s
module attributes {generic.cpu = "cypress"} {
  generic.kernel @saxpy() attributes {stage = allocated} {
    %c36_i32 = generic.const 36 : i32
    %c40_i32 = generic.const 40 : i32
    %c44_i32 = generic.const 44 : i32
    %c48_i32 = generic.const 48 : i32
    %c1_i32 = generic.const 1 : i32
    %c0_i32 = generic.const 0 : i32
    %c24_i32 = generic.const 24 : i32
    %c4_i32 = generic.const 4 : i32
    %c2_i32 = generic.const 2 : i32
    %0 = r600.kcache %c36_i32 : i32
    %1 = r600.kcache %c40_i32 : i32
    %2 = r600.kcache %c44_i32 : i32
    %3 = r600.kcache %c48_i32 : i32
    %4<T1.x> = r600.input %c1_i32, %c0_i32 : i32
    %5 = r600.kcache %c24_i32 : i32
    %6<T0.x> = r600.input %c0_i32, %c0_i32 : i32
    r600.alu_clause {
      r600.bundle {
        %7<y> = r600.MULLO_INT %4, %5 {slot = t} : i32
      }
      r600.bundle {
        %8<x> = r600.ADD_INT %6, %7 {slot = x} : i32
      }
      r600.bundle {
        %9<x> = r600.LSHL %8, %c4_i32 {slot = x} : i32
      }
      r600.bundle {
        %10<T0.x> = r600.ADD_INT %1, %9 {slot = x} : i32
        %11<T1.y> = r600.ADD_INT %2, %9 {slot = y} : i32
        %12<T2.z> = r600.ADD_INT %0, %9 {slot = z} : i32
      }
    }
    r600.fetch_clause {
      %13<T0.x>, %14<T0.y>, %15<T0.z>, %16<T0.w> = r600.VTX_READ_128 %c1_i32, %10, %c0_i32 {alias = 0} : i32, i32, i32, i32
      %17<T1.x>, %18<T1.y>, %19<T1.z>, %20<T1.w> = r600.VTX_READ_128 %c1_i32, %11, %c0_i32 {alias = 0} : i32, i32, i32, i32
    }
    r600.alu_clause {
      r600.bundle {
        %21<T0.x> = r600.MULADD_IEEE %3, %13, %17 {slot = x} : f32
        %22<T0.y> = r600.MULADD_IEEE %3, %14, %18 {slot = y} : f32
        %23<T0.z> = r600.MULADD_IEEE %3, %15, %19 {slot = z, swizzle = 2} : f32
        %24<T0.w> = r600.MULADD_IEEE %3, %16, %20 {slot = w} : f32
        %25<T1.x> = r600.LSHR %12, %c2_i32 {slot = t, swizzle = 1} : i32
      }
    }
    r600.STORE_RAW4 %25, %21, %22, %23, %24 {alias = 0}
    generic.return
  }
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
