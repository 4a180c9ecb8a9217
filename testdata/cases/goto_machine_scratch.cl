// REQUIRES: clang
// A state machine of 64 labels, whose 128 bytes of state fit in registers.
// RUN: amdopt -mcpu=gfx900 --stats -filetype=null %s 2>&1 | FileCheck %s
// RUN: amdopt -mcpu=cypress --stats -filetype=null %s 2>&1 | FileCheck %s
// CHECK: scratch bytes 0,
#define STATE(g, n, next, v, w) s##g##n: v = v * key + w.yzwx; if (v.x % 7 == n) goto next;
#define GROUP(g, p, q) STATE(g, 0, s##p##3, a, h) STATE(g, 1, s##q##6, b, a) STATE(g, 2, s##p##0, c, b) STATE(g, 3, s##q##1, d, c) \
                       STATE(g, 4, s##p##7, e, d) STATE(g, 5, s##q##2, f, e) STATE(g, 6, s##p##5, i, f) STATE(g, 7, s##q##4, h, i)
kernel void k(global uint4 *data, uint key) {
  global uint4 *p = data + 8 * get_local_id(0);
  uint4 a = p[0], b = p[1], c = p[2], d = p[3], e = p[4], f = p[5], i = p[6], h = p[7];
  GROUP(0, 2, 5) GROUP(1, 3, 0) GROUP(2, 4, 7) GROUP(3, 1, 6) GROUP(4, 6, 2) GROUP(5, 7, 1) GROUP(6, 0, 4) GROUP(7, 5, 3)
  p[0] = a; p[1] = b; p[2] = c; p[3] = d; p[4] = e; p[5] = f; p[6] = i; p[7] = h;
}
