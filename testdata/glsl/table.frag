// REQUIRES: glslang
// RUN: amdopt -mcpu=rv770 -filetype=null --stats %s 2>&1 | FileCheck %s
// CHECK: gprs 1, groups 2, {{.*}} scratch bytes 0
// RUN: amdopt -mcpu=latte -filetype=gsh -o %t.gsh --stats %s 2>&1 | FileCheck %s --check-prefix=GX2
// GX2: scratch bytes 0
#version 330
flat in ivec4 which;
out vec4 color;
const float ramp[64] = float[](
    0.01, 0.59, 0.17, 0.74, 0.32, 0.90, 0.48, 0.06, 0.64, 0.21, 0.79, 0.37, 0.95, 0.53, 0.10, 0.68,
    0.26, 0.84, 0.42, 0.99, 0.57, 0.15, 0.73, 0.31, 0.89, 0.46, 0.04, 0.62, 0.20, 0.78, 0.35, 0.93,
    0.51, 0.09, 0.67, 0.24, 0.82, 0.40, 0.98, 0.56, 0.14, 0.71, 0.29, 0.87, 0.45, 0.03, 0.60, 0.18,
    0.76, 0.34, 0.92, 0.49, 0.07, 0.65, 0.23, 0.81, 0.39, 0.96, 0.54, 0.12, 0.70, 0.28, 0.85, 0.43);
void main() { color = vec4(ramp[which.x], ramp[which.y], ramp[which.z], ramp[which.w]); }
