// clang forwards the store to the load through an i256.
// REQUIRES: clang
// RUN: amdopt run --mcpu=gfx900 %s
// RUN: amdopt run --mcpu=cypress %s
/*!
[test]
kernel_name: k
global_size: 1
arg_out: 0 buffer ulong[1] 55834574860
arg_in: 1 buffer uint[16] 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16
!*/
kernel void k(global ulong *out, global uint *data) {
  vstore8(vload8(1, data) + 2, 0, data);
  out[0] = as_ulong(vload2(0, data + 1));
}
