// REQUIRES: glslang
// RUN: amdopt -mcpu=rv770 -filetype=null --reflect=- %s | FileCheck %s
// SPI_PS_INPUT_CNTL_0 has PT_SPRITE_TEX.
// CHECK: "0x28644": 131073
#version 120
void main() { gl_FragColor = vec4(gl_PointCoord, 0.0, 1.0); }
