// MLIR's generic form.
// RUN: amdopt run --strict --mcpu=cypress %s
"builtin.module"() ({
^bb0:
  "generic.kernel"() ({
    %c36_i32 = "generic.const"() {value = 36 : i32} : () -> i32
    %c40_i32 = "generic.const"() {value = 40 : i32} : () -> i32
    %c44_i32 = "generic.const"() {value = 44 : i32} : () -> i32
    %c48_i32 = "generic.const"() {value = 48 : i32} : () -> i32
    %c1_i32 = "generic.const"() {value = 1 : i32} : () -> i32
    %c0_i32 = "generic.const"() {value = 0 : i32} : () -> i32
    %c24_i32 = "generic.const"() {value = 24 : i32} : () -> i32
    %c4_i32 = "generic.const"() {value = 4 : i32} : () -> i32
    %c2_i32 = "generic.const"() {value = 2 : i32} : () -> i32
    %0 = "r600.kcache"(%c36_i32) : (i32) -> i32
    %1 = "r600.kcache"(%c40_i32) : (i32) -> i32
    %2 = "r600.kcache"(%c44_i32) : (i32) -> i32
    %3 = "r600.kcache"(%c48_i32) : (i32) -> i32
    %4 = "r600.input"(%c1_i32, %c0_i32) {places = ["T1.x"]} : (i32, i32) -> i32
    %5 = "r600.kcache"(%c24_i32) : (i32) -> i32
    %6 = "r600.input"(%c0_i32, %c0_i32) {places = ["T0.x"]} : (i32, i32) -> i32
    "r600.alu_clause"() {spans = 4} : () -> ()
      "r600.bundle"() {spans = 1} : () -> ()
        %7 = "r600.MULLO_INT"(%4, %5) {slot = "t", places = ["y"]} : (i32, i32) -> i32
      "r600.bundle"() {spans = 1} : () -> ()
        %8 = "r600.ADD_INT"(%6, %7) {slot = "x", places = ["x"]} : (i32, i32) -> i32
      "r600.bundle"() {spans = 1} : () -> ()
        %9 = "r600.LSHL"(%8, %c4_i32) {slot = "x", places = ["x"]} : (i32, i32) -> i32
      "r600.bundle"() {spans = 3} : () -> ()
        %10 = "r600.ADD_INT"(%1, %9) {slot = "x", places = ["T0.x"]} : (i32, i32) -> i32
        %11 = "r600.ADD_INT"(%2, %9) {slot = "y", places = ["T1.y"]} : (i32, i32) -> i32
        %12 = "r600.ADD_INT"(%0, %9) {slot = "z", places = ["T2.z"]} : (i32, i32) -> i32
    "r600.fetch_clause"() {spans = 2} : () -> ()
      %13, %14, %15, %16 = "r600.VTX_READ_128"(%c1_i32, %10, %c0_i32) {alias = 0, places = ["T0.x", "T0.y", "T0.z", "T0.w"]} : (i32, i32, i32) -> (i32, i32, i32, i32)
      %17, %18, %19, %20 = "r600.VTX_READ_128"(%c1_i32, %11, %c0_i32) {alias = 0, places = ["T1.x", "T1.y", "T1.z", "T1.w"]} : (i32, i32, i32) -> (i32, i32, i32, i32)
    "r600.alu_clause"() {spans = 1} : () -> ()
      "r600.bundle"() {spans = 5} : () -> ()
        %21 = "r600.MULADD_IEEE"(%3, %13, %17) {slot = "x", places = ["T0.x"]} : (i32, i32, i32) -> f32
        %22 = "r600.MULADD_IEEE"(%3, %14, %18) {slot = "y", places = ["T0.y"]} : (i32, i32, i32) -> f32
        %23 = "r600.MULADD_IEEE"(%3, %15, %19) {slot = "z", swizzle = 2, places = ["T0.z"]} : (i32, i32, i32) -> f32
        %24 = "r600.MULADD_IEEE"(%3, %16, %20) {slot = "w", places = ["T0.w"]} : (i32, i32, i32) -> f32
        %25 = "r600.LSHR"(%12, %c2_i32) {slot = "t", swizzle = 1, places = ["T1.x"]} : (i32, i32) -> i32
    "r600.STORE_RAW4"(%25, %21, %22, %23, %24) {alias = 0} : (i32, f32, f32, f32, f32) -> ()
    "generic.return"() : () -> ()
  }) {sym_name = "saxpy", stage = "allocated"} : () -> ()
}) {generic.cpu = "cypress"} : () -> ()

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
