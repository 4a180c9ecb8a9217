/*!
[config]
kernel_name: saxpy

[test]
name: four work-items
global_size: 4
arg_out: 0 buffer float[4] 12 24 36 48
arg_in: 1 buffer float[4] 1 2 3 4
arg_in: 2 buffer float[4] 10 20 30 40
arg_in: 3 float 2
!*/
kernel void saxpy(global float *out, global const float *x, global const float *y, float a) {
    size_t i = get_global_id(0);
    out[i] = a * x[i] + y[i];
}

// REQUIRES: clang
// RUN: amdopt run --mcpu=cypress %s
// RUN: amdopt run --mcpu=gfx900 %s
