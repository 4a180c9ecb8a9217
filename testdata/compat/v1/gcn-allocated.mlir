// gcn, with registers.
// RUN: amdopt run --strict --mcpu=gfx900 %s
module attributes {generic.cpu = "gfx900"} {
  generic.kernel @uniform_loop(%0: i64 {space = global}, %1: i32) attributes {hidden_arguments = 127, stage = allocated} {
    %c0_i32 = generic.const 0 : i32
    %c1023_i32 = generic.const 1023 : i32
    %c1_i32 = generic.const 1 : i32
    %c2_i32 = generic.const 2 : i32
    %2<v0> = gcn.local_id %c0_i32, %c1023_i32 : i32
    %3<s0> = gcn.kernarg_pointer : i64
    %4 = gcn.scalar_address %3, %c0_i32 : i64
    %5<s0>, %6<s1>, %7<s2>, %8<s3> = gcn.s_load_dwordx4 %4 : i32, i32, i32, i32
    %9<v1> = generic.loop %c0_i32, %c0_i32 : i32 {
    ^bb(%10<s4>: i32, %11<v1>: i32):
      %12<v1> = gcn.v_add_u32 %2, %11 : i32
      %13<s4> = gcn.s_add_u32 %10, %c1_i32 : i32
      %14<scc> = gcn.s_cmp_eq_u32 %7, %13 : i1
      generic.if %14 {
        generic.break %12
      }
      generic.continue %13, %12
    }
    %15<v0> = gcn.v_lshlrev_b32 %c2_i32, %2 : i32
    %16<s0> = gcn.pair %5, %6 : i64
    %17 = gcn.based_address %15, %c0_i32, %16 : i64
    gcn.store_dword %c1_i32, %17, %9 {alias = 0}
    generic.return
  }
  generic.kernel @divergent_loop(%0: i64 {space = global}) attributes {hidden_arguments = 127, stage = allocated} {
    %c0_i32 = generic.const 0 : i32
    %c1023_i32 = generic.const 1023 : i32
    %c1_i32 = generic.const 1 : i32
    %c2_i32 = generic.const 2 : i32
    %1<v0> = gcn.local_id %c0_i32, %c1023_i32 : i32
    %2<s0> = gcn.kernarg_pointer : i64
    %3 = gcn.scalar_address %2, %c0_i32 : i64
    %4<s0>, %5<s1> = gcn.s_load_dwordx2 %3 : i32, i32
    %6<v1> = generic.loop %c0_i32 attributes {mask = 2} : i32 {
    ^bb(%7<s6>: i32):
      %8<s6> = gcn.s_add_u32 %7, %c1_i32 : i32
      %9<s106> = gcn.v_cmp_ge_u32 %8, %1 : i1
      generic.if %9 attributes {mask = 4} {
        generic.break %8
      }
      generic.continue %8
    }
    %10<v0> = gcn.v_lshlrev_b32 %c2_i32, %1 : i32
    %11<s0> = gcn.pair %4, %5 : i64
    %12 = gcn.based_address %10, %c0_i32, %11 : i64
    gcn.store_dword %c1_i32, %12, %6 {alias = 0}
    generic.return
  }
  generic.kernel @divergent_if(%0: i64 {space = global}, %1: i64 {space = constant}) attributes {hidden_arguments = 127, stage = allocated} {
    %c0_i32 = generic.const 0 : i32
    %c1023_i32 = generic.const 1023 : i32
    %c2_i32 = generic.const 2 : i32
    %c1_i32 = generic.const 1 : i32
    %2<v0> = gcn.local_id %c0_i32, %c1023_i32 : i32
    %3<s0> = gcn.kernarg_pointer : i64
    %4 = gcn.scalar_address %3, %c0_i32 : i64
    %5<s0>, %6<s1>, %7<s2>, %8<s3> = gcn.s_load_dwordx4 %4 : i32, i32, i32, i32
    %9<s106> = gcn.v_cmp_gt_u32 %c2_i32, %2 : i1
    generic.if %9 attributes {mask = 4} {
      %10<s2> = gcn.pair %7, %8 : i64
      %11 = gcn.scalar_address %10, %c0_i32 : i64
      %12<s2> = gcn.s_load_dword %11 {alias = 0} : i32
      %13<v0> = gcn.v_lshlrev_b32 %c2_i32, %2 : i32
      %14<v1> = gcn.v_mov_b32 %12 : i32
      %15<s0> = gcn.pair %5, %6 : i64
      %16 = gcn.based_address %13, %c0_i32, %15 : i64
      gcn.store_dword %c1_i32, %16, %14 {alias = 0}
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
