// REQUIRES: glslang
// RUN: amdopt -mcpu=rv770 %s --reflect=%t.json | FileCheck %s
// CHECK-DAG: #23, #5
// CHECK-DAG: #20, #2
// RUN: FileCheck %s --check-prefix=JSON < %t.json
// JSON: "binding": 1,
// JSON-NEXT: "buffer": 1,
// JSON-NEXT: "name": "Bias",
// JSON: "size": 16
// JSON: "buffer": 3,
// JSON-NEXT: "name": "Tint",
// RUN: amdopt -mcpu=latte -filetype=gsh %s -o %t.gsh
// RUN: amdopt dis --reencode %t.gsh | FileCheck %s --check-prefix=GX2
// GX2-DAG: #5, #5
// GX2-DAG: #2, #2
// RUN: not amdopt -mcpu=latte -filetype=gsh --uniform-mode=registers %s -o %t.gsh
#version 420
layout(location = 0) in vec2 at;
layout(binding = 5) uniform sampler2D base;
layout(binding = 2) uniform sampler2D glow;
layout(binding = 3, std140) uniform Tint { vec4 tint; };
layout(binding = 1, std140) uniform Bias { vec4 bias; };
layout(location = 0) out vec4 color;
void main() { color = texture(base, at) * tint + texture(glow, at) * bias; }
