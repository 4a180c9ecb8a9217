// REQUIRES: clang
// RUN: amdopt --mcpu=cypress -DSCALE=0.5f -I %S/Inputs %s | FileCheck %s
// CHECK: .kernel k
// CHECK: SETGE_DX10
// RUN: amdopt --mcpu=cypress -DSCALE=0.5f -I %S/Inputs -cl-fast-relaxed-math %s | FileCheck %s --check-prefix=FAST
// FAST-NOT: SETGE
// RUN: not amdopt --mcpu=cypress -I %S/Inputs %s 2>&1 | FileCheck %s --check-prefix=CLANG
// RUN: not amdopt --mcpu=cypress -DSCALE=1 -DEXTERNAL -I %S/Inputs %s 2>&1 | FileCheck %s --check-prefix=OURS
#include "ratio.h"
float elsewhere(float);

kernel void k(global float *out, float a, float b)
{
    // CLANG: options.cl:[[@LINE+1]]:14: error: use of undeclared identifier 'SCALE'
    out[0] = SCALE * RATIO(a, b);
#ifdef EXTERNAL
    // OURS: options.cl:[[@LINE+1]]:14: error: '@elsewhere' is called, but not defined
    out[1] = elsewhere(a);
#endif
}
