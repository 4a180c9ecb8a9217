#version 400
// What is precise gets no float freedoms.
// REQUIRES: glslang
// RUN: amdopt --mcpu=cypress --pipeline=structurize %s | FileCheck %s
// CHECK: generic.fdiv {{.*}}afn
// CHECK: generic.fdiv {{.*}}{inexact} : f32
uniform float a, b;
out vec2 color;
void main() {
    color.x = a / b;
    precise float exact = b / a;
    color.y = exact;
}
