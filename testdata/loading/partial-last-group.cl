// A packet's grid need not be a multiple of its group.
// REQUIRES: clang
// RUN: amdopt run -mcpu=gfx900 %s
/*!
[config]
kernel_name: mark
[test]
name: three items in groups of two
global_size: 3
local_size: 2
arg_out: 0 buffer int[3] 1 1 1
!*/
kernel void mark(global int *out) { out[get_global_id(0)] = 1; }
