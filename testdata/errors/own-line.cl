// A refusal has the line of the source, not one of the IR that clang has made of it.
// REQUIRES: clang
// RUN: not amdopt --mcpu=gfx906 %s 2>&1 | FileCheck %s
kernel void k(global int *out) {
  // CHECK: own-line.cl:[[@LINE+1]]:{{.*}} error: in the assembly `v_nonesuch {{v[0-9]+}}`: unknown instruction
  __asm volatile("v_nonesuch %0" : "=v"(*out));
}
