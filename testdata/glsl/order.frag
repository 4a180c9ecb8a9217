// REQUIRES: glslang
// The vertex shader declares its outputs the other way round.
// RUN: amdopt -mcpu=rv770 -filetype=null --reflect=- --link-with=%S/Inputs/order.vert %s | FileCheck %s
// RUN: amdopt -mcpu=latte -filetype=gsh -o %t.gsh --reflect=- %S/Inputs/order.vert %s | FileCheck %s --check-prefixes=VERTEX,CHECK
// VERTEX: "location": 0,
// VERTEX: "stage": "vertex"
// CHECK: "location": 1,
// CHECK-NEXT: "name": "at",
// CHECK: "location": 0,
// CHECK-NEXT: "name": "tint",
// RUN: not amdopt -mcpu=rv770 --link-with=%S/Inputs/order.vert -Dat=where %S/interface.frag 2>&1 | FileCheck %s --check-prefix=UNFED
// UNFED: the vertex shader has no output for the input 'uv'
#version 330
in vec2 at;
in vec4 tint;
out vec4 color;
void main() { color = vec4(at, 0, 0) + tint; }
