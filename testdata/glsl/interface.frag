// REQUIRES: glslang
// RUN: amdopt --mcpu=rv770 --filetype=obj -o %t.o --reflect=%t.json %s
// RUN: FileCheck %s < %t.json
// CHECK: "name": "uv"
// CHECK: "name": "image"
// CHECK: "name": "tint"
// RUN: amdopt dis --reencode %t.o | FileCheck %s --check-prefix=CODE
// CODE: TEX_SAMPLE
// RUN: not amdopt draw --mcpu=rv770 %s -o %t.png 2>&1 | FileCheck %s --check-prefix=TEXTURE
// TEXTURE: error: {{.*}}image
// RUN: not amdopt draw --mcpu=rv770 %s --uniform=tnit=1,1,1,1 -o %t.png 2>&1 | FileCheck %s --check-prefix=UNIFORM
// UNIFORM: error: {{.*}}tnit{{.*}}the shaders have: tint
uniform sampler2D image;
uniform vec4 tint;
varying vec2 uv;
void main() { gl_FragColor = tint * texture2D(image, uv); }
