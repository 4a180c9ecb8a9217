/*!
[config]
name: A required work-group of 256 must fit the registers of one SIMD
clc_version_min: 11
kernel_name: fit
dimensions: 1
global_size: 256 0 0
local_size: 256 0 0

[test]
name: ones
arg_out: 0 buffer uint4[256] repeat 80
arg_in: 1 buffer uint4[20480] repeat 1
!*/
// REQUIRES: clang
// RUN: amdopt run -mcpu=cypress %s
// RUN: amdopt run -mcpu=cedar %s
// RUN: amdopt -mcpu=cypress -filetype=null --stats %s 2>&1 | FileCheck %s
// CHECK: largest group 256

kernel __attribute__((reqd_work_group_size(256, 1, 1))) void fit(global uint4 *out, global uint4 *in)
{
    uint l = get_local_id(0);
    uint4 v[80], sum = 0;
#pragma unroll
    for (uint i = 0; i < 80; i++)
        v[i] = in[l + 256 * i];
    barrier(CLK_GLOBAL_MEM_FENCE);
    in[255 - l] = 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    uint4 k = in[l];
#pragma unroll
    for (uint i = 0; i < 80; i++)
        sum = sum * k + v[i];
    out[l] = sum;
}
