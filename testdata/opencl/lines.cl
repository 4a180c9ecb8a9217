// LLVM's tools read our line tables, and we read llc's. What a header has put there belongs to the line that called it.
// REQUIRES: clang, llvm
// RUN: amdopt -g --mcpu=gfx900 --filetype=obj %s -o %t.o
// RUN: llvm-dwarfdump-22 --verify %t.o
// RUN: llvm-objdump-22 -S %t.o | FileCheck %s --check-prefix=LISTING
// RUN: amdopt -g --mcpu=gfx900 --filetype=hsaco %s -o %t.hsaco
// RUN: llvm-objdump-22 -S %t.hsaco | FileCheck %s --check-prefix=LISTING
// RUN: amdopt -g --mcpu=gfx900 %s | llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj -o %t.mc.o
// RUN: llvm-dwarfdump-22 --debug-line %t.mc.o | FileCheck %s --check-prefix=TABLE
// RUN: amdopt -g --mcpu=cypress --filetype=obj %s -o %t.r600.o
// RUN: llvm-dwarfdump-22 --verify %t.r600.o
// RUN: llvm-dwarfdump-22 --debug-line %t.r600.o | FileCheck %s --check-prefix=TABLE

// Linked behind another object, whose code and tables come first.
// RUN: amdopt -g --mcpu=gfx900 --filetype=obj %S/../examples/saxpy.cl -o %t.first.o
// RUN: ld.lld-22 -shared %t.first.o %t.o -o %t.hsaco
// RUN: not amdopt run --races --object %t.hsaco %s | FileCheck %s
// RUN: not amdopt run --races --object %t.r600.o %s | FileCheck %s

// RUN: clang-22 -g -O2 --target=amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -c %s -o %t.o
// RUN: not amdopt run --races --object %t.o %s | FileCheck %s
// RUN: ld.lld-22 -shared %t.o -o %t.hsaco
// RUN: not amdopt run --races --object %t.hsaco %s | FileCheck %s
// RUN: clang-22 -g -O2 --target=amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -emit-llvm -c %s -o %t.bc
// RUN: amdopt -g --filetype=obj %t.bc -o %t.o
// RUN: not amdopt run --races --object %t.o %s | FileCheck %s

#include "Inputs/put.h"

#ifdef __R600__
#define GROUP __builtin_r600_read_tgid_x()
#else
#define GROUP __builtin_amdgcn_workgroup_id_x()
#endif

kernel void count(global int *total, int step) {
    // CHECK: [data-race] nothing orders the write {{.*}}, from {{.*}}lines.cl:[[@LINE+3]]:5 before this
    // CHECK-SAME: , from {{.*}}lines.cl:[[@LINE+2]]:5
    // TABLE: 0x{{[0-9a-f]+}} [[@LINE+1]] 5 1
    put(total, step + GROUP);
    // LISTING: ; {{ *}}put(total, step + GROUP);
    // LISTING: global_store_dword
}

/*!
[test]
kernel_name: count
global_size: 2
local_size: 1
arg_in: 0 buffer int[1] 0
arg_in: 1 int 1
!*/
