// The note describes arguments as OpenCL needs them.
// REQUIRES: clang
// RUN: amdopt -mcpu=gfx900 %s | FileCheck %s
// CHECK: .vec_type_hint:
// CHECK: .type_name: !str "sampler_t", .value_kind: sampler
kernel __attribute__((vec_type_hint(float4))) void takes(global int *out, sampler_t unused) { out[0] = 1; }
