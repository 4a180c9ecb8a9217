// REQUIRES: glslang
// RUN: amdopt -mcpu=rv770 %s | FileCheck %s
// CHECK: 0x40e00000
// RUN: amdopt -mcpu=rv770 %s --spec-constant radius=5 | FileCheck %s --check-prefix=SET
// RUN: amdopt -mcpu=rv770 %s --spec-constant 0=5 --target-env=vulkan | FileCheck %s --check-prefix=SET
// SET: 0x41300000
// RUN: amdopt -mcpu=rv770 %s --spec-constant radios=5 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: warning: there is no specialization constant 'radios'
#version 450
layout(constant_id = 0) const int radius = 3;
layout(location = 0) out vec4 color;
void main() { color = vec4(2 * radius + 1); }
