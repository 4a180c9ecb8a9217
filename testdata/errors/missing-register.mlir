// out[i] = 7 * i at the stage `allocated`, with the register of the product, %6, left out.
// RUN: not amdopt %s 2>&1 | FileCheck %s
// CHECK: missing-register.mlir:15:13: error: allocation: a value has no register
module attributes {generic.cpu = "gfx900"} {
  generic.kernel @k(%0: i64 {space = global}) attributes {hidden_arguments = 127, stage = allocated} {
    %c0_i32 = generic.const 0 : i32
    %c1023_i32 = generic.const 1023 : i32
    %c7_i32 = generic.const 7 : i32
    %c2_i32 = generic.const 2 : i32
    %c1_i32 = generic.const 1 : i32
    %1<v0> = gcn.local_id %c0_i32, %c1023_i32 : i32
    %2<s0> = gcn.kernarg_pointer : i64
    %3 = gcn.scalar_address %2, %c0_i32 : i64
    %4<s0>, %5<s1> = gcn.s_load_dwordx2 %3 : i32, i32
    %6<v> = gcn.v_mul_u32_u24 %c7_i32, %1 : i32
    %7<v0> = gcn.v_lshlrev_b32 %c2_i32, %1 : i32
    %8<s0> = gcn.pair %4, %5 : i64
    %9 = gcn.based_address %7, %c0_i32, %8 : i64
    gcn.store_dword %c1_i32, %9, %6 {alias = 0}
    generic.return
  }
}
// /*!
// [test]
// kernel_name: k
// global_size: 4
// local_size: 4
// arg_out: 0 buffer int[4] 0 7 14 21
// !*/
