// REQUIRES: clang
// Of the values that this loop carries, only those that do not fit take scratch memory, and one slot each.
// RUN: amdopt -mcpu=gfx900 --stats -filetype=null -DN=300 %s 2>&1 | FileCheck %s
// RUN: amdopt check --quick -mcpu=gfx900 -DN=30 --max-registers=20 %s
// CHECK: scratch bytes {{1[0-9][0-9]|2[0-3][0-9]}},
kernel void k(global uint *data, uint rounds) {
  global uint *p = data + get_local_id(0);
  uint v[N], w[N];
#pragma unroll
  for (int i = 0; i < N; i++) v[i] = p[i * 64];
#pragma nounroll
  do {
#pragma unroll
    for (int i = 0; i < N; i++) w[i] = v[i] * v[(i * 7 + 1) % N];
#pragma unroll
    for (int i = 0; i < N; i++) v[i] = w[i];
  } while (--rounds);
#pragma unroll
  for (int i = 0; i < N; i++) p[i * 64] = v[i];
}
