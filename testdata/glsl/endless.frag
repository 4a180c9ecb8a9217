// REQUIRES: glslang
// A fault in a shader names its line.
// RUN: not amdopt draw --mcpu=rv770 %s --uniform=step=0 --size=2x2 -o %t.png 2>&1 | FileCheck %s
uniform float step;
void main() {
    float sum = 0.0;
    // CHECK: endless.frag:[[@LINE+1]]
    while (sum < 1.0) sum += step;
    gl_FragColor = vec4(sum);
}
