// REQUIRES: clang
// Two values are live in this loop, however many exits it has.
// RUN: amdopt -mcpu=gfx900 --stats -filetype=null -DEXITS=E16 %s 2>&1 | FileCheck %s
// RUN: amdopt -mcpu=gfx900 --stats -filetype=null -DEXITS=E256 %s 2>&1 | FileCheck %s
// RUN: amdopt -mcpu=cypress --stats -filetype=null -DEXITS=E16 %s 2>&1 | FileCheck %s
// RUN: amdopt -mcpu=cypress --stats -filetype=null -DEXITS=E256 %s 2>&1 | FileCheck %s
// CHECK: gprs {{[1-9]}}, {{.*}}code bytes {{[1-6]?[0-9]?[0-9]?[0-9][0-9]}}, {{.*}}scratch bytes 0,
#define E1(n) y = x * key; x = y + n; if (x == 77) { atomic_add(out + n, y); out[id] = x + y * n; return; }
#define E4(n) E1((n + 3)) E1((n + 2)) E1((n + 1)) E1(n)
#define E16(n) E4((n + 12)) E4((n + 8)) E4((n + 4)) E4(n)
#define E64(n) E16((n + 48)) E16((n + 32)) E16((n + 16)) E16(n)
#define E256(n) E64((n + 192)) E64((n + 128)) E64((n + 64)) E64(n)
kernel void k(global uint *out, global const uint *in, uint key) {
  uint id = get_local_id(0), x = in[id], y;
  for (;;) { EXITS(1) }
}
