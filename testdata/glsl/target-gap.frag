// REQUIRES: glslang
// An empty colour target below a used one can hang Evergreen. These are Mesa's CB_SHADER_MASK and SQ_PGM_EXPORTS_PS.
// RUN: amdopt -mcpu=cypress -filetype=null --reflect=- %s | FileCheck %s
// CHECK: "0x2823c": 3857,
// CHECK: "0x2884c": 6
#version 330
layout(location = 2) out vec4 colour;
void main() { colour = gl_FragCoord; }
