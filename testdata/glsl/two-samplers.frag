// REQUIRES: glslang
// RUN: amdopt -mcpu=rv770 --verify-each %s | FileCheck %s
// CHECK-DAG: #18, #1
// CHECK-DAG: #18, #2
#version 450
layout(location = 0) in vec2 at;
layout(binding = 0) uniform texture2D image;
layout(binding = 1) uniform sampler blocky;
layout(binding = 2) uniform sampler blurry;
layout(location = 0) out vec4 color;
void main() { color = texture(sampler2D(image, blocky), at) - texture(sampler2D(image, blurry), at); }
