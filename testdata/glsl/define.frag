// REQUIRES: glslang
// RUN: amdopt -mcpu=rv770 -DRED %s | FileCheck %s
// CHECK: T0.1001
// RUN: amdopt -mcpu=rv770 %s | FileCheck %s --check-prefix=BLUE
// BLUE: T0.0011
#version 330
out vec4 color;
void main() {
#ifdef RED
    color = vec4(1, 0, 0, 1);
#else
    color = vec4(0, 0, 1, 1);
#endif
}
