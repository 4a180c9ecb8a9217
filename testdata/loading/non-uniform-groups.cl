// From OpenCL 2.0 on, the last work-group may be smaller than the others.
// REQUIRES: clang
// RUN: amdopt run -mcpu=gfx900 -cl-std=CL2.0 %s
// RUN: amdopt run -mcpu=gfx803 -cl-std=CL2.0 --amdhsa-code-object-version=4 %s
/*!
[test]
kernel_name: k
global_size: 10
local_size: 4
arg_out: 0 buffer uint[10] 0 1 2 3 4 5 6 7 8 9
arg_out: 1 buffer uint[10] repeat 10
arg_out: 2 buffer uint[10] repeat 3
arg_out: 3 buffer uint[10] 4 4 4 4 4 4 4 4 2 2
!*/
kernel void k(global uint *id, global uint *size, global uint *groups, global uint *own_size)
{
    size_t i = get_global_id(0);
    id[i] = i;
    size[i] = get_global_size(0);
    groups[i] = get_num_groups(0);
    own_size[i] = get_local_size(0);
}
