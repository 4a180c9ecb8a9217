// MLIR's llvm and rocdl dialects: as they are, and in the gpu.module that the advised command leaves.
// REQUIRES: mlir
// RUN: amdopt run --strict --mcpu=gfx900 %s
// RUN: mlir-opt-22 --mlir-print-op-generic %s | amdopt --mcpu=gfx803 --filetype=obj -o %t.o
// RUN: amdopt run --strict --object %t.o %s
// RUN: mlir-opt-22 --lower-affine --convert-scf-to-cf '--convert-gpu-to-rocdl=chipset=gfx906 use-bare-ptr-memref-call-conv' --reconcile-unrealized-casts %S/Inputs/gpu.mlir -o %t.mlir
// RUN: amdopt --mcpu=gfx906 --filetype=hsaco %t.mlir -o %t.hsaco
// RUN: amdopt run --strict --object %t.hsaco %s
// RUN: amdopt -g --mcpu=gfx900 %s | FileCheck %s
// RUN: sed 's/ = llvm.fmul .old, .three/ = llvm.fmul %old, %id/' %s | not amdopt --mcpu=gfx900 2>&1 | FileCheck %s --check-prefix=WRONG
llvm.func @triple(%data: !llvm.ptr<1>) attributes {rocdl.kernel} {
  %id = rocdl.workitem.id.x : i32
  %place = llvm.getelementptr %data[%id] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, f32
  %old = llvm.load %place : !llvm.ptr<1> -> f32
  %three = llvm.mlir.constant(3.0 : f32) : f32
  // WRONG: <stdin>:[[@LINE+2]]:{{.*}} error: use of value '%id'
  // CHECK: upstream.mlir:[[@LINE+1]]:10
  %new = llvm.fmul %old, %three : f32
  llvm.store %new, %place : f32, !llvm.ptr<1>
  llvm.return
}
// /*!
// [test]
// kernel_name: triple
// global_size: 4
// arg_in: 0 buffer float[4] 1 2 3 4
// arg_out: 0 buffer float[4] 3 6 9 12
// !*/
