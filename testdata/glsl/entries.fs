// REQUIRES: glslang
// RUN: amdopt -mcpu=rv770 -I%S/Inputs %s | FileCheck %s
// CHECK: T0.0101
// RUN: amdopt -mcpu=rv770 -I%S/Inputs --entry=deep %s | FileCheck %s --check-prefix=DEEP
// DEEP: PIXEL 61
// RUN: not amdopt -mcpu=rv770 -I%S/Inputs -DBROKEN %s 2>&1 | FileCheck %s --check-prefix=BROKEN
// BROKEN: colors.glsl:3:1: error:
// RUN: not amdopt -mcpu=rv770 %s 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: entries.fs:12:1: error: {{.*}}colors.glsl
#version 100
#extension GL_EXT_frag_depth : enable
#include "colors.glsl"
void deep() { gl_FragDepthEXT = 0.5; }
void main() { gl_FragColor = green; }
