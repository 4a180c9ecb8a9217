// REQUIRES: glslang
// RUN: not amdopt --mcpu=cypress %s 2>&1 | FileCheck %s
void main() {
    // CHECK: error.frag:5:1: error: 'missing' : undeclared identifier
    gl_FragColor = gl_Color * missing;
}
