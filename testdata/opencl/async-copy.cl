// A copy from global to local memory, read back reversed.
// REQUIRES: clang
// RUN: amdopt run --mcpu=gfx900 %s
// RUN: amdopt run --mcpu=cypress %s
/*!
[test]
kernel_name: k
global_size: 8
local_size: 8
arg_out: 0 buffer int[8] 8 7 6 5 4 3 2 1
arg_in: 1 buffer int[8] 1 2 3 4 5 6 7 8
!*/
kernel void k(global int *out, global const int *in)
{
    local int tile[8];
    event_t done = async_work_group_copy(tile, in, 8, 0);
    wait_group_events(1, &done);
    out[get_local_id(0)] = tile[7 - get_local_id(0)];
}
