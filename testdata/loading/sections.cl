// HIP looks for .symtab and .strtab by name.
// REQUIRES: clang, llvm
// RUN: amdopt -mcpu=gfx900 -filetype=hsaco %s -o %t
// RUN: llvm-readelf-22 -S -p .comment %t | FileCheck %s
// CHECK-DAG: .symtab SYMTAB
// CHECK-DAG: .strtab STRTAB
// CHECK-DAG: amdopt {{[0-9]}}
kernel void one(global int *out) { out[0] = 1; }
