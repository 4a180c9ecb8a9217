// generic, as it is read.
// RUN: amdopt run --strict --mcpu=cypress %s
module attributes {generic.cpu = "cypress"} {
  generic.global @shared {space = local, size = 512, align = 4}
  generic.global @primes {space = constant, size = 8, align = 2} = "\02\00\03\00\05\00\07\00"
  generic.kernel @read_back(%0: i32 {space = global}, %1: i32) {
    %c4_i32 = generic.const 4 : i32
    %c9_i32 = generic.const 9 : i32
    generic.br ^bb1
  ^bb1:
    %2 = generic.mul %1, %c4_i32 : i32
    %3 = generic.ptradd %0, %2 : i32
    generic.store %3, %c9_i32 {space = global, align = 4}
    %4 = generic.ptradd %0, %c4_i32 : i32
    %5 = generic.load %4 {space = global, align = 4} : i32
    generic.store %0, %5 {space = global, align = 4}
    generic.return
  }
  generic.kernel @two_waves(%0: i32 {space = global}) {
    %c0_i32 = generic.const 0 : i32
    %c4_i32 = generic.const 4 : i32
    %c127_i32 = generic.const 127 : i32
    %c1_i32 = generic.const 1 : i32
    %1 = generic.address_of {global = @shared} : i32
    generic.br ^bb1
  ^bb1:
    %2 = generic.local_id %c0_i32 : i32
    %3 = generic.mul %2, %c4_i32 : i32
    %4 = generic.ptradd %1, %3 : i32
    generic.store %4, %2 {space = local, align = 4}
    generic.barrier
    %5 = generic.sub %c127_i32, %2 : i32
    %6 = generic.mul %5, %c4_i32 : i32
    %7 = generic.ptradd %1, %6 : i32
    %8 = generic.load %7 {space = local, align = 4} : i32
    %9 = generic.mul %8, %2 : i32
    %10 = generic.atomic_add %c1_i32, %0, %9 : i32
    generic.return
  }
  generic.kernel @arrays(%0: i32 {space = global}, %1: i32) {
    %c0_i32 = generic.const 0 : i32
    %c1000_i32 = generic.const 1000 : i32
    %c1_i32 = generic.const 1 : i32
    %c1_i8 = generic.const 1 : i8
    %c2_i32 = generic.const 2 : i32
    %c-1_i8 = generic.const -1 : i8
    %c5_i32 = generic.const 5 : i32
    %2 = generic.address_of {global = @primes} : i32
    generic.br ^bb1
  ^bb1:
    %3 = generic.alloca {size = 8, align = 4} : i32
    %4 = generic.alloca {size = 1000, align = 1} : i32
    %5 = generic.load %2 {space = constant, align = 2} : vector<2xi32>
    generic.store %3, %5 {space = private, align = 2}
    generic.br ^bb2(%c0_i32)
  ^bb2(%6: i32):
    %7 = generic.ult %6, %c1000_i32 : i1
    generic.cond_br %7, ^bb3, ^bb4
  ^bb3:
    %8 = generic.add %6, %c1_i32 : i32
    %9 = generic.ptradd %4, %6 : i32
    %10 = generic.mul %c1_i8, %c1_i8 : i8
    generic.store %9, %10 {space = private, align = 1}
    generic.br ^bb2(%8)
  ^bb4:
    %11 = generic.mul %1, %c2_i32 : i32
    %12 = generic.ptradd %3, %11 : i32
    %13 = generic.load %12 {space = private, align = 2} : i16
    %14 = generic.sext %13 : i32
    %15 = generic.ptradd %4, %14 : i32
    generic.store %15, %c-1_i8 {space = private, align = 1}
    %16 = generic.ptradd %4, %c5_i32 : i32
    %17 = generic.load %16 {space = private, align = 1} : i32
    generic.store %0, %17 {space = global, align = 4}
    generic.return
  }
  generic.kernel @exchange(%0: i32 {space = global, noalias}, %1: i32 {space = global}) {
    %c1_i32 = generic.const 1 : i32
    %c5_i32 = generic.const 5 : i32
    %c6_i32 = generic.const 6 : i32
    %c2.0_f32 = generic.const 2.0 : f32
    %c0_i32 = generic.const 0 : i32
    generic.br ^bb1
  ^bb1:
    generic.fence
    %2 = generic.atomic_cmpxchg %c1_i32, %1, %c5_i32, %c6_i32 : i32
    %3 = generic.eq %2, %c5_i32 : i1
    generic.fence
    generic.store %0, %2 {space = global, align = 4}
    %4 = generic.bitcast %c2.0_f32 : i32
    generic.br ^bb2(%c0_i32)
  ^bb2(%5: i32):
    %6 = generic.bitcast %5 : f32
    %7 = generic.fadd %6, %c2.0_f32 : f32
    %8 = generic.bitcast %7 : i32
    %9 = generic.atomic_cmpxchg %c1_i32, %0, %5, %8 : i32
    %10 = generic.eq %9, %5 : i1
    generic.cond_br %10, ^bb3, ^bb2(%9)
  ^bb3:
    generic.return
  }
  generic.kernel @either(%0: i32 {space = global}, %1: i32 {space = constant}, %2: i32) {
    %c2_i32 = generic.const 2 : i32
    %c1_i32 = generic.const 1 : i32
    %c0_i32 = generic.const 0 : i32
    %3 = generic.address_of {global = @primes} : i32
    generic.br ^bb1
  ^bb1:
    %4 = generic.eq %2, %c2_i32 : i1
    %5 = generic.select %4, %3, %1 : i32
    %6 = generic.load %5 {space = constant, align = 1} : i8
    generic.store %0, %6 {space = global, align = 1}
    %7 = generic.ptradd %0, %c1_i32 : i32
    %8 = generic.ult %0, %7 : i1
    generic.br ^bb2(%c0_i32)
  ^bb2(%9: i32):
    %10 = generic.ult %9, %2 : i1
    generic.cond_br %10, ^bb3, ^bb4
  ^bb3:
    %11 = generic.add %9, %c1_i32 : i32
    %12 = generic.sub %2, %11 : i32
    %13 = generic.select %8, %12, %9 : i32
    %14 = generic.ptradd %7, %13 : i32
    %15 = generic.ptradd %0, %13 : i32
    %16 = generic.load %15 {space = global, align = 1} : i8
    generic.store %14, %16 {space = global, align = 1}
    generic.br ^bb2(%11)
  ^bb4:
    generic.return
  }
  generic.kernel @lanes(%0: i32 {space = global}, %1: vector<3xi16>, %2: i16, %3: f64) {
    %c1_i16 = generic.const 1 : i16
    %c2_i16 = generic.const 2 : i16
    %c3_i16 = generic.const 3 : i16
    %c0_i32 = generic.const 0 : i32
    %c1_i32 = generic.const 1 : i32
    %c2_i32 = generic.const 2 : i32
    %c32000_i16 = generic.const 32000 : i16
    %4 = generic.build %c1_i16, %c2_i16, %c3_i16 : vector<3xi16>
    generic.br ^bb1
  ^bb1:
    %5 = generic.extract %1, %2 : i16
    %6 = generic.insert %4, %5, %2 : vector<3xi16>
    %7 = generic.extract %6, %c0_i32 : i16
    %8 = generic.extract %6, %c1_i32 : i16
    %9 = generic.extract %6, %c2_i32 : i16
    %10 = generic.add %7, %8 : i16
    %11 = generic.add %10, %9 : i16
    %12 = generic.sadd_sat %11, %c32000_i16 : i16
    generic.store %0, %12 {space = global, align = 2}
    %13 = generic.ptradd %0, %c2_i32 : i32
    generic.store %13, %3 {space = global, align = 2}
    generic.return
  }
}

// /*!
// [test]
// kernel_name: read_back
// arg_in: 0 buffer int[2] 1 2
// arg_out: 0 buffer int[2] 9 9
// arg_in: 1 int 1
// [test]
// kernel_name: two_waves
// global_size: 128
// arg_in: 0 buffer int[1] 0
// arg_out: 0 buffer int[1] 341376
// [test]
// kernel_name: arrays
// arg_out: 0 buffer uint[1] 0x01ff0101
// arg_in: 1 int 3
// [test]
// kernel_name: exchange
// arg_out: 0 buffer float[1] 2
// arg_in: 1 buffer int[1] 5
// arg_out: 1 buffer int[1] 6
// [test]
// kernel_name: either
// arg_in: 0 buffer uchar[4] 10 11 12 13
// arg_out: 0 buffer uchar[4] 2 2 11 13
// arg_in: 1 buffer uchar[1] 99
// arg_in: 2 int 2
// [test]
// kernel_name: either
// arg_in: 0 buffer uchar[4] 10 11 12 13
// arg_out: 0 buffer uchar[4] 99 99 11 12
// arg_in: 1 buffer uchar[1] 99
// arg_in: 2 int 3
// [test]
// kernel_name: lanes
// arg_out: 0 buffer ushort[5] 32767 0 0 0 0x3ff0
// arg_in: 1 short3 500 600 900
// arg_in: 2 short 2
// arg_in: 3 double 1
// !*/
