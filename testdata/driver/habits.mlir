// The flags that users of mlir-opt type without thinking, on IR for no chip.
// RUN: amdopt --cse %s | FileCheck %s --check-prefix=CSE
// CSE: generic.mul
// CSE-NEXT: generic.ugt
// CSE: generic.if
// CSE-NOT: generic.mul
// CSE: generic.xor
// CSE: generic.xor
// CSE: generic.load
// CSE: generic.load
// RUN: amdopt --canonicalize --mlir-disable-threading %s | FileCheck %s --check-prefix=CANON
// CANON-NOT: generic.if
// CANON: generic.fadd
// RUN: amdopt --canonicalize --mcpu=gfx900 %s | FileCheck %s --check-prefix=CHIP
// CHIP-NOT: generic.fadd
// CHIP: generic.return
// RUN: amdopt --cse %s | amdopt --canonicalize --cse -o %t.mlir
// RUN: amdopt --mcpu=cypress --filetype=obj %t.mlir -o %t.o
// RUN: amdopt run --object %t.o %s
// RUN: amdopt run --mcpu=cypress --pipeline=cse,r600 %s
// RUN: amdopt check --mcpu=gfx900 --random=10 --pipeline=canonicalize,cse
// RUN: amdopt --canonicalize --verify-each %S/Inputs/call.ll | amdopt --mcpu=cypress --filetype=null

// RUN: amdopt --cse --cse --dce --mlir-print-ir-after-change %s -o %t.mlir 2>&1 | FileCheck %s --check-prefix=CHANGE
// RUN: amdopt --cse --cse --dce -print-after-all -print-changed %s -o %t.mlir 2>&1 | FileCheck %s --check-prefix=CHANGE
// CHANGE: IR Dump After cse
// CHANGE-NOT: IR Dump
// RUN: amdopt --cse --dce --mlir-pass-statistics %s -o %t.mlir 2>&1 | FileCheck %s --check-prefix=STATISTICS
// STATISTICS: cse: 19 ops to 18
// STATISTICS-NEXT: (S) -1 generic.mul
// STATISTICS-NEXT: dce: 18 ops to 18

// RUN: not amdopt --mcpu=gfx906 %S/Inputs/gpu.mlir 2>&1 | FileCheck %s --check-prefix=UPSTREAM
// UPSTREAM: gpu.mlir:3:5: error: 'gpu.func' is not lowered yet: {{.*}} --convert-gpu-to-rocdl=chipset=gfx906
// RUN: echo 'module attributes {gpu.container_module} { func.func @f() { return } }' | not amdopt --mlir-opt=nowhere 2>&1 | FileCheck %s --check-prefix=MISSING
// RUN: not amdopt --mlir-opt=nowhere %S/upstream.mlir 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: cannot run nowhere{{.*}} mlir-22-tools
generic.kernel @k(%p: i32 {space = global}, %n: i32) {
  %one = generic.const 1 : i32
  %four = generic.const 4 : i32
  %half = generic.const 0.5 : f32
  %square = generic.mul %n, %n : i32
  %always = generic.ugt %four, %one : i1
  generic.if %always {
    %again = generic.mul %n, %n : i32
    %inner = generic.xor %again, %one : i32
    generic.store %p, %inner {space = global, align = 4}
    generic.yield
  }
  %outer = generic.xor %square, %one : i32
  %first = generic.load %p {space = global, align = 4} : i32
  %sum = generic.add %first, %outer : i32
  generic.store %p, %sum {space = global, align = 4}
  %second = generic.load %p {space = global, align = 4} : i32
  %total = generic.add %second, %one : i32
  generic.store %p, %total {space = global, align = 4}
  %next = generic.ptradd %p, %four : i32
  %whole = generic.fadd %half, %half : f32
  generic.store %next, %whole {space = global, align = 4}
  generic.return
}
// /*!
// [test]
// kernel_name: k
// global_size: 1
// arg_out: 0 buffer uint[2] 17 0x3f800000
// arg_in: 1 int 3
// !*/
