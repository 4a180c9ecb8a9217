// REQUIRES: glslang
// This chip has 128 registers, of which the vertex stage needs a share.
// RUN: amdopt -mcpu=rv630 -filetype=null --verify-each --stats %s 2>&1 | FileCheck %s
// CHECK: gprs {{[0-9][0-9]}}, {{.*}} occupancy 1,
#version 330
uniform sampler2D image;
uniform int turns;
in vec2 at;
out vec4 colour;
#define X4(f, p, n) f(p##a, n * 4) f(p##b, n * 4 + 1) f(p##c, n * 4 + 2) f(p##d, n * 4 + 3)
#define X16(f, p, n) X4(f, p##a, (n * 4)) X4(f, p##b, (n * 4 + 1)) X4(f, p##c, (n * 4 + 2)) X4(f, p##d, (n * 4 + 3))
#define ALL(f) X16(f, va, 1) X16(f, vb, 2) X16(f, vc, 3) X16(f, vd, 4) X16(f, ve, 5) X16(f, vf, 6) X16(f, vg, 7) X4(f, vh, 1) X4(f, vi, 2)
#define LOAD(v, n) vec4 v = texture(image, at * float(n));
#define MIX(v, n) sum = sum * sum + v;
void main()
{
    ALL(LOAD)
    vec4 sum = vec4(0);
    for (int i = 0; i < turns; i++) {
        ALL(MIX)
    }
    colour = sum;
}
