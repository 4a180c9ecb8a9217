// REQUIRES: clang
// Three values are live in this switch, however many of its cases fall through.
// RUN: amdopt -mcpu=gfx900 --stats -filetype=null -DCASES=C64 %s 2>&1 | FileCheck %s
// RUN: amdopt -mcpu=gfx900 --stats -filetype=null -DCASES=C256 %s 2>&1 | FileCheck %s
// RUN: amdopt -mcpu=cypress --stats -filetype=null -DCASES=C64 %s 2>&1 | FileCheck %s
// RUN: amdopt -mcpu=cypress --stats -filetype=null -DCASES=C256 %s 2>&1 | FileCheck %s
// RUN: amdopt check --quick -mcpu=gfx900 -DCASES=C64 %s
// RUN: amdopt check --quick -mcpu=cypress -DCASES=C64 %s
// CHECK: gprs {{[1-9]}}, {{.*}}code bytes {{[1-6]?[0-9]?[0-9]?[0-9][0-9]}}, {{.*}}scratch bytes 0,
#define C1(n) case n: a += p[n] ^ c; b ^= a * 5; c += b >> 3;
#define C4(n) C1(n + 3) C1(n + 2) C1(n + 1) C1(n)
#define C16(n) C4(n + 12) C4(n + 8) C4(n + 4) C4(n)
#define C64(n) C16(n + 48) C16(n + 32) C16(n + 16) C16(n)
#define C256(n) C64(n + 192) C64(n + 128) C64(n + 64) C64(n)
kernel void k(global uint *out, global const uint *p, global const uint *length) {
  uint id = get_local_id(0), a = out[id], b = a + 1, c = a * a;
  switch (length[id]) { CASES(0) }
  out[id] = a ^ b ^ c;
}
